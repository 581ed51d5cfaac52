"""Tail probabilities of Pearson's test, compared with brute-force counts and with scipy."""

from collections import Counter
from itertools import product
from math import comb, prod
from random import Random

import pytest
lazy from scipy import stats

from rollbook.projections.fairness import pearson
from rollbook.projections.fairness.finding import adjust_p_values


def count_matching_pairs(faces):
    return sum(comb(times, 2) for times in Counter(faces).values())


@pytest.mark.parametrize(("count", "sides"), [(2, 2), (11, 2), (8, 3), (6, 6), (4, 12)])
def test_the_exact_tail_is_that_of_every_way_the_dice_can_fall(count, sides):
    ways = Counter(map(count_matching_pairs, product(range(sides), repeat=count)))
    for match_count in ways:
        tail = (
            sum(
                way_count
                for other_match_count, way_count in ways.items()
                if other_match_count >= match_count
            )
            / sides**count
        )
        assert pearson.compute_p_value(count, sides, match_count) == pytest.approx(tail, rel=1e-12)


@pytest.mark.parametrize("heads", [50, 55, 61, 80, 100])
def test_a_hundred_tosses_of_a_coin_get_the_binomial_test(heads):
    p = pearson.compute_p_value(100, 2, comb(heads, 2) + comb(100 - heads, 2))
    assert p == pytest.approx(stats.binomtest(heads, 100).pvalue, rel=1e-9)


@pytest.mark.parametrize(("count", "sides"), [(23, 365), (100, 1_000_000)])
def test_one_match_is_the_birthday_problem(count, sides):
    no_match_probability = prod(1 - taken / sides for taken in range(count))
    assert pearson.compute_p_value(count, sides, 1) == pytest.approx(
        1 - no_match_probability, rel=1e-9
    )


@pytest.mark.parametrize(
    ("count", "sides"),
    [(101, 2), (3_000, 6), (101, 20), (500, 100), (20_000, 3_999), (60_000, 9_999)],
)
def test_with_five_dice_to_a_face_it_is_the_textbook_test(count, sides):
    faces = Random(count).choices(range(sides), k=count)
    face_counts = Counter(faces)
    oracle = stats.chisquare([face_counts[face] for face in range(sides)])
    assert pearson.compute_chi_square(count, sides, count_matching_pairs(faces)) == pytest.approx(
        oracle.statistic
    )
    assert pearson.compute_p_value(count, sides, count_matching_pairs(faces)) == pytest.approx(
        oracle.pvalue, rel=1e-3
    )


@pytest.mark.parametrize("sides", [2, 20, 100, 1_000, 4_001, 4_003, 1_000_000])
@pytest.mark.parametrize("p", [0.999, 0.5, 0.01, 1e-5])
def test_the_chi_square_tail_holds_for_any_number_of_sides(sides, p):
    tail = pearson.Gamma((sides - 1) / 2, 2).compute_tail(stats.chi2.isf(p, sides - 1))
    assert tail == pytest.approx(p, rel=5e-3)


@pytest.mark.parametrize("sides", [2, 20, 1_000, 4_001, 1_000_000])
def test_a_die_stuck_on_one_face_has_no_chance(sides):
    assert pearson.compute_p_value(10_000_000, sides, comb(10_000_000, 2)) < 1e-100


@pytest.mark.parametrize("match_count", [60, 72, 85, 95])
def test_the_simulated_tail_is_near_the_exact_one_and_always_the_same(match_count):
    p = pearson.simulate_p_value(120, 100, match_count)
    assert p == pytest.approx(pearson.compute_exact_p_value(120, 100, match_count), rel=0.2)
    assert p == pearson.simulate_p_value(120, 100, match_count)


@pytest.mark.parametrize(("sides", "match_count"), [(1_000_000, 1), (1_000_000, 3), (20_000, 31)])
def test_the_fitted_tail_is_near_the_exact_one(sides, match_count):
    assert pearson.compute_p_value(1_001, sides, match_count) == pytest.approx(
        pearson.compute_exact_p_value(1_001, sides, match_count), rel=0.25
    )


@pytest.mark.parametrize("match_count", [92, 96, 101])
def test_below_the_simulations_resolution_p_keeps_falling_and_is_overestimated(match_count):
    exact = pearson.compute_exact_p_value(101, 100, match_count)
    assert exact <= pearson.compute_p_value(101, 100, match_count) <= 5 * exact


def test_holm_adjustment_is_step_down_and_preserves_order():
    adjusted = adjust_p_values(
        {"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": 0.9}, dict.fromkeys("abcde", 1)
    )
    assert adjusted == pytest.approx({"d": 0.025, "a": 0.04, "c": 0.09, "b": 0.09, "e": 0.9})


def test_holm_divides_alpha_by_weight():
    adjusted = adjust_p_values({"a": 0.02, "b": 0.01, "c": 0.5}, {"a": 8, "b": 1, "c": 1})
    assert adjusted == pytest.approx({"a": 0.025, "b": 0.025, "c": 0.5})
