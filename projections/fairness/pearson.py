"""Pearson's chi-square test of a die against the uniform distribution.

For a given number of dice, chi-square increases with one integer, `match_count`: the number of
pairs of dice that show the same face. Every tail here is therefore the probability of at least that
many matches.
"""

from collections import Counter
from functools import lru_cache
from itertools import accumulate
from math import comb, erfc, sqrt
from random import Random
from typing import Literal, NamedTuple

import mpmath

Method = Literal["exact", "simulated", "fitted", "chi-square"]

MAX_EXACT_COUNT = 100
MAX_SIMULATED_COUNT = 1_000
MIN_EXPECTED_PER_FACE = 5

_BATCH_COUNT, _BATCH_SIZE, _STOPPING_HIT_COUNT = 200, 100, 200
_MAX_EXACT_GAMMA_SHAPE = 2_000
_FITTED_SAFETY_FACTOR = 10
"""For p-values down to 1e-6, the exact tail is less than this multiple of the fitted tail."""


class Gamma(NamedTuple):
    """A gamma distribution, translated by `shift`."""

    shape: float
    scale: float
    shift: float = 0.0

    def compute_tail(self, value: float) -> float:
        if value <= self.shift or self.shape > _MAX_EXACT_GAMMA_SHAPE:
            return self.approximate_tail(value)
        scaled_value = (value - self.shift) / self.scale
        return float(mpmath.gammainc(self.shape, scaled_value, mpmath.inf, regularized=True))

    def approximate_tail(self, value: float) -> float:
        """Return the upper tail at `value` by the Wilson-Hilferty normal approximation."""
        if value <= self.shift:
            return 1.0
        cube_root = ((value - self.shift) / self.scale / self.shape) ** (1 / 3)
        variance = 1 / (9 * self.shape)
        return erfc((cube_root - 1 + variance) / sqrt(2 * variance)) / 2


def compute_chi_square(count: int, sides: int, match_count: int) -> float:
    return (sides * (2 * match_count + count) - count * count) / count


def select_method(count: int, sides: int) -> Method:
    if count <= MAX_EXACT_COUNT or sides == 1:
        return "exact"
    if count >= MIN_EXPECTED_PER_FACE * sides:
        return "chi-square"
    return "simulated" if count <= MAX_SIMULATED_COUNT else "fitted"


@lru_cache(maxsize=65_536)
def compute_p_value(count: int, sides: int, match_count: int) -> float:
    """Return the probability that `count` fair dice give at least `match_count` matches."""
    if sides == 1 or match_count == 0:
        return 1.0
    match select_method(count, sides):
        case "exact":
            return compute_exact_p_value(count, sides, match_count)
        case "simulated":
            return simulate_p_value(count, sides, match_count)
        case "fitted":
            return fit_gamma(count, sides).compute_tail(match_count - 0.5)
        case "chi-square":
            return Gamma((sides - 1) / 2, 2).compute_tail(
                compute_chi_square(count, sides, match_count)
            )


def compute_exact_p_value(count: int, sides: int, match_count: int) -> float:
    outcome_count: int = sides**count
    outcomes_with_fewer_matches = _count_outcomes_by_matches(
        count, sides, 1 << match_count.bit_length()
    )[match_count - 1]
    return (outcome_count - outcomes_with_fewer_matches) / outcome_count


def simulate_p_value(count: int, sides: int, match_count: int) -> float:
    """Return the p-value by Besag and Clifford's sequential Monte Carlo test.

    The seeds are fixed, so that the same record always gives the same report.
    """
    trials = (
        simulated_matches
        for batch_index in range(_BATCH_COUNT)
        for simulated_matches in _simulate_match_counts(count, sides, batch_index)
    )
    hit_count = 0
    for trial_number, simulated_matches in enumerate(trials, 1):
        if simulated_matches >= match_count:
            hit_count += 1
        if hit_count == _STOPPING_HIT_COUNT:
            return hit_count / trial_number
    p_value = (hit_count + 1) / (_BATCH_COUNT * _BATCH_SIZE + 1)
    if hit_count == 0:
        # The smallest simulated p-value is not significant after correcting for hundreds of tests.
        return min(
            p_value, _FITTED_SAFETY_FACTOR * fit_gamma(count, sides).compute_tail(match_count - 0.5)
        )
    return p_value


def fit_gamma(count: int, sides: int) -> Gamma:
    """Return the gamma distribution with the match count's mean, variance and skewness.

    `count` must be at least 3.
    """
    match_probability = 1 / sides
    mean = comb(count, 2) * match_probability
    variance = mean * (1 - match_probability)
    third_moment = variance * (1 - 2 * match_probability) + 6 * comb(
        count, 3
    ) * match_probability**2 * (1 - match_probability)
    scale = third_moment / (2 * variance)
    return Gamma(variance / scale**2, scale, mean - variance / scale)


@lru_cache(maxsize=4_096)
def _simulate_match_counts(count: int, sides: int, batch_index: int) -> tuple[int, ...]:
    random, faces = Random(f"{count}d{sides}:{batch_index}"), range(sides)
    trials = (Counter(random.choices(faces, k=count)).values() for _ in range(_BATCH_SIZE))
    return tuple(
        sum([face_count * (face_count - 1) for face_count in face_counts]) // 2
        for face_counts in trials
    )


@lru_cache(maxsize=512)
def _count_outcomes_by_matches(count: int, sides: int, limit: int) -> tuple[int, ...]:
    """Return the numbers of outcomes of `count` dice with at most 0, 1, ... `limit - 1` matches.

    A face that occurs `j` times gives `comb(j, 2)` matches, so the generating function is one
    face's series to the power `sides`. J. C. P. Miller's recurrence expands it at a cost that does
    not grow with `sides`. Each polynomial in the match count is packed into one integer.
    """
    coefficient_bits = (sides**count).bit_length()
    mask = (1 << coefficient_bits * limit) - 1
    polynomials = [1]
    for n in range(1, count + 1):
        terms = (
            (sides * comb(n - 1, j - 1) - comb(n - 1, j)) * polynomials[n - j]
            << coefficient_bits * comb(j, 2)
            for j in range(1, n + 1)
            if comb(j, 2) < limit
        )
        polynomials.append(sum(terms) & mask)
    return tuple(
        accumulate(
            polynomials[count] >> coefficient_bits * index & (1 << coefficient_bits) - 1
            for index in range(limit)
        )
    )
