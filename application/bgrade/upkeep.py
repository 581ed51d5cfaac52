"""The GM's actions that need no roll: damage, healing, cover and gear."""

from typing import Any

import click

from rollbook.application.bgrade.parameters import ITEM
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import CHARACTER, for_option, get_character_ids
from rollbook.domain.bgrade.effects import Hurt
from rollbook.domain.bgrade.gear import Equip, TakeCover, Unequip
from rollbook.domain.bgrade.health.armour import Repair
from rollbook.domain.bgrade.health.recovery import Heal
from rollbook.ledger.draft import Draft

_shock_option = click.option("--shock", type=int, default=0, metavar="N", help="Points of shock.")
_wounds_option = click.option("--wounds", type=int, default=0, metavar="N", help="Wound levels.")


@action("hurt", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@_shock_option
@_wounds_option
@click.option("--knockdown", is_flag=True, help="Knock them down.")
@click.option("--knockout", type=int, metavar="ROUNDS", help="Knock them out.")
@click.option("--ignore-armour", "--ignore-armor", is_flag=True, help="Armour absorbs none of it.")
@for_option
def hurt_characters(draft: Draft, name: str, **damage: Any) -> Hurt:
    """Deal damage to a character or a group, with no roll.

    \b
    Example: rollbook hurt Wolfman --shock 2 --knockdown
    """
    return Hurt(get_character_ids(draft.game, name), **damage)


@action("heal", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@_shock_option
@_wounds_option
@for_option
def heal_characters(draft: Draft, name: str, shock: int, wounds: int) -> Heal:
    """Heal shock or wounds, with no roll.

    \b
    Example: rollbook heal Wolfman --wounds 1
    """
    return Heal(get_character_ids(draft.game, name), shock, wounds)


@action("cover")
@click.argument("name", type=CHARACTER)
@click.argument("level", type=int, metavar="0|3|5|7")
def set_cover(draft: Draft, name: str, level: int) -> TakeCover:
    """Set cover against missiles: 3 in a crowd, 5 half hidden, 7 mostly hidden, 0 none.

    \b
    Example: rollbook cover Cultist1-2 5
    """
    return TakeCover(get_character_ids(draft.game, name), level)


@action("equip", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument("item", type=ITEM)
def equip_item(draft: Draft, name: str, item: str) -> Equip:
    """Put a weapon in a character's hand, or armour on their back.

    \b
    Example: rollbook equip Wolfman crossbow
    """
    return Equip(get_character_ids(draft.game, name), item)


@action("unequip", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument("item", type=ITEM)
def unequip_item(draft: Draft, name: str, item: str) -> Unequip:
    """Take a weapon or armour away.

    \b
    Example: rollbook unequip Wolfman light
    """
    return Unequip(get_character_ids(draft.game, name), item)


@action("repair", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
def repair_armour(draft: Draft, name: str) -> Repair:
    """Make a character's armour as good as new, outside a fight.

    \b
    Example: rollbook repair Wolfman
    """
    return Repair(get_character_ids(draft.game, name))
