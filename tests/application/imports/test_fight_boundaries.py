"""Which events an imported fight contains. The logs are invented."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from rollbook.domain.imported import observations as observed
from rollbook.importers.fight_detection import detect_fights
from rollbook.importers.observations import build_participant
from rollbook.ledger.location import Location, create_ledger
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    count_fights,
    import_log,
    list_events,
    list_fight_steps,
)
from tests.importers.test_fantasy_grounds_fights import parse_log

GHOUL = build_foe("token-1")


@pytest.fixture
def ledger(tmp_path):
    with create_ledger(Location(str(tmp_path / "a.rollbook")), "Test", "freeform") as campaign:
        yield campaign


@pytest.fixture
def log():
    builder = LogBuilder()
    builder.add_initiative(ILSE, GHOUL)
    builder.add_hit(ILSE, GHOUL, 2)
    return builder


@pytest.mark.parametrize(
    ("next_before", "is_healed", "expected"),
    [(20, False, [3]), (14, False, [6, 3]), (20, True, [6, 3])],
)
def test_damage_was_reverted_if_the_next_starts_from_the_old_value(
    ledger, log, next_before, is_healed, expected
):
    log.add_whisper(BRAM, 20, 6)
    if is_healed:
        log.add(observed.DamageRollObserved, ILSE, amount=6, is_healing=True)
    log.add_hit(GHOUL, BRAM, 3)
    log.add_whisper(BRAM, next_before, 3)
    import_log(ledger, log)
    damage = list_events(list_fight_steps(ledger), observed.DamageObserved)
    assert [event.amount for event in damage] == expected


def test_a_last_spell_at_a_foe_and_its_secret_death_belong_to_the_fight(ledger, log):
    log.add(observed.SpellObserved, ILSE, GHOUL, action="Frost")
    log.add(observed.HealthObserved, target=GHOUL, secret=True, status="dead")
    log.add(observed.SpellObserved, ILSE, BRAM, action="Mend")
    import_log(ledger, log)
    steps = list_fight_steps(ledger)
    assert [event.action for event in list_events(steps, observed.SpellObserved)] == ["Frost"]
    assert len(list_events(steps, observed.HealthObserved)) == 1


@pytest.mark.parametrize(("minutes", "expected"), [(1, 1), (12, 2)])
def test_heroes_who_have_fought_start_a_new_fight_by_rolling_much_later(
    ledger, log, minutes, expected
):
    log.add_hit(BRAM, GHOUL, 2)
    log.at += timedelta(minutes=minutes)
    log.add_initiative(ILSE, BRAM)
    log.add_hit(BRAM, build_foe("token-2"), 2)
    assert count_fights(ledger, log) == expected


def test_other_heroes_start_a_new_fight_by_rolling_after_a_pause(ledger, log):
    log.at += timedelta(minutes=12)
    log.add_initiative(BRAM, build_participant("Cato", "actor-3", "hero"))
    log.add_hit(BRAM, build_foe("token-2"), 2)
    assert count_fights(ledger, log) == 2


def test_a_fight_without_attacks_is_not_joined_to_the_next():
    log = LogBuilder()
    log.add_initiative(ILSE, BRAM, GHOUL)
    log.at += timedelta(minutes=20)
    log.add_initiative(ILSE, BRAM)
    log.add_hit(BRAM, build_foe("token-2", "Wight"), 2)
    (fight,) = detect_fights(log.parsed.observations, [])
    assert fight.sides[1] == ["Wight"]


def test_a_death_stays_behind_damage_that_follows_a_later_dated_roll(ledger):
    log = LogBuilder(interval=1)
    log.add_initiative(ILSE, GHOUL)
    log.add(observed.AttackObserved, ILSE, GHOUL, face=15)
    log.add_whisper(GHOUL, 5, 5)
    log.add(observed.HealthObserved, target=GHOUL, secret=True, status="dead")
    log.add(observed.DamageRollObserved, ILSE, face=5, amount=5)
    import_log(ledger, log)
    events = list_events(list_fight_steps(ledger), observed.HitPointObservation)
    assert [type(event) for event in events] == [observed.DamageObserved, observed.HealthObserved]


def test_the_most_active_foe_titles_the_fight(log):
    for _ in range(2):
        log.add_hit(build_foe("token-2", "Wight"), ILSE, 2)
    (fight,) = detect_fights(log.parsed.observations, [])
    assert fight.title == "Against Wight"


def test_a_death_save_that_revives_is_no_fall(ledger, log):
    log.add(observed.HealingObserved, target=ILSE, amount=1)
    log.add(observed.CheckObserved, ILSE, kind="death-save", outcome="critical-success")
    import_log(ledger, log)
    sheets = list_fight_steps(ledger)[-1].after.game.characters.values()
    assert not any(sheet.is_down for sheet in sheets)


def test_an_award_of_experience_ends_a_fantasy_grounds_fight():
    turn = "[TURN] Ada\nAda: [ATTACK (M)] Axe | d20+5 = 17\nAttack [17] -> [at {}] [HIT]"
    script = "\n".join([turn.format("Orc"), "Awarded XP to the Party. (50)", turn.format("Hag")])
    events = parse_log(script).observations
    ordered = [replace(event, order=index) for index, event in enumerate(events)]
    fights = detect_fights(ordered, [])
    assert [fight.sides for fight in fights] == [[["Ada", "Orc"]], [["Ada", "Hag"]]]


def list_foe_sides(log):
    return [fight.sides[1:] for fight in detect_fights(log.parsed.observations, [])]


def add_exchanges(log, foe, count):
    for _ in range(count):
        log.add_hit(foe, ILSE, 2)
        log.add_hit(ILSE, foe, 2)


@pytest.mark.parametrize(
    ("minutes", "does_ghoul_return", "expected"),
    [
        (7, False, [[["Ghoul"]], [["Wight"]]]),
        (7, True, [[["Wight", "Ghoul"]]]),
        (2, False, [[["Wight", "Ghoul"]]]),
    ],
)
def test_other_foes_after_a_pause_are_another_fight(log, minutes, does_ghoul_return, expected):
    log.at += timedelta(minutes=minutes)
    add_exchanges(log, build_foe("token-2", "Wight"), 2)
    add_exchanges(log, GHOUL, does_ghoul_return)
    assert list_foe_sides(log) == expected


def test_a_trap_after_a_fight_is_neither_its_foe_nor_a_fight(log):
    log.at += timedelta(minutes=7)
    log.add(observed.DamageRollObserved, build_foe("token-2", "Glyph"), ILSE, amount=9)
    assert list_foe_sides(log) == [[["Ghoul"]]]


def test_a_tracker_that_was_left_open_does_not_continue_a_fight(log):
    log.add(observed.TurnObserved, ILSE)
    expected_end = log.at
    log.at += timedelta(days=1)
    log.add(observed.TurnObserved, BRAM)
    assert [fight.end for fight in detect_fights(log.parsed.observations, [])] == [expected_end]


@pytest.mark.parametrize(("count", "expected"), [(1, []), (2, [[["Ghoul"]]])])
def test_enough_attacks_are_a_fight_without_public_initiative(count, expected):
    log = LogBuilder()
    add_exchanges(log, GHOUL, count)
    assert list_foe_sides(log) == expected


def test_one_blow_from_a_foe_leaves_a_side_unknown(log):
    log.add_hit(GHOUL, build_foe("token-2", "Badger"), 2)
    assert list_foe_sides(log) == [[["Ghoul"], ["Badger"]]]


def test_an_ally_who_is_hit_by_a_hero_once_is_still_an_ally(log):
    guide = build_foe("token-2", "Guide")
    log.add_hit(BRAM, guide, 2)
    for _ in range(3):
        log.add_hit(guide, GHOUL, 2)
    assert list_foe_sides(log) == [[["Ghoul"]]]


def test_a_rest_does_not_end_a_fight_whose_foe_fights_on(log):
    log.add(observed.RestObserved, BRAM, kind="long")
    add_exchanges(log, GHOUL, 2)
    assert [fight.end for fight in detect_fights(log.parsed.observations, [])] == [log.at]
