"""Honest phones that sleep, lose their connection or change address raise no false alarm."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import (
    PHONE_VIEWPORT,
    BrowserUser,
    create_bundled_room,
    create_context,
    open_room_with_users,
)
from tests.support.tcp_proxy import TcpProxy
from tests.support.terminal import filter_by_type
from tests.support.witnesses import (
    WitnessProcess,
    set_visibility,
    wait_for_offers,
    wait_until_witnessing,
)

pytestmark = pytest.mark.browser

WITNESSED_TAG, AWAY_TAG = "✓ witnessed by you", "while you were away"


@pytest.fixture
def duel_campaign(duel_campaign):
    duel_campaign.run_ok("session start")
    return duel_campaign


@contextmanager
def open_phone(browser, link):
    with create_context(browser, PHONE_VIEWPORT) as context:
        phone = BrowserUser(context, link)
        yield phone
        assert phone.errors == []


def roll_at_terminal(rb):
    """Return the event number of a new roll."""
    (roll,) = filter_by_type(rb.run_json("roll d20 --by Russell")["events"], "rolled")
    return roll["n"]


def assert_tag(phone, event_number, expected_text):
    tag = phone.page.locator(f'#feed [data-n="{event_number}"] .tag').first
    expect(tag).to_have_text(expected_text)


def assert_no_warning(phone):
    assert phone.page.inner_text("#alarms") == ""
    assert phone.page.locator("#feed .tag.warn").all_inner_texts() == []
    assert phone.page.inner_text("#open-receipts") in ("Dice", "✓ Dice")


def test_two_phones_that_sleep_between_their_turns_raise_no_alarm(duel_campaign, browser):
    with open_room_with_users(browser, "GM", "Leslie", "Russell") as (_, gm, *phones):
        gm.wait_for_text("#witnesses", "Witnessing: Leslie and Russell")
        for phone in phones:
            set_visibility(phone, "hidden")
        for phone in phones * 2:
            gm.wait_for_text("#witnesses", "No phone is awake")
            gm.type_command("roll d20")
            set_visibility(phone, "visible")
            phone.type_command("roll d20")
            phone.wait_for_text("#feed li.action >> nth=-1", WITNESSED_TAG)
            set_visibility(phone, "hidden")
        for phone in phones:
            set_visibility(phone, "visible")
            expect(phone.page.locator("#feed .tag")).to_have_count(8)
            assert sorted(phone.page.locator("#feed .tag").all_inner_texts()) == [
                *[AWAY_TAG] * 6,
                *[WITNESSED_TAG] * 2,
            ]
            assert_no_warning(phone)
    assert duel_campaign.run_json("verify")["lapsed"] == 0


@pytest.mark.parametrize("is_disconnected", [True, False], ids=["disconnected", "stalled"])
def test_a_call_that_lapses_while_a_device_is_cut_off_raises_no_alarm(
    duel_campaign, browser, is_disconnected
):
    with (
        create_bundled_room() as room,
        TcpProxy(room) as proxy,
        open_phone(browser, proxy.get_link("Leslie")) as phone,
        WitnessProcess(proxy.get_link("Leslie")) as witness,
    ):
        wait_until_witnessing(phone)
        proxy.stall()
        roll_n = roll_at_terminal(duel_campaign)
        if is_disconnected:
            proxy.disconnect()
        proxy.resume()
        assert_tag(phone, roll_n, AWAY_TAG)
        phone.wait_for_text("#feed", "after 1 broken-off call")
        assert_no_warning(phone)
        assert witness.read_message()["finding"] == "away"
        assert witness.interrupt()["device"] is None, "it answered a call that had lapsed"


def test_a_phone_that_wakes_with_a_dead_stream_witnesses_its_own_roll(duel_campaign, browser):
    with (
        create_bundled_room() as room,
        TcpProxy(room) as proxy,
        open_phone(browser, proxy.get_link("Leslie")) as phone,
    ):
        wait_for_offers(1)
        set_visibility(phone, "hidden")
        wait_for_offers(0)
        proxy.mute_streams()
        missed_roll = roll_at_terminal(duel_campaign)
        set_visibility(phone, "visible")
        phone.type_command("roll d6")
        assert duel_campaign.run_json("verify")["lapsed"] == 0
        phone.wait_for_text("#feed li.action >> nth=-1", WITNESSED_TAG)
        assert_tag(phone, missed_roll, AWAY_TAG)
        assert_no_warning(phone)


def test_a_script_that_rolls_in_a_new_session_is_flagged(duel_campaign, browser):
    with (
        open_room_with_users(browser, "Leslie") as (room, phone),
        WitnessProcess(room.links["Leslie"]) as witness,
    ):
        wait_until_witnessing(phone)
        duel_campaign.run_script(
            "session end\nsession start\nroll d20\nsession end\nsession start\nroll d20"
        )
        expect(phone.page.locator("#feed .tag.warn")).to_have_text(["not witnessed by you"] * 2)
        phone.wait_for_text("#open-receipts", "!")
        assert [witness.read_message()["finding"] for _ in range(2)] == ["without-you"] * 2


def test_a_device_at_a_new_address_asks_for_its_receipts(duel_campaign, browser, tmp_path):
    with open_room_with_users(browser, "Leslie") as (room, phone):
        duel_campaign.run_ok("backup earlier.rollbook")
        wait_for_offers(1)
        assert_tag(phone, roll_at_terminal(duel_campaign), WITNESSED_TAG)
        phone.download_file("Receipts alone", tmp_path)
        with WitnessProcess(room.links["Leslie"]) as witness:
            assert "lacks your earlier receipts" in witness.warnings[0]
    duel_campaign.run_ok("restore earlier.rollbook --ledger restored.rollbook")
    with (
        create_bundled_room("--ledger", "restored.rollbook") as room,
        open_phone(browser, room.links["Leslie"]) as phone,
    ):
        phone.wait_for_text(
            "#alarms", "lacks your earlier receipts. The GM has restored the ledger"
        )
        phone.page.reload()
        phone.wait_for_text("#open-receipts", "!")
        with phone.page.expect_file_chooser() as chooser:
            phone.click_buttons("#alarms", "Load receipts")
        chooser.value.set_files(tmp_path / "receipts.txt")
        phone.wait_for_text("#open-receipts", "Not sound")
        phone.wait_for_text("#alarms", re.compile("^The history has changed"))


def test_a_player_keeps_the_screen_on_where_the_browser_allows(duel_campaign, browser):
    with create_bundled_room() as room, create_context(browser) as context:
        context.add_init_script(
            """window.lockCount = 0;
            WakeLock.prototype.request = async () => {
              let isHeld = true;
              lockCount += 1;
              return { async release() { lockCount -= isHeld; isHeld = false; } };
            };"""
        )
        phone = BrowserUser(context, room.links["Leslie"])
        phone.click_buttons("nav", "Me")
        phone.click_buttons("#dialog", "Keep the screen on")
        phone.page.wait_for_function("() => lockCount === 1")
        for state, expected_count in [("hidden", 0), ("visible", 1)]:
            set_visibility(phone, state)
            phone.page.wait_for_function("(count) => lockCount === count", arg=expected_count)
        phone.click_buttons("#dialog", "Keep the screen on")
        phone.page.wait_for_function("() => lockCount === 0")


def test_a_roll_typed_while_a_phone_sleeps_is_reported_as_typed(duel_campaign, browser):
    with create_bundled_room() as room, open_phone(browser, room.links["Leslie"]) as phone:
        wait_until_witnessing(phone)
        assert_tag(phone, roll_at_terminal(duel_campaign), WITNESSED_TAG)
        set_visibility(phone, "hidden")
        wait_for_offers(0)
        (roll,) = filter_by_type(duel_campaign.run_script("roll d20 --dice 19"), "rolled")
        set_visibility(phone, "visible")
        assert_tag(phone, roll["n"], "typed")
        phone.page.click("#open-receipts")
        phone.wait_for_text("#dialog", f"Typed in from physical dice: 1 roll (#{roll['n']})")
        assert "While you were away" not in phone.page.inner_text("#dialog")
