"""Ruling, applying and amending in the live room, on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import PHONE_VIEWPORT, open_room_with_users
from tests.support.terminal import filter_by_type

pytestmark = pytest.mark.browser


@pytest.fixture
def wound_and_dispute(duel_campaign):
    """Return the numbers of a wound that leaves Leslie 123 Health, and of her dispute of it."""
    events = duel_campaign.run_json("attack Russell Leslie --with primary --dice 90,75,20")[
        "events"
    ]
    wound_n = filter_by_type(events, "damaged")[0]["n"]
    return wound_n, duel_campaign.run_json(f"dispute {wound_n} cocked --as Leslie")["events"][-1][
        "n"
    ]


def test_tapping_a_dispute_lets_the_gm_rule_and_overturning_applies(
    duel_campaign, wound_and_dispute, browser
):
    with open_room_with_users(browser, "GM", "Leslie") as (_, gm, leslie):
        gm.page.set_viewport_size(PHONE_VIEWPORT)
        leslie.open_audit(wound_and_dispute[1])
        expect(leslie.page.locator("#dialog")).not_to_contain_text("Rule on")
        gm.open_audit(wound_and_dispute[1])
        gm.click_buttons("#dialog", "Rule on", "Overturn")
        gm.page.get_by_label("Reason").fill("it was a 10")
        gm.page.get_by_label("The right faces").fill("10")
        gm.wait_for_text("#dialog .odds", "Applying it does this")
        gm.wait_for_text("#dialog .odds", "200")
        gm.click_buttons("#dialog", "Rule on")
        leslie.wait_for_text("#feed", "Correction:")
        leslie.wait_for_text("#alarms", "The GM agrees with you.")
        leslie.wait_for_text(f'#feed .void[data-n="{wound_and_dispute[0]}"]', "overturned")
        expect(gm.page.locator("#dialog")).to_be_hidden()
        expect(gm.page.locator("#buttons")).not_to_contain_text("Rule on")
        expect(gm.page.locator("#buttons")).not_to_contain_text("Apply")
    assert duel_campaign.run_json("show Leslie")["health"] == 200


def test_a_ruling_needs_a_verdict_and_is_applied_later_from_the_buttons_or_the_feed(
    duel_campaign, wound_and_dispute, browser
):
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.page.set_viewport_size(PHONE_VIEWPORT)
        gm.click_buttons("#buttons", "Rule on")
        gm.page.get_by_label("Reason").fill("it was a 10")
        gm.wait_for_text(".odds", "Still needed: Verdict")
        gm.click_buttons("#form", "Overturn")
        gm.page.get_by_label("The right faces").fill("10")
        gm.page.get_by_role("group", name="Put the sheets right").get_by_text("No").click()
        gm.click_and_submit("Rule on")
        gm.wait_for_text("#buttons", "not yet put right")
        assert duel_campaign.run_json("show Leslie")["health"] == 123
        gm.perform_action("Apply the ruling")
        assert duel_campaign.run_json("show Leslie")["health"] == 200
        expect(gm.page.locator("#buttons")).not_to_contain_text("Apply")
        duel_campaign.run_ok("undo")
        gm.wait_for_text("#buttons", "Apply the ruling")
        duel_campaign.run_ok("session end")
        expect(gm.page.locator("#buttons")).not_to_contain_text("Apply")
        gm.open_audit(duel_campaign.run_json("log --type ruled")["events"][0]["n"])
        gm.click_buttons("#dialog", "Apply the ruling")
        gm.click_and_submit("Apply the ruling", selector="#dialog")
        expect(gm.page.locator("#dialog")).to_be_hidden()
    assert duel_campaign.run_json("show Leslie")["health"] == 200


def test_the_feed_marks_a_corrected_roll_and_the_amend_box_keeps_the_current_text(
    duel_campaign, wound_and_dispute, browser
):
    roll_n = duel_campaign.run_json("log --type rolled")["events"][0]["n"]
    n = duel_campaign.run_json("post --as Leslie", "Helo")["events"][-1]["n"]
    duel_campaign.run_ok(f"amend {n} --as Leslie", "Hello, <b>Russell</b>.\nAre you in?")
    with open_room_with_users(browser, "Leslie") as (_, leslie):
        duel_campaign.run_ok(f"correct {roll_n} --dice 10 --reason cocked")
        leslie.wait_for_text(f'#feed [data-n="{roll_n}"]', "counts as 10")
        leslie.wait_for_text(f'#feed [data-n="{wound_and_dispute[0]}"]', "before the correction")

        leslie.open_audit(n)
        leslie.click_buttons("#dialog", "Reword")
        box = leslie.page.get_by_label("What should it say?")
        expect(box).to_have_value("Hello, <b>Russell</b>.\nAre you in?")
        box.fill("Hello.\nAre you out?")
        leslie.click_buttons("#dialog", "Reword")
        leslie.wait_for_text("#feed", "Are you out?")
    assert (
        duel_campaign.run_json("log --type amended")["events"][-1]["text"] == "Hello.\nAre you out?"
    )


def test_a_ruling_on_damage_starts_on_the_damage_roll_and_offers_the_others(rb, browser):
    rb.run_ok("init Bridge --system freeform --preset d20")
    events = rb.run_script(
        "character add Vera hp=20/30 ac=15 --player Pat\n"
        "character add Troll hp=60 ac=12 hit=1d20+7 damage=1d6+1 --npc\n"
        "attack Troll Vera --dice 15,6"
    )
    rb.run_ok("dispute", filter_by_type(events, "damaged")[0]["n"], "the d6 was a 1", "--as", "Pat")
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.page.set_viewport_size(PHONE_VIEWPORT)
        gm.click_buttons("#actions", "Rule on", "Overturn")
        rolls = gm.page.get_by_role("group", name="Which roll")
        expect(rolls).to_contain_text("Troll's attack (1d20+7): 15")
        expect(rolls.get_by_role("button", pressed=True)).to_contain_text("damage (1d6+1): 6")
        gm.page.get_by_label("Reason").fill("it was a 1")
        gm.page.get_by_label("The right faces").fill("1 4")
        gm.wait_for_text(".odds", "Give 1 face")
        gm.page.get_by_label("The right faces").fill("1")
        gm.wait_for_text(".odds", "from 13 to 18")
        gm.click_and_submit("Rule on")
        gm.wait_for_text("#feed", "Correction:")
    assert rb.run_json("show Vera")["meters"]["hp"]["value"] == 18
