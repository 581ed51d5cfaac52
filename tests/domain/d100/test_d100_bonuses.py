"""Situational bonuses."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Part
from rollbook.domain.d100.attacks import Attack, Defend, Missed
from rollbook.domain.d100.checks import Check, Contested
from rollbook.domain.d100.damage import Damaged
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.d100.rolls import Exerted
from tests.domain.d100.scene import LESLIE, MIRA, RUSSELL, get_health_and_status, reduce_leslie_to
from tests.support.game_table import get_only_event


@pytest.fixture
def pending_attack_n(table):
    table.execute_command(Attack(RUSSELL, LESLIE, "primary", wait=True, dice=(90,)))
    return table.game.pending_attacks[0].n


def test_a_bonus_is_a_named_part_of_the_roll(table):
    (roll,) = table.execute_command(Check(LESLIE, "action", bonus=-10, dice=(50,)))
    assert (roll.parts, roll.total) == ((Part("action", 15), Part("bonus", -10)), 55)


def test_a_bonus_applies_to_neither_the_exertion_roll_nor_the_opponent(table):
    reduce_leslie_to(table, -1)
    events = table.execute_command(
        Check(LESLIE, "action", None, (RUSSELL, "action"), 20, dice=(47, 50, 50))
    )
    contested = get_only_event(events, Contested)
    assert (get_only_event(events, Exerted).total, contested.total, contested.opposing) == (
        60,
        85,
        62,
    )


def test_an_attacks_bonus_adds_to_its_damage(table):
    events = table.execute_command(Attack(RUSSELL, LESLIE, "primary", bonus=10, dice=(90, 75, 20)))
    assert get_only_event(events, Damaged).amount == 77 + 10


def test_an_attack_with_a_negative_total_does_not_heal(table):
    reduce_leslie_to(table, -10)
    table.execute_command(Attack(RUSSELL, LESLIE, bonus=-100, dice=(1,)))
    assert get_health_and_status(table) == (-10, "unconscious")


@pytest.mark.parametrize(("by", "total"), [(None, 75 + 16 + 20), (MIRA, 75 + 19 + 20)])
def test_a_defence_takes_a_bonus(table, pending_attack_n, by, total):
    events = table.execute_command(Defend(LESLIE, pending_attack_n, bonus=20, by=by, dice=(75,)))
    assert get_only_event(events, Missed).opposing == total


def test_a_healers_roll_takes_a_bonus(table):
    reduce_leslie_to(table, 100)
    table.execute_command(Heal((LESLIE,), by=MIRA, bonus=6, dice=(30,)))
    assert get_health_and_status(table) == (150, "ok")


def test_a_healers_total_of_zero_or_less_heals_nothing(table):
    reduce_leslie_to(table, -5)
    before = table.get_sheet(LESLIE)
    for face in (1, 6):
        table.execute_command(Heal((LESLIE,), by=MIRA, bonus=-20, dice=(face,)))
        assert table.get_sheet(LESLIE) == before


def test_a_bonus_with_no_roll_to_add_to_is_refused(table, pending_attack_n):
    for command in (Defend(LESLIE, pending_attack_n, "none", 5), Heal((LESLIE,), 9, MIRA, bonus=5)):
        with pytest.raises(Refused, match="Drop --bonus"):
            table.execute_command(command)


def test_a_bonus_is_at_most_100(table, pending_attack_n):
    for command in (
        Check(LESLIE, "action", bonus=101),
        Attack(LESLIE, RUSSELL, bonus=-101),
        Defend(LESLIE, pending_attack_n, bonus=101),
        Heal((LESLIE,), by=MIRA, bonus=101),
    ):
        with pytest.raises(Refused, match="--bonus must be from -100 to 100"):
            table.execute_command(command)
