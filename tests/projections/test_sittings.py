from datetime import UTC, datetime, timedelta

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Dice, Origin, Rolled
from rollbook.projections.sittings import get_sitting, group_into_sittings

START_TIME = datetime(2024, 1, 5, 22, tzinfo=UTC)


def build_imported_rolls(*hours, secret=()):
    """Return one imported roll for each offset from `START_TIME` in `hours`, numbered from 1."""
    return [
        Rolled(
            f"Roller {n}",
            "imported",
            (Dice(6, (1,)),),
            "imported",
            origin=Origin(
                "f",
                "csv",
                str(n),
                None if hour_offset is None else START_TIME + timedelta(hours=hour_offset),
            ),
            n=n,
            blind="b" if n in secret else "",
        )
        for n, hour_offset in enumerate(hours, 1)
    ]


def test_a_gap_of_more_than_four_hours_divides_sittings_and_midnight_does_not():
    first, second = group_into_sittings(build_imported_rolls(8.01, 4, 0, None))
    assert (first.number, first.rolls, second.number, second.rolls) == (1, (3, 2), 2, (1,))
    assert (first.start, first.end) == (START_TIME, START_TIME + timedelta(hours=4))


def test_secret_rolls_neither_create_nor_merge_sittings_nor_name_their_roller():
    all_sittings = group_into_sittings(
        build_imported_rolls(0, 6, 2, 4, 100, -1, secret=(3, 4, 5, 6))
    )
    assert [
        (sitting.rolls, sitting.secret_rolls, sitting.roller_names) for sitting in all_sittings
    ] == [
        ((1,), (6, 3), ("Roller 1",)),
        ((2,), (4,), ("Roller 2",)),
    ]


def test_a_sitting_is_found_by_number_or_is_the_latest():
    all_sittings = group_into_sittings(build_imported_rolls(0, 24))
    assert (get_sitting(all_sittings, 1).number, get_sitting(all_sittings).number) == (1, 2)
    with pytest.raises(Refused, match="the last is 2"):
        get_sitting(all_sittings, 3)
    with pytest.raises(Refused, match="no sittings"):
        get_sitting([])
