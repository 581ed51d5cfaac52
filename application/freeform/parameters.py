"""The parameter types and options that several freeform actions share."""

from collections.abc import Callable
from typing import Any, cast

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.parameters import (
    CompletableType,
    CompletionContext,
    combine_options,
    get_character_id,
)
from rollbook.domain.core.message import Flag
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.ledger.draft import Draft


def _list_relevant_sheets(context: CompletionContext) -> list[Sheet]:
    """Return the sheet that the first argument names, or else every sheet."""
    sheet = context.character
    return [cast(Sheet, sheet)] if sheet else list(context.game.characters.values())


SHEET_KEY = CompletableType(
    lambda context: sorted(
        {
            key
            for sheet in _list_relevant_sheets(context)
            for key in (*sheet.rolls, *sheet.numeric_values)
        }
    )
)
METER = CompletableType(
    lambda context: sorted(
        {key for sheet in _list_relevant_sheets(context) for key in sheet.meters}
    )
)
SHEET_ACTION = CompletableType(
    lambda context: sorted(
        {key for sheet in _list_relevant_sheets(context) for key in sheet.actions}
    )
)
OPPONENT = CompletableType(
    lambda context: [
        f"{sheet.name}:{key}" for sheet in _list_relevant_sheets(context) for key in sheet.stats
    ]
)

goal_options = combine_options(
    click.option("--target", default="", metavar="N", help="Succeed on this total or more."),
    click.option(
        "--under",
        type=SHEET_KEY,
        default="",
        metavar="N|KEY",
        help="Succeed on this total or less.",
    ),
    click.option(
        "--against", type=OPPONENT, metavar="OTHER:KEY", help="The number is someone's stat."
    ),
)
meter_option = click.option(
    "--meter", type=METER, default="", metavar="KEY", help="Default: hp, or the game's first."
)


critical_option = click.option(
    "--critical", is_flag=True, help="Every hit is critical. Added dice are doubled too."
)


def modify_option(help_text: str) -> Callable[[Any], Any]:
    return click.option("--modify", multiple=True, metavar="KEY=+N", help=help_text)


def get_game_state(draft: Draft) -> FreeformState:
    return cast(FreeformState, draft.game)


def parse_opponent(
    game: AnyGameState, typed: str | None, flag: str = "--against"
) -> tuple[int, str] | None:
    if typed is None:
        return None
    name, colon, key = typed.rpartition(":")
    if not (colon and key.strip()):
        raise ArgumentError(t"{Flag(flag)} takes a name and a stat, like Ogre:ac.")
    return get_character_id(game, name), key
