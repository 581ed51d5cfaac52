"""A campaign's threads, folded from the events that open and close them."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.event import Event
from rollbook.domain.rules.threads import ThreadClosed, ThreadOpened


class Thread(Struct, frozen=True):
    """A quest or an open question, opened at event `n`. `closed` is its closing event's number."""

    n: int
    title: str
    secret: bool = False
    closed: int | None = None
    outcome: str = ""


def build_threads(events: Iterable[Event]) -> list[Thread]:
    """Return the threads that `events` open, oldest first."""
    threads: dict[int, Thread] = {}
    for event in events:
        if isinstance(event, ThreadOpened):
            threads[event.n] = Thread(event.n, event.title, event.hidden)
        elif isinstance(event, ThreadClosed) and (thread := threads.get(event.thread)):
            threads[thread.n] = replace(thread, closed=event.n, outcome=event.outcome)
    return list(threads.values())
