"""The descriptions of the events that an import stores besides its rolls.

Each description depends only on its event, and so is the same in the log and in an imported fight.
"""

from string.templatelib import Template

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.participant import Participant
from rollbook.domain.imported.revisions import CharacterMerged, ImportWithdrawn
from rollbook.domain.step import Step
from rollbook.projections.text.narrator import (
    NO_RULE_APPLIED,
    Narrator,
    NoCitation,
    Sentence,
    Wording,
)
from rollbook.projections.text.spans import CharacterName, Phrase, join_as_list

NARRATOR = Narrator()

OBSERVED = NoCitation("Another program recorded the event, and no rule was applied to it.")

_ATTACK_VERBS = {
    "": t"attacks",
    "critical-success": t"critically hits",
    "success": t"hits",
    "failure": t"misses",
    "critical-failure": t"misses",
}
_CHECK_VERBS = {
    "": t"attempts",
    "critical-success": t"critically succeeds on",
    "success": t"succeeds on",
    "failure": t"fails",
    "critical-failure": t"critically fails",
}
_CHECK_NOUNS = {"check": t"a check", "save": t"a saving throw", "death-save": t"a death save"}


def get_name(participant: Participant | None) -> Phrase:
    """Return the name of `participant`, which refers to their character if they have an id."""
    if participant is None:
        return t"Someone"
    if participant.character_id:
        return CharacterName(participant.character_id, participant.name)
    return participant.name


def _format_targets(event: observed.Observation, preposition: Template) -> Template:
    names = [get_name(target) for target in event.targets]
    return t"{preposition} {join_as_list(names)}" if names else t""


def _format_action(event: observed.Observation, preposition: Template) -> Template:
    return t" {preposition} {event.action}" if event.action else t""


def _format_comparison(event: observed.AttemptObservation) -> Phrase:
    if event.total is None:
        return ""
    against = t"" if event.target_number is None else t" against {event.target_number}"
    return t"{event.total}{against}"


def _format_damage(event: observed.DamageObserved | observed.DamageRollObserved) -> Template:
    types = t" {join_as_list(event.damage_types)}" if event.damage_types else t""
    return t"{event.amount}{types} damage"


def _format_health(event: observed.HitPointObservation) -> Template:
    """Format the state that `event` leaves its target in, such as `0/40 HP and down`."""
    maximum = t"/{event.maximum}" if event.maximum else t""
    parts = [
        t"at {event.after}{maximum} HP" if event.after is not None else "",
        t"{event.temporary_after} temporary HP" if event.temporary_after else "",
        event.condition or (event.status if event.status != "up" or event.after is None else ""),
    ]
    return join_as_list([part for part in parts if part])


def _format_result(event: observed.HitPointChange) -> Template:
    has_health = event.after is not None or event.condition or event.status in ("down", "dead")
    return t", and is {_format_health(event)}" if has_health else t""


@NARRATOR.register(cites=OBSERVED)
def _describe_fight_start(step: Step, event: observed.FightStartObserved) -> Wording:
    title = t", {event.title}," if event.title else t""
    return t"Imported fight {event.number}{title} begins"


@NARRATOR.register(cites=OBSERVED)
def _describe_fight_end(step: Step, event: observed.FightEndObserved) -> Wording:
    return t"Imported fight {event.number} ends"


@NARRATOR.register(cites=OBSERVED)
def _describe_initiative(step: Step, event: observed.InitiativeObserved) -> Wording:
    if event.total is None:
        return t"{get_name(event.actor)} rolls initiative"
    return t"{get_name(event.actor)} has initiative {event.total}"


@NARRATOR.register(cites=OBSERVED)
def _describe_round(step: Step, event: observed.RoundObserved) -> Wording:
    return t"Round {event.number} begins"


@NARRATOR.register(cites=OBSERVED)
def _describe_turn(step: Step, event: observed.TurnObserved) -> Wording:
    return t"{get_name(event.actor)}'s turn"


@NARRATOR.register(cites=OBSERVED)
def describe_attack(step: Step, event: observed.AttackObserved) -> Wording:
    verb, targets = _ATTACK_VERBS[event.outcome], _format_targets(event, t"")
    return Sentence(
        t"{get_name(event.actor)} {verb}{targets}{_format_action(event, t'with')}",
        reason=_format_comparison(event),
    )


@NARRATOR.register(cites=OBSERVED)
def describe_check(step: Step, event: observed.CheckObserved) -> Wording:
    ability = t" ({event.action})" if event.action and event.kind != "death-save" else t""
    verb, noun = _CHECK_VERBS[event.outcome], _CHECK_NOUNS[event.kind]
    return Sentence(
        t"{get_name(event.actor)} {verb} {noun}{ability}",
        reason=_format_comparison(event),
    )


@NARRATOR.register(cites=OBSERVED)
def _describe_damage_roll(step: Step, event: observed.DamageRollObserved) -> Wording:
    amount = t"{event.amount} healing" if event.is_healing else _format_damage(event)
    targets = _format_targets(event, t" for" if event.is_healing else t" against")
    return t"{get_name(event.actor)} rolls {amount}{targets}{_format_action(event, t'with')}"


def _format_source(event: observed.HitPointChange) -> Template:
    if event.actor is None:
        return _format_action(event, t"from")
    action = t"'s {event.action}" if event.action else t""
    return t" from {get_name(event.actor)}{action}"


@NARRATOR.register(cites=OBSERVED)
def describe_damage(step: Step, event: observed.DamageObserved) -> Wording:
    damage = t"{_format_damage(event)}{_format_source(event)}"
    return t"{get_name(event.target)} takes {damage}{_format_result(event)}"


@NARRATOR.register(cites=OBSERVED)
def _describe_healing(step: Step, event: observed.HealingObserved) -> Wording:
    healing = t"{event.amount} HP{_format_source(event)}"
    return t"{get_name(event.target)} is healed for {healing}{_format_result(event)}"


@NARRATOR.register(cites=OBSERVED)
def _describe_health(step: Step, event: observed.HealthObserved) -> Wording:
    if event.after is None and not (event.temporary_after or event.condition or event.status):
        return t"{get_name(event.target)}'s health is noted"
    return t"{get_name(event.target)} is {_format_health(event)}"


@NARRATOR.register(cites=OBSERVED)
def _describe_spell(step: Step, event: observed.SpellObserved) -> Wording:
    level = t" at level {event.level}" if event.level else t""
    spell = event.action or t"a spell"
    verb = t"uses" if event.is_feature else t"casts"
    return t"{get_name(event.actor)} {verb} {spell}{level}{_format_targets(event, t' on')}"


@NARRATOR.register(cites=OBSERVED)
def _describe_rest(step: Step, event: observed.RestObserved) -> Wording:
    rest = {"": t"rests", "short": t"takes a short rest", "long": t"takes a long rest"}[event.kind]
    return t"{get_name(event.actor) if event.actor else t'The party'} {rest}"


@NARRATOR.register(cites=OBSERVED)
def _describe_scene(step: Step, event: observed.SceneObserved) -> Wording:
    return t"Scene: {event.title}"


@NARRATOR.register(cites=OBSERVED)
def _describe_post(step: Step, event: observed.PostObserved) -> Wording:
    return t"{get_name(event.actor) if event.actor else t'Narration'}: {event.text}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_import_withdrawn(step: Step, event: ImportWithdrawn) -> Wording:
    return t"The import of events {event.first:event} to {event.last:event} is withdrawn"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_character_merged(step: Step, event: CharacterMerged) -> Wording:
    return t"{event.merged.name} is merged into {event.into.name}"
