"""An HTTP client for a remote room's documented API."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import msgspec

from rollbook.domain.core.errors import BadUsage, LedgerError, Refused
from rollbook.ledger.stores.offers import OFFER_TTL_SECONDS, Heartbeat
from rollbook.ledger.stores.seats import TOKEN_PATTERN, Seat
from rollbook.ledger.witness.protocol import ANSWER_TIMEOUT_SECONDS

_TIMEOUT_SECONDS = 25
"""Longer than the 10 seconds between the pings on the room's stream."""

_MAX_MESSAGE_BYTES = 1 << 26


class RoomUnreachableError(LedgerError):
    code = "unreachable"


class RoomInfo(msgspec.Struct):
    """The fields of `GET /api/room` that a witness needs."""

    seat: Seat
    campaign_id: str


class StreamMessage(msgspec.Struct):
    """A message from the room's stream. One without `lines` is a presence message."""

    lines: list[str] = []
    latest: bool = True


class _ReceiptsResponse(msgspec.Struct):
    receipts: list[str]


class _HeartbeatResponse(msgspec.Struct):
    slow: bool = False


class RoomClient:
    def __init__(self, link: str) -> None:
        try:
            parts = urlsplit(link.strip())
            is_link = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_link = False
        if not (is_link and TOKEN_PATTERN.fullmatch(parts.fragment)):
            raise BadUsage(
                "That is not a complete link to a room. Give the one that the GM sent you, in "
                "quotes: it begins with http, and has #rb_ in it."
            )
        self.origin, self._token = f"{parts.scheme}://{parts.netloc}", parts.fragment
        self._waiting_since: float | None = None

    @property
    def is_stream_stalled(self) -> bool:
        """Whether `iter_updates` has been blocked for longer than an offer's lifetime.

        It uses the wall clock, because the monotonic clock stops while the computer sleeps.
        """
        since = self._waiting_since
        return since is not None and time.time() - since > OFFER_TTL_SECONDS

    def fetch_room_info(self) -> RoomInfo:
        with self._send_request("/api/room") as response:
            return msgspec.json.decode(response.read(_MAX_MESSAGE_BYTES), type=RoomInfo)

    def download_export(self, path: Path) -> None:
        with self._send_request("/api/export") as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)

    def iter_updates(self, after: int) -> Iterator[StreamMessage]:
        with self._send_request(f"/api/stream?after={after}") as response:
            while line := self._read_stream_line(response):
                if line.startswith(b"data: "):
                    yield msgspec.json.decode(line.removeprefix(b"data: "), type=StreamMessage)

    def _read_stream_line(self, response: HTTPResponse) -> bytes:
        self._waiting_since = time.time()
        try:
            line = response.readline(_MAX_MESSAGE_BYTES)
            if self.is_stream_stalled:
                raise TimeoutError(f"its stream was silent for over {OFFER_TTL_SECONDS} seconds")
            return line
        finally:
            self._waiting_since = None

    def is_call_open(self, call_number: int) -> bool:
        """Return whether the room says, in time for an answer, that no event follows the call."""
        deadline = time.time() + ANSWER_TIMEOUT_SECONDS
        with self._send_request(f"/api/receipts?n={call_number + 1}") as response:
            later_events = msgspec.json.decode(response.read(1024), type=_ReceiptsResponse)
        return not later_events.receipts and time.time() < deadline

    def send_heartbeat(self, heartbeat: Heartbeat) -> bool:
        """Send `heartbeat`, and return whether the room has paused this device for being slow."""
        with self._send_request("/api/witness", msgspec.json.encode(heartbeat)) as response:
            return msgspec.json.decode(response.read(1024), type=_HeartbeatResponse).slow

    @contextmanager
    def _send_request(self, path: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        request = Request(self.origin + path, body, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                yield response
        except HTTPError as error:
            with error:
                raise _parse_error_response(error) or self._build_unreachable_error(error) from None
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            raise self._build_unreachable_error(error) from None

    def _build_unreachable_error(self, error: Exception) -> RoomUnreachableError:
        return RoomUnreachableError(
            f"The room at {self.origin} does not answer ({getattr(error, 'reason', error)}). "
            "Check the link, and that the GM has the room open."
        )


def _parse_error_response(response: HTTPError) -> Refused | RoomUnreachableError | None:
    """Return the error in `response`, or None if its body is not a room's error.

    A transient failure (status 429 or 5xx) becomes a `RoomUnreachableError`.
    """
    try:
        error: Any = json.loads(response.read(4096))["error"]
        if response.code >= 500 or response.code == 429:
            return RoomUnreachableError(str(error["message"]))
        return Refused(str(error["message"]), code=str(error["code"]))
    except ValueError, LookupError, TypeError, OSError:
        return None
