"""A ledger that is replaced, overwritten, moved or deleted while a program has it open."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import rollbook
from tests.support.ledger_files import (
    LEDGER_PATH,
    connect_to_ledger,
    execute_sql,
    read_stored_events,
)
from tests.support.served_room import RoomServer
from tests.support.terminal import PROGRAM

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot move an open file")


def run_shell(command):
    """Run `command` in a subprocess, with LEDGER replaced by the ledger's path.

    Closing the database's file in this process would release SQLite's locks on it.
    """
    subprocess.run(command.replace("LEDGER", str(LEDGER_PATH)), shell=True, check=True)


def get_receipt_or_error_code(result):
    return result["error"]["code"] if "error" in result else result["receipt"]


@contextmanager
def open_room_writer():
    with RoomServer() as room:
        gm = room.create_client("GM")
        yield lambda: get_receipt_or_error_code(
            gm.request_with_retry("POST", "/api/commands", json={"command": "roll d6"}).json()
        )


@contextmanager
def open_console_writer():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "play"], text=True, **pipes) as console:

        def roll_die():
            print("roll d6 --json", file=console.stdin, flush=True)
            return get_receipt_or_error_code(json.loads(console.stdout.readline()))

        yield roll_die


@contextmanager
def open_api_writer():
    with rollbook.open() as campaign:

        def roll_die():
            try:
                return campaign.execute("roll d6")["receipt"]
            except rollbook.LedgerError as error:
                return error.code

        yield roll_die


@pytest.fixture(params=[open_room_writer, open_console_writer, open_api_writer])
def open_writer(request, duel_campaign):
    """Return a function that opens the ledger as a context manager.

    The context manager yields a function that rolls a die and returns a receipt or an error code.
    """
    return request.param


def matches_receipts(rb, ledger, receipts):
    report = rb.run_json("verify --receipts - --ledger", ledger, stdin="\n".join(receipts))
    return report["ok"] and report["receipts"] == len(receipts)


def get_rescued_path():
    (path,) = Path().glob("campaign-rescued-*.rollbook")
    return path


def test_rolls_after_replacement_by_a_copy_are_stored_in_the_copy(rb, open_writer):
    with open_writer() as roll:
        receipts = [roll(), roll()]
        run_shell("cp LEDGER t; mv t LEDGER")
        receipts += [roll() for _ in range(10)]
    assert matches_receipts(rb, LEDGER_PATH, receipts)
    assert [path.name for path in Path().iterdir()] == [LEDGER_PATH.name]


@pytest.mark.parametrize("replace_command", ["cp older t; mv t LEDGER", "cp older LEDGER"])
def test_an_older_copy_gets_no_rolls_and_is_left_as_it_is(rb, open_writer, replace_command):
    with open_writer() as roll:
        receipts = [roll()]
        run_shell("cp LEDGER older")
        receipts += [roll(), rb.run_json("roll d6")["receipt"]]
        roll()
        run_shell(replace_command)
        assert [roll() for _ in range(3)] == ["moved"] * 3
    assert LEDGER_PATH.read_bytes() == Path("older").read_bytes()
    assert matches_receipts(rb, LEDGER_PATH, receipts[:1])
    assert "mv" not in replace_command or matches_receipts(rb, get_rescued_path(), receipts)


def test_a_deleted_ledger_is_rescued_and_writes_resume_when_it_is_restored(rb, open_writer):
    with open_writer() as roll:
        receipts = [roll(), roll()]
        LEDGER_PATH.unlink()
        assert [roll() for _ in range(3)] == ["moved"] * 3
        assert not LEDGER_PATH.exists()
        assert get_rescued_path().stat().st_mode & 0o077 == 0
        get_rescued_path().rename(LEDGER_PATH)
        receipts += [roll(), roll()]
    rb.run_ok("session end")
    assert matches_receipts(rb, LEDGER_PATH, receipts)
    assert rb.run_json("verify")["proven"] == 4


@pytest.mark.parametrize("is_rescued", [True, False])
def test_the_error_gives_a_program_the_rescued_file(duel_campaign, is_rescued):
    shutil.copy(LEDGER_PATH, "older")
    with rollbook.open() as campaign:
        campaign.execute("roll d6")
        run_shell("mv older LEDGER" if is_rescued else "cp older LEDGER")
        with pytest.raises(rollbook.LedgerError) as error_info:
            campaign.execute("roll d6")
    assert error_info.value.rescued_path == (get_rescued_path().absolute() if is_rescued else None)


def test_a_moved_ledger_is_complete_under_its_new_name(rb, open_writer):
    with open_writer() as roll:
        receipts = [roll(), roll()]
        LEDGER_PATH.rename("elsewhere")
        assert roll() == "moved"
    assert matches_receipts(rb, "elsewhere", receipts)
    assert not LEDGER_PATH.exists()


@pytest.mark.parametrize("replace_command", ["mv longer LEDGER", "cp longer LEDGER"])
def test_a_writer_continues_in_a_copy_that_has_more_events(rb, replace_command):
    rb.run_ok("init Duel --system d100")
    with open_console_writer() as roll:
        receipts = [roll(), rb.run_json("roll d6")["receipt"]]
        run_shell("cp LEDGER longer")
        receipts.append(rb.run_json("run - --ledger longer", stdin="roll d6\n" * 200)["receipt"])
        run_shell(replace_command)
        assert matches_receipts(rb, LEDGER_PATH, receipts)
        receipts.append(rb.run_json("roll d6")["receipt"])
        receipts.append(roll())
    assert matches_receipts(rb, LEDGER_PATH, receipts)


@pytest.mark.parametrize("replace_command", ["mv longer LEDGER", "cp longer LEDGER"])
def test_two_open_writers_both_continue_in_a_longer_copy(duel_campaign, replace_command):
    with open_console_writer() as roll_in_console, open_api_writer() as roll_in_program:
        receipts = [roll_in_console(), roll_in_program()]
        run_shell("cp LEDGER longer")
        receipts.append(
            duel_campaign.run_json("run - --ledger longer", stdin="roll d6\n" * 200)["receipt"]
        )
        run_shell(replace_command)
        receipts += [roll_in_program(), roll_in_console(), roll_in_program()]
    assert matches_receipts(duel_campaign, LEDGER_PATH, receipts)


@pytest.mark.parametrize("unrelated_file", ["text", "database", "campaign", "empty"])
def test_an_unrelated_file_at_the_ledgers_path_is_not_modified(duel_campaign, unrelated_file):
    Path("text").write_text("Dear diary\n" * 500)
    execute_sql("database", "CREATE TABLE stored_events (originator_version, topic)")
    duel_campaign.run_ok("init Other --system d100 --ledger campaign")
    duel_campaign.run_ok("run - --ledger campaign", stdin="roll d6\n" * 20)
    Path("empty").touch()
    before = Path(unrelated_file).read_bytes()
    with open_api_writer() as roll:
        roll()
        Path(unrelated_file).rename(LEDGER_PATH)
        assert roll() == "moved"
    assert LEDGER_PATH.read_bytes() == before


def test_the_loss_of_another_writers_rolls_is_detected_too(duel_campaign):
    with open_api_writer() as roll:
        roll()
        run_shell("cp LEDGER older")
        receipt = duel_campaign.run_json("roll d6")["receipt"]
        Path("older").rename(LEDGER_PATH)
        assert roll() == "moved"
    assert matches_receipts(duel_campaign, get_rescued_path(), [receipt])


def test_the_gms_terminal_says_what_happened_and_where_the_events_are(duel_campaign):
    with RoomServer() as room:
        gm = room.create_client("GM")
        for command in ("roll d6", "session end", "roll d6"):
            gm.run_ok(command)
        LEDGER_PATH.unlink()
        assert [gm.get_status("GET", "/api/room") for _ in range(5)] == [503] * 5
        room.stop()
        (message,) = room.log.splitlines()
    assert Path(re.search(r"rename (\S+) to campaign.rollbook", message)[1]).samefile(
        get_rescued_path()
    )
    assert f"rename {get_rescued_path()} to campaign.rollbook" in duel_campaign.run_refused(
        "show", status=3
    )


def test_a_swap_just_before_a_program_ends_is_rescued_and_the_next_command_warns(rb, open_writer):
    with open_writer() as roll:
        roll()
        run_shell("cp LEDGER older")
        receipt = roll()
        run_shell("mv older LEDGER")
    assert matches_receipts(rb, get_rescued_path(), [receipt])
    for _ in range(2):
        assert f"They are in {get_rescued_path().name}" in rb("roll d6").err
    shutil.copy(get_rescued_path(), LEDGER_PATH)
    assert rb("roll d6").err == ""


@pytest.mark.parametrize("method_name", ["_prepare_commit", "_checkpoint_wal"])
def test_a_command_gets_no_receipt_if_the_ledger_is_replaced_during_it(
    duel_campaign, monkeypatch, method_name
):
    from rollbook.ledger.stores.sqlite.connections import Connections
    from rollbook.ledger.stores.sqlite.store import SqliteStore

    owner = SqliteStore if method_name == "_prepare_commit" else Connections
    original_method, before = getattr(owner, method_name), read_stored_events(LEDGER_PATH)
    shutil.copy(LEDGER_PATH, "copy")

    def replace_ledger_first(*args):
        monkeypatch.setattr(owner, method_name, original_method)
        Path("copy").rename(LEDGER_PATH)
        original_method(*args)

    with open_api_writer() as roll:
        monkeypatch.setattr(owner, method_name, replace_ledger_first)
        assert roll() == "moved"
    assert read_stored_events(LEDGER_PATH) == before
    assert duel_campaign.run_json("verify")["ok"]


def test_events_in_the_write_ahead_log_move_with_the_ledger(duel_campaign, monkeypatch):
    monkeypatch.setattr(
        "rollbook.ledger.stores.sqlite.connections.CHECKPOINT_TIMEOUT_SECONDS", 0, raising=False
    )
    with open_api_writer() as roll:
        with closing(connect_to_ledger(LEDGER_PATH)) as reader:
            reader.executescript("BEGIN; SELECT count(*) FROM stored_events")
            receipt = roll()
        LEDGER_PATH.rename("elsewhere")
    assert matches_receipts(duel_campaign, "elsewhere", [receipt])
    duel_campaign.run_ok("init Another --system d100")


# The WAL-reset bug


def test_no_checkpoint_moves_pages_while_another_connection_may_commit(duel_campaign, monkeypatch):
    """Another process takes the write lock for 0.3 s, just as the checkpoint begins."""
    script = f"""if True:
        import pathlib, sqlite3, time
        db = sqlite3.connect("{LEDGER_PATH}", isolation_level=None)
        db.execute("BEGIN IMMEDIATE")
        stamp = pathlib.Path("{LEDGER_PATH}").stat().st_mtime_ns
        print(flush=True)
        time.sleep(0.3)
        print(pathlib.Path("{LEDGER_PATH}").stat().st_mtime_ns == stamp)
    """
    lock_holders, original_connect = [], sqlite3.connect

    def lock_on_checkpoint(statement):
        if "wal_checkpoint" in statement and not lock_holders:
            lock_holders.append(
                subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
            )
            lock_holders[0].stdout.readline()

    def connect_with_authorizer(*args, **kwargs):
        def authorize(action, name, *_):
            lock_on_checkpoint(name if action == sqlite3.SQLITE_PRAGMA else "")
            return sqlite3.SQLITE_OK

        connection = original_connect(*args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_authorizer)
    duel_campaign.run_ok("roll d6")
    assert lock_holders[0].communicate()[0].strip() == b"True"
