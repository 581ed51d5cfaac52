"""`log`: list events, filtered by session, fight, character, target, type, date or text."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime

import click

from rollbook.application.commands.parameters import CHARACTER
from rollbook.application.queries.log import LogSearch
from rollbook.cli.action_runner import format_styled_step
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, players_option
from rollbook.cli.output import terminal
from rollbook.cli.output.progress import track_progress
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.rules.calls import CallCommand
from rollbook.domain.step import Step
from rollbook.projections.log import LogFilter, build_event_json, format_log_line

_DATE_TYPE = click.DateTime(["%Y-%m-%d"])


@declare_command("log")
@click.option("--session", type=int, metavar="N", help="Only this session.")
@click.option("--fight", metavar="NUMBER|TITLE", help="Only this fight. Part of a title will do.")
@click.option("--sitting", type=int, metavar="N", help="Only this sitting of imported rolls.")
@click.option(
    "--who",
    type=CHARACTER,
    multiple=True,
    metavar="NAME",
    help="Only events that name them, in play or not. Repeat it for any one of several.",
)
@click.option(
    "--against",
    type=CHARACTER,
    multiple=True,
    metavar="NAME",
    help="Only what was rolled or done against them.",
)
@click.option(
    "--type",
    "kind",
    metavar="TYPE",
    help="Only this type of event, such as rolled. In any game, damaged finds all harm.",
)
@click.option("--last", type=click.IntRange(0), metavar="N", help="Only the last N that match.")
@click.option("--since", type=_DATE_TYPE, metavar="DATE", help="From this day on, as 2026-03-14.")
@click.option("--until", type=_DATE_TYPE, metavar="DATE", help="Up to and including this day.")
@click.option("--grep", default="", metavar="TEXT", help="Only lines that hold this text.")
@players_option
def show_log(
    invocation: Invocation,
    session: int | None,
    fight: str | None,
    sitting: int | None,
    who: tuple[str, ...],
    against: tuple[str, ...],
    kind: str | None,
    last: int | None,
    since: datetime | None,
    until: datetime | None,
    grep: str,
    players: bool,
) -> None:
    """List events, struck ones included.

    \b
    Example: rollbook log --who Leslie --type rolled --last 10
    Example: rollbook log --fight crypt --who Ghoul --against Vera
    """
    view = invocation.view
    search = LogSearch(
        invocation.record,
        session=session,
        fight=fight,
        sitting=sitting,
        actor_names=who,
        target_names=against,
        event_type=kind,
        since=since.date() if since else None,
        until=until.date() if until else None,
        grep=grep,
        players=players,
    )
    # Printed lines already indicate progress, but a search may print nothing for a long time.
    is_search = search.filter != LogFilter() and last is None and sys.stdout.isatty()
    steps: Iterable[Step]
    if last is None:
        first, end = search.span
        all_steps = search.iter_steps(first, end)
        steps = filter(
            search.matches,
            track_progress("Searching", end - first, all_steps) if is_search else all_steps,
        )
    else:
        steps = search.list_latest(last)
    if invocation.json:
        terminal.emit_json_list("events", (build_event_json(view, step) for step in steps))
    else:
        format_step = format_styled_step if terminal.should_use_styles() else format_log_line
        lines = _add_placeholder_if_empty(
            format_step(view, step) for step in steps if not _is_witness_call_command(step)
        )
        terminal.print_lines(list(lines) if is_search else lines)


def _is_witness_call_command(step: Step) -> bool:
    """Return whether `step` records a command that manages a call for witnesses.

    The text log omits these. A call that lapses has its own event, which is listed.
    """
    return isinstance(step.event, CommandRecorded) and isinstance(step.event.command, CallCommand)


def _add_placeholder_if_empty(lines: Iterator[str]) -> Iterator[str]:
    yield next(lines, "No event matches.")
    yield from lines
