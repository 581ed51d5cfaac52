"""The guarantees of a store, tested on both SQLite and PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import LedgerError, Stale
from rollbook.domain.rules.story import Note
from rollbook.ledger.chain import CorruptEventError, build_chained_row
from rollbook.ledger.index import IndexEntry
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.store import Batch, WriteConflictError
from tests.support.ledger_files import execute_sql, read_stored_events, tamper_with_ledger
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.terminal import filter_by_type

WRONG_TYPE_CHANGES = ("state = NULL", "state = 'text'", "topic = NULL")


@pytest.fixture
def ledger_location(any_ledger, duel_campaign):  # noqa: F811
    """Return the location of the duel's ledger, which has six events."""
    return any_ledger


@pytest.fixture
def campaign(ledger_location):
    with open_record(Location(ledger_location)) as record:
        yield record


@pytest.fixture
def long_ledger_location(ledger_location, rb):
    """Return the location of a ledger with over two pages of events, a fight,
    an undo and an ended session.
    """
    lines = ["fight start Brawl Leslie vs Russell", "hurt Leslie 7", "hurt Leslie 9", "undo"]
    rb.run_setup_script(
        "\n".join([*lines, "fight end", "session end", "roll d20", *["note x"] * 1_000])
    )
    return ledger_location


def build_note_writer(text):
    return lambda draft: draft.execute(Note(text))


def build_next_rows(campaign, count):
    return [
        build_chained_row("00" * 32, campaign.get_head() + 1 + i, "P", b"{}") for i in range(count)
    ]


def test_rows_and_pages_give_what_is_stored(long_ledger_location, campaign):
    store, expected = campaign.store, read_stored_events(long_ledger_location)
    last = len(expected)
    assert store.get_head() == last > 2_000
    assert [row[1:] for page in store.iter_pages(1, last) for row in page] == expected
    assert [(f"{r.privacy}:{r.hash}", r.body) for r in store.iter_rows(999, 1_002)] == expected[
        998:1_002
    ]
    assert list(store.iter_pages(5, 4)) == []


def test_all_before_a_gap_is_read_and_then_the_gap_is_named(ledger_location, campaign):
    tamper_with_ledger(ledger_location, "DELETE FROM stored_events WHERE originator_version = 4")
    pages, rows_read = campaign.store.iter_pages(1, 6), []
    with pytest.raises(CorruptEventError) as raised:
        rows_read.extend(row for page in pages for row in page)
    assert (len(rows_read), raised.value.n) == (3, 4)


@pytest.mark.parametrize("change", WRONG_TYPE_CHANGES)
def test_a_column_of_the_wrong_type_is_reported_as_a_corrupt_event(ledger_location, rb, change):
    tamper_with_ledger(
        ledger_location, f"UPDATE stored_events SET {change} WHERE originator_version = 4"
    )
    assert "#4" in rb.run_refused("show", status=3)
    assert "#4" in rb("verify").out.splitlines()[0]


def test_a_long_read_and_a_short_one_agree_on_corrupt_rows(long_ledger_location, campaign):
    for n, change in enumerate(WRONG_TYPE_CHANGES, 3):
        tamper_with_ledger(
            long_ledger_location,
            f"UPDATE stored_events SET {change} WHERE originator_version = {n}",
        )
    short, long = (list(campaign.store.iter_rows(1, last)) for last in (6, 2_000))
    assert short == long[:6]
    assert {(type(row.body), type(row.hash)) for row in short} == {(bytes, str)}


def test_a_batch_that_collides_stores_none_of_its_events_index_entries_or_seeds(
    ledger_location, campaign
):
    rows = build_next_rows(campaign, 3)
    campaign.write(build_note_writer("first"))
    before = read_stored_events(ledger_location)
    with pytest.raises(WriteConflictError):
        campaign.store.append(Batch(rows, [IndexEntry("id", "late", 9)], {"c0": "5eed"}))
    assert read_stored_events(ledger_location) == before
    assert campaign.store.find_seed("c0") is None
    assert campaign.query_index("id", "late") == []


def test_a_write_that_fails_after_inserting_its_events_rolls_them_back(campaign):
    def iter_failing_entries():
        raise KeyboardInterrupt
        yield

    with pytest.raises(KeyboardInterrupt):
        campaign.store.append(
            Batch(build_next_rows(campaign, 2), iter_failing_entries(), {"c0": "5eed"})
        )
    assert (campaign.get_head(), campaign.store.find_seed("c0")) == (6, None)
    campaign.write(build_note_writer("after"))
    assert campaign.get_head() == 8


def test_a_commit_that_is_sent_twice_is_stored_once(campaign, monkeypatch):
    append = campaign.store.append
    monkeypatch.setattr(campaign.store, "append", lambda batch: (append(batch), append(batch)))
    campaign.write(build_note_writer("once"))
    assert campaign.get_head() == 8


def test_a_conflict_with_no_other_writer_is_corruption_and_is_not_retried(campaign, monkeypatch):
    def raise_conflict(batch):
        raise WriteConflictError

    monkeypatch.setattr(campaign.store, "append", raise_conflict)
    with pytest.raises(CorruptEventError, match="#7"):
        campaign.write(build_note_writer("never"))


def test_the_database_refuses_to_change_or_delete_an_event(ledger_location):
    before = read_stored_events(ledger_location)
    trigger_bypass = (
        "TRUNCATE stored_events"
        if ledger_location.startswith("postgresql://")
        else "INSERT OR REPLACE INTO stored_events VALUES ('main', 2, 'P:', 'forged')"
    )
    for statement in (
        "UPDATE stored_events SET topic = ''",
        "DELETE FROM stored_events",
        trigger_bypass,
    ):
        with pytest.raises(Exception, match="never changed or deleted"):
            execute_sql(ledger_location, statement)
    assert read_stored_events(ledger_location) == before


def test_threads_share_one_campaign(campaign, rb):
    def write_notes(thread):
        for turn in range(5):
            campaign.write(build_note_writer(f"{thread}-{turn}"))
            assert campaign.state.n >= 8

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(write_notes, range(10)))
    texts = [
        event["text"] for event in filter_by_type(rb.run_json("log --last 500")["events"], "noted")
    ]
    assert sorted(texts) == [f"{thread}-{turn}" for thread in range(10) for turn in range(5)]


def test_a_watcher_is_woken_by_another_writer_and_by_nothing_else(campaign, rb):
    with campaign.store.watch_changes() as wait, ThreadPoolExecutor(1) as pool:
        assert not wait(0.1)
        rb.run_ok('note "before the wait began"')
        assert wait(60)
        rb.run_ok("reindex")
        assert not wait(0.1)
        waiting = pool.submit(wait, 60)
        rb.run_ok('note "during the wait"')
        assert waiting.result()


def test_another_table_can_be_kept_beside_the_events(campaign):
    with campaign.store.begin_transaction() as write:
        write("CREATE TABLE IF NOT EXISTS others (name TEXT)", [()])
        write("INSERT INTO others VALUES (?)", [["100%?"], ["half"]])
    assert campaign.store.query("SELECT name FROM others WHERE name LIKE '1%'") == [("100%?",)]


def test_a_transaction_goes_on_after_a_read_in_it_fails(campaign):
    with campaign.store.begin_transaction() as write:
        with pytest.raises(LedgerError):
            campaign.store.query("SELECT 1 FROM no_such_table")
        write("INSERT INTO seeds VALUES (?, 'c0', '5eed')", [[campaign.store.campaign]])
    assert campaign.store.find_seed("c0") == "5eed"


def test_the_environment_cannot_move_encrypt_or_compress_the_store(
    any_ledger,  # noqa: F811
    rb,
    monkeypatch,
):
    for name, value in {
        "PERSISTENCE_MODULE": "eventsourcing.popo",
        "CIPHER_KEY": "not a key",
        "CIPHER_TOPIC": "no.such:Cipher",
        "COMPRESSOR_TOPIC": "zlib",
        "SQLITE_DBNAME": ":memory:",
        "POSTGRES_SCHEMA": "public",
        "CREATE_TABLE": "no",
    }.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(f"ROLLBOOK_{name}", value)
    rb.run_ok("init Plain --system freeform")
    rb.run_ok('note "in the clear"')
    assert b"in the clear" in read_stored_events(any_ledger)[-1][1]


# Caches


def test_lost_stale_or_unreadable_caches_change_no_output(long_ledger_location, rb):
    def collect_outputs():
        views = ("show", "show --at 1200", "fight list", "session list", "log --fight 1")
        return [rb.run_json(view) for view in views]

    expected = collect_outputs()
    for statement in (
        "UPDATE snapshots SET state = 'not JSON'",
        "UPDATE snapshots SET state = (SELECT state FROM snapshots WHERE n = 500)",
        "UPDATE snapshots SET shape = 99",
        "UPDATE snapshots SET n = -n",
        "DELETE FROM snapshots",
        "DROP TABLE snapshots",
        "DELETE FROM marks",
        "UPDATE marks SET value = 3, n = n + 1000000",
        "DROP TABLE marks",
    ):
        execute_sql(long_ledger_location, statement)
        assert collect_outputs() == expected, statement
        assert execute_sql(
            long_ledger_location, "SELECT 1 FROM snapshots WHERE n = 2000 AND shape <> 99"
        ), statement
        assert execute_sql(
            long_ledger_location, "SELECT 1 FROM marks WHERE kind = 'undo' AND value > 3"
        ), statement
        rb.run_ok("reindex")
    assert rb.run_json("verify")["ok"]


def test_a_write_rebuilds_a_lost_index_and_so_remembers_ids(ledger_location, rb):
    first = rb.run_json("hurt Leslie 5 --id blow")
    execute_sql(ledger_location, "DROP TABLE marks")
    assert rb.run_json("hurt Leslie 5 --id blow") == first


def test_a_reader_that_cannot_rebuild_the_index_still_sees_new_events(
    ledger_location, campaign, rb, monkeypatch
):
    def raise_locked_error(entries_up_to):
        raise LedgerError("locked", code="locked")

    monkeypatch.setattr(campaign.store, "replace_index", raise_locked_error)
    execute_sql(ledger_location, "DELETE FROM marks")
    assert campaign.query_index("session", 1) == []
    rb.run_ok("session start")
    execute_sql(ledger_location, "DELETE FROM marks")
    assert [entry.n for entry in campaign.query_index("session", 1)] == [8]


def test_reindex_repairs_an_index_that_verify_finds_wrong(ledger_location, rb):
    rb.run_ok("roll d6")
    execute_sql(ledger_location, "DELETE FROM marks WHERE kind = 'session'")
    assert "reindex" in rb("verify").out
    before = read_stored_events(ledger_location)
    assert rb.run_json("reindex")["indexed"] == len(before)
    assert rb.run_json("verify")["ok"]
    assert read_stored_events(ledger_location) == before


def test_reindex_keeps_the_caches_of_a_damaged_record(long_ledger_location, rb):
    tamper_with_ledger(
        long_ledger_location,
        "UPDATE stored_events SET topic = 'P:00' WHERE originator_version = 40",
    )
    assert "#40" in rb.run_refused("reindex", status=3)
    assert len(execute_sql(long_ledger_location, "SELECT n FROM snapshots")) == 4


# Seeds


@pytest.mark.parametrize(
    "statement", ["DELETE FROM seeds", "UPDATE seeds SET seed = 'scratched'", "DROP TABLE seeds"]
)
def test_a_lost_seed_stops_ledger_dice_until_the_session_is_abandoned(
    ledger_location, rb, statement
):
    rb.run_ok("roll d20")
    execute_sql(ledger_location, statement)
    assert "`session end` abandons" in rb.run_refused("roll d20", status=3)
    rb.run_ok("roll d20 --dice 7")
    assert filter_by_type(rb.run_json("session end")["events"], "session-abandoned")
    rb.run_script("roll d20\nsession end")
    report = rb.run_json("verify")
    assert (report["ok"], report["unproven"], report["proven"]) == (True, 1, 1)


# Request ids and concurrent writers


def test_a_command_sent_again_with_its_id_happens_once(ledger_location, rb):
    first = rb.run_json("roll 10d100 --id tap")
    rb.run_ok("note between")
    before = read_stored_events(ledger_location)
    assert rb.run_json("roll 10d100 --id tap")["receipt"] == first["receipt"]
    assert "used for another command" in rb.run_refused("roll d4 --id tap")
    assert read_stored_events(ledger_location) == before
    assert rb.run_json("roll 10d100 --id tap --as Ann")["receipt"] != first["receipt"]


def execute_with_concurrent_write(campaign, monkeypatch, concurrent_write, line, request_id=""):
    """Execute `line`, calling `concurrent_write` once between its decision and its append."""
    append, pending_writes = campaign.store.append, [concurrent_write]

    def append_after_concurrent_write(batch):
        while pending_writes:
            pending_writes.pop()()
        append(batch)

    monkeypatch.setattr(campaign.store, "append", append_after_concurrent_write)
    return CampaignService(campaign).execute(User.for_owner(), Submission(line, id=request_id))


def test_a_roll_is_decided_again_after_a_concurrent_write(campaign, rb, monkeypatch):
    execute_with_concurrent_write(campaign, monkeypatch, partial(rb.run_ok, "roll d6"), "roll d8")
    rolls = filter_by_type(rb.run_json("log")["events"], "rolled")
    assert [(roll["index"], roll["dice"][0]["sides"]) for roll in rolls] == [(1, 6), (2, 8)]
    assert rb.run_json("verify")["ok"]


def test_a_command_that_races_its_own_retry_is_stored_once(ledger_location, campaign, monkeypatch):
    def send_same_request():
        with open_record(Location(ledger_location)) as other:
            CampaignService(other).execute(User.for_owner(), Submission("note hello", id="tap"))

    assert execute_with_concurrent_write(
        campaign, monkeypatch, send_same_request, "note hello", request_id="tap"
    ).events == range(7, 9)
    assert campaign.get_head() == 8


@pytest.mark.parametrize(
    ("setup_script", "concurrent_script", "line"),
    [
        ("hurt Leslie 1\nhurt Leslie 2", "undo", "undo"),
        ("hurt Leslie 1", "hurt Leslie 2", "undo"),
        ("attack Leslie Russell --wait", "defend Russell", "defend Russell"),
        (
            "attack Leslie Russell --wait --dice 5",
            "defend Russell --dice 99\nattack Leslie Russell --wait",
            "defend Russell",
        ),
    ],
)
def test_a_response_to_an_event_is_stale_after_a_concurrent_write(
    campaign, rb, monkeypatch, setup_script, concurrent_script, line
):
    rb.run_script(setup_script)
    concurrent_events = []
    with pytest.raises(Stale):
        execute_with_concurrent_write(
            campaign,
            monkeypatch,
            lambda: concurrent_events.extend(rb.run_script(concurrent_script)),
            line,
        )
    assert campaign.get_head() == concurrent_events[-1]["n"]
