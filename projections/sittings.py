"""Groups imported rolls, which belong to no session, into sittings separated by long time gaps.

Only public rolls determine the boundaries, so that players and the GM see the same sittings.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import Observation
from rollbook.domain.rules.imports import MAX_SITTING_GAP


class SittingSpan(Struct, frozen=True):
    """The times of a sitting's first and last public rolls."""

    number: int
    start: datetime
    end: datetime


class Sitting(SittingSpan, frozen=True):
    """A group of imported rolls that are close together in time.

    `rolls` (the public ones) and `secret_rolls` are event numbers, in the order rolled.
    `roller_names` covers only the public rolls.
    """

    rolls: tuple[int, ...]
    roller_names: tuple[str, ...]
    secret_rolls: tuple[int, ...] = ()

    @property
    def event_numbers(self) -> frozenset[int]:
        return frozenset((*self.rolls, *self.secret_rolls))


class _TimedRoll(NamedTuple):
    at: datetime
    n: int
    roller_name: str | None
    is_secret: bool


def group_into_sittings(events: Iterable[Event]) -> list[Sitting]:
    """Return the sittings in `events`, numbered from 1 in chronological order."""
    rolls = sorted(_iter_timed_rolls(events))
    spans = merge_into_sittings((roll.at, roll.at) for roll in rolls if not roll.is_secret)
    groups: list[list[_TimedRoll]] = [[] for _ in spans]
    for roll in rolls:
        if number := find_sitting_number(spans, roll.at):
            groups[number - 1].append(roll)
    return [_build_from_rolls(span, group) for span, group in zip(spans, groups, strict=True)]


def build_sitting(
    spans: Sequence[SittingSpan], span: SittingSpan, events: Iterable[Event]
) -> Sitting:
    """Return the sitting of `span`, which is one of `spans`, from the `events` around it."""
    rolls = sorted(_iter_timed_rolls(events))
    return _build_from_rolls(
        span, [roll for roll in rolls if find_sitting_number(spans, roll.at) == span.number]
    )


def merge_into_sittings(intervals: Iterable[tuple[datetime, datetime]]) -> list[SittingSpan]:
    """Merge the `intervals` of time that are at most `MAX_SITTING_GAP` apart."""
    spans: list[SittingSpan] = []
    for start, end in sorted(intervals):
        if spans and start - spans[-1].end <= MAX_SITTING_GAP:
            spans[-1] = SittingSpan(len(spans), spans[-1].start, max(end, spans[-1].end))
        else:
            spans.append(SittingSpan(len(spans) + 1, start, end))
    return spans


def find_sitting_number(spans: Sequence[SittingSpan], at: datetime) -> int | None:
    """Return the number of the sitting nearest to `at`, if one is within `MAX_SITTING_GAP`."""
    next_index = bisect_right(spans, at, key=lambda span: span.start)
    gaps = [
        (max(span.start - at, at - span.end), span.number)
        for span in spans[max(0, next_index - 1) : next_index + 1]
    ]
    return min(gaps)[1] if gaps and min(gaps)[0] <= MAX_SITTING_GAP else None


def get_sitting[S: SittingSpan](sittings: Sequence[S], number: int | None = None) -> S:
    """Return sitting `number`, or the latest if it is None. Raise `Refused` if there is none."""
    if not sittings:
        raise Refused(
            "There are no sittings. They come from `import`, of rolls that have times.",
            code="unknown-sitting",
        )
    if number is not None and not 1 <= number <= len(sittings):
        raise Refused(
            f"There is no sitting {number}: the last is {len(sittings)}. `session list` shows "
            "them.",
            code="unknown-sitting",
        )
    return sittings[-1 if number is None else number - 1]


def get_source_time(event: Event) -> datetime | None:
    """Return the time of `event` in its source, or None if it is not imported or has no time."""
    if isinstance(event, Observation):
        return event.at
    return event.origin.at if isinstance(event, Rolled) and event.origin else None


def _iter_timed_rolls(events: Iterable[Event]) -> Iterator[_TimedRoll]:
    for event in events:
        if isinstance(event, Rolled) and event.origin and event.origin.at:
            yield _TimedRoll(event.origin.at, event.n, event.roller_name, event.is_secret)


def _build_from_rolls(span: SittingSpan, rolls: Sequence[_TimedRoll]) -> Sitting:
    public_rolls = [roll for roll in rolls if not roll.is_secret]
    return Sitting(
        span.number,
        public_rolls[0].at,
        public_rolls[-1].at,
        rolls=tuple(roll.n for roll in public_rolls),
        roller_names=tuple(
            dict.fromkeys(roll.roller_name for roll in public_rolls if roll.roller_name)
        ),
        secret_rolls=tuple(roll.n for roll in rolls if roll.is_secret),
    )
