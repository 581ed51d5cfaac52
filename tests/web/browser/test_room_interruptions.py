"""The room when the state changes during a user's input, or the network or browser is limited."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import (
    BrowserUser,
    create_bundled_room,
    create_context,
    open_room_with_users,
)
from tests.support.witnesses import wait_for_offers

pytestmark = pytest.mark.browser


@pytest.fixture
def cellar_fight(rb):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script(
        "character add Wolfman faith=2 caster=yes weapon=sword,dagger --player Ann\n"
        "character add Ogre --npc --count 2\n"
        "session start\nfight start Cellar Wolfman vs Ogre"
    )
    return rb


def locate_selected_option(user, group):
    return user.page.get_by_role("group", name=group, exact=True).get_by_role(
        "button", pressed=True
    )


def drop_response(route):
    route.fetch()
    route.abort()


def test_repeating_an_action_after_a_lost_response_does_not_record_it_twice(duel_campaign, browser):
    duel_campaign.run_ok("session start")
    with open_room_with_users(browser, "Leslie") as (_, leslie):
        leslie.page.route("**/api/commands", drop_response)
        leslie.click_buttons("#buttons", "Roll dice")
        leslie.click_buttons("#form", "Roll dice")
        leslie.wait_for_text("#alarms", "Not confirmed.")
        leslie.page.unroute("**/api/commands")
        leslie.perform_action("Roll dice")
    assert len(duel_campaign.run_json("log --type rolled")["events"]) == 1


def test_a_late_retry_is_refused_in_the_next_round(cellar_fight, browser):
    with open_room_with_users(browser, "Ann") as (_, ann):
        ann.page.route("**/api/commands", lambda route: route.abort())
        ann.click_buttons("#buttons", "Defend")
        ann.wait_for_text("#alarms", "Not confirmed.")
        ann.page.unroute("**/api/commands")
        cellar_fight.run_script("declare Wolfman,Ogre resist\nround --auto")
        ann.wait_for_text("#board", "Round 2")
        ann.click_buttons("#alarms", "Send again")
        ann.wait_for_text("#alarms", "Not recorded. The game has changed")
        ann.wait_for_text("#turn", "Your turn")


def test_forms_open_with_likely_defaults_and_report_when_those_become_unavailable(
    cellar_fight, browser
):
    with open_room_with_users(browser, "Ann") as (_, ann):
        ann.click_buttons("#buttons", "Pray")
        ann.click_buttons("#form", "Bless")
        expect(locate_selected_option(ann, "On")).to_have_text("Wolfman")
        ann.page.keyboard.press("Escape")
        expect(ann.page.locator("#buttons :focus")).to_have_text("Pray")
        ann.click_buttons("#buttons", "Cast")
        ann.click_buttons("#form", "Magic Missile")
        expect(locate_selected_option(ann, "On")).to_have_text("Ogre 1")
        ann.click_buttons("#form", "Cancel")

        cellar_fight.run_script("equip Wolfman dagger\ngive Wolfman rope")
        ann.wait_for_text("#buttons", "Hand over")  # The buttons are now up to date.
        ann.click_buttons("#buttons", "Attack")
        expect(locate_selected_option(ann, "With")).to_have_text("Dagger")
        cellar_fight.run_ok("kill Ogre1")
        ann.wait_for_text(".odds", "Ogre 1 is no longer a choice.")
        expect(locate_selected_option(ann, "Target")).to_have_count(0)
        cellar_fight.run_script("declare Wolfman,Ogre2 resist\nround")
        ann.wait_for_text("#outcome", "“Attack” was closed and not sent")


def test_an_open_sheet_updates_live_and_a_seat_limits_sheets_and_replays(cellar_fight, browser):
    with open_room_with_users(browser, "Ann") as (room, ann), create_context(browser) as context:
        ann.click_buttons("#board", "Wolfman’s sheet")
        ann.wait_for_text("#dialog", "Body")
        cellar_fight.run_ok("condition add Wolfman soaked")
        ann.wait_for_text("#dialog", "soaked")
        ann.click_buttons("#dialog", "Close")
        ann.click_buttons("#board", "Ogre 1’s sheet")
        ann.wait_for_text("#dialog", "you see only what shows")
        expect(ann.page.locator("#dialog")).not_to_contain_text("Body")

        ann.page.goto(f"{room.url}/fights/1")
        ann.wait_for_text("h1", "Cellar")
        anonymous = BrowserUser(context, f"{room.url}/fights/1", is_seated=False)
        anonymous.wait_for_text("body", "This browser has no seat at the table")


def test_damage_is_styled_by_seat_and_the_heroes_keep_their_colour_in_an_ambush(
    duel_campaign, browser
):
    duel_campaign.run_script(
        "character add Troll primary=20 action=12 reaction=9 resistance=9 --npc"
    )
    with open_room_with_users(browser, "Leslie", "Russell") as (_, leslie, russell):
        duel_campaign.run_ok("attack Troll Leslie --dice 1,100")
        expect(leslie.page.locator("#cast .side-1")).to_contain_text(["Leslie", "Russell"])
        expect(leslie.page.locator("#cast .side-2")).to_contain_text("Troll")

        duel_campaign.run_script("fight end\nattack Russell Leslie --dice 90,75,20")
        expect(leslie.page.locator("#feed .damaged.bad-news")).to_be_visible()
        expect(russell.page.locator("#feed .damaged.good-news")).to_be_visible()


def test_an_old_roll_can_be_found_and_given_a_what_if(duel_campaign, browser):
    duel_campaign.run_script("attack Russell Leslie --dice 90,75,20\n" + "time 1m\n" * 150)
    with open_room_with_users(browser, "Leslie") as (_, leslie):
        leslie.page.route("**/api/events*", lambda route: route.abort())
        leslie.click_buttons("#feed-pane", "Show earlier")
        leslie.wait_for_text("#dialog", "The room is not answering.")
        leslie.click_buttons("#dialog", "Close")
        leslie.click_buttons("nav", "Find")
        leslie.click_buttons("#dialog", "Against me")
        expect(leslie.page.locator("#dialog li.action")).to_have_count(1)
        leslie.click_buttons("#dialog", "Audit #", "What if")
        leslie.fill_fields(Other_faces="1")
        leslie.click_buttons("#dialog", "Show me")
        leslie.wait_for_text("#dialog [role=status]", "200")


def test_many_tabs_leave_a_connection_to_roll_with_and_the_gm_keeps_their_seat(
    duel_campaign, browser
):
    duel_campaign.run_ok("session start")
    with create_bundled_room() as room, create_context(browser) as context:
        first = BrowserUser(context, room.links["GM"])
        *_, last = (BrowserUser(context, room.links["Leslie"]) for _ in range(6))
        last.perform_action("Roll dice")
        first.wait_for_text("#connection", "paused")
        first.click_buttons("#notice", "Use this one")
        first.wait_for_text("#feed", "Leslie rolls")
        BrowserUser(context, room.url).wait_for_text("#seat", "GM")


def test_an_open_character_form_survives_the_start_of_the_session(rb, browser):
    rb.run_ok("init Mill --system bgrade")
    with create_bundled_room("--player", "Ann") as room, create_context(browser) as context:
        ann = BrowserUser(context, room.links["Ann"])
        ann.click_buttons("#buttons", "Make a character")
        ann.fill_fields(Your_character="Nell")
        rb.run_ok("session start")
        ann.wait_for_text("#seat", "session 1")
        ann.click_and_submit("Make a character")
    assert rb.run_json("show Nell")["player"] == "Ann"


def test_a_round_is_witnessed_though_one_pool_is_physical(cellar_fight, browser):
    cellar_fight.run_script("character set Ogre1 dice=table\ndeclare Wolfman attack Ogre1")
    cellar_fight.run_script("declare Ogre1 check body\ndeclare Ogre2 resist")
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        wait_for_offers(1)
        gm.click_buttons("#buttons", "Roll the round")
        gm.fill_fields(Ogre_1="12")
        gm.click_and_submit("Roll the round")
        ann.wait_for_text("#feed", "✓ witnessed by you")
        ann.click_buttons("nav", "Dice")
        ann.wait_for_text("#dialog", "No fault found")
    assert cellar_fight.run_json("verify")["ok"]
