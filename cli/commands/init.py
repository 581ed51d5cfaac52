"""`init`: starting a campaign."""

from contextlib import closing

import click

from rollbook.application.commands.parameters import build_choice_type, parse_pairs
from rollbook.application.commands.reply import Reply
from rollbook.application.execution.results import read_result
from rollbook.cli.action_runner import print_command_result
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.domain.core.names import format_list
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.draft import Author
from rollbook.ledger.location import create_ledger


@declare_command("init")
@click.argument("name")
@click.option(
    "--system",
    type=build_choice_type(*SYSTEM_NAMES),
    help="The game to play. freeform is for any other game.",
)
@click.option(
    "--preset", default="", metavar="d20|percentile|2d6|pool", help="How a freeform game rolls."
)
@click.option("--rule", "rules", multiple=True, metavar="KEY=VALUE", help="Set a house rule.")
def init_campaign(
    invocation: Invocation, name: str, system: str | None, preset: str, rules: tuple[str, ...]
) -> None:
    """Start a campaign in a new ledger. With --preset, the system is freeform.

    \b
    Example: rollbook init "Castle Dread" --system bgrade
    Example: rollbook init "The Sunken Keep" --system freeform --preset d20
    """
    if not (system or preset):
        raise click.UsageError(
            f"Say which game with --system: {format_list(SYSTEM_NAMES, 'or')}. freeform is "
            "for any game."
        )
    author = Author(invocation.author)
    ledger = create_ledger(
        invocation.location, name, system or "freeform", parse_pairs(rules), author, preset=preset
    )
    with closing(ledger):
        invocation.borrowed_record = invocation.location, ledger
        reply = Reply([f"The ledger is {ledger.source.name}. Next: `character add NAME`."])
        print_command_result(
            invocation, read_result(ledger, range(1, ledger.get_head() + 1), reply=reply)
        )
