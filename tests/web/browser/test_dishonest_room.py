"""Whether a phone and `rollbook witness` detect a room that cheats."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.ledger.verify.forging import Forgery
from tests.support import dishonest_room
from tests.support.browser_users import open_room_with_users
from tests.support.terminal import filter_by_type
from tests.support.witnesses import (
    WitnessProcess,
    wait_for_offers,
    wait_until_witnessing,
)

pytestmark = pytest.mark.browser


@pytest.fixture
def duel_campaign(duel_campaign):
    duel_campaign.run_ok("session start")
    return duel_campaign


def roll_as_gm(room, notation="20d100"):
    return filter_by_type(
        room.create_client("GM").run_ok(f"roll {notation} --by Russell")["events"], "rolled"
    )[0]


def predict_dice_from_backup(rb):
    rb.run_ok("backup ahead.rollbook")
    result = rb.run_json("roll 20d100 --by Russell --ledger ahead.rollbook")
    return filter_by_type(result["events"], "rolled")[0]["dice"]


def wait_for_both_witnesses(phone):
    """Wait until both offers are live, and `phone` knows that its own is."""
    wait_for_offers(2)
    wait_until_witnessing(phone)


def read_verdict(phone):
    phone.page.locator("#open-receipts").click()
    phone.wait_for_text("#dialog", "has just checked the whole record")
    return phone.page.inner_text("#dialog .verdict")


def test_a_backup_cannot_predict_a_witnessed_roll(duel_campaign, browser):
    with (
        open_room_with_users(browser, "Leslie") as (room, phone),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_for_both_witnesses(phone)
        predicted_dice = predict_dice_from_backup(duel_campaign)
        assert roll_as_gm(room)["dice"] != predicted_dice
        phone.wait_for_text("#feed", "✓ witnessed by you")
        phone.wait_for_text("#open-receipts", "✓")
        assert witness.read_message()["finding"] == "yours"
        assert witness.interrupt()["device"]["completed"] == 1
        assert witness.exit_status == 0


@pytest.mark.parametrize(
    "cheat", [dishonest_room.ignore_witnesses, dishonest_room.use_only_fake_witness]
)
def test_a_roll_that_leaves_a_device_out_is_flagged(duel_campaign, browser, cheat):
    with (
        open_room_with_users(browser, "Leslie", patches=[cheat]) as (room, phone),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_for_both_witnesses(phone)
        predicted_dice, rolled = predict_dice_from_backup(duel_campaign), roll_as_gm(room)
        assert (rolled["dice"] == predicted_dice) == (cheat is dishonest_room.ignore_witnesses)
        phone.wait_for_text(f'#feed [data-n="{rolled["n"]}"]', "not witnessed by you")
        assert f"had no part in 1 roll (#{rolled['n']})" in read_verdict(phone)
        assert witness.read_message()["finding"] == "without-you"


@pytest.mark.parametrize(
    "cheat", [dishonest_room.add_silent_witness, dishonest_room.add_silent_witness_without_lapse]
)
def test_a_discarded_roll_is_counted(duel_campaign, browser, tmp_path, cheat):
    with (
        open_room_with_users(browser, "Leslie", patches=[cheat]) as (room, phone),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_for_both_witnesses(phone)
        roll_as_gm(room)
        phone.wait_for_text("#alarms", "A roll was broken off")
        phone.wait_for_text("#feed", "after 1 broken-off call")
        assert "1 roll that your device had helped with never arrived" in read_verdict(phone)
        assert [witness.read_message()["finding"] for _ in range(2)] == ["thrown-away", "yours"]
        phone.page.get_by_text("Checking without this page").click()
        phone.download_file("Receipts alone", tmp_path)
    report = duel_campaign.run_json("verify --receipts", tmp_path / "receipts.txt")
    device = report["device"]
    assert report["notable"]["lapsed"]["events"] == device["broken_off"]
    assert (device["answered"], device["completed"], len(device["broken_off"])) == (2, 1, 1)


@pytest.mark.parametrize(
    ("cheat", "expected_pattern"),
    [
        (
            dishonest_room.force_highest_faces,
            "Russell.s roll in session 1.* shows 100,? 100.* values give",
        ),
        (dishonest_room.swap_ledger_value, "not what the witnesses were called for"),
    ],
)
def test_dice_that_are_chosen_after_the_answers_fail(
    duel_campaign, browser, cheat, expected_pattern
):
    with (
        open_room_with_users(browser, "Leslie", patches=[cheat]) as (room, phone),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_for_both_witnesses(phone)
        roll_as_gm(room)
        phone.wait_for_text("#alarms", re.compile(expected_pattern))
        assert "✓" not in phone.page.inner_text("#feed")
        assert re.search(expected_pattern, witness.read_message()["problems"][0]["message"])
        assert witness.exit_status == 1
    assert duel_campaign("verify").status == 1


def test_a_changed_pool_passes_a_browser_and_fails_the_installed_witness(rb, browser):
    rb.run_ok("init Pit --system bgrade")
    rb.run_script("character add Leslie template=soldier --player Leslie\nsession start")
    with (
        open_room_with_users(browser, "Leslie", patches=[dishonest_room.enlarge_pools]) as (
            room,
            phone,
        ),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_for_both_witnesses(phone)
        room.create_client("GM").run_ok("check Leslie dex")
        phone.wait_for_text("#feed", "✓ witnessed by you")
        assert "The rules roll" in witness.read_message()["problems"][0]["message"]
        assert witness.exit_status == 1
    assert list(Path("phone").glob("*/disputed.jsonl"))


def test_an_edited_roll_is_reported_with_its_expected_face(duel_campaign, browser):
    with open_room_with_users(browser, "Leslie", is_corrupt=True) as (room, phone):
        wait_for_offers(1)
        rolled = roll_as_gm(room, "1d1000000")
        (face,) = rolled["dice"][0]["faces"]
        forged_face = face % 1_000_000 + 1
        duel_campaign.run_ok("note later")
        phone.wait_for_text("#feed", "later")
        with closing(sqlite3.connect("campaign.rollbook")) as database, database:
            database.execute("DROP TRIGGER events_refuse_update")
            database.execute(
                "UPDATE stored_events SET state = CAST(replace(state, ?, ?) AS BLOB) "
                "WHERE originator_version = ?",
                (f'"faces":[{face}]', f'"faces":[{forged_face}]', rolled["n"]),
            )
        verdict = read_verdict(phone)
        assert f"Russell’s roll in session 1 (#{rolled['n']}) has been changed" in verdict
        assert f"shows {forged_face}, but its witnesses’ values give {face}" in verdict
        assert "What to do" in verdict


def test_an_edited_roll_is_detected_even_with_recomputed_hashes(duel_campaign, browser):
    with open_room_with_users(browser, "Leslie") as (room, phone):
        wait_for_offers(1)
        rolled = roll_as_gm(room, "1d1000000")
        phone.wait_for_text("#feed", "✓ witnessed by you")
        room.stop()
        forgery = Forgery.from_working_directory(duel_campaign)
        edited = forgery.lines[rolled["n"] - 1].event
        edited["total"] = edited["dice"][0]["faces"][0] = rolled["total"] % 1_000_000 + 1
        forgery.recompute_hashes()
        forgery.write_ledger().replace("campaign.rollbook")
        room.start()
        phone.wait_for_text("#alarms", "The history has changed")
        assert f"but its witnesses’ values give {rolled['total']}" in read_verdict(phone)
        with WitnessProcess(room.links["Leslie"], should_await_startup=False) as witness:
            assert witness.read_message()["problems"][0]["n"] == rolled["n"]
