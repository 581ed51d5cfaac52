"""Builds a report without delaying other channels.

A thread that computes for seconds competes for the GIL with every interaction. So a long record's
report is built in a worker process, which opens the record again.
"""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from threading import Thread

from rollbook.domain.core.errors import RollbookError
from rollbook.ledger.record import Record

MIN_WORKER_EVENTS = 2_000
"""A shorter record's report is built before a worker would have started."""


async def build_report_off_loop[T](record: Record, build: Callable[[Record], T]) -> T:
    """Return `build(record)`. Both `build` and its result must be picklable."""
    if record.reopen and await asyncio.to_thread(record.get_head) >= MIN_WORKER_EVENTS:
        context = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(1, context, _initialize_worker)
        try:
            future = await asyncio.to_thread(executor.submit, _try_build, record.reopen, build)
            if (result := await asyncio.wrap_future(future)) is not None:
                return result
        finally:
            executor.terminate_workers()
    return await asyncio.to_thread(build, record)


def _initialize_worker() -> None:
    """Leave Ctrl-C to the bot, and exit with it. A killed bot cannot terminate its worker."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()


def _try_build[T](reopen: Callable[[], Record], build: Callable[[Record], T]) -> T | None:
    """Return None for a refusal, so that the caller repeats the call and raises it itself."""
    with suppress(RollbookError), reopen() as record:
        return build(record)
    return None
