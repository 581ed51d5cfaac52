from datetime import datetime

import pytest

from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import KEPT_DIE_ONLY_REASON, SUM_ONLY_REASON, ImportOptions


def parse_text_export(*bodies, stamp="1/2/2025, 7:30:05 PM"):
    text = "\n---------------------------\n".join(f"[{stamp}] Ada\n{body}" for body in bodies)
    return parse_rolls(text, "fvtt-log.txt", ImportOptions())


@pytest.mark.parametrize("stamp", ["1/2/2025, 7:30:05 PM", "2.1.2025, 19:30:05"])
def test_a_lone_die_is_kept_with_its_roller_time_and_purpose(stamp):
    (roll,) = parse_text_export("14\nStealth Check\n1d20 + 3 = 11 + 3 = 14", stamp=stamp).rolls
    assert (roll.roller_name, roll.label, roll.total) == ("Ada", "Stealth Check", 14)
    assert (roll.dice, roll.origin.formula) == ((Dice(20, (11,)),), "1d20 + 3")
    assert roll.origin.at == datetime(2025, 1, 2, 19, 30, 5).astimezone()


@pytest.mark.parametrize(
    ("breakdown", "reason"),
    [("2d6 = 7 = 7", SUM_ONLY_REASON), ("2d20kh + 1 = 17 + 1 = 18", KEPT_DIE_ONLY_REASON)],
)
def test_dice_whose_faces_are_lost_are_reported(breakdown, reason):
    parsed = parse_text_export("Hello", breakdown)
    assert (parsed.rolls, parsed.diceless_message_count) == ([], 1)
    assert [(skipped.line, skipped.reason) for skipped in parsed.skipped] == [(5, reason)]


def test_a_lone_die_beside_a_sum_is_kept_and_the_roll_adds_up():
    parsed = parse_text_export("1d8 + 2d6 - 1d4 = 5 + 7 - 2 = 10")
    (roll,) = parsed.rolls
    assert roll.dice == (Dice(8, (5,)), Dice(4, (2,), minus=True))
    assert (roll.total, [part.value for part in roll.parts], len(parsed.skipped)) == (10, [7], 1)


def test_identical_rolls_in_one_second_get_different_keys():
    assert len({roll.origin.key for roll in parse_text_export(*["1d6 = 3 = 3"] * 2).rolls}) == 2


def test_an_early_export_leaves_the_modifier_to_be_worked_out():
    (roll,) = parse_text_export("1d20 = 14 = 19").rolls
    assert (roll.faces, [part.value for part in roll.parts]) == ((14,), [5])
