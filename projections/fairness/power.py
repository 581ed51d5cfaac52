"""Power analysis for Pearson's test: the smallest bias that a sample of a given size detects."""

from bisect import bisect_left
from functools import lru_cache
from math import comb, exp, lgamma, log, sqrt

from rollbook.projections.fairness.pearson import fit_gamma

POWER = 0.8

_BISECTION_STEPS = 24


@lru_cache(maxsize=4_096)
def compute_detectable_probability(
    count: int, sides: int, significance_level: float
) -> float | None:
    """Return the smallest probability of a loaded face that is detected with 80% power.

    The test is run at `significance_level`.

    The other faces are assumed to be equally likely. Return None if the test does not even detect a
    die that always shows one face.
    """
    if count < 3 or sides == 1:
        return None
    null_distribution, max_matches = fit_gamma(count, sides), comb(count, 2)
    critical_matches = bisect_left(
        range(max_matches + 1),
        True,
        2,
        key=lambda match_count: (
            null_distribution.approximate_tail(match_count - 0.5) <= significance_level
        ),
    )
    if critical_matches > max_matches:
        return None
    lower_bound, upper_bound = 1 / sides, 1.0
    for _ in range(_BISECTION_STEPS):
        face_probability = sqrt(lower_bound * upper_bound)
        if _compute_power(critical_matches, count, sides, face_probability) < POWER:
            lower_bound = face_probability
        else:
            upper_bound = face_probability
    return upper_bound


def _compute_power(critical_matches: int, count: int, sides: int, face_probability: float) -> float:
    """Return the probability of at least `critical_matches` matches on a die with a loaded face.

    The probability is summed over the likely counts of that face.
    """
    mean = count * face_probability
    half_width = 4 * sqrt(count * face_probability * (1 - face_probability)) + 2
    likely_counts = range(
        max(0, int(mean - half_width)),
        min(count, int(mean + half_width)) + 1,
        max(1, int(half_width / 20)),
    )
    weights = [
        compute_binomial_probability(count, loaded_count, face_probability)
        for loaded_count in likely_counts
    ]
    tails = (
        _compute_other_faces_tail(
            critical_matches - comb(loaded_count, 2), count - loaded_count, sides - 1
        )
        for loaded_count in likely_counts
    )
    return sum(weight * tail for weight, tail in zip(weights, tails, strict=True)) / sum(weights)


def _compute_other_faces_tail(match_count: int, count: int, sides: int) -> float:
    """Return the probability of at least `match_count` matches among the unloaded faces.

    `count` dice show those faces.
    """
    if match_count <= 0 or count < 3 or sides == 1:
        return float(comb(count, 2) // sides >= match_count)
    return fit_gamma(count, sides).approximate_tail(match_count - 0.5)


def compute_binomial_probability(trial_count: int, success_count: int, probability: float) -> float:
    """Return the probability of exactly `success_count` successes in `trial_count` trials."""
    log_combinations = (
        lgamma(trial_count + 1)
        - lgamma(success_count + 1)
        - lgamma(trial_count - success_count + 1)
    )
    return exp(
        log_combinations
        + success_count * log(probability)
        + (trial_count - success_count) * log(1 - probability)
    )
