"""Initiative, rounds and turns."""

from tests.support.terminal import filter_by_type


def get_turn_order(rb):
    return [slot["name"] for slot in rb.run_json("show")["fight"]["order"]]


def get_current_turn(rb):
    """Return the round number, followed by the names of the characters whose turn it is."""
    fight = rb.run_json("show")["fight"]
    return fight["round"], *fight["awaited"]


def advance_turns(rb, turn_count):
    """Run `next` `turn_count` times, and return the current turn after each."""
    visited_turns = []
    for _ in range(turn_count):
        rb.run_ok("next")
        visited_turns.append(get_current_turn(rb))
    return visited_turns


def test_initiative_is_set_by_hand_rolled_once_per_group_or_rolled_individually(d20_campaign):
    events = d20_campaign.run_script("initiative Vera=11 Goblin --dice 10,15,13")
    assert [roll["total"] for roll in filter_by_type(events, "rolled")] == [12, 17, 12]
    assert get_turn_order(d20_campaign) == ["Mira", "Goblin 1", "Goblin 2", "Ogre", "Vera"]
    assert get_current_turn(d20_campaign) == (1, "Mira")


def test_downed_npcs_are_skipped_but_a_downed_player_character_keeps_their_turn(fight_campaign):
    fight_campaign.run_script("hurt Goblin1 7\nhurt Mira 20")
    assert advance_turns(fight_campaign, 3) == [(1, "Goblin 2"), (1, "Mira"), (2, "Vera")]


def test_a_latecomer_rolls_when_the_turn_passes_and_acts_in_that_round(fight_campaign):
    fight_campaign.run_script("next\nfight join Ogre\ninitiative Ogre=20")
    assert advance_turns(fight_campaign, 4) == [
        (1, "Ogre"),
        (1, "Goblin 2"),
        (1, "Mira"),
        (2, "Ogre"),
    ]
    fight_campaign.run_script("fight leave Mira\nfight join Mira")
    assert [
        roll["who"] for roll in filter_by_type(fight_campaign.run_script("next"), "rolled")
    ] == ["Mira"]


def test_a_delay_persists_in_later_rounds(fight_campaign):
    fight_campaign.run_ok("delay --after Goblin2")
    assert get_current_turn(fight_campaign) == (1, "Goblin 1")
    assert advance_turns(fight_campaign, 4) == [
        (1, "Goblin 2"),
        (1, "Vera"),
        (1, "Mira"),
        (2, "Goblin 1"),
    ]
    fight_campaign.run_script("next\nnext\nnext")
    assert "still to act" in fight_campaign.run_refused("delay")


def test_order_moves_a_character_and_can_change_who_acts_first(fight_campaign):
    fight_campaign.run_script("order Goblin2 --before Goblin1\norder Mira --before Vera")
    assert get_turn_order(fight_campaign) == ["Mira", "Vera", "Goblin 2", "Goblin 1"]
    assert get_current_turn(fight_campaign) == (1, "Mira")


def test_the_turn_passes_on_when_its_owner_leaves(fight_campaign):
    fight_campaign.run_script("next\nfight leave Goblin1 --flee")
    assert get_current_turn(fight_campaign) == (1, "Goblin 2")


def test_those_who_leave_together_are_gone_before_the_turn_passes_to_one_who_stays(fight_campaign):
    fight_campaign.run_ok("next")
    assert get_turn_order(fight_campaign) == ["Vera", "Goblin 1", "Goblin 2", "Mira"]
    descriptions = [
        line.split(" ", 1)[1]
        for line in fight_campaign.run_ok("fight leave Goblin --flee").splitlines()
    ]
    assert descriptions[:3] == ["Goblin 1 flees", "Goblin 2 flees", "Mira's turn"]


def test_a_condition_expires_on_the_turn_in_which_it_was_added(fight_campaign):
    fight_campaign.run_script("next\ncondition add Mira blinded --rounds 2")
    condition_presence = []
    for _ in range(8):
        fight_campaign.run_ok("next")
        condition_presence.append(bool(fight_campaign.run_json("show Mira")["conditions"]))
    assert condition_presence == [True] * 7 + [False]
    assert get_current_turn(fight_campaign) == (3, "Goblin 1")


def test_undo_restores_the_previous_turn(fight_campaign):
    fight_campaign.run_script("next\nnext\nnext\nnext\nundo")
    assert get_current_turn(fight_campaign) == (1, "Mira")


def test_the_order_ends_with_the_fight(fight_campaign):
    fight_campaign.run_script("fight end\nfight start Again Vera vs Ogre")
    assert "`initiative` begins round 1" in fight_campaign.run_refused("next")


def test_percentile_initiative_is_dexterity_with_no_roll(rb):
    rb.run_ok("init Case --preset percentile")
    events = rb.run_script("character add Ada dex=40\ncharacter add Bo dex=65\ninitiative")
    assert (filter_by_type(events, "rolled"), get_turn_order(rb)) == ([], ["Bo", "Ada"])
