"""The layout of a die's chart. Coordinates are percentages of its size, from the top left."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import batched
from math import sqrt
from typing import NamedTuple

from rollbook.projections.fairness.average import compute_standard_error
from rollbook.projections.fairness.finding import Finding
from rollbook.projections.fairness.power import compute_binomial_probability
from rollbook.projections.fairness.sample import Bar, Sample

_TAIL_PROBABILITY = 0.025
_MAX_TICK_COUNT = 12
_MERGED_BAR_COUNT = 4
_MAX_SIDES_WITH_RANGE_LABELS = 100


class Column(NamedTuple):
    """One bar.

    `interval_top` and `interval_bottom` bound the 95% interval of `top` for a fair die.
    """

    left: float
    width: float
    top: float
    interval_top: float
    interval_bottom: float
    is_outlier: bool
    label: str
    roll_count: int


class AverageMarker(NamedTuple):
    """The observed average, and its 95% interval for a fair die, on the same axis as the faces."""

    observed_x: float
    interval_left: float
    interval_width: float


class Chart(NamedTuple):
    columns: list[Column]
    expected_y: float
    ticks: list[tuple[float, str]]
    average_marker: AverageMarker | None


def build_chart(finding: Finding, *, is_biased: bool) -> Chart:
    """Return the chart of `finding`.

    Outliers are marked only if `is_biased`, because a fair die also has some bars outside the 95%
    interval.
    """
    sample, bars = finding.sample, finding.sample.histogram
    if is_biased and finding.bias_kind == "uneven":
        bars = sample.per_face_histogram or bars  # Merged bars could hide the bias.
    elif is_biased and not finding.uniformity_test.is_significant:
        bars = _merge_bars(bars)  # A shifted average is clearer in ranges of faces.
    intervals = {
        bar: compute_count_interval(sample.count, bar.face_count / sample.sides) for bar in bars
    }
    max_height = max(max(bar.count, intervals[bar][1]) / bar.face_count for bar in bars)

    def compute_y(count_per_face: float) -> float:
        return round(100 - 100 * count_per_face / max_height, 2)

    def build_column(bar: Bar) -> Column:
        min_count, max_count = intervals[bar]
        return Column(
            _compute_x(sample, bar.first - 0.5),
            round(100 * bar.face_count / sample.sides, 2),
            compute_y(bar.count_per_face),
            compute_y(max_count / bar.face_count),
            compute_y(min_count / bar.face_count),
            is_biased and not min_count <= bar.count <= max_count,
            sample.format_bar_label(bar),
            bar.count,
        )

    average_marker = (
        _build_average_marker(sample) if is_biased and finding.bias_kind != "uneven" else None
    )
    expected_y = compute_y(sample.count / sample.sides)
    ticks = _build_ticks(sample)
    if len(bars) < len(sample.histogram) and sample.sides <= _MAX_SIDES_WITH_RANGE_LABELS:
        ticks = [
            (_compute_x(sample, (bar.first + bar.last) / 2), sample.format_bar_label(bar))
            for bar in bars
        ]
    return Chart([build_column(bar) for bar in bars], expected_y, ticks, average_marker)


@lru_cache(maxsize=4_096)
def compute_count_interval(count: int, probability: float) -> tuple[int, int]:
    """Return the central 95% interval of a bar's count.

    Each of `count` dice falls in the bar with `probability`.
    """
    start = max(0, int(count * probability - 6 * sqrt(count * probability) - 1))
    min_count, cumulative_probability = start, 0.0
    for bar_count in range(start, count + 1):
        cumulative_probability += compute_binomial_probability(count, bar_count, probability)
        if cumulative_probability < _TAIL_PROBABILITY:
            min_count = bar_count + 1
        if cumulative_probability >= 1 - _TAIL_PROBABILITY:
            return min_count, bar_count
    return min_count, count


def _merge_bars(bars: Sequence[Bar]) -> tuple[Bar, ...]:
    group_size = max(1, len(bars) // _MERGED_BAR_COUNT)
    groups = batched(bars, group_size, strict=False)
    return tuple(
        Bar(group[0].first, group[-1].last, sum(bar.count for bar in group)) for group in groups
    )


def _build_average_marker(sample: Sample) -> AverageMarker:
    half_width = min(
        50, 100 * 1.96 * compute_standard_error(sample.count, sample.sides) / sample.sides
    )
    observed_x = _compute_x(sample, sample.total / sample.count)
    return AverageMarker(observed_x, round(50 - half_width, 2), round(2 * half_width, 2))


def _build_ticks(sample: Sample) -> list[tuple[float, str]]:
    faces = list(range(1, sample.sides + 1)) if sample.sides <= _MAX_TICK_COUNT else [1]
    if _MAX_TICK_COUNT < sample.sides < 1_000:
        faces += [sample.sides * quarter // 4 for quarter in (1, 2, 3, 4)]
    elif sample.sides >= 1_000:
        faces.append(sample.sides // 2)  # A longer number would not fit at the right edge.
    return [(_compute_x(sample, face), sample.format_face(face)) for face in faces]


def _compute_x(sample: Sample, face: float) -> float:
    return round(100 * (face - 0.5) / sample.sides, 2)
