"""The log, the reports and the lists after an import of the invented world in `examples`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT

MESSAGES_PATH = Path("world/data/messages.db")


@pytest.fixture
def world(rb):
    shutil.copytree(ROOT / "examples/drowned-bell", "world")


@pytest.fixture
def campaign(rb, world):
    rb.run_ok("import world")


def list_logged_values(rb, options, key):
    return [event[key] for event in rb.run_json(f"log {options}")["events"]]


def replace_in_messages(old, new):
    text = MESSAGES_PATH.read_text()
    assert old in text
    MESSAGES_PATH.write_text(text.replace(old, new))


@pytest.mark.parametrize("scope", ["", "--fight 1", "--sitting 1", "--until 2023-03-12"])
def test_the_log_finds_imported_damage_by_type_text_and_target(rb, campaign, scope):
    expected_amounts = [12, 9, 7, 5, 6, 23, 10, 4, 7, 11, 16]
    assert list_logged_values(rb, f"{scope} --type damaged", "amount") == expected_amounts
    assert list_logged_values(rb, f"{scope} --grep takes --against Vera", "amount") == [12, 23]
    assert list_logged_values(rb, f"{scope} --type damaged --against Mud", "amount") == [7, 6]
    assert list_logged_values(rb, f"{scope} --type damaged --who Mud", "amount") == [7, 6]
    assert list_logged_values(rb, f"{scope} --type damaged --players", "amount") == []


def test_against_matches_attacks_but_not_healing_or_the_start_of_a_fight(rb, campaign):
    assert set(list_logged_values(rb, "--sitting 1 --against Vera", "type")) == {
        "attack-observed",
        "damage-roll-observed",
        "damage-observed",
    }


def test_a_second_import_reports_the_hit_points_that_it_publishes(rb, campaign):
    assert rb.run_json("import world --publish-damage --dry-run")["published"] == 12
    report = rb.run_ok("import world --publish-damage")
    assert report.startswith("Imported hit points for the players, and no new rolls, from")
    assert "lets the players see 12 records of hit points" in report
    assert "players" not in rb.run_ok("import world --publish-damage")


def test_a_fight_is_credited_only_to_the_import_that_added_it(rb, world):
    messages = MESSAGES_PATH.read_text().splitlines(keepends=True)
    messages.sort(key=lambda line: json.loads(line)["timestamp"])
    MESSAGES_PATH.write_text("".join(messages[: len(messages) // 2]))
    rb.run_ok("import world")
    MESSAGES_PATH.write_text("".join(messages))
    rb.run_ok("import world --publish-damage")
    assert [entry["fights"] for entry in rb.run_json("imports")["imports"]] == [[1], []]


def test_a_withdrawal_names_the_import_and_closes_only_its_disputes(rb, campaign):
    rb.run_ok("roll d20")
    imported_n, *_, played_n = list_logged_values(rb, "--type rolled", "n")
    for n in (imported_n, played_n):
        rb.run_ok(f"dispute {n} cocked")
    assert "Import 1, of messages.db," in rb.run_ok("imports withdraw 1")
    assert [dispute["event"] for dispute in rb.run_json("show")["disputes"]] == [played_n]
    assert rb.run_json("verify")["ok"]
    assert "import was withdrawn" in rb(f"dispute {imported_n} again").err


def test_the_room_groups_equal_names_as_the_fight_list_does(rb, world):
    for path in Path("world/data").iterdir():
        path.write_text(path.read_text().replace("Mud Eel", "Bell Warden"))
    rb.run_ok("import world")
    with RoomServer() as room:
        past = room.create_client("GM").get_json("/api/past")
    assert past["has_imports"]
    (fight,) = past["fights"]
    assert fight["sides_text"] == "Vera, Mira and Osric vs Bell Warden ×2"


@pytest.mark.parametrize(
    ("source_text", "expected_text"),
    [("1d20 + + ", "1d20 + "), ("1d20 - -", "1d20 + "), ("1d20[a + + b]++", "1d20[a + + b]+")],
)
def test_consecutive_signs_are_displayed_as_one_but_stored_and_exported_unchanged(
    rb, world, source_text, expected_text
):
    replace_in_messages("1d20 + ", source_text)
    rb.run_ok("import world")
    roll = next(
        event
        for event in rb.run_json("log --type rolled")["events"]
        if event["origin"]["formula"].startswith(source_text)
    )
    formula = roll["origin"]["formula"]
    assert formula.replace(source_text, expected_text) in roll["told"]
    assert formula in rb.run_ok("export --format csv --gm")
