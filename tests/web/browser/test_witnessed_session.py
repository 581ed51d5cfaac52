"""Real browsers witness a fight without `crypto.subtle`, through sleep, reloads and crashes."""

import signal
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import BrowserUser, open_room_with_users
from tests.support.terminal import filter_by_type
from tests.support.witnesses import FakeWitness, set_visibility, wait_for_offers

pytestmark = pytest.mark.browser


@pytest.fixture
def duel_campaign(duel_campaign):
    duel_campaign.run_script("session start\nfight start Roof Leslie vs Russell")
    return duel_campaign


def roll_at_terminal(rb, *args):
    """Roll a die from the command line, and return the roll's event number."""
    (roll,) = filter_by_type(rb.run_json("roll d20 --by Russell", *args)["events"], "rolled")
    return roll["n"]


def locate_tag(user, n):
    return user.page.locator(f'#feed [data-n="{n}"] .tag')


def assert_witnessed(user, n):
    expect(locate_tag(user, n).first).to_have_text("✓ witnessed by you")


def test_witnessing_survives_a_sleeping_tab_a_reload_and_a_second_tab(duel_campaign, browser):
    with open_room_with_users(browser, "Leslie", "Russell") as (room, leslie, russell):
        for user in (leslie, russell):
            user.page.context.add_init_script("delete Crypto.prototype.subtle")
        wait_for_offers(2)
        leslie.perform_action("Attack", "Russell")
        russell.click_and_submit("Reaction")
        leslie.wait_for_text("#open-receipts", "✓")

        set_visibility(russell, "hidden")
        wait_for_offers(1)
        missed_roll_n = roll_at_terminal(duel_campaign)
        set_visibility(russell, "visible")
        wait_for_offers(2)
        assert_witnessed(leslie, missed_roll_n)
        expect(locate_tag(russell, missed_roll_n)).to_have_text("while you were away")

        leslie.page.goto("about:blank")
        wait_for_offers(1)
        leslie.page.goto(room.links["Leslie"])
        second_tab = BrowserUser(leslie.page.context, room.links["Leslie"])
        wait_for_offers(3)
        assert leslie.page.evaluate("crypto.subtle") is None
        last_roll_n = roll_at_terminal(duel_campaign)
        for user in (leslie, second_tab, russell):
            assert_witnessed(user, last_roll_n)
        for tab in (leslie, second_tab):
            assert_witnessed(tab, missed_roll_n)
            tab.wait_for_text("#open-receipts", "✓")
        russell.page.locator("#open-receipts").click()
        russell.wait_for_text("#dialog", f"While you were away: 1 roll (#{missed_roll_n})")
        russell.wait_for_text("#open-receipts", "✓")
    report = duel_campaign.run_json("verify")
    assert (report["ok"], report["lapsed"], report["sealed"]) == (True, 0, 0)


def test_a_room_that_is_killed_during_a_call_loses_and_duplicates_nothing(duel_campaign, browser):
    with open_room_with_users(browser, "Leslie") as (room, leslie):
        slow_witness = FakeWitness(room, "Russell")
        wait_for_offers(2)
        leslie.click_buttons("#buttons", "Roll dice")
        leslie.page.locator("#form input").first.fill("1d20")
        leslie.page.locator("#form button.primary").click()
        leslie.page.wait_for_function(
            "() => Object.keys(localStorage).some((k) => /^answered/.test(k))"
        )
        slow_witness.send_heartbeat(serial=9, offer="")
        room.stop(signal.SIGKILL)
        start_thread = threading.Thread(target=room.start)
        start_thread.start()
        leslie.wait_for_text("#connection", "reconnecting")
        start_thread.join()
        leslie.wait_for_text("#connection", "live")
        retry_button = leslie.page.get_by_role("button", name="Send again")
        expect(retry_button.or_(leslie.page.get_by_text("✓ Recorded"))).to_be_visible()
        if retry_button.is_visible():
            retry_button.click()
        leslie.wait_for_text("#feed", "after 1 broken-off call")
        (roll,) = duel_campaign.run_json("log --type rolled")["events"]
        assert_witnessed(leslie, roll["n"])
        leslie.wait_for_text("#alarms", "A roll was broken off")
    assert duel_campaign.run_json("verify")["ok"]


def load_receipts(user, path):
    if not user.page.locator("#dialog").is_visible():
        user.page.locator("#open-receipts").click()
        user.wait_for_text("#dialog", "has just checked")
    user.page.set_input_files("#dialog input[type=file]", path)


def test_a_player_is_reminded_to_save_and_loads_on_another_device(duel_campaign, browser, tmp_path):
    with open_room_with_users(browser, "Leslie", "Leslie", "Russell") as (
        room,
        old_phone,
        new_phone,
        other_player,
    ):
        for absent in (new_phone, other_player):
            set_visibility(absent, "hidden")
        wait_for_offers(1)
        first_roll_n = roll_at_terminal(duel_campaign)
        roll_at_terminal(duel_campaign, "--secret")
        assert_witnessed(old_phone, first_roll_n)
        old_phone.page.goto("about:blank")
        duel_campaign.run_ok("session end")
        old_phone.page.goto(room.links["Leslie"])
        downloads = []
        old_phone.page.on("download", downloads.append)
        old_phone.wait_for_text("#alarms", "The session has ended")
        with old_phone.page.expect_download(
            lambda candidate: candidate.suggested_filename.endswith(".jsonl")
        ):
            old_phone.click_buttons("#alarms", "Save them")
        for download in downloads:
            old_phone.wait_for_text("#alarms", download.suggested_filename)
            download.save_as(tmp_path / download.suggested_filename.rpartition("-")[2])

        receipts, miscopied = tmp_path / "receipts.txt", tmp_path / "miscopied.txt"
        miscopied.write_text(f"{first_roll_n}:{'0' * 32}")
        load_receipts(new_phone, miscopied)
        new_phone.wait_for_text("#dialog", "miscopied")
        load_receipts(new_phone, receipts)
        new_phone.wait_for_text("#dialog", "Your device helped to make 2 rolls")
        new_phone.wait_for_text("#open-receipts", "✓")
        load_receipts(other_player, receipts)
        other_player.wait_for_text("#dialog", "give you no ticks")
        other_player.wait_for_text("#dialog", "Your device has helped with no roll")
    device = duel_campaign.run_json("verify record.jsonl --receipts receipts.txt")["device"]
    assert device == {"answered": 2, "completed": 2, "rolls": 2, "broken_off": [], "without": []}


def test_a_phone_lists_the_gms_levers(duel_campaign, browser):
    duel_campaign.run_script(
        "check Russell action --bonus 50\nundo\nadjust Leslie health=9 --reason whim\n"
        "character set Russell action=20\nrule ties=attacker\nkill Leslie"
    )
    with open_room_with_users(browser, "Russell") as (_, phone):
        phone.page.locator("#open-receipts").click()
        for lever in (
            "roll with a bonus",
            "undo",
            "adjustment",
            "change to a",
            "change of a",
            "kill",
        ):
            phone.wait_for_text("#dialog .verdict", f"1 {lever}")
