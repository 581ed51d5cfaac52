"""`demo`: play a session of each game with ledger dice, then replay, audit and recap it.

It also imports an invented Foundry world, and replays and recaps that world's fight.
"""

import os
import shlex
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click
from msgspec import Struct, to_builtins

from rollbook.application.commands.parameters import PATH
from rollbook.application.execution.new_campaign import create_demo_campaign
from rollbook.application.games import get_view
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.application.queries.replay import build_fight_timeline, render_replay_page
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.cli.output.files import write_output_file
from rollbook.cli.runner import get_root_command, run_command
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.roll import Rolled
from rollbook.domain.system_registry import SYSTEM_NAMES, load_system
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.lookups import causality
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.ledger.record import Record
lazy from rollbook.application.imports.demo_world import write_demo_world
lazy from rollbook.application.imports.first_import import create_campaign_from_log
lazy from rollbook.importers.formats import read_rolls
lazy from rollbook.importers.parsed_rolls import ImportOptions


class _DemoResult(Struct, frozen=True):
    """The files that the demo wrote for one game. `roll` is the event number of a roll to audit."""

    system: str
    ledger: str
    export: str
    replay: str
    recap: str
    roll: int
    receipt: str


class _ImportResult(Struct, frozen=True):
    """The Foundry `world` that the demo wrote, and the files made by importing it."""

    world: str
    ledger: str
    replay: str
    recap: str


@declare_command("demo")
@click.argument("folder", type=PATH, default="rollbook-demo")
def run_demo(invocation: Invocation, folder: str) -> None:
    """Play a session of each game with real ledger dice, then replay, audit, verify and recap it.

    It then imports an invented Foundry world, and replays and recaps its fight.
    Each run writes new files in FOLDER, which is rollbook-demo by default.

    \b
    Example: rollbook demo
    """
    output_directory = terminal.parse_path(folder)
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadFile(
            f"{output_directory} cannot be made: {error.strerror}. Name another folder."
        ) from None
    results = [_play_demo_session(output_directory, system) for system in SYSTEM_NAMES]
    imported = _import_demo_world(output_directory)
    if invocation.json:
        terminal.emit_json(to_builtins({"campaigns": results, "imported": imported}))
        return
    first_result = results[0]
    _demonstrate_command("The fight, replayed", first_result, "replay")
    _demonstrate_command("One roll, audited", first_result, "audit", str(first_result.roll))
    _demonstrate_command(
        "The whole record, verified", first_result, "verify", "--receipt", first_result.receipt
    )
    _demonstrate_command("The session, recapped", first_result, "recap")
    for other_result in results[1:]:
        _demonstrate_command(
            f"A fight in {load_system(other_result.system).title}", other_result, "replay"
        )
    _demonstrate_command("A fight imported from Foundry, replayed", imported, "replay")
    _demonstrate_command("The imported evening, recapped", imported, "recap")
    terminal.print_lines(_iter_next_steps(results, imported))


def _play_demo_session(output_directory: Path, system: str) -> _DemoResult:
    ledger, export, replay, recap = _choose_unused_paths(
        output_directory / system, ".rollbook", ".jsonl", "-replay.html", "-recap.html"
    )
    with create_demo_campaign(Location(ledger), system) as campaign:
        write_output_file(export, iter_export_lines(campaign, is_gm=False), campaign, gm=False)
        _write_pages(campaign, replay, recap)
        receipt = str(campaign.get_receipt(campaign.get_head()))
        return _DemoResult(
            system, ledger, export, replay, recap, _find_roll_to_audit(campaign), receipt
        )


def _import_demo_world(output_directory: Path) -> _ImportResult:
    world, ledger, replay, recap = _choose_unused_paths(
        output_directory / "foundry", "-world", ".rollbook", "-replay.html", "-recap.html"
    )
    write_demo_world(Path(world))
    parsed = read_rolls(world, ImportOptions(publish_damage=True))
    created = create_campaign_from_log(Location(ledger), Path(world), parsed, Author())
    with open_record(created.location) as campaign:
        _write_pages(campaign, replay, recap)
    return _ImportResult(world, ledger, replay, recap)


def _choose_unused_paths(stem: Path, *suffixes: str) -> list[str]:
    """Return `stem` with each of `suffixes`, numbering `stem` until none of the paths exists."""
    stems = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    candidate_paths = ([f"{stem}{suffix}" for suffix in suffixes] for stem in stems)
    return next(paths for paths in candidate_paths if not any(map(os.path.lexists, paths)))


def _write_pages(campaign: Record, replay_path: str, recap_path: str) -> None:
    """Write the replay of the latest fight, and the recap of the latest session or sitting."""
    fight, recaps = build_fight_timeline(campaign, None, gm=False), RecapBuilder(campaign, gm=False)
    recap, title, _ = recaps.build_selected_recap(None, None)
    pages = {
        replay_path: render_replay_page(campaign, fight, gm=False),
        recap_path: recaps.render_page(recap, title),
    }
    for path, page in pages.items():
        write_output_file(path, [page.encode()], campaign, gm=False)


def _find_roll_to_audit(record: Record) -> int:
    """Return the event number of the roll that caused the first damage, or of the first roll."""
    view, steps = get_view(record), list(record.iter_steps(1, record.get_head()))
    for step in filter(view.find_damage, steps):
        for event_number in causality.list_causes(record, step.event):
            if isinstance(steps[event_number - 1].event, Rolled):
                return event_number
    return next(step.event.n for step in steps if isinstance(step.event, Rolled))


def _demonstrate_command(title: str, result: _DemoResult | _ImportResult, *args: str) -> None:
    terminal.print_lines(
        [
            "",
            terminal.StrongLine(f"== {title} =="),
            terminal.FaintLine(_format_command_line(result, *args)),
            "",
        ]
    )
    if status := run_command(get_root_command(), args, Invocation(result.ledger)):
        raise click.exceptions.Exit(status)


def _iter_next_steps(results: list[_DemoResult], imported: _ImportResult) -> Iterator[str]:
    first_result = results[0]
    yield from ("", terminal.StrongLine("== What to try next =="), "", "Open these in a browser:")
    yield from (f"  {imported.replay}", f"  {imported.recap}")
    yield from (f"  {page}" for result in results for page in (result.replay, result.recap))
    yield from ("", "Look further, play on, or check the players' export as a player would:")
    for args in (["show"], ["replay", "--step"], ["fairness"], ["play"], ["start"]):
        yield f"  {_format_command_line(first_result, *args)}"
    yield f"  rollbook verify {shlex.quote(first_result.export)}"
    yield from (
        "",
        "Start or import your own campaign, in your browser:",
        "  rollbook start",
    )


def _format_command_line(result: _DemoResult | _ImportResult, *args: str) -> str:
    return shlex.join(["rollbook", *args, "--ledger", result.ledger])
