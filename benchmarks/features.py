"""Every feature, through every interface, on one evening's play and on ten years'."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

import rollbook
from benchmarks.campaigns import Campaigns, open_ledger_file
from benchmarks.discord import run_bot
from benchmarks.figures import Comparison
from benchmarks.logs import WRITERS_BY_FORMAT, generate_rolls, write_fight_world
from benchmarks.play import SIMULATORS
from benchmarks.room import serve_ledger
from benchmarks.timing import Cost, run_interleaved, time_command, time_function
from rollbook.bot.campaigns import bind_ledger
from rollbook.domain.core.roll import Rolled
from rollbook.ledger.location import require_writable
from tests.support.discord.people import Person, wait_until
from tests.support.discord.server import OWNER_ID

FIRST_SITE, NEXT_SITE = "`recap --site`, first run", "`recap --site`, again"
_ROLLS_PER_EVENING = 40

_QUERIES = (
    *("show", "show --at {roll}", "log", "audit {roll}", "session list", "thread", "fairness"),
    *("replay", "replay --format html", "recap", "recap --brief", "recap --format html", "verify"),
)
_WRITES = ("roll d20", "note Reminder", "undo", "star {roll}", "dispute {roll} Cocked")
_ROUTES = (
    *("/api/room", "/api/board", "/api/controls", "/api/audit/{roll}", "/api/past"),
    *("/api/sittings", "/api/search?q=cellar", "/fights/{fight}"),
)

type _Costs = Iterator[tuple[str, Cost]]


class _Subject(NamedTuple):
    """A ledger that may be changed, with the numbers of a recent roll and of the latest fight."""

    path: Path
    roll: int
    fight: int

    def fill_template(self, template: str) -> str:
        return template.format(roll=self.roll, fight=self.fight)


def compare_features(campaigns: Campaigns) -> Iterator[Comparison]:
    for name in (*SIMULATORS, "imported"):
        yield from _compare_sizes(name, partial(_measure_campaign, campaigns, name), campaigns)
    yield from _compare_sizes("imported", partial(_measure_imports, campaigns), campaigns)


def _compare_sizes(
    name: str, measure: Callable[[int], _Costs], campaigns: Campaigns
) -> Iterator[Comparison]:
    evening_costs = dict(measure(1))
    for work, cost in measure(campaigns.session_count):
        yield Comparison(work, name, cost, evening_costs[work])


def _measure_campaign(campaigns: Campaigns, name: str, session_count: int) -> _Costs:
    path = campaigns.create_temporary_path("1.rollbook")
    if name == "imported":
        world = write_fight_world(campaigns.create_temporary_path("world"), session_count)
        yield (
            "`import`, Foundry with fights",
            time_command(path, "import", world, "--publish-damage"),
        )
    else:
        shutil.copyfile(campaigns.ensure_played_ledger(name, session_count), path)
    yield "`reindex`", time_command(path, "reindex")
    with open_ledger_file(path) as record:
        events = record.iter_events_reversed(record.get_head(), 1)
        roll = next(event.n for event in events if type(event) is Rolled and not event.blind)
        subject = _Subject(path, roll, record.state.game.fights)
    for measure in (_measure_commands, _measure_python_api, _measure_routes, _measure_bot):
        yield from measure(subject)
    shutil.rmtree(path.parent)


def _measure_commands(subject: _Subject) -> _Costs:
    path = subject.path
    yield "`export`", time_command(path, "export", "-o", "export.jsonl")
    yield "`backup`", time_command(path, "backup", "backup")
    yield FIRST_SITE, time_command(path, "recap", "--site", "site")
    for template in (*_QUERIES, *_WRITES):
        arguments = subject.fill_template(template).split()
        yield f"`{template.format(roll='N')}`", time_command(path, *arguments)
    yield NEXT_SITE, time_command(path, "recap", "--site", "site")


def _measure_python_api(subject: _Subject) -> _Costs:
    with rollbook.open(subject.path) as campaign:
        calls = {
            "state": campaign.state,
            "execute": partial(campaign.execute, "roll d20"),
            "events": lambda: list(campaign.events(subject.roll)),
        }
        for name, call in calls.items():
            yield f"Python: `{name}`", run_interleaved(3, partial(time_function, call))[0]


def _measure_routes(subject: _Subject) -> _Costs:
    with serve_ledger(subject.path) as links:
        url, _, token = links["GM"].partition("#")
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:

            def time_request(method: str, path: str, body: object = None) -> Cost:
                while (response := client.request(method, path, json=body)).status_code == 429:
                    time.sleep(0.5)
                return Cost(response.raise_for_status().elapsed.total_seconds())

            time_request("GET", "/api/past")  # This starts the process that runs long reads.
            for route in _ROUTES:
                cost = time_request("GET", subject.fill_template(route))
                yield f"Room: `{route.format(roll='N', fight='N')}`", cost
            body = {"command": "roll d20", "id": "benchmark"}
            yield "Room: `roll`", time_request("POST", "/api/commands", body)


def _measure_bot(subject: _Subject) -> _Costs:
    """Time each command until its first message. The bot needs a directory of its own."""
    directory = subject.path.with_name("bot")
    directory.mkdir()
    with open_ledger_file(shutil.copyfile(subject.path, directory / "1.rollbook")) as record:
        bind_ledger(require_writable(record), 1, OWNER_ID, "GM")
    commands = {"roll": {"notation": "d20"}, "play": {}, "audit": {"event": subject.roll}}

    async def time_commands() -> dict[str, Cost]:
        costs = {}
        async with run_bot(directory, [1]) as discord:
            for name, values in commands.items():
                exchange = Person(discord, OWNER_ID, "Gina", 1).run_command(name, values)
                await wait_until(partial(bool, exchange.deliveries), timeout=60)
                costs[f"Bot: `/{name}`"] = Cost(time.monotonic() - exchange.started_at)
        return costs

    yield from asyncio.run(time_commands()).items()


def _measure_imports(campaigns: Campaigns, evening_count: int) -> _Costs:
    rolls = generate_rolls(evening_count * _ROLLS_PER_EVENING)
    for name, write_log in WRITERS_BY_FORMAT.items():
        path, log_path = map(campaigns.create_temporary_path, ("new.rollbook", "rolls"))
        write_log(rolls, log_path)
        arguments = ("import", log_path, "--sides", 20, "--visibility", "public")
        yield f"`import`, {name}", time_command(path, *arguments)
