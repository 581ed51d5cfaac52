"""The index entries that locate imported events by the source's time.

The entries let one sitting or one fight be read without the other imported events, although a later
import may add events to any earlier day.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from rollbook.domain.core.event import CommandRecorded, Event, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import FightEndObserved, FightStartObserved, Observation
from rollbook.domain.rules.imports import MAX_SITTING_GAP, Import
from rollbook.ledger.index_entry import IndexEntry, hash_key

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


class ImportIndexer:
    """Takes a record's events in order, and yields the index entries for the imported events."""

    def __init__(self) -> None:
        self._import: IndexEntry | None = None
        self._day: IndexEntry | None = None
        self._last_roll: tuple[int, datetime] | None = None
        self._fight_start: FightStartObserved | None = None
        self._last_n = self._last_day_n = 0
        self._indexed_heroes: set[str] = set()

    @property
    def is_active(self) -> bool:
        """Whether the latest command is an import."""
        return self._import is not None

    def index_event(self, event: Event) -> Iterator[IndexEntry]:
        if type(event) is CommandRecorded:
            yield from self.finish_import()
            if type(event.command) is Import:
                self._import = IndexEntry("import-range", "", event.n)
        if self._import is None or type(event) is Withheld:
            return
        self._last_n = event.n
        if type(event) is FightStartObserved:
            yield IndexEntry("imported-fight", "", event.n, event.number)
            self._fight_start = event
        elif type(event) is FightEndObserved and (start := self._fight_start):
            for day in get_day_numbers(start.at, event.at):
                yield IndexEntry("fight-day", str(day), start.n)
            self._fight_start = None
        elif type(event) is Rolled and event.origin and event.origin.at:
            yield from self._extend_day(event.n, event.origin.at)
            if not event.is_secret:
                yield from self._extend_roll_run(event.n, event.origin.at)
        elif isinstance(event, Observation):
            yield from self._extend_day(event.n, event.at)
            actor = event.actor
            if actor and actor.character_id and actor.source_id not in self._indexed_heroes:
                self._indexed_heroes.add(actor.source_id)
                yield IndexEntry("hero", hash_key(actor.source_id), event.n, actor.character_id)

    def finish_import(self) -> Iterator[IndexEntry]:
        """Yield the entries that were waiting for the end of the current import, if any."""
        if self._import:
            yield self._import._replace(value=self._last_n)
            yield from self._finish_day()
            yield from self._finish_roll_run()
            self._import, self._fight_start, self._indexed_heroes = None, None, set()

    def _extend_day(self, n: int, at: datetime) -> Iterator[IndexEntry]:
        day = str((at - _EPOCH).days)
        if self._day is None or self._day.key != day:
            yield from self._finish_day()
            self._day = IndexEntry("imported-day", day, n)
        self._last_day_n = n

    def _finish_day(self) -> Iterator[IndexEntry]:
        if self._day:
            yield self._day._replace(value=self._last_day_n)
            self._day = None

    def _extend_roll_run(self, n: int, at: datetime) -> Iterator[IndexEntry]:
        if not (self._last_roll and timedelta() <= at - self._last_roll[1] <= MAX_SITTING_GAP):
            yield from self._finish_roll_run()
            yield IndexEntry("rolls-start", "", n, encode_time(at))
        self._last_roll = n, at

    def _finish_roll_run(self) -> Iterator[IndexEntry]:
        if self._last_roll:
            n, at = self._last_roll
            yield IndexEntry("rolls-end", "", n, encode_time(at))
            self._last_roll = None


def get_day_numbers(start: datetime, end: datetime) -> range:
    """Return the numbers of the days from `start` to `end`, counted from the Unix epoch."""
    return range((start - _EPOCH).days, (end - _EPOCH).days + 1)


def encode_time(at: datetime) -> int:
    return (at - _EPOCH) // _MICROSECOND


def decode_time(value: int) -> datetime:
    return (_EPOCH + value * _MICROSECOND).astimezone()
