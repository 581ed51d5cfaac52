"""What a handler receives, and the declaration of the bot's own slash commands."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Concatenate, Protocol

import click
from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.bot.campaigns import CampaignDirectory
from rollbook.bot.channel import Binding, Channel
from rollbook.bot.table import Table
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.interaction import Interaction, Member
from rollbook.bot.transport.responder import Responder
from rollbook.domain.core.message import CommandLine, Flag, HelpCommand, Renderer
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.record import Record

_TERMINAL_ONLY_COMMANDS = (
    "character import",
    "character import FILE",
    "fight list",
    "imports",
    "log",
    "passage list",
    "verify",
)
"""The commands that a hint may name, but that have no slash command."""


def convert_flags_to_options(text: str) -> str:
    """Write each flag in `text` as Discord writes an option: `--dice` becomes `dice:`."""
    return re.sub(r"--([\w-]+)", r"\1:", text)


class SlashRenderer(Renderer):
    """Renders a command as `/fight end`, and a flag as the option `dice:`."""

    def render_command(self, command: CommandLine) -> str:
        first_word = command.line.partition(" ")[0]
        if first_word == "rollbook" or "=" in first_word:  # A shell command, or a sheet's setting.
            return f"“{command.line}”"
        if command.line.partition(" --")[0] in _TERMINAL_ONLY_COMMANDS:
            return f"“rollbook {command.line}”"
        return f"/{convert_flags_to_options(command.line)}"

    def render_help_command(self, command: HelpCommand) -> str:
        return f"the options of /{command.command_name}" if command.command_name else "Typing /"

    def render_flag(self, flag: Flag) -> str:
        return f"{flag.name.removeprefix('--')}:"


SLASH = SlashRenderer()


class Host(Protocol):
    """The part of the bot that `/rollbook setup` needs."""

    campaigns: CampaignDirectory
    tables: dict[int, Table]
    gm_name: str
    setup_lock: asyncio.Lock

    async def serve_channel(self, ledger: Ledger, binding: Binding) -> None: ...


@dataclass(frozen=True)
class SetupContext:
    """An interaction in a server's channel, which may have no campaign."""

    host: Host
    client: DiscordClient
    interaction: Interaction
    member: Member
    responder: Responder


@dataclass(frozen=True)
class Context:
    """An interaction by a seated user. It reaches only the campaign of its own channel.

    Hold `report_lock` during a long query. Several at once would slow play in every channel.
    """

    client: DiscordClient
    interaction: Interaction
    responder: Responder
    table: Table
    user: User
    report_lock: asyncio.Lock

    @property
    def channel(self) -> Channel:
        return self.table.channel

    async def query[**P, T](
        self, query: Callable[Concatenate[Record, User, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.channel.query(self.user, query, *args, **kwargs)

    async def submit(self, submission: Submission, renderer: Renderer = SLASH) -> None:
        """Execute `submission` once, however often Discord delivers the interaction."""
        submission = replace(submission, id=str(self.interaction.id))
        await self.table.submit(self.user, submission, self.responder, renderer)

    def require_gm(self, operation: str) -> None:
        if not self.user.seat.is_gm:
            raise ForbiddenError(f"Only the GM may {operation}.")


class BotCommand(Struct, frozen=True):
    """A slash command that is not an action. `run` takes a context and the options given."""

    name: str
    help: str
    params: list[click.Parameter]
    run: Callable[..., Awaitable[None]]


def bot_command(name: str) -> Callable[[Callable[..., Awaitable[None]]], BotCommand]:
    """Declare a slash command with click's parameters, as an action is declared."""

    def declare(run: Callable[..., Awaitable[None]]) -> BotCommand:
        command = click.command(name)(run)
        return BotCommand(name, command.help or "", command.params, run)

    return declare


ACCOUNT = click.types.IntParamType()
"""A member of the server, whom Discord offers in a list."""

COMMAND_LINE = click.types.StringParamType()
"""A whole command, as typed in the room's command box."""
