"""`replay`: a fight, step by step."""

from pathlib import Path

import click

from rollbook.application.commands.json_text import encode_json
from rollbook.application.commands.parameters import build_choice_type
from rollbook.application.queries.replay import build_fight_timeline, render_replay_page
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, gm_option, output_option
from rollbook.cli.output import terminal
from rollbook.cli.output.files import write_output_file
from rollbook.cli.posting import post_messages, post_option, resolve_webhook_url
from rollbook.cli.replay_stepper import format_styled_line, step_through_fight
from rollbook.domain.core.errors import BadUsage
from rollbook.ledger.lookups.spans import get_latest_fight_number
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.text import build_timeline_json, iter_timeline_lines
from rollbook.projections.text.english import sanitize_text
lazy from rollbook.application.publishing.messages import build_replay_messages


@declare_command("replay")
@click.argument("number", metavar="[FIGHT]", type=int, required=False)
@click.option(
    "--format",
    "form",
    type=build_choice_type("text", "html"),
    help="`html` is one page that plays offline. Default: html for a FILE.html, else text.",
)
@click.option("--step", is_flag=True, help="Walk back and forth, with the board in view.")
@click.option("--struck", is_flag=True, help="Include what was undone. A page has a switch for it.")
@post_option
@gm_option
@output_option
def replay_fight(
    invocation: Invocation,
    number: int | None,
    form: str | None,
    step: bool,
    struck: bool,
    post: str | None,
    gm: bool,
    path: str | None,
) -> None:
    """Replay a fight, the latest by default, in the terminal or as a page.

    \b
    Example: rollbook replay 2 --format html -o crypt.html
    """
    if post is not None:
        other_options = {"--format": form, "--step": step, "--struck": struck, "-o": path}
        url = resolve_webhook_url(invocation, post, gm=gm, other_options=other_options)
        number = get_latest_fight_number(invocation.record) if number is None else number
        messages = build_replay_messages(invocation.record, number, gm=False)
        post_messages(invocation, url, messages, f"fight {number}", {"fight": number})
        return
    path = None if path == "-" else path
    is_html = form == "html" if form else Path(path or "").suffix.lower() in (".html", ".htm")
    if step and (is_html or path or invocation.json):
        raise BadUsage("--step is for the terminal. Drop it, or drop --format html, -o and --json.")
    record = invocation.record
    fight = build_fight_timeline(record, number, gm=gm)
    if step:
        step_through_fight(invocation, fight, struck=struck)
    elif path:
        document = _render_replay(invocation, fight, html=is_html, struck=struck, gm=gm)
        write_output_file(path, document, record, gm=gm)
        invocation.print_result(
            lambda: {"fight": fight.number, "file": path},
            lambda: [f"Wrote the replay of fight {fight.number}, {fight.title}, to {path}"],
        )
    elif is_html and invocation.json:
        terminal.emit_json(
            {"fight": fight.number, "html": render_replay_page(record, fight, gm=gm)}
        )
    elif is_html or invocation.json:
        terminal.emit_bytes(_render_replay(invocation, fight, html=is_html, struck=struck, gm=gm))
    else:
        terminal.print_lines(
            map(
                format_styled_line,
                iter_timeline_lines(fight.view, fight, include_struck=struck),
            )
        )


def _render_replay(
    invocation: Invocation, fight: Timeline, *, html: bool, struck: bool, gm: bool
) -> list[bytes]:
    if html:
        return [render_replay_page(invocation.record, fight, gm=gm).encode()]
    if invocation.json:
        return [
            encode_json(build_timeline_json(fight.view, fight, include_struck=struck)),
            b"\n",
        ]
    lines = iter_timeline_lines(fight.view, fight, include_struck=struck)
    return [f"{sanitize_text(line.text)}\n".encode() for line in lines]
