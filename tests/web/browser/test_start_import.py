"""Importing a Foundry world's directory in the browser, on the start page and in the room."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.importers.foundry_messages import encode_nedb, write_leveldb
from tests.support.browser_users import BrowserUser, create_context, open_room_with_users
from tests.support.served_room import SetupServer
from tests.support.terminal import ROOT

pytestmark = pytest.mark.browser

EXAMPLE_WORLD = ROOT / "examples/drowned-bell"


def choose_directory(user, directory):
    with user.page.expect_file_chooser() as chooser_info:
        user.click_buttons("body", "Choose a world's folder")
    chooser_info.value.set_files(directory)


def test_the_start_page_imports_a_directory_and_ends_one_tap_from_the_replay(rb, browser):
    Path("maps").mkdir()
    Path("maps/belfry.webp").write_bytes(b"RIFF")
    with SetupServer() as room, create_context(browser) as context:
        gm = BrowserUser(context, f"{room.url}/#rb_of_an_earlier_start", is_seated=False)
        with gm.page.expect_event("load"):
            gm.page.goto(room.links["GM"])
        gm.click_buttons("body", "Import a game")
        choose_directory(gm, "maps")
        gm.wait_for_text("#import", "That folder holds no Foundry world.")
        choose_directory(gm, EXAMPLE_WORLD)
        gm.wait_for_text("#import .odds", "Would import 1 fight")
        gm.click_buttons("#import .foot", "Import")
        with context.expect_page() as page_info:
            gm.click_buttons("#imported", "Replay your last fight")
        expect(page_info.value.locator("body")).to_contain_text("Bell Warden")
        gm.click_buttons("#imported", "Open the campaign")
        gm.wait_for_text("#connection", "live")
        assert (gm.errors, room.log) == ([], "")


def test_a_directory_uploaded_in_the_room_gives_the_same_events_as_the_command(rb, browser):
    """The world has every store that is read, and its chat log is in LevelDB."""
    world = Path(shutil.copytree(EXAMPLE_WORLD, "Glöckner"))
    chat_log = world / "data/messages.db"
    write_leveldb(world / "data/messages", *map(json.loads, chat_log.read_text().splitlines()))
    chat_log.unlink()
    setting = {"_id": "s", "key": "midi-qol.ConfigSettings", "value": '{"autoCheckHit": "whisper"}'}
    (world / "data/settings.db").write_text(encode_nedb(setting))
    rb.run_ok("init Keep --preset d20")
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("nav", "Files")
        gm.click_buttons("#dialog", "Import old rolls", "Yes, even")
        choose_directory(gm, world)
        gm.wait_for_text("#dialog .odds", "Would import 1 fight")
        gm.click_buttons("#dialog .foot", "Import")
        gm.wait_for_text("#dialog", "Imported 1 fight")
    rb.run_ok("init Keep --preset d20 --ledger direct.rollbook")
    rb.run_ok(f"import {world} --publish-damage --ledger direct.rollbook")
    assert "Vera takes 23" in rb.run_ok("replay")
    assert rb.run_ok("replay") == rb.run_ok("replay --ledger direct.rollbook")
