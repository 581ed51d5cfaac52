"""A recap attributes each effect to one action, and reports it once. The logs are invented."""

import pytest

from rollbook.domain.imported import observations as observed
from tests.application.imports.test_imported_history import BRAM, ILSE, LogBuilder, build_foe
from tests.projections.imported.test_imported_claims import (
    add_damage,
    render_log,  # noqa: F401
    start_fight,
)
from tests.projections.imported.test_imported_evidence import add_roll
from tests.projections.imported.test_imported_recap import DRAGON

GHOULS = [build_foe(f"token-{index}") for index in range(5)]


@pytest.fixture
def render(request):
    return request.getfixturevalue("render_log")


def test_damage_applied_to_the_attacker_is_not_part_of_the_attack(render):
    log = start_fight(DRAGON)
    add_roll(log, ILSE, DRAGON, 14, "Sword")
    for target in (ILSE, DRAGON):
        log.add(observed.DamageObserved, ILSE, target, amount=14, action="Sword")
    text = render(log)
    assert "at once" not in text
    assert "Ilse takes 14 damage." in text


def test_card_dated_after_its_roll_is_not_a_cast_after_the_fight(render):
    log = start_fight(DRAGON)
    add_damage(log, ILSE, DRAGON, 20, "Blaze")
    log.add(observed.SpellObserved, ILSE, action="Blaze", level=3)
    log.add(observed.SpellObserved, BRAM, action="Ward", level=3)
    text = render(log)
    assert "casts Blaze" not in text
    after_fight = text.partition("## Later")[2].partition("## ")[0]
    assert after_fight.strip() == "Bram casts Ward."


def test_spell_stage_and_damage_reduction_are_not_spells_or_healing(render):
    log = start_fight(DRAGON)
    log.add_hit(DRAGON, BRAM, 5)
    add_roll(log, BRAM, None, 17, "Deflect Attacks", is_healing=True)
    for action in ("Shard", "Shard: Explosion", "Word: Stun"):
        log.add(observed.SpellObserved, ILSE, action=action, level=3)
    log.add_hit(DRAGON, BRAM, 6)
    text = render(log)
    assert "Ilse casts Shard and Word: Stun." in text
    assert "healing" not in text


@pytest.mark.parametrize(("numbers", "expected"), [((1, 2, 3), True), ((1, 3, 2), False)])
def test_duration_needs_increasing_round_numbers(render, numbers, expected):
    log = start_fight(DRAGON)
    for number in numbers:
        log.add(observed.RoundObserved, number=number)
        add_damage(log, ILSE, DRAGON, 3)
    add_damage(log, ILSE, DRAGON, 9, before=9, after=0)
    assert ("After three rounds" in render(log)) == expected


def test_area_roll_outside_a_fight_outranks_routine_spells(render):
    log = LogBuilder(interval=5)
    for index in range(40):
        caster = build_foe(f"mage-{index}", f"Mage {'I' * index}X")
        log.add(observed.SpellObserved, caster, action="Ward", level=2)
    log.add(observed.SpellObserved, ILSE, action="Blaze", level=0)
    for ghoul in GHOULS:
        log.add(observed.CheckObserved, ghoul, kind="save", action="Dexterity")
    add_roll(log, ILSE, None, 23, "Blaze", face=20)
    assert "23 damage" in render(log)


def test_area_damage_is_one_lower_bound_despite_an_unlinked_hit(render):
    log = start_fight(*GHOULS)
    add_roll(log, ILSE, None, 24, "Storm")
    for ghoul, amount in zip(GHOULS, (24, 24, 16, 24, 24), strict=True):
        log.add(observed.DamageObserved, target=ghoul, amount=amount)
    assert "Ilse's Storm strikes at least four at once, for 24 damage each." in render(log)


def test_hardest_blow_without_an_attack_is_not_called_a_hit(render):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 5, "Tail")
    add_damage(log, ILSE, DRAGON, 20, "Blaze")
    assert "**Hardest blow:** Ilse's Blaze deals 20 damage to Dragon" in render(log)
