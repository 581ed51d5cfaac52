"""For every kind of forgery, `verify` reports the first invalid event."""

import json
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.core.revisions import CURRENT_REVISION
from tests.ledger.verify.forgeries import FORGERIES, REENCODERS, REFORMATTERS, change_damage
from tests.ledger.verify.forging import Forgery, get_first_problem_n, run_verify
from tests.releases.test_frozen import FROZEN_DIRECTORY
from tests.support.terminal import filter_by_type

for_ledger_and_export = pytest.mark.parametrize(
    "write", [Forgery.write_ledger, Forgery.write_export]
)
with_and_without_rechaining = pytest.mark.parametrize(
    "rechained", [False, True], ids=["crude", "rechained"]
)


@for_ledger_and_export
def test_an_unmodified_copy_is_valid_and_matches_every_receipt(rb, record, write):
    record.recompute_hashes()
    Path("chat.txt").write_text(
        "".join(f"GM: `{receipt}` ok\n" for receipt in record.honest.receipts.values())
    )
    report = run_verify(rb, write(record), "--receipts", "chat.txt")
    assert (report["ok"], report["receipts"]) == (True, len(record.honest.receipts))
    assert record.write_export().read_bytes() == record.honest.export


@with_and_without_rechaining
@pytest.mark.parametrize(
    ("forge", "write"),
    [(forge, Forgery.write_export) for forge in FORGERIES]
    + [(forge, Forgery.write_ledger) for forge in FORGERIES if forge.in_ledger],
)
def test_verify_names_the_first_bad_event(rb, record, forge, write, rechained):
    expected = forge(record)
    if rechained:
        record.recompute_hashes()
    assert get_first_problem_n(run_verify(rb, write(record))) == (
        expected.first_invalid_n if rechained else expected.first_changed_n
    )


def test_the_verdict_comes_first_and_says_what_is_wrong(rb, d100_record):
    expected = change_damage(d100_record)
    d100_record.recompute_hashes()
    verdict, problem, *_ = rb("verify", d100_record.write_export()).out.splitlines()
    assert verdict == f"NOT SOUND. The trouble begins at #{expected.first_invalid_n}."
    assert "should be 1, not 2" in problem


@for_ledger_and_export
def test_truncation_between_commands_is_detected_only_with_a_receipt(rb, record, write):
    record.remove(record["last roll"] + record["note"])
    path, receipts = write(record), record.honest.receipts
    assert run_verify(rb, path, "--receipt", receipts["late roll"])["ok"]
    assert (
        get_first_problem_n(run_verify(rb, path, "--receipt", receipts["note"]))
        == record["last roll"][0].n
    )


@for_ledger_and_export
def test_truncation_inside_a_command_is_detected_without_a_receipt(rb, record, write):
    missing = record["note"][1]
    record.remove([missing])
    assert get_first_problem_n(run_verify(rb, write(record))) == missing.n


@for_ledger_and_export
@with_and_without_rechaining
def test_a_rewritten_tail_is_detected_at_the_first_receipt_that_covers_it(
    rb, record, write, rechained
):
    command, roll = record["last roll"]
    command.event["command"]["label"] = roll.event["label"] = "Never said"
    if rechained:
        record.recompute_hashes()
    path = write(record)
    assert run_verify(rb, path)["ok"] == rechained
    receipt_args = [
        arg for receipt in record.honest.receipts.values() for arg in ("--receipt", receipt)
    ]
    assert get_first_problem_n(run_verify(rb, path, *receipt_args)) == (
        roll.n if rechained else command.n
    )


@pytest.mark.parametrize("resealed", [False, True], ids=["crude", "resealed"])
def test_an_edited_snapshot_is_reported_and_reindex_repairs_it(rb, record, resealed):
    path = record.write_ledger()
    rb.run_ok("run - --ledger", path, stdin="roll 1d6\n" * 260)
    with closing(sqlite3.connect(path)) as database, database:
        n, seal, state = database.execute("SELECT n, seal, state FROM snapshots").fetchone()
        forged = state.replace(b'"Cy"', b'"Sly"')
        assert forged != state
        if resealed:
            query = "SELECT topic FROM stored_events WHERE originator_version = ?"
            (topic,) = database.execute(query, [n]).fetchone()
            seal = sha256(topic[2:].encode() + forged).hexdigest()
        database.execute("UPDATE snapshots SET seal = ?, state = ? WHERE n = ?", [seal, forged, n])
    assert get_first_problem_n(run_verify(rb, path)) == n
    rb.run_ok("reindex --ledger", path)
    assert run_verify(rb, path)["ok"]


def test_an_index_that_omits_the_end_of_a_session_is_reported(rb, record):
    path = record.write_ledger()
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM marks WHERE kind = 'session-end'")
    assert get_first_problem_n(run_verify(rb, path)) == record["end"][1].n


def set_revision(record, revision):
    for line in record.lines:
        if "revision" in line.event:
            line.event["revision"] = revision
    record.recompute_hashes()


@for_ledger_and_export
@pytest.mark.parametrize("revision", range(1, CURRENT_REVISION + 2))
def test_a_forgery_fails_under_every_revision_of_the_rules(rb, record, write, revision):
    set_revision(record, revision)
    assert run_verify(rb, write(record))["ok"]
    expected = change_damage(record)
    record.recompute_hashes()
    report = run_verify(rb, write(record))
    assert get_first_problem_n(report) == expected.first_invalid_n


def test_a_command_is_checked_by_the_rules_of_its_own_revision(rb):
    """In the first release's ledger, `declare --again` repeats the GM's bonus of two dice."""
    shutil.copyfile(FROZEN_DIRECTORY / "release-1" / "bgrade.rollbook", "campaign.rollbook")
    events = rb.run_script("choose knockdown\ndeclare Bo defend\ndeclare Guard --again")
    record = Forgery.from_working_directory(rb)
    repeated = [
        line.n
        for line in record.lines
        if line.event["type"] == "declared" and line.event["actions"][0].get("bonus")
    ]
    assert len(repeated) == 2
    assert run_verify(rb, record.write_export())["ok"]
    set_revision(record, 2)
    assert get_first_problem_n(run_verify(rb, record.write_export())) == repeated[1]
    set_revision(record, 1)
    assert get_first_problem_n(run_verify(rb, record.write_export())) == events[-1]["n"]


@for_ledger_and_export
def test_a_command_cannot_claim_an_older_revision_than_earlier_commands(rb, record, write):
    change_damage(record)
    command = record["hit"][0]
    command.event["revision"] -= 1
    record.recompute_hashes()
    assert get_first_problem_n(run_verify(rb, write(record))) == command.n


@for_ledger_and_export
def test_a_record_cannot_claim_a_nonexistent_revision(rb, record, write):
    change_damage(record)
    set_revision(record, 0)
    assert get_first_problem_n(run_verify(rb, write(record))) == 1


@for_ledger_and_export
def test_a_newer_format_asks_for_an_upgrade_and_is_not_reported_as_a_forgery(rb, record, write):
    record["note"][0].event |= {"format": CURRENT_FORMAT + 1, "novelty": True}
    record.recompute_hashes()
    result = rb("verify --json --ledger", write(record))
    error = json.loads(result.out)["error"]
    assert (result.status, error["code"]) == (3, "newer-format")
    assert "Upgrade" in error["message"]


def test_damage_cannot_misquote_the_roll_that_it_is_taken_from(duel_campaign):
    (roll,) = filter_by_type(duel_campaign.run_script("roll 1d100 --dice 40"), "rolled")
    command, *_ = duel_campaign.run_script(f"hurt Leslie --from {roll['n']}")
    record = Forgery.from_working_directory(duel_campaign)
    line = record.lines[roll["n"] - 1]
    record.lines[roll["n"] - 2].event["command"]["dice"] = line.event["dice"][0]["faces"] = [4]
    line.event["total"] = 4
    record.recompute_hashes()
    for path in (record.write_ledger(), record.write_export()):
        (problem,) = run_verify(duel_campaign, path)["problems"]
        assert (problem["n"], "misquotes" in problem["message"]) == (command["n"], True)


@for_ledger_and_export
def test_kept_dice_cannot_misquote_the_struck_roll(rb, get_honest_campaign, write):
    record = Forgery(get_honest_campaign("bgrade"))
    command = next(line for line in record["fight"] if line.event.get("command", {}).get("kept"))
    faces = command.event["command"]["kept"][0][1]["faces"]
    faces[0] = faces[0] % 10 + 1
    record.recompute_hashes()
    assert get_first_problem_n(run_verify(rb, write(record))) == command.n


def test_kept_dice_must_be_those_of_a_struck_roll(rb):
    rb.run_ok("init Pulp --system bgrade")
    setup_script = "".join(
        f"character add {name} dex=3 sword=3 weapon=sword\n" for name in ("Ada", "Bo")
    )
    script = "fight start Duel Ada vs Bo\nroll 6d10 --by Ada --dice 9,9,9,9,9,9\n"
    script += "declare Ada attack Bo\nround --dice Ada=999999\nundo\nround --keep-dice"
    unstruck_roll, _, kept_roll = filter_by_type(rb.run_script(setup_script + script), "rolled")
    record = Forgery.from_working_directory(rb)
    command = next(line for line in record.lines if line.event.get("command", {}).get("kept"))
    for reference in (
        command.event["command"]["kept"][0][1],
        record.lines[kept_roll["n"] - 1].event["kept"],
    ):
        reference |= {"n": unstruck_roll["n"], "total": unstruck_roll["total"]}
    record.recompute_hashes()
    assert get_first_problem_n(run_verify(rb, record.write_export())) == kept_roll["n"]


@pytest.mark.parametrize("reencode", REENCODERS.values(), ids=REENCODERS)
def test_a_reencoded_export_verifies_as_before(rb, d100_record, reencode):
    Path("resaved.jsonl").write_bytes(reencode(d100_record.honest.export.decode()))
    report = run_verify(rb, "resaved.jsonl")
    assert report["ok"]
    assert report == run_verify(rb, d100_record.write_export())


@pytest.mark.parametrize("reformat", REFORMATTERS.values(), ids=REFORMATTERS)
def test_a_reformatted_export_is_reported_as_reformatted(rb, d100_record, reformat):
    lines = [json.loads(line) for line in d100_record.honest.export.splitlines()]
    Path("pretty.jsonl").write_bytes(reformat(lines).encode())
    result = rb("verify pretty.jsonl")
    assert result.status == 1
    assert "reformatted" in result.out + result.err
