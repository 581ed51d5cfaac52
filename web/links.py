"""The room's address, from which its links are built."""

import socket
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from rollbook.domain.core.errors import BadUsage

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

_WILDCARD_ADDRESSES = ("0.0.0.0", "::")


class RoomAddress(Struct, frozen=True):
    """Where the room is served.

    `origin` is the prefix of every link. `allowed_hosts` are the names accepted in a Host header.
    `port` is the listening port, and `reach` says from where the room can be reached.
    """

    origin: str
    allowed_hosts: tuple[str, ...]
    port: int
    reach: Literal["computer", "network", "proxy"]

    def build_link(self, token: str) -> str:
        """Return a link with `token` as its fragment.

        A browser never sends the fragment, so no proxy logs the token.
        """
        return f"{self.origin}/#{token}"


def build_room_address(host: str, port: int, url: str = "") -> RoomAddress:
    """Return the address of a room on `host` and `port`. `url` is its public URL behind a proxy."""
    host_name = (socket.gethostname() if host in _WILDCARD_ADDRESSES else host).lower()
    allowed_hosts = (
        (host_name, f"{host_name}.local") if host in _WILDCARD_ADDRESSES else (host_name,)
    )
    if not url:
        return RoomAddress(
            _format_origin("http", host_name, port),
            allowed_hosts,
            port,
            "computer" if host_name in LOOPBACK_HOSTS else "network",
        )
    try:
        parts = urlsplit(url)
        is_origin_only = parts.path in ("", "/") and not (
            parts.query or parts.fragment or parts.username
        )
        if parts.scheme in ("http", "https") and parts.hostname and is_origin_only:
            public_host = parts.hostname.encode("idna").decode()
            return RoomAddress(
                _format_origin(parts.scheme, public_host, parts.port),
                (*allowed_hosts, public_host),
                port,
                "proxy",
            )
    except ValueError:
        pass
    raise BadUsage("--url takes a site with no path, like https://table.example.org.")


def _format_origin(scheme: str, host: str, port: int | None) -> str:
    is_default_port = port in (None, {"http": 80, "https": 443}[scheme])
    return (
        f"{scheme}://{f'[{host}]' if ':' in host else host}{'' if is_default_port else f':{port}'}"
    )
