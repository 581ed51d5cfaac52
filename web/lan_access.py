"""Whether phones can reach a room that listens on loopback, now and at its next start.

A link contains the computer's address, and a browser stores its seat and receipts by that address.
The address that the GM chose is therefore saved, in the user's application directory.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

import click

from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.seats import hash_token
from rollbook.web import network
from rollbook.web.links import RoomAddress, build_room_address


class LanAccess:
    """The LAN address of one campaign's room. `address` is the one that new links should have."""

    def __init__(self, primary_address: RoomAddress, campaign_id: str) -> None:
        self.address = self._primary_address = primary_address
        self.listener = network.SecondaryListener(primary_address.port)
        self._origin_path = Path(click.get_app_dir("rollbook"), "rooms", hash_token(campaign_id))
        self._saved_origin = ""
        with suppress(OSError, UnicodeError):
            self._saved_origin = self._origin_path.read_text(encoding="ascii")

    @property
    def is_open(self) -> bool:
        return self.address != self._primary_address

    @property
    def lost_origin(self) -> str | None:
        """The origin in the players' links, if the room does not listen there."""
        is_lost = self.address.reach == "computer" and self._saved_origin
        return self._saved_origin if is_lost else None

    async def refresh(self) -> None:
        """Stop listening on an address that this computer no longer has."""
        if self.is_open and not await self._find_saved_host():
            self.address = self._primary_address
            await self.listener.disconnect()

    async def reopen(self) -> None:
        """Listen where the room last did, if this computer still has that address."""
        if host := await self._find_saved_host():
            with suppress(Refused):
                self.address = await self.listener.open(host)

    async def open(self, host: str) -> None:
        await self.refresh()
        if self.address.reach != "computer":
            raise Refused("Other devices can reach the room already.")
        if host not in await asyncio.to_thread(network.list_lan_addresses):
            raise Refused("This computer does not have that address now. Look again, then choose.")
        self.address = await self.listener.open(host)
        self._save_origin(self.address.origin)

    async def close(self) -> None:
        """Disconnect the phones, and stay on loopback at the next start too."""
        self.address = self._primary_address
        self._save_origin("")
        await self.listener.disconnect()

    async def _find_saved_host(self) -> str | None:
        for host in await asyncio.to_thread(network.list_lan_addresses):
            if build_room_address(host, self.address.port).origin == self._saved_origin:
                return host
        return None

    def _save_origin(self, origin: str) -> None:
        self._saved_origin = origin
        with suppress(OSError):  # The GM must then let phones in at each start.
            self._origin_path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._origin_path.write_text(origin, encoding="ascii")
