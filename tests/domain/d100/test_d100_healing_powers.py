"""The house rule that lets the GM mark which powers heal."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.d100 import SYSTEM
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.d100.stats import AssignStats, RollStats
from rollbook.domain.rules.characters import SetCharacter
from tests.domain.d100.scene import (
    LESLIE,
    MIRA,
    get_health_and_status,
    reduce_leslie_to,
    set_house_rule,
)


def set_healing_powers(table, character_id, value):
    table.execute_command(SetCharacter((character_id,), (("heals", value),)))


def test_by_default_any_power_heals_whatever_is_marked(table):
    reduce_leslie_to(table, 100)
    set_healing_powers(table, MIRA, "secondary")
    table.execute_command(Heal((LESLIE,), by=MIRA, dice=(36,)))
    assert get_health_and_status(table) == (150, "ok")


def test_under_the_house_rule_only_a_marked_power_heals(table):
    reduce_leslie_to(table, 100)
    set_house_rule(table, "healing", "marked")
    with pytest.raises(Refused, match="character set NAME heals=primary"):
        table.execute_command(Heal((LESLIE,), by=MIRA))
    set_healing_powers(table, MIRA, "secondary")
    with pytest.raises(Refused, match="--with secondary"):
        table.execute_command(Heal((LESLIE,), by=MIRA))
    table.execute_command(Heal((LESLIE,), by=MIRA, power="secondary", dice=(39,)))
    assert get_health_and_status(table) == (150, "ok")


def test_an_amount_needs_no_marked_power(table):
    reduce_leslie_to(table, 100)
    set_house_rule(table, "healing", "marked")
    table.execute_command(Heal((LESLIE,), 5, MIRA))
    assert get_health_and_status(table) == (105, "ok")


@pytest.mark.parametrize("value", ["primary", "secondary", "both"])
def test_the_mark_is_included_in_the_sheets_traits(table, value):
    set_healing_powers(table, MIRA, value)
    assert SYSTEM.get_traits(table.get_sheet(MIRA))["heals"] == value
    set_healing_powers(table, MIRA, "none")
    assert "heals" not in SYSTEM.get_traits(table.get_sheet(MIRA))


def test_a_power_that_is_lacking_has_no_mark(table):
    with pytest.raises(Refused, match="no secondary power"):
        set_healing_powers(table, LESLIE, "both")
    set_healing_powers(table, MIRA, "both")
    table.execute_command(SetCharacter((MIRA,), (("secondary", "0"),)))
    assert table.get_sheet(MIRA).heals == ("primary",)


@pytest.mark.parametrize("key", ["heals", " HEALS"])
def test_assigning_scores_marks_no_power(table, key):
    table.execute_command(RollStats(1, "Sam", name="Ann", dice=(5, 5, 5, 5, 5)))
    scores = [(stat, "5") for stat in ("primary", "action", "reaction", "resistance")]
    with pytest.raises(Refused, match="Only the GM"):
        table.execute_command(AssignStats(table.get_sheet("Ann").id, (*scores, (key, "primary"))))
