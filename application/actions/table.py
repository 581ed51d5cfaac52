"""The general actions of play: `roll`, `time` and `rest`."""

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    build_choice_type,
    faces_option,
    get_character_ids,
    get_optional_character_id,
    parse_formula_dice_fields,
    secret_option,
    words_option,
)
from rollbook.domain.core.clock import REST_MINUTES, RestKind, parse_duration
from rollbook.domain.core.message import Flag
from rollbook.domain.dice import parse_formula
from rollbook.domain.rules.game_time import PassTime, Rest
from rollbook.domain.rules.rolls import Roll, substitute_roller_stats
from rollbook.ledger.draft import Draft
lazy from rollbook.ledger.lookups.absent_characters import find_fled_npc_ids


@action("roll", player_keys=["notation", "by", "for"], if_hidden="conceal")
@click.argument("notation", nargs=-1, required=True)
@click.option("--by", type=CHARACTER, metavar="NAME", help="The character who rolls.")
@click.option("--for", "label", default="", metavar="TEXT", help="What the roll is for.")
@faces_option
@words_option
@secret_option
def roll_dice(
    draft: Draft,
    notation: tuple[str, ...],
    by: str | None,
    label: str,
    dice: str | None,
    words: str,
    secret: bool,
) -> Roll:
    """Roll any dice: 2d6+1d4-1, 4d6kh3 (keep the highest), 2d20kl1 (the lowest), d%.

    It takes the spellings of Roll20, Foundry and Avrae: 3d6! explodes, 2d6ro1 rerolls once,
    6d10>=7 counts successes, 4dF is Fate dice, and 1d8[fire]+@str has a label and a stat. In a
    shell, put single quotes round any of these. Words after the dice say what the roll is for.

    \b
    Example: rollbook roll 2d6+1 --by Leslie --for "searching the desk"
    """
    typed = " ".join(notation)
    formula, character_id = parse_formula(typed), get_optional_character_id(draft.game, by)
    formula = substitute_roller_stats(
        draft.system,
        formula,
        None if character_id is None else draft.game.get_character(character_id),
    )
    return Roll(
        typed, character_id, label, secret=secret, **parse_formula_dice_fields(dice, words, formula)
    )


@action("time")
@click.argument("duration", nargs=-1, required=True)
def pass_time(draft: Draft, duration: tuple[str, ...]) -> PassTime:
    """Move the game clock on, by a duration like 25m, 8h, 3d or 1h30m.

    \b
    Example: rollbook time 25m
    """
    return PassTime(parse_duration(" ".join(duration)))


@action("rest")
@click.argument("names", type=CHARACTER, nargs=-1, metavar="[NAME]...")
@click.option(
    "--all",
    "everyone",
    is_flag=True,
    help="Everyone who is alive, except the hidden and NPCs who are down or have fled.",
)
@click.option(
    "--kind",
    type=build_choice_type(*REST_MINUTES),
    default="short",
    help="10 minutes (the default), 20 minutes or 8 hours. A d20 game's short rest is an hour.",
)
def take_rest(draft: Draft, names: tuple[str, ...], everyone: bool, kind: RestKind) -> Rest:
    """Rest, which moves the clock once, however many take part.

    An NPC who fled a fight is left out of --all until they are in another. They can rest by name.

    \b
    Example: rollbook rest --all --kind night
    """
    if everyone == bool(names):
        raise ArgumentError(t"Name those who rest, or give {Flag('--all')}.")
    if names:
        return Rest(get_character_ids(draft.game, *names), kind)
    eligible_sheets = filter(draft.system.is_included_in_rest_all, draft.game.characters.values())
    fled_ids = find_fled_npc_ids(draft)
    return Rest(tuple(sheet.id for sheet in eligible_sheets if sheet.id not in fled_ids), kind)
