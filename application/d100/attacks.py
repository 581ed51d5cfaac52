"""Attacking and defending."""

from typing import cast

import click
from msgspec.structs import replace

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    CharacterType,
    CompletionContext,
    dice_options,
    get_character_id,
    get_optional_character_id,
    named_dice_options,
    parse_dice_fields,
    parse_named_dice_fields,
)
from rollbook.application.commands.users import User
from rollbook.application.d100.parameters import (
    DEFENCES,
    MEANS,
    StatOrPower,
    bonus_option,
    defence_option,
    defended_by_option,
    means_option,
    parse_stat_or_power,
    type_option,
)
from rollbook.domain.core.event import omit_none
from rollbook.domain.d100.attacks import Attack, Defend
from rollbook.domain.d100.rolls import has_typed_faces
from rollbook.domain.d100.sheet import D100State
from rollbook.ledger.draft import Draft


def _suggest_attacked_characters(context: CompletionContext) -> list[str]:
    return [
        context.game.characters[pending_attack.target].name
        for pending_attack in context.game.pending_attacks
    ]


def _wait_for_player_defence(game: D100State, user: User, command: Attack) -> Attack:
    """Make an attack on a player's character wait for that player's own defence roll."""
    target = game.get_character(command.target)
    has_defence = command.defence != "reaction" or command.defended_by is not None
    if has_defence or target.npc or has_typed_faces(command, target):
        return command
    return replace(command, wait=True)


@action(
    "attack",
    player_keys=["name", "target", "with", "type", "wait"],
    if_hidden="reveal",
    room_hook=_wait_for_player_defence,
)
@click.argument("name", type=ACTOR)
@click.argument("target", type=CHARACTER)
@means_option
@defence_option
@defended_by_option
@type_option
@click.option("--wait", is_flag=True, help="Roll the attack only; the target answers by `defend`.")
@bonus_option
@named_dice_options
def make_attack(
    draft: Draft,
    name: str,
    target: str,
    means: str,
    defence: str,
    defended_by: str | None,
    damage_type: str,
    wait: bool,
    bonus: int,
    dice: tuple[str, ...],
    words: str,
) -> Attack:
    """Attack someone. Outside a fight, this starts one.

    --dice gives the rolls that come to be made, in order: exertion, attack, defence, Resistance.

    \b
    Example: rollbook attack Russell Leslie --with primary --dice 90,75,20
    Example: rollbook attack Russell Leslie --bonus -10 --defended-by Mira
    """
    attacker_id = get_character_id(draft.game, name)
    target_id = get_character_id(draft.game, target)
    ally_id = get_optional_character_id(draft.game, defended_by)
    roller_ids = (attacker_id,) if wait else omit_none(attacker_id, target_id, ally_id)
    dice_values = parse_named_dice_fields(draft.game, roller_ids, dice, words)
    attacks_with = parse_stat_or_power(draft.game.get_character(attacker_id), means, MEANS)
    defends_with = parse_stat_or_power(
        draft.game.get_character(ally_id or target_id), defence, DEFENCES
    )
    return Attack(
        attacker_id,
        target_id,
        attacks_with,
        defends_with,
        damage_type,
        wait,
        bonus,
        ally_id,
        **dice_values,
    )


@action("defend", player_keys=["name", "with", "by"], if_hidden="reveal")
@click.argument("name", type=CharacterType(_suggest_attacked_characters))
@click.option(
    "--with",
    "defence",
    type=StatOrPower(DEFENCES),
    default="reaction",
    help="The defence. Default: reaction.",
)
@click.option("--by", type=CHARACTER, metavar="ALLY", help="Who steps in for them.")
@bonus_option
@dice_options
def defend_against_attack(
    draft: Draft,
    name: str,
    defence: str,
    by: str | None,
    bonus: int,
    dice: str | None,
    words: str,
) -> Defend:
    """Answer the oldest attack that waits for a character.

    An ally who steps in takes their place: the ally defends, and takes any damage.

    \b
    Example: rollbook defend Leslie --with primary
    Example: rollbook defend Leslie --by Mira
    """
    game = cast(D100State, draft.game)
    target_id, ally_id = get_character_id(game, name), get_optional_character_id(game, by)
    pending_attack = game.get_pending_attack(target_id)
    defends_with = parse_stat_or_power(game.get_character(ally_id or target_id), defence, DEFENCES)
    return Defend(
        target_id, pending_attack.n, defends_with, bonus, ally_id, **parse_dice_fields(dice, words)
    )
