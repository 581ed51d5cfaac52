"""Verifying in parts gives the report of one serial pass, whatever has been forged."""

import pickle
import sqlite3
from contextlib import closing, nullcontext, suppress

import pytest
from msgspec.structs import replace

from rollbook.ledger import verify
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.codec import build_snapshot
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.verify import parts, verify_record
from tests.ledger.verify.forgeries import FORGERIES
from tests.ledger.verify.forging import Forgery


@pytest.fixture
def verify_both_ways(monkeypatch):
    """Return a function that verifies a path serially and with a worker that has finished first.

    It returns the report, which must be the same, and the number of parts that were used.
    """
    used_parts = []

    def run_worker_at_once(job):
        results = {}
        with suppress(CorruptEventError):  # This error ends a real worker too.
            results.update(pickle.loads(pickle.dumps(job))())
        return nullcontext(pickle.loads(pickle.dumps(results)))

    def select_continuation(*arguments):
        used_parts[:] = parts.select_continuation(*arguments)
        return used_parts

    monkeypatch.setattr(verify, "start_worker", run_worker_at_once)
    monkeypatch.setattr(verify, "select_continuation", select_continuation)
    monkeypatch.setattr(verify, "MIN_PARALLEL_EVENTS", 0)
    monkeypatch.setattr(parts, "MIN_PART_EVENTS", 1)

    def verify_path(path, answered_numbers=()):
        used_parts.clear()
        with open_record(Location(str(path))) as record:
            receipts = list(map(record.get_receipt, answered_numbers))
            report = verify_record(record, answered_receipts=receipts)
            record.reopen = None
            assert report == verify_record(record, answered_receipts=receipts)
        return report, len(used_parts)

    return verify_path


@pytest.fixture
def four_sessions(rb):
    """Return a copy of a campaign with four sessions, each with an undone and repeated roll."""
    rb.run_ok("init Parts --system d100")
    session = "session start\nroll d20 --by Ada\nundo\nroll d20 --by Ada\nhurt Bo 1\nsession end\n"
    rb.run_ok("run -", stdin="character add Ada\ncharacter add Bo\n" + session * 4)
    return Forgery.from_working_directory(rb)


def list_close_numbers(forgery):
    return [line.n for line in forgery.lines if "seed" in line.event]


@pytest.mark.parametrize("write", [Forgery.write_ledger, Forgery.write_export])
def test_the_parts_of_an_honest_record_are_used(verify_both_ways, four_sessions, write):
    report, part_count = verify_both_ways(write(four_sessions), answered_numbers=[1])
    assert (report.ok, part_count) == (True, 2)
    assert (report.get_count("proven"), report.get_count("rerolls")) == (8, 4)


@pytest.mark.parametrize("forge", FORGERIES)
def test_every_forgery_gets_the_serial_report(verify_both_ways, d100_record, forge):
    expected = forge(d100_record)
    d100_record.recompute_hashes()
    report, _ = verify_both_ways(d100_record.write_export())
    assert (report.problems[0].n if report.problems else None) == expected.first_invalid_n


@pytest.mark.parametrize("first_index", [0, 2], ids=["before the parts", "in an earlier part"])
def test_a_seed_that_a_part_reuses_is_reported(rb, verify_both_ways, first_index):
    rb.run_ok("init Parts --system d100")
    rb.run_ok("run -", stdin="session start\nsession end\n" * 4)
    forgery = Forgery.from_working_directory(rb)
    first, last = (forgery.lines[-16 + 4 * index :][:4] for index in (first_index, 3))
    for source, copy in zip(first, last, strict=True):
        source_values, values = (line.event.get("command", line.event) for line in (source, copy))
        values.update({key: source_values[key] for key in {"seed", "commitment"} & values.keys()})
    forgery.recompute_hashes()
    report, _ = verify_both_ways(forgery.write_export())
    assert [problem.n for problem in report.problems] == [last[1].n]
    assert f"uses the seed of session {first_index + 1} again" in report.problems[0].message


@pytest.mark.parametrize("session_index", [1, 2], ids=["the first part", "a later part"])
def test_a_part_is_not_used_if_its_snapshot_reorders_the_characters(
    verify_both_ways, four_sessions, session_index
):
    path = four_sessions.write_ledger()
    with open_record(Location(str(path))) as ledger:
        state = ledger.get_state_at(list_close_numbers(four_sessions)[session_index])
        characters = dict(reversed(state.game.characters.items()))
        state = replace(state, game=replace(state.game, characters=characters))
        ledger.store.save_snapshots([build_snapshot(state, ledger.get_hash(state.n))])
    assert verify_both_ways(path)[1] == 0


def test_an_index_entry_that_a_part_lacks_is_reported(verify_both_ways, four_sessions):
    path, close_n = four_sessions.write_ledger(), list_close_numbers(four_sessions)[-1]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM marks WHERE kind = 'session-end' AND n = ?", [close_n])
    report, part_count = verify_both_ways(path)
    assert ([problem.n for problem in report.problems], part_count) == ([close_n], 2)
