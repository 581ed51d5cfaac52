"""Sessions played with buttons only, from the setup page to the recap."""

import socket

import pytest
from playwright.sync_api import expect

from tests.conftest import skip_unavailable
from tests.support.browser_users import (
    LAPTOP_VIEWPORT,
    PHONE_VIEWPORT,
    BrowserUser,
    create_bundled_room,
    create_context,
    open_room_with_users,
)
from tests.support.room_patches import bundle_room_script
from tests.support.served_room import SetupServer
from tests.support.terminal import PROGRAM, ROOT

pytestmark = pytest.mark.browser

AXE_SCRIPT_PATH = ROOT / "node_modules/axe-core/axe.min.js"
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
RUN_AXE_JS = """async ([selector, options]) =>
  (await axe.run(selector, { ...options, resultTypes: ["violations"] })).violations"""


def join_room(context, link, name):
    user = BrowserUser(context, link, is_seated=False)
    user.fill_fields(Your_name=name)
    user.click_buttons("#welcome", "Join")
    user.wait_for_text("#seat", name)
    return user


def get_join_link(gm):
    gm.click_buttons("nav", "Invite")
    link = gm.page.get_by_label("The table’s link", exact=True).input_value()
    gm.click_buttons("#dialog", "Close")
    return link


def fits_viewport(user):
    return user.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_an_empty_directory_to_a_recap_on_phones(rb, browser):
    """This runs the program as it is installed: a new interpreter, no patches, and animations."""
    with (
        SetupServer(program=PROGRAM) as room,
        browser.new_context(viewport=PHONE_VIEWPORT) as gm_context,
        browser.new_context(viewport=PHONE_VIEWPORT) as player_context,
    ):
        gm = BrowserUser(gm_context, room.links["GM"], is_seated=False)
        gm.fill_fields(Its_name="The Keep")
        gm.click_buttons("form", "Make the campaign")
        gm.wait_for_text("#campaign", "The Keep")
        ann = join_room(player_context, get_join_link(gm), "Ann")
        ann.click_and_submit("Play Vera")
        expect(ann.page.locator("#board")).not_to_contain_text("Ogre")
        gm.click_and_submit("Start the session")
        gm.click_buttons("#buttons", "Start a fight")
        for unclaimed_name in ("Pip", "Mira", "Osric"):
            gm.page.get_by_role("group", name="Who fights").get_by_text(unclaimed_name).click()
        gm.page.get_by_role("group", name="Against").get_by_text("Ogre").click()
        gm.click_and_submit("Start a fight")
        ann.wait_for_text("#board", "Ogre")
        gm.click_buttons("#buttons", "Type initiative")
        gm.fill_fields(Vera="20", Ogre="1")
        gm.click_and_submit("Type initiative")

        ann.wait_for_text("#turn", "Your turn: Vera")
        expect(ann.page).to_have_title("● Your turn · The Keep · Ann")
        gm.wait_for_text("#turn", "Waiting for Vera")
        ann.perform_action("Attack")  # A concealed foe has no odds to show.
        expect(gm.page.locator("#feed li.action").last.locator(".r-dice").first).to_be_visible()
        ann.fill_fields(Message_or_command="For the <b>Keep</b>!")
        ann.click_and_submit("Send", selector="#composer")
        gm.wait_for_text("#feed li.post", "For the <b>Keep</b>!")
        ann.click_and_submit("End my turn")
        gm.wait_for_text("#turn", "Your turn: Ogre")
        gm.perform_action("End the fight")
        gm.page.get_by_text("Campaign", exact=True).click()
        gm.perform_action("End the session")

        with ann.page.expect_popup() as popup_info:
            ann.click_buttons("#turn", "Read the recap")
        expect(popup_info.value.locator("body")).to_contain_text("Vera")
        assert (fits_viewport(gm), fits_viewport(ann)) == (True, True)
        gm.page.set_viewport_size(LAPTOP_VIEWPORT)
        assert fits_viewport(gm)
        assert (gm.errors, ann.errors, room.log) == ([], [], "")
    assert rb.run_json("verify")["ok"]


def test_a_player_joins_and_witnesses_outside_a_secure_context(duel_campaign, browser):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    duel_campaign.run_ok("session start")
    with (
        create_bundled_room("--url", f"http://table.test:{port}", port=port) as room,
        create_context(browser) as gm_context,
        create_context(browser, PHONE_VIEWPORT) as player_context,
    ):
        gm = BrowserUser(gm_context, room.links["GM"])
        ann = join_room(player_context, get_join_link(gm), "Ann")
        assert ann.page.evaluate("isSecureContext") is False
        ann.click_buttons("#buttons", "Roll up a character")
        ann.fill_fields(Your_character="Nell")
        ann.click_and_submit("Roll up a character")
        ann.click_buttons("#buttons", "Assign")
        ann.fill_fields(Name_of_the_primary="Frost")
        expect(ann.page.get_by_label("Name of the primary")).to_be_in_viewport(ratio=1)
        ann.click_and_submit("Assign")
        ann.perform_action("Check", "Frost")
        ann.wait_for_text("#feed li.action >> nth=-1", "✓ witnessed by you")
        assert gm.errors == ann.errors == []


def test_a_penance_restores_a_failed_prayer(rb, browser):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script(
        "character add Nun faith=2 --player Ann\nsession start\npray Nun Bless --dice 1,2,3,4"
    )
    with open_room_with_users(browser, "GM", "Ann") as (_, gm, ann):
        ann.perform_action("Penance for Bless", "Meditation")
        finish_button = gm.page.get_by_role("button", name="Finish Nun's meditation")
        expect(finish_button).to_be_disabled()
        expect(finish_button).to_contain_text("It needs")
        gm.perform_action("Pass time", "An hour")
        gm.wait_for_text("#buttons", "Nun has done penance for Bless")
        gm.click_and_submit("Finish Nun's meditation")
        ann.wait_for_text("#feed li >> nth=-1", "Bless")
        ann.perform_action("Pray", "Bless")


def list_serious_violations(user, selector="html"):
    """Check `selector` with every axe rule in the light scheme, and its colours in the dark one."""
    if not user.page.evaluate("'axe' in window"):
        user.page.evaluate(AXE_SCRIPT_PATH.read_text())
    violations = []
    for scheme, options in (("dark", {"runOnly": COLOUR_RULES}), ("light", {})):
        user.page.emulate_media(color_scheme=scheme)
        violations += user.page.evaluate(RUN_AXE_JS, [selector, options])
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def test_axe_finds_no_serious_accessibility_violations(rb, browser):
    if not AXE_SCRIPT_PATH.exists():
        skip_unavailable("axe-core is not installed: it needs npm")
    with (
        SetupServer(patches=[bundle_room_script]) as room,
        create_context(browser) as gm_context,
        create_context(browser, PHONE_VIEWPORT) as player_context,
    ):
        gm = BrowserUser(gm_context, room.links["GM"], is_seated=False)
        violations = list_serious_violations(gm)
        gm.fill_fields(Its_name="The Keep")
        gm.click_buttons("form", "Make the campaign")
        gm.wait_for_text("#campaign", "The Keep")
        ann = BrowserUser(player_context, link := get_join_link(gm), is_seated=False)
        ann.wait_for_text("#welcome", "The Keep")
        violations += list_serious_violations(ann)
        ann = join_room(player_context, link, "Ann")
        ann.click_and_submit("Play Vera")
        rb.run_script(
            "session start\nscene The gate\npost Who goes there\npost A friend --by Vera\n"
            "fight start Gate Vera Pip vs Ogre\ninitiative Vera=20 Pip=9 Ogre=1\n"
            "attack Ogre Pip --damage 99 --dice 19\nattack Vera Ogre --dice 2\nundo\n"
            "attack Vera Ogre --damage 3 --dice 19"
        )
        ann.dispute_event(rb.run_json("log --type rolled")["events"][0]["n"], "Cocked")
        gm.wait_for_text("#buttons", "Rule on")
        for user, labels_by_selector in (
            (gm, {"nav": ("Invite", "Files"), "#buttons": ("Rule on", "Add a foe")}),
            (
                ann,
                {
                    "nav": ("Find", "Past", "Dice", "Me"),
                    "#buttons": ("Attack",),
                    "#board": ("Vera’s sheet",),
                    "#feed": ("Audit #",),
                },
            ),
        ):
            violations += list_serious_violations(user)
            for selector, labels in labels_by_selector.items():
                for label in labels:
                    user.click_buttons(selector, label)
                    expect(user.page.get_by_text("One moment…")).to_have_count(0)
                    expect(user.page.locator(".stale")).to_have_count(0)
                    opened_selector = "#actions" if selector == "#buttons" else "dialog[open]"
                    violations += list_serious_violations(user, opened_selector)
                    user.page.keyboard.press("Escape")
    assert violations == []
