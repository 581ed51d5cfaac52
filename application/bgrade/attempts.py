"""The actions that roll immediately, outside a round: checks, spells, miracles and first aid."""

from typing import Any

import click

from rollbook.application.bgrade.parameters import (
    MIRACLE,
    POOL,
    SPELL,
    against_option,
    bonus_option,
    difficulty_option,
    get_game_state,
    miracle_options,
    parse_check_attempt,
    parse_opponent,
    parse_target_fields,
    spell_options,
    targets_argument,
)
from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    dice_options,
    get_character_id,
    get_character_ids,
    get_optional_character_id,
    named_dice_options,
    parse_dice_fields,
    parse_named_dice_fields,
    secret_option,
)
from rollbook.application.commands.permissions import check_opponent
from rollbook.application.commands.users import User
from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.health.recovery import Treat
from rollbook.domain.bgrade.magic import Cast, Pray
from rollbook.domain.bgrade.model.actions import MiracleAction, SpellAction
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag
from rollbook.ledger.draft import Draft


def _check_permitted_rollers(game: BGradeState, user: User, command: Check) -> Check:
    if command.others and not user.seat.is_gm:
        raise Refused("Each pool has its own words. Check for one character at a time.")
    if command.against and not command.has_faces:
        check_opponent(user.seat, game.get_character(command.against[0]))
    return command


@action(
    "check",
    player_keys=["name", "pool", "difficulty", "against"],
    if_hidden="conceal",
    room_hook=_check_permitted_rollers,
)
@click.argument("name", type=ACTOR)
@click.argument("pool", type=POOL, metavar="STAT[+SKILL]")
@difficulty_option
@against_option
@bonus_option
@named_dice_options
@secret_option
def roll_check(
    draft: Draft,
    name: str,
    pool: str,
    difficulty: int | None,
    against: str | None,
    bonus: int,
    dice: tuple[str, ...],
    words: str,
    secret: bool,
) -> Check:
    """Roll a stat and a skill: for any set, against a Difficulty, or against someone else.

    NAME may be a group or a list, and each of them rolls. --dice NAME=FACES gives one pool, and
    the others get ledger dice. Without a name, --dice gives every pool, the opponent's last.

    \b
    Example: rollbook check Wolfman body+brawl --difficulty 4
    """
    if difficulty is not None and against:
        raise ArgumentError(t"Give {Flag('--difficulty')} or {Flag('--against')}, not both.")
    character_ids = get_character_ids(draft.game, name)
    attempt = parse_check_attempt(pool, difficulty, bonus)
    opposition = parse_opponent(draft.game, against) if against else None
    roller_ids = (*character_ids, opposition[0]) if opposition else character_ids
    dice_values = parse_named_dice_fields(draft.game, roller_ids, dice, words, pool=True)
    return Check(
        character_ids[0], attempt, opposition, character_ids[1:], secret=secret, **dice_values
    )


@action("cast", player_keys=["name", "spell", "target", "resisted"])
@click.argument("name", type=ACTOR)
@click.argument("spell", type=SPELL)
@targets_argument
@spell_options
@bonus_option
@dice_options
def cast_spell(
    draft: Draft,
    name: str,
    spell: str,
    target: tuple[str, ...],
    dice: str | None,
    words: str,
    **options: Any,
) -> Cast:
    """Cast a spell outside a fight. In one, use `declare NAME cast`.

    Each further target needs a set and costs a die, unless the spell is defined for several.

    \b
    Example: rollbook cast Morgana "Magic Missile" Ghoul --ritual
    """
    attempt = SpellAction(
        spell, **parse_target_fields(get_game_state(draft), spell, target), **options
    )
    return Cast(
        get_character_id(draft.game, name), attempt, **parse_dice_fields(dice, words, pool=True)
    )


@action("pray", player_keys=["name", "miracle", "target", "denounced"])
@click.argument("name", type=ACTOR)
@click.argument("miracle", type=MIRACLE)
@targets_argument
@miracle_options
@bonus_option
@dice_options
def pray_for_miracle(
    draft: Draft,
    name: str,
    miracle: str,
    target: tuple[str, ...],
    dice: str | None,
    words: str,
    **options: Any,
) -> Pray:
    """Pray for a miracle outside a fight. In one, use `declare NAME pray`.

    Each further target needs a set and costs a die, unless the miracle is defined for several.

    \b
    Example: rollbook pray Brown Bless Wolfman --congregation 30
    """
    attempt = MiracleAction(
        miracle, **parse_target_fields(get_game_state(draft), miracle, target), **options
    )
    return Pray(
        get_character_id(draft.game, name), attempt, **parse_dice_fields(dice, words, pool=True)
    )


@action("treat", player_keys=["name", "by"])
@click.argument("name", type=CHARACTER)
@click.option(
    "--by",
    type=CHARACTER,
    metavar="NAME",
    help="Who gives first aid. Default: the patient rolls Vigor.",
)
@bonus_option
@dice_options
def treat_wound(
    draft: Draft, name: str, by: str | None, bonus: int, dice: str | None, words: str
) -> Treat:
    """Settle how severe a wound was, after the fight.

    \b
    Example: rollbook treat Wolfman --by Brown
    """
    patient_id = get_character_id(draft.game, name)
    healer_id = get_optional_character_id(draft.game, by)
    return Treat(patient_id, healer_id, bonus, **parse_dice_fields(dice, words, pool=True))
