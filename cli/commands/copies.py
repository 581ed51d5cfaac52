"""`backup`, `restore` and `salvage`: making a new ledger from a record."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import click

from rollbook.application.commands.parameters import PATH
from rollbook.application.commands.reply import Reply
from rollbook.application.execution.results import read_result
from rollbook.cli.action_runner import print_command_result
from rollbook.cli.commands.verify import open_export, verify_with_progress
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output.progress import show_progress_bar
from rollbook.cli.output.site_directory import check_outside_players_site
from rollbook.cli.output.terminal import FaintLine
from rollbook.domain.core.errors import BadFile, BadUsage
from rollbook.domain.rules.campaign import RestoreSource
from rollbook.ledger.atomic_file import require_path_absent
from rollbook.ledger.chain import Receipt
from rollbook.ledger.draft import Author
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.maintenance.salvage import SalvageResult, salvage_events, save_as_export
from rollbook.ledger.maintenance.transfer import (
    PrefixSource,
    RestoreResult,
    back_up_ledger,
    restore_into,
)
from rollbook.ledger.record import Record
from rollbook.projections.text.english import format_count, quote_name


@declare_command("backup")
@click.argument("file", type=PATH)
def back_up_campaign(invocation: Invocation, file: str) -> None:
    """Copy the campaign into a new ledger file, safely even while others play.

    The copy holds every secret, and the seed of an open session: keep it from the players.

    \b
    Example: rollbook backup castle-2026-03-14.rollbook
    """
    campaign, path = invocation.writable_ledger, _validate_new_file(file).path
    with show_progress_bar("Copying", campaign.get_head()) as set_progress:
        receipt = back_up_ledger(campaign, path, set_progress)
    summary = f"Backed up {format_count(receipt.n, 'event')} to {path}, secrets included."
    _print_with_receipt(invocation, receipt, [summary], {"ledger": str(path), "copied": receipt.n})


@declare_command("restore")
@click.argument("export", type=PATH)
def restore_campaign(invocation: Invocation, export: str) -> None:
    """Verify a GM's export, or a backup, and make a new ledger of it with the same hashes.

    The new ledger records in public that it was restored. A session that is open in a backup is
    ended, so that no dice repeat, and a new one begins. An export holds no seed, so a session that
    is open in it is abandoned.

    \b
    Example: rollbook restore campaign.jsonl --ledger castle.rollbook
    """
    if Location(export).is_url:
        raise BadUsage("`restore` reads a file. Name the database to restore into with --ledger.")
    if not invocation.location.is_url:
        require_path_absent(invocation.location.path)
        check_outside_players_site(invocation.location.path)
    with open_export(export) as record:
        events = PrefixSource(record.source, record.get_head())
        if problems := verify_with_progress(Record(events)).problems:
            raise BadFile(
                f"{events.name} fails verification, so nothing was restored. #{problems[0].n} "
                f"{problems[0].message} To keep what comes before, run `rollbook salvage NEW-FILE "
                f"--ledger {quote_name(export)}`.",
                code="unsound",
            )
        source: RestoreSource = "export" if isinstance(record.source, ExportFile) else "backup"
        copy = _copy_events(invocation, invocation.location, events, source)
    _print_copy_result(invocation, copy, "Verified and restored")


@declare_command("salvage")
@click.argument("new_file", type=PATH)
def salvage_campaign(invocation: Invocation, new_file: str) -> None:
    """Save every whole, sound command of a damaged ledger or export in a new ledger file.

    The damaged one is left as it is.

    \b
    Example: rollbook salvage saved.rollbook --ledger castle.rollbook
    """
    target, source = _validate_new_file(new_file), invocation.record.source
    with (
        show_progress_bar("Verifying", source.get_head()) as set_progress,
        salvage_events(source, set_progress) as salvage_result,
    ):
        copy = (
            None
            if salvage_result.has_withheld_events
            else _copy_events(invocation, target, salvage_result.events, "salvage")
        )
        if copy is None:
            save_as_export(salvage_result.events, target.path)
        receipt = Record(salvage_result.events).get_receipt(salvage_result.events.last)
    lines = [_describe_loss(salvage_result)]
    json_fields = {
        "last_sound": salvage_result.first_corrupt_n - 1
        if salvage_result.first_corrupt_n
        else receipt.n
    }
    if copy:
        _print_copy_result(invocation, copy, "Saved", lines, json_fields)
    else:
        summary = (
            f"Saved {format_count(receipt.n, 'event')} to {target.path}, as a players' export."
        )
        _print_with_receipt(
            invocation,
            receipt,
            [summary, *lines],
            {"ledger": new_file, "copied": receipt.n, **json_fields},
        )


def _validate_new_file(file_name: str) -> Location:
    """Return the location for `file_name`, which must be a new file outside any players' site."""
    location = Location(file_name)
    if location.is_url:
        raise BadUsage("Name a file. `restore FILE --ledger URL` then brings it into a database.")
    require_path_absent(location.path)
    check_outside_players_site(location.path)
    return location


def _copy_events(
    invocation: Invocation, location: Location, events: PrefixSource, source: RestoreSource
) -> RestoreResult:
    with show_progress_bar("Copying", events.last) as set_progress:
        return restore_into(location, events, source, Author(invocation.author), set_progress)


def _describe_loss(salvage_result: SalvageResult) -> str:
    if salvage_result.first_corrupt_n is None:
        return "No damage was found."
    last_valid_event = salvage_result.first_corrupt_n - 1
    last_saved_event = salvage_result.events.last
    incomplete_clause = (
        f", but the command at #{last_saved_event + 1} may not be whole"
        if last_valid_event > last_saved_event
        else ""
    )
    return f"The last sound event is #{last_valid_event}{incomplete_clause}."


def _print_copy_result(
    invocation: Invocation,
    copy: RestoreResult,
    verb: str,
    extra_lines: Sequence[str] = (),
    json_fields: dict[str, Any] | None = None,
) -> None:
    """Print the result for `copy`, with its appended events shown as for any recorded command."""
    with closing(open_record(copy.location)) as record:
        summary = (
            f"{verb} {format_count(copy.receipt.n, 'event')}. The ledger is {record.source.name}."
        )
        lines = [summary, *extra_lines]
        default_ledger = Invocation.from_environment().ledger
        if not copy.location.is_url and copy.location.ledger != default_ledger:
            lines.append("To play on it, name it with --ledger, or give it the old ledger's name.")
        if copy.link_count:
            lines.append("The players' links still work, except any that were revoked.")
        json_fields = {
            "ledger": record.source.name,
            "copied": copy.receipt.n,
            **(json_fields or {}),
        }
        if copy.ended_session_number:
            lines.append(
                f"Session {copy.ended_session_number} was ended so that none of its dice come up "
                f"again. Play continues in session {copy.ended_session_number + 1}."
            )
        copy_invocation = Invocation(
            copy.location.ledger, copy.location.campaign, json=invocation.json
        )
        copy_invocation.borrowed_record = copy.location, record
        print_command_result(
            copy_invocation,
            read_result(record, copy.appended_range, reply=Reply(lines, json_fields)),
        )


def _print_with_receipt(
    invocation: Invocation, receipt: Receipt, lines: Sequence[str], json_fields: dict[str, Any]
) -> None:
    invocation.print_result(
        lambda: {**json_fields, "receipt": str(receipt)},
        lambda: [*lines, FaintLine(f"receipt {receipt}")],
    )
