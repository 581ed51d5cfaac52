"""Using an action of a sheet: its cost, its attacks or saves, its healing and its condition."""

from collections.abc import Sequence
from typing import Literal, cast

from msgspec.structs import replace

from rollbook.domain.core.event import CharacterEvent, CharacterGameEvent, Event
from rollbook.domain.core.state import ConditionEffect, ConditionSource, TurnEdge
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula
from rollbook.domain.freeform.actions.attacks import (
    Hit,
    build_strike,
    roll_attacks,
    roll_hit_damage,
)
from rollbook.domain.freeform.actions.meters import roll_parts
from rollbook.domain.freeform.actions.preparation import Area, PreparedUse, Use, prepare_use
from rollbook.domain.freeform.actions.resources import pay_costs
from rollbook.domain.freeform.checks import roll_check
from rollbook.domain.freeform.health.concentration import end_concentration
from rollbook.domain.freeform.health.damage import (
    deal_damage,
    grant_temporary_points,
    restore_meter,
)
from rollbook.domain.freeform.state import FreeformState, Sheet, Strike
from rollbook.domain.freeform.values.damage_types import (
    DamagePart,
    reduce_by_save,
    sum_taken,
)
from rollbook.domain.freeform.values.sheet_action import SheetAction
from rollbook.domain.rules.conditions import add_condition_source, find_condition
from rollbook.domain.rules.fights import ensure_both_in_fight
from rollbook.domain.system import Rules


class ActionUsed(CharacterGameEvent, frozen=True, tag="action-used"):
    """`extra_levels` is how much higher the slot was than the action's cost."""

    action: str
    targets: tuple[int, ...] = ()
    extra_levels: int = 0
    reaction: bool = False

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys((self.character_id, *self.targets)))

    def apply(self, game: FreeformState) -> FreeformState:
        return game.with_reaction_used(self.character_id) if self.reaction else game


class ConditionIgnored(CharacterEvent, frozen=True, tag="condition-ignored"):
    """The character is immune to the condition that an action would have given."""

    condition: str


def warn_of_second_reaction(decision: Decision[FreeformState], sheet: Sheet) -> None:
    if sheet.id in decision.game.reacted_ids:
        decision.warn(f"{sheet.name} has already reacted since their last turn began.")


def use_action(
    decision: Decision[FreeformState], command: Use, *, is_reaction: bool = False
) -> None:
    prepared = prepare_use(decision.game, command)
    user = prepared.user
    is_reaction = is_reaction or user.actions[prepared.key].reaction
    if is_reaction:
        warn_of_second_reaction(decision, user)
    harmed = (target for area in prepared.areas if area.damage for target in area.targets)
    for target in (*(attack.target for attack in prepared.attacks), *harmed):
        if target.sheet.id != user.id:
            ensure_both_in_fight(decision, user, target.sheet)
    target_ids = (target.sheet.id for target in prepared.list_targets())
    other_ids = tuple(dict.fromkeys(other_id for other_id in target_ids if other_id != user.id))
    used = decision.emit(
        ActionUsed(user.id, prepared.key, other_ids, prepared.extra_levels, is_reaction)
    )
    pay_costs(decision, user.id, prepared.costs, used)
    if user.actions[prepared.key].concentration:
        end_concentration(decision, user.id, used)
    has_hit = _resolve_attacks(decision, prepared, used)
    for area in prepared.areas:
        _resolve_area(decision, user, area, used)
    if (prepared.attacks and not has_hit) and decision.typed_dice.discard_remaining_faces():
        decision.warn("Nothing hit, so the faces for damage were not used.")


def add_action_condition(
    decision: Decision[FreeformState],
    user_id: int,
    key: str,
    action: SheetAction,
    bearer_id: int,
    cause: Event,
) -> None:
    """Give the condition of `action`, if it has one, to `bearer_id`."""
    bearer = decision.game.characters[bearer_id]
    if not (condition := action.get_condition_name(key)) or bearer.dead:
        return
    if bearer.is_immune_to(condition):
        decision.emit(ConditionIgnored(bearer_id, condition), cause)
        return
    edge, _, whose = action.until.partition(":")
    turn_owner_id = user_id if whose == "self" else bearer_id
    ends = TurnEdge(cast(Literal["start", "end"], edge), turn_owner_id) if edge else None
    effect = ConditionEffect(user_id, ends, action.resist, action.modify, action.concentration)
    condition = find_condition(bearer, condition) or condition
    source = ConditionSource(condition, 0, action.rounds, effect=effect)
    add_condition_source(decision, bearer_id, source, cause)


def _resolve_attacks(
    decision: Decision[FreeformState], prepared: PreparedUse, cause: Event
) -> bool:
    """Roll every attack, and then resolve each hit. Return whether any hit."""
    user, has_hit = prepared.user, False
    results = roll_attacks(decision, [entry.attack for entry in prepared.attacks], cause)
    for entry, hit in zip(prepared.attacks, results, strict=True):
        if not isinstance(hit, Hit):
            continue
        key, action, target = entry.key, entry.action, entry.target
        parts, roll = roll_hit_damage(decision, entry.attack if has_hit else entry.first_hit, hit)
        has_hit = True
        save = roll_check(decision, target.sheet, target.save, hit) if target.save else None
        has_saved = bool(save and save.success)
        if entry.save_damage and not (has_saved and action.on_save == "none"):
            extra, _ = roll_parts(decision, user, "damage", entry.save_damage, key, save)
            parts = (*parts, *(reduce_by_save(extra) if has_saved else extra))
        is_affected = not (has_saved or action.is_condition_on_user)
        strike = replace(
            build_strike(decision, hit),
            condition=action.get_condition_name(key) if is_affected else "",
        )
        deal_damage(decision, hit.target, target.meter, parts, user.id, roll, strike)
        if is_affected:
            add_action_condition(decision, user.id, key, action, hit.target, save or hit)
    return has_hit


def _resolve_area(decision: Decision[FreeformState], user: Sheet, area: Area, used: Event) -> None:
    def roll_amount(purpose: str, formula: Formula | None) -> tuple[Sequence[DamagePart], Event]:
        if formula is None:
            return (), used
        parts, roll = roll_parts(decision, user, purpose, formula, area.key, used)
        return parts, roll or used

    action = area.action
    damage, damage_roll = roll_amount("damage", area.damage)
    healing, healing_roll = roll_amount("healing", area.healing)
    temporary, temporary_roll = roll_amount("temporary", area.temporary)
    for sheet, meter, save_spec in area.targets:
        save = roll_check(decision, sheet, save_spec, damage_roll) if save_spec else None
        has_saved = bool(save and save.success)
        if damage:
            parts = reduce_by_save(damage, action.on_save) if has_saved else damage
            strike = Strike(decision.command_event.n)
            deal_damage(decision, sheet.id, meter, parts, user.id, save or damage_roll, strike)
        if healing:
            restore_meter(decision, sheet.id, meter, sum_taken(healing), user.id, healing_roll)
        if temporary:
            grant_temporary_points(
                decision, sheet.id, sum_taken(temporary), user.id, temporary_roll
            )
        if not (has_saved or (action.needs_target and action.is_condition_on_user)):
            add_action_condition(decision, user.id, area.key, action, sheet.id, save or used)


RULES: Rules = {Use: use_action}
EVENTS = (ActionUsed, ConditionIgnored)
