"""Fasting and defeat by shock. Brown's Body is 3, or 2 while he fasts.

By default he has 2 shock.
"""

import pytest

from rollbook.domain.bgrade.health.recovery import Heal
from rollbook.domain.bgrade.magic import Pray
from rollbook.domain.bgrade.model.actions import MiracleAction
from rollbook.domain.bgrade.penance import FinishPenance, StartPenance
from rollbook.domain.core.clock import MINUTES_PER_DAY
from rollbook.domain.rules.characters import Adjust, SetCharacter
from rollbook.domain.rules.game_time import PassTime
from rollbook.domain.system import Edit
from tests.domain.bgrade.fight_table import FightTable, list_event_types, parse_pool


def create_fasting_character(shock=2, rule="reach"):
    table = FightTable(shock=rule)
    brown = table.add_character("Brown", body=3, faith=1)
    table.hurt("Brown", shock=shock)
    table.execute_command(Pray(brown, MiracleAction("faith"), dice=parse_pool("123")))
    table.execute_command(StartPenance(brown, "faith", "fast"))
    return table, brown


def create_defeated_fasting_character():
    table, brown = create_fasting_character(shock=1)
    assert list_event_types(table.hurt("Brown", shock=1)) == ["shocked", "defeated"]
    return table, brown


@pytest.mark.parametrize(("rule", "shock"), [("reach", 2), ("exceed", 3)])
def test_beginning_a_fast_defeats_nobody_but_the_next_shock_does(rule, shock):
    table, _ = create_fasting_character(shock, rule)
    assert not table.get_sheet("Brown").defeated
    assert list_event_types(table.hurt("Brown", shock=1)) == ["shocked", "defeated"]


def test_beginning_a_fast_could_defeat_in_revision_1(monkeypatch):
    monkeypatch.setattr("tests.support.game_table.CURRENT_REVISION", 1)
    table, _ = create_fasting_character()
    assert table.get_sheet("Brown").defeated


def test_a_later_change_that_adds_no_shock_does_not_defeat():
    table, brown = create_fasting_character()
    table.execute_command(SetCharacter((brown,), (("dex", "4"),)))
    table.execute_command(Adjust(brown, (Edit("fatigue", "=", "1"),), "why"))
    table.hurt("Brown", wounds=1)
    assert not table.get_sheet("Brown").defeated


def test_an_adjustment_that_adds_shock_counts_as_new_shock():
    table, brown = create_fasting_character(shock=1)
    assert (
        list_event_types(table.execute_command(Adjust(brown, (Edit("shock", "+=", "1"),), "why")))[
            -1
        ]
        == "defeated"
    )


def test_a_new_body_defeats_only_if_it_would_without_the_fast():
    table, brown = create_fasting_character(shock=1)
    table.execute_command(SetCharacter((brown,), (("body", "2"),)))
    assert not table.get_sheet("Brown").defeated
    table.execute_command(SetCharacter((brown,), (("body", "1"),)))
    assert table.get_sheet("Brown").defeated


@pytest.mark.parametrize(
    "build_commands",
    [
        lambda brown: [PassTime(3 * MINUTES_PER_DAY), FinishPenance(brown, "faith")],
        lambda brown: [StartPenance(brown, "faith", "service")],
        lambda brown: [Heal((brown,), shock=1)],
        lambda brown: [SetCharacter((brown,), (("body", "4"),))],
    ],
    ids=["the fast is done", "it is given up", "shock is healed", "Body is raised"],
)
def test_a_character_defeated_while_fasting_rallies_once_shock_is_below_body(build_commands):
    table, brown = create_defeated_fasting_character()
    table.execute_command(SetCharacter((brown,), (("dex", "4"),)))
    assert table.get_sheet("Brown").defeated
    for command in build_commands(brown):
        table.execute_command(command)
    assert not table.get_sheet("Brown").defeated
