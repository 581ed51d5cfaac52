"""Listening sockets: the room's primary address, and a LAN address that the GM can add."""

import asyncio
import errno
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

import ifaddr
import uvicorn
from starlette.types import ASGIApp

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag, Hint
from rollbook.web.links import RoomAddress, build_room_address

_VIRTUAL_ADAPTER_PATTERN = re.compile(
    r"^(docker|br-|bridge|veth|virbr|vmnet|vboxnet|utun|tun|tap|wg|zt)"
    r"|hyper-v|virtualbox|vmware|wireguard|wintun|zerotier",
    re.IGNORECASE,
)


class SecondaryListener:
    """A second server for a running room, on the same port of another address."""

    app: ASGIApp

    def __init__(self, port: int) -> None:
        self._port = port
        self._server_and_task: tuple[uvicorn.Server, asyncio.Task[None]] | None = None

    async def open(self, host: str) -> RoomAddress:
        listener = open_listener(host, self._port)
        server = _SecondaryServer(build_server_config(self.app))
        server.servers = []  # uvicorn sets this only once the task has started.
        self._server_and_task = server, asyncio.create_task(server.serve([listener]))
        return build_room_address(host, self._port)

    async def disconnect(self) -> None:
        """Close at once, while the room stays open. Event streams would never end otherwise."""
        if self._server_and_task:
            server = self._server_and_task[0]
            for socket_server in server.servers:
                socket_server.close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
        await self.close()

    async def close(self) -> None:
        if self._server_and_task:
            (server, server_task), self._server_and_task = self._server_and_task, None
            server.should_exit = True
            await server_task


class _SecondaryServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Install no signal handlers: the primary server handles signals."""
        yield


def build_server_config(app: ASGIApp) -> uvicorn.Config:
    """Return uvicorn's configuration. The access log is off, so no request data is ever logged."""
    return uvicorn.Config(
        app,
        lifespan="off",
        http="h11",  # The other parser sets no limit to the size of headers.
        ws="none",
        access_log=False,
        log_level="error",
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=5,
    )


def list_lan_addresses() -> list[str]:
    """Return this computer's private IPv4 addresses, with those of containers and tunnels last."""
    candidates = [
        (_is_virtual(adapter.nice_name, adapter_ip.nice_name), adapter_ip.ip)
        for adapter in ifaddr.get_adapters()
        for adapter_ip in adapter.ips
        if isinstance(adapter_ip.ip, str) and _is_lan_address(adapter_ip.ip)
    ]
    return [address for _, address in sorted(candidates, key=lambda candidate: candidate[0])]


def open_listener(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`.

    Call this before building any link, so that links contain the port that was actually bound.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            cause = f"Port {port} is in use, or not allowed."
            hint = Hint(
                t"Choose another with {Flag('--port')}.", form="Close the program that has it."
            )
        else:
            cause = f"This computer cannot listen on {host!r}."
            hint = Hint(
                t"Give {Flag('--host')} one of its addresses.", form="Choose another address."
            )
        raise Refused(cause, hint, code="cannot-listen") from None
    # Accepted connections inherit this. Without it, a small message waits for the previous ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_virtual(description: str, name: str) -> bool:
    """Only on Windows do the two differ: `name` is then like `vEthernet (WSL)`."""
    return any(map(_VIRTUAL_ADAPTER_PATTERN.search, (description, name)))


def _is_lan_address(address: str) -> bool:
    parsed = ip_address(address)
    return parsed.is_private and not (parsed.is_loopback or parsed.is_link_local)
