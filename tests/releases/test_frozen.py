"""Files that one release stored can be read completely by every later release.

For each game, `tests/frozen/format-N` has a ledger, the players' export, the GM's export, and the
output of `show` and the last receipt at the time of writing. Together they contain every type of
command and event. They are never regenerated.
"""

import json
import shutil
from pathlib import Path

import pytest

from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.ledger.stored_schema import inspect_event_union
from tests.support.terminal import filter_by_type

FROZEN_DIRECTORY = Path(__file__).parents[1] / "frozen"


@pytest.fixture(
    params=sorted(FROZEN_DIRECTORY.glob("format-*/*.rollbook")),
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)
def frozen_expectations(request, rb):
    """Copy one game's frozen files to the working directory, and return the expected results."""
    ledger = request.param
    shutil.copyfile(ledger, "campaign.rollbook")
    shutil.copyfile(ledger.with_suffix(".jsonl"), "players.jsonl")
    shutil.copyfile(ledger.with_name(f"{ledger.stem}-gm.jsonl"), "gm.jsonl")
    return json.loads(ledger.with_suffix(".json").read_text("utf-8"))


def contains_expected(actual, expected):
    """Return whether `actual` equals `expected`, ignoring keys that only `actual` has."""
    if isinstance(expected, dict):
        return all(
            key in actual and contains_expected(actual[key], value)
            for key, value in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(
            map(contains_expected, actual, expected, strict=True)
        )
    return actual == expected


@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_every_game_is_frozen_in_each_released_format(format_version):
    assert sorted(
        path.stem for path in FROZEN_DIRECTORY.glob(f"format-{format_version}/*.rollbook")
    ) == sorted(SYSTEM_NAMES)


@pytest.mark.parametrize("game", SYSTEM_NAMES)
def test_format_2_is_frozen_with_witnesses_a_hidden_character_and_corrections(rb, game):
    ledger = ("--ledger", FROZEN_DIRECTORY / f"format-2/{game}-gm.jsonl")
    report = rb.run_json("verify", *ledger)
    assert (report["witnessed"], report["lapsed"]) == (2, 1)
    assert report["notable"]["corrections"]["count"] >= 2
    assert rb.run_json("show Traitor", *ledger)["hidden"]
    assert "Traitor" not in (FROZEN_DIRECTORY / f"format-2/{game}.jsonl").read_text("utf-8")


def test_format_2_is_frozen_with_a_freeform_fight(rb):
    replay = rb.run_ok("replay 2 --ledger", FROZEN_DIRECTORY / "format-2/freeform.jsonl")
    assert "Orc 1 takes 10 damage from Ada" in replay
    assert "Round 2" in replay


def read_events(export):
    return [json.loads(line)["event"] for line in export.read_bytes().splitlines()]


def get_identity(event):
    """Return an observation's `key`, which its two versions share, or else the event's number."""
    return event.get("key", event["n"]) if event["type"].endswith("-observed") else event["n"]


def test_every_stored_type_occurs_in_a_frozen_export():
    """A class that several games share needs to occur in only one of them."""
    stored_classes, frozen_classes = set(), set()
    for game in SYSTEM_NAMES:
        event_types = {node.tag: node for node in inspect_event_union(game).types}
        (command_field,) = (
            field for field in event_types["command"].fields if field.name == "command"
        )
        command_types = {node.tag: node for node in command_field.type.types}
        stored_classes |= {node.cls for node in (*event_types.values(), *command_types.values())}
        for export in FROZEN_DIRECTORY.glob(f"format-*/{game}-gm.jsonl"):
            for event in read_events(export):
                frozen_classes.add(event_types[event["type"]].cls)
                if event["type"] == "command":
                    frozen_classes.add(command_types[event["command"]["type"]].cls)
    assert stored_classes - frozen_classes == set()


@pytest.mark.parametrize("game", SYSTEM_NAMES)
def test_format_3_is_frozen_with_an_imported_fight_threads_edits_discord_and_a_restore(rb, game):
    export = FROZEN_DIRECTORY / f"format-3/{game}-gm.jsonl"
    ledger, events = ("--ledger", export), read_events(export)
    fight = next(
        fight for fight in rb.run_json("fight list", *ledger)["fights"] if fight["imported"]
    )
    assert "Ghast takes 7" in rb.run_ok("replay --gm", fight["number"], *ledger)
    threads = rb.run_json("thread", *ledger)["threads"]
    assert [(thread["secret"], thread["outcome"]) for thread in threads if thread["closed"]] == [
        (False, "The butler.")
    ]
    assert [thread["secret"] for thread in threads if not thread["closed"]] == [False, True]
    edit_kinds = {edit["kind"] for edit in filter_by_type(events, "recap-edited")}
    assert edit_kinds == {"drop", "pin", "add", "reset"}
    assert "Nobody slept that night." in rb.run_ok("recap 1", *ledger)
    (roll,) = (event for event in events if event.get("label") == "a roll on Discord")
    assert roll["words"].isdecimal()  # The id of the interaction
    assert events[roll["cause"] - 1]["player_seat"]
    assert [event["source"] for event in filter_by_type(events, "restored")] == ["backup"]


def test_format_3_is_frozen_with_a_fifth_edition_fight(rb):
    ledger = ("--ledger", FROZEN_DIRECTORY / "format-3/freeform-gm.jsonl")
    log = rb.run_ok("log --last 2000", *ledger)
    expected_text_by_feature = {
        "an imported fight": "The flooded belfry",
        "an action": "Brisa uses greataxe on Troll",
        "a damage type": "9 cold, resisted: 4",
        "temporary hit points": "5 to temporary points",
        "a reaction": "Troll misses after all",
        "concentration": "Arno's concentration on “blessed” ends",
        "a death save": "Arno makes a death save",
        "a proposal": "awaits the GM's approval: dex from 2 to 3",
        "an approval": "The GM approves the change to Arno's sheet",
    }
    assert [name for name, text in expected_text_by_feature.items() if text not in log] == []
    assert "multiattack" in rb.run_json("show Bog", *ledger)["actions"]  # From its template


@pytest.mark.parametrize("record", ["campaign.rollbook", "players.jsonl", "gm.jsonl"])
def test_a_frozen_record_verifies_against_its_receipt_and_shows_the_same_state(
    rb, frozen_expectations, record
):
    report = rb.run_json("verify --ledger", record, "--receipt", frozen_expectations["receipt"])
    assert (report["ok"], report["receipts"]) == (True, 1)
    players_state = frozen_expectations.get("players_show") if record == "players.jsonl" else None
    assert contains_expected(
        rb.run_json("show --ledger", record), players_state or frozen_expectations["show"]
    )


def test_a_frozen_ledger_exports_the_same_bytes(rb, frozen_expectations):
    assert rb.run_ok("export").encode() == Path("players.jsonl").read_bytes()
    assert rb.run_ok("export --gm").encode() == Path("gm.jsonl").read_bytes()


def test_every_frozen_event_can_still_be_described(rb, frozen_expectations):
    """The GM's log omits only withdrawn imports, and one of an observation's two versions."""
    events = read_events(Path("gm.jsonl"))
    for withdrawal in filter_by_type(events, "import-withdrawn"):
        withdrawn_numbers = range(withdrawal["first"], withdrawal["last"] + 1)
        events = [event for event in events if event["n"] not in withdrawn_numbers]
    assert set(map(get_identity, rb.run_json("log")["events"])) == set(map(get_identity, events))
    assert frozen_expectations["receipt"] in rb.run_ok(
        "recap", f"1-{frozen_expectations['show']['session']['number']}"
    )


def test_a_frozen_open_session_can_be_continued_and_proven(rb, frozen_expectations):
    rb.run_script("roll 1d6\nsession end")
    report = rb.run_json("verify --receipt", frozen_expectations["receipt"])
    assert (report["ok"], report["sealed"]) == (True, 0)


def test_the_gms_export_restores(rb, frozen_expectations):
    rb.run_ok("restore gm.jsonl --ledger restored.rollbook")
    assert rb.run_json(
        "verify --ledger restored.rollbook --receipt", frozen_expectations["receipt"]
    )["ok"]
