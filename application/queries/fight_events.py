"""The events that belong to some fights, played or imported, for filtering the log."""

from collections.abc import Iterable

from msgspec import Struct

from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.ledger.lookups.spans import Span, get_fight_span
from rollbook.ledger.record import Record


class FightEvents(Struct, frozen=True):
    """The events of some fights.

    `played_spans` has the span of each played fight. An imported fight's events are not contiguous,
    so `imported_numbers` has the number of each.
    """

    played_spans: list[Span]
    imported_numbers: set[int]

    @property
    def span(self) -> Span:
        """The smallest span that includes all the events."""
        numbers = [*self.imported_numbers, *(n for span in self.played_spans for n in span)]
        return Span(min(numbers), max(numbers))

    def __contains__(self, n: int) -> bool:
        return n in self.imported_numbers or any(
            first <= n <= last for first, last in self.played_spans
        )


def select_fight_events(
    record: Record, fight_numbers: Iterable[int], *, players: bool
) -> FightEvents:
    """Return the events of `fight_numbers`. Raise `Refused` if there is no such fight."""
    history, events = ImportedHistory(record, gm=not players), FightEvents([], set())
    for number in fight_numbers:
        if fight := history.find_fight(number):
            events.imported_numbers.update(step.event.n for step in history.list_fight_steps(fight))
        else:
            events.played_spans.append(get_fight_span(record, number))
    return events
