"""Broadcasting of new events to every listener, whichever process wrote them.

A listener has no queue, only the number of the last event sent to it. Listeners that are up to date
share one `Update`. One that lags or has reconnected reads from the ledger. No listener can
therefore miss an event or receive one twice.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Thread

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.queries.table import PAGE_SIZE
from rollbook.application.subscriptions.updates import (
    Presence,
    SeatPrompt,
    Update,
    build_export_lines,
    build_update,
)
from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.domain.step import Step
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.stores.seats import Seat, SeatStore

MAX_LISTENERS_PER_SEAT = 250

_UPDATE_CACHE_SIZE = 64
_POLL_INTERVAL_SECONDS = 0.5


class _Listener(Struct, frozen=True):
    """A subscriber. `token_digest` is empty if it did not come through a link."""

    seat: Seat
    token_digest: str


class _Updates(Struct, frozen=True):
    """The same events for each audience. `for_gm` may be None if no GM needed it."""

    for_players: Update
    for_gm: Update | None


def _is_same_for_gm(player_step: Step) -> bool:
    games = player_step.before.game, player_step.after.game
    return player_step.event.privacy == "P" and not any(game.conceals_numbers for game in games)


class EventBroadcaster:
    def __init__(self, ledger: Ledger, on_error: Callable[[LedgerError], None]) -> None:
        self._ledger, self._seats, self._on_error = ledger, SeatStore(ledger.store), on_error
        self._head = ledger.get_head()
        self._update_cache: dict[int, _Updates] = {}
        self._catch_up_lock = Lock()
        self._listener_counts: Counter[_Listener] = Counter()
        self._has_had_gm_listener = False
        self._revoked_digests: set[str] = set()
        self._witness_names: list[str] = []
        self._seat_requests: list[SeatPrompt] = []
        self.linked_seats = frozenset(self._seats.get_seats_by_digest().values())
        self._change_event = asyncio.Event()
        self._is_closed = self._is_ledger_moved = False
        self._watcher_thread: Thread | None = None

    def start_watcher(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._watcher_thread = Thread(target=self._watch_ledger, name="watcher", daemon=True)
        self._watcher_thread.start()

    async def close(self) -> None:
        """End every stream, and wait for the watcher thread to exit."""
        self._is_closed = True
        self._wake_listeners()
        if self._watcher_thread:
            await asyncio.to_thread(self._watcher_thread.join)

    def list_present_seats(self) -> list[Seat]:
        """Return the seats of the GMs and players who have an open stream."""
        seats = {
            listener.seat for listener in self._listener_counts if listener.seat.role != "spectator"
        }
        return sorted(seats, key=lambda seat: (seat.role, seat.name))

    def broadcast_seat_requests(self, requests: list[SeatPrompt]) -> None:
        """Show `requests` to the GMs, in place of the earlier ones. Call this in the event loop."""
        self._seat_requests = requests
        self._wake_listeners()

    def broadcast_new_events(self) -> None:
        """Notify the listeners of new events. Call this from any thread except the event loop's."""
        with self._catch_up_lock:
            if (head := self._ledger.get_head()) > self._head:
                if head - self._head <= PAGE_SIZE:
                    self._update_cache[self._head] = self._build_updates(
                        self._head, head, self._has_had_gm_listener
                    )
                if len(self._update_cache) > _UPDATE_CACHE_SIZE:
                    del self._update_cache[next(iter(self._update_cache))]
                self._head = head
                self._loop.call_soon_threadsafe(self._wake_listeners)

    async def subscribe(
        self, seat: Seat, after: int | None, token_digest: str
    ) -> AsyncGenerator[Update | Presence]:
        """Return the stream for `seat`. Raise `Refused` now, not when it is first read."""
        head = await asyncio.to_thread(self._ledger.get_head)
        if after is not None and after > head:
            raise Refused(
                f"The record ends at #{head}, before #{after}. Check your receipts.",
                code="unknown-event",
            )
        listeners = self._listener_counts.elements()
        if sum(listener.seat == seat for listener in listeners) >= MAX_LISTENERS_PER_SEAT:
            raise Refused(
                f"A seat has at most {MAX_LISTENERS_PER_SEAT} listeners.", code="too-many"
            )
        self._has_had_gm_listener |= seat.is_gm
        return self._iter_messages(_Listener(seat, token_digest), head if after is None else after)

    async def _iter_messages(
        self, listener: _Listener, after: int
    ) -> AsyncGenerator[Update | Presence]:
        presence, is_gm = None, listener.seat.is_gm
        with self._register_listener(listener), suppress(LedgerError):
            while not (
                self._is_closed
                or self._is_ledger_moved
                or listener.token_digest in self._revoked_digests
            ):
                if after < self._head:
                    update = await self._get_update(after, is_gm=is_gm)
                    after = update.n
                    yield update if after == self._head else replace(update, latest=False)
                elif presence != (current_presence := self._get_presence(is_gm=is_gm)):
                    presence = current_presence
                    yield presence
                else:
                    await self._change_event.wait()

    async def _get_update(self, after: int, *, is_gm: bool) -> Update:
        updates = self._update_cache.get(after)
        if updates is None or (is_gm and updates.for_gm is None):
            updates = await asyncio.to_thread(self._build_updates, after, self._head, is_gm)
        return updates.for_gm if is_gm and updates.for_gm else updates.for_players

    def _get_presence(self, *, is_gm: bool) -> Presence:
        if not is_gm:
            return Presence(self.list_present_seats())
        return Presence(self.list_present_seats(), self._witness_names, self._seat_requests or None)

    @contextmanager
    def _register_listener(self, listener: _Listener) -> Iterator[None]:
        self._listener_counts[listener] += 1
        self._wake_listeners()
        try:
            yield
        finally:
            self._listener_counts -= Counter([listener])
            self._wake_listeners()

    def _wake_listeners(self) -> None:
        self._change_event.set()
        self._change_event = asyncio.Event()

    def _build_updates(self, after: int, head: int, includes_gm: bool) -> _Updates:
        """Build the updates with at most one page of the events after `after`."""
        ledger, last_event_number = self._ledger, min(head, after + PAGE_SIZE)
        player_steps = list(ledger.iter_steps(after + 1, last_event_number, for_players=True))
        lines = build_export_lines(ledger, player_steps)
        for_players = build_update(ledger, player_steps, lines, is_gm=False)
        is_anyone_hidden = player_steps[0].before.game.hidden or player_steps[-1].after.game.hidden
        if not is_anyone_hidden and all(map(_is_same_for_gm, player_steps)):
            return _Updates(for_players, for_gm=for_players)
        if not includes_gm:
            return _Updates(for_players, for_gm=None)
        gm_steps = list(ledger.iter_steps(after + 1, last_event_number))
        return _Updates(for_players, build_update(ledger, gm_steps, lines, is_gm=True))

    def _watch_ledger(self) -> None:
        """Poll for other writers' events, revoked links and witnesses' offers until closed.

        If the ledger is unavailable, report the error and retry.
        """
        with self._ledger.store.watch_changes() as wait_for_change:
            while not self._is_closed:
                try:
                    self.broadcast_new_events()
                    self._disconnect_revoked_listeners()
                    self._refresh_witness_names()
                    self._is_ledger_moved = False
                except LedgerError as error:
                    self._on_error(error)
                    self._is_ledger_moved = error.code == "moved"
                    self._loop.call_soon_threadsafe(self._wake_listeners)
                wait_for_change(_POLL_INTERVAL_SECONDS)

    def _refresh_witness_names(self) -> None:
        names = sorted({offer.seat for offer in self._ledger.offers.list_live_offers()})
        if names != self._witness_names:
            self._witness_names = names
            self._loop.call_soon_threadsafe(self._wake_listeners)

    def _disconnect_revoked_listeners(self) -> None:
        connected_digests = {listener.token_digest for listener in list(self._listener_counts)}
        seats_by_digest = self._seats.get_seats_by_digest()
        self.linked_seats = frozenset(seats_by_digest.values())
        if revoked_digests := connected_digests - {"", *seats_by_digest}:
            self._revoked_digests |= revoked_digests
            self._loop.call_soon_threadsafe(self._wake_listeners)
