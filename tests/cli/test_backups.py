"""Automatic backups during play and at session end,
and the restore hint when the ledger is lost.
"""

import os
import re
import time
from pathlib import Path
from threading import Event

import pytest

import rollbook
from rollbook.application.parsing.command_line import split_line
from rollbook.ledger.maintenance.transfer import back_up_ledger
from tests.support.ledger_files import LEDGER_PATH, read_stored_events, tamper_with_ledger
from tests.support.served_room import RoomServer

BACKUP_DIRECTORY = Path("campaign-backups")
CORRUPTING_SQL = (
    "UPDATE stored_events SET state = replace(state, 'Les', 'Wes') WHERE originator_version = 4"
)


def list_backups(directory=BACKUP_DIRECTORY):
    return sorted(directory.glob("*.rollbook"))


def list_backup_sessions(directory=BACKUP_DIRECTORY):
    """Return the sorted session numbers in the file names of the backups in `directory`."""
    return sorted(
        int(re.search(r"session-(\d+)", path.name)[1]) for path in list_backups(directory)
    )


def age_backups(minutes, directory=BACKUP_DIRECTORY):
    """Move the modification time of every file in `directory` back by `minutes`."""
    for path in directory.iterdir():
        os.utime(path, (time.time(), path.stat().st_mtime - 60 * minutes))


def play_session(rb, *options):
    rb.run_ok("roll d6", *options)
    return rb.run_json("session end", *options)


def test_the_end_of_a_session_makes_a_private_backup_and_says_where(duel_campaign):
    duel_campaign.run_ok("roll d6")
    assert not BACKUP_DIRECTORY.exists()
    output = duel_campaign.run_ok("session end")
    (backup,) = list_backups()
    assert f"Backed up to {backup.resolve()}.\nreceipt " in output
    assert read_stored_events(backup) == read_stored_events(LEDGER_PATH)
    assert backup.stat().st_mode & 0o077 == 0


def end_session_in_script(rb):
    return rb.run_json("run -", stdin="session end\nnote after")["backup"]


def end_session_in_console(rb):
    return rb.run_ok("play", stdin="session end\n")


def end_session_in_program(rb):
    with rollbook.open() as campaign:
        return campaign.execute("session end")["backup"]


def end_session_in_room(rb):
    with RoomServer() as room:
        return " ".join(room.create_client("GM").run_ok("session end")["warnings"])


@pytest.mark.parametrize(
    "end_session",
    [end_session_in_script, end_session_in_console, end_session_in_program, end_session_in_room],
)
def test_every_way_of_ending_a_session_makes_a_backup(duel_campaign, end_session):
    duel_campaign.run_ok("roll d6")
    output = end_session(duel_campaign)
    (backup,) = list_backups()
    assert backup.name in output
    assert read_stored_events(backup) == read_stored_events(LEDGER_PATH)


def test_every_session_end_is_backed_up_however_soon_it_follows_the_last(duel_campaign):
    play_session(duel_campaign)
    assert read_stored_events(play_session(duel_campaign)["backup"]) == read_stored_events(
        LEDGER_PATH
    )
    assert list_backup_sessions() == [1, 2]


def roll_in_terminal(rb):
    rb.run_ok("roll d6")


def roll_in_script(rb):
    rb.run_script("roll d6")


def roll_in_program(rb):
    with rollbook.open() as campaign:
        campaign.execute("roll d6")


def roll_as_player_in_room(rb):
    with RoomServer("--player", "Ann") as room:
        room.create_client("Ann").run_ok("roll d6")


@pytest.mark.parametrize(
    "roll", [roll_in_terminal, roll_in_script, roll_in_program, roll_as_player_in_room]
)
def test_a_session_that_never_ends_is_backed_up_after_each_hour(duel_campaign, roll):
    play_session(duel_campaign)
    age_backups(59)
    duel_campaign.run_ok("roll d6")
    assert list_backup_sessions() == [1]
    age_backups(2)
    roll(duel_campaign)
    assert list_backup_sessions() == [1, 2]
    assert read_stored_events(list_backups()[-1]) == read_stored_events(LEDGER_PATH)
    duel_campaign.run_ok("roll d6")
    assert list_backup_sessions() == [1, 2]


@pytest.mark.parametrize("days", [60, -60], ids=["later", "clock set back"])
def test_the_first_backup_needs_no_session_end(duel_campaign, monkeypatch, days):
    now = time.time() + days * 86_400
    monkeypatch.setattr(time, "time", lambda: now)
    duel_campaign.run_ok("roll d6")
    (backup,) = list_backups()
    assert read_stored_events(backup) == read_stored_events(LEDGER_PATH)


def test_a_command_returns_while_its_backup_is_still_running(duel_campaign, monkeypatch):
    play_session(duel_campaign)
    age_backups(61)
    has_returned = Event()

    def back_up_after_return(campaign, path):
        assert has_returned.wait(10)
        back_up_ledger(campaign, path)

    monkeypatch.setattr("rollbook.ledger.maintenance.backups.back_up_ledger", back_up_after_return)
    with rollbook.open() as campaign:
        campaign.execute("roll d6")
        has_returned.set()
    assert list_backup_sessions() == [1, 2]


def test_a_failure_in_the_background_is_reported_once_by_the_next_command(duel_campaign):
    duel_campaign.run_script("roll d6\n" * 300 + "session end")
    age_backups(61)
    tamper_with_ledger(LEDGER_PATH, CORRUPTING_SQL)
    duel_campaign.run_ok("roll d6")
    assert "no backup was made. The record is damaged at #4" in duel_campaign("roll d6").err
    assert duel_campaign("roll d6").err == ""


def test_hourly_backups_do_not_displace_those_of_earlier_sessions(duel_campaign):
    play_session(duel_campaign)
    play_session(duel_campaign)
    for _ in range(6):
        age_backups(61)
        duel_campaign.run_ok("roll d6")
    assert list_backup_sessions() == [1, 2, 3, 3, 3]


@pytest.mark.parametrize("year", ["2001", "2099"])
def test_a_wrong_date_changes_neither_what_is_kept_nor_what_is_offered(duel_campaign, year):
    for session in range(1, 8):
        path = Path(play_session(duel_campaign)["backup"])
        if session in (1, 7):
            path.rename(path.with_name(re.sub(r"\d{4}", year, path.name, count=1)))
    assert list_backup_sessions() == [3, 4, 5, 6, 7]
    LEDGER_PATH.unlink()
    assert re.findall(r"restore \S+session-(\d)", duel_campaign("show").err) == ["7"]


def test_a_backup_with_events_that_the_ledger_lacks_is_never_deleted(duel_campaign):
    duel_campaign.run_ok("backup older")
    duel_campaign.run_script("roll d6\n" * 40)
    abandoned_branch = Path(play_session(duel_campaign)["backup"])
    Path("older").replace(LEDGER_PATH)
    latest = [Path(play_session(duel_campaign)["backup"]) for _ in range(6)][-1]
    LEDGER_PATH.unlink()
    suggested_paths = re.findall(r"restore (\S+)", duel_campaign("show").err)
    assert [Path(path).name for path in suggested_paths] == [abandoned_branch.name, latest.name]


def test_backups_named_by_an_earlier_release_are_offered(duel_campaign):
    path = Path(play_session(duel_campaign)["backup"])
    renamed = path.rename(path.with_name(re.sub(r"-event-\d+", "", path.name)))
    LEDGER_PATH.unlink()
    assert renamed.name in duel_campaign.run_refused("show", status=3)


def test_the_newest_five_are_kept_and_nothing_else_is_deleted(duel_campaign):
    BACKUP_DIRECTORY.mkdir()
    duel_campaign.run_ok(
        "backup", manual_backup := BACKUP_DIRECTORY / "campaign-session-0.rollbook"
    )
    for _ in range(11):
        play_session(duel_campaign)
        age_backups(61)
    assert list_backup_sessions() == [0, 7, 8, 9, 10, 11]
    assert manual_backup.exists()


def test_campaigns_that_share_a_directory_and_a_file_name_keep_separate_backups(
    duel_campaign, monkeypatch
):
    monkeypatch.setenv("ROLLBOOK_BACKUPS", str(shared_directory := Path("synced")))
    Path("other").mkdir()
    other_ledger_options = ("--ledger", "other/campaign.rollbook")
    duel_campaign.run_ok("init Other --system freeform", *other_ledger_options)
    first_backup = play_session(duel_campaign)["backup"]
    for _ in range(6):
        assert "backup" in play_session(duel_campaign, *other_ledger_options)
        age_backups(61, shared_directory)
    assert list_backup_sessions(shared_directory) == [1, 2, 3, 4, 5, 6]
    tamper_with_ledger(LEDGER_PATH, CORRUPTING_SQL)
    assert re.findall(r"restore (\S+)", duel_campaign("verify").out) == [first_backup]
    LEDGER_PATH.unlink()
    assert sorted(re.findall(r"backup of (\w+)", duel_campaign("show").err)) == ["Duel", "Other"]


@pytest.mark.parametrize("setting", ["Off", "0", "none"])
def test_backups_can_be_disabled(duel_campaign, monkeypatch, setting):
    monkeypatch.setenv("ROLLBOOK_BACKUPS", setting)
    assert "backup" not in play_session(duel_campaign)
    assert list(Path().iterdir()) == [LEDGER_PATH]


def test_a_failed_backup_is_reported_and_the_session_still_ends(duel_campaign):
    BACKUP_DIRECTORY.write_text("in the way")
    duel_campaign.run_ok("roll d6")
    assert "Warning: no backup was made." in duel_campaign.run_ok("session end")
    assert "ROLLBOOK_BACKUPS" in play_session(duel_campaign)["backup_failed"]
    assert duel_campaign.run_json("verify")["proven"] == 2


def test_a_corrupt_ledger_never_evicts_a_valid_backup(duel_campaign):
    for _ in range(5):
        duel_campaign.run_script("roll d6\n" * 50 + "session end")
    tamper_with_ledger(LEDGER_PATH, CORRUPTING_SQL)
    assert "damaged at #4" in play_session(duel_campaign)["backup_failed"]
    assert list_backup_sessions() == [1, 2, 3, 4, 5]


LEDGER_FAILURES = {
    "edited": lambda: tamper_with_ledger(LEDGER_PATH, CORRUPTING_SQL),
    "cut short": lambda: os.truncate(LEDGER_PATH, 5_000),
    "emptied": lambda: os.truncate(LEDGER_PATH, 0),
    "zeroed": lambda: LEDGER_PATH.write_bytes(bytes(20_000)),
    "deleted": LEDGER_PATH.unlink,
}


@pytest.mark.parametrize("command", ["show", "roll d6", "verify"])
@pytest.mark.parametrize("failure", LEDGER_FAILURES)
def test_the_error_for_a_lost_ledger_has_a_command_that_restores_the_newest_backup(
    duel_campaign, failure, command
):
    play_session(duel_campaign)
    receipt = play_session(duel_campaign)["receipt"]
    LEDGER_FAILURES[failure]()
    result = duel_campaign(command)
    (restore_command,) = re.findall(
        r"(?m)^  (rollbook restore .*)", output := result.out + result.err
    )
    assert f"after session 2. It ends at #{receipt.split(':')[0]}," in output
    assert ("To play on it" in duel_campaign.run_ok(restore_command)) == (failure != "deleted")
    assert duel_campaign.run_json(
        "verify --receipt", receipt, "--ledger", split_line(restore_command)[-1]
    )["ok"]


def test_a_corrupt_backup_is_skipped(duel_campaign):
    valid_backup = play_session(duel_campaign)["backup"]
    tamper_with_ledger(play_session(duel_campaign)["backup"], CORRUPTING_SQL)
    LEDGER_PATH.unlink()
    assert Path(valid_backup).name in duel_campaign.run_refused("show", status=3)


def test_the_python_api_error_names_the_backup_too(duel_campaign):
    name = Path(play_session(duel_campaign)["backup"]).name
    tamper_with_ledger(LEDGER_PATH, CORRUPTING_SQL)
    with rollbook.open() as campaign, pytest.raises(rollbook.LedgerError, match=name):
        campaign.state()
    LEDGER_PATH.unlink()
    with pytest.raises(rollbook.LedgerError, match=name):
        rollbook.open()


def test_no_backup_is_suggested_for_an_error_in_another_file(duel_campaign):
    play_session(duel_campaign)
    Path("cut.jsonl").write_text(duel_campaign.run_ok("export")[:-50])
    for command in ("verify cut.jsonl", "show --ledger cut.jsonl"):
        result = duel_campaign(command)
        assert result.status
        assert "sound backup" not in result.out + result.err
