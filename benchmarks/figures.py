"""The benchmark's results, and their formatting as Markdown tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.timing import Cost

MAX_PEAK_MEGABYTES = 200
_MISS_MARK = "**Missed:** "


class Comparison(NamedTuple):
    """The `cost` of `work` in one `campaign`, and the `baseline` that it is compared with.

    `target` is the highest ratio of their times or, with `is_speedup`, the lowest inverse ratio.
    """

    work: str
    campaign: str
    cost: Cost
    baseline: Cost
    target: float | None = None
    is_speedup: bool = False

    @property
    def ratio(self) -> float:
        ratio = self.cost.seconds / self.baseline.seconds
        return 1 / ratio if self.is_speedup else ratio

    @property
    def is_target_missed(self) -> bool:
        if self.target is None:
            return False
        return self.ratio < self.target if self.is_speedup else self.ratio > self.target

    @property
    def is_memory_exceeded(self) -> bool:
        return self.cost.peak_bytes >= MAX_PEAK_MEGABYTES * 1e6


def format_feature_table(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Yield a table with the slowest work first. Each baseline is the work on one evening."""
    slowest_first = sorted(comparisons, key=lambda comparison: -comparison.cost.seconds)
    return _format_table(
        slowest_first,
        lambda cell: f"{_format_duration(cell.baseline)} → {_format_duration(cell.cost)}",
    )


def format_target_table(comparisons: Sequence[Comparison]) -> Iterator[str]:
    return _format_table(
        comparisons,
        lambda cell: (
            f"{_MISS_MARK * cell.is_target_missed}{cell.ratio:.2f}× ({_format_duration(cell.cost)})"
        ),
    )


def _format_table(
    comparisons: Sequence[Comparison], format_cell: Callable[[Comparison], str]
) -> Iterator[str]:
    campaigns = sorted({comparison.campaign for comparison in comparisons})
    has_targets = any(comparison.target for comparison in comparisons)
    rows: dict[str, dict[str, Comparison]] = {}
    for comparison in comparisons:
        rows.setdefault(comparison.work, {})[comparison.campaign] = comparison
    headings = ["Work", *["Target"] * has_targets, *campaigns, "Peak memory"]
    yield _format_row(headings)
    yield "|---" * len(headings) + "|"
    for work, row in rows.items():
        largest = max(row.values(), key=lambda comparison: comparison.cost.peak_bytes)
        target = f"{'≥' if largest.is_speedup else '≤'}{largest.target}×"
        memory = f"{_MISS_MARK * largest.is_memory_exceeded}{largest.cost.peak_bytes / 1e6:.0f} MB"
        cells = (format_cell(row[campaign]) if campaign in row else "" for campaign in campaigns)
        yield _format_row(
            [work, *[target] * has_targets, *cells, memory if largest.cost.peak_bytes else ""]
        )


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _format_duration(cost: Cost) -> str:
    return f"{cost.seconds * 1000:.0f} ms" if cost.seconds < 1 else f"{cost.seconds:.1f} s"
