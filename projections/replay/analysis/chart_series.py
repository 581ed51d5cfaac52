"""The values that a fight's charts plot: each side's strength, or else its total damage."""

from collections.abc import Sequence

from msgspec import Struct

from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.view import AnyView, ChartMeasure


class ChartSeries(Struct, frozen=True):
    """`values_by_event` has a value from 0 to 1 for each side, at each frame.

    The value is the side's mean vigour. If `title` is a measure of damage, it is the side's total
    so far as a fraction of `max_damage`, which is otherwise None.
    """

    title: ChartMeasure
    values_by_event: dict[int, dict[int, float]]
    max_damage: int | None = None


def build_chart_series(view: AnyView, frames: Sequence[Frame]) -> ChartSeries:
    measure = view.get_chart_measure(frames[-1].step.after.game)
    if measure == "Strength left":
        return ChartSeries(measure, {frame.n: frame.mean_vigour for frame in frames})
    maximum = max([1, *_sum_damage(view, frames[-1], measure).values()])
    values_by_event = {
        frame.n: {
            side: total / maximum for side, total in _sum_damage(view, frame, measure).items()
        }
        for frame in frames
    }
    return ChartSeries(measure, values_by_event, maximum)


def _sum_damage(view: AnyView, frame: Frame, measure: ChartMeasure) -> dict[int, int]:
    game, totals = frame.step.after.game, dict.fromkeys(frame.side_by_character.values(), 0)
    for character_id, side in frame.side_by_character.items():
        totals[side] += view.get_damage_total(game.characters[character_id], measure)
    return totals
