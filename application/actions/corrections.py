"""`undo` and `adjust`."""

import re

import click

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    EVENT,
    CompletableType,
    CompletionContext,
    get_character_id,
)
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage
from rollbook.domain.rules.characters import Adjust, get_all_adjustable_values
from rollbook.domain.rules.corrections import Undo
from rollbook.domain.system import Edit
from rollbook.ledger.draft import Draft
lazy from rollbook.ledger.lookups.command_inputs import build_undo_command, require_citable_event


@action("undo")
@click.option("--from", "start", type=EVENT, help="Strike all from the command of this event.")
@click.option("--reason", default="", metavar="TEXT", help="Why, for the log.")
def undo(draft: Draft, start: int | None, reason: str) -> Undo:
    """Strike the last command that stands. Nothing is deleted.

    Undo reaches back to the last `session end`, and at most 10,000 events.

    \b
    Example: rollbook undo --reason "wrong target"
    """
    return build_undo_command(draft, start, reason)


def _suggest_adjustable_keys(context: CompletionContext) -> list[str]:
    sheet = context.character
    return [f"{key}=" for key in get_all_adjustable_values(context.system, sheet)] if sheet else []


@action("adjust", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument(
    "edits",
    type=CompletableType(_suggest_adjustable_keys),
    nargs=-1,
    required=True,
    metavar="KEY=VALUE...",
)
@click.option("--reason", required=True, metavar="TEXT", help="Why, for the log.")
@click.option("--because", type=EVENT, help="The event that this puts right.")
def adjust(
    draft: Draft, name: str, edits: tuple[str, ...], reason: str, because: int | None
) -> Adjust:
    """Put an older mistake right, keeping all that came since.

    It takes a sheet's stored values, such as health, shock or wound: = sets one, and += and -=
    change it.

    \b
    Example: rollbook adjust Leslie health+=10 --reason "misread die"
    """
    if because is not None:
        require_citable_event(draft, because)
    return Adjust(
        get_character_id(draft.game, name), tuple(map(_parse_edit, edits)), reason, because
    )


def _parse_edit(typed: str) -> Edit:
    match = re.fullmatch(r"(.+?)([+-]?)=(.*)", typed, re.DOTALL)
    if not match:
        raise BadUsage(f"{limits.quote_input(typed)} is not KEY=VALUE, KEY+=N or KEY-=N.")
    return Edit(match[1], "+=" if match[2] == "+" else "-=" if match[2] else "=", match[3])
