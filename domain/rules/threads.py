"""Threads: the quests and open questions of a campaign.

Threads are not part of state, so that no command pays for them. They are found through the index.
A thread that only the GM may see is opened and closed by `hidden` commands.
"""

from rollbook.domain.core import limits
from rollbook.domain.core.event import Command, Event
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules


class OpenThread(Command, frozen=True, tag="open-thread"):
    title: str


class CloseThread(Command, frozen=True, tag="close-thread"):
    """Close the thread that the event numbered `thread` opened with `title`."""

    thread: int
    title: str
    outcome: str = ""


class ThreadOpened(Event, frozen=True, tag="thread-opened"):
    title: str


class ThreadClosed(Event, frozen=True, tag="thread-closed"):
    """The thread that the event numbered `thread` opened with `title` was closed."""

    thread: int
    title: str
    outcome: str = ""


def validate_title(title: str) -> str:
    """Return `title` in its stored form: trimmed and single-spaced."""
    return " ".join(limits.validate_text(title, "A thread's title").split())


def open_thread(decision: AnyDecision, command: OpenThread) -> None:
    decision.emit(ThreadOpened(validate_title(command.title)))


def close_thread(decision: AnyDecision, command: CloseThread) -> None:
    thread = limits.parse_integer(command.thread, "The thread", 1, decision.command_event.n - 1)
    outcome = limits.validate_optional_text(command.outcome.strip(), "A thread's outcome")
    decision.emit(ThreadClosed(thread, validate_title(command.title), outcome))


RULES: Rules = {OpenThread: open_thread, CloseThread: close_thread}
EVENTS = (ThreadOpened, ThreadClosed)
