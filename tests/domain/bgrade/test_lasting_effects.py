"""Mage casts with 4 dice. Wolf has melee Threat 3, Resist 1, and attacks with 7 dice."""

import pytest

from rollbook.domain.bgrade.magic import Cast
from rollbook.domain.bgrade.model.actions import SpellAction
from rollbook.domain.bgrade.rounds.resolution import Missed
from rollbook.domain.bgrade.threat import compute_resist, compute_threat
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.conditions import AddCondition
from rollbook.domain.rules.fights import EndFight, JoinFight
from rollbook.domain.rules.game_time import PassTime
from rollbook.projections.bgrade.catalogue import format_catalogue
from rollbook.projections.bgrade.phrases import format_bar
from tests.domain.bgrade.fight_table import FightTable, parse_pool, start_duel
from tests.support.game_table import get_only_event

POWERS = """
[spell.Ward]
width2 = { condition = "warded", threat = 2, rounds = 3 }
width3 = { condition = "Warded", threat = 3, resist = 2, lasts = "1h" }

[spell.Haste]
width2 = { condition = "hasted", dice = 2, threat = 1, rounds = 2 }
width3 = { condition = "nimble", dice = 2, threat = 1 }
"""


@pytest.fixture
def table():
    table = start_duel()
    table.define(POWERS)
    table.add_character("Mage", spellcasting=2, caster="yes")
    return table


def cast_on_wolf(table, spell, typed_faces):
    table.execute_command(
        Cast(
            table.get_id("Mage"),
            SpellAction(spell, table.get_id("Wolf")),
            dice=parse_pool(typed_faces),
        )
    )


def get_melee_threat(table):
    return compute_threat(table.game, table.get_sheet("Wolf"), "melee")


def test_a_ward_counts_at_once_and_for_three_more_rounds(table):
    table.execute_command(JoinFight(table.get_ids("Mage"), table.get_id("Wolf")))
    table.declare("Mage", SpellAction("ward", table.get_id("Wolf")))
    table.attack("Sentry", "Wolf")
    missed = get_only_event(table.play(Mage="9912", Sentry="44123"), Missed)
    assert format_bar(missed.threshold) == "Threat 5 (average of Dex 4 and Sword 3; warded +2)"
    threats = []
    for _ in range(4):
        threats.append(get_melee_threat(table).value)
        table.play()
    assert threats == [5, 5, 5, 3]


def test_rounds_end_with_the_fight_and_game_time_with_the_clock(table):
    cast_on_wolf(table, "haste", "9912")
    cast_on_wolf(table, "ward", "9991")
    assert get_melee_threat(table).value == 3 + 1 + 3
    table.execute_command(EndFight())
    table.execute_command(PassTime(59))
    assert (
        get_melee_threat(table).value,
        compute_resist(table.game, table.get_sheet("Wolf")).value,
    ) == (3 + 3, 1 + 2)
    table.execute_command(PassTime(1))
    assert table.get_sheet("Wolf").conditions == ()


def test_the_same_condition_has_several_sources_and_does_not_add_up(table):
    cast_on_wolf(table, "ward", "9991")
    cast_on_wolf(table, "ward", "9912")
    table.play()
    cast_on_wolf(table, "ward", "9912")
    durations = [
        (duration.rounds, duration.until) for duration in table.get_sheet("Wolf").condition_sources
    ]
    assert (durations, get_melee_threat(table).value) == ([(0, 60), (3, None)], 5)
    table.execute_command(EndFight())
    assert get_melee_threat(table).value == 6
    table.execute_command(PassTime(60))
    assert (table.get_sheet("Wolf").conditions, get_melee_threat(table).value) == ((), 3)


@pytest.mark.parametrize(("typed_faces", "pools"), [("9912", [9, 9, 7]), ("9991", [9, 7, 7])])
def test_bonus_dice_last_for_the_effects_duration_if_it_has_one(table, typed_faces, pools):
    cast_on_wolf(table, "haste", typed_faces)
    for dice in pools:
        table.attack("Wolf", "Sentry")
        assert table.get_pool_size("Wolf") == dice
        table.play(Wolf="123456789"[:dice])


@pytest.mark.parametrize("name", ["Wolf", "Mage"], ids=["in the fight", "outside it"])
def test_the_gms_condition_counts_the_round_that_is_being_declared(table, name):
    table.execute_command(AddCondition(table.get_ids(name), "dazed", rounds=2))
    table.play()
    assert table.get_sheet(name).conditions == ("dazed",)
    table.play()
    assert table.get_sheet(name).conditions == ()


def test_the_gms_condition_does_not_count_a_round_that_is_already_rolled(table):
    table.roll()
    table.execute_command(AddCondition(table.get_ids("Wolf"), "dazed", rounds=1))
    table.resolve()
    assert table.get_sheet("Wolf").conditions == ("dazed",)


def test_the_list_of_definitions_gives_each_duration(table):
    listed = "\n".join(format_catalogue(table.game.content))
    assert "width 2: warded (Threat +2, 3 rounds)" in listed
    assert "width 3: Warded (Threat +3, Resist +2, 1h)" in listed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("width2 = { threat = 2 }", "threat goes with a condition"),
        ("width2 = { dice = 1, rounds = 2 }", "rounds goes with a condition"),
        ('width2 = { condition = "a", rounds = 0 }', "rounds must be from 1 to 100"),
        ('width2 = { condition = "a", threat = "high" }', "threat must be a whole number"),
        ('width2 = { condition = "a", lasts = 3 }', "lasts must be a duration in quotes"),
        ('width2 = { condition = "a", lasts = "3 rounds" }', "is not a duration"),
        ('width2 = { condition = "a", lasts = "1h", rounds = 1 }', "rounds or lasts, not both"),
        ('width2 = "a"\ntargets = 0', "targets must be from 1 to 100"),
    ],
)
def test_an_invalid_value_is_refused_with_its_location(line, message):
    with pytest.raises(Refused, match=rf"In \[spell.Ward.*{message}"):
        FightTable().define(f"[spell.Ward]\n{line}")
