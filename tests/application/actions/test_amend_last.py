"""`amend last` targets the latest text that the same author wrote."""

import pytest


@pytest.fixture
def player_campaign(duel_campaign):
    duel_campaign.run_ok("character set Leslie --player Ann")
    return duel_campaign


def run_amend(rb, line):
    """Run the `amend` command `line`, and return the number of the event that it amended."""
    return rb.run_json(line)["events"][-1]["event"]


def test_it_skips_other_authors_text_and_events_without_text(player_campaign):
    ann_post_number = player_campaign.run_json("post Helo --as Ann")["events"][-1]["n"]
    gm_note_number = player_campaign.run_json("note Rian")["events"][-1]["n"]
    player_campaign.run_ok("roll d6 --by Leslie --as Ann")
    assert run_amend(player_campaign, "amend last Hello --as Ann") == ann_post_number
    assert run_amend(player_campaign, "amend LAST Rain") == gm_note_number
    assert run_amend(player_campaign, "amend last --withdraw --as Ann") == ann_post_number


def test_it_finds_what_a_roll_was_for_unless_that_is_undone(player_campaign):
    post = player_campaign.run_json("post Night falls")["events"][-1]["n"]
    roll = player_campaign.run_json("roll d6 --for lcuk")["events"][-1]["n"]
    assert run_amend(player_campaign, "amend last luck") == roll
    player_campaign.run_ok(f"undo --from {roll}")
    assert run_amend(player_campaign, "amend last Day breaks") == post


def test_a_secret_note_is_amended_in_secret(player_campaign):
    player_campaign.run_script("note Poison --secret\namend last Venom")
    assert "Venom" in player_campaign.run_ok("log")
    assert "Venom" not in player_campaign.run_ok("log --players")


def test_it_is_refused_to_one_who_has_written_nothing(player_campaign):
    player_campaign.run_ok("post Night falls")
    assert "Ann has written nothing" in player_campaign.run_refused("amend last Hello --as Ann")
