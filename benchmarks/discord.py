"""Benchmark of the Discord bot's response time, with many channels playing at once.

Run `python -m benchmarks.discord [CHANNELS [SECONDS]]`. The bot runs in its own process, against
the tests' fake of Discord, with its rate limits on. Each channel is in a fight, and has an
interaction every five seconds on average, at random times: far busier than a real table.
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import rollbook
from rollbook.application.execution.new_campaign import create_campaign
from rollbook.bot.campaigns import bind_ledger
from rollbook.ledger.location import Location
from tests.support.discord.people import Person, wait_until
from tests.support.discord.server import DEFERRED, OWNER_ID, TOKEN, FakeDiscord

MEAN_INTERVAL_SECONDS = 5
MAX_P99_SECONDS, MAX_SECONDS = 1, 3
OPENING_SCRIPT = """\
character claim Vera --player Ann
session start
fight start Bridge Vera Pip Mira Osric vs Goblin Ogre
initiative
"""


def create_channel_ledger(directory: Path, channel_id: int) -> None:
    location = Location(str(directory / f"{channel_id}.rollbook"))
    with create_campaign(location, "Bridge", "freeform", "d20", "GM", ready_made=True) as ledger:
        with rollbook.open(location.ledger) as campaign:
            for line in OPENING_SCRIPT.splitlines():
                campaign.execute(line)
        bind_ledger(ledger, channel_id, OWNER_ID, "GM")


async def play_channel(discord: FakeDiscord, channel_id: int, seconds: float) -> None:
    gm, ann = Person(discord, OWNER_ID, "Gina", channel_id), Person(discord, 2, "Ann", channel_id)
    moves = [
        lambda: ann.run_command("roll", {"notation": "2d20kh1+5"}),
        lambda: ann.run_command("attack", {"targets": "Ogre", "damage": "0"}),
        lambda: ann.run_command("attack", {"targets": "Go"}, focused="targets"),
        lambda: ann.run_command("play", {}),
        lambda: ann.run_command("audit", {"event": 30}),
        lambda: gm.run_command("next", {}),
        lambda: gm.run_command("roll", {"notation": "1d20", "secret": True}),
    ]
    generator, deadline = random.Random(channel_id), time.monotonic() + seconds
    while time.monotonic() + (pause := generator.expovariate(1 / MEAN_INTERVAL_SECONDS)) < deadline:
        await asyncio.sleep(pause)
        generator.choice(moves)()


@asynccontextmanager
async def run_bot(directory: Path, channel_ids: Sequence[int]) -> AsyncIterator[FakeDiscord]:
    """Run the bot on the ledgers in `directory`, and yield the fake once the channels are ready."""
    discord = FakeDiscord(has_rate_limits=True)
    await discord.start()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "rollbook", "discord"),
        *("--ledger", str(directory), "--api-url", discord.url),
        env=os.environ | {"ROLLBOOK_DISCORD_TOKEN": TOKEN},
        stdout=asyncio.subprocess.DEVNULL,
    )
    try:
        await wait_until(
            lambda: "'roll'" in str(discord.list_commands(channel_ids[0])), timeout=120
        )
        yield discord
    finally:
        process.terminate()
        await process.wait()
        await discord.stop()


async def run_benchmark(directory: Path, channel_count: int, seconds: float) -> bool:
    channel_ids = range(1, channel_count + 1)
    for channel_id in channel_ids:
        create_channel_ledger(directory, channel_id)
    async with run_bot(directory, channel_ids) as discord:
        await wait_until(lambda: all(map(discord.messages.get, channel_ids)), timeout=120)
        await asyncio.gather(*(play_channel(discord, number, seconds) for number in channel_ids))
        await asyncio.sleep(MAX_SECONDS)
    exchanges = discord.exchanges.values()
    latencies = sorted(exchange.latency or float("inf") for exchange in exchanges)
    median, p99 = (latencies[int(len(latencies) * share)] for share in (0.5, 0.99))
    deferred_count = sum(exchange.response_type == DEFERRED for exchange in exchanges)
    print(f"{len(latencies):,} interactions in {channel_count} channels, over {seconds:g} s")
    print(f"median {median:.3f} s, 99th percentile {p99:.3f} s, slowest {latencies[-1]:.3f} s")
    print(f"{deferred_count} deferred, {len(discord.violations)} rejected by the fake")
    return p99 <= MAX_P99_SECONDS and latencies[-1] <= MAX_SECONDS and not discord.violations


def main(channel_count: int = 100, seconds: int = 60) -> int:
    with tempfile.TemporaryDirectory() as directory:
        return 0 if asyncio.run(run_benchmark(Path(directory), channel_count, seconds)) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
