"""The GM edits a recap in the room."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.terminal import ROOT
from tests.web.browser.test_room_by_buttons import AXE_SCRIPT_PATH, list_serious_violations

pytestmark = pytest.mark.browser


def test_the_gm_drops_pins_and_adds_after_the_session(rb, browser):
    rb.create_campaign("Mill --system bgrade")
    rb.run_setup_script((ROOT / "examples/bgrade.txt").read_text())
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("nav", "Past")
        gm.click_buttons("#dialog", "Edit")
        gm.click_buttons(".passages li:has-text('mill door')", "Drop")
        expect(gm.page.get_by_role("button", name="Put back")).to_be_focused()
        gm.page.get_by_label("Show what was left out").check()
        gm.click_buttons(".passages li:has-text('Morgana tires')", "Pin")
        gm.click_buttons(".passages .pinned", "Add after")
        gm.page.get_by_label("Your sentence").fill("word " * 100)
        gm.page.keyboard.press("Enter")
        gm.wait_for_text(".passages .bad", "at most 400 characters")
        gm.page.get_by_label("Your sentence").fill("--Nobody <b>slept</b>.")
        gm.page.keyboard.press("Enter")
        gm.wait_for_text(".passages .pinned + .added", "Nobody <b>slept</b>.")
        if AXE_SCRIPT_PATH.exists():
            assert list_serious_violations(gm, "#dialog") == []
        gm.click_buttons(".passages .dropped", "Put back")
        expect(gm.page.locator(".passages .dropped")).to_have_count(0)
    recap = rb.run_ok("recap --format text")
    assert all(text in recap for text in ("mill door", "Morgana tires", "Nobody <b>slept"))
