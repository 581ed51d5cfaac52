"""Text that someone typed in the room is kept until it is recorded or cancelled."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser


def test_a_post_that_is_sent_offline_is_recorded_in_the_next_round(rb, browser):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script(
        "character add Wolfman --player Ann\ncharacter add Ogre --npc\n"
        "session start\nfight start Cellar Wolfman vs Ogre"
    )
    with open_room_with_users(browser, "Ann") as (_, ann):
        box = ann.page.get_by_label("Message or command")
        box.fill("I bar the door.")
        ann.page.reload()
        expect(box).to_have_value("I bar the door.")
        ann.page.route("**/api/commands", lambda route: route.abort())
        ann.click_buttons("#composer", "Send")
        ann.wait_for_text("#alarms", "Not confirmed.")
        expect(box).to_have_value("I bar the door.")
        ann.page.unroute("**/api/commands")
        rb.run_script("declare Wolfman,Ogre resist\nround --auto")
        ann.wait_for_text("#board", "Round 2")
        ann.click_buttons("#alarms", "Send again")
        ann.wait_for_text("#feed", "I bar the door.")
        expect(box).to_have_value("")


def test_a_form_reopens_with_its_unrecorded_text(duel_campaign, browser):
    roll_n = duel_campaign.run_json("roll d20 --by Leslie")["events"][-1]["n"]
    with open_room_with_users(browser, "Leslie") as (_, leslie):
        leslie.open_audit(roll_n)
        leslie.click_buttons("#dialog", "Dispute")
        leslie.fill_fields(What_is_wrong="It was cocked.")
        leslie.click_buttons("#dialog", "Close")
        leslie.open_audit(roll_n)
        leslie.click_buttons("#dialog", "Dispute")
        expect(leslie.page.get_by_label("What is wrong")).to_have_value("It was cocked.")
        leslie.click_buttons("#dialog", "Close")

        dice_input = leslie.page.locator("#form").get_by_label("Dice", exact=True)
        leslie.click_buttons("#buttons", "Roll dice")
        default_dice = dice_input.input_value()
        dice_input.fill("7d3+1")
        leslie.page.reload()
        leslie.click_buttons("#buttons", "Roll dice")
        expect(dice_input).to_have_value("7d3+1")
        leslie.click_and_submit("Roll dice")
        leslie.click_buttons("#buttons", "Roll dice")
        expect(dice_input).to_have_value(default_dice)
