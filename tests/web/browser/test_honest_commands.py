"""A phone raises no alarm about its words when the room has been honest."""

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.terminal import filter_by_type

pytestmark = pytest.mark.browser


def test_mixing_words_and_rolling_for_a_latecomer_raise_no_alarm(rb, browser):
    rb.run_ok("init Cave --preset d20")
    rb.run_script(
        "character add Pip hp=9 dex=1 --player Pip\n"
        "character add Orc hp=9 dex=1 --npc\ncharacter add Wolf hp=9 dex=1 --npc\n"
        "fight start Cave Pip vs Orc\ninitiative Pip=20 Orc=5\nfight join Wolf"
    )
    send_command = """async (command) => {
        const { sendCommand } = await import("/static/forms/submission.js");
        return sendCommand(command);
    }"""
    with open_room_with_users(browser, "Pip", is_bundled=False) as (_, pip):
        pip.wait_for_text("#buttons", "End my turn")
        for command in ({"command": "session mix blue herring"}, {"action": "next", "values": {}}):
            assert pip.page.evaluate(send_command, command) == {"isRecorded": True}
            expect(pip.page.locator("#alarms")).not_to_contain_text("Your words were not used.")
    (roll,) = filter_by_type(rb.run_json("log")["events"], "rolled")
    assert (roll["who"], bool(roll["words"])) == ("Wolf", True)
