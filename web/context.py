"""The room's shared services, and the context of one authenticated request."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate

import msgspec
from anyio import CapacityLimiter
from starlette.requests import Request

from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.maintenance.error_reporter import ErrorReporter
from rollbook.application.service import CampaignService
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat, SeatStore
from rollbook.web.authenticator import Authenticator, Caller
from rollbook.web.lan_access import LanAccess
from rollbook.web.links import LOOPBACK_HOSTS, RoomAddress
from rollbook.web.query_worker import QueryWorker
from rollbook.web.seat_requests import SeatRequests

_MAX_COMMAND_THREADS = 64


class Room:
    """The services that all requests share.

    `gm_name` is the author recorded for the GM's commands. `warn` prints to the GM's terminal.
    """

    def __init__(
        self,
        ledger: Ledger,
        location: Location,
        address: RoomAddress,
        gm_name: str,
        warn: Callable[[str], None],
    ) -> None:
        self.ledger, self.gm_name, self.warn = ledger, gm_name, warn
        self.seats = SeatStore(ledger.store)
        self.authenticator = Authenticator(self.seats)
        self.error_reporter = ErrorReporter(ledger, warn)
        self.service = CampaignService(ledger, on_error=self.error_reporter.report)
        # A queued command blocks its thread. Witnesses' answers must not wait for those threads.
        self.command_limiter = CapacityLimiter(_MAX_COMMAND_THREADS)
        self.query_worker = QueryWorker(ledger, location)
        self.lan_access = LanAccess(address, ledger.state.record.campaign)
        self.seat_requests = SeatRequests(self.service.broadcaster.broadcast_seat_requests)

    @property
    def address(self) -> RoomAddress:
        return self.lan_access.address


@dataclass(frozen=True)
class RequestContext:
    """One authenticated request.

    `present_seats` are the seats that had an open event stream when the request arrived.
    """

    room: Room
    caller: Caller
    present_seats: list[Seat]
    request: Request
    body: bytes

    @property
    def ledger(self) -> Ledger:
        return self.room.ledger

    @property
    def seat(self) -> Seat:
        return self.caller.seat

    @property
    def service(self) -> CampaignService:
        return self.room.service

    def query[**P, T](
        self, query: Callable[Concatenate[Record, User, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return self.service.query(self.user, query, *args, **kwargs)

    @property
    def user(self) -> User:
        gm_names = (seat.name for seat in (self.seat, *self.present_seats) if seat.is_gm)
        return User(self.seat, next(gm_names, ""), self.service.broadcaster.linked_seats)

    @property
    def shared_origin(self) -> str:
        """The origin for a link that the caller gives to others.

        It is the origin that the caller used, unless only this computer can reach that one.
        """
        url, address = self.request.url, self.room.address
        if url.hostname in LOOPBACK_HOSTS or address.reach == "proxy":
            return address.origin
        return f"{url.scheme}://{url.netloc}"

    @property
    def includes_secrets(self) -> bool:
        """Whether the query string has `gm=1`.

        Raise `ForbiddenError` if it does and the seat is not the GM's. Exports and pages are often
        shared, so they omit secrets by default.
        """
        is_requested = bool(self.get_int_parameter("gm", 0))
        if is_requested and not self.seat.is_gm:
            raise ForbiddenError("Only the GM may see secrets.")
        return is_requested

    def get_int_parameter(self, name: str, default: int = 0) -> int:
        """Return the non-negative path or query parameter `name`, or `default` if it is absent."""
        raw_value = self.request.path_params.get(name) or self.request.query_params.get(name)
        return default if raw_value is None else parse_whole_number(raw_value, name)

    def get_int_set_parameter(self, name: str) -> frozenset[int]:
        """Return the comma-separated integers in the query parameter `name`."""
        return frozenset(
            parse_whole_number(item, name)
            for item in self.get_text_parameter(name).split(",")
            if item
        )

    def get_text_parameter(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def decode_body[T](self, expected_type: type[T]) -> T:
        return decode_json_body(self.body, expected_type)


def decode_json_body[T](body: bytes, expected_type: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=expected_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadUsage(f"The body is not the JSON that this route takes: {error}.") from None


def parse_whole_number(text: str, parameter_name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise BadUsage(f"`{parameter_name}` is a whole number, not {limits.quote_input(text)}.")
    return int(text)
