"""`play`: the GM's console."""

import click

from rollbook.application.commands.parameters import build_choice_type
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.runner import get_root_command
lazy from rollbook.cli.console.shell import Shell


@declare_command("play")
@click.option(
    "--dice", type=build_choice_type("ask"), help="Ask for the faces of every player's roll."
)
def open_console(invocation: Invocation, dice: str | None) -> None:
    """Open the GM's console: the same commands, with completion, history and a status bar.

    Tab completes, a digit answers a pending choice, and Ctrl-D or `quit` leaves.

    \b
    Example: rollbook play --dice ask
    """
    invocation.prompts_for_dice = dice == "ask"
    Shell(get_root_command(), invocation).run_loop()
