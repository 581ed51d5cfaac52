"""Checks, by one character or by each of several."""

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    get_character_ids,
    named_dice_options,
    parse_named_dice_fields,
    secret_option,
)
from rollbook.application.commands.permissions import check_opponent
from rollbook.application.commands.users import User
from rollbook.application.d100.parameters import (
    OPPONENT,
    STAT,
    bonus_option,
    parse_group_stat,
    parse_opponent,
)
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag
from rollbook.domain.d100.checks import Check
from rollbook.domain.d100.sheet import D100State
from rollbook.ledger.draft import Draft


def _check_permitted_rollers(game: D100State, user: User, command: Check) -> Check:
    """Refuse an invalid opponent, or a group check by a player.

    A player's `words` apply to only one character's roll.
    """
    if command.also and not user.seat.is_gm:
        raise Refused("Each character's roll has its own words. Check for one at a time.")
    if command.against and not command.has_faces:
        check_opponent(user.seat, game.get_character(command.against[0]))
    return command


@action(
    "check",
    player_keys=["name", "stat", "target", "against"],
    if_hidden="conceal",
    room_hook=_check_permitted_rollers,
)
@click.argument("name", type=ACTOR)
@click.argument("stat", type=STAT)
@click.option("--target", type=int, metavar="N", help="The total to meet.")
@click.option(
    "--against", type=OPPONENT, metavar="OTHER:STAT", help="Who opposes it, and with what."
)
@bonus_option
@named_dice_options
@secret_option
def roll_check(
    draft: Draft,
    name: str,
    stat: str,
    target: int | None,
    against: str | None,
    bonus: int,
    dice: tuple[str, ...],
    words: str,
    secret: bool,
) -> Check:
    """Roll a stat: alone, against a target, or against someone else's.

    With a group, or names with commas, each makes their own check.

    \b
    Example: rollbook check Leslie action --against Russell:reaction
    Example: rollbook check Leslie,Russell reaction --target 60 --dice Leslie=55
    """
    if target is not None and against:
        raise ArgumentError(t"Give {Flag('--target')} or {Flag('--against')}, not both.")
    character_ids = get_character_ids(draft.game, name)
    opponent = None if against is None else parse_opponent(draft.game, against)
    dice_values = parse_named_dice_fields(
        draft.game, (*character_ids, opponent[0]) if opponent else character_ids, dice, words
    )
    rolled_stat = parse_group_stat(draft.game, character_ids, stat)
    return Check(
        character_ids[0],
        rolled_stat,
        target,
        opponent,
        bonus,
        also=character_ids[1:],
        secret=secret,
        **dice_values,
    )
