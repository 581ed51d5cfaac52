"""`initiative`, `next`, `delay` and `order`."""

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    dice_options,
    get_character_id,
    get_character_ids,
    get_optional_character_id,
    parse_dice_fields,
)
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.freeform.parameters import get_game_state
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.freeform.turns.initiative import RollInitiative, parse_score
from rollbook.domain.freeform.turns.order import Delay, Move, NextTurn, check_turns_started
from rollbook.ledger.draft import Draft


def _check_player_initiative(
    game: FreeformState, user: User, command: RollInitiative
) -> RollInitiative:
    if user.seat.is_gm:
        return command
    if command.scores or command.actor_id is None:
        raise ForbiddenError(
            "A player rolls initiative for one character of their own, and no more."
        )
    if command.actor_id not in game.list_awaiting_initiative():
        raise Refused(f"{game.get_character(command.actor_id).name} has no initiative to roll now.")
    return command


@action(
    "initiative",
    player_keys=["scores", "only"],
    if_hidden="reveal",
    room_hook=_check_player_initiative,
)
@click.argument("scores", type=CHARACTER, nargs=-1, metavar="[NAME=N|NAME]...")
@click.option("--only", is_flag=True, help="Only for those who are named. No round begins.")
@click.option("--again", is_flag=True, help="Everyone rolls anew. Nobody loses a turn by it.")
@click.option(
    "--surprised", type=CHARACTER, multiple=True, metavar="NAME", help="They lose their first turn."
)
@dice_options
def roll_initiative(
    draft: Draft,
    scores: tuple[str, ...],
    only: bool,
    again: bool,
    surprised: tuple[str, ...],
    dice: str | None,
    words: str,
) -> RollInitiative:
    """Give some their initiative, roll it for all others in the fight, and begin round 1.

    A group that is named without a number rolls once. Later on, it gives latecomers a place, or
    changes a score. With no fight on, it starts one of everyone who is up. A score may have
    decimals, which break ties.

    \b
    Example: rollbook initiative Vera=17 Mira=9 Goblin
    """
    if only and (again or not scores):
        raise ArgumentError(
            t"With {Flag('--only')}, name someone, and leave out {Flag('--again')}."
        )
    typed_scores, groups = [], []
    for typed in scores:
        name, equals, score = typed.rpartition("=")
        if equals:
            number = parse_score(score, f"The initiative of {limits.quote_input(name)}")
            typed_scores += [
                (character_id, number) for character_id in get_character_ids(draft.game, name)
            ]
        else:
            groups.append(get_character_ids(draft.game, typed))
    return RollInitiative(
        tuple(typed_scores),
        tuple(groups),
        only,
        again,
        get_character_ids(draft.game, *surprised),
        **parse_dice_fields(dice, words),
    )


def _get_current_turn(draft: Draft) -> tuple[int, int]:
    """Return the id of the current character, and the number of the event that began the turn."""
    game = get_game_state(draft)
    check_turns_started(game)
    return game.turns.current or 0, game.turns.since


def _check_turn_has_character(game: FreeformState, user: User, command: NextTurn) -> NextTurn:
    if not (command.character_id or user.seat.is_gm):
        raise ForbiddenError("It is nobody's turn. Only the GM can advance the fight now.")
    return command


def _rolls_for_latecomer(game: FreeformState, command: NextTurn) -> bool:
    latecomers = map(game.get_character, game.list_awaiting_initiative())
    return any(not sheet.table_dice for sheet in latecomers)


@action(
    "next", player_keys=[], room_hook=_check_turn_has_character, uses_words=_rolls_for_latecomer
)
def advance_turn(draft: Draft) -> NextTurn:
    """End this turn and begin the next, or the next round. Those who are down are skipped.

    \b
    Example: rollbook next
    """
    return NextTurn(*_get_current_turn(draft))


@action("delay", player_keys=["after"])
@click.option("--after", type=CHARACTER, metavar="NAME", help="Default: the last in the round.")
def delay_turn(draft: Draft, after: str | None) -> Delay:
    """Put this turn off until after someone else's. The new place holds in later rounds.

    \b
    Example: rollbook delay --after Mira
    """
    return Delay(*_get_current_turn(draft), get_optional_character_id(draft.game, after))


@action("order")
@click.argument("name", type=CHARACTER)
@click.option("--before", type=CHARACTER, metavar="OTHER", help="Act just before them.")
@click.option("--after", type=CHARACTER, metavar="OTHER", help="Act just after them.")
def reorder_turn(draft: Draft, name: str, before: str | None, after: str | None) -> Move:
    """Move someone in the order of turns, as to settle a tie.

    \b
    Example: rollbook order Vera --before Goblin1
    """
    if (before is None) == (after is None):
        raise ArgumentError(t"Give {Flag('--before')} or {Flag('--after')}, one of the two.")
    neighbour_id = get_character_id(draft.game, before or after or "")
    return Move(get_character_id(draft.game, name), neighbour_id, before=before is not None)
