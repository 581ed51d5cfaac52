"""A d20 fight by the room's buttons, on phones."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.terminal import filter_by_type

pytestmark = pytest.mark.browser


@pytest.fixture
def cave_fight(rb):
    rb.run_ok("init Cave --preset d20")
    rb.run_script(
        "character add Pip hp=33 ac=15 dex=4 hit=1d20+7 bow=1d6+@dex sneak=3d6 --player Pip\n"
        "character add Orc hp=900 ac=1 dex=1 --npc --count 2\n"
        "fight start Cave Pip vs Orc\ninitiative Pip=20 Orc=5"
    )
    return rb


def test_an_attack_form_adds_advantage_and_extra_dice_and_drops_a_fallen_target(
    cave_fight, browser
):
    cave_fight.run_ok("rule foe-numbers=open")
    with open_room_with_users(browser, "Pip") as (_, pip):
        pip.click_buttons("#buttons", "Attack")
        pip.page.get_by_text("More", exact=True).click()
        pip.page.get_by_label("To hit: add").fill("1d4")
        pip.click_buttons("#form", "Orc 1", "Advantage")
        pip.page.get_by_role("group", name="Add to the damage").get_by_text("Sneak").click()
        pip.wait_for_text(".odds", "to succeed")
        sent_values = pip.click_and_submit("Attack")["values"]

        cave_fight.run_script("hurt Orc1 900\ngive Pip rope")
        pip.wait_for_text("#buttons", "Hand over")  # The buttons are now up to date.
        pip.click_buttons("#buttons", "Attack")
        target = pip.page.get_by_role("group", name="Target")
        expect(target.get_by_role("button", pressed=True)).to_have_text("Orc 2")
    assert (sent_values["hit"], sent_values["damage"]) == (["hit+1d4 adv"], ["bow+sneak"])
    assert (
        filter_by_type(cave_fight.run_json("log")["events"], "rolled")[0]["formula"]
        == "2d20kh1+7+1d4"
    )


def test_the_gm_damages_several_targets_with_a_save_and_one_by_a_players_roll(cave_fight, browser):
    roll_n = filter_by_type(
        cave_fight.run_json("roll sneak --by Pip --dice 1,2,4")["events"], "rolled"
    )[0]["n"]
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("#buttons", "Hurt")
        gm.click_buttons("#form", "Orc 1")
        gm.page.get_by_role("group", name="And also").get_by_text("Orc 2").click()
        gm.page.get_by_label("Amount").fill("21")
        gm.page.get_by_text("More", exact=True).click()
        gm.page.get_by_label("Save for half").fill("dex")
        gm.page.get_by_label("Save's number").fill("2")
        gm.click_and_submit("Hurt")

        gm.open_audit(roll_n)
        gm.click_buttons("#dialog", "Hurt by this 7", "Orc 2")
        gm.click_and_submit("Hurt by this 7", selector="#dialog")
        gm.wait_for_text("#feed", "Orc 2 takes 7 damage from Pip")
    assert [
        event["amount"] for event in filter_by_type(cave_fight.run_json("log")["events"], "damaged")
    ] == [10, 10, 7]
