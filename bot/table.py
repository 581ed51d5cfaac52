"""One served channel: its campaign, its feed of cards and its posts, kept in step."""

import asyncio
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from rollbook.application.commands.users import User
from rollbook.application.execution.results import CommandResult
from rollbook.application.parsing.submissions import Submission
from rollbook.bot.cards import build_cards, has_concealed_numbers
from rollbook.bot.channel import Channel
from rollbook.bot.feed import Feed
from rollbook.bot.history import CardMarker
from rollbook.bot.posts import PostRecorder
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.errors import DiscordError
from rollbook.bot.transport.messages import Message, build_notice
from rollbook.bot.transport.responder import Responder
from rollbook.domain.core.message import Renderer

_SAVE_INTERVAL_SECONDS = 10


class Table:
    def __init__(self, client: DiscordClient, channel: Channel, warn: Callable[[str], None]):
        self.channel, self._client, self._warn = channel, client, warn
        self.feed, self.posts = Feed(client, channel, warn), PostRecorder(client, channel, warn)
        self.marker = CardMarker(client, channel, warn)
        self._board_head, self._board_lock = 0, asyncio.Lock()
        self._saved_binding, self._saved_at = replace(channel.binding), time.monotonic()

    async def submit(
        self, user: User, submission: Submission, responder: Responder, renderer: Renderer
    ) -> None:
        """Execute an interaction's `submission`, and answer with its card.

        Anyone can expand a public response to read the command's options, so only a request with no
        secret gets one. Otherwise the players' card is a separate message.
        """
        async with self.channel.write_lock:
            result, is_public = await asyncio.to_thread(self._execute, user, submission)
            if is_public and not result.repeated:
                self.feed.responders[result.events.start] = responder
        notices = renderer.render_lines([*result.warnings, *self._list_reply_lines(result)])
        if not is_public:
            await self._send_private_cards(result, responder)
        try:
            await self.feed.post_cards(result.events[-1])
        except DiscordError as error:
            notices.append(f"It is recorded, and its card will follow. {error.message}")
        finally:
            self.feed.responders.pop(result.events.start, None)
        if notices or not responder.is_answered:
            text = "\n".join(notices) or f"Recorded as #{result.events[-1]}."
            await responder.send(build_notice(text))

    async def synchronize(self) -> None:
        """Show in the channel what any process has recorded, and record missed posts."""
        async with self.channel.write_lock:
            head = await asyncio.to_thread(self.channel.ledger.get_head)
        await self.feed.post_cards(head)
        async with self._board_lock:
            if head != self._board_head:
                await self.feed.update_board()
                self._board_head = head
        if self._client.reads_messages:
            await self.posts.catch_up()
        if time.monotonic() - self._saved_at > _SAVE_INTERVAL_SECONDS:
            await self.save_positions()

    async def save_positions(self) -> None:
        """Save the binding if it has changed. Doing so after every card would double the writes."""
        if (binding := replace(self.channel.binding)) != self._saved_binding:
            await self.channel.save_binding()
            self._saved_binding, self._saved_at = binding, time.monotonic()

    def _execute(self, user: User, submission: Submission) -> tuple[CommandResult, bool]:
        """Execute `submission` with its id, which Discord chose, as a player's own words.

        Return the result, and whether the players may see all of it.
        """
        if session := self.channel.ledger.state.record.session:
            submission = replace(submission, words=submission.id, commitment=session.commitment)
        result = self.channel.execute(user, submission)
        has_secret = any(step.event.privacy != "P" for step in result.steps) or (
            user.seat.is_gm and has_concealed_numbers(self.channel.ledger, result.steps)
        )
        return result, not has_secret

    def _list_reply_lines(self, result: CommandResult) -> Sequence[str]:
        """A backup's report names a path, which only the terminal may show."""
        if "backup" not in result.reply.json_fields:
            return result.reply.lines
        self._warn(" ".join(result.reply.lines))
        return ()

    async def _send_private_cards(self, result: CommandResult, responder: Responder) -> None:
        def build_messages() -> list[Message]:
            cards = build_cards(self.channel.ledger, result.steps, for_players=False)
            return [card.message for card in cards]

        for message in await asyncio.to_thread(build_messages):
            await responder.send(message)
