"""Corrections of B-Grade rounds, where durations, pauses and later time affect the remedy."""

from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type

WARD_SPELL = """
[spell.Ward]
width2 = { condition = "warded", rounds = 4 }
"""
WARD_HIT, WARD_MISS = "77123", "12345"


@pytest.fixture
def fight(rb):
    Path("spells.toml").write_text(WARD_SPELL)
    rb.run_ok("init Test --system bgrade")
    rb.run_ok("define spells.toml")
    rb.run_script("""
        character add Troll dex=3 pistol=2 weapon=pistol body=5 --npc
        character add Vera body=5 caster=yes spellcasting=2 knowledge=3
        fight start Crypt Vera vs Troll""")
    return rb


def play_ward_round(rb, faces):
    """Return the event number of Vera's roll."""
    events = rb.run_script(
        f"declare Vera cast Ward Vera\nround --dice Vera={faces}\nresolve --auto"
    )
    return filter_by_type(events, "rolled")[0]["n"]


def correct_roll(rb, roll, faces):
    return rb.run_json("correct", roll, "--dice", ",".join(faces), "--reason", "typo")["events"]


def list_rounds_added(events):
    return [event["rounds"] for event in filter_by_type(events, "condition-added")]


@pytest.mark.parametrize(
    ("played_faces", "corrected_faces", "expected_rounds"),
    [(WARD_HIT, WARD_MISS, 3), (WARD_MISS, WARD_HIT, 4)],
)
def test_a_roll_that_only_prolongs_a_condition_is_corrected(
    fight, played_faces, corrected_faces, expected_rounds
):
    play_ward_round(fight, WARD_HIT)
    roll = play_ward_round(fight, played_faces)
    what_if = fight.run_ok("audit", roll, "--what-if", ",".join(corrected_faces))
    assert f"Vera: warded for {expected_rounds} rounds, not for" in what_if
    assert list_rounds_added(correct_roll(fight, roll, corrected_faces)) == [expected_rounds]


@pytest.mark.parametrize("is_prolonged", [True, False])
def test_rounds_after_the_replay_stops_are_subtracted_from_a_duration(fight, is_prolonged):
    if is_prolonged:
        play_ward_round(fight, WARD_HIT)
    roll = play_ward_round(fight, WARD_MISS)
    play_ward_round(fight, "1234")  # The failure cost a die, so the replay stops at this roll.
    assert list_rounds_added(correct_roll(fight, roll, WARD_HIT)) == [3]


@pytest.mark.parametrize(
    ("played_faces", "corrected_faces"), [("12345", "99912"), ("99912", "12345")]
)
def test_a_cancelled_wound_stays_cancelled_when_it_moves_across_a_pause(
    fight, played_faces, corrected_faces
):
    """Ann's hit comes first and pauses the round, so it decides which command wounds Vera."""
    fight.run_script("""
        character add Ann dex=3 pistol=2 weapon=pistol --player Al
        character add Ogre body=9 --npc
        fight join Ann --with Vera
        fight join Ogre --with Troll
        declare Ann attack Ogre
        declare Troll attack Vera""")
    events = fight.run_script(f"round --dice Ann={played_faces} --dice Troll=88812\nresolve")
    if filter_by_type(events, "choice-awaited"):
        events += fight.run_script("resolve --auto")
    vera_id = fight.run_json("show Vera")["id"]
    (wound,) = [event for event in filter_by_type(events, "wounded") if event["who"] == vera_id]
    fight.run_ok("dispute", wound["n"], "wrong")
    ruling = fight.run_json("ruling", wound["n"], "overturn", "agreed")
    fight.run_ok("correct", ruling["events"][-1]["n"])
    assert fight.run_json("show Vera")["wound"] == "unharmed"

    (roll,) = [event for event in filter_by_type(events, "rolled") if event["who"] == "Ann"]
    assert filter_by_type(correct_roll(fight, roll["n"], corrected_faces), "adjusted")
    assert fight.run_json("show Vera")["wound"] == "unharmed"


def test_time_passing_in_a_fight_does_not_excuse_a_knockdown_from_correction(fight):
    Path("trip.toml").write_text("[spell.Trip]\nwidth2 = { knockdown = true }")
    fight.run_ok("define trip.toml")
    events = fight.run_script(f"""
        declare Vera cast Trip Troll
        round --dice Vera={WARD_MISS}
        resolve --auto""")
    play_ward_round(fight, "1234")  # The failure cost a die, so the replay stops at this roll.
    fight.run_ok("time 1m")
    correct_roll(fight, filter_by_type(events, "rolled")[0]["n"], WARD_HIT)
    assert fight.run_json("show Troll")["prone"]
