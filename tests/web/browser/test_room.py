"""A session in the live room, in Chromium, with a GM on a laptop and two players on phones."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import (
    BrowserUser,
    create_bundled_room,
    create_context,
    open_room_with_users,
)
from tests.support.terminal import filter_by_type
from tests.support.witnesses import wait_for_offers

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>"


def restart_room(rb, room, users):
    """Stop `room`, add a note from the command line, restart it,
    and wait until `users` see the note.
    """
    room.stop()
    for user in users:
        user.wait_for_text("#connection", "reconnecting")
    rb.run_ok("note", MARKUP)
    room.start()
    for user in users:
        user.wait_for_text("#feed", MARKUP)


def dispute_and_uphold_roll(rb, player, gm, character_name):
    roll = [
        event
        for event in rb.run_json("log --type rolled")["events"]
        if event["who"] == character_name
    ][-1]
    player.dispute_event(roll["n"], "That looks too good")
    gm.click_buttons("#buttons", f"Rule on #{roll['n']}")
    gm.click_buttons("#form", "Let it stand")
    gm.fill_fields(Reason="The words were theirs")
    gm.click_and_submit("Rule on")
    player.wait_for_text("#alarms", f"The GM lets it stand. Ruling: #{roll['n']} stands")
    player.click_buttons("#alarms", "Dismiss")


def end_session_and_verify(rb, gm, players, output_directory):
    """End the session, and check the feeds, the downloads and the record.

    Return the rolls, and the text of the first player's receipts file.
    """
    gm.perform_action("End the session")
    events = rb.run_json("log")["events"]
    described_numbers = [
        event["n"] for event in events if event["type"] != "command" and event["told"]
    ]
    for user in (gm, *players):
        assert user.list_feed_numbers(described_numbers[-1]) == described_numbers
    players[0].download_file("Receipts alone", output_directory)
    players[0].download_file("Record alone", output_directory)
    assert rb.run_json("verify record.jsonl --receipts receipts.txt")["ok"]
    report = rb.run_json("verify")
    assert (report["ok"], report["sealed"], report["unproven"]) == (True, 0, 0)
    return filter_by_type(events, "rolled"), (output_directory / "receipts.txt").read_text()


def open_replay_and_recap(player):
    player.click_buttons("nav", "Past")
    for label in ("Fight 1", "Session 1"):
        with player.page.expect_popup() as popup_info:
            player.click_buttons("#dialog", label)
        expect(popup_info.value.locator("h1")).to_be_visible()
        assert "rb_" not in popup_info.value.url


def test_a_d100_exchange_with_a_dispute_and_a_restart(rb, browser, tmp_path):
    rb.run_ok("init Rooftops --system d100")
    rb.run_ok("character add Leslie primary=18 action=15 reaction=16 resistance=13 --player Ann")
    rb.run_ok("character add Russell --player Bob")
    with open_room_with_users(browser, "GM", "Ann", "Bob") as (room, gm, ann, bob):
        assert "#" not in ann.page.url
        ann.wait_for_text("#turn", "once the GM starts a session")
        gm.click_and_submit("Start the session")
        bob.wait_for_text("#seat", "session 1")
        expect(ann.page.locator("#room")).not_to_contain_text("once the GM starts a session")
        bob.perform_action("Roll stats")
        bob.click_buttons("#buttons", "Assign")
        lowest_score = rb.run_json("show Russell")["scores"][-1]
        bob.page.get_by_role("group", name="Primary").get_by_text(
            str(lowest_score), exact=True
        ).click()
        bob.click_and_submit("Assign")
        assert rb.run_json("show Russell")["primary"] == lowest_score
        gm.type_command("roll 1d17 --for ambush --secret")
        ann.wait_for_text("#feed", "in secret")
        ann.perform_action("Attack", "Russell", "Primary 18", odds="to succeed")
        restart_room(rb, room, (gm, ann, bob))
        bob.wait_for_text("#buttons", "to stop it")
        bob.click_and_submit("Reaction")
        bob.perform_action("Attack", "Leslie")
        ann.click_and_submit("Take the blow")
        ann.wait_for_text("#board", f"{rb.run_json('show Leslie')['health']}/200")
        dispute_and_uphold_roll(rb, bob, gm, "Leslie")
        rolls, receipts_text = end_session_and_verify(rb, gm, (ann, bob), tmp_path)
        open_replay_and_recap(bob)
        ann.wait_for_text("#feed", "1d17")
        expect(ann.page.locator("#feed")).not_to_contain_text("ambush")
    assert all(roll["words"] in receipts_text for roll in rolls if roll["who"] == "Leslie")
    assert all(roll["words"] not in receipts_text for roll in rolls if roll["who"] == "Russell")


def test_a_bgrade_round_with_an_undo(rb, browser, tmp_path):
    rb.run_ok("init Mill --system bgrade")
    # Among 21 dice, three must match: so Wolfman hits, and has a benefit to choose.
    rb.run_ok("character add Wolfman body=9 dex=10 sword=11 weapon=sword armour=hard --player Ann")
    rb.run_ok("character add Morgana template=occultist --player Bob")
    rb.run_ok("character add Ogre body=9 dex=1 weapon=club armour=hard --npc --count 2")
    with open_room_with_users(browser, "GM", "Ann", "Bob") as (_, gm, ann, bob):
        gm.type_command("fight start Cellar Wolfman Morgana Ogre")
        ann.perform_action("Attack", "Ogre 1", odds="100% to succeed")
        bob.perform_action("Cast", "Magic Missile", "Ogre 2", odds="to succeed")
        gm.click_and_submit("Defend")
        gm.type_command("declare Ogre resist")
        wait_for_offers(2)
        gm.click_and_submit("Roll the round")
        bob.wait_for_text(".order", "Wolfman")
        for player in (ann, bob):
            expect(player.page.locator("#feed .tag")).to_have_text(["✓ witnessed by you"] * 2)
        gm.wait_for_text("#feed", "witnessed")
        ann.perform_action("Pick")
        gm.page.get_by_role("button", name="Resolve", exact=True).click()
        ann.click_and_submit("Maneuver")
        bob.wait_for_text("#board", "Round 2")
        gm.type_command("condition add Morgana wet")
        gm.perform_action("Undo", odds="Morgana is now wet")
        bob.wait_for_text("#feed .struck", "Morgana is now wet")
        rolls, receipts_text = end_session_and_verify(rb, gm, (ann, bob), tmp_path)
    assert [(roll["who"], roll["words"] in receipts_text) for roll in rolls] == [
        ("Wolfman", True),
        ("Morgana", False),
    ]


def test_a_form_sends_its_action_and_values_and_the_box_sends_a_command(rb, browser, tmp_path):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script("character add Wolfman sword=3 --player Ann\ncharacter add Ogre --npc")
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        command_body = gm.type_command("session start")
        assert (command_body["command"], "action" in command_body) == ("session start", False)
        secret_body = gm.perform_action("Roll dice", "2d6", "Only me")
        assert secret_body["values"] == {"notation": ["2d6"], "secret": True}

        ann.wait_for_text("#seat", "session 1")
        ann.click_buttons("#buttons", "Check")
        ann.page.get_by_label("Difficulty").fill("hard")
        expect(ann.page.locator(".odds")).to_have_text("Difficulty: 'hard' is not a valid integer.")
        ann.click_buttons("#form", "Cancel")
        ann.click_buttons("#buttons", "Contest")
        ann.click_buttons("#form", "Sword 3")
        ann.page.get_by_label("Their skill").fill("brawl")
        form_body = ann.click_and_submit("Contest")
        assert (form_body["action"], "command" in form_body) == ("check", False)
        values = {"name": "Wolfman", "pool": ["body+sword"], "against": ["Ogre:body+brawl"]}
        assert form_body["values"] == values

        ann.page.locator("#feed .rolled button").first.click()
        expect(ann.page.locator(".audit p:not(.inner)").first).to_contain_text("Wolfman")
        expect(ann.page.locator(".audit .inner").first).to_contain_text("When: session 1")
        ann.click_buttons("#dialog", "Close")
        ann.download_file("Receipts alone", tmp_path)
    assert 'check {"name":"Wolfman",' in (tmp_path / "receipts.txt").read_text()


def test_the_page_raises_an_alarm_when_a_roll_is_lost_or_the_history_changes(
    duel_campaign, browser, tmp_path
):
    duel_campaign.run_ok("session start")
    with open_room_with_users(browser, "Leslie") as (room, leslie):
        duel_campaign.run_ok("backup earlier.rollbook")
        leslie.click_buttons("#buttons", "Roll dice")
        leslie.page.get_by_label("Dice", exact=True).fill("many")
        leslie.click_buttons("#form", "Roll dice")
        leslie.wait_for_text("#alarms", "Not recorded.")

        def drop_response(route):
            route.fetch()
            route.abort()

        leslie.page.route("**/api/commands", drop_response)
        leslie.click_buttons("#form", "1d20", "Roll dice")
        leslie.wait_for_text("#alarms", "Not confirmed.")
        leslie.page.unroute("**/api/commands")
        leslie.click_buttons("#alarms", "Send again")
        leslie.wait_for_text("#outcome", "Recorded")
        assert len(duel_campaign.run_json("log --type rolled")["events"]) == 1

        def use_other_words(route):
            route.continue_(post_data=route.request.post_data_json | {"words": "the GM's"})

        leslie.page.route("**/api/commands", use_other_words)
        leslie.click_buttons("#buttons", "Roll dice")
        leslie.click_buttons("#form", "Roll dice")
        leslie.wait_for_text("#alarms", "Your words were not used.")

        room.stop()
        shutil.copy("earlier.rollbook", "campaign.rollbook")
        duel_campaign.run_script("roll 1d4 --by Leslie\n" * 3)
        room.start()
        leslie.wait_for_text("#alarms", "The history has changed.")
        expect(leslie.page.locator("#feed")).not_to_contain_text("1d20")
        leslie.page.reload()
        leslie.click_buttons("#alarm-history", "Dismiss")
        leslie.wait_for_text("#open-receipts", "Not sound")
        leslie.page.locator("#open-receipts").click()
        leslie.click_buttons("#dialog", "The GM has explained it")
        leslie.wait_for_text("#open-receipts", "!")
        leslie.click_buttons("#dialog", "Close")
        leslie.download_file("Receipts alone", tmp_path)
        assert duel_campaign("verify --receipts receipts.txt").status == 0
        receipts_path = tmp_path / "receipts.txt"  # As the file says, a colon restores a receipt.
        receipts_path.write_text(receipts_path.read_text().replace(" was ", ":"))
        assert duel_campaign("verify --receipts receipts.txt").status == 1

        duel_campaign.run_ok("serve --revoke Leslie")
        leslie.wait_for_text("#welcome", "revoked")


def test_the_page_reports_a_missing_ledger_and_resumes_when_it_is_restored(duel_campaign, browser):
    with create_bundled_room("--player", "Ann") as room, create_context(browser) as context:
        ann = BrowserUser(context, room.links["Ann"])
        shutil.move("campaign.rollbook", "elsewhere")
        ann.wait_for_text("#notice", "moved or replaced")
        ann.page.reload()
        ann.wait_for_text("#notice", "moved or replaced")
        shutil.move("elsewhere", "campaign.rollbook")
        ann.wait_for_text("#connection", "live")
        expect(ann.page.locator("#notice")).to_be_hidden()


def test_the_box_completes_commands_and_the_feed_draws_dice_and_keeps_spaces(
    duel_campaign, browser
):
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.type_command("roll 2d6 --by Leslie --dice 3,4")
        expect(gm.page.locator(".rolled .gist")).to_have_text("Leslie rolls 2d6")
        expect(gm.page.locator(".rolled .r-dice")).to_have_text("34")
        expect(gm.page.locator(".rolled .total")).to_have_text("7")
        gm.type_command('note "wide   gap"')
        assert gm.page.locator(".noted .gist").text_content() == "wide   gap"

        box = gm.page.get_by_label("Message or command")
        box.fill("/hurt Les")
        gm.click_buttons("#hints", "Leslie")
        expect(box).to_have_value("/hurt Leslie ")
        box.fill("/help hurt")
        box.press("Enter")
        gm.wait_for_text("#dialog", "hurt NAME")


def test_the_room_needs_no_secure_context_storage_or_api_that_old_safaris_lack(
    duel_campaign, browser
):
    """Loopback is always a secure context, so the test deletes the APIs that require one."""
    duel_campaign.run_ok("session start")
    with (
        create_bundled_room() as room,
        create_context(browser) as gm_context,
        create_context(browser) as player_context,
    ):
        for context in (gm_context, player_context):
            context.add_init_script(
                """
                delete AbortSignal.any;
                delete AbortSignal.timeout;
                delete Crypto.prototype.subtle;
                delete Crypto.prototype.randomUUID;
                delete Navigator.prototype.clipboard;
                for (const area of ["localStorage", "sessionStorage"]) {
                  const get = () => { throw new DOMException("Denied", "SecurityError") };
                  Object.defineProperty(window, area, { get });
                }
                """
            )
        gm = BrowserUser(gm_context, room.links["GM"])
        leslie = BrowserUser(player_context, room.links["Leslie"])
        leslie.page.reload()
        leslie.perform_action("Roll dice")
        leslie.wait_for_text("#feed", "your words alone")
        gm.click_buttons("nav", "Invite")
        gm.click_buttons("#dialog", "Copy")
        assert "#rb_" in gm.page.evaluate("() => getSelection().toString()")
        assert gm.errors == leslie.errors == []


def test_stored_evidence_from_release_1_is_read_and_corrupt_evidence_is_reported(
    duel_campaign, browser
):
    sent_commands = [
        {"id": "1", "command": "roll 1d6", "at": "2026-01-01", "fate": "recorded at 9:ab"},
        {"id": "2", "command": "roll 1d6", "at": "2026-01-01", "fate": "NOT RECORDED: No."},
    ]
    with open_room_with_users(browser, "Leslie") as (room, leslie):
        key = f"kept:{room.create_client('Leslie').get_json('/api/room')['campaign_id']}"
        set_item_js = "([key, text]) => localStorage.setItem(key, text)"
        evidence = {"held": {}, "differing": [], "heeded": 0, "sent": sent_commands}
        leslie.page.evaluate(set_item_js, [key, json.dumps(evidence)])
        leslie.click_buttons("nav", "Dice")
        leslie.wait_for_text("#dialog", "1 recorded, 1 not")
        leslie.wait_for_text("#dialog", "has just checked")
        leslie.page.evaluate(set_item_js, [key, "{"])
        leslie.page.reload()
        leslie.wait_for_text("#alarms", "Your earlier receipts are lost.")
        leslie.wait_for_text("#connection", "live")


def test_the_page_reports_stale_buttons_and_its_own_bugs(duel_campaign, browser):
    refusal = {"error": {"code": "too-many", "message": "Too many requests."}}
    with create_bundled_room() as room, create_context(browser) as context:
        leslie = BrowserUser(context, room.links["Leslie"])
        leslie.page.route("**/api/controls*", lambda route: route.fulfill(status=429, json=refusal))
        duel_campaign.run_ok("session start")
        leslie.wait_for_text("#alarms", "Your buttons may be out of date. Too many requests.")
        leslie.page.unroute("**/api/controls*")
        duel_campaign.run_ok("hurt Leslie 5")
        expect(leslie.page.locator("#alarms")).to_be_empty()
        assert (leslie.errors, room.log) == ([], "")

        leslie.page.route("**/api/events*", lambda route: route.fulfill(json={}))
        leslie.page.reload()
        leslie.wait_for_text("#alarms", "This page has failed.")
        leslie.wait_for_text("#alarms", "TypeError")
