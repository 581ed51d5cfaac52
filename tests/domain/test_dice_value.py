import pytest

from rollbook.domain.core.roll import Dice


@pytest.mark.parametrize(
    ("dice", "expected"),
    [
        (Dice(6, (4, 1, 6), dropped=(1,)), 10),
        (Dice(3, (1, 2, 3, 3), fate=True), 1),
        (Dice(3, (1, 3, 3), dropped=(0,), minus=True, fate=True), -2),
        (Dice(10, (7,), tens=True), 70),
        (Dice(10, (10, 4), dropped=(1,), tens=True), 0),
    ],
)
def test_the_value_of_dice_follows_their_kind(dice, expected):
    assert dice.value == expected
