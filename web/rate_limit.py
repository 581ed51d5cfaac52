"""Rate limiting: each caller has a token bucket, which requests drain and time refills."""

import time
from collections.abc import Callable, Hashable

from starlette.requests import Request

from rollbook.domain.core.errors import Refused

_MAX_TRACKED_CALLERS = 10_000


class RateLimiter:
    """A token bucket for each caller. Only the event loop uses it, so it needs no lock."""

    def __init__(
        self, burst: float, per_second: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._burst, self._refill_rate, self._clock = burst, per_second, clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def consume_tokens(self, caller: Hashable, cost: float = 1) -> None:
        """Take `cost` tokens from the bucket of `caller`. Raise `Refused` if it has too few."""
        now = self._clock()
        token_count, updated_at = self._buckets.pop(caller, (self._burst, now))
        token_count = min(self._burst, token_count + (now - updated_at) * self._refill_rate)
        self._buckets[caller] = (token_count - cost if token_count >= cost else token_count, now)
        if len(self._buckets) > _MAX_TRACKED_CALLERS:
            del self._buckets[next(iter(self._buckets))]
        if token_count < cost:
            raise Refused("Too many requests. Wait a moment, and try again.", code="too-many")


def get_client_address(request: Request) -> str:
    return request.client.host if request.client else ""
