"""Each form of dice notation, with given faces and a total that was calculated by hand."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.dice import parse_formula
from rollbook.domain.dice.storage import evaluate_stored_roll
from rollbook.domain.freeform.rolls.outcomes import summarize_roll
from rollbook.domain.rules.rolls import Roll
from rollbook.projections.text.description import DETAIL_GAP
from rollbook.projections.text.formula import list_evaluation_details, list_interpretations
from tests.support.game_table import GameTable


def roll_notation(notation, *faces):
    (roll,) = GameTable("d100").execute_command(Roll(notation, dice=faces))
    return roll


@pytest.mark.parametrize(
    ("notation", "faces", "total"),
    [
        ("2+1d6*3", [4], 14),
        ("(2+1d6)*3", [4], 18),
        ("1d6/2+1d6/2", [3, 5], 4),
        ("1d6//2+1d6//2", [3, 5], 3),
        ("-1d6/2", [3], -2),
        ("1d100%10", [47], 7),
        ("1d6×2−1", [4], 7),
        ("floor(1d6/2)", [5], 2),
        ("CEIL(1d6/2)", [5], 3),
        ("round(1d6/2)", [5], 3),
        ("abs(1d4-1d6)", [1, 6], 5),
        ("min(1d20,10)", [17], 10),
        ("max(1, 1d4-3)", [1], 1),
        ("(1+1)d(2*3)", [6, 5], 11),
        ("[[1d6]]+[[2]]", [6], 8),
        ("1d8[slashing] + 2d6 [fire]", [8, 1, 2], 11),
        ("(2*(1d8+4))[persistent,fire]", [5], 18),
        ("1d20+-2", [10], 8),
        ("1d20 - -2", [10], 12),
        ("+1d20++2+", [10], 12),
        ("1d20+()", [10], 10),
        (" 2 d 6 + 1 ", [3, 4], 8),
        ("0d6+1d4", [3], 3),
        *((f"4d6{keep}", [2, 6, 1, 4], 12) for keep in ("kh3", "k3", "dl1", "d1", "dl", "pl1")),
        *((f"4d6{keep}", [2, 6, 1, 4], 7) for keep in ("kl3", "dh1", "ph1")),
        ("2d20kh", [4, 17], 17),
        ("4d6k>2", [2, 6, 1, 4], 10),
        ("4d6p1", [2, 6, 1, 4], 12),
        ("{1d8,1d6}kh1", [3, 5], 5),
        ("(1d8, 1d6+1)kl1", [7, 5], 6),
        ("{2d6+1d8}kh2", [1, 5, 7], 12),
        ("{1d20+5,1d20+5}>15", [10, 9], 1),
        *((f"2d6{explode}", [6, 2, 6, 1], 15) for explode in ("!", "x", "e6", "!6", "!!")),
        ("2d6!>5", [5, 2, 3], 10),
        ("2d6!kh1", [6, 2, 3], 6),
        ("2d6!!kh1", [6, 2, 3], 9),
        ("1d6!p", [6, 6, 3], 13),
        ("1d6xo", [6, 6], 12),
        ("2d6ra6", [6, 6, 1], 13),
        ("1d6r1", [1, 1, 4], 4),
        ("1d6rr1", [1, 1, 4], 4),
        ("1d6ro1", [1, 1], 1),
        ("1d6r1r2", [1, 2, 5], 5),
        ("2d20r1=1", [1, 1, 9], 10),
        ("2d6min3", [1, 5], 8),
        ("2d6mi3", [1, 5], 8),
        ("2d6max3", [1, 5], 4),
        ("4d10>7", [7, 6, 10, 1], 2),
        ("4d10cs>7", [7, 6, 10, 1], 1),
        ("4d10cs>=7", [7, 6, 10, 1], 2),
        ("4d10>7f1", [7, 6, 10, 1], 1),
        ("4d10cs>=7df=1", [7, 6, 10, 1], 1),
        ("1+4d10>7f1", [7, 6, 10, 1], 2),
        ("3d6=6", [6, 5, 6], 2),
        ("1d20cs>19cf<2+3", [19], 22),
        ("1d20+5>=15", [10], 1),
        ("3d6sd", [1, 2, 3], 6),
        ("4dF+1", [1, -1, 0, 1], 2),
        ("/r 1d20+1", [10], 11),
        ("1d20+1 adv", [4, 17], 18),
        ("1d20+1 dis", [4, 17], 5),
        ("1d20+1 adv dis", [4], 5),
    ],
)
def test_a_spelling_comes_to_its_total(notation, faces, total):
    assert roll_notation(notation, *faces).total == total


@pytest.mark.parametrize(
    ("notation", "faces", "line"),
    [
        ("4d6ro1dl1", [1, 5, 2, 6, 4], "[(1r) 5 (2) 6 4]"),
        ("2d6!+1[bless]", [6, 2, 3], "[6! 2 3] + bless 1"),
        ("2d6!!", [6, 2, 3], "[6!+3 2]"),
        ("2d6min3", [1, 5], "[1->3 5]"),
        ("4dF", [1, -1, 0, 1], "[+ - 0 +]"),
        ("1d8/3", [7], "[7] / 3 = 2.33..., rounded down"),
        ("{1d8,1d6}kh1", [3, 5], "{[(3)] dropped, [5]}"),
    ],
)
def test_the_line_shows_every_die(notation, faces, line):
    details = list_evaluation_details(evaluate_stored_roll(roll_notation(notation, *faces)))
    assert DETAIL_GAP.join(details) == line


@pytest.mark.parametrize(
    ("notation", "expected_note"),
    [
        ("1d6r1", "r1 rerolls 1 as often as it comes up"),
        ("2d6ro<2", "ro<2 rerolls 2 or less once"),
        ("2d6rr<2", "rr<2 rerolls under 2 as often as it comes up"),
        ("5d10>7", ">7 counts each die that is 7 or more"),
        ("5d10cs>7", "cs>7 counts each die that is over 7"),
        ("3d6!>5", "!>5 explodes on 5 or more"),
        ("3d6x>4", "x>4 explodes on over 4"),
        ("1d20cs>19", "cs>19 changes no total"),
        ("4d6k3+1[x]", "k3 keeps the highest 3 of the dice"),
        ("4d6kh3kl1", "kl1 chooses among what kh3 leaves, where Avrae would keep both"),
        ("4d6kh3!", "kh3 comes after the extra dice"),
        ("1d20+5>15", "1 if the total of 1d20+5 is over 15, else 0"),
    ],
)
def test_notation_that_programs_read_differently_gets_an_explanatory_note(notation, expected_note):
    assert list_interpretations(parse_formula(notation).root) == [expected_note]


@pytest.mark.parametrize("notation", ["4d6kh3", "3d6!", "2d6ro1", "4dF", "floor(1d6/2)"])
def test_notation_that_programs_agree_on_gets_no_note(notation):
    assert list_interpretations(parse_formula(notation).root) == []


@pytest.mark.parametrize(
    ("notation", "label"),
    [
        ("1d20+5 stealth check", "stealth check"),
        ("1d20 damage", "damage"),
        ("1d20 + 5 [a #1 bonus] # 2nd try", "2nd try"),
        ("1d20 kh1 for luck", "for luck"),
    ],
)
def test_words_after_the_dice_say_what_the_roll_is_for(notation, label):
    assert roll_notation(notation, 10).label == label


@pytest.mark.parametrize(
    ("notation", "message"),
    [
        ("1d1!", "would never end"),
        ("1d6r<6", "would never end"),
        ("1d2r1!", "would never end"),
        ("1d6/0", "is zero"),
        ("1d6%(2-2)", "is zero"),
        ("10/(1d6-1)", "could be zero"),
        ("10/4dF", "could be zero"),
        ("(" * 4000 + "1d6" + ")" * 4000, "at most 20 deep"),
        ("floor(" * 21 + "1d6" + ")" * 21, "at most 20 deep"),
        ("1d6" + "*1000000" * 3, "could come to more than"),
        ("600d6+600d6", "from 1 to 1,000"),
        ("1d6" + "r1" * 21, "from 0 to 20"),
        ("(1d4)d6", "Roll that first"),
        ("2d6x10", r"To multiply, write \*10"),
        ("3d6f1", "does not count successes"),
        ("2+2", "no dice to roll"),
        ("1d20+@str", "nobody is named"),
        ("2d6 adv", "no single d20"),
        ("1d20 + str", "goes wrong at 'str'"),
        ("1d8 fire + 1d6", "is not dice notation"),
        ("4d6 drop lowest", "is not dice notation"),
        ("1d6! !", "can be read in two ways"),
        ("1d20 1d4", "goes wrong at '1d4'"),
        ("1d6\N{LATIN SMALL LETTER LONG S}", "is not dice notation"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_rolled_is_refused_with_the_reason(notation, message):
    with pytest.raises(Refused, match=message):
        roll_notation(notation)


def test_a_run_of_explosions_stops_at_the_limit_and_says_so():
    roll = roll_notation("998d2!", *[2] * 1000)
    assert roll.total == 2000
    _, notes = list_evaluation_details(evaluate_stored_roll(roll))
    assert "stopped at the limit of 1,000 dice" in notes


def test_a_plain_sum_is_recorded_with_no_formula():
    roll = roll_notation("4d6kh3-1d4+2", 2, 6, 1, 4, 3)
    assert (roll.formula, roll.derived, roll.total) == ("", False, 11)


@pytest.mark.parametrize(
    ("notation", "faces", "face"),
    [
        ("1d20+1d4[bless]", [20, 2], (20, 20)),
        ("2d20kl1", [20, 3], (20, 3)),
        ("1d20ro1", [1, 12], (20, 12)),
        ("{1d20,1d20}kh1", [4, 19], (20, 19)),
        ("bonus(1d100,1d100)", [41, 100], (100, 1)),
        ("2d6", [6, 6], None),
        ("1dF", [1], None),
    ],
)
def test_the_natural_face_is_that_of_the_one_die_that_counts(notation, faces, face):
    reading = summarize_roll(parse_formula(notation), roll_notation(notation, *faces))
    assert ((reading.sides, reading.natural) if reading.natural else None) == face


def test_a_formula_is_doubled_and_maximised_for_a_critical_hit():
    formula = parse_formula("2d6kh1+1d8[fire]+@str").substitute_stats({"str": -1}, "Ada")
    assert formula.with_dice_doubled().text == "2d6kh1+2d6kh1+2d8[fire]-1[str]"
    assert formula.compute_max_total() == 6 + 8 - 1


@pytest.mark.parametrize(
    ("notation", "text"),
    [
        ("1d20+@STR-1", "1d20+3[str]-1"),
        ("1d20+@{selected|First Aid}", "1d20+2[first-aid]"),
        ("1d20+@abilities.str.value", "1d20+3[str]"),
        ("(@str)d6kh(@first-aid)", "3d6kh2"),
    ],
)
def test_a_stat_is_filled_in(notation, text):
    assert parse_formula(notation).substitute_stats({"str": 3, "first-aid": 2}, "Ada").text == text
