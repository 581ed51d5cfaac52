"""The test for rolling low or high, against counting by brute force and against scipy."""

from collections import Counter
from itertools import product

import pytest
lazy from scipy import signal, stats

from rollbook.projections.fairness import average


def compute_total_probabilities(count, sides):
    """Return the probability of each total of `count` dice, lowest total first, by convolution."""
    probabilities = [1.0]
    for _ in range(count):
        probabilities = signal.convolve(probabilities, [1 / sides] * sides, method="direct")
    return probabilities


@pytest.mark.parametrize(("count", "sides"), [(1, 20), (2, 6), (7, 3), (5, 6), (3, 20)])
def test_the_tail_is_that_of_every_way_the_dice_can_fall(count, sides):
    ways = Counter(map(sum, product(range(1, sides + 1), repeat=count)))
    mean = count * (sides + 1) / 2
    for total in ways:
        tail = sum(
            way_count
            for other_total, way_count in ways.items()
            if abs(other_total - mean) >= abs(total - mean)
        )
        assert average.compute_p_value(count, sides, total) == pytest.approx(tail / sides**count)


@pytest.mark.parametrize("total", [40, 1_000, 1_700, 2_000])
def test_forty_d100s_get_their_exact_chance_however_small(total):
    tail = 2 * compute_total_probabilities(40, 100)[: total - 40 + 1].sum()
    assert average.compute_p_value(40, 100, total) == pytest.approx(tail, rel=1e-9, abs=0)
    assert average.compute_p_value(40, 100, 4_040 - total) == pytest.approx(tail, rel=1e-9, abs=0)


@pytest.mark.parametrize(("count", "sides"), [(101, 3), (101, 20), (400, 6)])
@pytest.mark.parametrize("p", [0.04, 1e-3, 1e-5])
def test_the_normal_approximation_slightly_overestimates_p(count, sides, p):
    two_sided_tails = 2 * compute_total_probabilities(count, sides).cumsum()
    above_lowest = int(two_sided_tails.searchsorted(p))
    exact = two_sided_tails[above_lowest]
    assert exact <= average.compute_p_value(count, sides, count + above_lowest) <= 1.35 * exact


def test_the_detectable_bias_is_the_textbook_value_or_none_if_out_of_range():
    standard_error = stats.randint(1, 21).std() / 300**0.5
    expected = (stats.norm.isf(0.005) + stats.norm.ppf(0.8)) * standard_error
    assert average.compute_detectable_shift(300, 20, 0.01) == pytest.approx(expected)
    assert average.compute_detectable_shift(2, 20, 0.01) is None
