"""Indexes references to earlier events, which may change the pages that describe those events."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import itemgetter

from rollbook.domain.core.event import CommandRecorded, Event, Withheld
from rollbook.domain.rules.corrections import Ruled
from rollbook.domain.rules.sessions import SessionClosed
from rollbook.projections.sittings import get_source_time


class ReferenceIndex:
    """The references between the requests of a record. Secret events count only if `gm` is true."""

    def __init__(self, *, gm: bool) -> None:
        self._gm = gm
        self._head = self._last_visible_event = 0
        """The numbers of the last event, and of the last event that the reader may see."""
        self._request_starts: list[int] = []
        """The number of the first event of each request."""
        self._session_ends: list[int] = []
        self._withheld_events: list[int] = []
        self._backward_references: list[tuple[int, int]] = []
        """Sorted `(later, earlier)` pairs, where `later` refers to an event of an earlier request.
        """
        self._forward_references: list[tuple[int, int]] = []
        """The same references as sorted `(earlier, later)` pairs."""
        self._imported_events: list[tuple[datetime, int]] = []
        """The source time and number of each imported event, sorted."""

    def index_events(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield `events` unchanged, indexing their references. They must be the whole record."""
        for event in events:
            self._head = event.n
            if type(event) is Withheld:
                if self._gm:
                    self._withheld_events.append(event.n)
            elif self._gm or not event.blind:
                self._last_visible_event = event.n
                self._index_event(event)
            yield event
        self._imported_events.sort()
        self._forward_references = sorted(
            (earlier, later) for later, earlier in self._backward_references
        )

    def find_last_relevant_event(self, first: int, last: int) -> int:
        """Return the number of the event after which nothing affects events `first` to `last`.

        References are followed transitively, so a star on an amendment of one of these events
        affects them. So does any reference to an earlier event that they refer to.

        The result is rounded up to the end of a session, because until then any of these events can
        be undone, and the session's dice are not yet proven.
        """
        earlier_events = (
            n for n in _iter_values_in_range(self._backward_references, first, last) if n < first
        )
        pending_ranges = [(first, last), *map(self._get_request_range, earlier_events)]
        visited_ranges = set(pending_ranges)
        while pending_ranges:
            for n in _iter_values_in_range(self._forward_references, *pending_ranges.pop()):
                if n > last and (request := self._get_request_range(n)) not in visited_ranges:
                    visited_ranges.add(request)
                    pending_ranges.append(request)
        session_index = bisect_left(self._session_ends, max(end for _, end in visited_ranges))
        return (
            self._session_ends[session_index]
            if session_index < len(self._session_ends)
            else self._last_visible_event
        )

    def list_withheld_events(self, last: int) -> list[int]:
        """Return the numbers of the withheld events up to `last`, or [] unless `gm` is true.

        The GM could see these events if this record did not withhold them.
        """
        return self._withheld_events[: bisect_right(self._withheld_events, last)]

    def list_imported_events(self, start: datetime, end: datetime) -> list[int]:
        """Return the numbers of the imported events whose source time is from `start` to `end`."""
        events, key = self._imported_events, itemgetter(0)
        first, last = bisect_left(events, start, key=key), bisect_right(events, end, key=key)
        return [n for _, n in events[first:last]]

    def _index_event(self, event: Event) -> None:
        if type(event) is CommandRecorded:
            if not event.part_of:
                self._request_starts.append(event.n)
            return
        if source_time := get_source_time(event):
            self._imported_events.append((source_time, event.n))
        referenced_events = [event.cause, event.referenced_event]
        if isinstance(event, SessionClosed):
            self._session_ends.append(event.n)
        elif isinstance(event, Ruled):
            referenced_events += [event.roll, *event.disputes]
        for n in referenced_events:
            if n and n < self._request_starts[-1]:
                self._backward_references.append((event.n, n))

    def _get_request_range(self, n: int) -> tuple[int, int]:
        next_index = bisect_right(self._request_starts, n)
        last = (
            self._request_starts[next_index] - 1
            if next_index < len(self._request_starts)
            else self._head
        )
        return self._request_starts[next_index - 1], last


def _iter_values_in_range(pairs: list[tuple[int, int]], first: int, last: int) -> Iterator[int]:
    """Yield the value of each of the sorted `(key, value)` `pairs` with `first <= key <= last`."""
    return (n for _, n in pairs[bisect_left(pairs, (first,)) : bisect_left(pairs, (last + 1,))])
