"""Running the room under uvicorn, until Ctrl-C or SIGTERM."""

import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

import uvicorn
from sse_starlette.sse import AppStatus

from rollbook.application.games import get_view
from rollbook.domain.core.errors import LedgerError
from rollbook.web.app import create_room_app
from rollbook.web.context import Room
from rollbook.web.network import build_server_config


class _RoomServer(uvicorn.Server):
    def __init__(self, room: Room, on_ready: Callable[[], Awaitable[None]]) -> None:
        room.lan_access.listener.app = create_room_app(room)
        super().__init__(build_server_config(room.lan_access.listener.app))
        self._room, self._on_ready = room, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._room.service.start_watching()
        await super().startup(sockets)
        await self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._room.service.stop_watching()
        await self._room.lan_access.listener.close()
        await super().shutdown(sockets)


def serve_room(
    room: Room, listener: socket.socket, on_ready: Callable[[], Awaitable[None]]
) -> None:
    _ = get_view(room.ledger).odds  # Slow to import, so do it now, before a player waits.
    AppStatus.enable_automatic_graceful_drain = False  # The broadcaster closes its own streams.
    # uvicorn raises the signal again once it has stopped, and the ledger must still be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        room.ledger.offers.open()
    except LedgerError as error:
        room.warn(f"No roll can be witnessed. {error.message}")
    with suppress(KeyboardInterrupt), closing(room.ledger.offers):
        _RoomServer(room, on_ready).run([listener])
