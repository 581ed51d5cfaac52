"""Observations that depend on the order of Foundry's messages. The messages are invented."""

import pytest

from rollbook.domain.imported import observations as observed
from tests.importers.foundry.test_foundry_observations import (
    ILSE,
    build_check,
    build_damage,
    list_observations,
    parse_world,
)
from tests.importers.foundry_messages import build_message


def test_round_markers_give_the_rounds_and_the_end():
    flags = {"monks-combat-details": {"roundmarker": True}}
    flavors = ["Round Start", "Round 2", "Round 1", "Round 12", "Round End"]
    parsed = parse_world(
        *(build_message(flavor, flavor=flavor, flags=flags) for flavor in flavors),
        build_message("unflagged", flavor="Round 3"),
    )
    rounds = list_observations(parsed, observed.RoundObserved, gm=False)
    assert [event.number for event in rounds] == [1, 2, 12]
    assert len(list_observations(parsed, observed.FightEndObserved, gm=False)) == 1


@pytest.mark.parametrize("option", ["critical", "isCritical"])
def test_critical_damage_follows_the_critical_one_of_two_attacks(option):
    def build_card_roll(message_id, roll_type, roll):
        flags = {"dnd5e": {"roll": {"type": roll_type}, "originatingMessage": "card"}}
        return build_message(message_id, roll, flags=flags, **ILSE)

    parsed = parse_world(
        build_message("card", **ILSE),
        build_card_roll("m1", "attack", build_check(15, 0, critical=20)),
        build_card_roll("m2", "attack", build_check(20, 0, critical=20)),
        build_card_roll("m3", "damage", build_damage(3)),
        build_card_roll("m4", "damage", build_damage(8) | {"options": {option: True}}),
    )
    attacks = list_observations(parsed, observed.AttackObserved, gm=False)
    totals = {attack.key: attack.total for attack in attacks}
    rolls = list_observations(parsed, observed.DamageRollObserved, gm=False)
    assert [(totals[roll.cause_key], roll.amount) for roll in rolls] == [(15, 3), (20, 8)]
