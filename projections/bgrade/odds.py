"""Exact probabilities for B-Grade's dice pools."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from icepool import Die, MultisetEvaluator, d10

from rollbook.domain.bgrade.cancellation import MoveEvent
from rollbook.domain.bgrade.checks import (
    Attempted,
    Check,
    Checked,
    Contested,
    SetsFound,
    validate_check_action,
)
from rollbook.domain.bgrade.health.recovery import Treat, WoundAssessed, build_treatment_pool
from rollbook.domain.bgrade.magic import Cast, PowerEvent, Pray, validate_power_action
from rollbook.domain.bgrade.model.actions import (
    Action,
    CheckAction,
    MiracleAction,
    RolledAction,
    SpellAction,
    list_first_targets,
    list_targets,
)
from rollbook.domain.bgrade.model.sets import Set, Threshold, is_success
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.pools import Pool, build_action_pool, build_round_pool
from rollbook.domain.bgrade.rounds.declaration import Declare, build_proposed_actions
from rollbook.domain.bgrade.rounds.resolution import Hit, Missed
from rollbook.domain.bgrade.rounds.rolling import SetsAssigned
from rollbook.domain.bgrade.threat import compute_threshold
from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.projections.bgrade.powers import find_power_action
from rollbook.projections.odds.game_odds import Odds

MAX_TRACKED_WIDTH = 10
"""Wider sets count as this width, which keeps the computation fast for a pool of 100 dice."""

PoolDice = tuple[int, bool]
"""The number of dice rolled, and whether the pool also has a Hammer Time die."""


class _BestSetEvaluator(MultisetEvaluator):  # type: ignore[misc]
    """Finds the width and height of the best successful set, or (0, 0) if there is none.

    A Hammer Time die joins whichever set turns out best, so it is tried with each face.
    """

    def __init__(self, has_hammer: bool, bar: Threshold | None, *, track_heights: bool) -> None:
        self.has_hammer, self.bar, self.track_heights = has_hammer, bar, track_heights

    def initial_state(self, *_: Any, **__: Any) -> tuple[int, int]:
        return 0, 0

    def next_state(self, state: Any, order: Any, face: int, /, *counts: int) -> Any:
        width = counts[0] + 1 if self.has_hammer else counts[0]
        if width < 2 or not is_success(Set(width, face), self.bar):
            return state
        return max(
            state, (width, face) if self.track_heights else (min(width, MAX_TRACKED_WIDTH), 0)
        )


class _SuccessCountEvaluator(MultisetEvaluator):  # type: ignore[misc]
    """Counts the successful sets, up to `required_count`."""

    def __init__(self, required_count: int, bar: Threshold | None) -> None:
        self.required_count, self.bar = required_count, bar

    def initial_state(self, *_: Any, **__: Any) -> int:
        return 0

    def next_state(self, state: Any, order: Any, face: int, /, *counts: int) -> Any:
        if counts[0] > 1 and is_success(Set(counts[0], face), self.bar):
            return min(self.required_count, state + 1)
        return state


def compute_width_chances(dice: PoolDice, bar: Threshold | None) -> dict[int, Fraction]:
    """Return the chance of each width for the best set that succeeds against `bar`."""
    best_set_chances = _compute_best_set_chances(dice, _normalize_bar(bar), track_heights=False)
    return {width: chance for (width, _), chance in best_set_chances.items() if width}


def compute_success_chance(dice: PoolDice, bar: Threshold | None) -> Fraction:
    return sum(compute_width_chances(dice, bar).values(), Fraction(0))


def compute_later_action_chance(dice: PoolDice, slot: int, bar: Threshold | None) -> Fraction:
    """Return the chance that action `slot` (2 or more) of a round succeeds, with no active defence.

    The best set goes to the first action, and a better set succeeds wherever a worse one does. The
    third action therefore succeeds when three sets would. A Hammer Time die joins the first set, so
    it does not affect the result.
    """
    return _compute_set_count_chance(dice[0], slot, _normalize_bar(bar))


def compute_power_chance(
    game: BGradeState, action: SpellAction | MiracleAction, dice: PoolDice, target_id: int
) -> Fraction | None:
    """Return the chance that a spell or miracle, as the only action, works on `target_id`.

    Return None if an active defence may change which set that target gets.
    """
    bar = compute_threshold(game, action, target_id)
    if target_id == action.target:
        return compute_success_chance(dice, bar)
    slot = list_targets(action).index(target_id) // action.per_set + 1
    return _compute_slot_chance(
        dice,
        slot,
        bar,
        [
            compute_threshold(game, action, aimed_id)
            for aimed_id in list_first_targets(action)[:slot]
        ],
    )


def _compute_slot_chance(
    dice: PoolDice, slot: int, bar: Threshold | None, selection_bars: Sequence[Threshold | None]
) -> Fraction | None:
    """Return the chance that the set in `slot` succeeds against `bar`.

    `selection_bars` are the bars against which the sets up to `slot` were chosen. Return None if
    any bar is guarded by an active defence.
    """
    if any(candidate_bar and candidate_bar.guarded for candidate_bar in (bar, *selection_bars)):
        return None
    return (
        compute_success_chance(dice, bar)
        if slot == 1
        else compute_later_action_chance(dice, slot, bar)
    )


def compute_contest_chances(
    own_dice: PoolDice, opposing_dice: PoolDice
) -> tuple[Fraction, Fraction]:
    """Return the chance that `own_dice` beat `opposing_dice`, and the chance of a tie."""
    own_chances = _compute_best_set_chances(own_dice, None, track_heights=True)
    opposing_chances = _compute_best_set_chances(opposing_dice, None, track_heights=True)
    win_chance = tie_chance = opponent_lower_chance = Fraction(0)
    for best_set in sorted(own_chances | opposing_chances):
        win_chance += own_chances.get(best_set, 0) * opponent_lower_chance
        tie_chance += own_chances.get(best_set, 0) * opposing_chances.get(best_set, Fraction(0))
        opponent_lower_chance += opposing_chances.get(best_set, 0)
    return win_chance, tie_chance


def get_pool_dice(pool: Pool) -> PoolDice:
    capped_pool = pool.clamp_to_limit()
    return capped_pool.rolled_dice_count, capped_pool.has_hammer


def _normalize_bar(bar: Threshold | None) -> Threshold | None:
    """Return an equivalent of `bar` that has no parts, so that equal bars share a cache entry."""
    if bar is None:
        return None
    return Threshold("threat", bar.value + 1 if bar.exceed else bar.value, guarded=bar.guarded)


@cache
def _compute_set_count_chance(
    dice_count: int, required_count: int, bar: Threshold | None
) -> Fraction:
    """Return the chance that `dice_count` dice have at least `required_count` successful sets."""
    if dice_count < 2 * required_count:
        return Fraction(0)
    counts: Die[int] = _SuccessCountEvaluator(required_count, bar).evaluate(d10.pool(dice_count))
    return Fraction(counts.quantity(required_count), counts.denominator())


@cache
def _compute_best_set_chances(
    dice: PoolDice, bar: Threshold | None, *, track_heights: bool
) -> dict[tuple[int, int], Fraction]:
    """Return the chance of each `(width, height)` of the best successful set.

    The height is always 0 unless `track_heights` is set.
    """
    dice_count, has_hammer = dice
    if not dice_count:
        return {(0, 0): Fraction(1)}
    best_sets: Die[Any] = _BestSetEvaluator(has_hammer, bar, track_heights=track_heights).evaluate(
        d10.pool(dice_count)
    )
    return {
        tuple(best_set): Fraction(weight, best_sets.denominator())
        for best_set, weight in best_sets.items()
    }


class BGradeOdds(Odds[BGradeState]):
    def compute_command_chance(self, game: BGradeState, command: Command) -> Fraction | None:
        match command:
            case Declare(actor_id=int(character_id), answer=None):
                return _compute_plan_chance(
                    game, character_id, build_proposed_actions(game, command, character_id)
                )
            case (
                Cast(character_id=character_id, action=typed_action)
                | Pray(character_id=character_id, action=typed_action)
            ):
                action = validate_power_action(game, game.get_character(character_id), typed_action)
                pool = build_action_pool(game, game.get_character(character_id), action)
                return compute_success_chance(
                    get_pool_dice(pool), compute_threshold(game, action, action.target)
                )
            case Check(actor_id=int(character_id), action=check_action, against=None):
                return compute_success_chance(
                    _build_check_dice(game, character_id, check_action),
                    compute_threshold(game, check_action, None),
                )
            case Check(
                actor_id=int(character_id),
                action=check_action,
                against=(opponent_id, opposing_action),
            ):
                return compute_contest_chances(
                    _build_check_dice(game, character_id, check_action),
                    _build_check_dice(game, opponent_id, opposing_action),
                )[0]
            case Treat():
                return compute_success_chance(
                    get_pool_dice(build_treatment_pool(game, command)), None
                )
        return None

    def compute_prior_chance(self, step: Step, causes: Sequence[Step]) -> Fraction | None:
        match event := step.event:
            case Contested() if step.command_event and step.command_event.command.actor_id is None:
                return _compute_group_contest_chance(
                    step.before.game, step.command_event.command, event.character_id
                )
            case Contested():
                own_dice = _find_rolled_dice(event.character_id, causes)
                opposing_dice = _find_rolled_dice(event.against, causes)
                return (
                    compute_contest_chances(own_dice, opposing_dice)[0]
                    if own_dice and opposing_dice
                    else None
                )
            case WoundAssessed():
                dice, bar = _find_rolled_dice(event.by or event.character_id, causes), None
            case Checked():
                dice, bar = _find_rolled_dice(event.character_id, causes), event.threshold
            case PowerEvent(slot=0):
                dice, bar = _find_rolled_dice(event.character_id, causes), event.threshold
                action = find_power_action(step, event)
                if dice and action and event.target and event.target != action.target:
                    return compute_power_chance(step.before.game, action, dice, event.target)
            case Hit() | Missed() | PowerEvent() | Attempted():
                dice = _find_rolled_dice(event.character_id, causes)
                return _compute_move_chance(step.before.game, event, dice) if dice else None
            case _:
                return None
        return compute_success_chance(dice, bar) if dice else None


def _compute_move_chance(game: BGradeState, event: MoveEvent, dice: PoolDice) -> Fraction | None:
    """Return the chance that the move behind `event` succeeds.

    Return None for an extra attack, and for a later action whose set an active defence could
    change.
    """
    moves_by_slot = {
        own_move.slot: own_move
        for own_move in (*game.round.played, *game.round.moves)
        if own_move.character_id == event.character_id
    }
    move = moves_by_slot[event.slot]
    target_id = event.target if isinstance(event, PowerEvent) else move.target
    bar = compute_threshold(game, game.get_action(move), target_id)
    if move.slot == 1 and target_id == move.target:
        return compute_success_chance(dice, bar)
    if move.extra:
        return None
    moves_so_far = (
        own_move
        for own_move in moves_by_slot.values()
        if own_move.slot <= move.slot and own_move.target in game.characters
    )
    selection_bars = [
        compute_threshold(game, game.get_action(earlier_move), earlier_move.target)
        for earlier_move in moves_so_far
    ]
    return _compute_slot_chance(dice, move.slot, bar, selection_bars)


def _compute_group_contest_chance(
    game: BGradeState, command: Check, character_id: int
) -> Fraction | None:
    """Return the chance that `character_id`, as one of a group, wins the contest in `command`.

    The member's own roll is not among the event's causes, so the pools are rebuilt from the sheets.
    """
    if command.against is None:
        return None
    return compute_contest_chances(
        _build_check_dice(game, character_id, command.action),
        _build_check_dice(game, *command.against),
    )[0]


def _compute_plan_chance(
    game: BGradeState, character_id: int, actions: Sequence[Action]
) -> Fraction | None:
    """Return the chance that the first rolled action in `actions` succeeds, if there is one."""
    rolled_actions = [action for action in actions if isinstance(action, RolledAction)]
    pool = build_round_pool(game, game.get_character(character_id), actions)
    if pool is None:
        return None
    return compute_success_chance(
        get_pool_dice(pool),
        compute_threshold(game, rolled_actions[0], list_first_targets(rolled_actions[0])[0]),
    )


def _build_check_dice(game: BGradeState, character_id: int, check_action: CheckAction) -> PoolDice:
    sheet = game.get_character(character_id)
    return get_pool_dice(
        build_action_pool(
            game, sheet, validate_check_action(game, sheet, check_action, lambda _: None)
        )
    )


def _find_rolled_dice(character_id: int, causes: Sequence[Step]) -> PoolDice | None:
    """Return the dice that `character_id` rolled, or None if that roll is not among `causes`."""
    for event in (step.event for step in causes):
        if isinstance(event, Rolled) and event.character == character_id:
            return len(event.faces), any(part.code == "hammer" for part in event.parts)
        if (
            isinstance(event, SetsFound | SetsAssigned)
            and event.character_id == character_id
            and event.parts
        ):
            return 0, False
    return None


ODDS = BGradeOdds()
