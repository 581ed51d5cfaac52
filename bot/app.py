"""The running bot: it connects, serves each bound channel, and reports what goes wrong."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import hikari
import msgspec

from rollbook.bot.campaigns import CampaignDirectory
from rollbook.bot.channel import Binding, Channel
from rollbook.bot.commands.context import SLASH
from rollbook.bot.commands.definitions import build_bot_commands
from rollbook.bot.commands.registrar import Registrar
from rollbook.bot.commands.router import BOT_COMMANDS, Router
from rollbook.bot.console import Console
from rollbook.bot.posts import PostRecorder
from rollbook.bot.table import Table
from rollbook.bot.transport.client import DiscordClient, get_bot_id
from rollbook.bot.transport.errors import DiscordError
from rollbook.bot.transport.interaction import Interaction
from rollbook.bot.transport.messages import build_notice
from rollbook.bot.transport.responder import Responder
from rollbook.domain.core.errors import LedgerError, RollbookError
from rollbook.ledger.ledger import Ledger

POLL_INTERVAL_SECONDS = 1.0
"""How often each ledger is checked for other processes' events. This limits the board's edits."""

_MAX_RETRY_DELAY_SECONDS = 60
_MAX_THREADS = 64
"""A command that waits for witnesses blocks its thread, and must not delay other channels."""

_RECENT_INTERACTION_COUNT = 1_000


class Bot:
    """Serves `campaigns`. `gm_name` is the author that is recorded for a new channel's GM."""

    def __init__(
        self,
        token: str,
        api_url: str | None,
        campaigns: CampaignDirectory,
        gm_name: str,
        console: Console,
    ) -> None:
        self._token, self._api_url, self._console = token, api_url, console
        self.campaigns, self.gm_name = campaigns, gm_name
        self.tables: dict[int, Table] = {}
        self.setup_lock = asyncio.Lock()
        self._recent_interaction_ids: deque[int] = deque(maxlen=_RECENT_INTERACTION_COUNT)
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_ready, self._is_disconnected = asyncio.Event(), False

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Serve until cancelled, or until Discord refuses the bot for good."""
        self._executor = ThreadPoolExecutor(_MAX_THREADS)
        asyncio.get_running_loop().set_default_executor(self._executor)
        get_bot_id(self._token)  # Refuse a malformed token before there is anything to close.
        with self._console.capture_library_logs():
            try:
                await self._connect()
                for ledger, binding in await asyncio.to_thread(self.campaigns.open_bound_ledgers):
                    await self._add_table(ledger, binding)
                for table in self.tables.values():
                    self._start_polling(table)
                self._is_ready.set()
                await self._client.register_commands(build_bot_commands(BOT_COMMANDS.values()))
                on_ready()
                await self._client.wait_until_closed()
            finally:
                await self._close()

    async def _connect(self) -> None:
        """Connect with the Message Content intent or, if that is switched off, without it."""
        try:
            await self._connect_client(reads_messages=True)
        except DiscordError as error:
            if error.code != "missing-intent":
                raise
            self._console.warn(f"{error.message} Everything else works.")
            await self._client.close()
            await self._connect_client(reads_messages=False)

    async def _connect_client(self, *, reads_messages: bool) -> None:
        client = DiscordClient(self._token, self._api_url, reads_messages=reads_messages)
        self._client, self._router = client, Router(self, client)
        self.registrar = Registrar(client, self.tables)
        client.subscribe(hikari.ShardPayloadEvent, self._handle_payload)
        client.subscribe(hikari.ShardDisconnectedEvent, self._report_disconnection)
        if reads_messages:
            client.subscribe(hikari.GuildMessageCreateEvent, self._handle_message)
            client.subscribe(hikari.GuildMessageUpdateEvent, self._handle_message)
            client.subscribe(hikari.GuildMessageDeleteEvent, self._handle_deletion)
        await client.connect()

    async def _close(self) -> None:
        self._is_ready.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._client.close()
        for table in self.tables.values():
            with suppress(LedgerError):
                await table.save_positions()
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        await asyncio.to_thread(self._executor.shutdown)  # Let writes in progress finish.
        for table in self.tables.values():
            table.channel.ledger.close()
        self.campaigns.close()

    async def serve_channel(self, ledger: Ledger, binding: Binding) -> None:
        self._start_polling(await self._add_table(ledger, binding))

    async def _add_table(self, ledger: Ledger, binding: Binding) -> Table:
        def warn(text: str) -> None:
            self._console.warn(f"Channel {binding.channel_id}: {text}")

        table = self.tables[binding.channel_id] = await asyncio.to_thread(
            lambda: Table(self._client, Channel(ledger, binding, self._token), warn)
        )
        return table

    def _start_polling(self, table: Table) -> None:
        register = partial(self.registrar.register_actions, table.channel)
        for step in (register, table.synchronize, table.marker.mark_cards):
            self._start_task(self._repeat_forever(f"Channel {table.channel.id}", step))

    async def _repeat_forever(self, subject: str, step: Callable[[], Awaitable[None]]) -> None:
        """Run `step` at each poll interval, with exponential backoff while it fails."""
        delay = POLL_INTERVAL_SECONDS
        while True:
            delay = min(2 * delay, _MAX_RETRY_DELAY_SECONDS)
            with self._console.report_errors(subject):
                await step()
                delay = POLL_INTERVAL_SECONDS
            await asyncio.sleep(delay)

    def _start_task(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._tasks.discard)

    # Gateway events

    async def _handle_payload(self, event: hikari.ShardPayloadEvent) -> None:
        if event.name == "INTERACTION_CREATE":
            interaction = msgspec.convert(event.payload, Interaction, strict=False)
            if interaction.id not in self._recent_interaction_ids:  # A resume may repeat it.
                self._recent_interaction_ids.append(interaction.id)
                self._start_task(self._handle_interaction(interaction))
        elif event.name in ("READY", "RESUMED") and self._is_disconnected:
            self._is_disconnected = False
            self._console.warn("The bot is connected to Discord again.")
            for table in self.tables.values():
                table.posts.needs_catch_up = True

    async def _report_disconnection(self, event: hikari.ShardDisconnectedEvent) -> None:
        if self._is_ready.is_set():
            self._is_disconnected = True
            self._console.warn("The connection to Discord dropped. The bot is reconnecting.")

    async def _handle_interaction(self, interaction: Interaction) -> None:
        responder = Responder(self._client, interaction)
        if not interaction.is_completion:
            self._start_task(responder.defer_when_due())
        await self._is_ready.wait()
        with self._console.report_errors(f"Channel {interaction.channel_id}"):
            try:
                await self._router.route_interaction(interaction, responder)
            except Exception as error:
                if interaction.is_completion:
                    await self._client.send_completions(interaction, [])
                else:
                    text = self._console.redact(_describe_error(error))
                    await responder.send(build_notice(text))
                if isinstance(error, LedgerError | DiscordError) or not isinstance(
                    error, RollbookError
                ):
                    raise

    async def _handle_message(
        self, event: hikari.GuildMessageCreateEvent | hikari.GuildMessageUpdateEvent
    ) -> None:
        await self._update_posts(
            event.channel_id, lambda posts: posts.record_message(event.message)
        )

    async def _handle_deletion(self, event: hikari.GuildMessageDeleteEvent) -> None:
        await self._update_posts(
            event.channel_id, lambda posts: posts.withdraw_post(event.message_id)
        )

    async def _update_posts(
        self, channel_id: int, update: Callable[[PostRecorder], Awaitable[None]]
    ) -> None:
        await self._is_ready.wait()
        if (table := self.tables.get(channel_id)) and table.channel.binding.posts_after:
            with self._console.report_errors(f"Channel {channel_id}"):
                await update(table.posts)


def _describe_error(error: Exception) -> str:
    """Return what a user is told. A `LedgerError` names a path, which only the terminal shows."""
    if isinstance(error, LedgerError):
        return f"The ledger cannot be used just now ({error.code}). The bot's terminal says why."
    if isinstance(error, RollbookError):
        return SLASH.render(error.content)
    return "Rollbook has a fault. The bot's terminal has the details."
