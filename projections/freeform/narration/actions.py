"""The descriptions of actions, reactions, resources and the effects of conditions."""

from collections.abc import Iterator
from string.templatelib import Template

from rollbook.domain.freeform.actions.reactions import HitRevised, Reacted
from rollbook.domain.freeform.actions.recharge import RechargeRolled
from rollbook.domain.freeform.actions.resources import ResourceRefilled, ResourceSpent
from rollbook.domain.freeform.actions.use import ActionUsed, ConditionIgnored
from rollbook.domain.freeform.turns.order import NextTurn
from rollbook.domain.freeform.values.damage_types import sum_taken
from rollbook.domain.rules.conditions import ConditionAdded
from rollbook.domain.step import Step
from rollbook.projections.freeform.narration.health import (
    RESISTANCE_RULE,
    format_meter_level,
    format_new_level,
    list_part_details,
)
from rollbook.projections.freeform.phrases import format_key, format_resource_amount
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.english import format_condition_as_state, format_count
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    NO_RULE_APPLIED,
    CitedRule,
    Narrator,
    Sentence,
    Wording,
    cite_ruling,
)
from rollbook.projections.text.possessions import format_condition_details, iter_effect_details
from rollbook.projections.text.spans import join_as_list, join_phrases

NARRATOR = Narrator()

_REACTION_RULE = cite_ruling("A reaction judges the latest attack again, with the same dice.")


@NARRATOR.register(cites=cite_ruling("An action does what the character's sheet declares."))
def _describe_action_used(step: Step, event: ActionUsed) -> Wording:
    targets = join_as_list([t"{target_id:name}" for target_id in event.targets])
    aim = t" on {targets}" if event.targets else t""
    level = t", {format_count(event.extra_levels, 'level')} higher" if event.extra_levels else t""
    return t"{event.character_id:name} uses {format_key(event.action)}{aim}{level}"


@NARRATOR.register(cites=cite_ruling("A resource can be spent only while enough of it is left."))
def _describe_resource_spent(step: Step, event: ResourceSpent) -> Wording:
    return (
        t"{event.character_id:name} spends {format_resource_amount(event.amount, event.meter)}"
        t"{format_new_level(step, event)}"
    )


@NARRATOR.register(cites=cite_ruling("A rest or a new turn refills the resources that name it."))
def _describe_resource_refilled(step: Step, event: ResourceRefilled) -> Wording:
    if step.command_event and isinstance(step.command_event.command, NextTurn):
        return BOOKKEEPING
    level = format_meter_level(step, event.character_id, event.meter)
    return t"{event.character_id:name} is back to {level}" if level else BOOKKEEPING


@NARRATOR.register(cites=cite_ruling("A spent resource recharges if a d6 reaches its number."))
def _describe_recharge_rolled(step: Step, event: RechargeRolled) -> Wording:
    verb = t"recharges" if event.total >= event.dc else t"does not recharge"
    return t"{event.character_id:name}'s {format_key(event.meter)} {verb}"


@NARRATOR.register(cites=cite_ruling("An action gives no condition to which its target is immune."))
def _describe_condition_ignored(step: Step, event: ConditionIgnored) -> Wording:
    return t"{event.character_id:name} is immune to “{event.condition}”"


@NARRATOR.register(cites=_REACTION_RULE)
def _describe_reacted(step: Step, event: Reacted) -> Wording:
    means = t" with {format_key(event.action)}" if event.action else t""
    return t"{event.character_id:name} reacts to {event.attacker:name}'s attack{means}"


def _iter_revision_rules(step: Step, event: HitRevised) -> Iterator[CitedRule]:
    yield _REACTION_RULE
    if any(part.responses for part in event.hit.parts):
        yield RESISTANCE_RULE


@NARRATOR.register(cites=_iter_revision_rules)
def _describe_hit_revised(step: Step, event: HitRevised) -> Wording:
    level = format_meter_level(step, event.character_id, event.meter)
    strike, amount = event.hit.strike, sum_taken(event.hit.parts)
    goal = t"the defence" if step.before.game.is_concealed(event.character_id) else strike.goal
    if event.missed:
        return Sentence(
            t"{event.by:name} misses after all, and {event.character_id:name} is back to {level}",
            reason=t"{strike.total} falls short of {goal}",
        )
    if not event.prevented:
        reason = t"" if strike.goal is None else t"{strike.total} meets {goal}"
        summary = t"{event.by:name} still hits {event.character_id:name}"
        return Sentence(summary, "" if strike.goal is None else reason)
    return Sentence(
        t"{event.character_id:name} takes {amount:,} damage instead of "
        t"{amount + event.prevented:,}, now {level}",
        details=list_part_details(event.hit.parts),
    )


def _iter_condition_rules(step: Step, event: ConditionAdded) -> Iterator[CitedRule]:
    if not event.effect:
        yield NO_RULE_APPLIED
        return
    yield cite_ruling("A condition's effects apply while it lasts, and once for all its sources.")


@NARRATOR.register(cites=_iter_condition_rules)
def _describe_condition_added(step: Step, event: ConditionAdded) -> Wording:
    if not (effect := event.effect):
        return common.NARRATOR.get_entry(event).get_wording(step, event)
    terms: list[str | Template] = [*iter_effect_details(effect)]
    if duration := format_condition_details(event.rounds, event.until, ()):
        terms.append(duration)
    if ends := effect.ends:
        terms.append(t"until the {ends.edge} of {ends.character_id:name}'s next turn")
    if effect.concentration:
        terms.append(t"while {effect.by:name} concentrates")
    details = t" ({join_phrases(terms)})" if terms else t""
    return t"{event.character_id:name} is now {format_condition_as_state(event.condition)}{details}"
