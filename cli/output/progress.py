"""A progress bar for long operations, shown on standard error and only on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress

PROGRESS_BAR_THRESHOLD = 20_000
"""The smallest `total` for which a progress bar is shown."""


@contextmanager
def show_progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar during the block, and yield a function that sets the completed count."""
    if total < PROGRESS_BAR_THRESHOLD or not sys.stderr.isatty():
        yield lambda completed_count: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda completed_count: bar.update(task, completed=completed_count)


def track_progress[T](title: str, total: int, items: Iterable[T]) -> Iterator[T]:
    """Yield `items`, while showing a progress bar."""
    with show_progress_bar(title, total) as set_progress:
        for completed_count, item in enumerate(items):
            if completed_count % 2_000 == 0:
                set_progress(completed_count)
            yield item
