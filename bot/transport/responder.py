"""Answering one interaction within Discord's three seconds, however long its handler takes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.errors import DiscordError
from rollbook.bot.transport.interaction import Interaction
from rollbook.bot.transport.messages import Json, Message, build_notice

DEFER_AFTER_SECONDS = 1.5


class Responder:
    """Sends each message as the response, as its deferred content, or as a follow-up.

    A deferral is always ephemeral. Its visibility cannot be changed later, and the result may turn
    out to be a secret or an error.
    """

    def __init__(self, client: DiscordClient, interaction: Interaction) -> None:
        self._client, self._interaction = client, interaction
        self._state: Literal["pending", "deferred", "answered"] = "pending"
        self._lock = asyncio.Lock()

    @property
    def is_answered(self) -> bool:
        return self._state == "answered"

    async def defer_when_due(self) -> None:
        await asyncio.sleep(DEFER_AFTER_SECONDS)
        async with self._lock:
            if self._state == "pending":
                self._state = "deferred"
                with suppress(DiscordError):  # The next request fails too, and reports it.
                    await self._client.defer_ephemerally(self._interaction)

    async def try_respond(self, message: Message) -> bool:
        """Send `message` as the immediate response. Return False if it is too late for one."""
        async with self._lock:
            if self._state != "pending":
                return False
            self._state = "answered"
            await self._client.respond(self._interaction, message)
            return True

    async def send(self, message: Message) -> None:
        if await self.try_respond(message):
            return
        async with self._lock:
            is_deferred, self._state = self._state == "deferred", "answered"
            if is_deferred:
                content = build_notice("Posted in the channel.") if message.is_public else message
                await self._client.edit_response(self._interaction, content)
            if message.is_public or not is_deferred:
                await self._client.follow_up(self._interaction, message)

    async def open_modal(self, title: str, custom_id: str, inputs: Sequence[Json]) -> None:
        async with self._lock:
            if self._state == "pending":
                self._state = "answered"
                await self._client.open_modal(self._interaction, title, custom_id, inputs)
                return
        await self.send(build_notice("The form took too long to open. Press the button again."))
