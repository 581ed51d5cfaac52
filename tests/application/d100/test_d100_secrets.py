"""Secret checks and hidden characters, as the GM and the players each see them."""

from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type

ADD_LURKER = "character add Lurker primary=12 action=12 reaction=12 resistance=12 --hidden"


def export_and_verify(rb):
    """Return the players' export, after verifying both it and the ledger."""
    export = rb.run_ok("export")
    Path("players.jsonl").write_text(export, "utf-8")
    assert rb.run_json("verify")["ok"]
    assert rb.run_json("verify --ledger players.jsonl")["ok"]
    return export


def test_the_withheld_events_do_not_reveal_whether_the_exertion_roll_succeeded(party_campaign):
    party_campaign.run_ok("hurt Russell 205")
    party_campaign.run_ok("check Russell action --secret --dice 90,50")
    first_withheld_count = export_and_verify(party_campaign).count('"withheld"')
    party_campaign.run_ok("check Russell action --secret --dice 5")
    assert (first_withheld_count, export_and_verify(party_campaign).count('"withheld"')) == (4, 8)


def test_padding_events_of_a_secret_check_verify_and_are_in_no_recap_or_fairness_report(
    party_campaign,
):
    party_campaign.run_script("attack Russell Leslie --dice 1,99\nhurt Russell 205")
    events = party_campaign.run_script(
        "check Russell action --against Mira:action --secret --dice Russell=5"
    )
    assert [event["told"] for event in events[3:]] == ["", "", ""]
    assert party_campaign.run_script("check Leslie action")[-1]["index"] == 2
    export_and_verify(party_campaign)
    party_campaign.run_script("fight end\nsession end")
    export_and_verify(party_campaign)
    for command in ("recap", "recap --gm", "replay --gm"):
        output = party_campaign.run_ok(command)
        assert not any(f"#{event['n']}" in output for event in events[3:]), command
    assert "Mira" not in party_campaign.run_ok("fairness --gm")
    assert "wins" in party_campaign.run_ok("audit", events[1]["n"], "--what-if", "90,99,1")


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("check Lurker action --dice 50", "Lurker rolls Action: 62"),
        ("check Leslie action --against Lurker:reaction --dice 50,1", "Leslie wins against Lurker"),
        ("check Lurker,Leslie action", "Leslie rolls"),
        ("hurt Lurker 50 --resist --dice 8", "Lurker takes 30 damage"),
        ("heal Lurker 5", "Lurker is healed for 0"),
        ("heal Lurker --by Lurker --dice 5", "Lurker rolls to heal: 17"),
    ],
)
def test_what_a_hidden_character_does_is_for_the_gm_alone(party_campaign, line, expected_text):
    party_campaign.run_ok(ADD_LURKER)
    events = party_campaign.run_script(line)
    assert {event["class"] for event in events} == {"G"}
    assert any(event["told"].startswith(expected_text) for event in events)
    party_campaign.run_ok("session end")
    assert "Lurker" not in export_and_verify(party_campaign)


@pytest.mark.parametrize("line", ["heal Lurker --by Mira", "heal Mira --by Lurker"])
def test_healing_between_hidden_and_visible_characters_is_refused_whatever_the_dice(
    party_campaign, line
):
    party_campaign.run_script(f"{ADD_LURKER}\nhurt Lurker 201\nhurt Mira 201")
    assert "Lurker is hidden" in party_campaign.run_refused(line, "--dice", 1)


@pytest.mark.parametrize(
    "script",
    [
        "attack Lurker Leslie",
        "attack Leslie Lurker",
        "attack Leslie Russell --defended-by Lurker",
        "attack Leslie Russell --wait\ndefend Russell --by Lurker",
    ],
)
def test_joining_a_fight_reveals_a_hidden_character(party_campaign, script):
    party_campaign.run_ok(ADD_LURKER)
    assert len(filter_by_type(party_campaign.run_script(script), "character-revealed")) == 1
    assert "Lurker" in export_and_verify(party_campaign)


def test_a_refused_attack_reveals_nobody(party_campaign):
    party_campaign.run_ok(ADD_LURKER)
    party_campaign.run_refused("attack Lurker Leslie --with secondary")
    assert "Lurker" not in export_and_verify(party_campaign)


def test_rolling_a_hidden_characters_stats_creates_no_public_duplicate(party_campaign):
    party_campaign.run_script(
        "character add Shade --hidden\n"
        "character roll Shade --powers 0 --witness Sam --dice 9,8,7,1\n"
        "character assign Shade action=9 reaction=8 resistance=7"
    )
    assert "Shade" not in export_and_verify(party_campaign)
    assert party_campaign.run_json("odds Shade action --target 60")["success"] == pytest.approx(0.5)
    party_campaign.run_ok("character reveal Shade")
    assert party_campaign.run_json("show Shade")["witness"] == "Sam"
    export_and_verify(party_campaign)
