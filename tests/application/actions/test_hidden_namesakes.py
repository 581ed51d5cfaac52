"""A typed name that matches both a character in play and a hidden one."""

import pytest

STATS = "action=5 reaction=5 resistance=5"


def add_characters(rb, *, in_play, hidden):
    for name in in_play:
        rb.run_ok(f'character add "{name}" {STATS} --npc')
    for name in hidden:
        rb.run_ok(f'character add "{name}" {STATS} --hidden')


@pytest.mark.parametrize(
    ("in_play", "hidden", "typed"),
    [
        ("Thug", "Thug 2", "thug"),
        ("Thug", "Thug 2", "thu"),
        ("Thug 1", "Thug 2", "thug"),
        ("Thug 1", "Thief 1", "th1"),
    ],
)
def test_an_ambiguous_name_selects_the_character_in_play(duel_campaign, in_play, hidden, typed):
    add_characters(duel_campaign, in_play=[in_play], hidden=[hidden])
    assert f"Leslie hits {in_play}:" in duel_campaign.run_ok(f"odds les {typed}")
    assert f"{in_play} gets rope\n" in duel_campaign.run_ok(f"give {typed} rope")
    assert f"Leslie attacks {in_play}\n" in duel_campaign.run_ok(f"attack les {typed}")
    assert hidden not in duel_campaign.run_ok("show --players")


def test_a_name_that_matches_only_the_hidden_character_selects_them(duel_campaign):
    add_characters(duel_campaign, in_play=["Thug"], hidden=["Thug 2"])
    assert "Thug 2 is revealed" in duel_campaign.run_ok("attack les thu2")


def test_a_name_is_refused_if_it_matches_several_in_play_or_only_several_hidden_characters(
    duel_campaign,
):
    add_characters(duel_campaign, in_play=["Thug 1", "Thug 2"], hidden=["Thug 3", "Spy", "Spider"])
    assert "could be Thug 1 or Thug 2." in duel_campaign.run_refused("attack les thug")
    assert "could be Spy or Spider." in duel_campaign.run_refused("attack les sp")
