"""`discord`: the Discord bot."""

import os
from contextlib import suppress
from importlib.util import find_spec
lazy import asyncio

import click

from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.projections.text.english import format_count

# hikari is an optional extra, and is slow to import.
lazy from rollbook.bot.app import Bot
lazy from rollbook.bot.campaigns import CampaignDirectory, bind_ledger
lazy from rollbook.bot.console import Console
lazy from rollbook.bot.transport.client import build_invitation_link

_TOKEN_VARIABLE = "ROLLBOOK_DISCORD_TOKEN"
_SNOWFLAKE = click.IntRange(1, 2**63 - 1)

_FIRST_RUN_INSTRUCTIONS = f"""\
The bot needs a Discord application of your own, which takes a few minutes to make:
  1. Open https://discord.com/developers/applications and press New Application.
  2. Under Installation, set Install Link to None. Under Bot, switch off Public Bot.
  3. Under Bot, switch on Message Content Intent, which posts and Avrae's history need.
  4. Under Bot, press Reset Token, and put the token in {_TOKEN_VARIABLE}.
  5. Run `rollbook discord` again. It prints the link that adds the bot to your server."""


@declare_command("discord")
@click.option("--channel", type=_SNOWFLAKE, metavar="ID", help="Bind the ledger to this channel.")
@click.option("--gm", type=_SNOWFLAKE, metavar="USER_ID", help="With --channel: its GM.")
@click.option("--api-url", metavar="URL", help="The REST API to use. Default: Discord's.")
def run_discord_bot(
    invocation: Invocation, channel: int | None, gm: int | None, api_url: str | None
) -> None:
    """Run the Discord bot, whose token is in ROLLBOOK_DISCORD_TOKEN.

    If --ledger is a directory, or a database with no --campaign, each channel gets its own
    campaign there.

    \b
    Example: rollbook discord
    Example: rollbook discord --ledger campaigns/
    """
    if (channel is None) != (gm is None):
        raise BadUsage("Give --channel and --gm together, or use /rollbook setup in Discord.")
    if find_spec("hikari") is None:
        raise Refused(
            "The bot needs Rollbook's extra `discord`, which is not installed. In Rollbook's "
            "source directory, run `uv tool install --python 3.15 '.[discord]'`.",
            code="missing-extra",
        )
    if not (token := os.environ.get(_TOKEN_VARIABLE, "").strip()):
        raise Refused(_FIRST_RUN_INSTRUCTIONS, code="no-token")
    invitation_link = build_invitation_link(token)
    gm_name = limits.normalize_name(invocation.author, "The GM's name")
    if channel and gm:
        bind_ledger(invocation.writable_ledger, channel, gm, gm_name)
        invocation.close()
    console = Console(token, terminal.print_to_stderr)
    campaigns = CampaignDirectory(invocation.location, console.warn)
    bot = Bot(token, api_url and api_url.rstrip("/"), campaigns, gm_name, console)

    def print_status() -> None:
        invocation.print_result(
            lambda: {"invitation": invitation_link, "channels": list(map(str, bot.tables))},
            lambda: [
                f"The bot is connected, and serves {format_count(len(bot.tables), 'channel')}.",
                f"Add it to a server: {invitation_link}",
                *([] if bot.tables else ["Then give /rollbook setup in the game's channel."]),
                terminal.FaintLine("Ctrl-C stops the bot."),
            ],
        )

    with suppress(KeyboardInterrupt):
        asyncio.run(bot.run(print_status))
