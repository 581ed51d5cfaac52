"""A recap keeps one fight, one foe and one hit together. The logs are invented."""

from datetime import timedelta

import pytest

from rollbook.domain.imported import observations as observed
from rollbook.importers.fight_detection import detect_fights
from tests.application.imports.test_imported_history import BRAM, ILSE, LogBuilder, build_foe
from tests.projections.imported.test_imported_claims import render_log, start_fight  # noqa: F401
from tests.projections.imported.test_imported_evidence import add_roll, render  # noqa: F401
from tests.projections.imported.test_imported_recap import DRAGON

# ruff: noqa: F811


def list_fights(log):
    return detect_fights(log.parsed.observations, [])


@pytest.mark.parametrize(("hit_count", "is_one_foe"), [(8, True), (2, False)])
def test_a_swapped_token_of_a_main_foe_is_the_same_foe(render, hit_count, is_one_foe):
    original, replacement = build_foe("token-1", "Lich"), build_foe("token-2", "Lich")
    log = start_fight(original)
    for _ in range(hit_count):
        log.add_hit(original, BRAM, 3)
    log.add_hit(replacement, ILSE, 9)
    assert list_fights(log)[0].sides[1] == ["Lich"] * (1 if is_one_foe else 2)
    assert ("Ilse and Bram face Lich." in render(log)) == is_one_foe


def test_one_initiative_roll_without_a_foe_is_no_fight():
    log = LogBuilder()
    log.add_initiative(ILSE)
    log.add(observed.AttackObserved, BRAM, face=12)
    assert list_fights(log) == []


@pytest.mark.parametrize(("next_foe", "expected"), [(DRAGON, 1), (build_foe("token-9"), 2)])
def test_heroes_who_reroll_initiative_against_the_same_foe_fight_on(next_foe, expected):
    log = start_fight(DRAGON)
    log.add_hit(DRAGON, BRAM, 5)
    log.add_initiative(ILSE, BRAM)
    log.add_hit(ILSE, next_foe, 5)
    assert len(list_fights(log)) == expected


def test_a_spell_by_a_hostile_foe_continues_the_fight():
    log = start_fight(DRAGON)
    log.add_hit(DRAGON, BRAM, 5)
    log.at += timedelta(minutes=4)
    log.add(observed.SpellObserved, DRAGON, action="Glare", is_feature=True)
    assert [fight.end for fight in list_fights(log)] == [log.at]


@pytest.mark.parametrize(("minutes", "is_end_stated"), [(5, True), (600, False)])
def test_a_tracker_that_is_closed_much_later_does_not_date_the_end(minutes, is_end_stated):
    log = start_fight(DRAGON)
    log.add(observed.RoundObserved, number=1)
    log.add_hit(DRAGON, BRAM, 5)
    log.at += timedelta(minutes=minutes)
    log.add(observed.FightEndObserved)
    assert [fight.is_end_stated for fight in list_fights(log)] == [is_end_stated]


def test_no_last_blow_is_claimed_if_a_doubtful_roll_follows(render):
    log = start_fight(DRAGON)
    log.add_hit(ILSE, DRAGON, 5)
    key = log.add(observed.AttackObserved, BRAM, ILSE, face=3, outcome="failure")
    add_roll(log, BRAM, ILSE, 25, "Spark", cause_key=key)
    assert "last recorded blow" not in render(log)


def test_damage_is_linked_to_its_only_roll_that_is_dated_ten_seconds_later(render):
    log = start_fight(DRAGON)
    log.add_whisper(DRAGON, 50, 20)
    log.at += timedelta(seconds=5)
    add_roll(log, ILSE, None, 20, "Lance")
    assert "| Ilse | 20 damage |" in render(log)
