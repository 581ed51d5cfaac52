"""Corruption is traced to one event, and `salvage` saves every complete command before it."""

import json
import random
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from rollbook.ledger.chain import build_chained_row
from rollbook.ledger.export_file import encode_export_line
from rollbook.ledger.stores.sqlite.damaged_file import CorruptLedgerFile
from tests.support.ledger_files import (
    LEDGER_PATH,
    connect_to_ledger,
    execute_sql,
    read_files,
    read_stored_events,
    tamper_with_ledger,
)
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.terminal import PROGRAM

PAGE_SIZE = 4096


@pytest.fixture
def events(duel_campaign):
    """Return the stored events of a ledger of about 30 pages,
    with commands of different lengths.
    """
    turn = "attack Leslie Russell --dice 61,12,9\nheal Russell 100\nroll 3d6\n"
    duel_campaign.run_setup_script(turn * 25 + f"note {'long' * 2_400}\n" + turn * 10)
    return read_stored_events(LEDGER_PATH)


def keep_complete_commands(events, valid_count):
    """Return the first `valid_count` events,
    without those of a command that extends beyond them.
    """
    starts = [n for n, (_, body) in enumerate(events) if json.loads(body)["type"] == "command"]
    return events[: max(n for n in [*starts, len(events)] if n <= valid_count)]


def run_salvage(rb, *arguments):
    """Salvage and verify, and return the JSON result and the events that were copied."""
    Path("saved").unlink(missing_ok=True)
    result = rb.run_json("salvage saved", *arguments)
    assert rb.run_json("verify saved")["ok"]
    return result, read_stored_events("saved")[: result["copied"]]


def get_first_problem_n(rb, *arguments):
    result = rb("verify --json", *arguments)
    assert result.status == 1, result
    return json.loads(result.out)["problems"][0]["n"]


@pytest.mark.parametrize("size", [13 * PAGE_SIZE, 16 * PAGE_SIZE + 1_700, -PAGE_SIZE, -300, -1])
def test_a_truncated_ledger_yields_every_event_before_the_truncation(duel_campaign, events, size):
    LEDGER_PATH.write_bytes(remaining_bytes := LEDGER_PATH.read_bytes()[:size])
    is_intact = [
        topic.encode() + body[:400] in remaining_bytes and body[-200:] in remaining_bytes
        for topic, body in events
    ]
    valid_count = [*is_intact, False].index(False)
    assert get_first_problem_n(duel_campaign) == valid_count + 1
    assert f"#{valid_count}, its last sound event" in duel_campaign.run_refused("roll d6", status=3)
    result, saved = run_salvage(duel_campaign)
    assert (result["last_sound"], saved) == (
        valid_count,
        keep_complete_commands(events, valid_count),
    )
    assert LEDGER_PATH.read_bytes() == remaining_bytes


def test_the_seed_of_the_open_session_is_saved_too(duel_campaign, events):
    LEDGER_PATH.write_bytes(LEDGER_PATH.read_bytes()[: 17 * PAGE_SIZE])
    assert "Session 1 was ended" in duel_campaign.run_ok("salvage saved")
    report = duel_campaign.run_json("verify saved")
    assert report["proven"] > report["unproven"] == 0


def test_without_its_seed_the_session_is_abandoned(duel_campaign, events):
    ((seed,),) = execute_sql(LEDGER_PATH, "SELECT seed FROM seeds")
    LEDGER_PATH.write_bytes(LEDGER_PATH.read_bytes().replace(seed.encode(), b"0" * 64)[:-PAGE_SIZE])
    assert duel_campaign.run_json("salvage saved")["events"][1]["type"] == "session-abandoned"


@pytest.mark.parametrize("page", [0, 1], ids=["the header", "the root of the events"])
def test_a_lost_page_that_held_no_event_loses_none(duel_campaign, events, page):
    with LEDGER_PATH.open("r+b") as file:
        file.seek(page * PAGE_SIZE)
        file.write(bytes(PAGE_SIZE))
    assert "salvage" in duel_campaign.run_refused("show", status=3)
    assert run_salvage(duel_campaign)[1] == events


def test_events_that_a_crash_left_in_the_log_are_saved(duel_campaign, events):
    with closing(connect_to_ledger(LEDGER_PATH)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM stored_events;")
        subprocess.run([*PROGRAM, "note", "only in the log"], check=True, capture_output=True)
        shutil.copy(f"{LEDGER_PATH}-wal", "crashed-wal")
        shutil.copy(LEDGER_PATH, "crashed")
    assert b"only in the log" not in Path("crashed").read_bytes()
    with closing(CorruptLedgerFile(Path("crashed"))) as damaged_file:
        assert [row.body for row in damaged_file.iter_rows(1, damaged_file.get_head() - 1)] == [
            body for _, body in read_stored_events(LEDGER_PATH)
        ]


def test_random_corruption_never_crashes_and_salvages_only_original_events(duel_campaign, events):
    original, generator = LEDGER_PATH.read_bytes(), random.Random(8)
    for _ in range(30):
        offset = generator.randrange(0, len(original), PAGE_SIZE) + generator.choice(
            [0, 3, 8, 100, 2_000, 4_000]
        )
        garbage = generator.randbytes(generator.choice([1, 4, 90]))
        LEDGER_PATH.write_bytes(original[:offset] + garbage + original[offset + len(garbage) :])
        assert {duel_campaign(command).status for command in ("verify", "fight list")} <= {
            0,
            1,
            3,
        }, offset
        if (result := duel_campaign("salvage saved --json")).status == 0:
            event_count = json.loads(result.out)["copied"]
            assert read_stored_events("saved")[:event_count] == events[:event_count], offset
            Path("saved").unlink()


def test_a_changed_event_is_left_out_with_its_command(any_ledger, duel_campaign):  # noqa: F811
    duel_campaign.run_script("hurt Leslie 5\nattack Leslie Russell --dice 61,12,9\nnote after")
    events = read_stored_events(any_ledger)
    changed = len(events) - 3
    tamper_with_ledger(
        any_ledger, f"UPDATE stored_events SET state = '' WHERE originator_version = {changed}"
    )
    result, saved = run_salvage(duel_campaign)
    assert (result["last_sound"], saved) == (
        changed - 1,
        keep_complete_commands(events, changed - 1),
    )


@pytest.mark.parametrize("extra_length", [0, 40], ids=["between lines", "within a line"])
def test_an_export_truncated_anywhere_keeps_its_complete_commands(duel_campaign, extra_length):
    duel_campaign.run_script("attack Leslie Russell --dice 61,12,9\nroll d6\nsession end")
    events = read_stored_events(LEDGER_PATH)
    lines = duel_campaign.run_ok("export --gm").splitlines(keepends=True)
    for valid_count in range(2, len(lines)):
        Path("cut.jsonl").write_text(
            "".join(lines[:valid_count]) + lines[valid_count][:extra_length]
        )
        result, saved = run_salvage(duel_campaign, "--ledger", "cut.jsonl")
        assert (result["last_sound"], saved) == (
            valid_count,
            keep_complete_commands(events, valid_count),
        )


def test_a_forgery_with_good_hashes_is_left_out_too(duel_campaign):
    duel_campaign.run_script("hurt Leslie 17\nnote after")
    events, previous = read_stored_events(LEDGER_PATH), "00" * 32
    with Path("forged.jsonl").open("wb") as file:
        for n, (topic, body) in enumerate(events, 1):
            row = build_chained_row(
                previous, n, topic[0], body.replace(b":17", b":71") if n == 8 else body
            )
            file.write(encode_export_line(row, withhold=False))
            previous = row.hash
    result, saved = run_salvage(duel_campaign, "--ledger", "forged.jsonl")
    assert (result["last_sound"], saved) == (7, events[:6])


def test_half_an_import_is_left_out(duel_campaign):
    Path("rolls.csv").write_text("sides,face\n20,3\n20,17\n20,9\n")
    duel_campaign.run_ok("import rolls.csv")
    Path("cut.jsonl").write_text(duel_campaign.run_ok("export --gm")[:-20])
    assert (
        run_salvage(duel_campaign, "--ledger", "cut.jsonl")[1]
        == read_stored_events(LEDGER_PATH)[:6]
    )


def test_a_players_export_is_saved_as_an_export(duel_campaign):
    duel_campaign.run_script("note hidden --secret\nhurt Leslie 5\nnote last")
    lines = duel_campaign.run_ok("export").splitlines(keepends=True)
    Path("cut.jsonl").write_text("".join(lines)[:-20])
    assert "as a players' export" in duel_campaign.run_ok("salvage saved.jsonl --ledger cut.jsonl")
    assert Path("saved.jsonl").read_text() == "".join(lines[:-2])


def test_a_valid_ledger_is_saved_completely(duel_campaign, events):
    assert "No damage was found" in duel_campaign.run_ok("salvage saved")
    assert read_stored_events("saved")[: len(events)] == events


def test_no_file_is_created_if_no_event_is_valid(duel_campaign):
    LEDGER_PATH.write_bytes(LEDGER_PATH.read_bytes()[:PAGE_SIZE])
    assert "Nothing of campaign.rollbook can be saved" in duel_campaign.run_refused(
        "salvage saved", status=3
    )
    assert list(read_files(".")) == [LEDGER_PATH.name]


def test_verify_names_the_last_valid_event_unless_only_a_cache_is_wrong(duel_campaign):
    duel_campaign.run_ok("roll d6")
    Path("cut.jsonl").write_text(duel_campaign.run_ok("export --gm")[:-20])
    assert "The trouble begins at #10." in duel_campaign("verify cut.jsonl").out
    execute_sql(LEDGER_PATH, "DELETE FROM marks WHERE kind = 'session'")
    assert json.loads(duel_campaign("verify --json").out)["last_sound"] is None
