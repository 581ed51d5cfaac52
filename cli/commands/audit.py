"""`audit`: explain one event, and what other faces would have changed."""

import click

from rollbook.application.commands.parameters import EVENT
from rollbook.application.queries.audit import (
    build_causality,
    get_audit_view,
    parse_what_if_faces,
    run_what_if,
)
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, players_option
from rollbook.projections.audit.json_report import build_audit_json
from rollbook.projections.audit.render import format_audit
from rollbook.projections.audit.report import build_audit
from rollbook.projections.what_if.render import build_what_if_json, format_what_if


@declare_command("audit")
@click.argument("event", type=EVENT)
@click.option(
    "--what-if",
    "faces",
    metavar="FACES",
    help="Play the rest of that fight as if the roll had shown these. Nothing is stored.",
)
@players_option
def audit_event(invocation: Invocation, event: int, faces: str | None, players: bool) -> None:
    """Explain any event: its causes, its dice and their proof, its rules, and what it led to.

    \b
    Example: rollbook audit 412 --what-if 95
    """
    record = invocation.record
    causality = build_causality(record, event, players=players)
    view = get_audit_view(record, causality)
    odds = view.odds
    if faces is None:
        invocation.print_result(
            lambda: build_audit_json(view, odds, causality),
            lambda: format_audit(build_audit(view, odds, causality)),
        )
        return
    result = run_what_if(
        record, causality.subject, parse_what_if_faces(causality, faces), players=players
    )
    invocation.print_result(
        lambda: (
            build_audit_json(view, odds, causality) | {"what_if": build_what_if_json(view, result)}
        ),
        lambda: [
            *format_audit(build_audit(view, odds, causality)),
            "",
            *format_what_if(view, result),
        ],
    )
