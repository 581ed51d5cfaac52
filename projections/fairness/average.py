"""The test for rolling low or high, which compares the sum of the faces with its expected value."""

from math import comb, erfc, sqrt
from statistics import NormalDist

from rollbook.projections.fairness.pearson import MAX_EXACT_COUNT
from rollbook.projections.fairness.power import POWER


def compute_p_value(count: int, sides: int, total: int) -> float:
    """Return the two-sided p-value of `total` as the sum of `count` fair dice."""
    lower_tail_total = min(total, count * (sides + 1) - total)
    if count <= MAX_EXACT_COUNT:
        outcome_count: int = sides**count
        return min(1.0, 2 * _count_outcomes_up_to(count, sides, lower_tail_total) / outcome_count)
    # The sum has lighter tails than the normal distribution, so small p-values are conservative.
    deviation = count * (sides + 1) / 2 - (lower_tail_total + 0.5)
    return min(1.0, erfc(deviation / (count * compute_standard_error(count, sides)) / sqrt(2)))


def compute_standard_error(count: int, sides: int) -> float:
    """Return the standard deviation of the average of `count` fair dice."""
    return sqrt((sides * sides - 1) / 12 / count)


def compute_detectable_shift(count: int, sides: int, significance_level: float) -> float | None:
    """Return the smallest shift of the average that is detected with 80% power.

    The test is run at `significance_level`.

    Return None if no die with this many `sides` can have such a large shift.
    """
    normal = NormalDist()
    shift = (
        normal.inv_cdf(POWER) - normal.inv_cdf(significance_level / 2)
    ) * compute_standard_error(count, sides)
    return shift if shift < (sides - 1) / 2 else None


def _count_outcomes_up_to(count: int, sides: int, total: int) -> int:
    """Return the number of outcomes in which `count` dice sum to at most `total`.

    Uses inclusion-exclusion: count as if the faces had no upper bound, then correct for each number
    of dice that exceed `sides`.
    """
    outcome_count = 0
    for overflow_count in range((total - count) // sides + 1):
        term = comb(count, overflow_count) * comb(total - overflow_count * sides, count)
        outcome_count += -term if overflow_count % 2 else term
    return outcome_count
