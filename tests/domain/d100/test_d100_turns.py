"""Conditions that last for rounds, in a game that has only turns."""

import pytest

from rollbook.domain.d100.attacks import Attack, Defend
from rollbook.domain.d100.checks import Check
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.rules.conditions import AddCondition, ConditionEnded
from rollbook.domain.rules.fights import StartFight
from tests.domain.d100.scene import LESLIE, MIRA, RUSSELL, reduce_leslie_to


def daze_leslie(table, rounds):
    table.execute_command(AddCondition((LESLIE,), "dazed", rounds))


def is_dazed(table):
    return "dazed" in table.get_sheet(LESLIE).conditions


@pytest.fixture
def fight(table):
    table.execute_command(StartFight("Burglary", ((LESLIE, MIRA), (RUSSELL,))))


@pytest.mark.parametrize(
    "turn",
    [Attack(LESLIE, RUSSELL), Attack(LESLIE, RUSSELL, wait=True), Heal((MIRA,), by=LESLIE)],
)
def test_one_round_covers_the_next_turn_and_ends_after_it(table, fight, turn):
    daze_leslie(table, 1)
    *earlier_events, last_event = table.execute_command(turn)
    assert earlier_events
    assert (type(last_event), is_dazed(table)) == (ConditionEnded, False)


def test_each_turn_is_a_round_even_the_one_that_starts_the_fight(table):
    daze_leslie(table, 2)
    table.execute_command(Attack(LESLIE, RUSSELL))
    assert is_dazed(table)
    table.execute_command(Attack(LESLIE, RUSSELL))
    assert not is_dazed(table)


@pytest.mark.parametrize(
    "turn", [Attack(LESLIE, RUSSELL, dice=(1,)), Heal((MIRA,), by=LESLIE, dice=(1,))]
)
def test_an_action_lost_to_exertion_is_a_turn(table, fight, turn):
    reduce_leslie_to(table, -1)
    daze_leslie(table, 1)
    table.execute_command(turn)
    assert not is_dazed(table)


def test_checks_defences_and_other_characters_turns_do_not_count_as_a_turn(table, fight):
    daze_leslie(table, 1)
    table.execute_command(Check(LESLIE, "action"))
    table.execute_command(Attack(RUSSELL, LESLIE, dice=(1, 99)))
    table.execute_command(Attack(RUSSELL, MIRA, wait=True, dice=(1,)))
    table.execute_command(Defend(MIRA, table.game.pending_attacks[0].n, by=LESLIE, dice=(99,)))
    assert is_dazed(table)


def test_healing_outside_a_fight_does_not_count_as_a_turn(table):
    daze_leslie(table, 1)
    table.execute_command(Heal((MIRA,), by=LESLIE))
    assert is_dazed(table)
