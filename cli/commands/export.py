"""`export`: write the record as a shareable file, or its rolls as CSV."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from rollbook.application.commands.parameters import build_choice_type
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, gm_option, output_option
from rollbook.cli.output import terminal
from rollbook.cli.output.files import write_output_file
from rollbook.cli.output.progress import track_progress
from rollbook.cli.output.site_directory import read_site_mark
from rollbook.domain.core.errors import BadFile, BadUsage
from rollbook.ledger.lookups.imported import iter_effective_steps
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.projections.text.english import format_count
lazy from rollbook.projections.exports.rolls_csv import iter_csv_chunks
lazy from rollbook.projections.pages.checker import CHECKER_FILE, render_checker_page


@declare_command("export")
@click.option(
    "--format",
    "form",
    type=build_choice_type("jsonl", "csv"),
    help="jsonl is the whole record, and csv a row for each roll. Default: csv for a FILE.csv.",
)
@click.option("--checker", is_flag=True, help="Put verify.html beside it, for a browser.")
@gm_option
@output_option
def export_campaign(
    invocation: Invocation, form: str | None, checker: bool, gm: bool, path: str | None
) -> None:
    """Write the record as a file that anyone can verify, and open with --ledger.

    Without --gm it withholds the GM's secret notes, and the open session's secret rolls.

    \b
    Example: rollbook export -o campaign.jsonl
    """
    form = form or ("csv" if (path or "").lower().endswith(".csv") else "jsonl")
    if checker and (form != "jsonl" or path in (None, "-")):
        raise BadUsage(
            "--checker is written next to an export of the whole record. Give -o FILE.jsonl too."
        )
    record = invocation.record
    state = record.state
    if form == "csv":
        chunks = iter_csv_chunks(
            track_progress(
                "Exporting", state.n, iter_effective_steps(record, 1, state.n, for_players=not gm)
            )
        )
    else:
        chunks = track_progress("Exporting", state.n, iter_export_lines(record, is_gm=gm))
    if gm and form == "jsonl" and (session := state.record.session):
        terminal.print_to_stderr(
            f"Warning: session {session.number} is open, and no export holds its seed. If this is "
            "restored, that session's rolls are unproven. Use `session end` first, or `backup`."
        )
    if path and path != "-":
        checker_path = _choose_checker_path(path) if checker else None
        write_output_file(path, chunks, record, gm=gm)
        checker_file = checker_path and _write_checker(checker_path)
        receipt = str(record.get_receipt(state.n))
        checker_hint = f" Open {checker_file} in a browser to check it." if checker_file else ""
        invocation.print_result(
            lambda: {"file": path, "events": state.n, "receipt": receipt, "checker": checker_file},
            lambda: [
                f"Wrote {path}, from {format_count(state.n, 'event')}.{checker_hint}",
                f"receipt {receipt}",
            ],
        )
    elif invocation.json:
        terminal.emit_json_list("lines", _iter_decoded_lines(chunks))
    else:
        terminal.emit_bytes(chunks)


def _choose_checker_path(export_path: str) -> Path:
    """Return the checker's path beside `export_path`. Raise `BadFile` if another file is there."""
    checker_path = terminal.parse_path(export_path).with_name(CHECKER_FILE)
    page = render_checker_page().encode()
    is_unrelated_file = checker_path.is_file() and not checker_path.read_bytes().startswith(
        page[:100]
    )
    if is_unrelated_file or checker_path == terminal.parse_path(export_path):
        raise BadFile(
            f"{checker_path} is not Rollbook's checker. Move it, or export to another folder."
        )
    return checker_path


def _write_checker(path: Path) -> str:
    """Write the checker page to `path`, and return the path as a string.

    A site's own checker is kept, because it has the mark that identifies the site's pages.
    """
    if not read_site_mark(path):
        with terminal.open_atomic_replacement(path) as file:
            file.write(render_checker_page().encode())
    return str(path)


def _iter_decoded_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    return (line.decode() for chunk in chunks for line in chunk.splitlines())
