"""What an audit says of imported events: the facts, which of them are stated, and the odds."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from string.templatelib import Template
from typing import Literal

from msgspec import Struct

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice import parse_formula
from rollbook.domain.dice.formula import Formula
from rollbook.domain.dice.storage import (
    build_stored_dice,
    evaluate_stored_roll,
    evaluate_with_faces,
)
from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import AttemptObservation, Observation
from rollbook.domain.step import Step
from rollbook.projections.audit.causality import Causality
from rollbook.projections.odds.game_odds import format_frequency, list_causes
from rollbook.projections.text.spans import join_as_list
lazy from rollbook.projections.odds.distribution import estimate_distribution

FactName = Literal["actor", "action", "target", "number_to_beat", "outcome"]
FactBasis = Literal["stated", "inferred", "unknown"]


class Fact(Struct, frozen=True):
    """One `value` of observation `n`. `value` is None if `basis` is `unknown`."""

    n: int
    name: FactName
    value: str | int | None
    basis: FactBasis


class Link(Struct, frozen=True):
    """Observation `n` resulted from observation `cause`."""

    n: int
    cause: int
    basis: FactBasis


class TargetOdds(Struct, frozen=True):
    """A roll's `chance` of totalling at least `target_number`, and whether the roll did."""

    target_number: int
    chance: Fraction
    is_reached: bool


def list_audited_observations(causality: Causality) -> list[Observation]:
    """Return the audited event if it is an observation, or else the observations of its roll."""
    subject = causality.subject.event
    if isinstance(subject, Observation):
        return [subject]
    key = subject.origin.key if isinstance(subject, Rolled) and subject.origin else None
    effects = (step.event for step in causality.effects)
    return [event for event in effects if isinstance(event, Observation) and key in event.roll_keys]


def list_facts(event: Observation) -> list[Fact]:
    """Return the facts that apply to the type of `event`."""
    targets = ", ".join(target.name for target in event.targets) or None
    values: dict[FactName, str | int | None] = {}
    if isinstance(event, observed.HitPointChange):
        values = {"actor": event.actor.name if event.actor else None, "target": targets}
    elif isinstance(event, observed.HealthObserved):
        values = {"target": targets}
    elif isinstance(event, observed.CheckObserved):
        values = {"action": event.action or event.kind.replace("-", " ")}
    elif isinstance(event, observed.AttackObserved | observed.DamageRollObserved):
        values = {"action": event.action or None, "target": targets}
    if isinstance(event, AttemptObservation):
        outcome = event.outcome.replace("-", " ") or None
        values |= {"number_to_beat": event.target_number, "outcome": outcome}
    inferred_names = {field.removesuffix("s") for field in event.inferred}
    return [
        Fact(
            event.n,
            name,
            value,
            "unknown" if value is None else "inferred" if name in inferred_names else "stated",
        )
        for name, value in values.items()
    ]


def find_link(step: Step, steps_by_number: Mapping[int, Step]) -> Link | None:
    """Return the link from the observation of `step` to the nearest one that caused it, if any."""
    event = step.event
    if not isinstance(event, Observation):
        return None
    causes = (cause.event for cause in list_causes(step, steps_by_number))
    cause = next((cause for cause in causes if isinstance(cause, Observation)), None)
    if cause is None:
        return None
    return Link(event.n, cause.n, "inferred" if "cause" in event.inferred else "stated")


def list_target_odds(causality: Causality) -> list[TargetOdds]:
    """Return the odds for each audited attempt that has a number to beat and a single roll."""
    events = (step.event for step in causality.steps_by_number.values())
    rolls = {roll.origin.key: roll for roll in events if isinstance(roll, Rolled) and roll.origin}
    odds = []
    for attempt in list_audited_observations(causality):
        if not isinstance(attempt, AttemptObservation) or attempt.target_number is None:
            continue
        roll = rolls.get(attempt.roll_keys[0]) if len(attempt.roll_keys) == 1 else None
        if roll is None or roll.total is None or attempt.total not in (None, roll.total):
            continue
        formula = find_imported_formula(roll)
        if distribution := formula and estimate_distribution(formula):
            chance = distribution.totals.probability(">=", attempt.target_number)
            is_reached = roll.total >= attempt.target_number
            odds.append(TargetOdds(attempt.target_number, chance, is_reached))
    return odds


def find_imported_formula(roll: Rolled) -> Formula | None:
    """Return a formula that gives the total of `roll` from its faces, or None if none is known.

    Where the source has no notation, the dice are taken as a plain sum, unless some were dropped.
    """
    notation = roll.formula if evaluate_stored_roll(roll) else roll.origin and roll.origin.formula
    if not notation and roll.total is not None and roll.dice:
        if any(dice.dropped or dice.fate or dice.tens for dice in roll.dice):
            return None
        terms = (
            f"{'-' if dice.minus else '+'}{len(dice.faces)}d{dice.sides}" for dice in roll.dice
        )
        modifier = sum(part.value for part in roll.parts if part.code == "modifier")
        notation = f"{modifier}{''.join(terms)}"
    with suppress(Refused, ArithmeticError, ValueError):
        formula = parse_formula(notation or "")
        result = evaluate_with_faces(formula.text, roll.faces)
        sides = tuple(dice.sides for dice in build_stored_dice(result) for _ in dice.faces)
        if (result.total, sides) == (roll.total, roll.sides):
            return formula
    return None


def iter_fact_remarks(causality: Causality) -> Iterator[Template]:
    """Yield the remarks on the facts of the audited event, if it is imported."""
    for event in list_audited_observations(causality):
        facts = list_facts(event)
        if stated := _format_facts(facts, "stated"):
            yield t"The source states {stated}."
        if inferred := _format_facts(facts, "inferred"):
            yield t"Rollbook inferred {inferred}."
        if unknown := [t"the {_get_noun(fact)}" for fact in facts if fact.basis == "unknown"]:
            yield t"Unknown: {join_as_list(unknown)}."
        if "at" in event.inferred:
            yield t"Rollbook inferred this from the events around it."
        if "after" in event.inferred:
            yield t"Rollbook inferred the fall to 0 hit points, which the source does not state."
    if causality.is_reverted:
        yield t"Rollbook inferred from later events that this was reverted, so no recap counts it."


def describe_target_odds(odds: TargetOdds) -> Template:
    return t"Odds: these dice total {odds.target_number} or more {format_frequency(odds.chance)}."


def describe_link(link: Link) -> Template:
    effect = t"{link.cause:event} led to {link.n:event}"
    if link.basis == "stated":
        return t"The source states that {effect}."
    return t"Rollbook inferred that {effect}: it is the only match."


def _format_facts(facts: list[Fact], basis: FactBasis) -> Template | None:
    phrases = [t"the {_get_noun(fact)} ({fact.value})" for fact in facts if fact.basis == basis]
    return t"{join_as_list(phrases)}" if phrases else None


def _get_noun(fact: Fact) -> str:
    return fact.name.replace("_", " ")
