import json
import shutil
from pathlib import Path

import pytest

from rollbook.application.imports.uploads import Upload, import_upload
from tests.importers.foundry_messages import write_leveldb
from tests.importers.sheets.creature_samples import build_dnd5e_actor, build_item, build_monster
from tests.support.direct_commands import open_writable_ledger

CLAW = "Melee Weapon Attack: +5 to hit, reach 5 ft., one target. Hit: 6 (1d6 + 3) slashing damage."
ARNO_TOML = """
["Old Arno"]
hp = 51
slot3 = "2/3/short"
resist = ["fire", "nonmagical-slashing"]

["Old Arno".action.fireball]
cost = "slot3"
damage = "8d6[fire]"
save = "dex"
dc = 15

["Old Arno".action.ward]
condition = "warded"
modify = {ac = 5, save = "-1d4"}
reaction = true
"""


@pytest.fixture(autouse=True)
def d20_campaign(rb):
    rb.create_campaign("Keep --preset d20")


def write_world():
    """Write a world with a player's character, the GM's monster, and a deleted actor."""
    club = build_item("Club", "weapon", actionType="mwak", damage={"parts": [["1d4+@mod", "cold"]]})
    wren = build_dnd5e_actor() | {"ownership": {"default": 0, "kit": 3}}
    troll = build_dnd5e_actor(name="Troll", kind="npc") | {"items": ["Club"]}
    ghost = build_dnd5e_actor(name="Ghost", kind="npc")
    actors = (wren, troll, ghost, "Ghost", club | {"_id": "Troll.Club"})
    write_leveldb(Path("world/data/actors"), *actors)
    write_leveldb(Path("world/data/users"), {"_id": "kit", "name": "Kit", "role": 1})


def test_a_world_s_actors_stay_hidden_unless_a_player_may_see_them(rb):
    write_world()
    report = rb.run_json("character import world")
    assert (report["added"], report["hidden"]) == (["Wren", "Troll"], ["Troll"])
    assert report["unmapped"] == {"Wren": ["hit points (the actor has none)"]}
    assert 'damage = "1d4+3[cold]"' in rb.run_ok("show Troll --format toml")


def test_the_room_takes_a_world_s_archive_as_unhurt_templates(rb):
    write_world()
    archive = Path(shutil.make_archive("world", "zip", base_dir="world"))
    with open_writable_ledger() as ledger:
        lines = import_upload(
            ledger, "characters", Upload(archive, {"templates": ["1"]}, "GM", False)
        )
    assert lines[0] == "Added as templates: Wren and Troll"
    rb.run_ok("character add Grib template=troll")
    assert 'hp = "12/12"' in rb.run_ok("show Grib --format toml")


def test_a_template_is_stored_once_and_its_attack_can_be_used(rb):
    Path("bog.json").write_text(json.dumps([build_monster(actions=[("Claw", CLAW)])]))
    assert rb.run_json("character import bog.json --templates")["added"] == ["Bog Lurker"]
    assert rb.run_json("character import bog.json --templates")["events"] == []
    rb.run_ok("character add Lurker template=bog-lurker --count 2")
    assert "now 23/30 HP" in rb.run_ok("use Lurker1 claw Lurker2 --dice 8,4")


@pytest.mark.parametrize("options", ["", "--templates"])
def test_a_file_with_one_bad_sheet_stores_nothing(rb, options):
    Path("party.toml").write_text(ARNO_TOML + '[Bo.action.zap]\nsave = "dex"\n')
    ledger_export = rb.run_ok("export")
    assert "'Bo': The action zap needs both" in rb.run_refused(
        f"character import party.toml {options}"
    )
    assert rb.run_ok("export") == ledger_export


def test_a_sheet_with_actions_survives_export_and_import(rb):
    Path("arno.toml").write_text(ARNO_TOML)
    rb.run_ok("character import arno.toml")
    exported = rb.run_ok("show Arno --format toml")
    assert '["Old Arno".action.ward]' in exported
    assert 'modify = "ac=+5,save=-1d4"' in exported
    Path("copy.toml").write_text(exported.replace("Old Arno", "Copy"))
    rb.run_ok("character import copy.toml")
    with open_writable_ledger() as ledger:
        original, copy = ledger.state.game.characters.values()
    assert (copy.meters, copy.resist, copy.actions) == (
        original.meters,
        original.resist,
        original.actions,
    )


@pytest.mark.parametrize("path", ["world", "world/world.json"])
def test_a_path_without_actors_is_refused_with_what_to_name(rb, path):
    Path("world").mkdir()
    Path("world/world.json").write_text("{}")
    assert "which has data/actors in it" in rb.run_refused(f"character import {path}")
