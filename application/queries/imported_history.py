"""Reading imported history: its fights and sittings, and the steps of each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import cached_property

from rollbook.domain.assembly.fights import (
    MAX_FINAL_DAMAGE_DELAY,
    ImportedFight,
    Segment,
    iter_segments,
)
from rollbook.domain.assembly.ordering import sort_by_source_time
from rollbook.domain.assembly.steps import Transition, iter_transitions
from rollbook.domain.core.event import Event
from rollbook.domain.imported.observations import (
    FightEndObserved,
    FightStartObserved,
    HitPointObservation,
    Observation,
)
from rollbook.domain.rules.imports import MAX_SITTING_GAP
from rollbook.domain.step import AmendmentIndex, Step
from rollbook.ledger.chain import iter_hash_checked_rows
from rollbook.ledger.imported_index import decode_time, get_day_numbers
from rollbook.ledger.lookups.imported import load_import_revisions
from rollbook.ledger.record import Record
from rollbook.projections.sittings import (
    Sitting,
    SittingSpan,
    build_sitting,
    find_sitting_number,
    get_sitting,
    get_source_time,
    merge_into_sittings,
)

_MAX_ROLL_LEAD = timedelta(minutes=3)
"""How long before a fight's first observation the roll that decided it may have been made."""


class ImportedHistory:
    """The imported history of `record` as the players see it or, with `gm`, as the GM does.

    Withdrawn imports are left out, and merged characters are joined. An instance caches what it
    reads, so it does not see later imports.
    """

    def __init__(self, record: Record, *, gm: bool) -> None:
        self._record, self._gm = record, gm
        self.revisions = load_import_revisions(record)
        self._public_reports_by_day: dict[datetime, dict[str, HitPointObservation]] = {}

    # Fights

    def list_fights(self) -> list[ImportedFight]:
        """Return the fights in order of their numbers."""
        return [self._load_fight(n) for _, n in sorted(self._fight_event_numbers.items())]

    def find_fight(self, number: int) -> ImportedFight | None:
        n = self._fight_event_numbers.get(number)
        return self._load_fight(n) if n else None

    def list_fight_steps(self, fight: ImportedFight) -> list[Step]:
        segments = self._list_segments(fight.start, fight.end, [fight])
        (segment,) = (segment for segment in segments if segment.fight)
        return self._build_steps(list(iter_transitions(segment)))

    @cached_property
    def _fight_event_numbers(self) -> dict[int, int]:
        """The start event of each fight, by fight number. A later import may supersede one."""
        entries = self._record.query_index("imported-fight", "")
        return {
            entry.value: entry.n for entry in entries if not self.revisions.is_withdrawn(entry.n)
        }

    def _load_fight(self, n: int) -> ImportedFight:
        start, end = self._iter_effective_events(n, n + 1)
        assert isinstance(start, FightStartObserved)
        assert isinstance(end, FightEndObserved)
        return ImportedFight(start, end, find_sitting_number(self._sitting_spans, start.at))

    def _list_fights_between(self, start: datetime, end: datetime) -> list[ImportedFight]:
        days = get_day_numbers(start, end)
        indexed_numbers = {entry.n for entry in self._record.query_index("fight-day", *days)}
        numbers = indexed_numbers.intersection(self._fight_event_numbers.values())
        fights = map(self._load_fight, sorted(numbers))
        return [fight for fight in fights if fight.start <= end and start <= fight.end]

    # Sittings

    def list_sitting_spans(self) -> Sequence[SittingSpan]:
        return self._sitting_spans

    def get_sitting(self, number: int | None = None) -> Sitting:
        """Return sitting `number`, by default the latest. Raise `Refused` if there is none."""
        span = get_sitting(self._sitting_spans, number)
        events = self.iter_events_between(span.start - MAX_SITTING_GAP, span.end + MAX_SITTING_GAP)
        return build_sitting(self._sitting_spans, span, events)

    def list_sitting_steps(self, number: int | None = None) -> list[Step]:
        """Return the steps of a sitting. A fight that spans several is cut to this one."""
        span = get_sitting(self._sitting_spans, number)
        start, end = span.start - MAX_SITTING_GAP, span.end + MAX_SITTING_GAP
        segments = self._list_segments(start, end, self._list_fights_between(start, end))
        return self._build_steps(
            [
                transition
                for segment in segments
                for transition in iter_transitions(segment)
                if find_sitting_number(self._sitting_spans, transition.at) == span.number
            ]
        )

    def list_steps_around(self, n: int) -> list[Step]:
        """Return the steps of the fight that holds event `n`, or else those of its sitting."""
        at = get_source_time(self._record.get_event(n))
        if at is None or self.revisions.is_withdrawn(n):
            return []
        for fight in self._list_fights_between(at - MAX_FINAL_DAMAGE_DELAY, at):
            steps = self.list_fight_steps(fight)
            if any(step.event.n == n for step in steps):
                return steps
        number = find_sitting_number(self._sitting_spans, at)
        return self.list_sitting_steps(number) if number else []

    def is_reverted(self, event: Event) -> bool:
        """Return whether `event` is a report on hit points that later events show to be undone."""
        if not isinstance(event, HitPointObservation):
            return False
        events = [step.event for step in self.list_steps_around(event.n)]
        return bool(events) and not any(
            isinstance(other, Observation) and other.key == event.key for other in events
        )

    def has_public_copy(self, event: Event) -> bool:
        """Return whether `event` is a secret report on hit points that was also stored publicly."""
        if not (isinstance(event, HitPointObservation) and event.blind):
            return False
        day = datetime.combine(event.at.date(), time(), event.at.tzinfo)
        if day not in self._public_reports_by_day:
            self._public_reports_by_day[day] = {
                other.key: other
                for other in self.iter_events_between(day, day + timedelta(days=1))
                if isinstance(other, HitPointObservation) and not other.blind
            }
        public = self._public_reports_by_day[day].get(event.key)
        return public is not None and public.has_same_values(event)

    @cached_property
    def _sitting_spans(self) -> list[SittingSpan]:
        starts = self._record.query_index("rolls-start", "")
        ends = self._record.query_index("rolls-end", "")
        return merge_into_sittings(
            (decode_time(start.value), decode_time(end.value))
            for start, end in zip(starts, ends, strict=True)
            if not self.revisions.is_withdrawn(start.n)
        )

    # Events and steps

    def iter_events_between(self, start: datetime, end: datetime) -> Iterator[Event]:
        """Yield the rolls and observations from `start` to `end` in stored order, with secrets."""
        days = get_day_numbers(start, end)
        for entry in self._record.query_index("imported-day", *days):
            for event in self._iter_effective_events(entry.n, entry.value):
                is_boundary = isinstance(event, FightStartObserved | FightEndObserved)
                if (at := get_source_time(event)) and start <= at <= end and not is_boundary:
                    yield event

    def _iter_effective_events(self, first: int, last: int) -> Iterator[Event]:
        record = self._record
        rows = iter_hash_checked_rows(
            record.get_hash(first - 1), record.source.iter_rows(first, last)
        )
        return self.revisions.iter_effective_events(record.codec.decode_rows(rows))

    def _list_segments(
        self, start: datetime, end: datetime, fights: Sequence[ImportedFight]
    ) -> list[Segment]:
        """Return the segments from `start` to `end`, extended to include the whole of `fights`."""
        events = self.iter_events_between(*extend_period(start, end, fights))
        return list(iter_segments(sort_by_source_time(events, gm=self._gm), fights))

    def _build_steps(self, transitions: Sequence[Transition]) -> list[Step]:
        if not transitions:
            return []
        numbers = [transition.event.n for transition in transitions]
        amendments = AmendmentIndex(
            event
            for event in self._record.list_revisions(min(numbers), max(numbers))
            if self._gm or event.privacy != "G"
        )
        starts = [entry.n for entry in self._record.query_index("import-range", "")]
        command_numbers = [starts[bisect_right(starts, n) - 1] for n in numbers]
        commands = {n: self._record.find_command_event(n) for n in set(command_numbers)}
        return [
            amendments.build_step(event, commands[command_n], (before, after), None, None)
            for (_, event, before, after), command_n in zip(
                transitions, command_numbers, strict=True
            )
        ]


def extend_period(
    start: datetime, end: datetime, fights: Sequence[ImportedFight]
) -> tuple[datetime, datetime]:
    """Return the period whose events determine the steps of `fights`, and from `start` to `end`."""
    start = min([start, *(fight.start for fight in fights)])
    end = max([end, *(fight.end + MAX_FINAL_DAMAGE_DELAY for fight in fights)])
    return start - _MAX_ROLL_LEAD, end
