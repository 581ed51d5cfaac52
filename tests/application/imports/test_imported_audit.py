"""The audit of imported events, and disputes and stars on them. The logs are invented."""

from datetime import timedelta
from fractions import Fraction

import pytest

from rollbook.application.commands.users import User
from rollbook.application.queries.table import get_audit
from rollbook.domain.core.roll import Dice
from rollbook.domain.imported import observations as observed
from rollbook.importers.parsed_rolls import SourceRoll
from rollbook.ledger.location import Location, open_record
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    import_log,
)

GHOUL = build_foe("token-1")
ADVANTAGE = SourceRoll((Dice(20, (4, 14), dropped=(0,)),), 19, 5, formula="2d20kh + 5")


@pytest.fixture
def ledger(rb):
    rb.run_ok("init Marsh --system freeform")
    with open_record(Location()) as campaign:
        yield campaign


def import_attack(ledger, roll=ADVANTAGE, **damage_roll_values):
    """Import Ilse's hit against 16 and its whispered damage. Return the attack roll's number."""
    log = LogBuilder()
    log.add_initiative(ILSE, BRAM, GHOUL)
    log.at += timedelta(seconds=5)
    log.parsed.add_roll(roll, "attack-roll", rolled_at=log.at, roller=ILSE)
    attack = observed.AttackObserved(
        actor=ILSE,
        targets=(GHOUL,),
        action="Longsword",
        roll_keys=("attack-roll",),
        total=roll.total,
        target_number=16,
        outcome="success",
        inferred=("outcome",),
    )
    log.parsed.add_observation(attack, "attack", log.at)
    log.add(observed.DamageRollObserved, ILSE, face=9, amount=9, **damage_roll_values)
    log.add_whisper(GHOUL, 7, 9)
    recorded = import_log(ledger, log)
    events = ledger.iter_events(recorded.events[0], recorded.events[-1])
    return next(
        event.n for event in events if event.type == "rolled" and event.origin.key == "attack-roll"
    )


def list_types(events):
    return [event["type"] for event in events]


def test_the_audit_says_which_facts_the_source_states(rb, ledger):
    n = import_attack(ledger)
    facts = rb.run_json(f"audit {n}")["facts"]
    assert [(fact["name"], fact["value"], fact["basis"]) for fact in facts] == [
        ("action", "Longsword", "stated"),
        ("target", "Ghoul", "stated"),
        ("number_to_beat", 16, "stated"),
        ("outcome", "success", "inferred"),
    ]
    text = rb.run_ok(f"audit {n}")
    assert "the target (Ghoul) and the number to beat (16)." in text
    assert "Rollbook inferred the outcome (success)." in text
    assert "fight 1" in text


@pytest.mark.parametrize(
    ("roll", "expected_chance"),
    [
        (ADVANTAGE, 1 - Fraction(10, 20) ** 2),
        (SourceRoll((Dice(20, (14,)),), 17, 3), Fraction(8, 20)),
        (SourceRoll((Dice(20, (2,)),), 5, 3, formula="1d20 + 3"), Fraction(12, 20)),
    ],
)
def test_the_chance_is_that_of_the_outcome_against_the_number_to_beat(
    rb, ledger, roll, expected_chance
):
    assert rb.run_json(f"audit {import_attack(ledger, roll)}")["chance"] == float(expected_chance)


@pytest.mark.parametrize("formula", ["", "1d20 + 5", "2d20kl + 5", "{not notation"])
def test_there_are_no_odds_without_a_formula_that_explains_the_dice(rb, ledger, formula):
    n = import_attack(ledger, SourceRoll(ADVANTAGE.dice, 19, 5, formula=formula))
    assert rb.run_json(f"audit {n}")["chance"] is None


@pytest.mark.parametrize(("cause_key", "expected_basis"), [("attack", "stated"), ("", "inferred")])
def test_each_link_is_marked_as_stated_or_inferred(rb, ledger, cause_key, expected_basis):
    audit = rb.run_json(f"audit {import_attack(ledger, cause_key=cause_key)}")
    assert list_types(audit["led_to"])[-1] == "damage-observed"
    assert [link["basis"] for link in audit["links"]] == [expected_basis, "inferred"]


def test_a_players_audit_omits_whispered_damage(rb, ledger):
    audit = rb.run_json(f"audit {import_attack(ledger)} --players")
    assert list_types(audit["led_to"]) == ["attack-observed", "rolled", "damage-roll-observed"]


def test_every_event_of_an_import_can_be_audited_in_the_room(ledger):
    import_log(ledger, LogBuilder().add_evening())
    for n in range(1, ledger.get_head() + 1):
        assert get_audit(ledger, User.for_owner(), n)["event"]["n"] == n


def test_an_imported_roll_can_be_disputed_and_starred_and_a_ruling_changes_no_sheet(rb, ledger):
    n = import_attack(ledger)
    controls = get_audit(ledger, User.for_owner(), n)["controls"]
    assert [control.action for control in controls] == ["dispute", "star"]
    sheets = rb.run_json("show")["characters"]
    rb.run_ok(f"star {n}")
    rb.run_ok(f"dispute {n} cocked --as Ann")
    assert "no sheet depends on it" in rb.run_refused(f"ruling {n} overturn cocked --apply")
    assert rb.run_json(f"ruling {n} overturn cocked --dice 4,2")["remedy"] == []
    assert rb.run_json("show")["characters"] == sheets
    later_events = rb.run_json(f"audit {n}")["led_to"][-3:]
    assert list_types(later_events) == ["starred", "disputed", "ruled"]


def test_the_audit_of_a_withdrawn_roll_names_the_withdrawal(rb, ledger):
    n = import_attack(ledger)
    rb.run_ok("imports withdraw 1")
    assert [lever["lever"] for lever in rb.run_json(f"audit {n}")["levers"]] == [
        "withdrawn_imports"
    ]
