"""Conditions that have an effect: adding them, and ending them at the edge of a turn."""

from collections.abc import Callable

from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import ConditionEffect, ConditionSource, TurnEdge
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.health.concentration import end_concentration, find_concentration
from rollbook.domain.freeform.rolls.modifiers import SAVE_SUFFIX
from rollbook.domain.freeform.state import ROLL_KINDS, FreeformState, Sheet
from rollbook.domain.rules.conditions import (
    AddCondition,
    add_condition,
    add_condition_source,
    expire_source,
    find_condition,
)
from rollbook.domain.system import Rules

SURPRISED = "surprised"


class AddEffect(AddCondition, frozen=True, tag="effect-add"):
    """Apply a condition with an `effect`.

    If it needs concentration, it ends that character's concentration on any other condition.
    """


def add_effect(decision: Decision[FreeformState], command: AddEffect) -> None:
    game, effect = decision.game, command.effect or ConditionEffect()
    sheets = [game.get_character(character_id) for character_id in command.character_ids]
    known_keys = [*ROLL_KINDS, *(key for sheet in sheets for key in (*sheet.stats, *sheet.rolls))]
    for key, _ in effect.modifiers:
        if not key.endswith(SAVE_SUFFIX):
            names.resolve_exact_name(key, known_keys, "stat or roll to modify")
    if effect.concentration:
        if effect.by is None:
            raise Refused(
                "Concentration needs a character who concentrates.",
                Hint(t"Name them with {Flag('--by')}.", form="Say who it is by."),
            )
        check_mechanism(game.definition.concentration, "concentration")
        game.get_character(effect.by).check_can_act()
        if names.make_key(find_concentration(game, effect.by) or "") != names.make_key(
            command.condition
        ):
            end_concentration(decision, effect.by)
    add_condition(decision, command)


def check_mechanism(setting: object, description: str) -> None:
    """Raise `Refused` if `setting`, a field of the game's definition, is switched off."""
    if not setting:
        raise Refused(
            f"This game has no {description}.",
            Hint(
                t"{CommandLine('define d20')} takes the current d20 preset, which does.",
                form="The GM must change the game's definition first.",
            ),
        )


def is_surprised(game: FreeformState, sheet: Sheet) -> bool:
    return game.definition.surprise and find_condition(sheet, SURPRISED) is not None


def surprise_character(decision: Decision[FreeformState], character_id: int) -> None:
    effect = ConditionEffect(ends=TurnEdge("end", character_id))
    add_condition_source(decision, character_id, ConditionSource(SURPRISED, 0, effect=effect))


def expire_turn_conditions(
    decision: Decision[FreeformState],
    is_due: Callable[[TurnEdge, int], bool],
    cause: Event | None = None,
) -> None:
    """Expire each source for which `is_due` is true, given its turn edge and its event number."""
    for sheet in list(decision.game.characters.values()):
        for source in sheet.condition_sources:
            if source.effect and source.effect.ends and is_due(source.effect.ends, source.n):
                expire_source(decision, sheet.id, source, cause)


RULES: Rules = {AddEffect: add_effect}
EVENTS = ()
