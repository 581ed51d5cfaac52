"""What an imported fight asserts when its later events contradict it. The logs are invented."""

from datetime import timedelta

import pytest

from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.imported import observations as observed
from rollbook.domain.rules.corrections import Ruled
from rollbook.ledger.location import Location, open_record
from rollbook.projections.replay.analysis.overturned import find_overturned_events
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    import_log,
    list_events,
    list_fight_steps,
)

GHOUL = build_foe("token-1")


@pytest.fixture
def ledger(rb):
    rb.run_ok("init Marsh --system freeform")
    with open_record(Location()) as campaign:
        yield campaign


def start_fight(**options):
    log = LogBuilder(**options)
    log.add_initiative(ILSE, BRAM, GHOUL)
    log.add_hit(ILSE, GHOUL, 2)
    return log


def add_status(log, target, status):
    log.add(observed.HealthObserved, target=target, status=status, inferred=("targets",))


def import_steps(ledger, log):
    log.add_hit(ILSE, GHOUL, 1)
    import_log(ledger, log)
    return list_fight_steps(ledger)


def list_status_changes(steps):
    return [
        sheet.status
        for step in steps
        for sheet in step.after.game.characters.values()
        if sheet.status != step.before.game.characters[sheet.id].status
    ]


def test_a_card_that_is_applied_again_counts_once(ledger):
    log = start_fight()
    for _ in range(3):
        log.add(observed.DamageRollObserved, GHOUL, amount=5, is_healing=True)
        log.add(observed.HealingObserved, target=GHOUL, amount=5, before=10, after=15)
    assert len(list_events(import_steps(ledger, log), observed.HealingObserved)) == 1


def test_reverted_damage_takes_its_statuses_with_it(ledger):
    log = start_fight()
    log.add_whisper(BRAM, 8, 9)
    add_status(log, BRAM, "down")
    log.at += timedelta(minutes=5)
    log.add_whisper(BRAM, 8, 3)
    (damage,) = list_events(import_steps(ledger, log), observed.HitPointObservation)
    assert damage.amount == 3


@pytest.mark.parametrize(
    ("minutes", "next_before", "has_death_save", "expected"),
    [(0, 6, False, []), (5, 6, False, ["down"]), (5, 1, False, []), (5, 1, True, ["down"])],
)
def test_a_fall_is_undone_by_being_up_at_once_or_on_one_hit_point(
    ledger, minutes, next_before, has_death_save, expected
):
    log = start_fight()
    log.add_whisper(BRAM, 8, 9)
    if has_death_save:
        log.add(observed.CheckObserved, BRAM, kind="death-save")
    log.at += timedelta(minutes=minutes)
    log.add_whisper(BRAM, next_before, 0)
    assert list_status_changes(import_steps(ledger, log)) == expected


def test_only_the_last_death_is_one_and_a_removed_status_is_no_recovery(ledger):
    log = start_fight()
    log.add_whisper(GHOUL, 8, 9)
    add_status(log, GHOUL, "dead")
    log.at += timedelta(minutes=5)
    add_status(log, GHOUL, "up")
    log.add_whisper(GHOUL, 5, 5)
    add_status(log, GHOUL, "dead")
    assert list_status_changes(import_steps(ledger, log)) == ["down", "down", "dead"]


def test_a_death_by_name_alone_is_dropped_if_the_foe_attacks_later(ledger):
    log = start_fight()
    add_status(log, GHOUL, "dead")
    log.at += timedelta(minutes=5)
    log.add_hit(GHOUL, BRAM, 3)
    assert list_status_changes(import_steps(ledger, log)) == []


def test_an_attack_on_oneself_has_no_target_or_outcome(ledger):
    log = start_fight()
    log.add_hit(BRAM, BRAM, 3)
    _, attack, _ = list_events(import_steps(ledger, log), observed.AttackObserved)
    assert (attack.actor.name, attack.targets, attack.outcome) == ("Bram", (), "")


def test_an_audit_marks_reverted_damage_and_an_inferred_fall(rb, ledger):
    log = start_fight()
    log.add_whisper(BRAM, 20, 6)
    log.add_whisper(BRAM, 20, 3)
    log.add(observed.DamageObserved, target=GHOUL, amount=4, after=0, inferred=("after",))
    import_log(ledger, log)
    audits = {
        event.amount: rb.run_ok(f"audit {event.n}")
        for event in ledger.iter_events(1, ledger.get_head())
        if isinstance(event, observed.DamageObserved)
    }
    assert [amount for amount, text in audits.items() if "was reverted" in text] == [6]
    assert [amount for amount, text in audits.items() if "inferred the fall" in text] == [4]


def test_the_log_lists_published_damage_once(rb, ledger):
    for publish_damage in (False, True):
        log = start_fight(publish_damage=publish_damage)
        log.add_whisper(BRAM, 20, 6)
        import_log(ledger, log)
        assert rb.run_ok("log").count("Bram takes 6 damage") == 1


def test_overturning_an_attack_roll_overturns_its_damage(ledger):
    log = start_fight()
    log.add_whisper(GHOUL, 8, 2)
    steps = import_steps(ledger, log)
    roll_n = list_events(steps, observed.AttackObserved)[0].cause
    ruling = Ruled(event=roll_n, disputes=(), verdict="overturn", reason="")
    overturned = find_overturned_events({step.event.n: step for step in steps}, [ruling])
    (damage,) = list_events(steps, observed.DamageObserved)
    assert overturned.sources[damage.n] == roll_n


def test_a_character_who_casts_a_spell_is_not_down(ledger):
    log = start_fight()
    log.add_whisper(BRAM, 8, 9)
    log.add(observed.SpellObserved, BRAM, action="Mend")
    sheets = import_steps(ledger, log)[-1].after.game.characters.values()
    assert not any(sheet.is_down for sheet in sheets)


def test_a_character_who_is_first_seen_on_zero_does_not_fall_then(ledger):
    log = start_fight()
    log.add(observed.HealthObserved, target=BRAM, after=0)
    assert list_status_changes(import_steps(ledger, log)) == []


def test_damage_is_linked_to_its_actors_roll_despite_a_stale_target(ledger):
    log = start_fight()
    log.add(observed.DamageRollObserved, BRAM, GHOUL, amount=7, action="Axe")
    log.add(observed.DamageObserved, BRAM, build_foe("token-2"), amount=7)
    (damage,) = list_events(import_steps(ledger, log), observed.DamageObserved)
    assert damage.action == "Axe"


def test_a_reading_of_zero_between_fights_is_no_fall(ledger):
    log = LogBuilder()
    log.add(observed.SpellObserved, BRAM, face=3, action="Mend")
    log.add(observed.HealthObserved, target=BRAM, after=0)
    import_log(ledger, log)
    assert list_status_changes(ImportedHistory(ledger, gm=True).list_sitting_steps()) == []
