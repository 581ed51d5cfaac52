"""The d100 rulebook's own fight, typed at the command line."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def attack_events(duel_campaign):
    duel_campaign.run_ok("attack Leslie Russell --with primary --dice 61,67")
    return duel_campaign.run_json("attack Russell Leslie --with primary --dice 90,75,20")["events"]


def get_leslie_condition(rb, *args):
    """Return Leslie's `(health, status)`. `args` are passed to `show`."""
    sheet = rb.run_json("show Leslie", *args)
    return sheet["health"], sheet["status"]


def test_leslie_is_left_at_123_then_minus_5_then_unconscious(duel_campaign, attack_events):
    assert get_leslie_condition(duel_campaign) == (123, "ok")
    duel_campaign.run_ok("hurt Leslie 128")
    assert get_leslie_condition(duel_campaign) == (-5, "dying")
    assert "Leslie bleeds for 5" in duel_campaign.run_ok("time 25m")
    assert get_leslie_condition(duel_campaign) == (-10, "unconscious")
    assert get_leslie_condition(duel_campaign, "--at", f"#{attack_events[-1]['n']}") == (123, "ok")
    assert get_leslie_condition(duel_campaign, "--at", attack_events[-2]["n"]) == (200, "ok")


def test_audit_explains_the_77_damage_from_its_three_rolls(duel_campaign, attack_events):
    audit = duel_campaign.run_json("audit", attack_events[-1]["n"])
    assert audit["event"]["amount"] == 77
    assert [roll["total"] for roll in filter_by_type(audit["because"], "rolled")] == [110, 91, 33]
    assert "77 damage (attack 110 - Resistance 33)" in duel_campaign.run_ok(
        "audit", attack_events[-1]["n"]
    )


def test_the_fight_replays_and_the_session_recaps(duel_campaign, attack_events):
    duel_campaign.run_script("fight end\nsession end")
    assert "Leslie takes 77 damage" in duel_campaign.run_ok("replay")
    recap = duel_campaign.run_ok("recap")
    assert "77" in recap
    assert duel_campaign.run_json("verify")["receipt"] in recap


def test_verify_passes_and_names_the_event_when_one_stored_byte_changes(
    duel_campaign, attack_events
):
    assert duel_campaign.run_json("verify")["ok"]
    ledger = Path("campaign.rollbook")
    assert ledger.read_bytes().count(b'"faces":[75]') == 1
    ledger.write_bytes(ledger.read_bytes().replace(b'"faces":[75]', b'"faces":[76]'))
    reaction = filter_by_type(attack_events, "rolled")[1]
    result = duel_campaign("verify")
    assert result.status == 1
    assert f"The trouble begins at #{reaction['n']}." in result.out


def test_each_event_is_one_stored_row(duel_campaign, attack_events):
    with closing(sqlite3.connect("campaign.rollbook")) as database:
        assert database.execute("SELECT count(*) FROM stored_events").fetchone() == (
            attack_events[-1]["n"],
        )
