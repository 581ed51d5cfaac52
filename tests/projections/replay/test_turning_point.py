"""Turning points. Strength in the d100 game runs from 200 Health to -10: 21 damage is a tenth."""

import pytest

from tests.support.terminal import filter_by_type

WON_FROM_BEHIND = "hurt Leslie 105\nhurt Russell 126\nhurt Russell 84"


@pytest.fixture
def play_and_get_turning_point(duel_campaign):
    """Start the duel, and return a function that runs a script and returns the turning point.

    The turning point is `(sentence, is_comeback)`, or `None` if there is none.
    """
    for name in ("Kim", "Lee"):
        duel_campaign.run_ok("character add", name, "action=10", "reaction=10", "resistance=10")
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")

    def run_and_get_turning_point(script):
        duel_campaign.run_script(script)
        replay = duel_campaign.run_json("replay")
        if not (turning := replay["turning_point"]):
            return None
        sentences = {frame["event"]["n"]: frame["event"]["told"] for frame in replay["frames"]}
        return sentences[turning["n"]].partition(",")[0], turning["comeback"]

    return run_and_get_turning_point


def test_a_comeback_turns_where_the_lead_was_taken_for_good(play_and_get_turning_point):
    hits = ("Leslie 63", "Russell 84", "Leslie 42", "Russell 43", "Russell 83")
    assert play_and_get_turning_point("\n".join(f"hurt {hit}" for hit in hits)) == (
        "Russell takes 43 damage",
        True,
    )


def test_a_close_fight_turns_but_is_no_comeback(play_and_get_turning_point):
    script = "hurt Russell 42\nhurt Leslie 63\nhurt Russell 84\nfight leave Russell --surrender"
    assert play_and_get_turning_point(script) == ("Russell takes 84 damage", False)


def test_a_hurt_side_with_more_total_strength_makes_no_comeback(play_and_get_turning_point):
    hurts = "\n".join(f"hurt {name} 105" for name in ("Leslie", "Kim", "Lee"))
    script = f"fight join Kim Lee --with Leslie\n{hurts}\nhurt Russell 210"
    assert play_and_get_turning_point(script) == ("Russell takes 210 damage", False)


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("hurt Leslie 105\nhurt Russell 126", id="still on"),
        pytest.param("hurt Leslie 105\nhurt Russell 126\nfight end", id="broken off"),
        pytest.param(f"{WON_FROM_BEHIND}\nhurt Leslie 105", id="nobody standing"),
        pytest.param("hurt Russell 105\nhurt Leslie 84\nhurt Russell 105", id="led throughout"),
        pytest.param("hurt Leslie 21\nhurt Russell 210", id="only scratched"),
        pytest.param("hurt Leslie 105\nfight leave Russell --flee", id="won by a flight"),
        pytest.param(
            "hurt Leslie 105\nadjust Russell health=1 --reason Slip\nhurt Russell 11",
            id="won by an adjustment",
        ),
    ],
)
def test_a_doubtful_fight_has_no_turning_point(play_and_get_turning_point, script):
    assert play_and_get_turning_point(script) is None


@pytest.mark.parametrize("hit_index", [0, 1])
def test_overturning_a_hit_after_the_fight_removes_a_turning_point_that_depends_on_it(
    play_and_get_turning_point, duel_campaign, hit_index
):
    assert play_and_get_turning_point(f"{WON_FROM_BEHIND}\nfight end") == (
        "Russell takes 126 damage",
        True,
    )
    hit_n = filter_by_type(duel_campaign.run_json("log")["events"], "damaged")[hit_index]["n"]
    assert play_and_get_turning_point(f"dispute {hit_n} Cover\nruling {hit_n} uphold None")
    assert (
        play_and_get_turning_point(f"dispute {hit_n} Again\nruling {hit_n} overturn Cover") is None
    )


def test_an_unhurt_sorcerer_whose_foes_flee_has_no_turning_point(rb):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script(
        """
        character add Aldric body=4 fight=4 weapon=axe
        character add Vera
        character add Brown
        character add Gruber template=sorcerer --npc
        character add Rat --npc
        fight start Mill Aldric Vera Brown vs Gruber Rat
        declare Gruber cast magic Vera
        declare Aldric attack Rat
        round --dice Gruber=8888123 --dice Aldric=55551234 --auto
        declare Gruber cast magic Vera
        declare Aldric attack Rat
        round --dice Gruber=8888123 --dice Aldric=99991234 --auto
        fight leave Aldric Brown --flee
        fight end
        """
    )
    assert rb.run_json("replay")["turning_point"] is None
