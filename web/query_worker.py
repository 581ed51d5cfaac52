"""Execution of slow queries without blocking play.

A replay or a search can take seconds of CPU time, and a thread would compete with the room for CPU.
These queries therefore run one at a time in a worker process, at the lowest priority.
"""

import asyncio
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from anyio import CapacityLimiter, to_process
from starlette.concurrency import run_in_threadpool

from rollbook.domain.core.errors import BadFile, BadUsage, Refused
from rollbook.domain.core.message import FORM
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

MAX_PENDING_QUERIES_PER_SEAT = 32


_RESULT_CACHE_SIZE = 4
_MAX_NICENESS = 19

QueryFunction = Callable[..., bytes]
"""A module-level (picklable) function that takes the record, then the query's arguments."""


class QueryWorker:
    """Runs queries in a worker process, and caches the latest results.

    Each seat has at most one query in the worker's queue, so that many spectators cannot starve the
    GM. Results are cached because all players tend to request the same recap.
    """

    def __init__(self, ledger: Ledger, location: Location) -> None:
        self._ledger, self._location = ledger, location
        self._process_limiter = CapacityLimiter(1)
        self._seat_locks: defaultdict[Seat, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pending_counts: Counter[Seat] = Counter()
        self._result_cache: dict[Hashable, bytes] = {}
        os.environ["PYTHONSAFEPATH"] = "1"  # The worker must not import from the working directory.

    async def run_query(self, seat: Seat, query: QueryFunction, *arguments: Hashable) -> bytes:
        if self._pending_counts[seat] >= MAX_PENDING_QUERIES_PER_SEAT:
            raise Refused("Too many requests. Wait a moment, and try again.", code="too-many")
        self._pending_counts[seat] += 1
        try:
            async with self._seat_locks[seat]:
                return await self._get_or_compute_result(query, arguments)
        finally:
            self._pending_counts[seat] -= 1

    async def _get_or_compute_result(
        self, query: QueryFunction, arguments: tuple[Hashable, ...]
    ) -> bytes:
        cache_key = query, arguments, await run_in_threadpool(self._ledger.get_head)
        if cache_key in self._result_cache:
            return self._result_cache[cache_key]
        result = await to_process.run_sync(
            _run_in_worker,
            self._location,
            query,
            arguments,
            cancellable=True,
            limiter=self._process_limiter,
        )
        self._result_cache = dict(
            [*self._result_cache.items(), (cache_key, result)][-_RESULT_CACHE_SIZE:]
        )
        return result


def _run_in_worker(
    location: Location, query: QueryFunction, arguments: tuple[Hashable, ...]
) -> bytes:
    if hasattr(os, "nice"):
        os.nice(_MAX_NICENESS)
    try:
        with open_record(location) as record:
            return query(record, *arguments)
    except (Refused, BadUsage, BadFile) as error:  # These routes have no command box.
        error.content = FORM.render(error.content)
        raise
