"""Progress reporting for long operations on a record."""

from collections.abc import Callable, Iterable, Iterator

from rollbook.ledger.chain import Row

_REPORT_INTERVAL_EVENTS = 2_000

ProgressCallback = Callable[[int], None]
"""A function that is called with the number of events processed so far."""


def ignore_progress(event_count: int) -> None:
    """Do nothing. This is the default `ProgressCallback`."""


def iter_with_progress(rows: Iterable[Row], progress: ProgressCallback) -> Iterator[Row]:
    for row in rows:
        if row.n % _REPORT_INTERVAL_EVENTS == 0:
            progress(row.n)
        yield row
