"""Rolling a character's scores, and assigning them."""

import click
from msgspec.structs import replace

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    TRAIT,
    build_owner_traits,
    dice_options,
    get_character_id,
    owner_options,
    parse_dice_fields,
    parse_pairs,
)
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User, is_player_of
from rollbook.domain.core import names
from rollbook.domain.core.errors import HiddenCharacterError, Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.d100.sheet import POWERS, D100State
from rollbook.domain.d100.stats import AssignStats, RollStats
from rollbook.domain.rules.characters import SetCharacter
from rollbook.ledger.draft import Draft

_POWER_BY_NAME_KEY = {f"{power}-power": power for power in POWERS}


def _require_gm_witness(game: D100State, user: User, command: RollStats) -> RollStats:
    """Set the witness of a player's roll to the GM who is in the room.

    A player with a living character may not roll another, so they cannot pick the best of several.
    """
    if user.seat.is_gm:
        return command
    if not user.witness:
        raise Refused(
            "Stats can be rolled only while the GM is connected to the room.", code="no-witness"
        )
    if command.character_id is not None:
        return replace(command, witness=user.witness)
    for sheet in game.characters.values():
        if is_player_of(user.seat, sheet) and not sheet.dead:
            raise ForbiddenError(
                f"{user.seat.name} already plays {sheet.name}. The GM can add another."
            )
    return replace(command, witness=user.witness, traits=(("player", user.seat.name),))


@action(
    "character roll",
    player_keys=["name", "powers", "witness", "new"],
    if_hidden="conceal",
    room_hook=_require_gm_witness,
)
@click.argument("name", type=CHARACTER)
@click.option("--powers", type=int, required=True, metavar="0|1|2", help="How many powers.")
@click.option("--witness", required=True, metavar="GM", help="The GM who sees the roll.")
@click.option("--new", is_flag=True, help="Refuse a name that is already in play.")
@owner_options
@dice_options
def roll_stats(
    draft: Draft,
    name: str,
    powers: int,
    witness: str,
    new: bool,
    player: str | None,
    npc: bool,
    dice: str | None,
    words: str,
) -> RollStats:
    """Roll a character's scores, once, before a GM. A new name makes a new character.

    \b
    Example: rollbook character roll Leslie --powers 1 --witness Sam
    """
    dice_values, traits = parse_dice_fields(dice, words), build_owner_traits(player, npc)
    if new or (sheet := names.find_character_by_name(draft.game, name)) is None:
        if hidden_sheet := names.find_character_by_name(
            replace(draft.game, characters=draft.game.hidden), name
        ):
            raise HiddenCharacterError(hidden_sheet.name, (hidden_sheet.id,))
        return RollStats(powers, witness, name=name, traits=traits, **dice_values)
    if traits:
        raise Refused(
            f"{sheet.name} is already in play.",
            Hint(t"Change their owner with {CommandLine('character set')}."),
        )
    return RollStats(powers, witness, sheet.id, **dice_values)


def _check_power_naming(game: D100State, user: User, command: Command) -> Command:
    if isinstance(command, SetCharacter) and not user.seat.is_gm:
        if not is_player_of(user.seat, sheet := game.get_character(command.character_ids[0])):
            raise ForbiddenError(f"{sheet.name} is not {user.seat.name}'s character.")
        if any(sheet.get_power_name(_POWER_BY_NAME_KEY[key]) for key, _ in command.traits):
            raise ForbiddenError("That power has a name already. The GM can change it.")
    return command


@action(
    "character assign",
    player_keys=["name", "stats"],
    if_hidden="conceal",
    room_hook=_check_power_naming,
)
@click.argument("name", type=ACTOR)
@click.argument("stats", type=TRAIT, nargs=-1, required=True, metavar="STAT=SCORE...")
def assign_stats(draft: Draft, name: str, stats: tuple[str, ...]) -> Command:
    """Assign the scores that were kept. primary-power and secondary-power name the powers.

    Those two can also be given alone, afterwards.

    \b
    Example: rollbook character assign Leslie primary=18 action=15 reaction=16 resistance=13
    """
    sheet, traits = draft.game.get_character(get_character_id(draft.game, name)), parse_pairs(stats)
    if sheet.action and all(key in _POWER_BY_NAME_KEY for key, _ in traits):
        return SetCharacter((sheet.id,), traits)
    return AssignStats(sheet.id, traits)
