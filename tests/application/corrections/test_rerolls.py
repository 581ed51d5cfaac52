"""Which rolls `verify` lists as made again after an undo."""

import pytest

from tests.support.terminal import filter_by_type


def list_rerolls(rb):
    return rb.run_json("verify")["notable"].get("rerolls", {"events": []})["events"]


def roll_attack(rb, target):
    """Return the event numbers of the rolls to hit and for damage."""
    events = rb.run_script(f"attack Vera {target} --dice 15,2")
    return [roll["n"] for roll in filter_by_type(events, "rolled")]


@pytest.fixture
def fight(rb):
    """A freeform fight in Vera's turn, in which her attack on Goblin2 has been undone."""
    rb.run_ok("init Test --system freeform --preset d20")
    rb.run_script("""
        character add Vera hp=30 ac=16 hit=1d20+5 damage=1d8+3 --player Kit
        character add Goblin hp=40 ac=10 --npc --count 2
        initiative Vera=20 Goblin1=15 Goblin2=10""")
    roll_attack(rb, "Goblin2")
    rb.run_ok("undo")
    return rb


@pytest.mark.parametrize(
    ("commands_between", "target"),
    [
        ([], "Goblin1"),
        (["note Meanwhile", "roll d6 --by Goblin1"], "Goblin1"),
        (["next"], "Goblin1"),
        (["next", "next", "undo", "undo"], "Goblin1"),
        (["next", "next", "next"], "Goblin2"),
    ],
)
def test_changing_only_the_target_or_the_turn_does_not_hide_a_reroll(
    fight, commands_between, target
):
    for command in commands_between:
        fight.run_ok(command)
    rolls = roll_attack(fight, target)
    assert list_rerolls(fight) == rolls


def test_an_attack_on_another_target_in_a_later_turn_is_no_reroll_and_hides_none(fight):
    fight.run_script("next\nnext")
    roll_attack(fight, "Goblin1")
    assert list_rerolls(fight) == []
    rolls = roll_attack(fight, "Goblin2")
    assert list_rerolls(fight) == rolls


@pytest.mark.parametrize(("turn_count", "expected_count"), [(1, 1), (2, 0)])
def test_each_d100_attack_counts_as_a_turn(rb, turn_count, expected_count):
    rb.run_ok("init Test --system d100")
    for name in ("Vera", "Troll", "Ogre"):
        rb.run_ok(f"character add {name} primary=18 action=15 reaction=16 resistance=13")
    rb.run_ok("fight start Bridge Vera vs Troll Ogre")
    rb.run_ok("attack Vera Troll --dice 20,90")
    rb.run_ok("undo")
    for _ in range(turn_count):
        rb.run_ok("attack Troll Vera --dice 20,90")
    rb.run_ok("attack Vera Ogre --dice 20,90")
    assert len(list_rerolls(rb)) == expected_count
