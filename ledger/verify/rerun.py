"""Rerunning a recorded command with its recorded dice, to check that it yields the same events."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import astuple, fields, replace

from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState
from rollbook.domain.decide import decide
from rollbook.domain.decision import AnyDecision, Decision
from rollbook.domain.session_rolls import SessionRolls
from rollbook.domain.system import AnyGameSystem
from rollbook.ledger.verify.event_labels import format_event_label
from rollbook.ledger.verify.report import Problem


class _MissingRollError(Exception):
    """The rules roll dice that the record does not have."""


def rerun_command(
    system: AnyGameSystem,
    state: AnyState,
    session_rolls: SessionRolls,
    command_event: CommandRecorded[Any],
    recorded_events: Sequence[Event],
) -> AnyDecision | Problem:
    """Return the decision if it emits exactly `recorded_events`, or else the first difference."""
    rolls = [
        event
        for event in recorded_events
        if type(event) is Rolled and (event.index or event.count or event.draw)
    ]
    session = state.record.session
    if rolls and session and rolls[0].index not in (0, session.rolls + 1):
        # Withheld rolls may explain the gap in the index. `DiceChecker` checks that they do.
        session = replace(session, rolls=rolls[0].index - 1)
        state = replace(state, record=replace(state.record, session=session))

    rolls_with_dice = (roll for roll in rolls if roll.dice)
    drawn_rolls: dict[tuple[str, int], Rolled | None] = {}

    def get_recorded_faces(key: str, count: int, sides: Sequence[int]) -> tuple[int, ...]:
        """Return the recorded faces.

        A formula repeats `key` and `count` to extend the same roll.
        """
        if (key, count) not in drawn_rolls:
            drawn_rolls[key, count] = next(rolls_with_dice, None)
        roll = drawn_rolls[key, count]
        faces = () if roll is None else roll.faces[: len(sides) if roll.formula else None]
        if len(faces) != len(sides):
            raise _MissingRollError(
                f"The rules roll {len(sides)} d{sides[0]} here, unlike the record."
            )
        return faces

    decision = Decision(system, state, command_event, get_recorded_faces, session_rolls)
    try:
        decide(decision)
    except _MissingRollError as error:
        recorded_prefix = recorded_events[: len(decision.events)]
        return _find_first_difference(decision.events, recorded_prefix) or Problem(
            decision.next_n, str(error)
        )
    except RollbookError as refusal:
        return Problem(command_event.n, f"The rules refuse this command: {refusal}")
    except LookupError, ValueError, TypeError, AttributeError, ArithmeticError:
        return Problem(command_event.n, "The rules cannot run this command.")
    if decision.events == recorded_events:
        return decision
    return _find_first_difference(decision.events, recorded_events) or decision


def _find_first_difference(
    expected_events: Sequence[Event], recorded_events: Sequence[Event]
) -> Problem | None:
    for expected_event, recorded_event in zip(expected_events, recorded_events, strict=False):
        if expected_event != recorded_event:
            return Problem(recorded_event.n, _describe_difference(expected_event, recorded_event))
    if len(expected_events) > len(recorded_events):
        missing_event = expected_events[len(recorded_events)]
        return Problem(
            missing_event.n, f"The rules give a {missing_event.type} event here, which is missing."
        )
    if len(recorded_events) > len(expected_events):
        extra_event = recorded_events[len(expected_events)]
        return Problem(
            extra_event.n, f"The rules give nothing here, but the record has {extra_event.type}."
        )
    return None


def _describe_difference(expected_event: Event, recorded_event: Event) -> str:
    if type(expected_event) is not type(recorded_event):
        return (
            f"The rules give {expected_event.type} here, but the record has {recorded_event.type}."
        )
    values = zip(
        fields(expected_event), astuple(expected_event), astuple(recorded_event), strict=True
    )
    differences = "; ".join(
        f"{field.encode_name} should be {_format_value(expected)}, not {_format_value(recorded)}"
        for field, expected, recorded in values
        if expected != recorded
    )
    subject = (
        format_event_label(recorded_event, None)
        if isinstance(recorded_event, Rolled)
        else f"This {expected_event.type} event"
    )
    return f"{subject} breaks the rules: {differences}."


def _format_value(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= 100 else f"{text[:97]}..."
