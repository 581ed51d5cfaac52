"""Finding a roll, a dispute or a ruling from any event in its causal chain."""

from collections.abc import Sequence

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Dispute
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled
from rollbook.ledger.lookups.causality import list_causes, list_consequences
from rollbook.ledger.record import Record


def get_subject_event(record: Record, event: Event) -> Event:
    """Return the event that a dispute, ruling or correction refers to, or else `event` itself."""
    while isinstance(event, Disputed | Ruled | Corrected):
        event = record.get_event((event.roll if isinstance(event, Ruled) else None) or event.event)
    return event


def list_underlying_rolls(record: Record, event: Event) -> list[Rolled]:
    """Return the rolls that caused `event` or, if none did, the rolls that `event` caused.

    The primary roll is first.
    """
    if isinstance(event, Rolled):
        return [event]
    if isinstance(event, CommandRecorded):
        rolls = [
            command_part
            for command_part in record.iter_rest_of_command(event.n)
            if isinstance(command_part, Rolled)
        ]
    else:
        causing_rolls = _read_rolls(record, list_causes(record, event))
        causing_rolls.sort(key=lambda roll: roll.purpose != "damage")
        rolls = causing_rolls or _read_rolls(record, list_consequences(record, event))
    return sorted(rolls, key=lambda roll: roll.purpose == "exertion")


def list_chain_rolls(record: Record, event: Event) -> list[Rolled]:
    """Return the rolls that caused `event` and those that it caused, in the order rolled."""
    numbers = {*list_causes(record, event), *list_consequences(record, event)}
    numbers.update(roll.n for roll in list_underlying_rolls(record, event))
    return _read_rolls(record, sorted(numbers))


def find_correction_in_force(record: Record, event: Event) -> Corrected | None:
    """Return the latest correction of `event`, unless new faces for a cause have revoked it."""
    latest = None
    cause_numbers = list_causes(record, event)
    for revision in record.list_revisions(min(cause_numbers, default=event.n), event.n):
        if not isinstance(revision, Corrected):
            continue
        if revision.event == event.n:
            latest = revision
        elif latest and not latest.faces and revision.faces and revision.event in cause_numbers:
            latest = None
    return latest


def get_underlying_roll(record: Record, event: Event) -> Rolled:
    """Return the primary roll underlying `event`. Raise if there is none, or if it is ambiguous.

    For rolled damage, that is the damage roll. For any other hit or wound, it is the attack roll.
    """
    if not (rolls := list_underlying_rolls(record, event)):
        raise Refused(
            f"#{event.n} was not caused by a roll, so it has no faces to change.",
            Hint(t"Drop {Flag('--dice')}, or use {CommandLine('adjust')}.", form="Give no faces."),
        )
    primary_roll, *other_rolls = rolls
    independent_rolls = (
        roll
        for roll in other_rolls
        if roll.character != primary_roll.character and roll.cause < primary_roll.n
    )
    if isinstance(event, CommandRecorded) and any(independent_rolls):
        labels = [f"#{roll.n} ({roll.roller_name})" for roll in rolls]
        raise Refused(f"#{event.n} has several rolls. Name one: {format_list(labels, 'or')}.")
    return primary_roll


def list_open_disputes(record: Record, event: Event) -> list[Dispute]:
    """Return the open disputes of `event` or, if it has none, of any event in its chain."""
    disputes = record.state.record.disputes
    if direct_disputes := [dispute for dispute in disputes if dispute.event == event.n]:
        return direct_disputes
    chain = _collect_chain_numbers(record, event) if disputes else set()
    return [dispute for dispute in disputes if dispute.event in chain]


def get_latest_overturning(record: Record, event: Event) -> Ruled | Corrected:
    """Return the latest ruling or correction that overturned any event in the chain of `event`."""
    if isinstance(event, Corrected) or (isinstance(event, Ruled) and event.verdict == "overturn"):
        return event
    subject = get_subject_event(record, event)
    for numbers in (list_consequences(record, subject), _collect_chain_numbers(record, subject)):
        for candidate in map(record.get_event, sorted(numbers, reverse=True)):
            if isinstance(candidate, Ruled) and candidate.verdict == "overturn":
                return candidate
            if isinstance(candidate, Corrected) and not record.is_struck(candidate):
                return candidate
    raise Refused(
        f"Nothing has been overturned at #{event.n}.",
        Hint(
            t"To change a roll, use "
            t"{CommandLine(f'correct {event.n} --dice FACES --reason TEXT')}.",
            form="To change a roll, give its right faces and a reason.",
        ),
        code="not-found",
    )


def _collect_chain_numbers(record: Record, event: Event) -> set[int]:
    """Return the numbers of `event`, its causes and its consequences.

    The consequences of the first roll among those causes are included too.
    """
    cause_numbers = list_causes(record, event)
    numbers = {event.n, *cause_numbers, *list_consequences(record, event)}
    for roll in _read_rolls(record, cause_numbers)[:1]:
        numbers.update(list_consequences(record, roll))
    return numbers


def _read_rolls(record: Record, numbers: Sequence[int]) -> list[Rolled]:
    return [event for event in map(record.get_event, numbers) if isinstance(event, Rolled)]
