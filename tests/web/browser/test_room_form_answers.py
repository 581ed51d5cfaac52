"""A form in the room keeps the user's answers, and a card shows the dice of its result."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser


def get_chosen_chip(user, label):
    return user.page.get_by_role("group", name=label, exact=True).locator("[aria-pressed=true]")


def test_bgrade_forms_keep_their_answers_and_a_card_lights_its_set(rb, browser):
    rb.create_campaign("Crypt --system bgrade")
    rb.run_setup_script("""
        character add Hero body=3 dex=4 sword=2 faith=2 caster=yes weapon=sword --player Ann
        character set Hero hammer=sword flaw=vain
        character add Ghoul body=3 --npc
        character add Imp body=3 --npc
        fight start Crypt Hero vs Ghoul Imp
    """)
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        ann.click_buttons("#buttons", "Pray")
        ann.click_buttons("#form", "Imp", "Faith Healing (Focus")
        expect(get_chosen_chip(ann, "On")).to_have_text("Imp")
        ann.click_buttons("#form", "Cancel")

        ann.click_buttons("#buttons", "Cast")
        ann.click_buttons("#form", "Magic Missile", "Imp", "Cancel")
        gm.click_buttons("#buttons", "Hurt")
        gm.click_buttons("#form", "Imp")
        gm.wait_for_text(".odds", "Still needed: Shock or Wounds")
        gm.fill_fields(Wounds="4")
        with ann.page.expect_response("**/api/controls*"):
            gm.click_and_submit("Hurt")
        ann.click_buttons("#buttons", "Cast")
        expect(get_chosen_chip(ann, "On")).to_have_text("Ghoul")

        rb.run_script("declare Hero attack Ghoul\nround --dice Hero=99221\nresolve --auto")
        dice = ann.page.locator("#feed .is-outcome .r-group")
        expect(dice).to_have_text(["99", "9", "1", "22"])
        expect(dice).to_contain_class(["set", "free", "loose", "loose"])


def test_a_defence_closes_when_its_attack_is_answered(rb, browser):
    rb.create_campaign("Alley --system d100")
    rb.run_setup_script("""
        character add Hero action=15 reaction=16 resistance=13 --player Ann
        character add Mira action=11 reaction=15 resistance=12
        character add Thug action=9 reaction=9 resistance=9 --npc
        fight start Alley Hero Mira vs Thug
        attack Thug Mira --wait --dice 11
        attack Thug Mira --wait --dice 21
    """)
    with open_room_with_users(browser, "Ann") as (_, ann):
        ann.click_buttons("#buttons", "Defend Mira")
        rb.run_ok("defend Mira --dice 99")
        ann.wait_for_text("#outcome", "“Defend Mira” was closed and not sent")
        rb.run_script("defend Mira --dice 99\nattack Hero Mira --dice 90,1,1\nhurt Hero 211")
        expect(ann.page.locator("#feed .is-harm")).to_contain_class(["bad-news", "bad-news"])
        ann.wait_for_text("#turn", "Hero is unconscious")
