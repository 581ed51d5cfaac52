"""`verify --since` checks everything after a receipt, and reports what it did not check."""

import sqlite3
from contextlib import closing

import pytest

import rollbook
from rollbook.ledger.codec import compute_snapshot_checksum
from tests.ledger.verify.forgeries import FORGERIES
from tests.ledger.verify.forging import Forgery, get_first_problem_n, run_verify

for_ledger_and_export = pytest.mark.parametrize(
    "write", [Forgery.write_ledger, Forgery.write_export]
)


def format_receipt(line):
    return f"{line.n}:{line.hash[:32]}"


@for_ledger_and_export
def test_an_honest_record_is_valid_since_any_of_its_receipts(rb, record, write):
    path = write(record)
    full_report = run_verify(rb, path)
    for line in record.lines:
        report = run_verify(rb, path, "--since", format_receipt(line))
        assert (report["ok"], report["since"], report["receipts"]) == (True, line.n, 1)
        assert (report["receipt"], report["sealed"]) == (
            full_report["receipt"],
            full_report["sealed"],
        )
    assert full_report["since"] is None


def test_the_output_says_what_was_not_checked(rb, d100_record):
    end, path = d100_record["end"][-1], d100_record.write_export()
    output = rb.run_ok("verify --since", format_receipt(end), path)
    assert f"Sound since #{end.n}: {len(d100_record.lines) - end.n} new events." in output
    assert f"could be checked at #{end.n} were not checked again." in output
    assert " 6 commands run again" in output  # The second session has eight, and two are withheld.


@pytest.mark.parametrize("scene", ["characters", "mix", "own words", "end", "sealed roll"])
@pytest.mark.parametrize("forge", FORGERIES)
def test_every_forgery_is_detected_from_an_honest_receipt(rb, d100_record, forge, scene):
    receipt = d100_record.honest.receipts[scene]
    forge(d100_record)
    d100_record.recompute_hashes()
    assert not run_verify(rb, d100_record.write_export(), "--since", receipt)["ok"]


@for_ledger_and_export
def test_an_earlier_event_that_is_changed_without_rehashing_is_reported(rb, record, write):
    record["hit"][0].event["author"] = "Someone else"
    report = run_verify(rb, write(record), "--since", record.honest.receipts["end"])
    assert (get_first_problem_n(report), report["since"]) == (record["hit"][0].n, None)


@pytest.mark.parametrize("scene", ["hit", "revealed"])
def test_withholding_what_was_seen_before_cannot_change_the_state(rb, record, scene):
    for line in record[scene]:
        line.withheld = True
    report = run_verify(rb, record.write_export(), "--since", record.honest.receipts["end"])
    assert get_first_problem_n(report) == record[scene][0].n


def test_a_roll_that_was_sealed_when_the_receipt_was_given_is_proved_now(rb, record):
    roll = record["next roll"][-1]
    faces = roll.event["dice"][0]["faces"]
    faces[:] = [faces[0] % 6 + 1, *faces[1:]]
    roll.event["total"] = sum(faces)
    record.recompute_hashes()
    report = run_verify(
        rb, record.write_export(), "--since", format_receipt(record["next hit"][-1])
    )
    assert [problem["n"] for problem in report["problems"]] == [roll.n]


def test_a_secret_command_that_was_withheld_at_the_receipt_is_replayed(rb, record):
    roll = record["revealed"][-1]
    roll.event["total"] += 1
    record.recompute_hashes()
    report = run_verify(
        rb, record.write_export(), "--since", format_receipt(record["next hit"][-1])
    )
    assert get_first_problem_n(report) == roll.n


def test_no_snapshot_is_trusted(rb):
    rb.run_ok("init Duel --system d100")
    rb.run_script(
        "character add Ada action=15 reaction=16 resistance=13\n"
        + "roll d6\n" * 260
        + "session end"
    )
    receipt = rb.run_json("verify")["receipt"]
    with closing(sqlite3.connect("campaign.rollbook")) as database, database:
        ((n, state),) = database.execute("SELECT n, state FROM snapshots")
        query = "SELECT substr(topic, 3) FROM stored_events WHERE originator_version = ?"
        (chain_hash,) = database.execute(query, [n]).fetchone()
        forged = state.replace(b'"name":"Ada"', b'"name":"Ada","health":100')
        database.execute(
            "UPDATE snapshots SET state = ?, seal = ?",
            [forged, compute_snapshot_checksum(chain_hash, forged)],
        )
    assert rb.run_json("show Ada --at", n)["health"] == 100
    rb.run_ok("hurt Ada 150")
    assert not run_verify(rb, "campaign.rollbook", "--since", receipt)["ok"]


def test_the_python_api_accepts_since(duel_campaign):
    with rollbook.open() as campaign:
        receipt = campaign.verify()["receipt"]
        campaign.execute("roll d6")
        assert campaign.verify(since=receipt)["since"] == 6


@pytest.mark.parametrize("argument", ["", "6", f"6:{'a' * 31}", f"5:{'a' * 32} 6:{'a' * 32}"])
def test_anything_but_one_receipt_is_refused(duel_campaign, argument):
    assert "receipt" in duel_campaign.run_refused("verify --since", argument, status=2)
