"""Computes how likely an audited outcome or total was."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice import parse_formula
from rollbook.domain.dice.formula import parse_stored_formula
from rollbook.domain.dice.storage import evaluate_stored_roll
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.step import Step
from rollbook.projections.actions.grouping import Attempt, group_actions
from rollbook.projections.audit.observed import find_imported_formula
from rollbook.projections.odds.game_odds import Odds
from rollbook.projections.view import AnyView
lazy from rollbook.projections.odds.distribution import compute_tail_chances


def index_attempts(view: AnyView, steps: Iterable[Step]) -> dict[int, Attempt]:
    """Return the attempts in `steps`, by the number of the event that decided each."""
    actions = group_actions(view, steps)
    return {attempt.step.event.n: attempt for action in actions for attempt in action.attempts}


def compute_outcome_chance(odds: Odds[Any], attempt: Attempt) -> Fraction | None:
    """Return the chance of the outcome that `attempt` had, whether success or failure."""
    chance = odds.compute_prior_chance(attempt.step, attempt.causes)
    return chance if chance is None or attempt.outcome.success else 1 - chance


def compute_total_odds(step: Step) -> tuple[str, Fraction] | None:
    """Return a range such as `17 or more` for the total of a roll, and the chance of that range.

    Return None unless the event is a free roll or has a formula, and its odds can be computed.
    """
    roll, command = step.event, step.command_event and step.command_event.command
    if not isinstance(roll, Rolled) or roll.total is None:
        return None
    if evaluate_stored_roll(roll):
        formula = parse_stored_formula(roll.formula)
    elif isinstance(command, Roll) and not roll.formula:
        formula = parse_formula(command.notation)
    elif roll.origin and (imported_formula := find_imported_formula(roll)):
        formula = imported_formula
    else:
        return None
    if not (formula.has_dice and (tail_chances := compute_tail_chances(formula, roll.total))):
        return None
    at_most, at_least = tail_chances
    if at_least <= at_most:
        return f"{roll.total} or more", at_least
    return f"{roll.total} or less", at_most
