"""The part of a record that a player has verified before. Only its hashes are checked again."""

from collections.abc import Iterable, Iterator

from rollbook.domain.core.event import Event
from rollbook.domain.history import History
from rollbook.domain.rules.sessions import SessionClosed, SessionStarted
from rollbook.ledger.chain import (
    GENESIS_HASH,
    CorruptEventError,
    Receipt,
    Row,
    iter_hash_checked_rows,
)
from rollbook.ledger.progress import ProgressCallback, iter_with_progress
from rollbook.ledger.record import Record, fold_events


def build_verified_history(
    record: Record, receipt: Receipt, progress: ProgressCallback, sessions: list[SessionStarted]
) -> History | None:
    """Return the history up to the last `session end` that `receipt` covers.

    Return None if `receipt` does not match or that history is corrupt.

    A session that was still open at `receipt` is excluded, since its rolls could not be proved
    then. The fold starts at event 1, since no receipt covers a snapshot. Each `SessionStarted`
    event is appended to `sessions`.
    """
    try:
        if not record.matches_receipt(receipt):
            return None
        close_numbers = (
            event.n
            for event in record.iter_events_reversed(receipt.n)
            if isinstance(event, SessionClosed)
        )
        rows = iter_with_progress(record.source.iter_rows(1, next(close_numbers, 0)), progress)
        events = record.codec.decode_rows(
            iter_hash_checked_rows(GENESIS_HASH, _reject_wrongly_withheld_rows(rows))
        )
        return fold_events(
            History(record.system.build_initial_state()), _collect_session_starts(events, sessions)
        )
    except CorruptEventError:
        return None


def _collect_session_starts(
    events: Iterable[Event], sessions: list[SessionStarted]
) -> Iterator[Event]:
    """Yield `events` unchanged, appending each `SessionStarted` to `sessions`."""
    for event in events:
        if type(event) is SessionStarted:
            sessions.append(event)
        yield event


def _reject_wrongly_withheld_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield `rows`, raising `CorruptEventError` at a withheld row that is not GM-only.

    Withholding such a row would change the state without changing any hash.
    """
    for row in rows:
        if row.withheld_digest and row.privacy != "G":
            raise CorruptEventError(row.n, "it is withheld")
        yield row
