"""A recap follows the corrections and returns that a log only implies. The logs are invented."""

from datetime import timedelta

import pytest

from rollbook.domain.imported import observations as observed
from tests.application.imports.test_imported_history import BRAM, ILSE, build_foe
from tests.projections.imported.test_imported_claims import (
    add_damage,
    add_death_saves,
    render_log,  # noqa: F401
    start_fight,
)
from tests.projections.imported.test_imported_evidence import add_roll, render  # noqa: F401
from tests.projections.imported.test_imported_recap import DRAGON

# ruff: noqa: F811


def test_undone_damage_is_not_told(render):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 19, "Stare", before=14, after=0)
    log.add(observed.HealthObserved, target=BRAM, status="up", inferred=("targets",))
    add_damage(log, DRAGON, ILSE, 11, "Claws")
    log.add(observed.HealingObserved, target=ILSE, amount=11)
    log.add(observed.DamageObserved, target=ILSE, amount=5)
    log.add_hit(ILSE, DRAGON, 4)
    text = render(log)
    assert "Ilse takes 5 damage" in text
    assert not any(claim in text for claim in ("19 damage to", "takes 19", "16 damage", "healed"))


def test_separate_strikes_are_not_one_roll(render):
    log = start_fight(DRAGON)
    log.add(observed.DamageObserved, DRAGON, ILSE, amount=16, action="Spark")
    log.at += timedelta(seconds=40)
    log.add(observed.DamageObserved, DRAGON, BRAM, amount=8, action="Spark")
    text = render(log)
    assert "16 damage" in text
    assert "at once" not in text


def test_a_save_for_concentration_names_no_target(render):
    ghoul = build_foe("token-1")
    log = start_fight(DRAGON, ghoul)
    log.add_hit(DRAGON, BRAM, 5)
    log.add(observed.SpellObserved, ILSE, DRAGON, action="Darts", level=1)
    log.add(observed.CheckObserved, ghoul, kind="save", action="Constitution")
    add_roll(log, ILSE, DRAGON, 13, "Darts")
    assert "The party's last recorded blow is Ilse's Darts." in render(log)


def test_a_card_without_a_token_adds_no_foe(render):
    ghoul = build_foe("token-1")
    log = start_fight(ghoul)
    add_damage(log, ILSE, ghoul, 5)
    add_roll(log, build_foe("tokenless"), None, 9, "Burst")
    assert "Ilse and Bram face a Ghoul." in render(log)


def test_heroes_are_named_apart_from_those_of_unknown_side(render):
    log = start_fight(DRAGON)
    log.add(observed.AttackObserved, DRAGON, BRAM, face=12)
    assert "Ilse and Bram are in a fight, with Dragon also there." in render(log)


@pytest.mark.parametrize(
    ("potion_amount", "expected"), [(7, "Ilse's Potion brings Bram back"), (4, "Bram is up again")]
)
def test_a_return_without_a_message_is_told(render, potion_amount, expected):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 9, before=9, after=0)
    add_death_saves(log, "failure")
    add_roll(log, ILSE, None, potion_amount, "Potion", is_healing=True)
    add_damage(log, DRAGON, BRAM, 2, before=7, after=5)
    assert expected in render(log)


def test_a_fall_after_a_failed_save_names_the_feature_once(render):
    log = start_fight(DRAGON)
    log.add_hit(ILSE, DRAGON, 5)
    key = log.add(observed.SpellObserved, DRAGON, action="Glare", is_feature=True)
    log.add(observed.CheckObserved, BRAM, kind="save", outcome="failure", cause_key=key)
    log.add(observed.HealthObserved, target=BRAM, status="down")
    text = render(log)
    assert "Bram goes down after an attack by Dragon's Glare" in text
    assert "uses Glare" not in text


@pytest.mark.parametrize("has_later_roll", [False, True])
def test_remaining_hit_points_must_be_the_last_report(render, has_later_roll):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 17, before=20, after=3, maximum=20)
    if has_later_roll:
        add_roll(log, DRAGON, BRAM, 2, "Claws")
    assert ("on 3 HP" in render(log)) != has_later_roll


def test_later_initiative_and_rests_are_not_part_of_the_fight(render):
    log = start_fight()
    log.add(observed.SceneObserved, title="Marsh")
    log.at += timedelta(hours=1)
    log.add(observed.SceneObserved, title="Marsh")
    log.add_initiative(ILSE, BRAM, DRAGON)
    log.add_hit(ILSE, DRAGON, 5)
    log.add(observed.CheckObserved, ILSE, face=20, kind="save", action="Strength")
    log.add_initiative(ILSE)
    log.add(observed.SceneObserved, title="Marsh")
    log.add(observed.RestObserved, BRAM, kind="long")
    later_text = render(log).partition("### Later")[2]
    assert "natural 20 on a Strength save" in later_text
    assert "Bram takes a long rest" in later_text


def test_healing_after_the_last_attack_belongs_to_the_fight(render):
    ghoul = build_foe("token-4", "Ghoul 4")
    log = start_fight(ghoul)
    add_damage(log, ghoul, BRAM, 9, before=9, after=0)
    log.at += timedelta(minutes=1)
    log.add(observed.SpellObserved, ILSE, action="Mend", level=1)
    log.add(observed.HealingObserved, ILSE, BRAM, action="Mend", amount=5, before=0, after=5)
    text = render(log)
    assert ": Against Ghoul " in text
    assert "Ilse's Mend brings Bram back" in text
    assert not any(claim in text for claim in ("Against Ghoul 4", "Later", "last shows"))
