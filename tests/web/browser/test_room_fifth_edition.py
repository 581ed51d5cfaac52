"""A caster's turn, a reaction and a new action, by the room's buttons on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser

FIGHT_SCRIPT = """
character add Arno hp=44 ac=13 slot1=4/4 slot3=0/3 slot4=1/1 --player Ann
character action Arno fireball cost=slot3 damage=8d6 save=dex dc=15 upcast=1d6 --type fire
character action Arno shield cost=slot1 reaction=yes modify=ac=+5 until=start:self
character add Troll hp=987 ac=15 hit=1d20+7 damage=2d6+4 --npc
rule sheet-changes=when-approved
initiative Arno=18 Troll=9
"""


def test_a_player_casts_reacts_and_adds_an_action(rb, browser):
    rb.run_ok("init Road --preset d20")
    rb.run_script(FIGHT_SCRIPT)
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        assert ann.perform_action("Fireball", "Troll")["values"]["slot"] == "4"
        ann.wait_for_text("#feed", "from Arno, now hurt")
        gm.wait_for_text("#feed", "/987 HP")
        expect(ann.page.locator("body")).not_to_contain_text("/987")

        rb.run_script("next\nattack Troll Arno --dice 9,4,4")
        ann.click_and_submit("Shield")
        ann.wait_for_text("#feed", "Troll misses after all")

        ann.page.locator(".r-card").filter(has_text="Arno").click()
        ann.click_buttons("#dialog", "Add an action")
        ann.page.get_by_label("Name", exact=True).fill("Fire bolt")
        ann.page.get_by_label("To hit").fill("+7")
        ann.click_and_submit("Add an action", "#dialog")
        gm.click_and_submit("Approve")
        ann.wait_for_text("#buttons", "Fire bolt")
