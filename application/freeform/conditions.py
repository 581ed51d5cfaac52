"""`condition add`, with the effects that a freeform game's rules apply."""

from typing import Any, Literal

import click
from msgspec.structs import asdict, replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.condition_parameters import (
    build_add_condition,
    condition_parameters,
)
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    get_character_id,
    get_optional_character_id,
)
from rollbook.application.freeform.parameters import get_game_state, modify_option
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag
from rollbook.domain.core.state import ConditionEffect, TurnEdge
from rollbook.domain.freeform.actions.effects import AddEffect
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.freeform.values.damage_types import parse_type_patterns
from rollbook.domain.freeform.values.sheet_action import parse_modifiers
from rollbook.domain.rules.conditions import AddCondition
from rollbook.ledger.draft import Draft

_EDGES: dict[str, Literal["start", "end"]] = {"start": "start", "end": "end"}


@action("condition add", if_hidden="conceal")
@condition_parameters
@click.option("--by", type=CHARACTER, metavar="NAME", help="Who causes it.")
@click.option(
    "--until", metavar="start:NAME|end:NAME", help="It ends as their next turn starts, or ends."
)
@click.option("--resist", default="", metavar="TYPES", help="It halves these types of damage.")
@modify_option("Add N, dice, adv or dis to a stat, or to hit, damage, save, check or attacked.")
@click.option("--concentration", is_flag=True, help="It ends with the concentration of --by.")
def add_condition(
    draft: Draft,
    by: str | None,
    until: str | None,
    resist: str,
    modify: tuple[str, ...],
    concentration: bool,
    **values: Any,
) -> AddCondition:
    """Give a character, or a group, a named condition, which may change their numbers.

    \b
    Example: rollbook condition add Vera raging --resist slashing,piercing --modify damage=+2
    Example: rollbook condition add Ogre stunned --by Pip --until end:Pip --modify attacked=adv
    """
    game, command = get_game_state(draft), build_add_condition(draft, **values)
    command = _exclude_immune(game, command)
    effect = ConditionEffect(
        get_optional_character_id(game, by),
        None if until is None else _parse_turn_edge(game, until),
        parse_type_patterns(game.definition, resist),
        parse_modifiers(",".join(modify)),
        concentration,
    )
    if effect == ConditionEffect():
        return command
    return replace(AddEffect(**asdict(command)), effect=effect)


def _exclude_immune(game: FreeformState, command: AddCondition) -> AddCondition:
    sheets = [game.get_character(character_id) for character_id in command.character_ids]
    affected_ids = tuple(sheet.id for sheet in sheets if not sheet.is_immune_to(command.condition))
    if not affected_ids:
        raise Refused(f"{sheets[0].name} is immune to the condition {command.condition}.")
    return replace(command, character_ids=affected_ids)


def _parse_turn_edge(game: FreeformState, text: str) -> TurnEdge:
    word, _, name = text.partition(":")
    if not (name and (edge := _EDGES.get(word.strip().lower()))):
        raise ArgumentError(t"{Flag('--until')} takes start:NAME or end:NAME.")
    return TurnEdge(edge, get_character_id(game, name))
