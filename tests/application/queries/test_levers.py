"""Levers (permitted ways for the GM to influence play), as `verify` and `audit` list them."""

from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type

ATTACK = "attack Russell Leslie --dice 90,10,20"


@pytest.fixture
def fight_campaign(duel_campaign):
    duel_campaign.run_ok("character add Extra primary=1 action=1 reaction=1 resistance=1 --npc")
    duel_campaign.run_setup_script("session start\nfight start Duel Leslie vs Russell Extra")
    return duel_campaign


def run_and_get_roll_number(rb, line):
    """Run `line`, and return the event number of its first roll."""
    return filter_by_type(rb.run_json(line)["events"], "rolled")[0]["n"]


def list_levers(rb, event_number, *options):
    return [entry["lever"] for entry in rb.run_json("audit", event_number, *options)["levers"]]


@pytest.mark.parametrize(
    ("script", "lever", "expected_text"),
    [
        ("roll d100 --secret --dice 5", "secret_rolls", "1 secret roll"),
        ("kill Extra", "kills", "1 kill by the GM's word"),
        ("adjust Leslie health=50 --reason whim", "adjustments", "1 adjustment"),
        ("character set Russell action=20", "sheet_changes", "1 change to a sheet"),
        ("rule ties=attacker", "rule_changes", "1 change of rule"),
        ("hurt Extra 1\nundo", "undos", "1 undo"),
    ],
)
def test_a_lever_before_a_roll_is_listed_by_audit_and_verify(
    fight_campaign, script, lever, expected_text
):
    fight_campaign.run_script(script)
    n = run_and_get_roll_number(fight_campaign, ATTACK)
    assert set(list_levers(fight_campaign, n)) == {lever}
    assert "Choices that bear on it" in fight_campaign.run_ok("audit", n)
    assert fight_campaign.run_json("verify")["notable"][lever]["count"] == 1
    assert expected_text in fight_campaign.run_ok("verify")


def test_a_rolls_own_levers_are_listed_by_audit_and_verify(fight_campaign):
    (roll,) = filter_by_type(
        fight_campaign.run_json("check Leslie action --target 50 --bonus 9")["events"], "rolled"
    )
    n, another_face = roll["n"], roll["dice"][0]["faces"][0] % 100 + 1
    fight_campaign.run_ok("correct --reason cocked --dice", another_face, n)
    assert sorted(list_levers(fight_campaign, n)) == ["bonuses", "corrections", "unwitnessed"]
    assert {"bonuses", "corrections", "unwitnessed"} <= fight_campaign.run_json("verify")[
        "notable"
    ].keys()


def test_a_lever_that_cannot_have_affected_a_roll_is_omitted_from_its_audit(fight_campaign):
    fight_campaign.run_script("roll d100 --secret\nroll d6\nadjust Extra health=50 --reason whim")
    n = run_and_get_roll_number(fight_campaign, ATTACK)
    assert list_levers(fight_campaign, n) == []
    assert "bear on it" not in fight_campaign.run_ok("audit", n)


def test_players_see_that_a_secret_roll_came_first_but_not_its_content(fight_campaign):
    fight_campaign.run_ok("roll d100 --secret --for ambush")
    n = run_and_get_roll_number(fight_campaign, ATTACK)
    assert "secret_rolls" in list_levers(fight_campaign, n, "--players")
    assert "ambush" not in fight_campaign.run_ok(
        "audit --players --json", n
    ) + fight_campaign.run_ok("audit --players", n)


def test_definitions_count_only_once_play_has_begun(rb):
    rb.run_ok("init Pit --system freeform")
    Path("before.toml").write_text("[meters.luck]\n")
    Path("during.toml").write_text("[meters.grit]\n")
    rb.run_ok("define before.toml")
    rb.run_ok("session start")
    assert "definitions" not in rb.run_json("verify")["notable"]
    rb.run_ok("define during.toml")
    assert rb.run_json("verify")["notable"]["definitions"]["count"] == 1
    assert list_levers(rb, run_and_get_roll_number(rb, "roll d6 --dice 3")) == ["definitions"]


def test_amending_the_purpose_of_the_best_of_three_rolls_is_listed_by_audit_and_verify(
    fight_campaign,
):
    rolls = [
        run_and_get_roll_number(fight_campaign, f"roll d20 --dice {face}") for face in (3, 19, 8)
    ]
    amended = fight_campaign.run_json("amend", rolls[1], "to pick the lock")["events"][-1]
    assert [list_levers(fight_campaign, n) for n in rolls] == [[], ["amendments"], []]
    assert fight_campaign.run_json("verify")["notable"]["amendments"]["events"] == [amended["n"]]
    assert "1 amendment of what a roll or an action was for" in fight_campaign.run_ok("verify")


def test_amending_a_post_is_no_lever(fight_campaign):
    fight_campaign.run_script("post Helo\namend last Hello")
    assert "amendments" not in fight_campaign.run_json("verify")["notable"]


def test_words_given_at_the_terminal_are_unwitnessed_under_any_name(fight_campaign):
    n = run_and_get_roll_number(fight_campaign, "roll d20 --by Leslie --words otter --as Ann")
    fight_campaign.run_ok("session end")
    assert list_levers(fight_campaign, n) == ["unwitnessed"]
    assert fight_campaign.run_json("verify")["notable"]["unwitnessed"]["events"] == [n]


def test_a_restore_is_listed_by_audit_and_verify(fight_campaign):
    fight_campaign.run_ok("backup saved.rollbook")
    Path("campaign.rollbook").rename("lost.rollbook")
    fight_campaign.run_ok("restore saved.rollbook")
    assert list_levers(fight_campaign, run_and_get_roll_number(fight_campaign, ATTACK)) == [
        "restores"
    ]
    assert fight_campaign.run_json("verify")["notable"]["restores"]["count"] == 1
