"""Command inputs that are looked up in earlier events rather than in state."""

from collections.abc import Iterator
from itertools import takewhile

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.corrections import Corrected, Undo, Undone
from rollbook.ledger.record import Record


def require_citable_event(record: Record, n: int) -> Event:
    """Return event `n`. Raise `Refused` if it is secret, since no public command may cite it."""
    event = record.get_event(n)
    message = f"#{n} is secret, and a public command cannot refer to it."
    if event.privacy == "G":
        raise Refused(f"{message} It is for the GM alone.", code="secret")
    if event.privacy == "S" and n > record.state.record.settled:
        hint = Hint(
            t"It is so until {CommandLine('session end')}.", form="It is so until the session ends."
        )
        raise Refused(message, hint, code="secret")
    return event


def require_citable_roll(record: Record, n: int) -> Rolled:
    event = require_citable_event(record, n)
    if not isinstance(event, Rolled):
        raise Refused(
            f"#{n} is not a roll.", Hint(t"{CommandLine('log --type rolled')} lists the rolls.")
        )
    return event


def require_effective_roll(record: Record, n: int) -> Rolled:
    """Return the citable roll `n`, or raise `Refused` if it is struck, cancelled or corrected.

    A corrected roll is refused because a command can cite only the recorded faces.
    """
    roll = require_citable_roll(record, n)
    if undo := record.get_strikes(n, n).find_undo(roll):
        raise Refused(f"#{n} was struck by #{undo.n}. Use a roll that stands, or an amount.")
    corrections = [
        revision for revision in record.list_revisions(n, n) if isinstance(revision, Corrected)
    ]
    if not corrections:
        return roll
    latest_correction = corrections[-1]
    if not latest_correction.faces:
        raise Refused(
            f"#{n} was cancelled by #{latest_correction.n}. Use a roll that stands, or an amount."
        )
    raise Refused(
        f"#{n} was corrected by #{latest_correction.n}, and counts as "
        f"{format_list([str(face) for face in latest_correction.faces])}. "
        "Give the total of the corrected roll as an amount."
    )


def build_undo_command(record: Record, start: int | None = None, reason: str = "") -> Undo:
    """Return an `Undo` of the last unstruck command.

    With `start`, the undo strikes the command that event `start` belongs to, and all later
    commands. The commands of one request are struck together.
    """
    head = record.get_head()
    if start is None:
        first = next(_iter_undoable_commands(record, head), None)
    else:
        command_event = record.find_command_event(start)
        first = start = command_event.n if command_event else start
        if start > max(record.state.record.settled, head - limits.MAX_UNDO_EVENTS):
            if command_event and (
                undo := record.get_strikes(start, start).find_undo(command_event)
            ):
                raise Refused(f"#{start} is already struck, by #{undo.n}.")
            first = min(
                (n for n in _iter_undoable_commands(record, head) if n >= start), default=None
            )
    if first is None:
        limits_text = (
            "Undo passes over sessions, disputes and imports, and reaches back at most "
            f"{limits.MAX_UNDO_EVENTS:,} events and to"
        )
        raise Refused(
            "There is nothing to undo.",
            Hint(
                t"{limits_text} the last {CommandLine('session end')}. Correct an older mistake "
                t"with {CommandLine('adjust')}.",
                form=f"{limits_text} the end of the last session.",
            ),
        )
    if (command_event := record.find_command_event(first)) and command_event.part_of:
        first = min(
            takewhile(lambda n: n >= command_event.part_of, _iter_undoable_commands(record, head)),
            default=first,
        )
    if reason and _are_all_secret(record, first, head):
        raise Refused(
            "This undoes only what is secret, but its reason would be public. "
            "Undo it without a reason, and keep the reason in a secret note.",
            code="secret",
        )
    return Undo(first, head, reason)


def _are_all_secret(record: Record, first: int, head: int) -> bool:
    """Return whether an undo from event `first` would strike only secret commands."""
    command_numbers = takewhile(lambda n: n >= first, _iter_undoable_commands(record, head))
    return all(record.get_row(n).privacy != "P" for n in command_numbers)


def has_undoable_command(record: Record) -> bool:
    return any(_iter_undoable_commands(record, record.get_head()))


def _iter_undoable_commands(record: Record, head: int) -> Iterator[int]:
    """Yield the event numbers of the commands that an undo can still strike, newest first."""
    struck_from = head + 1
    for event in record.iter_events_reversed(
        head, max(record.state.record.settled, head - limits.MAX_UNDO_EVENTS) + 1
    ):
        if isinstance(event, Undone):
            struck_from = min(struck_from, event.first)
        elif (
            isinstance(event, CommandRecorded) and event.n < struck_from and not event.survives_undo
        ):
            yield event.n
