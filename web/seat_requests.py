"""Requests from players whose browser has forgotten their seat, which the GM answers."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from rollbook.application.subscriptions.updates import SeatPrompt
from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.seats import Seat

_MAX_REQUESTS = 20
_REQUEST_TTL_SECONDS = 300


@dataclass
class SeatRequest:
    """Only the asker and the GM know `id`. Both screens show `code`, to tell two askers apart."""

    seat: Seat
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    code: str = field(default_factory=lambda: f"{secrets.randbelow(10_000):04}")
    created_at: float = field(default_factory=time.monotonic)
    status: Literal["waiting", "approved", "declined"] = "waiting"
    link: str | None = None


class SeatRequests:
    """The recent requests. Only the event loop uses them, so they need no lock.

    `on_change` receives the requests that wait for an answer.
    """

    def __init__(self, on_change: Callable[[list[SeatPrompt]], None]) -> None:
        self._on_change = on_change
        self._requests: list[SeatRequest] = []

    def add_request(self, seat: Seat) -> SeatRequest:
        self._remove_expired()
        if sum(request.status == "waiting" for request in self._requests) >= _MAX_REQUESTS:
            raise Refused("Many people are waiting for the GM. Ask for your link.", code="limit")
        self._requests.append(request := SeatRequest(seat))
        self._publish()
        return request

    def get_request(self, request_id: str) -> SeatRequest:
        self._remove_expired()
        for request in self._requests:
            if secrets.compare_digest(request.id.encode(), request_id.encode()):
                return request
        raise Refused("That request has expired. The player can ask again.", code="not-found")

    def answer_request(self, request: SeatRequest, link: str | None) -> None:
        """Approve `request` with `link`, or decline it if `link` is None."""
        request.status, request.link = "approved" if link else "declined", link
        self._publish()

    def _remove_expired(self) -> None:
        oldest_time = time.monotonic() - _REQUEST_TTL_SECONDS
        if self._requests and self._requests[0].created_at < oldest_time:
            self._requests = [
                request for request in self._requests if request.created_at >= oldest_time
            ]
            self._publish()

    def _publish(self) -> None:
        self._on_change(
            [
                SeatPrompt(request.id, request.seat.name, request.code)
                for request in self._requests
                if request.status == "waiting"
            ]
        )
