"""The GM's commands on a hidden character, none of which the players can see."""

from pathlib import Path

import pytest

EXPECTED_OUTPUT_BY_COMMAND = {
    "check Lurker dex+stealth --for ambush": (
        "Lurker rolls Stealth: 6d (Dex 3 + Stealth 3), for “ambush”"
    ),
    "check Vera sense --against Lurker:dex --dice Lurker=112 --dice Vera=12": "loses to Lurker",
    "check Lurker,Vera sense": "Vera rolls",
    "equip Lurker light": "Lurker puts on light armour",
    "hurt Lurker --shock 8 --wounds 1 --knockdown --knockout 1": "Lurker is defeated",
    "heal Lurker --shock 3 --wounds 1": "Lurker is no longer defeated",
    "repair Lurker": "Lurker's armour is repaired",
    "unequip Lurker claws": "Lurker gives up the claws",
}


@pytest.fixture
def lair_campaign(rb):
    rb.create_campaign("Pulp --system bgrade")
    rb.run_setup_script(
        "character add Vera --player Kit\ncharacter add Lurker template=ghoul --hidden"
    )
    return rb


def test_checks_damage_and_equipment_are_gm_only_and_both_copies_verify(lair_campaign):
    for line, expected_text in EXPECTED_OUTPUT_BY_COMMAND.items():
        assert expected_text in lair_campaign.run_ok(line)
    lair_campaign.run_ok("session end")
    Path("players.jsonl").write_text(lair_campaign.run_ok("export"), encoding="utf-8")
    assert "Lurker" not in Path("players.jsonl").read_text(encoding="utf-8")
    assert lair_campaign.run_json("verify")["ok"]
    assert lair_campaign.run_json("verify --ledger players.jsonl")["ok"]


def test_one_command_cannot_hurt_both_hidden_and_visible_characters(lair_campaign):
    assert "cannot affect what the players see" in lair_campaign.run_refused(
        "hurt Lurker,Vera --shock 1"
    )


def test_the_gm_can_ask_a_hidden_characters_odds(lair_campaign):
    assert lair_campaign.run_json("odds Lurker Vera") == lair_campaign.run_json(
        "odds --pool 5 --threat 1"
    )
    assert lair_campaign.run_json("odds Vera Lurker") == lair_campaign.run_json(
        "odds --pool 2 --threat 2"
    )
