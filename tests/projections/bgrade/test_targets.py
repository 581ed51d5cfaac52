"""The events of one character against another, as `log --who A --against B` selects them."""

import pytest

from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.magic import Cast
from rollbook.domain.bgrade.model.actions import CheckAction, SpellAction
from rollbook.projections.bgrade import VIEW
from tests.domain.bgrade.fight_table import FightTable, parse_pool, start_duel
from tests.projections.bgrade.test_view import list_steps


def list_event_types_against(table, actor, target):
    actor, target = table.get_id(actor), table.get_id(target)
    steps = (step for step in list_steps(table) if target in VIEW.list_target_ids(step))
    return [step.event.type for step in steps if actor in step.event.character_ids_involved]


@pytest.mark.parametrize(
    ("typed_faces", "benefit", "after_the_hit"),
    [
        ("9912345", "shock", ["benefit-taken", "absorbed"]),
        ("9991234", "knockdown", ["wounded", "benefit-taken", "knocked-down"]),
        ("9999123", "disarm", ["wounded", "benefit-taken", "disarmed"]),
        ("9999123", "degrade", ["wounded", "benefit-taken", "armour-degraded"]),
        ("9999123", "knock-die", ["wounded", "benefit-taken", "die-knocked"]),
    ],
)
@pytest.mark.parametrize("asked", [True, False])
def test_an_attack_targets_its_defender_from_the_declaration_to_the_damage(
    typed_faces, benefit, after_the_hit, asked
):
    table = start_duel(sentry={"armour": "light"})
    table.attack("Wolf", "Sentry", prefer=(benefit,))
    table.attack("Sentry", "Wolf")
    table.roll(Wolf=typed_faces, Sentry="11234")
    table.resolve(auto=not asked)
    if asked:
        table.choose(benefit)
    assert list_event_types_against(table, "Wolf", "Sentry") == [
        "declared",
        "rolled",
        "hit",
        *after_the_hit,
    ]
    assert list_event_types_against(table, "Sentry", "Wolf")[:2] == ["declared", "rolled"]


def test_a_defeat_involves_the_character_who_caused_it():
    table = start_duel(sentry={"body": 1})
    table.attack("Wolf", "Sentry")
    table.play(Wolf="9912345")
    assert list_event_types_against(table, "Wolf", "Sentry")[-2:] == ["shocked", "defeated"]


def test_a_command_of_format_1_gives_its_events_no_new_key(monkeypatch):
    monkeypatch.setattr("tests.support.game_table.CURRENT_FORMAT", 1)
    table = start_duel()
    table.attack("Wolf", "Sentry", prefer=("knockdown",))
    table.play(Wolf="9991234")
    assert [event.by for event in table.events if event.type == "knocked-down"] == [None]


def test_another_roll_of_someone_who_has_declared_is_against_nobody():
    table = start_duel()
    table.attack("Wolf", "Sentry")
    table.execute_command(Check(table.get_id("Wolf"), CheckAction("body")))
    assert list_event_types_against(table, "Wolf", "Sentry") == ["declared"]


def test_spells_and_contests_outside_a_round():
    table = FightTable()
    mage = table.add_character("Mage", spellcasting=2, caster="yes")
    imp, rat = table.add_character("Imp"), table.add_character("Rat")
    table.execute_command(
        Cast(mage, SpellAction("magic", imp, others=(rat,)), dice=parse_pool("551"))
    )
    table.execute_command(Check(imp, CheckAction("dex"), (mage, CheckAction("dex")), (rat,)))
    assert list_event_types_against(table, "Mage", "Imp") == [
        "rolled",
        "spell-worked",
        "shocked",
        "rolled",
    ]
    assert list_event_types_against(table, "Mage", "Rat") == ["rolled", "spell-failed", "rolled"]
    assert list_event_types_against(table, "Rat", "Mage") == ["rolled", "contested"]
    assert list_event_types_against(table, "Rat", "Imp") == []
