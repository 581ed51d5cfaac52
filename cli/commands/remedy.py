"""`remedy`: show the commands that would correct an overturned event in the current state."""

import click

from rollbook.application.commands.parameters import EVENT
from rollbook.application.corrections.advice import build_advice
from rollbook.application.corrections.chains import get_latest_overturning
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.projections import log


@declare_command("remedy")
@click.argument("event", type=EVENT)
def show_remedy(invocation: Invocation, event: int) -> None:
    """Show again what puts an overturned event right, or what did. Nothing is stored.

    EVENT is the ruling, the dispute, or any event of their chain.

    \b
    Example: rollbook remedy 412
    """
    record = invocation.record
    overturning = get_latest_overturning(record, record.get_event(event))
    (step,) = record.iter_steps(overturning.n, overturning.n)
    advice = build_advice(record, overturning)
    invocation.print_result(
        lambda: {"event": log.build_event_json(invocation.view, step), **advice.json_fields},
        lambda: [log.format_log_line(invocation.view, step), *advice.lines],
    )
