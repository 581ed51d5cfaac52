"""Labels that identify events and dice faces to players in verification messages."""

from collections.abc import Sequence

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.core.state import Session

_MAX_DISPLAYED_FACES = 12


def format_event_label(event: Event, session: Session | None) -> str:
    """Return a label that can begin a sentence, such as `Leslie's attack roll in session 2`."""
    session_suffix = f" in session {session.number}" if session else ""
    if isinstance(event, Rolled):
        kind = "roll" if event.purpose == FREE_PURPOSE else f"{event.purpose} roll"
        return (
            f"{event.roller_name}'s {kind}{session_suffix}"
            if event.roller_name
            else f"The {kind}{session_suffix}"
        )
    if isinstance(event, CommandRecorded):
        return f"{event.author}'s `{event.command.type}` command{session_suffix}"
    return f"The {event.type} event{session_suffix}"


def format_face_list(faces: Sequence[int]) -> str:
    ellipsis = " ..." if len(faces) > _MAX_DISPLAYED_FACES else ""
    return " ".join(map(str, faces[:_MAX_DISPLAYED_FACES])) + ellipsis
