"""A recap names only the targets and opponents that its log corroborates. The logs are invented."""

import pytest

from rollbook.domain.imported import observations as observed
from tests.application.imports.test_imported_history import BRAM, ILSE, build_foe
from tests.projections.imported.test_imported_claims import (
    add_damage,
    render_log,  # noqa: F401
    start_fight,
)
from tests.projections.imported.test_imported_recap import DRAGON

FARMER = build_foe("farmer", "Farmer")


@pytest.fixture
def render(request):
    return request.getfixturevalue("render_log")


def add_roll(log, actor, target, amount, action, **values):
    log.add(observed.DamageRollObserved, actor, target, amount=amount, action=action, **values)


def test_stale_targets_name_no_victim_and_no_opponent(render):
    log = start_fight(DRAGON, FARMER)
    log.add_hit(DRAGON, BRAM, 5)
    log.add(observed.AttackObserved, FARMER, BRAM, face=12)
    add_roll(log, ILSE, DRAGON, 9, "Mend", is_healing=True)
    add_roll(log, ILSE, build_foe("absent", "Troll"), 20, "Blaze")
    text = render(log)
    assert "Ilse and Bram face Dragon, with Farmer also there." in text
    assert "The party's last recorded blow is Ilse's Blaze." in text
    assert "for Dragon" not in text
    assert "Troll" not in text
    assert "the most" not in text


def test_saves_replace_the_selected_target(render):
    ghouls = [build_foe(f"token-{index}") for index in range(2)]
    log = start_fight(DRAGON, *ghouls)
    log.add(observed.SpellObserved, ILSE, DRAGON, action="Blaze", level=3)
    for ghoul in ghouls:
        log.add(observed.CheckObserved, ghoul, kind="save", action="Dexterity")
    add_roll(log, ILSE, DRAGON, 20, "Blaze")
    text = render(log)
    assert "Ilse rolls 20 damage with Blaze against two Ghouls." in text
    assert "casts Blaze" not in text


def test_counterspell_feature_and_sleep_are_not_plain_castings_or_damage(render):
    log = start_fight(DRAGON)
    log.add_hit(DRAGON, BRAM, 5)
    log.add(observed.SpellObserved, DRAGON, action="Mend", level=6)
    log.add(observed.SpellObserved, ILSE, action="Counterspell", level=3)
    log.add(observed.SpellObserved, DRAGON, action="Roar", is_feature=True)
    log.add(observed.SpellObserved, BRAM, action="Sleep", level=1)
    add_roll(log, BRAM, None, 22, "Sleep")
    log.add_hit(ILSE, DRAGON, 5)
    text = render(log)
    assert "When Dragon casts Mend, Ilse answers with Counterspell." in text
    assert "Dragon uses Roar." in text
    assert "Bram casts Sleep." in text


@pytest.mark.parametrize(("unapplied_count", "expected"), [(0, True), (8, False)])
def test_totals_need_most_rolled_damage_to_be_applied(render, unapplied_count, expected):
    log = start_fight(DRAGON)
    for amount in range(1, 9):
        add_damage(log, ILSE, DRAGON, amount)
    for _ in range(unapplied_count):
        add_roll(log, BRAM, None, 30, "Axe")
    text = render(log)
    claims = ("the enemy at least 36 damage", "Hardest blow", "## Damage")
    assert [claim in text for claim in claims] == [expected] * 3


def test_unknown_healer_is_not_worded_as_self_healing(render):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 18, before=20, after=2, maximum=20)
    log.add(observed.HealingObserved, target=BRAM, amount=15, before=2, after=17)
    assert "Bram is healed, from 2 to 17 HP." in render(log)


def test_hits_of_one_unseen_roll_are_one_passage(render):
    log = start_fight(DRAGON)
    for hero in (ILSE, BRAM):
        log.add(observed.DamageObserved, DRAGON, hero, amount=9, action="Acid")
    assert "Ilse and Bram each take 9 damage" in render(log)


def test_interleaved_rests_of_one_kind_are_one_passage(render):
    log = start_fight(DRAGON)
    log.add_hit(DRAGON, BRAM, 5)
    for actor, kind in ((ILSE, "long"), (FARMER, "short"), (BRAM, "long")):
        log.add(observed.RestObserved, actor, kind=kind)
    assert "Ilse and Bram take a long rest." in render(log)
