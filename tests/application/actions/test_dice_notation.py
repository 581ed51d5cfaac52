"""Dice formulas in the CLI: physical dice, stats, odds,
and the commands that read a stored roll.
"""

import json

import pytest

from tests.ledger.verify.forging import Forgery, run_verify
from tests.support.terminal import filter_by_type

ROLLS_SCRIPT = (
    "roll 8d6!\nroll 6d4r1kh3+2[luck] --by Leslie\nroll 4dF --secret\n"
    "roll 6d10>7f1 --words socks\nroll floor(3d6!!/2)+@action --by Leslie\n"
    "roll 2d6! --dice 6,2,3\nroll {2d8!,1d6!}kh1-1d4[bane]\n"
)


def run_roll(rb, arguments, **run_options):
    """Run `roll` with `arguments`, and return its only `rolled` event."""
    (roll,) = filter_by_type(rb.run_json(f"roll {arguments}", **run_options)["events"], "rolled")
    return roll


class TestPhysicalDice:
    @pytest.mark.parametrize(
        ("line", "total"),
        [
            ("2d6!+1d4 --dice 6,2,5,4", 17),
            ("4dF --dice +-0+", 1),
            ("4dF --dice=-1,-1,0,1", -1),
            ("2dF+1d6 --dice +,+,5", 7),
            ("3d10!>=10>=8 --dice 0829", 3),
            ("d100 --dice 70+3", 73),
            ("d100 --dice 70,3", 73),
            ("d100 --dice 00,5", 5),
            ("d100 --dice 00,0", 100),
            ("d100 --dice 10+0", 10),
            ("2d100kl1 --dice 70,3,20,3", 23),
            ("1d100-1d10 --dice 70,3", 67),
        ],
    )
    def test_faces_are_read_as_the_dice_show_them(self, duel_campaign, line, total):
        assert run_roll(duel_campaign, line)["total"] == total

    def test_the_d100_game_takes_tens_and_units(self, duel_campaign):
        events = duel_campaign.run_script("attack Leslie Russell --with primary --dice 60+1,60+7")
        assert [roll["dice"][0]["faces"] for roll in filter_by_type(events, "rolled")] == [
            [61],
            [67],
        ]

    def test_each_extra_die_is_asked_for_as_it_arises(self, duel_campaign):
        result = duel_campaign("roll 2d6!+1d4 --dice ask", stdin="6 2\n6\n1\n3\n")
        assert "18   [6! 2 6! 1] + [3]" in result.out
        assert result.err.count("Faces for the extra 1d6") == 2

    @pytest.mark.parametrize(
        ("line", "expected_message"),
        [
            ("2d6! --dice 6,2", "the extra 1d6"),
            ("2d6! --dice 5,2,1", "gave 3 faces, but it takes 2"),
            ("2dF --dice 2,0", "A Fate die cannot show 2"),
            ("1d20 --dice 10+3", "not a list of faces"),
        ],
    )
    def test_wrong_faces_record_nothing(self, duel_campaign, line, expected_message):
        before = duel_campaign.run_ok("export")
        assert expected_message in duel_campaign.run_refused(f"roll {line}")
        assert duel_campaign.run_ok("export") == before


class TestStats:
    def test_a_d100_stat_is_named_in_the_line(self, duel_campaign):
        assert "55   [40] + action 15" in duel_campaign.run_ok(
            "roll d100+@action --by Leslie --dice 40"
        )
        assert "Did you mean @action?" in duel_campaign.run_refused("roll d100+@acton --by Leslie")
        assert "no stat 'secondary'" in duel_campaign.run_refused(
            "roll d100+@secondary --by Leslie"
        )

    def test_bgrade_has_stats_and_skills(self, rb):
        rb.run_ok("init Mill --system bgrade")
        rb.run_ok("character add Wolfman dex=3 sword=2")
        roll = run_roll(rb, "(@dex+@sword)d10+@spirit --by Wolfman --dice 1,2,3,4,5")
        assert (roll["formula"], roll["total"]) == ("5d10+2[spirit]", 17)

    def test_a_roll_keeps_the_stat_as_it_was(self, duel_campaign):
        n = run_roll(duel_campaign, "d100+@action --by Leslie --dice 40")["n"]
        duel_campaign.run_ok("character set Leslie action=19")
        assert "[40] + action 15" in duel_campaign.run_ok("audit", n)
        assert run_verify(duel_campaign, "campaign.rollbook")["ok"]


class TestOdds:
    def test_they_need_no_campaign(self, rb):
        odds = rb.run_json("odds 2d20kh1+5 --target 15")
        assert (odds["success"], odds["exact"]) == (pytest.approx(1 - (9 / 20) ** 2), True)

    def test_they_take_a_characters_stats(self, duel_campaign):
        assert duel_campaign.run_json("odds d100+@action --by Leslie --under 50")["success"] == 0.35

    def test_they_say_when_they_are_not_exact(self, rb):
        assert "4.20 on average" in (output := rb.run_ok("odds 1d6!"))
        assert "Not exact" in output
        assert "cannot be worked out exactly" in rb.run_ok("odds 100d100kh50")


class TestProof:
    def test_the_ledger_and_the_players_export_verify(self, duel_campaign):
        duel_campaign.run_script(f"{ROLLS_SCRIPT}session end\nsession start\n{ROLLS_SCRIPT}")
        duel_campaign.run_ok("export -o players.jsonl")
        for path in ("campaign.rollbook", "players.jsonl"):
            report = run_verify(duel_campaign, path)
            assert (report["ok"], report["proven"]) == (True, 6)

    @pytest.mark.parametrize(
        "forge",
        [
            lambda roll: roll.update(total=roll["total"] + 1),
            lambda roll: roll.update(formula="60/1d6"),
            lambda roll: roll.update(formula="(("),
            lambda roll: roll["dice"][0]["faces"].append(6),
            lambda roll: roll["dice"][0]["faces"].pop(),
            lambda roll: roll["dice"][0].update(rerolled=[0]),
            lambda roll: roll["dice"][1].update(faces=[0]),
        ],
    )
    def test_a_forged_roll_is_named_and_can_still_be_read(self, duel_campaign, forge):
        n = run_roll(duel_campaign, "3d6!/1d4")["n"]
        forgery = Forgery.from_working_directory(duel_campaign)
        forge(forgery.lines[n - 1].event)
        forgery.recompute_hashes()
        assert run_verify(duel_campaign, forgery.write_export())["problems"][-1]["n"] == n
        assert f"#{n} Roll of" in duel_campaign.run_ok("log --ledger", forgery.write_ledger())

    def test_a_hidden_characters_formula_is_proved_and_withheld(self, duel_campaign):
        duel_campaign.run_ok(
            "character add Ogre primary=18 action=15 reaction=16 resistance=13 --hidden"
        )
        duel_campaign.run_script("roll 9d4!+@action --by Ogre\nsession end")
        assert run_verify(duel_campaign, "campaign.rollbook")["proven"] == 1
        assert "9d4!" not in duel_campaign.run_ok("export")

    def test_fairness_counts_every_die_and_keeps_fate_dice_apart(self, duel_campaign):
        duel_campaign.run_script(
            "roll 2d6r1!kh1 --dice 1,6,3,2\nroll 4dF --dice ++0-\nroll 1d3 --dice 2"
        )
        dice = duel_campaign.run_json("fairness")["dice"]
        counts = [(entry["sides"], "fate" in entry, entry["count"]) for entry in dice]
        assert counts == [(3, False, 1), (3, True, 4), (6, False, 4)]
        assert "Everyone's dF: 4 dice" in duel_campaign.run_ok("fairness")

    def test_the_spreadsheet_has_the_formula_and_the_signs(self, duel_campaign):
        duel_campaign.run_ok("roll 4dF+1 --dice ++0-")
        assert '"4dF+1","[+ + 0 -]",2' in duel_campaign.run_ok("export --format csv")


class TestOtherFaces:
    """Replacement faces may explode more or less often than the original faces did."""

    @pytest.fixture
    def n(self, duel_campaign):
        return run_roll(duel_campaign, "2d6! --by Leslie --dice 6,2,3")["n"]

    @pytest.mark.parametrize(
        ("faces", "line"), [("1,2", "3   [1 2]"), ("6,6,1,2", "15   [6! 6! 1 2]")]
    )
    def test_a_what_if_a_ruling_and_a_correction_take_them(self, duel_campaign, n, faces, line):
        assert line in duel_campaign.run_ok(f"audit {n} --what-if {faces}")
        duel_campaign.run_ok(f"dispute {n} misread")
        assert line in duel_campaign.run_ok(f"ruling {n} overturn misread --dice {faces}")
        (corrected,) = filter_by_type(duel_campaign.run_json(f"correct {n}")["events"], "corrected")
        assert (corrected["was"], corrected["faces"]) == ([6, 2, 3], json.loads(f"[{faces}]"))
        assert run_verify(duel_campaign, "campaign.rollbook")["ok"]

    @pytest.mark.parametrize(
        "line",
        [
            "audit {n} --what-if",
            "correct {n} --reason typo --dice",
            "ruling {n} overturn typo --dice",
            "ruling {n} overturn typo --apply --dice",
        ],
    )
    def test_too_few_or_too_many_are_refused(self, duel_campaign, n, line):
        duel_campaign.run_ok(f"dispute {n} misread")
        assert "also rolls 1d6" in duel_campaign.run_refused(line.format(n=n), "6,6,1")
        assert "2 faces" in duel_campaign.run_refused(line.format(n=n), "1,2,3")

    def test_a_roll_can_be_corrected_again_with_fewer_faces(self, duel_campaign, n):
        duel_campaign.run_ok(f"correct {n} --dice 6,6,6,1,2 --reason typo")
        assert "counts as [1 2], not [6 2 3]" in duel_campaign.run_ok(
            f"correct {n} --dice 1,2 --reason again"
        )

    def test_fate_dice_are_entered_and_displayed_as_signs(self, duel_campaign):
        n = run_roll(duel_campaign, "4dF --dice ++0-")["n"]
        duel_campaign.run_ok(f"dispute {n} misread")
        output = duel_campaign.run_ok(f"ruling {n} overturn misread --dice 0--+ --apply")
        assert "should have been [0 - - +]" in output
        assert "counts as [0 - - +], not [+ + 0 -]" in output
        assert "4dF: -1" in output
