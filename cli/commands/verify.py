"""`verify`: check the whole record, and report only what was proved."""

import os
from collections.abc import Sequence
from contextlib import nullcontext

import click

from rollbook.application.commands.parameters import PATH, encoding_option
from rollbook.application.maintenance.recovery import list_recovery_advice
from rollbook.application.queries.verify import (
    build_report_json,
    parse_receipts,
    parse_single_receipt,
)
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output.progress import show_progress_bar
from rollbook.cli.output.terminal import parse_path
from rollbook.cli.verification_text import iter_report_lines
from rollbook.domain.core.errors import BadFile, LedgerError
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.importers.files.text_file import DecodingOptions, format_path, read_text
from rollbook.ledger.chain import ANSWERED_LABEL, Receipt, find_receipts
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.record import Record
from rollbook.ledger.verify import verify_record
from rollbook.ledger.verify.report import Report


@declare_command("verify")
@click.argument("export", type=PATH, required=False)
@click.option(
    "--receipt", "typed_receipts", multiple=True, metavar="RECEIPT", help="A receipt to check."
)
@click.option(
    "--receipts",
    "file",
    type=PATH,
    metavar="FILE",
    help="Text that holds receipts: a pasted chat, or the file that a player's device saved.",
)
@click.option(
    "--since",
    metavar="RECEIPT",
    help="The receipt that your last `verify` ended with. Check dice and rules only after it.",
)
@encoding_option
def verify_campaign(
    invocation: Invocation,
    export: str | None,
    typed_receipts: Sequence[str],
    file: str | None,
    since: str | None,
    encoding: str | None,
) -> None:
    """Check the ledger or an export: its chain, its dice, its rules and any receipts.

    \b
    Example: rollbook verify campaign.jsonl --receipts chat.txt
    """
    decoding = DecodingOptions(
        encoding, invocation.report_warning, reject_ambiguous=False
    )  # Receipts are ASCII.
    receipts, answered_receipts = _collect_receipts(typed_receipts, file, decoding)
    since_receipt = None if since is None else parse_single_receipt(since)
    with nullcontext(invocation.record) if export is None else open_export(export) as record:
        report = verify_with_progress(record, receipts, since_receipt, answered_receipts)
        is_ledger_corrupt = export is None and report.last_valid_n is not None
        advice = list_recovery_advice(record) if is_ledger_corrupt else []
        report_lines = iter_report_lines(report, is_ledger=isinstance(record, Ledger))
    invocation.print_result(lambda: build_report_json(report), lambda: [*report_lines, *advice])
    if not report.ok:
        raise click.exceptions.Exit(1)


def open_export(path: str) -> Record:
    """Open the record in the input file `path`.

    If the file is missing or is not a record, raise `BadFile` rather than `LedgerError`.
    """
    if not os.path.isfile(parse_path(path)):  # noqa: PTH113 (`Path.is_file` may raise OSError)
        raise BadFile(
            f"There is no file {path}.",
            Hint(t"{CommandLine('rollbook export -o FILE')} writes an export."),
        )
    try:
        return open_record(Location(path))
    except LedgerError as error:
        if error.code not in ("foreign", "reformatted"):
            raise
        raise BadFile(error.content, code=error.code) from None


def verify_with_progress(
    record: Record,
    receipts: Sequence[Receipt] = (),
    since: Receipt | None = None,
    answered: Sequence[Receipt] = (),
) -> Report:
    with show_progress_bar("Verifying", record.get_head()) as set_progress:
        return verify_record(record, receipts, set_progress, since, answered)


def _collect_receipts(
    typed_receipts: Sequence[str], file: str | None, decoding: DecodingOptions
) -> tuple[list[Receipt], list[Receipt]]:
    """Return all receipts in `typed_receipts` and `file`, and those marked as answered calls."""
    receipts = [receipt for text in typed_receipts for receipt in parse_receipts(text)]
    if file is None:
        return receipts, []
    if not (file_receipts := find_receipts(text := read_text(file, decoding))):
        raise BadFile(f"{format_path(file)} holds no receipt. Paste in the lines that have them.")
    return receipts + file_receipts, find_receipts(text, ANSWERED_LABEL)
