"""Which events arrived while a witness was offering.

A roll that lacks the witness's value is suspicious only if the roll is among those events.
"""

import time
from collections.abc import Callable

from rollbook.ledger.stores.offers import get_pause_seconds
from rollbook.ledger.witness.protocol import ANSWER_TIMEOUT_SECONDS

GRACE_SECONDS = 1.5
"""A roll that arrives this soon after the first offer may have been decided before it."""


class Attendance:
    """Tracks the events that arrived while this witness had an offer open.

    It uses only this device's `clock`, so a server cannot avoid suspicion by ignoring an offer.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._expected_from = float("inf")
        self._paused_until = float("-inf")
        self._missed_call_count = 0
        self._event_numbers: set[int] = set()

    def start_offering(self) -> None:
        self._expected_from = self._clock() + GRACE_SECONDS

    def stop_offering(self) -> None:
        self._expected_from = float("inf")

    def record_events(self, first: int, last: int) -> None:
        """Record that the events from `first` to `last` have just arrived on the stream."""
        if self._clock() >= max(self._expected_from, self._paused_until):
            self._event_numbers.update(range(first, last + 1))

    def record_missed_call(self, call_number: int) -> None:
        """Stop expecting to witness rolls, from `call_number` until the room's pause has ended."""
        pause = get_pause_seconds(self._missed_call_count)
        self._missed_call_count += 1
        self._paused_until = self._clock() + ANSWER_TIMEOUT_SECONDS + pause + GRACE_SECONDS
        self._event_numbers = {n for n in self._event_numbers if n < call_number}

    def was_offering(self, event_number: int) -> bool:
        return event_number in self._event_numbers
