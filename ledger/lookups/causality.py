"""Traversal of `cause` links: the causes of an event, and its consequences."""

from itertools import islice

from rollbook.domain.core import limits
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rerolls import build_reroll_chains
from rollbook.ledger.record import Record

MAX_CONSEQUENCES = 500
"""The limit on the consequences to collect, since an import may have a million."""


def list_causes(record: Record, event: Event) -> list[int]:
    """Return the event numbers of the chain of causes of `event`, and of its own command."""
    command_event = record.find_command_event(event.n)
    event_numbers = {command_event.n} if command_event and command_event.n != event.n else set()
    while 0 < event.cause < event.n:
        event_numbers.add(event.cause)
        event = record.get_event(event.cause)
    return sorted(event_numbers)


def list_consequences(record: Record, event: Event) -> list[int]:
    """Return the numbers of the events that `event` caused, including those of later commands.

    Events that refer to `event` or to any of its consequences are included too.
    """
    event_numbers = {event.n}
    frontier = [event.n]
    while frontier and len(event_numbers) < MAX_CONSEQUENCES:
        reached_numbers = set(frontier)
        for start in frontier:
            for later_event in islice(record.iter_rest_of_command(start), MAX_CONSEQUENCES):
                if later_event.cause in reached_numbers and not isinstance(
                    later_event, CommandRecorded
                ):
                    reached_numbers.add(later_event.n)
        event_numbers |= reached_numbers
        frontier = [
            entry.n
            for entry in record.query_index("follows", *reached_numbers)
            if entry.n not in event_numbers
        ]
    return sorted(event_numbers - {event.n})[:MAX_CONSEQUENCES]


def list_other_attempts(record: Record, roll: Rolled) -> list[int]:
    """Return the event numbers of the other attempts at `roll`, before or after an undo."""
    state = record.get_state_at(roll.n).record
    close_event = record.find_session_close(state.session.number) if state.session else None
    first = max(state.settled + 1, roll.n - limits.MAX_UNDO_EVENTS)
    last = min(
        close_event.n if close_event else record.get_head(), roll.n + 2 * limits.MAX_UNDO_EVENTS
    )
    if roll.survives_undo or not record.query_index("undo", "", first=first, last=last):
        return []
    chains = build_reroll_chains(record.iter_events(first, last))
    return [n for n in chains.get(roll.n, ()) if n != roll.n]
