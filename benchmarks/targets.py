"""The work that has a target, each beside its baseline."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.campaigns import SEED, Campaigns, ensure_stock_copy, open_ledger_file
from benchmarks.features import FIRST_SITE, NEXT_SITE
from benchmarks.figures import Comparison
from benchmarks.logs import write_fight_world
from benchmarks.play import SIMULATORS
from benchmarks.scripts import GROWTH_SCRIPTS, iter_fight_sessions
from benchmarks.stock import replay_stock_copy
from benchmarks.timing import (
    EXECUTABLE,
    run_interleaved,
    time_command,
    time_function,
    time_process,
)
from rollbook.domain.bgrade.rounds.rolling import RollRound
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.d100 import attacks as d100_attacks
from rollbook.domain.freeform.actions import attacks as freeform_attacks
from rollbook.ledger.draft import Draft
from rollbook.ledger.location import require_writable
from rollbook.ledger.lookups.command_inputs import build_undo_command

_LIBRARY_IMPORTS = "import click, msgspec, eventsourcing.application, eventsourcing.sqlite"
_QUICK_RUN_COUNT = 9
_GROWTH_COMMANDS = ("show", "replay", "recap", "verify")


def compare_play_commands(campaigns: Campaigns) -> Iterator[Comparison]:
    """Time commands in mid-fight. Each `undo` reverts the attack before it."""
    for game in SIMULATORS:
        path = campaigns.copy_ledger(campaigns.ensure_played_ledger(game, campaigns.session_count))
        with open_ledger_file(path) as record:
            attack = require_writable(record).write(partial(_play_until_attack, game))
        commands = {"roll": ("roll", "d20"), "attack": attack, "show": ("show",), "undo": ("undo",)}
        baseline, *costs = run_interleaved(
            _QUICK_RUN_COUNT,
            partial(time_process, sys.executable, "-c", _LIBRARY_IMPORTS),
            *(partial(time_command, path, *arguments) for arguments in commands.values()),
        )
        for name, cost in zip(commands, costs, strict=True):
            yield Comparison(
                f"`{name}`, against importing the libraries", game, cost, baseline, 1.5
            )


def _play_until_attack(game: str, draft: Draft) -> tuple[str, ...]:
    """Play until an attack or a round, undo it, and return the arguments that repeat it."""
    simulator = SIMULATORS[game](SEED + 1)
    while True:
        event = simulator.play_next_command(draft)[0]
        match event.command if isinstance(event, CommandRecorded) else None:
            case d100_attacks.Attack(actor_id, target_id) | freeform_attacks.Attack(
                (actor_id,), (target_id, *_)
            ):
                draft.execute(build_undo_command(draft))
                characters = draft.game.characters
                return "attack", characters[actor_id].name, characters[target_id].name
            case RollRound():
                draft.execute(build_undo_command(draft))
                return "round", "--auto"


def compare_replays(campaigns: Campaigns) -> Iterator[Comparison]:
    for game in SIMULATORS:
        cached_path = campaigns.ensure_played_ledger(game, campaigns.session_count)
        path, stock_path = campaigns.copy_ledger(cached_path), ensure_stock_copy(cached_path)
        time_command(path, "export", "--gm", "-o", export_path := path.with_suffix(".jsonl"))
        baseline = time_function(partial(replay_stock_copy, stock_path))
        for work, cost, target in (
            ("`verify` of a ledger", time_command(path, "verify"), 2.5),
            ("`verify` of an export", time_command(export_path, "verify"), 2.5),
            ("Rebuilding state", time_function(partial(_rebuild_state, path)), 8),
        ):
            work = f"{work}, speed against the stock replay"
            yield Comparison(work, game, cost, baseline, target, is_speedup=True)


def _rebuild_state(ledger_path: Path) -> None:
    with open_ledger_file(ledger_path) as record:
        assert record.build_history(record.get_head(), start_before=1).start_n == 0


def compare_with_release(
    campaigns: Campaigns, release: Path, world: Path | None
) -> Iterator[Comparison]:
    """Compare with the `release` executable, which writes the ledgers that both read."""
    executables = (EXECUTABLE, release)

    def compare(
        work: str, name: str, target: float, paths: Sequence[Path], *arguments: object
    ) -> Comparison:
        cost, baseline = (
            time_command(path, *arguments, executable=executable)
            for path, executable in zip(paths, executables, strict=True)
        )
        work = f"{work}, speed against the release"
        return Comparison(work, name, cost, baseline, target, is_speedup=True)

    def copy_ledgers(game: str, session_count: int) -> tuple[Path, Path]:
        lines = iter_fight_sessions(game, 8, session_count)
        path = campaigns.ensure_scripted_ledger(f"release-{session_count}", game, lines, release)
        release_path = shutil.copyfile(path, campaigns.create_temporary_path(path.name))
        return campaigns.copy_ledger(path), release_path

    def compare_sites(game: str, session_count: int) -> Comparison:
        paths = copy_ledgers(game, session_count)
        return compare(FIRST_SITE, game, 2, paths, "recap", "--site", "site")

    def compare_imports(work: str, log_path: Path) -> Comparison:
        paths = [campaigns.create_temporary_path("new.rollbook") for _ in executables]
        for path, executable in zip(paths, executables, strict=True):
            time_command(path, "init", "World", "--system", "freeform", executable=executable)
        return compare(work, "imported", 1.5, paths, "import", log_path)

    for game in ("bgrade", "d100"):
        compare_sites(game, 1)  # This caches the release's bytecode.
        yield compare_sites(game, campaigns.session_count // 5)
        paths = copy_ledgers(game, campaigns.session_count * 3 // 5)
        yield compare("`verify` of a ledger", game, 2, paths, "verify")
        export_path = paths[1].with_suffix(".jsonl")
        time_command(paths[1], "export", "--gm", "-o", export_path, executable=release)
        yield compare("`verify` of an export", game, 2, [export_path] * 2, "verify")
    for sitting_count in (1, campaigns.session_count // 5):  # The first caches bytecode.
        log_path = write_fight_world(campaigns.create_temporary_path("world"), sitting_count)
        comparison = compare_imports("`import` of a generated world", log_path)
    yield comparison
    if world:
        yield compare_imports("`import` of a real world", world)


def compare_republishing(features: Sequence[Comparison]) -> Iterator[Comparison]:
    first_costs = {row.campaign: row.cost for row in features if row.work == FIRST_SITE}
    for row in features:
        if row.work == NEXT_SITE:
            work = f"{NEXT_SITE}, against the first run"
            yield Comparison(work, row.campaign, row.cost, first_costs[row.campaign], 0.1)


def compare_growth(campaigns: Campaigns) -> Iterator[Comparison]:
    """For each thing that can accumulate, yield the command that ten times as many slow most."""
    for name, (count, iter_lines) in GROWTH_SCRIPTS.items():
        for game in ["d100"] if name == "waiting attacks" else SIMULATORS:
            paths = [
                campaigns.ensure_scripted_ledger(f"{name}-{size}", game, iter_lines(game, size))
                for size in (count, count // 10)
            ]
            work = f"{count:,} {name}, against {count // 10}"
            comparisons = (
                Comparison(work, game, *(time_command(path, command) for path in paths), 12)
                for command in _GROWTH_COMMANDS
            )
            yield max(comparisons, key=lambda comparison: comparison.ratio)
