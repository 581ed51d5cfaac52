"""Authentication of requests by token, and rate limits for each caller."""

from msgspec import Struct
from starlette.concurrency import run_in_threadpool

from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.seats import TOKEN_PATTERN, Seat, SeatStore, hash_token
from rollbook.web.rate_limit import RateLimiter


class Caller(Struct, frozen=True):
    """An authenticated seat, with the hash of the token that it presented."""

    seat: Seat
    token_digest: str


class Authenticator:
    """Looks up the token on every request, so that a revocation by any process applies at once."""

    def __init__(self, seats: SeatStore) -> None:
        self._seats = seats
        self._known_digests = set(seats.get_seats_by_digest())
        self._anonymous_limit = RateLimiter(burst=100, per_second=10)
        self._request_limit = RateLimiter(burst=400, per_second=100)
        self._command_limit = RateLimiter(burst=40, per_second=10)

    async def authenticate_token(self, token: str, client_address: str, cost: float) -> Caller:
        """Return the caller that `token` identifies, and charge `cost` to its rate limit.

        Callers without a known token have a separate limit, so they cannot exhaust a seat's limit.
        Raise `Refused` if `token` is invalid or the limit is exceeded.
        """
        digest = hash_token(token) if TOKEN_PATTERN.fullmatch(token) else ""
        if digest in self._known_digests:
            self._request_limit.consume_tokens((digest, client_address), cost)
        else:
            self._anonymous_limit.consume_tokens(client_address)
        seat = await run_in_threadpool(self._seats.find_seat, digest) if digest else None
        if seat is None:
            self._known_digests.discard(digest)
            raise Refused(
                "This link is incomplete or has been revoked. Ask the GM for a new one.",
                code="no-token",
            )
        self._known_digests.add(digest)
        return Caller(seat, digest)

    def enforce_command_limit(self, seat: Seat) -> None:
        """Charge one command to the rate limit of `seat`. Raise `Refused` if it is exceeded."""
        self._command_limit.consume_tokens(seat)
