"""Adding, changing, revealing and retiring characters."""

import click
from msgspec.structs import replace

from rollbook.application.commands import sheet_writing
from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.parameters import (
    CHARACTER,
    CompletableType,
    get_character_id,
    get_character_ids,
)
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User, is_player_of
from rollbook.application.games import get_game_definition
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.names import (
    build_unknown_name_refusal,
    make_key,
    resolve_characters,
)
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.rules.characters import AddCharacter, Rename, Retire, SetCharacter, TraitPairs
from rollbook.domain.rules.reveals import Reveal, build_reveal_command
from rollbook.ledger.draft import GM, Author, Draft
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
lazy from rollbook.application.commands.new_sheets import is_created_by, is_new_sheet_of

character_group = Group("character", "Add, change, reveal, merge and retire characters.")


def _restrict_player_character(draft: Draft, author: Author, command: AddCharacter) -> AddCharacter:
    """Allow a player with no living character to add one, and make them its player."""
    if author.is_gm:
        return command
    _check_is_newcomer(draft.game, User(Seat("player", author.name)))
    if command.hidden:
        raise ForbiddenError("Only the GM can add a hidden character.")
    _check_player_traits(draft, command.traits)
    return replace(command, traits=(*command.traits, ("player", author.name)))


def _check_player_traits(draft: Draft, traits: TraitPairs) -> None:
    keys = {make_key(key) for key, _ in traits}
    if keys & {"player", "npc", "dice"}:
        raise ForbiddenError("Only the GM says who plays a character, and with what dice.")
    if not all(map(get_game_definition(draft).can_player_write_trait, keys)):
        raise ForbiddenError(
            "In this game only the GM writes a sheet. Give a name, and roll the rest."
        )


def _restrict_player_edit(draft: Draft, author: Author, command: SetCharacter | Rename) -> Command:
    """Allow a player to correct only their own sheet, and only while it is new."""
    if author.is_gm:
        return command
    if isinstance(command, SetCharacter):
        _check_player_traits(draft, command.traits)
    for character_id in (
        (command.character_id,) if isinstance(command, Rename) else command.character_ids
    ):
        sheet = _get_own_sheet(draft, author, character_id)
        if not is_new_sheet_of(draft, sheet, author.name):
            raise ForbiddenError(
                f"Only the GM can change {sheet.name}'s sheet. A player can correct one that they "
                "have just made, until it first rolls or fights."
            )
    return command


def _get_own_sheet(draft: Draft, author: Author, character_id: int) -> Character:
    sheet: Character = draft.game.get_character(character_id)
    if not is_player_of(Seat("player", author.name), sheet):
        raise ForbiddenError(f"{sheet.name} is not {author.name}'s character.")
    return sheet


add_character = replace(sheet_writing.add_character, author_hook=_restrict_player_character)


def _check_claimable(game: AnyGameState, user: User, command: SetCharacter) -> SetCharacter:
    if not user.seat.is_gm:
        _check_is_newcomer(game, user)
        if not user.can_claim(sheet := game.get_character(command.character_ids[0])):
            raise ForbiddenError(
                f"{sheet.name} is not available to be played. Choose another character."
            )
    return command


def _set_default_player(draft: Draft, author: Author, command: SetCharacter) -> SetCharacter:
    """Assign the character to `author` if `command` names no player."""
    if command.traits:
        return command
    if author.name == GM:
        raise BadUsage("Say who plays the character.", Hint(t"Give {Flag('--player')} NAME."))
    return replace(command, traits=(("player", author.name), ("npc", "no")))


@action(
    "character claim",
    player_keys=["name"],
    room_hook=_check_claimable,
    author_hook=_set_default_player,
)
@click.argument("name", type=CHARACTER)
@click.option("--player", metavar="P", help="Who plays them. Default: whoever gives the command.")
def claim_character(draft: Draft, name: str, player: str | None) -> SetCharacter:
    """Give a character a player. In the room, a player who has none may claim one who is free.

    \b
    Example: rollbook character claim Leslie --player Ann
    """
    traits = () if player is None else (("player", player), ("npc", "no"))
    return SetCharacter((get_character_id(draft.game, name),), traits)


def explain_release_refusal(record: Record, sheet: Character, player: str) -> str:
    """Return why `player` cannot give `sheet` back, or "" if they can.

    A player who could give back rolled stats could roll again until they liked them.
    """
    if record.state.game.is_in_fight(sheet.id):
        return f"{sheet.name} is in the fight. Wait until it ends, or ask the GM."
    if is_player_of(Seat("player", player), replace(sheet, player="")):
        return f"{sheet.name} has your name, and so stays yours. Ask the GM."
    if not get_game_definition(record).players_write_sheets and is_created_by(
        record, sheet, player
    ):
        return f"Stats are rolled once, so only the GM can take {sheet.name} back."
    return ""


def _restrict_release(draft: Draft, author: Author, command: SetCharacter) -> SetCharacter:
    if not author.is_gm:
        sheet = _get_own_sheet(draft, author, command.character_ids[0])
        if message := explain_release_refusal(draft, sheet, author.name):
            raise ForbiddenError(message)
    return command


@action("character release", player_keys=["name"], author_hook=_restrict_release)
@click.argument("name", type=CHARACTER)
def release_character(draft: Draft, name: str) -> SetCharacter:
    """Give a character back, so that any player can claim them.

    \b
    Example: rollbook character release Leslie
    """
    sheet = draft.game.get_character(get_character_id(draft.game, name))
    if not sheet.player:
        raise Refused(f"{sheet.name} has no player.")
    return SetCharacter((sheet.id,), (("player", ""),))


_HIDDEN_CHARACTER = CompletableType(
    lambda context: [sheet.name for sheet in context.game.hidden.values()]
)


@action("character reveal")
@click.argument("names", type=_HIDDEN_CHARACTER, nargs=-1, required=True, metavar="NAME...")
def reveal_characters(draft: Draft, names: tuple[str, ...]) -> Reveal[Character]:
    """Bring hidden characters into play. Their sheets become public, but not the notes on them.

    \b
    Example: rollbook character reveal Lurker
    """
    hidden = draft.game.hidden
    if not hidden:
        raise Refused(
            "Nobody is hidden.", Hint(t"{CommandLine('character add NAME --hidden')} adds someone.")
        )
    try:
        sheets = resolve_characters(replace(draft.game, characters=hidden), names)
        return build_reveal_command(draft.game, [sheet.id for sheet in sheets])
    except Refused as refusal:
        if refusal.code != "unknown-name":
            raise
        raise build_unknown_name_refusal(
            " ".join(names), (sheet.name for sheet in hidden.values()), "hidden character"
        ) from None


set_traits = replace(sheet_writing.set_traits, author_hook=_restrict_player_edit)


@action(
    "character rename",
    player_keys=["name", "new_name"],
    if_hidden="conceal",
    author_hook=_restrict_player_edit,
)
@click.argument("name", type=CHARACTER)
@click.argument("new_name")
def rename_character(draft: Draft, name: str, new_name: str) -> Rename:
    """Give a character another name. Their history stays theirs.

    \b
    Example: rollbook character rename "Cultist 3" "Brother Odo"
    """
    character_id = get_character_id(draft.game, name)
    if character_id not in draft.game.hidden:
        sheet_writing.check_name_not_hidden(draft, new_name)
    return Rename(character_id, new_name)


@action("character retire", if_hidden="conceal")
@click.argument("names", type=CHARACTER, nargs=-1, required=True, metavar="NAME...")
def retire_characters(draft: Draft, names: tuple[str, ...]) -> Retire:
    """Take characters out of play, and free their names.

    \b
    Example: rollbook character retire Cultist
    """
    return Retire(get_character_ids(draft.game, *names))


def _check_is_newcomer(game: AnyGameState, user: User) -> None:
    if not user.is_newcomer(game):
        raise ForbiddenError(f"{user.seat.name} has a character already. The GM can add another.")
