"""Chart data for each side's strength during a fight, for a printable SVG or a PNG."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from rollbook.projections.replay.analysis.timeline import Timeline

CHART_WIDTH = 1_000
"""x runs from 0 to this value, and y from 0 (top) to 100. The page scales both axes."""

_MAX_TICKS = 10


class ChartLine(NamedTuple):
    name: str
    side: int
    corners: list[tuple[float, float]]

    @property
    def path(self) -> str:
        """The SVG path data of this step line."""
        return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in self.corners)


class Tick(NamedTuple):
    percent: float
    label: str


class Chart(NamedTuple):
    """A fight's chart. `unit` is what the ticks count: "round" or "exchange".

    `turning_point_percent` is the x position of the turning point, if there is one. If the lines
    show damage and not strength, `max_damage` is the value at the top.
    """

    lines: list[ChartLine]
    ticks: list[Tick]
    unit: str
    turning_point_percent: float | None
    turning_point_event: int
    title: str
    max_damage: int | None


def build_strength_chart(fight: Timeline) -> Chart | None:
    """Build the chart of `fight`, or return None if no side's value ever changed."""
    frames = fight.effective_frames
    values = [fight.chart.values_by_event[frame.n] for frame in frames]
    if all(value == values[0] for value in values):
        return None
    indexes = {frame.n: index for index, frame in enumerate(frames)}

    def compute_x_percent(n: int) -> float:
        return round(100 * indexes[n] / len(frames), 2)

    lines = [
        ChartLine(side.name, side.colour, list(_iter_corners(values, side.number)))
        for side in fight.sides
    ]
    part_starts = [
        (part, next(run).n) for part, run in groupby(frames, lambda frame: frame.part) if part
    ]
    tick_interval = ceil(len(part_starts) / _MAX_TICKS) or 1
    ticks = [
        Tick(compute_x_percent(n), str(part.number)) for part, n in part_starts[::tick_interval]
    ]
    unit = part_starts[0][0].unit if part_starts else ""
    turning_point_event = fight.turning_point.frame.n if fight.turning_point else 0
    return Chart(
        lines,
        ticks,
        unit,
        compute_x_percent(turning_point_event) if turning_point_event else None,
        turning_point_event,
        fight.chart.title,
        fight.chart.max_damage,
    )


def _iter_corners(
    values: Sequence[Mapping[int, float]], side: int
) -> Iterator[tuple[float, float]]:
    """Yield the ends and the corners of the step line for `side`."""
    previous_y = None
    for index, value_by_side in enumerate(values):
        if side in value_by_side and (y := 100 * (1 - value_by_side[side])) != previous_y:
            x = CHART_WIDTH * index / len(values)
            if previous_y is not None:
                yield x, previous_y
            yield x, y
            previous_y = y
    if previous_y is not None:
        yield CHART_WIDTH, previous_y
