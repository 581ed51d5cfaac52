"""Cancelling declarations, sets and benefit choices that can no longer be played."""

from typing import Literal

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    DrawAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    list_set_targets,
    list_targets,
)
from rollbook.domain.bgrade.model.content import UNARMED_STYLES
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Move, Plan
from rollbook.domain.core.event import CharacterGameEvent, Event, GameEvent, omit_none
from rollbook.domain.decision import Decision

CancellationReason = Literal["out", "left", "disarmed", "powerless", "target-out", "target-left"]


class MoveEvent(GameEvent, frozen=True, kw_only=True):
    """An event that ends the character's move `slot`. Outside a round, `slot` is 0."""

    character_id: int = field(name="who")
    slot: int = 0

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id,)

    def apply(self, game: BGradeState) -> BGradeState:
        if not self.slot:
            return game
        moves = game.round.moves
        for index, move in enumerate(moves):
            if move.character_id == self.character_id and move.slot == self.slot:
                played = (*game.round.played, move)
                return game.amend_round(moves=moves[:index] + moves[index + 1 :], played=played)
        return game


class SetLost(MoveEvent, frozen=True, tag="set-lost"):
    """A set is cancelled, because its owner, weapon, power or `target` is no longer available."""

    set: Set | None
    why: CancellationReason
    target: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.target)


class DeclarationLapsed(CharacterGameEvent, frozen=True, tag="declaration-lapsed"):
    why: CancellationReason

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_round(
            plans={
                character_id: plan
                for character_id, plan in game.round.plans.items()
                if character_id != self.character_id
            }
        )


class TargetDropped(CharacterGameEvent, frozen=True, tag="target-dropped"):
    """`target` has left the fight, and is removed from a declared power that has other targets."""

    target: int

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.target)

    def apply(self, game: BGradeState) -> BGradeState:
        plan = game.round.plans[self.character_id]
        actions = tuple(_remove_target(action, self.target) for action in plan.actions)
        return game.amend_round(
            plans={**game.round.plans, self.character_id: replace(plan, actions=actions)}
        )


class ChoiceLapsed(CharacterGameEvent, frozen=True, tag="choice-lapsed"):
    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_round(choice=None, paused_at=self.n)


def cancel_move(
    decision: Decision[BGradeState],
    move: Move,
    reason: CancellationReason,
    cause: Event | int | None,
) -> None:
    decision.emit(
        SetLost(move.set, reason, move.target, character_id=move.character_id, slot=move.slot),
        cause,
    )


def cancel_actions_when_down(
    decision: Decision[BGradeState],
    character_id: int,
    cause: Event,
    attacking_set: Set | None = None,
) -> None:
    """Cancel the declaration and the sets of a character who has just gone down.

    A set equal to `attacking_set`, the set that put them down, is kept: the two are simultaneous.
    """
    _cancel_declaration_and_choice(decision, character_id, "out", cause)
    for move in decision.game.round.moves:
        if move.character_id == character_id and move.set not in (None, attacking_set):
            cancel_move(decision, move, "out", cause)


def cancel_impossible_actions(
    decision: Decision[BGradeState], character_id: int, cause: Event
) -> None:
    """Cancel the character's actions that need a weapon or a power that they no longer have."""
    game = decision.game
    sheet, plan = game.characters[character_id], game.round.plans.get(character_id)
    if plan and not game.round.rolled_at:
        for action in plan.actions:
            if reason := _find_cancellation_reason(sheet, action, plan.actions):
                decision.emit(DeclarationLapsed(character_id, reason), cause)
                break
    for move in game.round.moves:
        if (
            move.character_id == character_id
            and move.set
            and (reason := _find_cancellation_reason(sheet, game.get_action(move), ()))
        ):
            cancel_move(decision, move, reason, cause)


def cancel_actions_on_leaving(decision: Decision[BGradeState], character_id: int) -> None:
    """Cancel the actions by or against a character who is leaving the fight."""
    _cancel_declaration_and_choice(decision, character_id, "left", None)
    for move in decision.game.round.moves:
        if move.character_id == character_id:
            cancel_move(decision, move, "left", None)
        elif _is_last_target(decision.game, move, character_id):
            cancel_move(decision, move, "target-left", None)
    if decision.game.round.rolled_at:
        return
    for other_id, plan in decision.game.round.plans.items():
        if any(character_id in list_targets(action) for action in plan.actions):
            keeps_declaration = _can_remove_target(plan, character_id)
            decision.emit(
                TargetDropped(other_id, character_id)
                if keeps_declaration
                else DeclarationLapsed(other_id, "target-left")
            )


def _can_remove_target(plan: Plan, target_id: int) -> bool:
    """Return whether `plan` stays valid without `target_id`.

    A plan with entered faces becomes invalid, because the faces would not match the new pool size.
    """
    actions = (_remove_target(action, target_id) for action in plan.actions)
    return not plan.faces and all(target_id not in list_targets(action) for action in actions)


def _remove_target(action: Action, target_id: int) -> Action:
    if not (isinstance(action, SpellAction | MiracleAction) and action.others):
        return action
    first, *others = (other_id for other_id in list_targets(action) if other_id != target_id)
    return replace(action, target=first, others=tuple(others))


def _is_last_target(game: BGradeState, move: Move, character_id: int) -> bool:
    is_target = character_id in list_set_targets(game.get_action(move), move.target)
    return is_target and all(
        target_id == character_id for target_id in game.list_remaining_targets(move)
    )


def _cancel_declaration_and_choice(
    decision: Decision[BGradeState],
    character_id: int,
    reason: CancellationReason,
    cause: Event | None,
) -> None:
    current_round = decision.game.round
    if character_id in current_round.plans and not current_round.rolled_at:
        decision.emit(DeclarationLapsed(character_id, reason), cause)
    if current_round.choice and current_round.choice.character_id == character_id:
        decision.emit(ChoiceLapsed(character_id), cause)


def _find_cancellation_reason(
    sheet: Sheet, action: Action, planned_actions: tuple[Action, ...]
) -> CancellationReason | None:
    match action:
        case AttackAction(weapon=weapon) | DrawAction(weapon=weapon) if (
            weapon not in UNARMED_STYLES
        ):
            is_dropped = weapon in sheet.dropped and DrawAction(weapon) not in planned_actions
            return "disarmed" if is_dropped or weapon not in sheet.weapons else None
        case SpellAction() if not sheet.caster:
            return "powerless"
        case MiracleAction() if sheet.find_lock(action.miracle):
            return "powerless"
        case MiracleAction() | GuardAction(guard="denounce") if not sheet.has_faith:
            return "powerless"
    return None


EVENTS = (SetLost, DeclarationLapsed, TargetDropped, ChoiceLapsed)
