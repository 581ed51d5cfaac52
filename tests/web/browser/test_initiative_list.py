"""The room's list of initiative."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser


def test_the_current_turn_is_highlighted_and_not_a_revived_combatant(rb, browser):
    rb.run_ok("init Test --system freeform --preset d20")
    rb.run_script("""
        character add Vera hp=30 --player Kit
        character add Goblin hp=8 --npc
        character add Ogre hp=40 --npc
        initiative Vera=20 Goblin=15 Ogre=10
        hurt Goblin 8
        next
        heal Goblin 3""")
    with open_room_with_users(browser, "GM") as (_, gm):
        expect(gm.page.locator(".order > [aria-current] strong")).to_have_text(["Ogre"])
