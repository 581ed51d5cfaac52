"""Checks by several characters in one command. Every character rolls 2 dice for Sense."""

import pytest

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.terminal import filter_by_type


@pytest.fixture
def party_campaign(rb):
    rb.run_ok("init Pulp --system bgrade")
    rb.run_script("""
        character add Vera --player Kit
        character add Rex --player Kit
        character add "Sir Aldric" --player Sam
        character add Cultist --npc --count 3
        session start
    """)
    return rb


def list_roll_sources(result):
    """Return `(character name, dice source)` for each roll in the command's `result`."""
    return [(roll["who"], roll["source"]) for roll in filter_by_type(result["events"], "rolled")]


def test_every_listed_character_rolls_in_one_command(party_campaign):
    result = party_campaign.run_json("check Vera,Aldric sense --difficulty 4 --dice 5544")
    assert [event["success"] for event in filter_by_type(result["events"], "checked")] == [
        True,
        False,
    ]
    assert len(filter_by_type(result["events"], "command")) == 1


def test_a_group_rolls_without_those_who_cannot_act(party_campaign):
    party_campaign.run_ok("kill Cultist2")
    result = party_campaign.run_json("check Cultist sense --dice Cultist3=77")
    assert list_roll_sources(result) == [("Cultist 1", "ledger"), ("Cultist 3", "table")]
    assert result["warnings"] == ["Cultist 2 cannot act, and will not roll."]
    party_campaign.run_ok("kill Cultist")
    assert "is dead" in party_campaign.run_refused("check Cultist sense")


@pytest.mark.parametrize(
    ("dice", "sources"),
    [
        ("--dice Vera=77", ["table", "ledger"]),
        ("--dice Aldric=77", ["ledger", "table"]),
        ("--dice Aldric=12 --dice Vera=77", ["table", "table"]),
    ],
)
def test_an_opposed_check_takes_either_sides_dice_by_name(party_campaign, dice, sources):
    result = party_campaign.run_json(f"check Vera sense --against Aldric:sense {dice}")
    assert list_roll_sources(result) == list(zip(("Vera", "Sir Aldric"), sources, strict=True))
    party_campaign.run_ok("session end")
    assert party_campaign.run_json("verify")["ok"]


def test_an_opponent_rolls_once_against_a_group(party_campaign):
    events = party_campaign.run_script(
        "check Vera,Rex,Aldric dex --against Cultist1:sense --dice 99551255"
    )
    contests = filter_by_type(events, "contested")
    assert [event["outcome"] for event in contests] == ["won", "tie", "lost"]
    # A pair wins against no pair (0.1 * 0.9) or a lower one (45 in 10,000).
    assert f"{0.0945 * 100:.1f}%" in party_campaign.run_ok(f"audit {contests[0]['n']}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Vera,Aldric sense --words lucky", "one character's pool"),
        ("Vera,Aldric sense --dice Aldric=123", "takes 2 faces, not 3"),
        ("Vera,Aldric sense --dice Rex=12", "Rex does not roll here"),
        ("Vera,Aldric sense --dice 12", "none left for it"),
        ("Vera,Aldric sense --against Aldric:sense", "against someone else"),
    ],
)
def test_a_mistake_refuses_the_whole_check(party_campaign, arguments, message):
    before = party_campaign.run_json("show")
    assert message in party_campaign.run_refused(f"check {arguments}")
    assert party_campaign.run_json("show") == before


@pytest.mark.parametrize(
    ("character_names", "message"),
    [("Vera,Aldric", "not Kit's character"), ("Vera,Rex", "one character at a")],
)
def test_a_player_checks_for_one_of_their_own_at_a_time(party_campaign, character_names, message):
    submission = Submission(f"check {character_names} sense")
    user = User(Seat("player", "Kit"), "GM")
    with open_record(Location()) as ledger, pytest.raises(Refused, match=message):
        CampaignService(ledger).execute(user, submission)
