"""The room's forms keep each roll with its owner, and its cards tag departures from the sheet."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.terminal import filter_by_type

pytestmark = pytest.mark.browser


@pytest.fixture
def cave_fight(rb):
    rb.run_ok("init Cave --preset d20")
    rb.run_script("""
        character add Thorn hp=20 ac=15 cure=1d8+3 --player Ann
        character add Osric hp=20 ac=15 cure=1d8+3 --player Joe
        character add Vera hp=20 ac=15 hit=5 longbow=1d8 greatsword=2d6 --player Kit
        character set Vera greatsword-hit=1d20+7
        character add Ogre hp=900 ac=11 --npc
        fight start Cave Thorn Osric Vera vs Ogre
        hurt Vera 15
    """)
    return rb


def test_a_suggested_cure_is_recorded_for_its_owner(cave_fight, browser):
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("#buttons", "Heal")
        gm.page.get_by_role("group", name="Who").get_by_text("Vera").click()
        gm.click_buttons("#form", "Osric: Cure 1d8+3")
        gm.click_and_submit("Heal")
        gm.wait_for_text("#feed", "thanks to Osric")


def test_a_weapon_uses_its_own_roll_to_hit(cave_fight, browser):
    with open_room_with_users(browser, "Kit") as (_, kit):
        kit.perform_action("Attack", "Greatsword 2d6")
        kit.perform_action("Attack", "Longbow 1d8")
        kit.wait_for_text("#feed", "with longbow")
    rolls = filter_by_type(cave_fight.run_json("log")["events"], "rolled")
    assert [roll["label"] for roll in rolls if roll["purpose"] == "attack"] == [
        "greatsword-hit",
        "hit",
    ]


def test_a_card_tags_a_departure_from_the_sheet(cave_fight, browser):
    with open_room_with_users(browser, "Ann") as (_, ann):
        cave_fight.run_ok("attack Vera Ogre --hit 1d20+100 --damage 99 --dice 9 --as Kit")
        expect(ann.page.locator("#feed > li").last.locator(".departures .tag")).to_have_text(
            ["roll to hit set by hand: 1d20+100", "damage set by hand: 99"]
        )
