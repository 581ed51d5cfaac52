"""The live room's broadcast latency, with 50 listeners and 8 concurrent players.

A real `rollbook serve` listens on loopback. The players attack, either alone or concurrently, and
each fetches its controls after the table changes, as the page does. A roll's latency runs from just
before it is sent until the last listener receives it.
"""

import asyncio
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

import httpx

import rollbook
from benchmarks.campaigns import Campaigns
from benchmarks.figures import Comparison
from benchmarks.timing import Cost

LISTENER_COUNT, PLAYER_COUNT, RUN_COUNT = 50, 8, 15
STATS = "primary=18 action=15 reaction=16 resistance=13"


def create_room_ledger(path: Path) -> Path:
    with rollbook.create(path, "Bench", system="d100", rules={"rest-heal": 200}) as campaign:
        for n in range(PLAYER_COUNT):
            campaign.execute(f"character add Hero{n} {STATS} --player Player{n}")
            campaign.execute(f"character add Foe{n} {STATS} --npc")
        campaign.execute("session start")
    return path


@contextmanager
def serve_ledger(ledger_path: Path) -> Iterator[dict[str, str]]:
    """Run `rollbook serve` on `ledger_path`, and yield each seat's link by seat name."""
    arguments = ["serve", "--ledger", str(ledger_path), "--port", "0", "--json"]
    program = [sys.executable, "-m", "rollbook", *arguments]
    with subprocess.Popen(program, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            links = json.loads(server.stdout.readline())["links"]
            yield {seat["name"]: seat["link"] for seat in links}
        finally:
            server.terminate()


class Listener:
    """A stream client that only timestamps each message. `messages` are parsed afterwards.

    This keeps fifty listeners from competing with the server for CPU time.
    """

    def __init__(self, link: str) -> None:
        self.url, _, self.token = link.partition("#")
        self.messages: list[tuple[float, bytes]] = []
        self.changed = asyncio.Event()

    async def listen(self, after: int) -> None:
        url = httpx.URL(self.url)
        reader, writer = await asyncio.open_connection(url.host, url.port, limit=2**24)
        request = f"GET /api/stream?after={after} HTTP/1.0\r\nHost: {url.host}\r\n"
        writer.write(f"{request}Authorization: Bearer {self.token}\r\n\r\n".encode())
        with closing(writer):
            async for line in reader:
                if line.startswith(b'data: {"n":'):
                    self.messages.append((time.perf_counter(), line[6:]))
                    self.handle_message(line)

    def handle_message(self, line: bytes) -> None:
        if b'"changes":{' in line:
            self.changed.set()

    def has_received_event(self, n: int) -> bool:
        return bool(self.messages) and json.loads(self.messages[-1][1])["n"] >= n

    def list_arrival_times(self) -> list[tuple[int, float]]:
        """Return `(event number, arrival time)` for each event, in order of arrival."""
        return [
            (event["n"], received_at)
            for received_at, data in self.messages
            for event in json.loads(data)["events"]
        ]


class Player(Listener):
    def __init__(self, link: str) -> None:
        super().__init__(link)
        self.offer, self.is_called = "", asyncio.Event()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.AsyncClient(
            base_url=self.url, headers=headers, timeout=60, trust_env=False
        )

    async def run_witness(self) -> None:
        """Act as a witness, over a raw socket: httpx would take more time than the server does."""
        url, device = httpx.URL(self.url), os.urandom(8).hex()
        reader, writer = await asyncio.open_connection(url.host, url.port)
        request_head = (
            f"POST /api/witness HTTP/1.1\r\nHost: {url.host}\r\nAuthorization: Bearer {self.token}"
        )
        answer = ""
        with closing(writer):
            for serial in count():
                value = os.urandom(32).hex()
                self.offer = sha256(f"offer:{value}".encode()).hexdigest()
                self.is_called.clear()
                body = json.dumps(
                    {"device": device, "serial": serial, "offer": self.offer, "answer": answer}
                )
                while not self.is_called.is_set():
                    writer.write(
                        f"{request_head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
                    )
                    await reader.readuntil(b"}")
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self.is_called.wait(), 4)
                answer = value

    def handle_message(self, line: bytes) -> None:
        super().handle_message(line)
        if self.offer and self.offer.encode() in line:
            self.is_called.set()

    async def refresh_controls(self) -> None:
        while await self.changed.wait():
            await asyncio.sleep(0.1)
            self.changed.clear()
            (await self.http.get("/api/controls")).raise_for_status()

    async def send_command(self, command: str, commitment: str) -> tuple[float, int]:
        """Send `command`.

        Return the time at which it was sent, and the number of its last event.
        """
        body = {"command": command, "id": os.urandom(8).hex()}
        body |= {"words": os.urandom(16).hex(), "commitment": commitment}
        sent_at = time.perf_counter()
        response = (await self.http.post("/api/commands", json=body)).raise_for_status()
        return sent_at, response.json()["events"][-1]["n"]


class Latencies(NamedTuple):
    """The latencies of single and of concurrent rolls.

    `is_complete` is whether every listener received every event once, and every roll had the
    expected witnesses.
    """

    single_ms: list[float]
    concurrent_ms: list[float]
    is_complete: bool


async def measure_latencies(links: dict[str, str], *, witnessed: bool) -> Latencies:
    gm, players = Player(links["GM"]), [Player(links[f"Player{n}"]) for n in range(PLAYER_COUNT)]
    spectators = [Listener(links["Spectators"]) for _ in range(LISTENER_COUNT - PLAYER_COUNT - 1)]
    listeners, single_rolls, concurrent_rolls = [gm, *players, *spectators], [], []
    room = (await gm.http.get("/api/room")).json()
    commitment = room["table"]["session"]["commitment"]
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(listener.listen(room["n"])) for listener in listeners]
        tasks += [group.create_task(player.refresh_controls()) for player in (gm, *players)]
        tasks += [group.create_task(player.run_witness()) for player in players if witnessed]
        for _ in range(RUN_COUNT):
            await asyncio.sleep(0.3)
            single_rolls.append(await players[0].send_command("attack Hero0 Foe0", commitment))
            await asyncio.sleep(0.3)
            await gm.send_command("rest --all --kind night", commitment)
            await asyncio.sleep(0.3)
            attacks = (
                player.send_command(f"attack Hero{n} Foe{n}", commitment)
                for n, player in enumerate(players)
            )
            concurrent_rolls += await asyncio.gather(*attacks)
            await asyncio.sleep(0.3)
            _, last = await gm.send_command("rest --all --kind night", commitment)
        async with asyncio.timeout(60):
            while not all(listener.has_received_event(last) for listener in listeners):
                await asyncio.sleep(0.1)
        for task in tasks:
            task.cancel()
    arrivals_by_listener = [listener.list_arrival_times() for listener in listeners]
    expected_numbers = list(range(room["n"] + 1, last + 1))
    arrival_times = [dict(arrivals) for arrivals in arrivals_by_listener]
    single_ms, concurrent_ms = (
        [
            1000
            * (max(times_by_event.get(n, math.inf) for times_by_event in arrival_times) - sent_at)
            for sent_at, n in rolls
        ]
        for rolls in (single_rolls, concurrent_rolls)
    )
    is_complete = all(
        [n for n, _ in arrivals] == expected_numbers for arrivals in arrivals_by_listener
    )
    return Latencies(
        single_ms, concurrent_ms, is_complete and _has_expected_witnesses(gm, witnessed=witnessed)
    )


def _has_expected_witnesses(listener: Listener, *, witnessed: bool) -> bool:
    events = [event for _, data in listener.messages for event in json.loads(data)["events"]]
    answer_counts = {
        len(event["command"]["values"]) for event in events if "values" in event.get("command", ())
    }
    witnessed_flags = {"call" in event for event in events if event["type"] == "rolled"}
    return (answer_counts, witnessed_flags) == ({PLAYER_COUNT} if witnessed else set(), {witnessed})


def compare_room_latencies(campaigns: Campaigns) -> Iterator[Comparison]:
    """Compare rolls that every player witnesses with rolls that no player does."""
    single_costs, concurrent_costs = [], []
    for witnessed in (True, False):
        with serve_ledger(create_room_ledger(campaigns.create_temporary_path("room"))) as links:
            latencies = asyncio.run(measure_latencies(links, witnessed=witnessed))
        assert latencies.is_complete, "A listener missed an event, or a roll lacks its witnesses."
        single_costs.append(Cost(statistics.median(latencies.single_ms) / 1000))
        concurrent_costs.append(
            Cost(statistics.quantiles(latencies.concurrent_ms, n=20)[-1] / 1000)
        )
    yield Comparison("One witnessed roll, against an unwitnessed one", "d100", *single_costs, 3)
    work = "Eight witnessed rolls at once, against unwitnessed (95th percentile)"
    yield Comparison(work, "d100", *concurrent_costs, 4)
