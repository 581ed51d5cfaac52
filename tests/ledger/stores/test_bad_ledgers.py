"""A ledger that cannot be used gets one message and status 3, and is left as it was."""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rollbook.domain.core.event import CURRENT_FORMAT
from tests.support.ledger_files import (
    LEDGER_PATH,
    connect_to_ledger,
    execute_sql,
    read_files,
    tamper_with_ledger,
)

COMMANDS = ("show", "roll d6", "attack Leslie Russell", "reindex", "backup copy.rollbook")


def replace_with_foreign_database(journal_mode):
    LEDGER_PATH.unlink()
    execute_sql(LEDGER_PATH, f"PRAGMA journal_mode = {journal_mode}")
    execute_sql(LEDGER_PATH, "CREATE TABLE recipes (name TEXT)")


def replace_with_crashed_foreign_database():
    """Replace the ledger with another program's database that has a write-ahead log.

    SQLite would apply that log just by opening the file.
    """
    with closing(connect_to_ledger("live.db")) as live:
        live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE recipes (name TEXT)")
        shutil.copy("live.db", LEDGER_PATH)
        shutil.copy("live.db-wal", f"{LEDGER_PATH}-wal")


def replace_with_directory():
    LEDGER_PATH.unlink()
    LEDGER_PATH.mkdir()


BAD_LEDGER_CASES = {
    "missing": (LEDGER_PATH.unlink, "missing", "rollbook init"),
    "folder": (replace_with_directory, "missing", "is a folder"),
    "empty": (lambda: LEDGER_PATH.write_bytes(b""), "foreign", "is empty"),
    "text": (lambda: LEDGER_PATH.write_text("Dear diary,\n" * 500), "foreign", "neither"),
    "database": (
        lambda: replace_with_foreign_database("DELETE"),
        "foreign",
        "not a Rollbook ledger",
    ),
    "database with a log": (
        replace_with_crashed_foreign_database,
        "foreign",
        "not a Rollbook ledger",
    ),
    "newer": (
        lambda: execute_sql(LEDGER_PATH, f"PRAGMA user_version = {CURRENT_FORMAT + 1}"),
        "newer-format",
        "Upgrade",
    ),
    "cut": (
        lambda: os.truncate(LEDGER_PATH, 3 * 4096),
        "damaged",
        "after #6, its last sound event",
    ),
    "no events": (
        lambda: execute_sql(LEDGER_PATH, "DROP TABLE stored_events"),
        "damaged",
        "backup",
    ),
    "changed": (
        lambda: LEDGER_PATH.write_bytes(LEDGER_PATH.read_bytes().replace(b"Russell", b"Rustell")),
        "damaged",
        "#5",
    ),
}
"""Each case's setup function, expected error code and expected message fragment."""


@pytest.mark.parametrize("kind", BAD_LEDGER_CASES)
def test_a_bad_ledger_gets_one_message_and_is_not_changed(duel_campaign, kind):
    corrupt_ledger, code, expected_text = BAD_LEDGER_CASES[kind]
    corrupt_ledger()
    before = read_files(".")
    for command in COMMANDS:
        message = duel_campaign.run_refused(command, status=3)
        assert expected_text in message, command
        assert message.count("\n") == 1
        assert json.loads(duel_campaign(command, "--json").out)["error"]["code"] == code
    assert read_files(".") == before


@pytest.mark.parametrize("kind", [kind for kind in BAD_LEDGER_CASES if kind != "missing"])
def test_init_overwrites_nothing(duel_campaign, kind):
    BAD_LEDGER_CASES[kind][0]()
    before = read_files(".")
    assert "already exists" in duel_campaign.run_refused("init Again --system d100")
    assert read_files(".") == before


def test_an_event_of_a_newer_format_asks_for_an_upgrade(duel_campaign):
    old_key, new_key = f'"format":{CURRENT_FORMAT}', f'"format":{CURRENT_FORMAT + 1}'
    newer = f"replace(CAST(state AS TEXT), '{old_key}', '{new_key}')"
    tamper_with_ledger(
        LEDGER_PATH, f"UPDATE stored_events SET state = {newer} WHERE originator_version = 5"
    )
    assert "Upgrade" in duel_campaign.run_refused("roll d6", status=3)


@pytest.mark.parametrize("locked", [LEDGER_PATH, Path()], ids=["file", "folder"])
def test_a_read_only_ledger_is_read_but_not_written(duel_campaign, locked, tmp_path_factory):
    duel_campaign.run_script("fight start Brawl Leslie vs Russell\nhurt Leslie 5\nundo")
    execute_sql(LEDGER_PATH, "DELETE FROM marks")
    before, mode = read_files("."), locked.stat().st_mode
    locked.chmod(mode & ~0o222)
    try:
        assert "Brawl" in duel_campaign.run_ok("fight list")
        assert duel_campaign.run_json("verify")["ok"]
        duel_campaign.run_ok("backup", tmp_path_factory.mktemp("elsewhere") / "copy.rollbook")
        assert "read-only" in duel_campaign.run_refused("roll d6", status=3)
        assert "read-only" in duel_campaign.run_refused("reindex", status=3)
    finally:
        locked.chmod(mode)
    assert read_files(".") == before


def test_an_export_is_not_written_to(duel_campaign):
    duel_campaign.run_ok("export --gm -o all.jsonl")
    assert "`restore` makes a ledger" in duel_campaign.run_refused(
        "roll d6 --ledger all.jsonl", status=3
    )


def test_a_failed_init_leaves_nothing(rb):
    rb.run_refused("init Duel --system d100 --rule no-such=rule")
    assert "cannot be created" in rb.run_refused(
        "init Duel --system d100 --ledger no/such", status=3
    )
    rb.run_refused("init Duel --system d100 --ledger", "long" * 100, status=3)
    assert read_files(".") == {}


def test_init_refuses_a_write_ahead_log_left_by_another_ledger(rb):
    Path(f"{LEDGER_PATH}-wal").write_bytes(b"pages of another campaign")
    assert "-wal is left from another" in rb.run_refused("init Duel --system d100", status=3)
    assert list(read_files(".")) == [f"{LEDGER_PATH}-wal"]


UNUSUAL_NAMES = [
    "my game #2 (100%).rollbook",
    "Żółć 城.db",
    "a&mode=memory",
    "%41",
    "~nobody-here",
    "-x",
]
POSIX_ONLY_NAMES = [":memory:", "file:a?mode=ro", 'say "boo"?', "two\nlines"]


@pytest.mark.parametrize(
    "name", UNUSUAL_NAMES if sys.platform == "win32" else UNUSUAL_NAMES + POSIX_ONLY_NAMES
)
def test_any_file_or_directory_name_is_taken_literally(rb, name):
    Path(name).mkdir()
    ledger = f"--ledger={name}/{name}"
    rb.run_ok("init Odd --system freeform", ledger)
    rb.run_ok("roll d6", ledger)
    rb.run_ok("backup", ledger, "--", f"{name}/copy")
    assert rb.run_json("verify", f"--ledger={name}/copy")["events"] == 6
    assert (list(Path().iterdir()), set(read_files(name))) == ([Path(name)], {name, "copy"})


@pytest.mark.parametrize(
    "address",
    [
        "mysql://gm:hunter2@127.0.0.1/tables",
        "postgresql+psycopg://gm:hunter2@127.0.0.1/tables",
        "postgresql:/gm:hunter2@127.0.0.1/tables",
        "host=127.0.0.1 user=gm password=hunter2",
    ],
)
@pytest.mark.parametrize("command", ["show", "init Duel --system d100"])
def test_another_kind_of_address_is_neither_shown_nor_taken_for_a_file(rb, address, command):
    message = rb.run_refused(command, "--ledger", address, status=3)
    assert "postgresql://USER" in message
    assert "hunter2" not in message
    assert read_files(".") == {}


def test_a_url_without_the_postgres_extra_says_what_to_install(rb, monkeypatch):
    for name in [
        name for name in sys.modules if name.startswith("rollbook.ledger.stores.postgres")
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    message = rb.run_refused("show --ledger postgresql://gm:hunter2@127.0.0.1/tables", status=3)
    assert "[postgres]" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("command", ["", "verify", "show Leslie", "run", "roll"])
@pytest.mark.parametrize(
    "url", [f"postgresql://gm:hunter2{'x' * 50}@127.0.0.1/a", "postgresql:///a?password=hunter2"]
)
def test_a_url_given_as_another_argument_is_quoted_without_its_password(
    duel_campaign, command, url
):
    result = duel_campaign(command, url)
    assert result.status
    assert "hunter2" not in result.err
