"""Mage rolls 8 dice and Priest 6. Imp and Rat have Resist 1, and Lich has Resist 6."""

import pytest

from rollbook.domain.bgrade.magic import Cast, PowerEvent, Pray
from rollbook.domain.bgrade.model.actions import (
    AttackAction,
    GuardAction,
    MiracleAction,
    SpellAction,
)
from rollbook.domain.bgrade.pools import build_action_pool
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.characters import Retire
from rollbook.domain.rules.conditions import Kill
from rollbook.domain.rules.fights import LeaveFight
from tests.domain.bgrade.fight_table import FightTable, filter_events, list_event_types, parse_pool

FIREBALL = """
[spell.Fireball]
offensive = true
targets = 2
width2 = [{ shock = 1 }, { shock = 1, on = "self" }]
"""


@pytest.fixture
def table():
    table = FightTable()
    table.define(FIREBALL)
    table.add_character(
        "Mage", body=5, knowledge=5, spellcasting=3, caster="yes", religion="church"
    )
    table.add_character("Priest", spirit=3, faith=3, religion="church")
    table.add_character("Imp", body=5, religion="cult")
    table.add_character("Rat", body=5)
    table.add_character("Lich", body=5, spirit=6, spellcasting=6)
    return table


@pytest.fixture
def fight(table):
    return table.start_fight("Mage Priest", "Imp Rat Lich")


def build_targeted_action(table, action_class, power, targets):
    first, *others = table.get_ids(targets)
    return action_class(power, first, others=tuple(others))


def list_outcomes(table, events):
    return [
        f"{table.get_sheet(event.target).name} {event.set} {event.type.partition('-')[2]}"
        for event in filter_events(events, PowerEvent)
    ]


@pytest.fixture(params=["at once", "in a round"])
def cast_spell(request, table):
    """Return a function that casts as Mage, outside or inside a round, and lists the outcomes."""

    def cast_and_list_outcomes(spell, targets, typed_faces):
        action = build_targeted_action(table, SpellAction, spell, targets)
        if request.param == "at once":
            return sorted(
                list_outcomes(
                    table,
                    table.execute_command(
                        Cast(table.get_id("Mage"), action, dice=parse_pool(typed_faces))
                    ),
                )
            )
        table.start_fight("Mage", "Imp Rat Lich").declare("Mage", action)
        return sorted(list_outcomes(table, table.play(Mage=typed_faces)))

    return cast_and_list_outcomes


def test_each_further_target_costs_a_die_and_the_first_gets_the_best_set(table, cast_spell):
    assert cast_spell("magic", "Imp Rat", "4449912") == ["Imp 3x4 worked", "Rat 2x9 worked"]
    assert (table.get_sheet("Imp").wound, table.get_sheet("Rat").shock) == ("superficial", 1)


def test_a_spell_that_works_on_anyone_brings_no_fatigue(table, cast_spell):
    assert cast_spell("magic", "Imp Lich Rat", "552219") == [
        *("Imp 2x5 worked", "Lich 2x2 failed", "Rat None failed")
    ]
    assert table.get_sheet("Mage").fatigue == 0


@pytest.mark.parametrize("typed_faces", ["1234567", "5512346"])
def test_a_spell_that_works_on_nobody_causes_fatigue_once(table, cast_spell, typed_faces):
    assert all(
        outcome.endswith("failed") for outcome in cast_spell("magic", "Lich Imp", typed_faces)
    )
    assert table.get_sheet("Mage").fatigue == 1


def test_a_spell_for_two_tries_one_set_on_each_resist_and_costs_no_die(table, cast_spell):
    assert cast_spell("fireball", "Lich Imp", "55123467") == ["Imp 2x5 worked", "Lich 2x5 failed"]
    assert table.get_sheet("Mage").fatigue == 0


def test_a_third_target_needs_a_second_set_and_the_caster_is_affected_once_for_each(
    table, cast_spell
):
    assert cast_spell("fireball", "Imp Rat Lich", "9977123") == [
        *("Imp 2x9 worked", "Lich 2x7 worked", "Rat 2x9 worked")
    ]
    assert [table.get_sheet(name).shock for name in ("Imp", "Rat", "Lich", "Mage")] == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("targets", "dice"),
    [("Mage Priest", 6 + 1 - 1), ("Mage Rat", 6 + 0 - 1), ("Mage Imp", 6 - 2 - 1)],
)
def test_a_miracle_uses_the_worst_faith_modifier_among_its_targets(table, targets, dice):
    action = build_targeted_action(table, MiracleAction, "bless", targets)
    assert build_action_pool(table.game, table.get_sheet("Priest"), action).size == dice


@pytest.mark.parametrize(("typed_faces", "locks"), [("55123", 0), ("12345", 1)])
def test_a_miracle_is_locked_only_if_it_works_on_nobody(table, typed_faces, locks):
    action = build_targeted_action(table, MiracleAction, "bless", "Mage Rat")
    table.execute_command(Pray(table.get_id("Priest"), action, dice=parse_pool(typed_faces)))
    assert len(table.get_sheet("Priest").locks) == locks


def test_further_targets_cost_their_dice_even_from_another_actions_smaller_pool(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Imp Rat"))
    fight.declare("Mage", AttackAction(fight.get_ids("Lich")), also=True)
    assert fight.get_pool_size("Mage") == 5 - 1 - 1


def test_two_spells_in_one_round_fail_independently(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Imp Rat"))
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Lich"), also=True)
    fight.play(Mage="551234")
    assert fight.get_sheet("Mage").fatigue == 1


def test_a_wide_set_must_meet_resist_only_for_a_target_who_resists(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "fireball", "Imp Lich"))
    fight.declare("Lich", GuardAction("resist"))
    assert list_outcomes(fight, fight.play(Mage="55512346")) == [
        "Imp 3x5 worked",
        "Lich 3x5 failed",
    ]


def test_a_shared_set_still_serves_the_target_who_stays(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "fireball", "Imp Rat"))
    fight.roll(Mage="55771234")
    imp = fight.get_ids("Imp")
    fight.execute_command(LeaveFight(imp, "flee"))
    fight.execute_command(Retire(imp))
    fight.pick("Mage", "2x5")
    assert list_outcomes(fight, fight.resolve()) == ["Rat 2x5 worked"]


def test_a_shared_set_is_wasted_without_fatigue_once_all_its_targets_are_gone(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "fireball", "Imp Rat"))
    fight.roll(Mage="55123467")
    fight.execute_command(LeaveFight(fight.get_ids("Imp"), "flee"))
    fight.hurt("Rat", wounds=4)
    assert list_event_types(fight.resolve()) == ["set-lost", "round-ended"]


def test_a_new_definition_leaves_a_rolled_round_as_it_was_declared(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "fireball", "Imp Rat"))
    fight.roll(Mage="55123467")
    fight.define(FIREBALL.replace("targets = 2", ""))
    assert list_outcomes(fight, fight.resolve()) == ["Imp 2x5 worked", "Rat 2x5 worked"]


def test_targets_who_are_out_of_action_are_left_out_of_a_declaration(fight):
    fight.hurt("Imp", wounds=4)
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Imp Rat"))
    assert fight.get_pool_size("Mage") == 8
    assert "Imp" in fight.warnings[0]
    fight.declare("Priest", build_targeted_action(fight, MiracleAction, "faith", "Imp Rat"))
    assert fight.warnings == []


@pytest.mark.parametrize(
    ("targets", "message"), [("Imp Mage", "Leave Mage out"), ("Imp Rat", "dead")]
)
def test_a_target_that_is_impossible_refuses_the_whole_spell(table, targets, message):
    table.execute_command(Kill(table.get_ids("Rat")))
    with pytest.raises(Refused, match=message):
        table.execute_command(
            Cast(table.get_id("Mage"), build_targeted_action(table, SpellAction, "magic", targets))
        )


def test_one_who_leaves_before_the_roll_is_dropped_and_the_others_stay(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Imp Rat"))
    assert "target-dropped" in list_event_types(
        fight.execute_command(LeaveFight(fight.get_ids("Imp"), "flee"))
    )
    fight.roll(Mage="55123467")
    assert list_outcomes(fight, fight.resolve()) == ["Rat 2x5 worked"]


def test_the_declaration_lapses_when_the_last_target_leaves(fight):
    fight.declare("Mage", build_targeted_action(fight, SpellAction, "magic", "Imp Rat"))
    assert "declaration-lapsed" in list_event_types(
        fight.execute_command(LeaveFight(fight.get_ids("Imp Rat"), "flee"))
    )
