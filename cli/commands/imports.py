"""`import` and `character import`: import a group's existing rolls and characters.

The readers' modules are loaded only when a command runs, because help needs none of them.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from rollbook.application.commands.parameters import (
    CHARACTER,
    PATH,
    build_choice_type,
    encoding_option,
    parse_pairs,
)
from rollbook.application.commands.reply import Reply
from rollbook.application.execution.results import read_result
from rollbook.application.games import get_game_definition
from rollbook.cli.action_runner import print_command_result
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.cli.output.progress import track_progress
from rollbook.domain.core import limits
from rollbook.domain.core.message import TERMINAL
from rollbook.domain.core.names import format_list, make_key
from rollbook.importers.files import text_file
from rollbook.ledger.draft import Author
from rollbook.projections import log
lazy from rollbook.application.imports.first_import import FirstImport, create_campaign_from_log
lazy from rollbook.application.imports.recording import record_rolls
lazy from rollbook.application.imports.sheet_recording import (
    iter_unmapped_lines,
    record_sheets,
    record_templates,
)
lazy from rollbook.importers.formats import read_rolls
lazy from rollbook.importers.parsed_rolls import DateOrder, ImportOptions, Visibility
lazy from rollbook.importers.report import (
    RecordedRolls,
    iter_report_lines,
    serialize_import_report,
)
lazy from rollbook.importers.sheets.reader import read_character_file

dry_run_option = click.option("--dry-run", is_flag=True, help="Give the report, and store nothing.")


@declare_command("import")
@click.argument("file", type=PATH)
@click.option(
    "--sides",
    type=click.IntRange(1, limits.MAX_SIDES),
    metavar="N",
    help="The die, where the file names none.",
)
@click.option(
    "--by", type=CHARACTER, metavar="NAME", help="Who rolled, where the file names nobody."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    help="The column, by heading or number, that holds the natural, total, die, character, "
    "player, purpose, date, time or secret. With no HEADER, none does.",
)
@click.option(
    "--date-order",
    type=build_choice_type("dmy", "mdy", "ymd"),
    help="How to read a date like 01/02/24.",
)
@click.option(
    "--visibility",
    type=build_choice_type("public", "gm"),
    help="Who may see the rolls that the file does not mark as secret.",
)
@click.option(
    "--publish-damage",
    is_flag=True,
    help="Also make public the hit point changes that the source showed only to the GM.",
)
@click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")
@dry_run_option
@encoding_option
def import_rolls(
    invocation: Invocation,
    file: str,
    sides: int | None,
    by: str | None,
    columns: tuple[str, ...],
    date_order: DateOrder | None,
    visibility: Visibility | None,
    publish_damage: bool,
    sheet: str | None,
    dry_run: bool,
    encoding: str | None,
) -> None:
    """Bring in old rolls and fights, from a spreadsheet, a virtual tabletop or Discord.

    FILE is a list, CSV or a workbook; a Foundry world's folder or backup; or a log from Foundry,
    Roll20, Fantasy Grounds or Discord. The format is told from the content. Importing a file
    again adds only what is new. If there is no campaign yet, this creates one. Undo does not take
    an import back, but `imports withdraw` does.

    \b
    Example: rollbook import examples/notebook-d20.txt --sides 20 --by Osric
    Example: rollbook import examples/rolls.csv --dry-run
    """
    campaign = None if invocation.location.is_missing_file else invocation.writable_ledger
    options = ImportOptions(
        sides,
        "" if by is None else limits.normalize_name(by),
        parse_pairs(columns),
        date_order,
        track_progress=lambda records: track_progress("Reading", len(records), records),
        decoding=text_file.DecodingOptions(encoding, invocation.report_warning),
        sheet=sheet or "",
        visibility=visibility,
        publish_damage=publish_damage,
    )
    parsed = read_rolls(file, options)
    author, lines, created = Author(invocation.author), [], None
    if campaign:
        recorded = record_rolls(campaign, parsed, author, dry_run, _track_recording)
    else:
        created = create_campaign_from_log(
            invocation.location, Path(file), parsed, author, dry_run=dry_run, track=_track_recording
        )
        recorded = created.recorded
        lines.append(_describe_new_campaign(created, dry_run=dry_run))
    verb = "Would import" if dry_run else "Imported"
    lines += TERMINAL.render_lines(iter_report_lines(parsed, recorded, verb))
    if recorded.events:
        lines.append("Omit --dry-run to store this." if dry_run else _describe_next_step(recorded))
    json_fields = {"dry_run": dry_run, "new_campaign": created and created.name}
    _print_import_report(
        invocation,
        range(0) if dry_run else recorded.events,
        lambda: serialize_import_report(parsed, recorded) | json_fields,
        lines,
    )


def _track_recording(events: Sequence[Any]) -> Iterable[Any]:
    return track_progress("Recording", len(events), events)


def _describe_new_campaign(created: FirstImport, *, dry_run: bool) -> str:
    verb = "Would create" if dry_run else "Created"
    game = f"freeform, {created.preset} preset" if created.preset else "freeform"
    return f"{verb} the campaign {created.name} ({game}) in {created.location.path}."


def _describe_next_step(recorded: RecordedRolls) -> str:
    if not recorded.fight_numbers:
        return "Next: `fairness` tests the dice, and `recap` tells the latest evening."
    return (
        f"Next: `rollbook replay {recorded.fight_numbers[-1]}` replays the last fight, and "
        "`rollbook recap` tells the latest evening."
    )


@declare_command("import")
@click.argument("file", type=PATH)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="KEY=HEADER",
    help="The column of a spreadsheet that holds the name, or any other key.",
)
@click.option("--ignore", multiple=True, metavar="KEY", help="Leave a key or a column out.")
@click.option("--hidden", is_flag=True, help="The new characters are the GM's alone, for now.")
@click.option("--templates", is_flag=True, help="Keep them for `character add NAME template=KEY`.")
@dry_run_option
@encoding_option
def import_characters(
    invocation: Invocation,
    file: str,
    columns: tuple[str, ...],
    ignore: tuple[str, ...],
    hidden: bool,
    templates: bool,
    dry_run: bool,
    encoding: str | None,
) -> None:
    """Add characters from TOML, from a spreadsheet, or from d100 bios.

    A freeform campaign also takes Foundry actors of dnd5e or pf2e, as one file or a whole world,
    and the monster JSON of Open5e and 5e-database.

    The keys are those of `character add`. For a character already in play, they are set as
    `character set` would. A character marked with a key or a column such as `hidden` is the GM's
    alone.

    \b
    Example: rollbook character import examples/d100-bios.txt
    """
    campaign = invocation.writable_ledger
    decoding = text_file.DecodingOptions(encoding, invocation.report_warning)
    game_sheet_format = get_game_definition(campaign).get_sheet_format()
    sheets = read_character_file(file, decoding, game_sheet_format, parse_pairs(columns), ignore)
    recorded = (record_templates if templates else record_sheets)(
        campaign, sheets.sheets, Author(invocation.author), dry_run=dry_run, hidden=hidden
    )
    names_by_outcome = {
        "added": recorded.added,
        "changed": recorded.changed,
        "unchanged": recorded.unchanged,
    }
    json_fields = {
        **names_by_outcome,
        "hidden": recorded.hidden,
        "notes": TERMINAL.render_lines(sheets.notes),
        "unmapped": {sheet.name: sheet.unmapped for sheet in sheets.sheets if sheet.unmapped},
        "dry_run": dry_run,
    }
    titles = ("Would add", "Would change", "Unchanged") if dry_run else ("", "", "Unchanged")
    titled_names = zip(titles, names_by_outcome.values(), strict=True)
    lines = [*iter_unmapped_lines(sheets.sheets)]
    lines += [
        f"{title}: {format_list(character_names)}"
        for title, character_names in titled_names
        if title and character_names
    ]
    if recorded.hidden:
        lines.append(f"Hidden from the players: {format_list(recorded.hidden)}")
    if dry_run:
        lines += recorded.list_change_lines()
    lines += TERMINAL.render_lines(sheets.notes)
    if recorded.events and not dry_run:
        if templates:
            example = make_key(recorded.added[0])
            lines.append(f"Add one with `character add NAME template={shlex.quote(example)}`.")
        elif len(recorded.added) + len(recorded.changed) > 1:
            lines.append(
                f"Each is a command. `undo --from {recorded.events[0]}` takes them all back."
            )
        print_command_result(
            invocation,
            read_result(
                invocation.record, recorded.events, recorded.warnings, Reply(lines, json_fields)
            ),
        )
        return
    for warning in recorded.warnings:
        invocation.report_warning(warning)
    _print_import_report(invocation, range(0), lambda: json_fields, lines)


def _print_import_report(
    invocation: Invocation,
    events: range,
    build_json_fields: Callable[[], dict[str, Any]],
    lines: Iterable[str],
) -> None:
    """Print an import's report. Only the JSON lists the events, since there may be very many."""
    receipt = None
    if not invocation.location.is_missing_file:  # A dry run creates no campaign.
        record = invocation.record
        receipt = str(record.get_receipt(events[-1] if events else record.get_head()))

    def build_json() -> dict[str, Any]:
        steps = invocation.record.iter_steps(events[0], events[-1]) if events else ()
        stored_events = [log.build_event_json(invocation.view, step) for step in steps]
        return build_json_fields() | {
            "events": stored_events,
            "receipt": receipt,
            "warnings": invocation.warnings,
        }

    def iter_lines() -> Iterator[str]:
        yield from lines
        yield terminal.FaintLine(f"receipt {receipt}") if events else "Nothing was stored."

    invocation.print_result(build_json, iter_lines)
