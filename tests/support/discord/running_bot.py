"""Runs the bot against the fake Discord, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import wraps
from unittest.mock import patch

from rollbook.bot import app
from rollbook.bot.campaigns import CampaignDirectory
from rollbook.bot.console import Console
from rollbook.bot.table import Table
from rollbook.ledger.location import Location
from tests.support.discord.people import ALL_PERMISSIONS, Person, wait_until
from tests.support.discord.server import OWNER_ID, TOKEN, FakeDiscord

CHANNEL_ID = 100


def run_async(test):
    @wraps(test)
    def run_test(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run_test


class RunningBot:
    """The bot, with the GM and two players of one channel. `warnings` is its terminal."""

    def __init__(self, discord, location):
        self.discord, self.location, self.warnings = discord, Location(str(location)), []
        self.gm = Person(discord, OWNER_ID, "Gina", CHANNEL_ID, ALL_PERMISSIONS)
        self.ann, self.kit = (
            Person(discord, 2, "Ann", CHANNEL_ID),
            Person(discord, 3, "Kit", CHANNEL_ID),
        )
        self._task = None

    @property
    def ledger(self):
        return self.bot.tables[CHANNEL_ID].channel.ledger

    @property
    def cards(self):
        """The cards that the channel shows, in order."""
        return [
            delivery
            for delivery in self.discord.deliveries
            if delivery.recipient_id is None and delivery.channel_id == CHANNEL_ID
            if any(label.startswith("Audit #") for label in delivery.buttons)
            if not delivery.is_edit
        ]

    async def start(self, token=TOKEN):
        console, is_ready = Console(token, self.warnings.append), asyncio.Event()
        campaigns = CampaignDirectory(self.location, console.warn)
        self.bot = app.Bot(token, self.discord.url, campaigns, "GM", console)
        self._task = asyncio.create_task(self.bot.run(is_ready.set))
        await wait_until(lambda: is_ready.is_set() or self._task.done())
        if self._task.done():
            task, self._task = self._task, None
            task.result()

    async def stop(self):
        if task := self._task:
            self._task = None
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def kill(self):
        """Stop without saving, and stay down for longer than Discord remembers a nonce."""
        with patch.object(Table, "save_positions"):
            await self.stop()
        self.discord.nonce_lifetime = 0

    async def finish(self, exchange):
        """Return `exchange` once the bot has sent all its answers."""
        await wait_until(lambda: exchange.response_type and self._is_idle())
        return exchange

    def _is_idle(self):
        names = (getattr(task.get_coro(), "__name__", "") for task in asyncio.all_tasks())
        return "_handle_interaction" not in names

    async def run(self, person, command_name, /, **values):
        values = {key.replace("_", "-").rstrip("-"): value for key, value in values.items()}
        return await self.finish(person.run_command(command_name, values))

    async def run_lines(self, person, script):
        for line in script.strip().splitlines():
            head = self.ledger.get_head()
            exchange = await self.run(person, "rollbook command", line=line.strip())
            assert self.ledger.get_head() > head, (line, exchange.text)

    async def click(self, person, delivery, label):
        return (await self.finish(person.click(delivery, label))).deliveries[0]

    async def submit_modal(self, person, modal, answers):
        return (await self.finish(person.submit_modal(modal, answers))).deliveries[0]

    async def open_panel(self, person):
        return (await self.run(person, "play")).deliveries[0]

    async def set_up(self, game="freeform", person=None, **values):
        """Set up a campaign with ready-made characters, and wait for its slash commands."""
        values |= {"preset": "d20"} if game == "freeform" else {}
        person = person or self.gm
        await self.run(person, "rollbook setup", game=game, ready_made=True, **values)
        await self.bot.registrar.register_actions(self.bot.tables[person.channel_id].channel)

    async def synchronize(self):
        for table in self.bot.tables.values():
            await table.synchronize()
            await table.marker.mark_cards()


@asynccontextmanager
async def run_bot(location, *, starts=True):
    """Yield a `RunningBot`. Fail if it exceeds a limit, has a fault or shows a token."""
    discord = FakeDiscord()
    discord.response_timeout = 30  # A busy test machine must not expire an interaction.
    await discord.start()
    running = RunningBot(discord, location)
    try:
        with (
            patch.object(app, "POLL_INTERVAL_SECONDS", 0.1),
            patch("rollbook.bot.transport.responder.DEFER_AFTER_SECONDS", 20),
        ):
            if starts:
                await running.start()
            yield running
    finally:
        await running.stop()
        await discord.stop()
        terminal = "\n".join(running.warnings)
        assert not discord.violations
        assert "has a fault" not in terminal, terminal
    assert TOKEN not in terminal + repr(discord.deliveries)
    assert "interaction-" not in terminal
