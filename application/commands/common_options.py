"""The options that may appear before or after any command."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import click

from rollbook.application.commands.parameters import PATH
from rollbook.ledger.draft import GM


@dataclass
class CommonSettings:
    """The values of the common options. An instance is the `obj` of the click context."""

    ledger: str = ""
    campaign: str = ""
    author: str = GM
    json: bool = False
    id: str = ""


@cache
def build_common_options(*, hidden: bool) -> list[click.Parameter]:
    def store_value(context: click.Context, option: click.Parameter, value: object) -> None:
        if value == "" and option.name in ("ledger", "author"):  # An unset shell variable.
            raise click.BadParameter("it is empty. Give a value, or leave the option out.")
        if value and option.name:
            setattr(context.obj, option.name, value)

    def build_option(*declarations: str, **attributes: Any) -> click.Option:
        return click.Option(
            declarations, callback=store_value, expose_value=False, hidden=hidden, **attributes
        )

    return [
        build_option(
            "--ledger",
            type=PATH,
            metavar="PATH_OR_URL",
            help="A ledger, an export or a postgresql:// URL. "
            "Default: $ROLLBOOK_LEDGER, else campaign.rollbook.",
        ),
        build_option(
            "--campaign",
            metavar="NAME",
            help="One of several campaigns in PostgreSQL. Default: $ROLLBOOK_CAMPAIGN.",
        ),
        build_option(
            "--as",
            "author",
            metavar="AUTHOR",
            help="Who gives the command. Default: $ROLLBOOK_AUTHOR, else GM.",
        ),
        build_option("--id", metavar="ID", help="A command sent twice with one id happens once."),
        build_option("--json", is_flag=True, help="Print one JSON document, errors included."),
    ]
