"""Finding the GM's levers that may have affected a set of rolls."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.levers import (
    Lever,
    find_command_lever,
    find_event_lever,
    has_words_without_seat,
    is_amendment_a_lever,
    list_roll_levers,
)
from rollbook.domain.step import Step
from rollbook.ledger.index import hash_key
from rollbook.ledger.record import Record

MAX_LOOKBACK_EVENTS = 2_000
"""How many events before a roll are searched, within its session."""

MAX_PRECEDING_LEVERS = 20
"""How many of the levers before a roll are listed. The nearest are kept."""

_IMMEDIATE_LEVERS: tuple[Lever, ...] = ("secret_rolls", "lapsed", "undos")
_SHEET_LEVERS: tuple[Lever, ...] = ("adjustments", "sheet_changes")


def list_levers(record: Record, chain: Sequence[Step]) -> list[tuple[int, Lever]]:
    """Return `(event number, lever)` for each lever on the rolls of the causal `chain`."""
    rolls = [
        (step, step.event)
        for step in chain
        if isinstance(step.event, Rolled) and not step.event.origin
    ]
    numbered_levers: list[tuple[int, Lever]] = []
    for step, roll in rolls:
        levers = list_roll_levers(roll, words_without_seat=_uses_unseated_words(record, step, roll))
        numbered_levers += [(roll.n, lever) for lever in levers if lever != "secret_rolls"]
        if step.corrected:
            numbered_levers.append((step.corrected.n, "corrections"))
    for step in chain:
        event = step.event
        if step.amended and is_amendment_a_lever(event):
            numbered_levers.append((step.amended.n, "amendments"))
        if isinstance(event, CommandRecorded) and record.system.list_departures(
            step.before.game, event
        ):
            numbered_levers.append((event.n, "departures"))
    character_ids = {
        character_id for step in chain for character_id in step.event.character_ids_involved
    }
    preceding_levers = (
        islice(_iter_preceding_levers(record, rolls[0][0], character_ids), MAX_PRECEDING_LEVERS)
        if rolls
        else ()
    )
    return sorted([*preceding_levers, *numbered_levers])


def _uses_unseated_words(record: Record, step: Step, roll: Rolled) -> bool:
    """Return whether the words of `roll` came from a command that no player's seat sent.

    That command may be an earlier one, such as a declaration.
    """
    if not roll.words:
        return False
    first = step.before.record.settled + 1
    entries = record.query_index("words", hash_key(roll.words), first=first, last=roll.n)
    command_event = record.find_command_event(entries[0].n) if entries else None
    return command_event is not None and has_words_without_seat(command_event)


def _iter_preceding_levers(
    record: Record, roll_step: Step, character_ids: set[int]
) -> Iterator[tuple[int, Lever]]:
    """Yield the levers before `roll_step`, newest first.

    `_IMMEDIATE_LEVERS` count only if they come after the previous public roll.
    """
    state, last = roll_step.before, (roll_step.command_event or roll_step.event).n - 1
    session, fight = state.record.session, state.game.fight
    if session is None:
        return
    is_after_last_public_roll = True
    for event in record.iter_events_reversed(last, max(session.n, last - MAX_LOOKBACK_EVENTS)):
        if isinstance(event, Rolled) and not event.blind:
            is_after_last_public_roll = False
        lever = _find_lever(event)
        if (
            lever is None
            or (lever in _IMMEDIATE_LEVERS and not is_after_last_public_roll)
            or (lever in _SHEET_LEVERS and character_ids.isdisjoint(event.character_ids_involved))
            or (lever == "kills" and not (fight and fight.n < event.n))
        ):
            continue
        yield event.n, lever


def _find_lever(event: Event) -> Lever | None:
    """Return the lever that `event` represents, if any.

    A secret event is classified by its privacy class alone, so that the result reveals nothing more
    to players.
    """
    if event.privacy != "P":
        return "secret_rolls" if event.privacy == "S" else None
    if isinstance(event, CommandRecorded):
        return find_command_lever(event, has_play_started=True)
    lever = find_event_lever(event)
    return None if lever in ("corrections", "withdrawn_imports") else lever
