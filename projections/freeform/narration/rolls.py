"""The descriptions of a game's definition, and of rolls, checks and attacks."""

import re
from collections.abc import Iterator
from string.templatelib import Template

from rollbook.domain.core.revisions import ONLY_100_FUMBLES
from rollbook.domain.core.roll import Rolled
from rollbook.domain.freeform.actions.attacks import Attacked, Hit, Missed
from rollbook.domain.freeform.actions.contests import Contested
from rollbook.domain.freeform.actions.meters import Hurt
from rollbook.domain.freeform.checks import Checked
from rollbook.domain.freeform.define import Defined
from rollbook.domain.freeform.rolls.percentile import upgrade_definition
from rollbook.domain.freeform.rolls.specs import Goal
from rollbook.domain.freeform.sheets.templates import TemplatesDefined
from rollbook.domain.step import Step
from rollbook.projections.freeform.phrases import describe_band, format_key
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.description import Outcome, build_opposed_outcome
from rollbook.projections.text.english import format_count
from rollbook.projections.text.narrator import (
    NO_RULE_APPLIED,
    CitedRule,
    Narrator,
    NoCitation,
    RuleCitation,
    Sentence,
    Wording,
    cite_ruling,
)
from rollbook.projections.text.spans import (
    build_text,
)

NARRATOR = Narrator()

_PURPOSE_PHRASES = {
    "attack": t"to hit",
    "damage": t"for damage",
    "healing": t"to heal",
    "temporary": t"for temporary points",
    "initiative": t"for initiative",
}
_CRITICAL_PHRASES = {
    "double-dice": t"twice the dice of damage",
    "double": t"double damage",
    "maximum": t"the most damage",
}


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_defined(step: Step, event: Defined) -> Wording:
    name = event.definition.name
    return t"The game is defined as {name}" if name else t"The game is defined"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_templates_defined(step: Step, event: TemplatesDefined) -> Wording:
    return t"The GM stores {format_count(len(event.templates), 'template')}"


@NARRATOR.register(cites=NoCitation("The roll's outcome event cites the rule."))
def _describe_rolled(step: Step, event: Rolled) -> Wording:
    """Describe a roll. The formula's labels are omitted, because the breakdown shows them."""
    if not event.roller_name:
        return common.describe_rolled(step, event)
    formula = re.sub(r"\[[^\]]*\]", "", event.formula)
    command = step.command_event and step.command_event.command
    if isinstance(command, Hurt) and event.purpose == "damage" and not command.by:
        roll = t"{formula} for the harm they take"
    elif event.purpose in _PURPOSE_PHRASES:
        roll = t"{formula} {_PURPOSE_PHRASES[event.purpose]}"
    elif event.purpose == "check" and event.label:
        roll = t"{format_key(event.label)} ({formula})"
    else:
        return common.describe_rolled(step, event)
    summary = t"{common.get_roller(event)} rolls {roll}"
    return common.build_roll_sentence(summary, event, lambda part: part.name)


def _iter_outcome_rules(step: Step, event: Checked | Hit | Missed) -> Iterator[CitedRule]:
    if event.goal:
        comparison = "at most" if event.goal.under else "at least"
        yield cite_ruling(f"A roll succeeds when its total is {comparison} the number to reach.")
    definition = step.before.game.definition
    if step.command_event and step.command_event.revision > ONLY_100_FUMBLES.last_revision:
        definition = upgrade_definition(definition)
    for band in definition.bands:
        if band.name == event.band:
            yield RuleCitation("house rule", f"{band.name}: {describe_band(band)}.")


def _build_check_outcome(step: Step, event: Checked) -> Outcome | None:
    if event.character_id is None or event.success is None:
        return None
    name, qualifier = f"{format_key(event.name)} roll" if event.name else "roll", t""
    if (goal := event.goal) and (goal.key, goal.of) != (event.name, event.character_id):
        preposition = t"under" if goal.under else t"against"
        qualifier = t" {preposition} {_describe_goal(step, goal, event.character_id)}"
    return Outcome(
        "check",
        event.character_id,
        name,
        event.success,
        build_text(qualifier, step),
        target_id=goal.of if goal and goal.of != event.character_id else None,
        degree=event.band,
    )


@NARRATOR.register(cites=_iter_outcome_rules, outcome=_build_check_outcome)
def _describe_checked(step: Step, event: Checked) -> Wording:
    subject = t"The roll" if event.character_id is None else t"{event.character_id:name}"
    if event.success is None:
        return t"{subject} gets: {event.band}"
    result = t"succeeds" if event.success else t"fails"
    return Sentence(t"{subject} {result}", reason=_explain_result(step, event, event.character_id))


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_attacked(step: Step, event: Attacked) -> Wording:
    means_text = (
        t" with {format_key(event.means)}" if event.means not in ("", "damage", "hit") else t""
    )
    return t"{event.by:name} attacks {event.target:name}{means_text}"


def _build_attack_outcome(step: Step, event: Hit | Missed) -> Outcome:
    degree = (event.band or "critical hit") if isinstance(event, Hit) and event.critical else ""
    return build_opposed_outcome(
        step, "attack", event.by, event.target, success=isinstance(event, Hit), degree=degree
    )


@NARRATOR.register(cites=_iter_outcome_rules, outcome=_build_attack_outcome)
def _describe_hit_or_missed(step: Step, event: Hit | Missed) -> Wording:
    verb = t"hits" if isinstance(event, Hit) else t"misses"
    reason = _explain_result(step, event, event.target)
    if isinstance(event, Hit) and event.critical:
        reason = t"{reason}, for {_CRITICAL_PHRASES[event.critical]}"
    return Sentence(t"{event.by:name} {verb} {event.target:name}", reason)


def _build_contest_outcome(step: Step, event: Contested) -> Outcome:
    is_tie = event.total == event.opponent_total
    return build_opposed_outcome(
        step, "contest", event.by, event.opponent, success=event.success, is_tiebreak=is_tie
    )


@NARRATOR.register(
    cites=cite_ruling("The higher total wins an opposed roll. A tie changes nothing."),
    outcome=_build_contest_outcome,
)
def _describe_contested(step: Step, event: Contested) -> Wording:
    verb = t"beats" if event.success else t"does not beat"
    return Sentence(
        t"{event.by:name} {verb} {event.opponent:name}",
        t"{event.total} against {event.opponent_total}",
    )


def _explain_result(step: Step, event: Checked | Hit | Missed, subject_id: int | None) -> Template:
    """Explain a result: `17 meets AC 15`, `23 is within spot 60 (hard success)`, `8 (weak hit)`."""
    band, goal = t" ({event.band})" if event.band else t"", event.goal
    if goal is None:
        return t"{event.total}{band}"
    verbs = (t"is over", t"is within") if goal.under else (t"falls short of", t"meets")
    verb = verbs[goal.is_met_by(event.total)]
    return t"{event.total} {verb} {_describe_goal(step, goal, subject_id)}{band}"


def _describe_goal(step: Step, goal: Goal, subject_id: int | None) -> Template:
    owner = t"{goal.of:name}'s " if goal.of not in (None, subject_id) else t""
    if step.before.game.is_concealed(goal.of):
        return t"{owner if goal.of != subject_id else t'their '}{format_key(goal.key)}"
    key = t"{format_key(goal.key)} " if goal.key else t""
    number = t"{goal.number - goal.change}{goal.change:+}" if goal.change else t"{goal.number}"
    skill = t"" if goal.skill is None else t", with a skill of {goal.skill}"
    return t"{owner}{key}{number}{skill}"
