"""Links to steps and events, and what a player finds on coming back to the room."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rollbook.ledger.stores import offers
from rollbook.web import network
from tests.support.browser_users import BrowserUser, create_context, open_room_with_users
from tests.support.terminal import filter_by_type
from tests.support.witnesses import set_visibility, wait_until_witnessing
from tests.web.browser.test_room_by_buttons import list_serious_violations

pytestmark = pytest.mark.browser


def use_second_loopback_address():
    network.list_lan_addresses = lambda: [] if Path("offline").exists() else ["127.0.0.2"]


def count_every_answer_as_slow():
    offers.SLOW_ANSWER_SECONDS = 0


def copy_step_link(page):
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject() }")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator(".r-link")).to_be_visible()
    return page.locator(".r-link").input_value()


def test_the_gms_links_work_on_a_phone_that_got_its_seat_back(duel_campaign, roll_numbers, browser):
    duel_campaign.run_ok("session end")
    n, patches = roll_numbers[3], [use_second_loopback_address]
    with (
        open_room_with_users(browser, "GM", patches=patches) as (room, gm),
        create_context(browser) as context,
    ):
        gm.click_buttons("nav", "Invite")
        gm.click_buttons("#dialog", "Let phones in")
        origin = f"http://127.0.0.2:{room.port}"
        expect(gm.page.get_by_role("textbox", name="table’s link")).to_have_value(
            re.compile(origin)
        )
        table_link = gm.page.get_by_role("textbox", name="table’s link").input_value()
        gm.click_buttons("#dialog", "Close")
        gm.open_audit(n)
        gm.click_buttons("#dialog", "Link to this")
        expect(gm.page.get_by_label("Its address")).to_have_value(f"{origin}/#{n}")
        gm.click_buttons("#dialog", "Close")
        replay = gm.page.context.new_page()
        replay.goto(f"{room.url}/fights/1?gm=1#{n}")
        expect(replay.locator(".r-link")).to_be_attached()
        step_link = copy_step_link(replay)
        step_n = int(step_link.removeprefix(f"{origin}/fights/1#"))
        assert roll_numbers[2] <= step_n < roll_numbers[-1] + 3

        phone = BrowserUser(context, step_link, is_seated=False)
        phone.wait_for_text("#message", "Ask the GM for the table’s link")
        phone.page.goto(table_link)
        phone.fill_fields(Your_name="leslie")
        phone.click_buttons("#welcome", "Join", "ask the GM")
        gm.wait_for_text("#alarms", f"the code {phone.page.locator('.code').inner_text()}")
        assert list_serious_violations(phone) == []
        gm.click_buttons("nav", "Invite")
        gm.click_buttons("#dialog", "Let Leslie in")
        phone.wait_for_text("#seat", "Leslie")
        expect(gm.page.locator("#alarms")).to_be_empty()

        for path in ("/fights/1?gm=1", "/recaps/1"):
            phone.page.goto(f"{origin}{path}#{step_n}")
            expect(phone.page.locator(".r-link")).to_be_attached()
            phone.page.reload()
            expect(phone.page.locator(".r-link")).to_be_attached()
            assert copy_step_link(phone.page) == f"{origin}{path.partition('?')[0]}#{step_n}"
        phone.page.goto(f"{origin}/#{n}")
        phone.wait_for_text("#dialog", f"Audit of #{n}")
        phone.page.reload()
        phone.wait_for_text("#dialog", f"Audit of #{n}")
        assert phone.errors == []

        Path("offline").touch()
        gm.page.reload()
        gm.wait_for_text("#alarms", f"links do not work. They lead to 127.0.0.2:{room.port}")


def test_a_phone_that_wakes_catches_up_with_rulings_sessions_and_searches(duel_campaign, browser):
    rb = duel_campaign
    [roll] = filter_by_type(rb.run_script("session start\nroll d6 --for Zoë"), "rolled")
    rb.run_ok(f"dispute {roll['n']} cocked --as Leslie")
    filler = "\n".join(["post Time passes"] * 101)
    rb.run_script(f"{filler}\nruling {roll['n']} uphold flat\n{filler}")
    assert "Zoë" in rb.run_ok("log --grep zoe")
    with open_room_with_users(browser, "Leslie") as (_, phone):
        phone.page.set_viewport_size({"width": 320, "height": 568})
        phone.wait_for_text("#alarms", "The GM lets it stand.")
        wait_until_witnessing(phone)
        rb.run_ok("session end")
        expect(phone.page.locator(".alarm")).to_have_count(2)
        expect(phone.page.locator(".alarm:visible")).to_contain_text(["lets it stand"])
        assert phone.page.locator("#feed-pane").bounding_box()["height"] > 100
        rb.run_ok("session start")
        expect(phone.page.locator(".alarm")).to_have_count(1)

        phone.click_buttons("nav", "Find")
        phone.page.get_by_label("Words to find").fill("zoe")
        phone.wait_for_text("#dialog .feed", "Zoë")
        phone.page.get_by_label("Words to find").fill(f"#{roll['n']}")
        phone.page.keyboard.press("Enter")
        phone.wait_for_text("#dialog", f"Audit of #{roll['n']}")
        phone.click_buttons("#dialog", "Close")

        phone.page.route("**/api/**", lambda route: route.abort())
        set_visibility(phone, "visible")
        phone.wait_for_text("#connection", "reconnecting")
        last_n = rb.run_json("post Meanwhile")["events"][-1]["n"]
        phone.page.locator("#open-receipts").click()
        phone.wait_for_text("#dialog", "could not be fetched")
        phone.page.unroute("**/api/**")
        phone.wait_for_text("#dialog", f"Compare phones, at #{last_n}")
        phone.wait_for_text("#dialog", "has just checked the whole record")

        phone.page.evaluate("document.adoptedStyleSheets = []")
        phone.click_buttons("#dialog", "Close")
        phone.click_buttons("#buttons", "Attack")
        expect(phone.page.locator("#form .primary")).to_have_css("animation-name", "arriving")


def test_after_an_accepted_restore_the_saved_files_verify_and_keep_the_evidence(
    duel_campaign, browser
):
    rb = duel_campaign
    rb.run_ok("session start")
    patches = [count_every_answer_as_slow]
    with open_room_with_users(browser, "Leslie", patches=patches) as (room, phone):
        rb.run_ok("backup earlier.rollbook")
        wait_until_witnessing(phone)
        for _ in range(3):
            phone.type_command("roll d6")
        phone.wait_for_text("#alarms", "The room finds this phone slow.")
        room.stop()
        Path("campaign.rollbook").unlink()
        rb.run_ok("restore earlier.rollbook")
        room.start()
        phone.wait_for_text("#open-receipts", "Not sound")
        phone.page.locator("#open-receipts").click()
        phone.wait_for_text("#dialog", "has just checked")
        phone.click_buttons("#dialog", "The GM has explained it")
        phone.page.get_by_text("Checking without this page").click()
        for label in ("Receipts alone", "Record alone", "Save those from before"):
            phone.download_file(label, Path())
    assert "1 restore" in rb.run_ok("verify record.jsonl --receipts receipts.txt")
    assert "You accepted that the history was changed" in Path("receipts.txt").read_text()
    assert rb("verify record.jsonl --receipts change.txt").out.startswith("NOT SOUND")
