"""The outcome of a roll: whether it met its goal, and which band it matches."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from msgspec.structs import replace

from rollbook.domain.core.revisions import DEGREES_FOLLOW_THE_GOAL, ONLY_100_FUMBLES
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.freeform.definition import Band, Definition
from rollbook.domain.freeform.rolls.percentile import (
    upgrade_definition,
)
from rollbook.domain.freeform.rolls.specs import Goal
from rollbook.domain.freeform.state import FreeformState


class RollSummary(NamedTuple):
    """The properties of a roll that a band tests. All but `total` describe its first dice term.

    The dice have `sides` sides, and `kept_count` of them are kept. `top_faces` is how many show
    their highest face, or 0 if the lowest are kept. `natural` is the face if only one die is kept.
    """

    formula: Formula
    total: int
    sides: int
    kept_count: int
    natural: int = 0
    top_faces: int = 0


class RollOutcome(NamedTuple):
    """The outcome of a roll. `success` is None if neither a goal nor its band determines it."""

    success: bool | None
    band: Band | None = None


class CheckDice(NamedTuple):
    """The dice of a game's checks.

    `kept_count` is None if every die in a pool of any size counts.
    """

    sides: int
    kept_count: int | None
    keeps_by_rank: bool
    is_success_count: bool

    @classmethod
    def from_definition(cls, definition: Definition) -> Self | None:
        check = f"9{definition.pool}" if definition.pool else definition.check
        if not (match := re.search(r"([0-9]*)d([0-9]+|%)(k[hl]?([0-9]*))?", check)):
            return None
        kept_count = (
            int(match[4] or 1) if match[3] else None if definition.pool else int(match[1] or 1)
        )
        sides = int(match[2].replace("%", "100"))
        return cls(sides, kept_count, bool(match[3]), parse_formula(check).is_success_count)


def summarize_roll(formula: Formula, roll: Rolled) -> RollSummary:
    first_term, total = get_first_kept_dice(roll.dice), roll.total or 0
    kept_faces = list_kept_faces(first_term)
    natural = kept_faces[0] if len(kept_faces) == 1 and not first_term.fate else 0
    if formula.has_tens_dice:
        natural = total
    top_faces = 0 if is_keep_lowest(formula.text) else first_term.faces.count(first_term.sides)
    return RollSummary(formula, total, first_term.sides, len(kept_faces), natural, top_faces)


def get_first_kept_dice(dice: Sequence[Dice]) -> Dice:
    """Return the first term that has a kept die. In `{1d20,1d20}kh1`, one term has none."""
    return next(filter(list_kept_faces, dice), dice[0])


def is_keep_lowest(formula: str) -> bool:
    return re.search(r"[0-9](kl|dh)", formula) is not None


def list_kept_faces(dice: Dice) -> list[int]:
    return [face for index, face in enumerate(dice.faces) if index not in dice.dropped]


def determine_outcome(
    definition: Definition, summary: RollSummary, goal: Goal | None, *, is_attack: bool
) -> RollOutcome:
    is_goal_met = goal.is_met_by(summary.total) if goal else None
    if _uses_check_dice(definition, summary):
        for band in list_applicable_bands(definition, goal, is_attack=is_attack):
            if _matches_band(band, summary, goal):
                return RollOutcome(is_goal_met if band.success is None else band.success, band)
    return RollOutcome(is_goal_met)


def judge_roll(
    decision: Decision[FreeformState], summary: RollSummary, goal: Goal | None, *, is_attack: bool
) -> tuple[RollOutcome, Goal | None]:
    """Return the roll's outcome under its command's revision, and the goal to record."""
    definition = decision.game.definition
    if not decision.uses_old_rule(ONLY_100_FUMBLES):
        definition = upgrade_definition(definition)
    if goal and decision.uses_old_rule(DEGREES_FOLLOW_THE_GOAL):
        goal = replace(goal, skill=None)
    return determine_outcome(definition, summary, goal, is_attack=is_attack), goal


def list_applicable_bands(
    definition: Definition, goal: Goal | None, *, is_attack: bool
) -> list[Band]:
    """Return the bands that can apply to a roll with `goal`.

    With no goal, all of them apply if any is absolute, and otherwise none does. With a goal, the
    bands that are not absolute apply, provided that `goal.under` equals `definition.under`.
    """
    bands = [band for band in definition.bands if is_attack or not band.attacks_only]
    if goal is None:
        return bands if any(band.is_absolute for band in bands) else []
    return [band for band in bands if not band.is_absolute and goal.under == definition.under]


def _uses_check_dice(definition: Definition, summary: RollSummary) -> bool:
    """Return whether the roll uses the dice of the game's checks.

    In a d20 game, `2d20kh1` does and `2d6` does not. A success count does not match a game that
    sums its dice, and a plain die does not match a game that keeps the best of a pool.
    """
    check_dice, formula = CheckDice.from_definition(definition), summary.formula
    return (
        check_dice is not None
        and (summary.sides, formula.is_success_count)
        == (check_dice.sides, check_dice.is_success_count)
        and check_dice.kept_count in (None, summary.kept_count)
        and (formula.keeps_by_rank or not check_dice.keeps_by_rank)
    )


def _matches_band(band: Band, summary: RollSummary, goal: Goal | None) -> bool:
    total = summary.total
    return all(
        (
            band.min_total is None or total >= band.min_total,
            band.max_total is None or total <= band.max_total,
            not band.natural or summary.natural in band.natural,
            summary.top_faces >= band.top_faces,
            band.met is None or (goal is not None and goal.is_met_by(total) == band.met),
            not band.share or (goal is not None and goal.is_within_fraction(total, band.share)),
            not band.goal_below or (goal is not None and goal.number < band.goal_below),
        )
    )
