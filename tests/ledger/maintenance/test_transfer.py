"""`restore` and `backup` preserve every hash, within and between SQLite and PostgreSQL."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from rollbook.domain.rules.story import Note
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat, SeatStore
from tests.support.ledger_files import read_files, read_stored_events, tamper_with_ledger
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.terminal import filter_by_type

SESSION_SCRIPT = """
character add Leslie primary=18 action=15 reaction=16 resistance=13
character add Russell primary=20 action=12 reaction=17 resistance=14
fight start Brawl Leslie vs Russell
attack Leslie Russell --with primary --dice 61,67
hurt Leslie 30
undo
note "The butler did it" --secret
roll d20 --secret
roll d20
"""


@pytest.fixture
def ledger_location(any_ledger):  # noqa: F811
    return any_ledger


@pytest.fixture
def source_option(rb):
    """Create a SQLite ledger with an open session,
    and return the `--ledger` option that names it.
    """
    rb.run_ok("init Duel --system d100 --ledger home.rollbook")
    rb.run_ok("run - --ledger home.rollbook", stdin=SESSION_SCRIPT)
    return "--ledger=home.rollbook"


def has_no_campaign(rb):
    return json.loads(rb("show --json").out)["error"]["code"] == "missing"


def test_export_and_restore_keep_every_hash_and_the_state_both_ways(
    ledger_location, source_option, rb
):
    receipt = rb.run_json("session end", source_option)["receipt"]
    rb.run_ok("export --gm -o out.jsonl", source_option)
    result = rb.run_json("restore out.jsonl")
    assert [event["type"] for event in result["events"]] == ["command", "restored"]
    assert rb.run_json("verify --receipt", receipt)["ok"]
    assert rb.run_json("show --at", result["copied"]) == rb.run_json("show", source_option)
    assert rb.run_json("log")["events"][:-2] == rb.run_json("log", source_option)["events"]
    assert rb.run_json("fight list") == rb.run_json("fight list", source_option)
    rb.run_ok("export --gm -o back.jsonl")
    rb.run_ok("restore back.jsonl --ledger back.rollbook")
    assert (
        read_stored_events("back.rollbook")[:-4]
        == read_stored_events(ledger_location)[:-2]
        == read_stored_events("home.rollbook")
    )
    rb.run_ok("roll d6")


def test_restore_abandons_an_open_session_and_records_that_as_a_command(
    ledger_location, source_option, rb
):
    rb.run_ok("export --gm -o out.jsonl", source_option)
    result = rb.run_json("restore out.jsonl --as Ann")
    assert [event["type"] for event in result["events"]][1::2] == ["session-abandoned", "restored"]
    assert result["events"][0]["author"] == "Ann"
    assert read_stored_events(ledger_location)[:-4] == read_stored_events("home.rollbook")
    report = rb.run_json("verify")
    assert (report["unproven"], report["receipt"]) == (2, result["receipt"])
    assert filter_by_type(rb.run_json("roll d6")["events"], "session-started")


def test_a_restored_backup_proves_its_rolls_and_repeats_no_dice(ledger_location, source_option, rb):
    rb.run_ok("backup copy.rollbook", source_option)
    lost_roll = rb.run_json("roll 20d100", source_option)["events"][-1]
    assert "Play continues in session 2" in rb.run_ok("restore copy.rollbook")
    assert rb.run_json("verify")["proven"] == 2
    assert rb.run_json("show")["session"]["number"] == 2
    assert rb.run_json("roll 20d100")["events"][-1]["dice"] != lost_roll["dice"]


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("restore copy.rollbook --ledger new", "backup"),
        ("restore copy.jsonl --ledger new", "export"),
        ("salvage new --ledger copy.rollbook", "salvage"),
    ],
)
def test_a_restore_is_a_public_event_that_no_undo_strikes(source_option, rb, command, source):
    rb.run_ok("session end", source_option)
    rb.run_ok("hurt Leslie 1", source_option)
    last = rb.run_json("backup copy.rollbook", source_option)["copied"]
    rb.run_ok("export --gm -o copy.jsonl", source_option)
    rb.run_ok(command)
    rb.run_ok("undo --ledger new")
    rb.run_ok("export -o players.jsonl --ledger new")
    (restored,) = filter_by_type(rb.run_json("log --ledger players.jsonl")["events"], "restored")
    assert (restored["source"], restored["last"], restored["struck"]) == (source, last, False)
    assert rb.run_json("verify players.jsonl")["ok"]


def test_a_restored_backup_keeps_the_players_links_but_not_the_gms(
    ledger_location, source_option, rb
):
    with open_record(Location("home.rollbook")) as campaign:
        for seat in (Seat("gm", "GM"), Seat("player", "Ann")):
            SeatStore(campaign.store).issue_token(seat)
    rb.run_ok("backup copy.rollbook", source_option)
    rb.run_ok("restore copy.rollbook")
    with open_record(Location(ledger_location)) as restored:
        assert list(SeatStore(restored.store).get_seats_by_digest().values()) == [
            Seat("player", "Ann")
        ]


def test_a_restored_campaign_remembers_its_ids(ledger_location, source_option, rb):
    first = rb.run_json("hurt Leslie 1 --id blow", source_option)
    rb.run_ok("export --gm -o out.jsonl", source_option)
    rb.run_ok("restore out.jsonl")
    assert rb.run_json("hurt Leslie 1 --id blow")["receipt"] == first["receipt"]


def test_a_players_export_is_not_restored(ledger_location, source_option, rb):
    rb.run_ok("export -o out.jsonl", source_option)
    assert "export --gm" in rb.run_refused("restore out.jsonl")
    assert has_no_campaign(rb)
    assert set(read_files(".")) == {"home.rollbook", "out.jsonl"}


@pytest.mark.parametrize(
    "corrupt",
    [lambda text: text.replace(b"[61]", b"[16]"), lambda text: text[:-30], lambda text: b"hello"],
    ids=["changed", "cut", "foreign"],
)
def test_an_invalid_export_is_not_restored(ledger_location, source_option, rb, corrupt):
    Path("out.jsonl").write_bytes(corrupt(rb.run_ok("export --gm", source_option).encode()))
    assert "out.jsonl" in rb.run_refused("restore out.jsonl")
    assert has_no_campaign(rb)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_again_on_windows_restores_the_same(source_option, rb, encoding):
    Path("out.jsonl").write_text(rb.run_ok("export --gm", source_option), encoding, newline="\r\n")
    rb.run_ok("restore out.jsonl")
    assert read_stored_events("campaign.rollbook")[:-4] == read_stored_events("home.rollbook")


def test_restore_overwrites_nothing(ledger_location, source_option, rb):
    rb.run_ok("export --gm -o out.jsonl", source_option)
    rb.run_ok("init Duel --system freeform")
    assert "never overwrites" in rb.run_refused("restore out.jsonl")
    assert len(read_stored_events(ledger_location)) == 2


def test_a_backup_is_a_ledger_that_rolls_the_same_dice(ledger_location, duel_campaign):
    duel_campaign.run_script("roll d20 --secret\nnote hidden --secret")
    result = duel_campaign.run_json("backup copy.rollbook")
    assert result["receipt"] == duel_campaign.run_json("verify --ledger copy.rollbook")["receipt"]
    assert read_stored_events("copy.rollbook") == read_stored_events(ledger_location)
    original_result = duel_campaign.run_json("roll 20d100")
    backup_result = duel_campaign.run_json("roll 20d100 --ledger copy.rollbook")
    assert original_result["events"][-1]["dice"] == backup_result["events"][-1]["dice"]


def test_a_backup_made_during_concurrent_writes_verifies(ledger_location, duel_campaign):
    stop = Event()

    def write_until_stopped():
        with open_record(Location(ledger_location)) as campaign:
            while not stop.is_set():
                campaign.write(lambda draft: draft.execute(Note("busy")))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write_until_stopped)
        try:
            receipts = [duel_campaign.run_json(f"backup copy{n}")["receipt"] for n in range(4)]
        finally:
            stop.set()
    writer.result()
    for n, receipt in enumerate(receipts):
        assert duel_campaign.run_json(f"verify copy{n}")["receipt"] == receipt
        assert duel_campaign.run_json("verify --receipt", receipt)["ok"]


def test_a_backup_overwrites_nothing(ledger_location, duel_campaign):
    Path("notes.txt").write_text("mine")
    assert "already exists" in duel_campaign.run_refused("backup notes.txt")
    assert Path("notes.txt").read_text() == "mine"


def test_a_corrupt_ledger_is_not_backed_up(ledger_location, duel_campaign):
    duel_campaign.run_script("roll d6\n" * 300)
    tamper_with_ledger(
        ledger_location, "UPDATE stored_events SET topic = 'P:00' WHERE originator_version = 4"
    )
    assert "#4" in duel_campaign.run_refused("backup copy.rollbook", status=3)
    assert set(read_files(".")) <= {"campaign.rollbook"}


@pytest.mark.parametrize("command", ["backup", "salvage", "restore"])
def test_a_url_given_instead_of_a_file_is_not_shown(duel_campaign, command):
    message = duel_campaign.run_refused(
        command, "postgresql://gm:hunter2@127.0.0.1/tables", status=2
    )
    assert "--ledger" in message
    assert "hunter2" not in message


def test_a_file_holds_one_campaign(duel_campaign):
    shutil.move("campaign.rollbook", "other")
    (listed,) = duel_campaign.run_json("campaigns --ledger other")["campaigns"]
    assert (listed["name"], listed["system"], listed["events"]) == ("Duel", "d100", 6)
