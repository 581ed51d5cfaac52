"""Numbers imported steps by position, so that a recap can order them as it does played ones.

An import may add events around rolls that are already stored, so event numbers do not give the
order of imported history.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from rollbook.domain.step import Step
from rollbook.projections.recap.document import (
    Block,
    Citation,
    Figure,
    Item,
    ItemList,
    Paragraph,
    Text,
)
from rollbook.projections.replay.analysis.stars import Stars

_STRIDE = 2
"""The gap between positions, which leaves a free number before each event.

In played history, that number belongs to the event's command. A fight's opening passage uses it.
"""


class Renumbering:
    """Copies of the given `steps` and `stars`, with positions instead of event numbers.

    Each step stands alone, without the import's command. `positions` maps each event number to
    its position.
    """

    def __init__(self, steps: Sequence[Step], stars: Stars) -> None:
        positions = {step.event.n: _STRIDE * index for index, step in enumerate(steps, 1)}
        self.positions = positions
        self._event_numbers = {position: n for n, position in positions.items()}
        self.stars: Stars = {positions[n]: names for n, names in stars.items() if n in positions}
        self.steps = [
            replace(
                step,
                event=replace(
                    step.event, n=positions[step.event.n], cause=positions.get(step.event.cause, 0)
                ),
                command_event=None,
            )
            for step in steps
        ]

    def restore_event_numbers(self, block: Block) -> Block:
        """Return `block`, which was built from `steps`, with real event numbers."""
        match block:
            case Paragraph(text=text):
                return Paragraph(self._restore_citations(text))
            case ItemList(items=items):
                restored = (Item(item.label, self._restore_citations(item.text)) for item in items)
                return replace(block, items=tuple(restored))
            case Figure():
                return self._restore_figure(block)
        return block

    def get_event_number(self, position: int) -> int:
        return self._event_numbers[position]

    def _restore_citations(self, text: Text) -> Text:
        return tuple(
            Citation(self._event_numbers[span.n]) if isinstance(span, Citation) else span
            for span in text
        )

    def _restore_figure(self, figure: Figure) -> Figure:
        numbers, chart = self._event_numbers, figure.chart
        if chart and chart.turning_point_event:
            chart = chart._replace(turning_point_event=numbers[chart.turning_point_event])
        positions = range(figure.first, figure.last + 1, _STRIDE)
        imported_events = frozenset(numbers[position] for position in positions)
        return Figure(figure.fight, 0, 0, chart, imported_events)
