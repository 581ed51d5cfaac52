"""Notation from Foundry, Roll20 and Avrae gives the same total as in
that program, or is refused.
"""

from fractions import Fraction

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.dice import parse_formula
from rollbook.domain.dice.storage import evaluate_stored_roll, evaluate_with_faces
from rollbook.domain.rules.rolls import Roll
from rollbook.projections.odds.distribution import compute_exact_distribution
from rollbook.projections.text.formula import list_evaluation_details
from tests.support.game_table import GameTable


def roll_notation(notation, faces):
    table = GameTable("freeform")
    (roll,) = table.execute_command(
        Roll(notation, table.add_character("Ash", mod=2), dice=tuple(faces))
    )
    return roll


@pytest.mark.parametrize(
    ("notation", "faces", "expected_total"),
    [
        ("1d8x3=8", [3], 3),
        ("1d8x3=8", [8, 8, 8, 8], 32),
        ("1d8x@mod=8+1", [8, 8, 8], 25),
        ("1d8x0=8", [8], 8),
        ("2d6x1>4", [4, 5, 6], 15),
        ("3d6xo2>=5", [5, 6, 6, 6, 1], 24),
        ("1d6x2>0", [1, 1, 1], 3),
        ("3d6r2<=2", [1, 2, 2, 1, 6], 9),
        ("3d6r{2}<3", [3, 2, 6, 1], 10),
        ("1d6rr2<3", [1, 2, 1], 1),
        ("2d6r@mod=1", [1, 1, 1, 4], 5),
        ("3d10r1>7", [1, 7, 2, 9], 2),
        ("{3d6r2}<3", [2, 3, 6, 1], 2),
        ("{3d20+5}>21", [16, 15, 20], 2),
        ("{3d20+5}>21f<10", [17, 5, 13], 0),
        ("{3d6-@mod}>3", [5, 4, 6], 2),
        ("{2d6+9}>5", [1, 1], 2),
        ("{1d6!+1}>6", [6, 5], 2),
        ("{1d20+5}>21", [16], 1),
        ("{3d20+5}cs>21", [16, 15, 20], 1),
        ("3d6xkh2", [6, 1, 2, 5], 11),
        ("3d6kh2!", [6, 1, 2, 5], 11),
        ("1d10 x 10", [7], 70),
        ("(1d4+1) x 10 gold", [3], 40),
        ("1d10x10", [10, 7], 17),
        ("2*2d20kh1 xbow", [4, 9], 18),
        ("{2d6+3} damage", [4, 5], 12),
    ],
)
def test_the_total_is_the_source_programs_and_is_read_back(notation, faces, expected_total):
    roll = roll_notation(notation, faces)
    assert (roll.total, evaluate_stored_roll(roll).total) == (expected_total, expected_total)
    assert parse_formula(roll.formula).text == roll.formula


@pytest.mark.parametrize(
    ("notation", "expected_hint"),
    [
        ("3d6r2<3", "3d6r{2}<3"),
        ("5d10rr1>7", "{3d6rr1}>3"),
        ("3d6kh2x", "write x before kh2"),
        ("4d6pl1e6", "write e6 before pl1"),
        ("4d6kh3rr1", "write rr1 before kh3"),
        ("5d10cs>=8x", "write x before cs>=8"),
        ("4d6p1mi2", "write mi2 before p1"),
        ("{3d20+5}kh1", "{3d20}kh1+5"),
        ("{3d6*2}>7", "acts on each die"),
        ("{3d6+@mod/2}>4", "acts on each die"),
        ("{3d6+1/0}>4", "is zero"),
        ("1d10 x10", "To multiply"),
        ("1d10x 10", "To multiply"),
    ],
)
def test_a_spelling_that_would_get_another_total_is_refused(notation, expected_hint):
    with pytest.raises(Refused) as refusal:
        parse_formula(notation)
    assert expected_hint in refusal.value.message


@pytest.mark.parametrize(
    ("notation", "faces", "expected_note"),
    [
        ("1d8x3=8", [3], "explodes on 8, on at most 3 of the dice"),
        ("4d6kh1kl1", [1, 2, 3, 4], "where Avrae would keep both"),
        ("(2d6+1d8)kh1", [1, 2, 3], "Avrae would take the sum in brackets as one value"),
        ("-1d6/2", [3], "rounded down, not toward zero"),
        ("1d6rr1x", [3], "every extra die may itself be rerolled or explode"),
    ],
)
def test_the_line_says_how_a_disputed_spelling_was_read(notation, faces, expected_note):
    details = list_evaluation_details(evaluate_stored_roll(roll_notation(notation, faces)))
    assert expected_note in details[-1]


@pytest.mark.parametrize(
    ("notation", "total", "expected_chance"),
    [
        ("1d8x2=8", 24, Fraction(1, 512)),
        ("1d8x0=8", 8, Fraction(1, 8)),
        ("1d6rr2<3", 1, Fraction(1, 54)),
        ("{3d20+5}>21", 3, Fraction(1, 64)),
    ],
)
def test_the_odds_respect_a_cap_and_a_bonus_to_each_die(notation, total, expected_chance):
    assert compute_exact_distribution(parse_formula(notation)).probability(total) == expected_chance


@pytest.mark.parametrize(
    ("notation", "faces", "expected_total"),
    [
        ("2d10kh1+3", [9, 8, 2, 3], 9 + 3 + 3),
        ("3d6dl1[fire]+1d4", [6, 6, 6, 1, 1, 2, 4, 4], 12 + 3 + 8),
        ("20-2d6kl1", [1, 2, 5, 6], 20 - 1 - 5),
        ("2d6kh1*2", [6, 5, 1, 2], (6 + 2) * 2),
        ("-2d6kh1", [6, 5, 1, 2], -8),
        ("{1d6+1d8}kh1", [6, 8, 1, 2], 8 + 2),
        ("{1d8,1d6}kh1", [8, 1, 1, 6], 8 + 6),
        ("max(1d8,1d6)+1", [8, 1, 1, 6], 8 + 6 + 1),
        ("max(1,1d4-3)", [4, 4], 5),
        ("1d8x1=8", [8, 8, 8, 2], 16 + 10),
    ],
)
def test_a_critical_hit_rolls_each_term_twice(notation, faces, expected_total):
    result = evaluate_with_faces(parse_formula(notation).with_dice_doubled().text, faces)
    assert (result.total, len(result.list_dice())) == (expected_total, len(faces))
