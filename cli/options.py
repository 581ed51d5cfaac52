"""The decorator that declares a CLI command, and the options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from rollbook.application.commands.common_options import build_common_options
from rollbook.application.commands.parameters import PATH
from rollbook.cli.invocation import Invocation
from rollbook.cli.output.terminal import parse_path
from rollbook.domain.core.errors import BadFile


class TerminalCommand(click.Command):
    """A command that accepts the common options, and passes the `Invocation` to its callback."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.params = [*self.params, *build_common_options(hidden=True)]

    def invoke(self, ctx: click.Context) -> None:
        if self.callback:
            self.callback(ctx.obj, **ctx.params)


def declare_command(name: str) -> Callable[[Callable[..., Any]], TerminalCommand]:
    return click.command(name, cls=TerminalCommand)


gm_option = click.option(
    "--gm/--players", help="Include what is secret from the players. Default: --players."
)
players_option = click.option(
    "--players/--gm", help="Show only what players may see. Default: --gm."
)


def output_option(callback: Callable[..., None]) -> Callable[..., None]:
    """Add `-o` to `callback`, as the parameter `path`.

    `path` may not be the ledger or export being read, which may be a player's only evidence.
    """

    @wraps(callback)
    def run_with_path_check(invocation: Invocation, path: str | None, **other_options: Any) -> None:
        with suppress(OSError):
            if path not in (None, "-") and parse_path(path).samefile(parse_path(invocation.ledger)):
                raise BadFile(
                    f"{path} is the ledger or export being read, which is never overwritten. "
                    "Choose another name.",
                    code="exists",
                )
        callback(invocation, path=path, **other_options)

    option = click.option(
        "-o", "--output", "path", type=PATH, metavar="FILE", help="Write to a file."
    )
    return option(run_with_path_check)
