"""The ranges of event numbers that sessions and fights occupy."""

from typing import NamedTuple

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.index import IndexKind
from rollbook.ledger.lookups.imported import load_import_revisions
from rollbook.ledger.record import Record


class Span(NamedTuple):
    first: int
    last: int


def get_session_span(
    record: Record, number: int | None = None, *, include_lead_in: bool = False
) -> Span:
    """Return the span of session `number`, by default the latest.

    With `include_lead_in`, the span starts just after the end of the previous session.
    """
    state = record.state
    number = _resolve_number("session", number, state.record.sessions)
    is_open = state.record.session is not None and state.record.session.number == number
    last = state.n if is_open else _get_last_indexed_n(record, "session-end", number)
    if include_lead_in:
        return Span(
            1 if number == 1 else _get_last_indexed_n(record, "session-end", number - 1) + 1, last
        )
    return Span(_get_last_indexed_n(record, "session", number) - 1, last)


def get_span_after_session(record: Record, number: int) -> Span:
    """Return the span between session `number` and the next. It is empty for an open session."""
    is_latest = number == record.state.record.sessions
    last = record.get_head() if is_latest else get_session_span(record, number + 1).first - 1
    return Span(get_session_span(record, number).last + 1, last)


def get_fight_span(record: Record, number: int | None = None) -> Span:
    """Return the span of fight `number`, by default the latest, from the command that began it.

    After an undo, the same fight may start or end again. The last occurrence is used. An imported
    fight has no span, and is refused.
    """
    state = record.state
    number = _resolve_number("fight", number, get_latest_fight_number(record))
    if not is_played_fight(record, number):
        raise Refused(
            f"Fight {number} was not played in Rollbook.",
            Hint(t"{CommandLine('fight list')} shows all the fights."),
            code="not-found",
        )
    is_in_progress = state.game.fight is not None and state.game.fight.number == number
    start = _get_last_indexed_n(record, "fight", number)
    command_event = record.find_command_event(start)
    return Span(
        command_event.n if command_event else start,
        state.n if is_in_progress else _get_last_indexed_n(record, "fight-end", number),
    )


def get_latest_fight_number(record: Record) -> int:
    """Return the highest number of a played or an imported fight, or 0 if there is none."""
    revisions = load_import_revisions(record)
    imported_numbers = {
        entry.value
        for entry in record.query_index("imported-fight", "")
        if not revisions.is_withdrawn(entry.n)
    }
    numbers = range(record.state.game.fights, 0, -1)
    return next((n for n in numbers if n in imported_numbers or is_played_fight(record, n)), 0)


def is_played_fight(record: Record, number: int) -> bool:
    """Return whether fight `number` was played and not undone. `number` must be allocated.

    The number of an undone fight stays unused if an import has taken a higher number.
    """
    if not record.query_index("imported-fight", ""):
        return True
    entries = record.query_index("fight", number)
    return bool(entries) and not record.is_struck(record.get_event(entries[-1].n))


def _resolve_number(noun: str, number: int | None, count: int) -> int:
    """Return `number`, or `count` if it is None. Raise `Refused` if it is not in 1 to `count`."""
    if not count:
        raise Refused(
            f"There has been no {noun} yet.",
            Hint(t"{CommandLine(f'{noun} start')} begins one."),
            code="not-found",
        )
    if number is not None and not 1 <= number <= count:
        raise Refused(
            f"There is no {noun} {number}: the latest is {count}.",
            Hint(t"{CommandLine(f'{noun} list')} shows them all."),
            code="not-found",
        )
    return number or count


def _get_last_indexed_n(record: Record, kind: IndexKind, number: int) -> int:
    entries = record.query_index(kind, number)
    if not entries:
        raise CorruptEventError(
            record.get_head(), f"the index has lost {kind} {number}; `reindex` rebuilds it"
        )
    return entries[-1].n
