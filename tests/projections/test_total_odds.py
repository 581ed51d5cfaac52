"""The probabilities of a formula's totals, compared with enumerating every face."""

from fractions import Fraction

import pytest

from rollbook.domain.dice import parse_formula
from rollbook.projections.odds.distribution import (
    compute_exact_distribution,
    compute_threshold_chance,
    compute_totals_by_natural,
    estimate_distribution,
)
from tests.support.dice_oracle import DiceTerm, FormulaGenerator, enumerate_totals

D4, D6 = [1, 2, 3, 4], [1, 2, 3, 4, 5, 6]


def get_probabilities(die):
    return {total: die.probability(total) for total in die if die[total]}


def test_random_formulas_have_the_odds_of_brute_force():
    cases, compared_count = FormulaGenerator(3, small=True), 0
    for depth in (0, 0, 1) * 100:
        case = cases.build_formula(depth)
        expected = enumerate_totals(case.evaluate, rarest=Fraction(1, 600))
        actual = compute_exact_distribution(parse_formula(case.text))
        if actual is not None and sum(expected.values()) == 1:
            assert get_probabilities(actual) == expected, case.text
            compared_count += 1
    assert compared_count > 240


@pytest.mark.parametrize(
    ("notation", "value"),
    [
        ("2d4r1", lambda pick: pick([2, 3, 4]) + pick([2, 3, 4])),
        ("{2d4+1d6}kh2", lambda pick: sum(sorted([pick(D4), pick(D4), pick(D6)])[1:])),
        ("{1d4+1,1d6}>4", lambda pick: (pick(D4) + 1 >= 4) + (pick(D6) >= 4)),
        ("3d4k>2", lambda pick: sum(face for face in [pick(D4) for _ in "123"] if face > 2)),
        ("1d4+1d6>=7", lambda pick: pick(D4) + pick(D6) >= 7),
    ],
)
def test_other_shapes_have_the_odds_of_brute_force(notation, value):
    assert get_probabilities(
        compute_exact_distribution(parse_formula(notation))
    ) == enumerate_totals(value)


@pytest.mark.parametrize(
    ("notation", "rules"),
    [
        ("2d4!", {"explosion": "!"}),
        ("2d4!p", {"explosion": "!p"}),
        ("2d4!!kh1", {"explosion": "!!", "kept": slice(-1, None)}),
        ("2d4!kh2", {"explosion": "!", "kept": slice(-2, None)}),
        ("2d4!dl1", {"explosion": "!", "kept": slice(1, None)}),
        ("2d4!>=4>=3", {"explosion": "!", "score_value": lambda value: int(value >= 3)}),
    ],
)
def test_endless_explosions_are_near_brute_force_and_not_called_exact(notation, rules):
    formula = parse_formula(notation)
    expected = enumerate_totals(
        DiceTerm(D4, 2, explodes=(4,), **rules).evaluate, rarest=Fraction(1, 4**14)
    )
    actual = estimate_distribution(formula)
    assert (compute_exact_distribution(formula), actual.is_exact) == (None, False)
    for total in {*expected, *actual.totals}:
        assert abs(actual.totals.probability(total) - expected.get(total, 0)) < 1e-6


def test_the_chance_that_an_exploding_die_meets_a_number_is_exact():
    assert compute_threshold_chance(parse_formula("1d6!"), ">=", 9) == (
        Fraction(1, 6) * Fraction(4, 6),
        True,
    )


def test_the_total_is_given_for_each_natural_face():
    odds_by_face = compute_totals_by_natural(parse_formula("2d20kh1+1d4"))
    assert {face: probability for face, (probability, _) in odds_by_face.items()} == {
        face: Fraction(2 * face - 1, 400) for face in range(1, 21)
    }
    assert get_probabilities(odds_by_face[20][1]) == dict.fromkeys(range(21, 25), Fraction(1, 4))
    assert compute_totals_by_natural(parse_formula("2d6")) is None


@pytest.mark.parametrize("notation", ["1000d1000000", "100d100kh50", "1d1000*1d1000*1d1000"])
def test_odds_that_would_be_slow_are_not_given(notation):
    assert estimate_distribution(parse_formula(notation)) is None
