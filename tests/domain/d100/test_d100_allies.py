"""Defending an ally."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.d100.attacks import Attack, Defend, Hit, Missed
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.rules.characters import SetCharacter
from rollbook.domain.rules.fights import StartFight
from tests.domain.d100.scene import (
    LESLIE,
    MIRA,
    RUSSELL,
    get_health_and_status,
    list_roll_purposes,
    reduce_health_to,
    reduce_leslie_to,
)
from tests.support.game_table import get_only_event


def start_pending_attack(table):
    """Make the rulebook's attack of 110 on Leslie, leave it undefended,
    and return its event number.
    """
    table.execute_command(Attack(RUSSELL, LESLIE, "primary", wait=True, dice=(90,)))
    return table.game.pending_attacks[-1].n


def revive_mira(table):
    reduce_health_to(table, MIRA, -10)
    table.execute_command(Heal((MIRA,), 30))


def get_leslie_and_mira_health(table):
    return table.get_sheet(LESLIE).health, table.get_sheet(MIRA).health


def test_an_ally_stops_the_attack_with_their_own_stat(table):
    events = table.execute_command(
        Defend(LESLIE, start_pending_attack(table), "primary", by=MIRA, dice=(97,))
    )
    assert get_only_event(events, Missed).opposing == 97 + 14
    assert (get_leslie_and_mira_health(table), table.game.pending_attacks) == ((200, 200), ())


def test_an_ally_who_fails_resists_and_takes_the_damage(table):
    table.execute_command(Defend(LESLIE, start_pending_attack(table), by=MIRA, dice=(75, 20)))
    assert (get_leslie_and_mira_health(table), table.game.pending_attacks) == (
        (200, 200 - (110 - 32)),
        (),
    )


def test_an_ally_may_take_the_hit_without_defending(table):
    events = table.execute_command(
        Defend(LESLIE, start_pending_attack(table), "none", by=MIRA, dice=(20,))
    )
    assert (list_roll_purposes(events), get_leslie_and_mira_health(table)) == (
        ["resistance"],
        (200, 122),
    )


def test_an_ally_can_defend_an_attack_that_is_resolved_immediately(table):
    table.execute_command(Attack(RUSSELL, LESLIE, "primary", defended_by=MIRA, dice=(90, 75, 20)))
    assert get_leslie_and_mira_health(table) == (200, 122)


def test_the_ally_joins_the_targets_side(table):
    table.execute_command(Defend(LESLIE, start_pending_attack(table), by=MIRA))
    assert table.game.fight.sides == {RUSSELL: 1, LESLIE: 2, MIRA: 2}


def test_nobody_steps_in_from_another_side(table):
    table.execute_command(StartFight("Two on one", ((RUSSELL, MIRA), (LESLIE,))))
    for command in (
        Defend(LESLIE, start_pending_attack(table), by=MIRA),
        Attack(RUSSELL, LESLIE, defended_by=MIRA),
    ):
        with pytest.raises(Refused, match="not on Leslie's side"):
            table.execute_command(command)


@pytest.mark.parametrize(("ally", "message"), [(LESLIE, "under attack"), (RUSSELL, "own attack")])
def test_neither_party_to_the_attack_is_an_ally(table, ally, message):
    with pytest.raises(Refused, match=message):
        table.execute_command(Defend(LESLIE, start_pending_attack(table), by=ally))


@pytest.mark.parametrize(
    ("health", "message"), [(-1, "dying"), (-10, "unconscious"), (-20, "dead")]
)
def test_the_dying_unconscious_and_dead_cannot_step_in(table, health, message):
    reduce_health_to(table, MIRA, health)
    with pytest.raises(Refused, match=message):
        table.execute_command(Defend(LESLIE, start_pending_attack(table), "none", by=MIRA))


def test_an_ally_who_fails_the_exertion_roll_leaves_the_target_their_defence(table):
    revive_mira(table)
    attack_n = start_pending_attack(table)
    assert list_roll_purposes(
        table.execute_command(Defend(LESLIE, attack_n, by=MIRA, dice=(47,)))
    ) == ["exertion"]
    with pytest.raises(Refused, match="already failed"):
        table.execute_command(Defend(LESLIE, attack_n, by=MIRA))
    table.execute_command(Defend(LESLIE, attack_n, dice=(75, 20)))
    assert get_leslie_and_mira_health(table) == (123, 20)
    assert get_only_event(
        table.execute_command(Defend(LESLIE, start_pending_attack(table), by=MIRA, dice=(48, 99))),
        Missed,
    )


def test_in_an_immediate_attack_the_target_uses_reaction_if_the_ally_fails_exertion(table):
    revive_mira(table)
    attack = Attack(
        RUSSELL, LESLIE, "primary", "secondary", defended_by=MIRA, dice=(90, 47, 75, 20)
    )
    assert get_only_event(table.execute_command(attack), Hit).opposing == 91
    assert get_leslie_and_mira_health(table) == (123, 20)


@pytest.mark.parametrize("health", [-1, -10])
def test_the_dying_and_the_unconscious_can_be_defended(table, health):
    reduce_leslie_to(table, health)
    table.execute_command(Defend(LESLIE, start_pending_attack(table), by=MIRA, dice=(99,)))
    assert get_leslie_and_mira_health(table) == (health, 200)


def test_an_attack_on_the_unconscious_does_not_wait_if_nobody_can_step_in(table):
    reduce_leslie_to(table, -10)
    reduce_health_to(table, MIRA, -1)
    table.execute_command(Attack(RUSSELL, LESLIE, wait=True))
    assert (get_health_and_status(table)[1], table.game.pending_attacks) == ("dead", ())


def test_an_attack_on_the_unconscious_never_waited_in_revision_1(table, first_revision):
    reduce_leslie_to(table, -10)
    table.execute_command(Attack(RUSSELL, LESLIE, wait=True))
    assert (get_health_and_status(table)[1], table.game.pending_attacks) == ("dead", ())


def test_an_attack_that_waits_leaves_the_choice_to_the_ally(table):
    with pytest.raises(Refused, match="Drop --defended-by"):
        table.execute_command(Attack(RUSSELL, LESLIE, wait=True, defended_by=MIRA))


@pytest.mark.parametrize("character_id", [MIRA, LESLIE])
def test_missing_physical_dice_are_reported_before_any_roll(table, character_id):
    revive_mira(table)
    table.execute_command(SetCharacter((character_id,), (("dice", "table"),)))
    with pytest.raises(Refused, match="rolls physical dice"):
        table.execute_command(Attack(RUSSELL, LESLIE, defended_by=MIRA))
