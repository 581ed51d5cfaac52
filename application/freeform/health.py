"""`hurt` and `heal`, on any meter, and `stabilize`."""

import re
from typing import Any

import click
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    EVENT,
    build_choice_type,
    combine_options,
    dice_options,
    get_character_id,
    get_character_ids,
    get_optional_character_id,
    parse_dice_fields,
    parse_formula_dice_fields,
)
from rollbook.application.freeform.parameters import SHEET_KEY, get_game_state, meter_option
from rollbook.domain.core.message import Flag
from rollbook.domain.freeform.actions.meters import Heal, Hurt, parse_command_amount
from rollbook.domain.freeform.health.dying import Stabilize
from rollbook.ledger.draft import Draft
lazy from rollbook.ledger.lookups.command_inputs import require_effective_roll

_shared_parameters = combine_options(
    click.argument("name", type=CHARACTER),
    click.argument("amount", type=SHEET_KEY, nargs=-1, metavar="AMOUNT|NOTATION|NAMED"),
    click.option("--from", "source", type=EVENT, help="Use the total of this roll."),
    meter_option,
    click.option("--by", type=CHARACTER, metavar="NAME", help="Who does it, and whose roll it is."),
    click.option("--half", is_flag=True, help="Only half of it, rounded down."),
    dice_options,
)


@action("hurt", if_hidden="conceal")
@_shared_parameters
@click.option(
    "--save",
    type=SHEET_KEY,
    default="",
    metavar="NOTATION|NAMED",
    help="Each rolls this, for half.",
)
@click.option("--dc", default="", metavar="N|KEY", help="What the save must meet.")
@click.option(
    "--on-save",
    type=build_choice_type("half", "none"),
    default="half",
    help="What a successful save leaves. Default: half.",
)
@click.option("--type", "damage_type", default="", metavar="TYPE", help="Its type, like fire.")
def hurt_characters(draft: Draft, **values: Any) -> Hurt:
    """Deal damage to a character or a group: an amount, dice, or the total of any roll.

    Dice are rolled once for all: name them together, as in Goblin,Ogre. --dice gives the damage,
    and then each save.

    \b
    Example: rollbook hurt Goblin,Ogre 8d6 --by Mira --for fireball --save dex --dc 15
    Example: rollbook hurt Ada 1d6 --meter sanity
    """
    return _build_meter_command(Hurt, draft, **values)


@action("heal", if_hidden="conceal")
@_shared_parameters
def heal_characters(draft: Draft, **values: Any) -> Heal:
    """Heal a character or a group. Someone who was down is then back up.

    If the game has temporary points, --meter temp grants them, and the higher amount counts.

    \b
    Example: rollbook heal Vera 2d4+2 --for potion
    """
    return _build_meter_command(Heal, draft, **values)


@action("stabilize", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
def stabilize_character(draft: Draft, name: str) -> Stabilize:
    """Make a dying character stable. They stay down, but roll no more death saves.

    \b
    Example: rollbook stabilize Vera
    """
    return Stabilize(get_character_id(draft.game, name))


def _build_meter_command[Change: (Hurt, Heal)](
    command_class: type[Change],
    draft: Draft,
    name: str,
    amount: tuple[str, ...],
    source: int | None,
    by: str | None,
    dice: str | None,
    words: str,
    **options: Any,
) -> Change:
    if source is None and (match := re.fullmatch(r"#([0-9]{1,15})", " ".join(amount))):
        amount, source = (), int(match[1])
    if bool(amount) == (source is not None):
        raise ArgumentError(
            t"Give an amount or dice, or else {Flag('--from')} EVENT: one of the two."
        )
    character_ids = get_character_ids(draft.game, name)
    actor_id = get_optional_character_id(draft.game, by)
    if source is None:
        command = command_class(character_ids, " ".join(amount), by=actor_id, **options)
        formula, _ = parse_command_amount(get_game_state(draft), command)
        return replace(
            command,
            **parse_formula_dice_fields(
                dice, words, formula, may_roll_other_dice=bool(options.get("save"))
            ),
        )
    roll = require_effective_roll(draft, source)
    if actor_id is None and roll.character in draft.game.characters:
        actor_id = roll.character
    if (
        command_class is Hurt
        and "[" in roll.formula
        and get_game_state(draft).definition.damage_types
    ):
        options["cited_formula"] = roll.formula
    return command_class(
        character_ids,
        roll.build_citation(),
        by=actor_id,
        **options,
        **parse_dice_fields(dice, words),
    )
