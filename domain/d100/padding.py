"""Padding a secret command to a fixed length.

Players can count withheld events and rolls, so a variable length would leak the outcome.
"""

from msgspec import Struct

from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.sheet import D100State
from rollbook.domain.decision import Decision

PADDING_PURPOSE = "unused"
"""The purpose of a roll that only consumes an `index`. It has no roller and no dice."""


class Padding(Event, frozen=True, tag="padding"):
    """An event that only consumes an event number."""


class CommandLength(Struct, frozen=True):
    """What players can count of a secret command: its events and its ledger rolls."""

    event_count: int
    ledger_roll_count: int


def pad_command(decision: Decision[D100State], length: CommandLength) -> None:
    """Emit padding rolls and events until the command has this `length`.

    Hidden and witnessed rolls have no `index`, so those commands get no padding rolls.
    """
    if not (decision.command_event.command.hidden or decision.command_event.call):
        ledger_roll_count = sum(
            1 for event in decision.events if isinstance(event, Rolled) and event.index
        )
        for _ in range(length.ledger_roll_count - ledger_roll_count):
            decision.emit(
                Rolled(
                    None, PADDING_PURPOSE, (), "ledger", index=decision.require_session().rolls + 1
                )
            )
    while len(decision.events) < length.event_count:
        decision.emit(Padding())


EVENTS = (Padding,)
