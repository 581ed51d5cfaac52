"""Meters, stats and named rolls; damage, healing and rest."""

import shutil
from pathlib import Path

import pytest

from tests.application.freeform.meters import get_hp
from tests.support.terminal import ROOT, filter_by_type


def test_a_values_syntax_makes_it_a_meter_a_stat_or_a_roll(rb):
    rb.run_ok("init Any --system freeform")
    rb.run_ok("character add Ada HP=34 sanity=55/60 ac=16 str=-1 axe=1d8+@str")
    sheet = rb.run_json("show Ada")
    assert sheet["meters"] == {"hp": {"value": 34, "max": 34}, "sanity": {"value": 55, "max": 60}}
    assert (sheet["stats"], sheet["rolls"]) == ({"ac": 16, "str": -1}, {"axe": "1d8+@str"})
    assert sheet["status"] == "ok"


def test_a_new_maximum_keeps_the_damage_and_an_empty_value_removes_the_key(d20_campaign):
    d20_campaign.run_script("hurt Vera 10\ncharacter set Vera hp=40 axe=")
    sheet = d20_campaign.run_json("show Vera")
    assert (sheet["meters"]["hp"], sheet["rolls"]) == ({"value": 30, "max": 40}, {"hit": "1d20+5"})


def test_a_sheet_round_trips_through_toml(d20_campaign):
    d20_campaign.run_ok("hurt Vera 10")
    Path("vera.toml").write_text(d20_campaign.run_ok("show Vera --format toml"), "utf-8")
    d20_campaign.run_ok("init Other --preset d20 --ledger other.rollbook")
    d20_campaign.run_ok("character import vera.toml --ledger other.rollbook")
    original = d20_campaign.run_json("show Vera")
    imported = d20_campaign.run_json("show Vera --ledger other.rollbook")
    assert all(original[key] == imported[key] for key in ("meters", "stats", "rolls", "player"))


@pytest.mark.parametrize(
    ("pair", "expected_message"),
    [
        ("hp=0", "hp"),
        ("hp=9/5", "hp"),
        ("class=wizard", "note --on"),
        ("axe=1d8+(", "In axe"),
        ("d6=3", "do not name a die"),
    ],
)
def test_a_bad_value_is_refused(d20_campaign, pair, expected_message):
    assert expected_message in d20_campaign.run_refused("character add Ada", pair)


def test_a_character_is_down_at_zero_hp_and_any_healing_revives_them(d20_campaign):
    assert filter_by_type(d20_campaign.run_script("hurt Mira 25"), "went-down")
    assert (get_hp(d20_campaign, "Mira"), d20_campaign.run_json("show Mira")["status"]) == (
        0,
        "down",
    )
    assert "is down" in d20_campaign.run_refused("attack Mira Ogre --hit 1d20 --damage 1")
    assert filter_by_type(d20_campaign.run_script("heal Mira 2d4+2 --dice 1,2"), "got-up")
    assert (get_hp(d20_campaign, "Mira"), d20_campaign.run_json("show Mira")["status"]) == (5, "ok")
    d20_campaign.run_ok("heal Mira 100")
    assert get_hp(d20_campaign, "Mira") == 20


def test_dice_are_rolled_once_for_a_group_and_half_is_rounded_down(d20_campaign):
    events = d20_campaign.run_script("hurt Vera,Ogre 3d6 --by Mira --dice 2,3,6")
    roll = filter_by_type(events, "rolled")[0]["n"]
    d20_campaign.run_ok("hurt Mira --half --from", roll)
    assert [get_hp(d20_campaign, name) for name in ("Vera", "Ogre", "Mira")] == [23, 48, 15]


def test_damage_to_a_group_skips_downed_npcs_but_not_downed_player_characters(d20_campaign):
    d20_campaign.run_script("hurt Goblin1 7\nhurt Mira 20")
    assert len(filter_by_type(d20_campaign.run_script("hurt Goblin,Mira 1"), "damaged")) == 2


def test_only_a_meter_defined_as_downing_can_down_a_character(d20_campaign):
    d20_campaign.run_script("character set Mira sanity=5/60\nhurt Mira 9 --meter san")
    sheet = d20_campaign.run_json("show Mira")
    assert (sheet["meters"]["sanity"]["value"], sheet["status"]) == (0, "ok")


def test_a_rising_meter_starts_empty_and_downs_when_full(rb):
    rb.run_ok("init Crew --preset pool")
    rb.run_script("character add Ada harm=3 stress=9\nhurt Ada 4 --meter stress\nhurt Ada 2")
    assert [meter["value"] for meter in rb.run_json("show Ada")["meters"].values()] == [2, 4]
    assert filter_by_type(rb.run_script("hurt Ada 1"), "went-down")


def test_a_night_restores_hit_points_and_a_short_rest_does_not(d20_campaign):
    d20_campaign.run_script("hurt Vera 10\nrest Vera")
    assert get_hp(d20_campaign, "Vera") == 24
    d20_campaign.run_ok("rest Vera --kind night")
    assert get_hp(d20_campaign, "Vera") == 34


def test_a_campaign_of_the_first_format_gains_the_tracker(rb):
    shutil.copyfile(ROOT / "tests/frozen/format-1/freeform.rollbook", "campaign.rollbook")
    before = rb.run_json("log")["events"]
    name = rb.run_json("show")["characters"][0]["name"]
    rb.run_ok("define d20")
    rb.run_ok("character set", name, "hp=12")
    rb.run_ok("adjust", name, "dead=no", "hp-=2", "--reason", "an old wound")
    assert get_hp(rb, name) == 10
    assert rb.run_json("verify")["ok"]
    assert before[-1] in rb.run_json("log")["events"]


def test_rest_all_does_not_revive_downed_foes(d20_campaign):
    d20_campaign.run_script("hurt Mira 25\nhurt Ogre 99\nrest --all --kind night")
    assert (get_hp(d20_campaign, "Mira"), get_hp(d20_campaign, "Ogre")) == (20, 0)
