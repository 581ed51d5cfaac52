"""`use`, `react` and `spend`: the actions and resources on a sheet."""

from typing import Any

import click
from msgspec.structs import replace

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    dice_options,
    get_character_id,
    parse_dice_fields,
)
from rollbook.application.commands.users import User
from rollbook.application.freeform.parameters import (
    METER,
    SHEET_ACTION,
    SHEET_KEY,
    critical_option,
    get_game_state,
    modify_option,
)
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.names import resolve_target_ids
from rollbook.domain.freeform.actions.preparation import Use, prepare_use, resolve_action_key
from rollbook.domain.freeform.actions.reactions import (
    React,
    find_unanswered_hit,
    get_latest_attack,
    prepare_reaction,
)
from rollbook.domain.freeform.actions.recharge import Recharge
from rollbook.domain.freeform.actions.resources import Spend
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.freeform.values.sheet_action import parse_modifiers
from rollbook.ledger.draft import Draft

_slot_option = click.option(
    "--slot", type=click.IntRange(1), metavar="LEVEL", help="Spend a slot of this higher level."
)


def _check_ledger_dice(game: FreeformState, user: User, command: Use) -> Use:
    """Refuse a player's action if a target's save needs physical dice.

    The rule would find that out only after other rolls, and its refusal would leak them.
    """
    if not user.seat.is_gm:
        for target in prepare_use(game, command).list_targets():
            if target.save and target.sheet.table_dice:
                raise Refused(f"{target.sheet.name} rolls physical dice. Ask the GM to enter this.")
    return command


@action(
    "use",
    player_keys=[
        "name",
        "action",
        "targets",
        "slot",
        "times",
        "adv",
        "dis",
        "critical",
        "add",
        "save-adv",
        "save-dis",
    ],
    if_hidden="reveal",
    room_hook=_check_ledger_dice,
    uses_words=lambda game, command: prepare_use(game, command).has_dice,
)
@click.argument("name", type=ACTOR)
@click.argument("action", type=SHEET_ACTION)
@click.argument("targets", type=CHARACTER, nargs=-1, metavar="[TARGET...]")
@_slot_option
@click.option("--times", type=click.IntRange(1), metavar="N", help="Make so many attacks in all.")
@click.option("--adv", is_flag=True, help="Roll to hit with advantage.")
@click.option("--dis", is_flag=True, help="Roll to hit with disadvantage.")
@click.option(
    "--save-adv", type=CHARACTER, multiple=True, metavar="NAME", help="They save with advantage."
)
@click.option(
    "--save-dis", type=CHARACTER, multiple=True, metavar="NAME", help="They save with disadvantage."
)
@critical_option
@click.option(
    "--add",
    type=SHEET_KEY,
    default="",
    metavar="NOTATION|NAMED",
    help="Add this to the first hit's damage, or to the healing.",
)
@click.option("--free", is_flag=True, help="Do not pay the action's cost.")
@dice_options
def use_action(
    draft: Draft,
    name: str,
    action: str,
    targets: tuple[str, ...],
    slot: int | None,
    times: int | None,
    adv: bool,
    dis: bool,
    save_adv: tuple[str, ...],
    save_dis: tuple[str, ...],
    dice: str | None,
    words: str,
    **options: Any,
) -> Use:
    """Use an action on a sheet: pay its cost, and roll its attacks, saves, damage or healing.

    Several attacks are shared among the targets. --dice gives every roll to hit and then the damage
    of each hit, or else the damage and then each save.

    \b
    Example: rollbook use Mira fireball Goblin Ogre --slot 4
    """
    game = get_game_state(draft)
    sheet = game.characters[get_character_id(game, name)]
    command = Use(
        *(sheet.id, resolve_action_key(sheet, action), resolve_target_ids(game, targets)),
        slot=slot or 0,
        times=times or 0,
        advantage=" ".join(word for word, is_set in (("adv", adv), ("dis", dis)) if is_set),
        save_advantages=tuple(
            (target_id, word)
            for word, names in (("adv", save_adv), ("dis", save_dis))
            for target_id in resolve_target_ids(game, names)
        ),
        **options,
    )
    return replace(command, **parse_dice_fields(dice, words))


@action(
    "react",
    player_keys=["name", "action", "modify", "halve", "slot"],
    uses_words=lambda game, command: prepare_reaction(game, command).has_dice,
)
@click.argument("name", type=ACTOR)
@click.argument("action", type=SHEET_ACTION, default="")
@modify_option("Change the attack's numbers: ac=+5, hit=-1d6 or damage=-1d10.")
@click.option("--halve", is_flag=True, help="Halve the damage of the latest hit.")
@_slot_option
@dice_options
def react_to_attack(
    draft: Draft,
    name: str,
    action: str,
    modify: tuple[str, ...],
    halve: bool,
    slot: int | None,
    dice: str | None,
    words: str,
) -> React:
    """Answer the latest attack on a character. It is judged again, with the same dice.

    \b
    Example: rollbook react Mira shield
    Example: rollbook react Pip --halve
    """
    game = get_game_state(draft)
    sheet = game.characters[get_character_id(game, name)]
    attack, modifiers = get_latest_attack(game, sheet), parse_modifiers(",".join(modify))
    command = React(sheet.id, attack.command, action, modifiers, halve, slot or 0)
    if prepare_reaction(game, command).changes_one_hit and not find_unanswered_hit(attack):
        raise Refused(f"The latest attack on {sheet.name} has no hit left to answer.")
    return replace(command, **parse_dice_fields(dice, words))


@action("recharge", player_keys=["name", "key"])
@click.argument("name", type=ACTOR)
@click.argument("key", type=METER, default="")
@dice_options
def roll_recharge(draft: Draft, name: str, key: str, dice: str | None, words: str) -> Recharge:
    """Roll a d6 to refill a spent resource that was written like breath=1/recharge5.

    \b
    Example: rollbook recharge Dragon breath
    """
    return Recharge(get_character_id(draft.game, name), key, **parse_dice_fields(dice, words))


@action("spend", player_keys=["name", "key", "amount"], if_hidden="conceal")
@click.argument("name", type=ACTOR)
@click.argument("key", type=METER)
@click.argument("amount", type=int, default=1, metavar="[N]")
def spend_resource(draft: Draft, name: str, key: str, amount: int) -> Spend:
    """Spend some of a resource, such as a spell slot. It is never told as damage.

    \b
    Example: rollbook spend Mira slot1
    """
    return Spend(get_character_id(draft.game, name), key, amount)
