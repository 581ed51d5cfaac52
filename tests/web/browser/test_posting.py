"""The GM saves a webhook in the room, and posts a recap when the session ends."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.discord.webhook import WEBHOOK_TOKEN, serve_webhook
from tests.web.browser.test_room_by_buttons import AXE_SCRIPT_PATH, list_serious_violations

pytestmark = pytest.mark.browser


def test_the_gm_is_offered_the_post_once_a_webhook_is_saved(duel_campaign, browser):
    rb = duel_campaign
    rb.run_script("session start\nnote Dusk falls\nnote Zanzibar --secret")
    with serve_webhook() as discord, open_room_with_users(browser, "GM") as (room, gm):
        gm.click_buttons("nav", "Past")
        gm.click_buttons("#dialog .page:has-text('Session 1')", "Share")
        gm.page.get_by_label("The webhook's URL").fill(discord.webhook_url)
        if AXE_SCRIPT_PATH.exists():
            assert list_serious_violations(gm, "#dialog") == []
        gm.page.keyboard.press("Enter")
        gm.wait_for_text("#dialog", "Saved.")
        gm.click_buttons("#dialog", "Close")
        rb.run_ok("session end")
        gm.wait_for_text("#alarm-post", "Session 1")
        gm.click_buttons("#alarm-post", "Post it")
        gm.wait_for_text("#dialog", "Posted to Discord.")
        assert "Dusk falls" in discord.deliveries[0].text
        assert "Zanzibar" not in repr(discord.deliveries)

        assert rb.run_json("recap --post")["posted"] == 1
        client = room.create_client("GM")
        for path in ("/api/webhook", "/api/room", "/api/export?gm=1"):
            assert WEBHOOK_TOKEN.encode() not in client.get(path).raise_for_status().content
        discord.max_message_count = 0
        gm.click_buttons("#dialog", "Post it again")
        gm.wait_for_text("#dialog .bad", "It has been deleted")
        gm.click_buttons("#dialog", "Forget webhook")
        expect(gm.page.get_by_label("The webhook's URL")).to_be_focused()
