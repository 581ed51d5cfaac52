"""Importing a file through the room's Files dialog."""

import json

import pytest
from playwright.sync_api import expect

from tests.importers.sheets.creature_samples import build_dnd5e_actor
from tests.support.browser_users import open_room_with_users

pytestmark = pytest.mark.browser


def choose_file(user, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    user.page.locator("#dialog input[type=file]").first.set_input_files(file)


def test_the_gm_chooses_the_reading_of_an_ambiguous_encoding(rb, browser):
    rb.run_ok("init Keep --preset d20")
    content = "Name,HP\nHélène,12\n".encode("cp1252")
    with open_room_with_users(browser, "GM") as (_, gm):
        reading_buttons = gm.page.get_by_role("group", name="Which reading is right?")
        gm.click_buttons("nav", "Files")
        gm.click_buttons("#dialog", "Import characters")
        choose_file(gm, "party.csv", content)
        expect(reading_buttons).to_be_visible()
        gm.click_buttons("#dialog", "Hélène")
        gm.wait_for_text("#dialog .odds", "Would add: Hélène")

        choose_file(gm, "unicode.csv", "Name,HP\nZoë,9\n".encode())
        gm.wait_for_text("#dialog .odds", "Would add: Zoë")
        expect(reading_buttons).to_be_hidden()

        choose_file(gm, "party.csv", content)
        gm.click_buttons("#dialog", "Hélène", "Import characters")
        gm.wait_for_text("#dialog", "Added: Hélène")


def test_the_gm_imports_several_actor_files_at_once(rb, browser, tmp_path):
    rb.run_ok("init Keep --preset d20")
    paths = [tmp_path / name for name in ("Ash.json", "Wren.json", "party.csv")]
    for path in paths[:2]:
        path.write_text(json.dumps(build_dnd5e_actor(name=path.stem, kind="npc")), "utf-8-sig")
    paths[2].write_text("Name,HP\nTam,9\n")
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("nav", "Files")
        gm.click_buttons("#dialog", "Import characters")
        file_input = gm.page.locator("#dialog input[type=file]").first
        file_input.set_input_files(paths)
        gm.wait_for_text("#dialog", "party.csv cannot be read as JSON")

        file_input.set_input_files(paths[:2])
        gm.wait_for_text("#dialog .odds", "Wren")
        gm.click_buttons("#dialog", "Import characters")
        gm.wait_for_text("#dialog", "Added: Ash")
    assert [sheet["name"] for sheet in rb.run_json("show")["characters"]] == ["Ash", "Wren"]
