"""Records a marked channel's messages as posts, and their edits and deletions as amendments.

Each command's id comes from its message, so reading a message again records nothing.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import hikari

from rollbook.application.commands.requests import FormValue
from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.bot.cards import MESSAGE_ID_PREFIX
from rollbook.bot.channel import Channel
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.errors import DiscordError
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import FORM
from rollbook.domain.rules.story import Posted
from rollbook.domain.step import Step
from rollbook.ledger.index import hash_key
from rollbook.ledger.stores.seats import Seat

_REFUSAL_EMOJI = "\N{WARNING SIGN}\N{VARIATION SELECTOR-16}"
_MAX_MESSAGES_CAUGHT_UP = 10_000
_MESSAGES_CHECKED_FOR_EDITS = 100
_USER_MESSAGE_TYPES = (hikari.MessageType.DEFAULT, hikari.MessageType.REPLY)


class PostRecorder:
    """While `needs_catch_up` is set, messages may have been missed, so history is read first."""

    def __init__(self, client: DiscordClient, channel: Channel, warn: Callable[[str], None]):
        self._client, self._channel, self._warn = client, channel, warn
        self._binding = channel.binding
        self._lock = asyncio.Lock()
        self.needs_catch_up = True

    async def catch_up(self) -> None:
        """Record the messages that were sent, and the recent ones that were edited, meanwhile."""
        async with self._lock_for_recording():
            await self._record_missed_messages()

    async def record_message(self, message: hikari.PartialMessage) -> None:
        """Record a new or edited `message`, after any that were missed."""
        async with self._lock_for_recording():
            await self._record_missed_messages()
            await self._record_message(message)

    async def withdraw_post(self, message_id: int) -> None:
        if 0 < self._binding.posts_after < message_id:
            async with self._lock, self._channel.write_lock:
                await asyncio.to_thread(self._withdraw_post, message_id)

    @asynccontextmanager
    async def _lock_for_recording(self) -> AsyncIterator[None]:
        """Keep messages in order. After a failure, the next call finds them in the history."""
        async with self._lock:
            try:
                yield
            except Exception:
                self.needs_catch_up = True
                raise

    async def _record_missed_messages(self) -> None:
        if not (self.needs_catch_up and self._binding.posts_after):
            return
        self.needs_catch_up = False
        messages: list[hikari.Message] = []
        async for message in self._client.iter_history(self._channel.id, _MAX_MESSAGES_CAUGHT_UP):
            is_old = message.id <= self._binding.last_post_id
            if is_old and len(messages) >= _MESSAGES_CHECKED_FOR_EDITS:
                break
            messages.append(message)
        for message in reversed(messages):
            if message.id > self._binding.last_post_id or message.edited_timestamp:
                await self._record_message(message)

    async def _record_message(self, message: hikari.PartialMessage) -> None:
        author, binding = message.author, self._binding
        if not 0 < binding.posts_after < message.id:
            return
        if author and not author.is_bot and message.content and message.type in _USER_MESSAGE_TYPES:
            nickname = message.member.nickname if message.member else None
            name = nickname or author.global_name or author.username
            try:
                async with self._channel.write_lock:
                    user = await asyncio.to_thread(self._channel.resolve_user, author.id, name)
                    await asyncio.to_thread(self._store_message, user, message)
            except (Refused, BadUsage) as error:  # A reply to a message cannot be ephemeral.
                self._warn(f"A message was not recorded. {FORM.render(error.content)}")
                with suppress(DiscordError):  # The next messages must still be recorded.
                    await self._client.add_reaction(self._channel.id, message.id, _REFUSAL_EMOJI)
        binding.last_post_id = max(binding.last_post_id, int(message.id))

    def _store_message(self, user: User, message: hikari.PartialMessage) -> None:
        text = message.content or ""
        for account in (message.user_mentions or {}).values():
            text = text.replace(account.mention, f"@{account.display_name}")
        if (found := self._find_post(message.id)) is None:
            self._execute(user, "post", {"text": text}, str(message.id))
            return
        _, step = found
        if message.edited_timestamp and text != step.apply_amendment().event.amendable_text:
            version = f"{message.id}-{message.edited_timestamp.timestamp()}"
            self._execute(user, "amend", {"event": step.event.n, "text": text}, version)

    def _withdraw_post(self, message_id: int) -> None:
        if found := self._find_post(message_id):
            seat, step = found
            if not (step.struck or step.is_withdrawn):
                values: dict[str, FormValue] = {"event": step.event.n, "withdraw": True}
                self._execute(User(seat), "amend", values, f"{message_id}-deleted")

    def _execute(self, user: User, action: str, values: dict[str, FormValue], key: str) -> None:
        submission = Submission(action=action, values=values, id=MESSAGE_ID_PREFIX + key)
        self._channel.execute(user, submission)

    def _find_post(self, message_id: int) -> tuple[Seat, Step] | None:
        """Return the author's seat and the step of the post that the message made, if any."""
        ledger, command_id = self._channel.ledger, f"{MESSAGE_ID_PREFIX}{message_id}"
        seats = [Seat("gm", self._binding.gm_name)]
        seats += self._channel.seats.get_seats_by_digest().values()
        seats_by_key = {hash_key(seat.name, command_id): seat for seat in seats}
        for entry in ledger.query_index("id", *seats_by_key):
            for step in ledger.list_steps(ledger.get_request_range(entry.n)):
                if isinstance(step.event, Posted):
                    return seats_by_key[entry.key], step
        return None
