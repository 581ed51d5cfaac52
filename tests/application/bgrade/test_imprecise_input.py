"""Imprecise input during a fight is interpreted as the GM intended."""

import pytest


@pytest.fixture
def pending_choice_campaign(rb):
    """Play a round in which Kim hits Bo and has yet to choose the hit's benefit."""
    rb.create_campaign("Pulp --system bgrade")
    rb.run_setup_script(
        """character add Kim dex=3 sword=3 weapon=sword
        character add Bo --npc
        fight start Duel Kim vs Bo
        declare Kim attack Bo
        round --dice Kim=888123
        resolve"""
    )
    return rb


def test_choose_may_begin_with_the_choosers_name(pending_choice_campaign):
    assert "Kim must choose this benefit" in pending_choice_campaign.run_refused(
        "choose Bo knockdown"
    )
    pending_choice_campaign.run_ok("choose Kim knockdown")
    assert pending_choice_campaign.run_json("show Bo")["prone"]


def test_a_round_that_was_only_declared_is_not_counted(pending_choice_campaign):
    pending_choice_campaign.run_script(
        "choose knockdown\ndeclare --again\nfight leave Bo --surrender\nfight end"
    )
    assert "1 round." in pending_choice_campaign.run_ok("replay")
    assert "After one round" in pending_choice_campaign.run_ok("recap")
