"""`fairness`: test the dice for bias. The statistics modules are slow to import, so are lazy."""

from collections.abc import Iterator
from pathlib import Path

import click

from rollbook.application.commands.json_text import encode_json
from rollbook.application.commands.parameters import CHARACTER
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, gm_option, output_option
from rollbook.cli.output.files import write_output_file
from rollbook.cli.output.progress import track_progress
from rollbook.cli.output.terminal import StrongLine
from rollbook.domain.core.event import Event
from rollbook.ledger.lookups.imported import iter_effective_events
from rollbook.projections.text.english import sanitize_text
lazy from rollbook.application.queries.fairness import (
    FairnessQuery,
    build_fairness_report,
    render_fairness_html,
)
lazy from rollbook.projections.fairness.json_report import serialize_fairness_report
lazy from rollbook.projections.fairness.prose import build_headline, should_suggest_by_player
lazy from rollbook.projections.fairness.report import Report
lazy from rollbook.projections.fairness.text import iter_sections


@declare_command("fairness")
@click.option("--who", type=CHARACTER, metavar="NAME", help="Only this character or player.")
@click.option("--by-player", is_flag=True, help="Put all of each player's characters together.")
@click.option("--session", type=int, metavar="N", help="Only the dice rolled in this session.")
@click.option("--sitting", type=int, metavar="N", help="Only this sitting of imported rolls.")
@gm_option
@output_option
def report_fairness(
    invocation: Invocation,
    who: str | None,
    by_player: bool,
    session: int | None,
    sitting: int | None,
    gm: bool,
    path: str | None,
) -> None:
    """Test whether anyone's dice roll low, high or unevenly.

    Struck rolls count, since they were rolled. Secret rolls count only with --gm. With
    -o FILE.html, the report is a page with charts.

    \b
    Example: rollbook fairness
    Example: rollbook fairness --who Leslie --session 1
    Example: rollbook fairness --by-player -o dice.html
    """
    record = invocation.record

    def iter_events() -> Iterator[Event]:
        return track_progress("Counting", record.get_head(), iter_effective_events(record))

    query = FairnessQuery(
        roller_name=who, by_player=by_player, session=session, sitting=sitting, gm=gm
    )
    report = build_fairness_report(record, query, iter_events)
    if path is None or path == "-":
        invocation.print_result(
            lambda: serialize_fairness_report(report), lambda: _iter_report_lines(report, gm=gm)
        )
        return
    if Path(path).suffix.lower() in (".html", ".htm"):
        document = render_fairness_html(record, query, report).encode()
    elif invocation.json:
        document = encode_json(serialize_fairness_report(report)) + b"\n"
    else:
        document = "".join(
            f"{sanitize_text(line)}\n" for line in _iter_report_lines(report, gm=gm)
        ).encode()
    write_output_file(path, [document], record, gm=gm)
    invocation.print_result(
        lambda: serialize_fairness_report(report) | {"file": path},
        lambda: [
            StrongLine(build_headline(report)[0]),
            *_iter_advice_lines(report),
            f"Wrote the report to {path}",
        ],
    )


def _iter_report_lines(report: Report, *, gm: bool) -> Iterator[str]:
    verdict, *other_lines = build_headline(report)
    yield from (StrongLine(verdict), *other_lines, *_iter_advice_lines(report))
    for heading, lines in iter_sections(report):
        yield from ("", StrongLine(heading), *lines)
    if report.entries and not gm:
        yield from ("", "Secret and whispered rolls are left out. --gm counts them.")


def _iter_advice_lines(report: Report) -> Iterator[str]:
    if should_suggest_by_player(report):
        yield "A player has rolled as several characters. --by-player puts their dice together."
