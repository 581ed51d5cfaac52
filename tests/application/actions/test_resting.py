"""Which characters `rest --all` includes."""

import pytest

from tests.support.terminal import filter_by_type

SHEETS = {"d100": "action=5 reaction=5 resistance=5", "bgrade": "body=3", "freeform": ""}


@pytest.fixture(params=SHEETS)
def brawl_campaign(rb, request):
    rb.create_campaign(f"Brawl --system {request.param}")
    for name in ("Vera", "Thug --npc", "Guide --npc"):
        rb.run_ok(f"character add {name} {SHEETS[request.param]}")
    rb.run_ok("fight start Alley Vera Guide vs Thug")
    return rb


def run_rest(rb, selection="--all"):
    """Run `rest` on `selection`, and return the names of the characters who rested."""
    rested = filter_by_type(rb.run_json(f"rest {selection}")["events"], "rested")
    return [event["told"].split()[0] for event in rested]


def test_an_npc_who_fled_rests_only_by_name_but_a_players_character_rests(brawl_campaign):
    brawl_campaign.run_script(
        "fight leave Thug Vera --flee\nfight leave Guide --surrender\nfight end"
    )
    assert run_rest(brawl_campaign) == ["Vera", "Guide"]
    assert run_rest(brawl_campaign, "Thug") == ["Thug"]
    brawl_campaign.run_ok("session end")
    assert run_rest(brawl_campaign) == ["Vera", "Guide"]
    assert brawl_campaign.run_json("verify")["ok"]


@pytest.mark.parametrize(
    "return_commands", ["undo", "fight join Thug", "fight end\nfight start Again Vera vs Thug"]
)
def test_an_npc_who_returns_after_fleeing_rests_again(brawl_campaign, return_commands):
    brawl_campaign.run_script(f"fight leave Thug --flee\n{return_commands}\nfight end")
    assert run_rest(brawl_campaign) == ["Vera", "Thug", "Guide"]


def test_a_return_that_is_undone_does_not_count(brawl_campaign):
    brawl_campaign.run_script("fight leave Thug --flee\nfight join Thug\nundo\nfight end")
    assert run_rest(brawl_campaign) == ["Vera", "Guide"]
