"""Exact probabilities in a freeform campaign, taking the game's bands into account."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb

from icepool import Die

from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.dice import Formula
from rollbook.domain.dice.formula import parse_stored_formula
from rollbook.domain.dice.storage import build_stored_dice
from rollbook.domain.freeform.actions.attacks import Attack, Hit, Missed, prepare_attacks
from rollbook.domain.freeform.actions.contests import Contest, Contested, prepare_contest
from rollbook.domain.freeform.actions.preparation import Use, prepare_use
from rollbook.domain.freeform.checks import Check, Checked, build_check_spec
from rollbook.domain.freeform.definition import Band, Definition
from rollbook.domain.freeform.health.concentration import (
    RollConcentration,
    build_concentration_spec,
)
from rollbook.domain.freeform.health.dying import (
    DeathSaveRolled,
    RollDeathSave,
    build_death_save_spec,
)
from rollbook.domain.freeform.rolls.outcomes import (
    RollOutcome,
    RollSummary,
    determine_outcome,
    get_first_kept_dice,
    is_keep_lowest,
    list_applicable_bands,
    list_kept_faces,
)
from rollbook.domain.freeform.rolls.specs import Goal, RollSpec
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.step import Step
from rollbook.projections.odds.distribution import (
    compute_exact_distribution,
    compute_totals_by_natural,
)
from rollbook.projections.odds.game_odds import Odds


def compute_verdict_chances(
    definition: Definition, formula: Formula, goal: Goal | None, *, attack: bool
) -> dict[RollOutcome, Fraction] | None:
    """Return the chance of each `RollOutcome`, or None if the chances are not exact."""
    summary_chances = _compute_reading_chances(
        formula, list_applicable_bands(definition, goal, is_attack=attack)
    )
    if summary_chances is None:
        return None
    outcome_chances: dict[RollOutcome, Fraction] = {}
    for summary, chance in summary_chances.items():
        outcome = determine_outcome(definition, summary, goal, is_attack=attack)
        outcome_chances[outcome] = outcome_chances.get(outcome, 0) + chance
    return outcome_chances


def compute_success_chance(
    definition: Definition, formula: Formula, goal: Goal | None, *, attack: bool
) -> Fraction | None:
    """Return the chance of success.

    Return None if the chance cannot be computed exactly, or if no possible outcome counts as either
    a success or a failure.
    """
    outcome_chances = compute_verdict_chances(definition, formula, goal, attack=attack)
    if outcome_chances is None or all(outcome.success is None for outcome in outcome_chances):
        return None
    return sum(
        (chance for outcome, chance in outcome_chances.items() if outcome.success), Fraction(0)
    )


def _compute_reading_chances(
    formula: Formula, bands: Sequence[Band]
) -> dict[RollSummary, Fraction] | None:
    """Return the chance of each `RollSummary` of `formula`, in as much detail as `bands` need.

    Return None if the chances cannot be computed exactly.
    """
    if (totals := compute_exact_distribution(formula)) is None or (
        bands and formula.can_roll_extra_dice
    ):
        return None
    if not bands:
        return _map_totals_to_readings(totals, RollSummary(formula, 0, 0, 0))
    dice = build_stored_dice(formula.roll(lambda sides, extra: [1] * len(sides)))
    leading_dice = get_first_kept_dice(dice)
    template = RollSummary(formula, 0, leading_dice.sides, len(list_kept_faces(leading_dice)))
    if formula.has_tens_dice:
        chances = _map_totals_to_readings(totals, template).items()
        return {summary._replace(natural=summary.total): chance for summary, chance in chances}
    counts_top_faces = any(band.top_faces for band in bands) and not is_keep_lowest(formula.text)
    if not (counts_top_faces or (template.kept_count == 1 and any(band.natural for band in bands))):
        return _map_totals_to_readings(totals, template)
    if template.kept_count != 1 or (naturals := compute_totals_by_natural(formula)) is None:
        return None
    summary_chances: dict[RollSummary, Fraction] = {}
    for face, (face_chance, conditional_totals) in naturals.items():
        top_face_chances = (
            _compute_top_face_chances(leading_dice)
            if counts_top_faces and face == leading_dice.sides
            else {0: face_chance}
        )
        for count, chance in top_face_chances.items():
            summary_chances |= _map_totals_to_readings(
                conditional_totals, template._replace(natural=face, top_faces=count), chance
            )
    return summary_chances


def _map_totals_to_readings(
    totals: Die[int], template: RollSummary, scale: Fraction = Fraction(1)
) -> dict[RollSummary, Fraction]:
    """Return a copy of `template` for each of `totals`, with its chance multiplied by `scale`."""
    denominator = totals.denominator()
    return {
        template._replace(total=total): scale * weight / denominator
        for total, weight in totals.items()
    }


def _compute_top_face_chances(dice: Dice) -> dict[int, Fraction]:
    """Return, for each k from 1, the chance that exactly k of `dice` show their highest face."""
    count, sides = len(dice.faces), dice.sides
    weights = {k: comb(count, k) * (sides - 1) ** (count - k) for k in range(1, count + 1)}
    return {k: Fraction(weight, sides**count) for k, weight in weights.items()}


def find_single_spec(game: FreeformState, command: Command) -> RollSpec | None:
    """Return the roll that decides `command`, if exactly one does."""
    match command:
        case Check() if len(command.character_ids) < 2:
            sheet = None if command.actor_id is None else game.get_character(command.actor_id)
            return build_check_spec(game, command, sheet)
        case Attack() if len(attacks := prepare_attacks(game, command)) == 1:
            return attacks[0].hit_spec
        case Use() if len(action_attacks := prepare_use(game, command).attacks) == 1:
            return action_attacks[0].attack.hit_spec
        case RollDeathSave():
            return build_death_save_spec(game, command)
        case RollConcentration():
            return build_concentration_spec(game, command)
    return None


def _compute_contest_chance(formula: Formula, opponent_formula: Formula) -> Fraction | None:
    totals, opponent_totals = map(compute_exact_distribution, (formula, opponent_formula))
    if totals is None or opponent_totals is None:
        return None
    return Fraction((totals > opponent_totals).probability(True))


class FreeformOdds(Odds[FreeformState]):
    def compute_command_chance(self, game: FreeformState, command: Command) -> Fraction | None:
        if isinstance(command, Contest):
            (_, spec), (_, opponent_spec) = prepare_contest(game, command)
            return _compute_contest_chance(spec.formula, opponent_spec.formula)
        if (roll_spec := find_single_spec(game, command)) is None:
            return None
        if roll_spec.goal and game.is_concealed(roll_spec.goal.of):
            return None
        is_attack = isinstance(command, Attack | Use)
        return compute_success_chance(
            game.definition, roll_spec.formula, roll_spec.goal, attack=is_attack
        )

    def compute_prior_chance(self, step: Step, causes: Sequence[Step]) -> Fraction | None:
        event, definition = step.event, step.before.game.definition
        formulas = [cause.event.formula for cause in causes[:2] if isinstance(cause.event, Rolled)]
        if isinstance(event, Contested) and len(formulas) == 2:
            return _compute_contest_chance(*map(parse_stored_formula, reversed(formulas)))
        if not (formulas and isinstance(causes[0].event, Rolled)):
            return None
        if isinstance(event, DeathSaveRolled) and definition.dying:
            goal = Goal(definition.dying.target)
            return _compute_cached_success_chance(definition, formulas[0], goal, False)
        if not isinstance(event, Checked | Hit | Missed):
            return None
        if event.goal and step.before.game.is_concealed(event.goal.of):
            return None
        is_attack = not isinstance(event, Checked)
        return _compute_cached_success_chance(definition, formulas[0], event.goal, is_attack)


@lru_cache(maxsize=512)
def _compute_cached_success_chance(
    definition: Definition, formula: str, goal: Goal | None, is_attack: bool
) -> Fraction | None:
    return compute_success_chance(definition, parse_stored_formula(formula), goal, attack=is_attack)


ODDS = FreeformOdds()
