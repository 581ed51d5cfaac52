"""Hurting and healing."""

from typing import cast

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    EVENT,
    dice_options,
    get_character_id,
    get_character_ids,
    named_dice_options,
    parse_dice_fields,
    parse_named_dice_fields,
)
from rollbook.application.commands.users import User
from rollbook.application.d100.parameters import (
    StatOrPower,
    bonus_option,
    parse_stat_or_power,
    type_option,
)
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.d100.damage import Hurt
from rollbook.domain.d100.house_rules import HEALING
from rollbook.domain.d100.recovery import Heal, list_healing_powers
from rollbook.domain.d100.sheet import POWERS, D100State, Power, Sheet
from rollbook.ledger.draft import Draft
lazy from rollbook.ledger.lookups.command_inputs import require_effective_roll


def list_player_healing_powers(game: D100State, healer: Sheet) -> list[Power]:
    """Return the powers with which a player in the room may heal.

    Until the GM has set the house rule, these are only the powers that are marked as healing.
    """
    powers = list_healing_powers(game, healer)
    return (
        powers
        if HEALING.key in game.rules
        else [power for power in powers if power in healer.heals]
    )


def _check_healing_power(game: D100State, user: User, command: Heal) -> Heal:
    if not user.seat.is_gm and command.by is not None:
        healer = game.get_character(command.by)
        if command.power not in list_player_healing_powers(game, healer):
            raise Refused(
                f"That power of {healer.name}'s does not heal.",
                Hint("If it should, the GM can mark it."),
            )
    return command


@action("hurt", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument("amount", type=int, required=False)
@click.option("--from", "source", type=EVENT, help="Deal the total of this roll.")
@click.option("--resist", is_flag=True, help="Roll Resistance against it.")
@type_option
@named_dice_options
def hurt_characters(
    draft: Draft,
    name: str,
    amount: int | None,
    source: int | None,
    resist: bool,
    damage_type: str,
    dice: tuple[str, ...],
    words: str,
) -> Hurt:
    """Deal damage to a character or a group: an amount, or the total of any roll.

    \b
    Example: rollbook hurt Leslie 128
    """
    character_ids = get_character_ids(draft.game, name)
    dice_values = parse_named_dice_fields(draft.game, character_ids if resist else (), dice, words)
    if amount is not None and source is None:
        return Hurt(character_ids, amount, resist, damage_type, **dice_values)
    if amount is not None or source is None:
        raise ArgumentError(t"Give an AMOUNT or {Flag('--from')} EVENT, one of the two.")
    return Hurt(
        character_ids,
        require_effective_roll(draft, source).build_citation(),
        resist,
        damage_type,
        **dice_values,
    )


@action(
    "heal",
    player_keys=["name", "by", "with", "type"],
    if_hidden="conceal",
    room_hook=_check_healing_power,
)
@click.argument("name", type=CHARACTER)
@click.argument("amount", type=int, required=False)
@click.option("--by", type=CHARACTER, metavar="NAME", help="The healer.")
@click.option(
    "--with", "power", type=StatOrPower(POWERS), help="Their power. Default: the first that heals."
)
@type_option
@bonus_option
@dice_options
def heal_characters(
    draft: Draft,
    name: str,
    amount: int | None,
    by: str | None,
    power: str | None,
    damage_type: str,
    bonus: int,
    dice: str | None,
    words: str,
) -> Heal:
    """Heal someone by the total of a healer's power, or a character or a group by an amount.

    \b
    Example: rollbook heal Leslie 30 --by Russell
    """
    if power is not None and amount is not None:
        raise ArgumentError(t"Give an AMOUNT or {Flag('--with')} a power, not both.")
    character_ids = get_character_ids(draft.game, name)
    healer_id = (
        get_character_id(draft.game, by)
        if by is not None
        else None
        if power is None
        else character_ids[0]
    )
    game, used_power = cast(D100State, draft.game), POWERS[0]
    if healer_id is not None and amount is None:
        sheet = game.get_character(healer_id)
        used_power = (
            _choose_default_healing_power(game, sheet)
            if power is None
            else parse_stat_or_power(sheet, power, POWERS)
        )
    return Heal(
        character_ids,
        amount,
        healer_id,
        used_power,
        damage_type,
        bonus,
        **parse_dice_fields(dice, words),
    )


def _choose_default_healing_power(game: D100State, healer: Sheet) -> Power:
    """Return the first healing power of `healer`, preferring one that is marked as healing.

    If neither of two powers heals, only the GM knows which was meant, so the refusal names both.
    """
    if candidates := list_healing_powers(game, healer):
        return next((power for power in candidates if power in healer.heals), candidates[0])
    powers = [power for power in POWERS if healer.get_stat(power)]
    if len(powers) < 2:
        return powers[0] if powers else "primary"  # The rule refuses it, with the reason.
    primary, secondary = (healer.get_power_name(power) or f"the {power} power" for power in POWERS)
    raise Refused(
        f"Neither of {healer.name}'s powers is marked as healing.",
        Hint(
            t"The GM marks one with {CommandLine('character set NAME heals=primary')} for "
            t"{primary}, or {CommandLine('heals=secondary')} for {secondary}.",
            form="The GM can mark one on their sheet.",
        ),
    )
