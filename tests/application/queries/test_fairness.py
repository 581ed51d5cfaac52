"""Which dice `fairness` counts, to whom it attributes them, and the verdicts that it reports."""

import json
import re
from pathlib import Path

import pytest
lazy from scipy import stats

from tests.support.terminal import filter_by_type


@pytest.fixture
def dice_campaign(rb):
    rb.create_campaign("Dice --system freeform")
    rb.run_setup_script("character add Ada\ncharacter add Bo")
    return rb


def get_entries(rb, options=""):
    """Return the entries of the `fairness` report, by `(name, sides)`.

    The name None means everyone.
    """
    dice = rb.run_json(f"fairness {options}")["dice"]
    entries_by_key = {(entry["who"], entry["sides"]): entry for entry in dice}
    assert len(entries_by_key) == len(dice)
    return entries_by_key


def get_die_counts(rb, options=""):
    return {key: entry["count"] for key, entry in get_entries(rb, options).items()}


def import_die(rb, face_counts, character_name):
    """Import rolls by `character_name` in which face `i` occurs `face_counts[i - 1]` times."""
    faces = (f"{face}\n" * count for face, count in enumerate(face_counts, 1))
    Path(f"{character_name}.txt").write_text("".join(faces))
    rb.run_ok(f"import {character_name}.txt --sides {len(face_counts)} --by {character_name}")


def test_with_no_dice_there_is_nothing_to_test(dice_campaign):
    assert dice_campaign.run_json("fairness")["dice"] == []
    assert "no dice" in dice_campaign.run_ok("fairness --who Bo")


def test_a_loaded_die_is_named_and_a_fair_one_is_not(dice_campaign):
    loaded, fair = [40, 45, 50, 42, 43, 100], [48, 55, 50, 46, 53, 49]
    import_die(dice_campaign, loaded, "Ada")
    import_die(dice_campaign, fair, "Bo")
    entries_by_key = get_entries(dice_campaign)
    for character_name, face_counts, verdict in (
        ("Ada", loaded, "biased"),
        ("Bo", fair, "no-evidence"),
    ):
        entry, oracle = entries_by_key[character_name, 6], stats.chisquare(face_counts)
        assert (entry["chi2"], entry["p"]) == pytest.approx(tuple(oracle), rel=1e-9)
        assert entry["verdict"] == verdict
        assert [bar["count"] for bar in entry["histogram"]] == face_counts
    assert "Ada's d6" in dice_campaign.run_ok("fairness").splitlines()[0]
    assert "could still hide a bias" in dice_campaign.run_ok("fairness --who bo")


def test_a_small_p_among_many_tests_is_not_called_bias(dice_campaign):
    import_die(dice_campaign, [45, 55, 35, 70, 45, 50], "Ada")
    assert get_entries(dice_campaign)["Ada", 6]["verdict"] == "biased"
    for character_name in ("Bo", "Cy", "Di", "Ed"):
        import_die(dice_campaign, [50] * 6, character_name)
    entry = get_entries(dice_campaign)["Ada", 6]
    assert (entry["p"] < 0.02, entry["verdict"]) == (True, "no-evidence")


def test_a_small_sample_gets_no_verdict_unless_the_bias_is_extreme(dice_campaign):
    dice_campaign.run_script(
        "roll 5d20 --by Ada --dice 3,9,9,14,20\nroll 5d20 --by Bo --dice 20,20,20,20,20"
    )
    entries_by_key = get_entries(dice_campaign)
    assert entries_by_key["Ada", 20]["verdict"] == "too-few"
    assert (entries_by_key["Bo", 20]["verdict"], entries_by_key["Bo", 20]["p"]) == (
        "biased",
        pytest.approx(20**-4),
    )


def test_struck_dropped_and_unattributed_dice_count_in_the_overall_entry(dice_campaign):
    dice_campaign.run_script("roll 4d6kh3+1d8 --by Ada\nundo\nroll 2d6")
    assert get_die_counts(dice_campaign) == {
        (None, 6): 6,
        ("Ada", 6): 4,
        (None, 8): 1,
        ("Ada", 8): 1,
    }


def test_each_source_is_counted_separately_within_one_entry(dice_campaign):
    dice_campaign.run_script("roll 4d6 --by Ada\nroll 2d6 --by Ada --dice 3,4")
    import_die(dice_campaign, [1, 0, 1, 0, 0, 1], "Ada")
    entry = get_entries(dice_campaign)["Ada", 6]
    counts_by_source = {
        source: source_entry["count"] for source, source_entry in entry["sources"].items()
    }
    assert (entry["count"], counts_by_source) == (9, {"ledger": 4, "table": 2, "imported": 3})
    assert "physical" in dice_campaign.run_ok("fairness")


def test_secret_rolls_count_only_for_the_gm_even_after_their_session(dice_campaign):
    dice_campaign.run_script("roll 1d6 --by Ada\nroll 3d6+1d12 --by Bo --secret\nsession end")
    assert get_die_counts(dice_campaign) == {(None, 6): 1, ("Ada", 6): 1}
    assert get_die_counts(dice_campaign, "--gm")["Bo", 6] == 3


def test_dice_are_listed_under_a_characters_latest_name_that_is_not_undone(dice_campaign):
    dice_campaign.run_script(
        """roll 1d6 --by Ada
        character rename Ada Adele
        character rename Adele Mistake
        roll 1d6 --by Mistake
        undo
        undo
        character retire Adele
        character rename Bo Ada
        roll 4d6 --by Ada"""
    )
    assert get_die_counts(dice_campaign) == {(None, 6): 6, ("Adele", 6): 2, ("Ada", 6): 4}
    assert get_die_counts(dice_campaign, "--who adele") == {("Adele", 6): 2}
    assert "Did you mean Adele?" in dice_campaign.run_refused("fairness --who Adelle")


def test_two_characters_of_one_name_share_an_entry(dice_campaign):
    dice_campaign.run_script(
        "roll 1d6 --by Ada\ncharacter retire Ada\ncharacter add ADA\nroll 2d6 --by ADA"
    )
    assert get_die_counts(dice_campaign) == {(None, 6): 3, ("ADA", 6): 3}


def test_a_session_or_a_sitting_has_only_its_own_dice(dice_campaign):
    Path("old.csv").write_text(
        "Date,Character,Die,Natural Roll\n"
        "2020-01-13 20:00,Ada,d20,4\n2020-01-13 20:05,Ada,d20,5\n2020-02-13 20:00,Ada,d20,6\n"
    )
    dice_campaign.run_script("roll 1d6\nsession end\nroll 2d6")
    dice_campaign.run_ok("import old.csv")
    assert get_die_counts(dice_campaign, "--session 1") == {(None, 6): 1}
    assert get_die_counts(dice_campaign, "--session 2") == {(None, 6): 2}
    assert get_die_counts(dice_campaign, "--sitting 1") == {(None, 20): 2, ("Ada", 20): 2}
    assert "no session 3" in dice_campaign.run_refused("fairness --session 3")
    assert "only one" in dice_campaign.run_refused("fairness --session 1 --sitting 1", status=2)


def test_hammer_time_dice_never_count_and_kept_dice_count_once(rb):
    rb.run_ok("init Pulp --system bgrade")
    rb.run_script(
        """character add Ada dex=3 sword=3 hammer=sword flaw=Vain weapon=sword
        character add Bo dex=3 sword=2 weapon=sword
        fight start Duel Ada vs Bo
        declare Ada attack Bo
        declare Bo attack Ada"""
    )
    original_rolls = filter_by_type(rb.run_json("round")["events"], "rolled")
    rb.run_ok("undo")
    kept_rolls = filter_by_type(rb.run_json("round --keep-dice")["events"], "rolled")
    assert len(kept_rolls) == len(original_rolls) == 2
    assert get_die_counts(rb) == {(None, 10): 10, ("Ada", 10): 5, ("Bo", 10): 5}


def test_dice_may_have_one_side_or_a_million(dice_campaign):
    dice_campaign.run_script("roll 9d1\nroll 3d1000000 --dice 7,7,1000000")
    entries_by_key = get_entries(dice_campaign)
    assert (entries_by_key[None, 1]["chi2"], entries_by_key[None, 1]["p"]) == (0, 1)
    assert entries_by_key[None, 1_000_000]["p"] == pytest.approx(3e-6, rel=1e-5)
    assert len(dice_campaign.run_ok("fairness").splitlines()) < 40


def test_an_export_gives_the_report_of_its_ledger(dice_campaign):
    dice_campaign.run_script("roll 150d100 --by Ada\nroll 9d6 --by Bo\nroll 2d6 --secret")
    dice_campaign.run_ok("export -o out.jsonl")
    assert dice_campaign.run_json("fairness --ledger out.jsonl") == dice_campaign.run_json(
        "fairness"
    )


def test_a_face_that_its_die_lacks_is_refused(dice_campaign):
    (roll,) = filter_by_type(dice_campaign.run_script("roll 1d6 --dice 4"), "rolled")
    Path("out.jsonl").write_text(
        dice_campaign.run_ok("export").replace('"faces":[4]', '"faces":[7]')
    )
    error = json.loads(dice_campaign("fairness --ledger out.jsonl --json").out)["error"]
    assert f"#{roll['n']}" in error["message"]


def get_die_counts_by_person(rb, options="--by-player"):
    return {
        person["who"]: person["count"] for person in rb.run_json(f"fairness {options}")["people"]
    }


def test_dice_that_roll_low_are_caught_although_no_face_repeats(dice_campaign):
    dice_campaign.run_ok("roll 40d100 --by Ada --dice", ",".join(map(str, range(6, 46))))
    (accused,) = dice_campaign.run_json("fairness")["accused"]
    assert (accused["who"], accused["fault"], accused["p"]) == ("Ada", "low", 1)
    assert (accused["average"]["value"], accused["average"]["fair"]) == (25.5, 50.5)
    assert dice_campaign.run_ok("fairness").startswith("Biased: Ada's d100 rolls low.\n")


def test_fair_fate_dice_average_zero(dice_campaign):
    dice_campaign.run_ok("roll 4dF --dice ++0-")
    mean = get_entries(dice_campaign)[None, 3]["average"]
    assert (mean["value"], mean["fair"]) == (0.25, 0)


def test_the_main_die_comes_first_even_if_large_pools_rolled_more_of_another(dice_campaign):
    dice_campaign.run_script("roll 1d2 --dice 1\nroll 12d6 --dice 1,2,3,4,5,6,1,2,3,4,5,6")
    dice_campaign.run_script(
        "\n".join(f"roll 1d20 --dice {face}" for face in (1, 4, 9, 12, 17, 20))
    )
    assert re.findall(r"^Everyone's (d\d+)", dice_campaign.run_ok("fairness"), re.M) == [
        "d20",
        "d6",
        "d2",
    ]
    assert dice_campaign.run_json("fairness")["main_die"] == "d20"


def test_asking_about_one_person_does_not_change_their_verdict(dice_campaign):
    import_die(dice_campaign, [45, 55, 35, 70, 45, 50], "Ada")
    for character_name in ("Bo", "Cy", "Di"):
        import_die(dice_campaign, [50] * 6, character_name)
    assert get_entries(dice_campaign, "--who Ada") == {
        ("Ada", 6): get_entries(dice_campaign)["Ada", 6]
    }
    assert "unusual, but not enough to accuse" in dice_campaign.run_ok("fairness --who Ada")


class TestByPlayer:
    def test_a_player_has_all_their_characters_and_the_gm_every_npc(self, dice_campaign):
        dice_campaign.run_script(
            """character add Cy --player Ann
            character add Di --player ann
            character add Rat --npc --count 2
            roll 1d6 --by Cy
            roll 2d6 --by Di
            roll 4d6 --by Rat1
            roll 4d6 --by Rat2
            roll 5d6 --by Bo"""
        )
        dice_campaign.run_ok("roll 6d6 --as Kit")
        assert get_die_counts_by_person(dice_campaign) == {"ann": 3, "GM": 8, "Bo": 5, "Kit": 6}
        assert (
            get_die_counts_by_person(dice_campaign, "--who Ann")
            == get_die_counts_by_person(dice_campaign, "--who Cy --by-player")
            == {"ann": 3}
        )
        assert get_die_counts_by_person(dice_campaign, "--who Cy") == {"Cy": 1}
        assert "Rolled as Cy and Di." in dice_campaign.run_ok("fairness --who Ann")

    def test_dice_belong_to_the_player_at_the_time_or_else_the_first_to_claim_the_character(
        self, dice_campaign
    ):
        dice_campaign.run_script(
            """roll 1d6 --by Ada
            character claim Ada --player Ann
            roll 2d6 --by Ada
            character set Ada player=Mistake
            roll 4d6 --by Ada
            undo
            undo
            character set Ada player=Ben
            roll 8d6 --by Ada"""
        )
        assert (
            get_die_counts_by_person(dice_campaign)
            == get_die_counts_by_person(dice_campaign, "--who Ada --by-player")
            == {"Ann": 7, "Ben": 8}
        )

    def test_an_imported_roll_belongs_to_its_recorded_player_whoever_owns_the_sheet(
        self, dice_campaign
    ):
        Path("old.csv").write_text(
            "Player,Character,Die,Natural Roll\n"
            "Kit,Ada,d20,4\nKit,Goblin,d20,5\nLou,Goblin,d20,6\n,Ada,d20,7\n,kit,d20,8\n"
        )
        dice_campaign.run_ok("import old.csv")
        dice_campaign.run_ok("character claim Ada --player Ann")
        assert get_die_counts_by_person(dice_campaign) == {"Kit": 3, "Lou": 1, "Ann": 1}

    def test_a_name_shared_with_a_character_means_the_player_only_if_asked(self, dice_campaign):
        dice_campaign.run_script(
            "character set Bo player=Ada\nroll 1d6 --by Bo\ncharacter set Ada player=Kit"
        )
        dice_campaign.run_ok("roll 2d6 --by Ada")
        assert get_die_counts_by_person(dice_campaign, "--who Ada") == {"Ada": 2}
        assert get_die_counts_by_person(dice_campaign, "--who Ada --by-player") == {"Ada": 1}

    def test_the_player_of_a_hidden_character_is_not_revealed(self, dice_campaign):
        dice_campaign.run_script(
            "character add Mole --hidden --player Zanzibar\nroll 1d6 --by Mole"
        )
        assert "Did you mean" not in dice_campaign.run_refused("fairness --who Zanzibaz")
        assert get_die_counts_by_person(dice_campaign) == {}
        assert get_die_counts_by_person(dice_campaign, "--by-player --gm") == {"Zanzibar": 1}


def test_a_file_is_a_page_or_text_or_json(dice_campaign):
    dice_campaign.run_ok("roll 9d6 --by Ada")
    assert "to dice.html" in dice_campaign.run_ok("fairness --session 1 -o dice.html")
    assert "Dice · Session 1" in Path("dice.html").read_text("utf-8")
    dice_campaign.run_ok("fairness -o dice.txt")
    assert Path("dice.txt").read_text("utf-8") == dice_campaign.run_ok("fairness")
    assert dice_campaign.run_json("fairness -o dice.json")["file"] == "dice.json"
    assert json.loads(Path("dice.json").read_text("utf-8")) == dice_campaign.run_json("fairness")


def test_it_says_when_a_player_has_several_characters_and_that_an_import_may_be_partial(rb):
    rb.run_ok("init Old --system freeform")
    rows = "Player,Character,d20\n" + "Ana,Ana,20\n" * 2 + "Ana,Mirela,20\n" * 40 + "Ben,Osric,4\n"
    rb.run_ok("import -", stdin=rows)
    assert "--by-player puts their dice together" in rb.run_ok("fairness --who Ana")
    for options in ("--who Osric", "--by-player"):
        assert "--by-player" not in rb.run_ok(f"fairness {options}")
    assert "A log that leaves out some rolls" in rb.run_ok("fairness")
    assert "left out. --gm counts them" in rb.run_ok("fairness")
    assert "--gm" not in rb.run_ok("fairness --gm")
