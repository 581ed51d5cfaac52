"""Changes to a freeform sheet, which a player may make to their own, and the GM's approval."""

import click
from msgspec.structs import replace

from rollbook.application.commands import sheet_writing
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import CHARACTER, get_character_id, parse_pairs
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import is_player_of
from rollbook.application.freeform.parameters import get_game_state
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.names import make_key
from rollbook.domain.freeform.sheets.proposals import AnswerProposal, ProposeChange, get_proposal
from rollbook.domain.freeform.state import SHEET_CHANGES
from rollbook.domain.freeform.values.damage_types import parse_damage_type
from rollbook.domain.freeform.values.keys import validate_key
from rollbook.domain.freeform.values.sheet_action import ACTION_PREFIX
from rollbook.domain.rules.characters import SetCharacter
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.stores.seats import Seat

GM_TRAIT_KEYS = ("player", "npc", "dice", "template")


def _restrict_player_edit(draft: Draft, author: Author, command: SetCharacter) -> Command:
    """Limit a player to their own sheet, and propose the change if the GM must approve it."""
    if author.is_gm:
        return command
    game = get_game_state(draft)
    for sheet in map(game.get_character, command.character_ids):
        if not is_player_of(Seat("player", author.name), sheet):
            raise ForbiddenError(f"{sheet.name} is not {author.name}'s character.")
    for key in (make_key(key) for key, _ in command.traits):
        if key in GM_TRAIT_KEYS:
            raise ForbiddenError(f"Only the GM may set {key}.")
    if SHEET_CHANGES.get_value(game) == "at-once":
        return command
    if len(command.character_ids) > 1:
        raise Refused("The GM approves each sheet separately. Change one at a time.")
    return ProposeChange(command.character_ids[0], command.traits)


set_traits = replace(
    sheet_writing.set_traits, player_keys=["name", "traits"], author_hook=_restrict_player_edit
)


@action(
    "character action",
    player_keys=["name", "action", "fields", "type"],
    if_hidden="conceal",
    author_hook=_restrict_player_edit,
)
@click.argument("name", type=CHARACTER)
@click.argument("action")
@click.argument("fields", nargs=-1, required=True, metavar="FIELD=VALUE...")
@click.option("--type", "damage_type", default="", metavar="TYPE", help="The type of its damage.")
def declare_action(
    draft: Draft, name: str, action: str, fields: tuple[str, ...], damage_type: str
) -> SetCharacter:
    """Put a weapon, spell or feature on a sheet. It replaces any action of the same name.

    \b
    Example: rollbook character action Vera longbow hit=+5 damage=1d8+3 --type piercing
    """
    game, prefix = get_game_state(draft), ACTION_PREFIX + validate_key(make_key(action))
    texts = {make_key(field): text for field, text in parse_pairs(fields)}
    if damage_type and texts.get("damage"):
        texts["damage"] += f"[{parse_damage_type(game.definition, damage_type)}]"
    traits = ((f"{prefix}.{field}", text) for field, text in texts.items())
    return SetCharacter((get_character_id(game, name),), ((prefix, ""), *traits))


@action("character approve")
@click.argument("name", type=CHARACTER)
@click.option("--decline", is_flag=True, help="Discard the change instead.")
def answer_proposal(draft: Draft, name: str, decline: bool) -> AnswerProposal:
    """Apply a player's change to their sheet, under the house rule sheet-changes=when-approved.

    \b
    Example: rollbook character approve Vera
    """
    game = get_game_state(draft)
    sheet = game.characters[get_character_id(game, name)]
    return AnswerProposal(sheet.id, get_proposal(game, sheet).n, approved=not decline)
