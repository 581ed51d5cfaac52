"""Builds the JSON of `audit --json`."""

from typing import Any

from msgspec import to_builtins

from rollbook.projections.audit import observed
from rollbook.projections.audit.causality import Causality
from rollbook.projections.audit.chances import (
    compute_outcome_chance,
    compute_total_odds,
    index_attempts,
)
from rollbook.projections.audit.derivation import build_derivation
from rollbook.projections.log import build_event_json
from rollbook.projections.odds.game_odds import Odds
from rollbook.projections.view import AnyView


def build_audit_json(view: AnyView, odds: Odds[Any], causality: Causality) -> dict[str, Any]:
    subject, steps = causality.subject, causality.steps_by_number
    steps_by_proximity = (subject, *causality.effects, *reversed(causality.causes))
    attempts = index_attempts(view, steps.values())
    chances = (
        compute_outcome_chance(odds, attempts[step.event.n])
        for step in steps_by_proximity
        if step.event.n in attempts
    )
    total_odds = compute_total_odds(subject)
    chance = (
        total_odds[1]
        if total_odds
        else next((candidate for candidate in chances if candidate is not None), None)
    )
    if target_odds := next(iter(observed.list_target_odds(causality)), None):
        chance = target_odds.chance if target_odds.is_reached else 1 - target_odds.chance
    observations = observed.list_audited_observations(causality)
    return {
        "event": build_event_json(view, subject),
        "proof": causality.proof,
        "struck": subject.struck is not None,
        "because": [build_event_json(view, step) for step in causality.causes],
        "led_to": [build_event_json(view, step) for step in causality.effects],
        "rerolls": [build_event_json(view, step) for step in causality.attempts],
        "levers": [
            {"lever": kind, **build_event_json(view, step)} for kind, step in causality.levers
        ],
        "rules": [
            {"n": n, **to_builtins(citation)}
            for n in steps
            for citation in view.list_rule_citations(steps[n])
        ],
        "chance": None if chance is None else float(chance),
        "facts": to_builtins(
            [fact for event in observations for fact in observed.list_facts(event)]
        ),
        "links": to_builtins(
            [link for step in steps.values() if (link := observed.find_link(step, steps))]
        ),
        "derivation": to_builtins(build_derivation(subject)),
    }
