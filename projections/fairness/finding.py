"""Running both tests on each sample, with Holm's correction to limit false positives overall."""

from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from rollbook.projections.fairness import average, pearson, power
from rollbook.projections.fairness.sample import Sample

Verdict = Literal["biased", "no-evidence", "too-few"]
BiasKind = Literal["low", "high", "uneven"]

SIGNIFICANCE_LEVEL = 0.04
"""The report promises a false positive rate of at most 5%. The margin covers approximate p-values.
"""

SEVERE_BIAS_RATE = 1 / 3
"""A sample is too small if it could miss a die forced onto one face in this fraction of rolls."""

_MAX_WEIGHT = 40


class HypothesisTest(NamedTuple):
    """The result of one test.

    `p_value` is before Holm's correction, and `adjusted_p_value` is after it.

    `detectable_bias` is the smallest bias that the test detects with 80% power, or None if it can
    detect none.
    """

    p_value: float
    adjusted_p_value: float
    detectable_bias: float | None

    @property
    def is_significant(self) -> bool:
        return self.adjusted_p_value <= SIGNIFICANCE_LEVEL


class Finding(Struct, frozen=True):
    """The test results and the verdict for one sample.

    `average_test` is None for a die with one or two sides.
    """

    sample: Sample
    uniformity_test: HypothesisTest
    average_test: HypothesisTest | None
    verdict: Verdict

    @property
    def bias_kind(self) -> BiasKind | None:
        """The kind of bias in the sample as a whole, or None if neither test is significant."""
        is_shifted = self.average_test is not None and self.average_test.is_significant
        if self.uniformity_test.is_significant and not (
            is_shifted and _is_explained_by_shift(self.sample)
        ):
            return "uneven"
        if is_shifted:
            return "low" if self.sample.average < self.sample.fair_average else "high"
        return None


def evaluate_samples[K: Hashable](samples: Mapping[K, Sample]) -> tuple[dict[K, Finding], int]:
    """Return a finding for each of `samples`, and the number of tests in Holm's correction."""
    p_values: dict[tuple[K, str], float] = {}
    eligible_p_values: dict[tuple[K, str], float] = {}
    for key, sample in samples.items():
        for test_name, p_value, min_p_value in _run_tests(sample):
            p_values[key, test_name] = p_value
            # A test that cannot reach significance gives no false positive: do not correct for it.
            if min_p_value <= SIGNIFICANCE_LEVEL:
                eligible_p_values[key, test_name] = p_value
    weights = {(key, test_name): _get_weight(samples[key]) for key, test_name in eligible_p_values}
    adjusted_p_values = adjust_p_values(eligible_p_values, weights)
    total_weight = sum(weights.values())

    def build_test_result(key: K, test_name: str, detectable_bias: float | None) -> HypothesisTest:
        return HypothesisTest(
            p_values[key, test_name], adjusted_p_values.get((key, test_name), 1.0), detectable_bias
        )

    findings = {}
    for key, sample in samples.items():
        significance_level = (
            SIGNIFICANCE_LEVEL * _get_weight(sample) / max(total_weight, _get_weight(sample))
        )
        uniformity_test = build_test_result(
            key,
            "uneven",
            power.compute_detectable_probability(sample.count, sample.sides, significance_level),
        )
        average_test = None
        if (key, "average") in p_values:
            average_test = build_test_result(
                key,
                "average",
                average.compute_detectable_shift(sample.count, sample.sides, significance_level),
            )
        findings[key] = Finding(
            sample,
            uniformity_test,
            average_test,
            _compute_verdict(sample, uniformity_test, average_test),
        )
    return findings, len(eligible_p_values)


def adjust_p_values[K: Hashable](
    p_values: Mapping[K, float], weights: Mapping[K, int]
) -> dict[K, float]:
    """Return `p_values` adjusted for multiple comparisons by the weighted Holm method.

    The significance level is divided among the tests in proportion to their `weights`.
    """
    adjusted_p_values, running_maximum, remaining_weight = {}, 0.0, sum(weights.values())
    for key in sorted(p_values, key=lambda key: p_values[key] / weights[key]):
        adjusted_p_values[key] = running_maximum = max(
            running_maximum, min(1.0, p_values[key] * remaining_weight / weights[key])
        )
        remaining_weight -= weights[key]
    return adjusted_p_values


def _get_weight(sample: Sample) -> int:
    """Return the weight of `sample` in Holm's correction.

    Small samples weigh less, so that many NPCs with a few dice each do not reduce the power of the
    tests on large samples.
    """
    return min(sample.count, _MAX_WEIGHT)


def _run_tests(sample: Sample) -> list[tuple[str, float, float]]:
    """Return each test's name, its p-value, and its smallest possible p-value for `sample`."""
    count, sides = sample.count, sample.sides
    tests = [
        (
            "uneven",
            pearson.compute_p_value(count, sides, sample.match_count),
            (1 / sides) ** (count - 1),
        )
    ]
    if sides > 2:
        p_value = average.compute_p_value(count, sides, sample.total)
        # A single roll is no evidence of bias, however many sides the die has.
        tests.append(("average", p_value, 2 * (1 / sides) ** count if count > 1 else 1.0))
    return tests


def _compute_verdict(
    sample: Sample, uniformity_test: HypothesisTest, average_test: HypothesisTest | None
) -> Verdict:
    if uniformity_test.is_significant or (average_test and average_test.is_significant):
        return "biased"
    if (
        uniformity_test.detectable_bias is None
        or uniformity_test.detectable_bias
        > SEVERE_BIAS_RATE + (1 - SEVERE_BIAS_RATE) / sample.sides
    ):
        return "too-few"
    return "no-evidence"


def _is_explained_by_shift(sample: Sample) -> bool:
    """Return whether the shift of the average explains at least `1 / (sides - 1)` of chi-square.

    A d6 that always shows 3 also has a low average, but "uneven" describes it better.
    """
    z_score = (sample.average - sample.fair_average) / average.compute_standard_error(
        sample.count, sample.sides
    )
    chi_square = pearson.compute_chi_square(sample.count, sample.sides, sample.match_count)
    return z_score**2 >= chi_square / (sample.sides - 1)
