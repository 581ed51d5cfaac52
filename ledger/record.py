"""Read access to a campaign's events, states and steps, from a ledger or an export."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from types import TracebackType
from typing import Any, Self

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.domain.core.event import CommandRecorded, Event, Withheld
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState
from rollbook.domain.history import History, UndoOutOfRangeError
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.imports import Import
from rollbook.domain.rules.redaction import Annotate
from rollbook.domain.rules.sessions import SessionClosed
from rollbook.domain.step import AmendmentIndex, Step, UndoIndex
from rollbook.domain.system import AnyGameSystem
from rollbook.ledger.chain import (
    GENESIS_HASH,
    CorruptEventError,
    Receipt,
    Row,
    build_receipt,
    iter_hash_checked_rows,
    raise_hash_mismatch,
)
from rollbook.ledger.codec import Codec, compute_snapshot_checksum, detect_codec, encode
from rollbook.ledger.index import IndexEntry, IndexKind, MemoryIndex, iter_index_entries
from rollbook.ledger.row_source import RowSource
lazy from rollbook.domain.concealment import conceal_step
lazy from rollbook.ledger.export_file import REFORMATTED_MESSAGE

SNAPSHOT_INTERVAL = 500

UNBOUNDED = 2**62
"""An event number beyond the end of any record."""


class Record:
    """A readable campaign. Every range of event numbers is inclusive at both ends."""

    def __init__(self, source: RowSource) -> None:
        self.source = source
        self.reopen: Callable[[], Record] | None = None
        """A picklable function that opens the same record in another process, if there is one."""
        self._cached_history: History | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        _: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self.source.close()

    @cached_property
    def codec(self) -> Codec:
        return detect_codec(self.get_row(1))

    @property
    def system(self) -> AnyGameSystem:
        return self.codec.system

    # Events

    def get_head(self) -> int:
        """Return the number of the newest event."""
        return self.source.get_head()

    def get_row(self, n: int) -> Row:
        (row,) = self.source.iter_rows(n, n)
        return row

    def get_hash(self, n: int) -> str:
        return self.get_row(n).hash if n else GENESIS_HASH

    def get_receipt(self, n: int) -> Receipt:
        return build_receipt(self.get_row(n))

    def matches_receipt(self, receipt: Receipt) -> bool:
        return 1 <= receipt.n <= self.get_head() and self.get_receipt(receipt.n) == receipt

    def decode_row(self, row: Row) -> Event:
        return self.codec.decode_row(row)

    def iter_events(self, first: int, last: int) -> Iterator[Event]:
        return self.codec.decode_rows(self.source.iter_rows(first, last))

    def iter_events_reversed(self, last: int, first: int = 1) -> Iterator[Event]:
        for end in range(last, first - 1, -64):
            yield from reversed(list(self.iter_events(max(first, end - 63), end)))

    def get_event(self, n: int) -> Event:
        return self.decode_row(self.get_row(self.require_event_number(n)))

    def require_event_number(self, n: int) -> int:
        """Return `n`, or raise `Refused` if the record has no event with that number."""
        head = self.get_head()
        if not 1 <= n <= head:
            raise Refused(
                f"There is no event #{n}: the record runs from #1 to #{head}.",
                Hint(t"{CommandLine('log')} lists them."),
                code="unknown-event",
            )
        return n

    def find_command_event(self, n: int) -> CommandRecorded[Any] | None:
        """Return the command event that event `n` belongs to, or None if event `n` is withheld."""
        event = self.get_event(n)
        if isinstance(event, Withheld):
            return None
        parent = self.get_event(event.cause) if 0 < event.cause < n else event
        if isinstance(parent, CommandRecorded) and (
            parent is event or isinstance(parent.command, Import)
        ):
            return parent
        return next(
            (
                candidate
                for candidate in self.iter_events_reversed(n)
                if isinstance(candidate, CommandRecorded)
            ),
            None,
        )

    def iter_rest_of_command(self, n: int) -> Iterator[Event]:
        """Yield the events after `n`, stopping before the next command event."""
        head = self.get_head()
        for start in range(n + 1, head + 1, 64):
            for event in self.iter_events(start, min(head, start + 63)):
                if isinstance(event, CommandRecorded):
                    return
                yield event

    def get_request_range(self, n: int) -> range:
        """Return the event numbers of command `n` and of the later commands of the same request."""
        last, head = n, self.get_head()
        while (last := last + sum(1 for _ in self.iter_rest_of_command(last))) < head:
            next_event = self.get_event(last + 1)
            if not (isinstance(next_event, CommandRecorded) and next_event.part_of):
                break
            last += 1
        return range(n, last + 1)

    def query_index(
        self, kind: IndexKind, *keys: object, first: int = 1, last: int = UNBOUNDED
    ) -> list[IndexEntry]:
        """Return the entries of `kind` with any of `keys`, for events `first` to `last`.

        The entries are sorted by event number.
        """
        return self._index.find_entries(kind, map(str, keys), first, last)

    @cached_property
    def _index(self) -> MemoryIndex:
        return MemoryIndex(iter_index_entries(self.iter_events(1, self.get_head())))

    # States

    @property
    def state(self) -> AnyState:
        """The current state, including the events that other writers have appended."""
        return self.get_current_history().state

    def get_current_history(self) -> History:
        """Return the history up to the head. It is shared, so `fork` it before extending it."""
        head, history = self.get_head(), self._cached_history
        if history is None or history.n != head:
            self._cached_history = history = self.build_history(head)
        return history

    def get_state_at(self, n: int) -> AnyState:
        """Return the state just after event `n`, ignoring any later undo."""
        return self.build_history(self.require_event_number(n)).state

    def build_history(self, last: int, start_before: int = UNBOUNDED) -> History:
        """Fold the history up to event `last` from the nearest usable snapshot, checking hashes.

        The fold starts before event `start_before`, and restarts earlier if an undo reaches further
        back.
        """
        while True:
            history = self._load_starting_history(last, start_before)
            try:
                return fold_events(history, self._iter_checked_events(history.n, last))
            except UndoOutOfRangeError as error:
                start_before = error.first

    def advance_history(self, history: History, event: Event) -> History:
        """Apply `event` to `history`. Rebuild the history if `event` undoes past its start."""
        try:
            return fold_events(history, (event,))
        except UndoOutOfRangeError as error:
            return self.build_history(event.n, start_before=error.first)

    def _load_starting_history(self, last: int, start_before: int) -> History:
        """Return the cached history, or else one from a valid snapshot or the initial state."""
        cached_history = self._cached_history
        if (
            start_before == UNBOUNDED
            and cached_history
            and 0 <= last - cached_history.n < SNAPSHOT_INTERVAL
        ):
            return cached_history.fork()
        state = self.find_snapshot_state(0, min(last, start_before - 1))
        return History(state or self.system.build_initial_state())

    def find_snapshot_state(self, after: int, last: int) -> AnyState | None:
        """Return the state in the newest valid snapshot after event `after`, up to `last`."""
        while (snapshot := self.source.find_snapshot(last)) and snapshot.n > after:
            has_valid_checksum = snapshot.checksum == compute_snapshot_checksum(
                self.get_hash(snapshot.n), snapshot.body
            )
            if has_valid_checksum and (state := self.codec.decode_snapshot(snapshot)):
                return state
            last = snapshot.n - 1
        return None

    def _iter_checked_events(self, after: int, last: int) -> Iterator[Event]:
        rows = self.source.iter_rows(after + 1, last)
        return self.codec.decode_rows(
            iter_hash_checked_rows(self.get_hash(after), rows, self._raise_mismatch_error)
        )

    def _raise_mismatch_error(self, previous_hash: str, row: Row) -> None:
        if self.is_reformatted(previous_hash, row):
            raise LedgerError(f"{self.source.name} {REFORMATTED_MESSAGE}.", code="reformatted")
        raise_hash_mismatch(previous_hash, row)

    def is_reformatted(self, previous_hash: str, row: Row) -> bool:
        """Return whether `row` would pass its hash check if its JSON were encoded canonically.

        A row in a newer format raises `UnsupportedVersionError`, so that it is not reported as
        corrupt.
        """
        return replace(row, body=encode(self.decode_row(row))).is_chained_to(previous_hash)

    # Steps

    def get_strikes(self, first: int, last: int) -> UndoIndex:
        """Return the undos that strike any event from `first` to `last`."""
        entries = self.query_index("undo", "", first=first, last=last + limits.MAX_UNDO_EVENTS + 2)
        undos = (self.decode_row(self.get_row(entry.n)) for entry in entries if entry.value <= last)
        return UndoIndex(undo for undo in undos if isinstance(undo, Undone))

    def is_struck(self, event: Event) -> bool:
        return self.get_strikes(event.n, event.n).find_undo(event) is not None

    def list_revisions(self, first: int, last: int) -> list[Event]:
        """Return the unstruck amendments and corrections of the events from `first` to `last`."""
        event_numbers = [
            entry.n
            for entry in self.query_index("revised", "", first=first)
            if first <= entry.value <= last
        ]
        if not event_numbers:
            return []
        strikes = self.get_strikes(event_numbers[0], event_numbers[-1])
        events = map(self.decode_row, map(self.get_row, event_numbers))
        return [event for event in events if not strikes.find_undo(event)]

    def find_session_close(self, session_number: int) -> SessionClosed | None:
        """Return the event that ended or abandoned session `session_number`, if any."""
        events = (
            self.get_event(entry.n) for entry in self.query_index("session-end", session_number)
        )
        return next((event for event in events if isinstance(event, SessionClosed)), None)

    def iter_steps(self, first: int, last: int, *, for_players: bool = False) -> Iterator[Step]:
        """Yield a `Step` for each event from `first` to `last`.

        With `for_players`, an event that is still secret is replaced by `Withheld`, and the
        numbers of foes may be concealed. Otherwise the redacted text of a secret command and its
        events is restored.
        """
        if first > last:
            return
        history, strikes = self.build_history(first - 1), self.get_strikes(first, last)
        state_after, command_event = history.state, self.find_command_event(first)
        revisions = AmendmentIndex(
            event
            for event in self.list_revisions(first, last)
            if not (for_players and event.privacy == "G")
        )
        annotations = _Annotations(self, command_event.n if command_event else first, last)
        if command_event and not for_players:
            command_event = annotations.restore_text(command_event, command_event)
        close_events: dict[int, SessionClosed | None] = {0: None}
        for event in self._iter_checked_events(first - 1, last):
            session_number = state_after.record.session.number if state_after.record.session else 0
            if session_number not in close_events:
                close_events[session_number] = self.find_session_close(session_number)
            history = self.advance_history(history, event)
            state_before = state_after
            state_after = history.state
            close_event = close_events[session_number]
            if event.blind and not for_players:
                event = annotations.restore_text(
                    event, event if type(event) is CommandRecorded else command_event
                )
            command_event = event if type(event) is CommandRecorded else command_event
            struck_by = strikes.find_undo(event)
            if for_players and event.blind and (event.privacy == "G" or close_event is None):
                event = Withheld(event.privacy, n=event.n)
            elif for_players and type(event) is Rolled and event.is_deleted_at_source:
                event = Withheld("G", n=event.n)
            if type(event) is Withheld:
                step = Step(event, None, state_before, state_after)
            else:
                step = revisions.build_step(
                    event, command_event, (state_before, state_after), struck_by, close_event
                )
            yield conceal_step(self.system, step) if for_players else step

    def list_steps(self, event_numbers: Iterable[int], *, for_players: bool = False) -> list[Step]:
        """Return the steps for `event_numbers`, which need not be contiguous, in event order."""
        requested_numbers = set(event_numbers)
        step_groups = (
            self.iter_steps(group[0], group[-1], for_players=for_players)
            for group in _group_nearby_numbers(sorted(requested_numbers))
        )
        return [
            step for steps in step_groups for step in steps if step.event.n in requested_numbers
        ]


class _Annotations:
    """The annotations of the secret commands from `first` to `last`, loaded lazily."""

    def __init__(self, record: Record, first: int, last: int) -> None:
        self._record, self._first, self._last = record, first, last
        self._cached_annotation: CommandRecorded[Any] | None = None

    def restore_text[E: Event](self, event: E, command_event: CommandRecorded[Any] | None) -> E:
        """Return `event`, which belongs to `command_event`, with any redacted text restored."""
        if not (
            command_event
            and command_event.privacy == "S"
            and (n := self._annotation_numbers.get(command_event.n))
        ):
            return event
        if self._cached_annotation is None or self._cached_annotation.n != n:
            self._cached_annotation = self._record.find_command_event(n)
        annotation = self._cached_annotation and self._cached_annotation.command
        return annotation.restore_text(event) if isinstance(annotation, Annotate) else event

    @cached_property
    def _annotation_numbers(self) -> dict[int, int]:
        """A map from a secret command's event number to that of its annotation."""
        record = self._record
        last = self._last + sum(1 for _ in record.iter_rest_of_command(self._last)) + 1
        entries = record.query_index("annotation", "", first=self._first, last=last)
        return {entry.value: entry.n for entry in entries}


def fold_events(history: History, events: Iterable[Event]) -> History:
    """Extend `history` in place. Raise `CorruptEventError` if an event cannot be applied."""
    try:
        return history.extend(events)
    except LookupError, ValueError, Refused:
        raise CorruptEventError(history.n + 1, "the event does not fit those before it") from None


def _group_nearby_numbers(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    """Split the sorted event `numbers` into groups that are close enough to share one fold."""
    start = 0
    for index in range(1, len(numbers) + 1):
        if index == len(numbers) or numbers[index] - numbers[index - 1] > SNAPSHOT_INTERVAL:
            yield numbers[start:index]
            start = index
