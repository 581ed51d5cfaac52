"""The GM's buttons for imported history, and their effect on a player's open page."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser


def test_a_merge_and_a_withdrawal_update_a_players_feed(rb, browser):
    rb.run_ok("init Marsh --system freeform")
    rb.run_ok("character add Ilse --player Ann")
    rb.run_ok("import - --sides 20 --by Ilsa", stdin="12\n7\n")
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        ann.wait_for_text("#feed", "Ilsa rolls")
        gm.click_buttons("#buttons", "Merge two characters")
        gm.page.locator("#form").get_by_role("button", name="Ilsa").first.click()
        gm.page.locator("#form").get_by_role("button", name="Ilse").last.click()
        gm.click_and_submit("Merge two characters")
        ann.wait_for_text("#feed", "Ilse rolls")

        gm.perform_action("Withdraw an import", "standard input")
        ann.wait_for_text("#feed", "is withdrawn")
        expect(ann.page.locator("#feed")).not_to_contain_text("Ilse rolls")
