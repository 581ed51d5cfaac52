"""The descriptions of damage, healing, dying and concentration."""

from collections.abc import Iterator, Sequence
from string.templatelib import Template

from rollbook.domain.core.event import Event
from rollbook.domain.freeform.actions.reactions import HitRevised
from rollbook.domain.freeform.concealment import get_health_level
from rollbook.domain.freeform.health.concentration import (
    ConcentrationEnded,
    ConcentrationKept,
    ConcentrationSaveRequired,
)
from rollbook.domain.freeform.health.damage import (
    Damaged,
    DeathSavesChanged,
    GotUp,
    Healed,
    MeterEvent,
    TemporaryPointsSet,
    WentDown,
)
from rollbook.domain.freeform.health.dying import DeathSaveRolled
from rollbook.domain.freeform.values.damage_types import DamagePart, sum_taken
from rollbook.domain.rules.conditions import Died
from rollbook.domain.step import Step
from rollbook.projections.freeform.phrases import describe_dying, format_death_saves, format_key
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.description import DamageDealt, Outcome
from rollbook.projections.text.english import format_count
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    NO_RULE_APPLIED,
    CitedRule,
    Narrator,
    RuleCitation,
    Sentence,
    Wording,
    cite_ruling,
)

NARRATOR = Narrator()

RESISTANCE_RULE = cite_ruling(
    "Immunity cancels a type of damage. Resistance halves it, after any save, and vulnerability "
    "then doubles it. The sum of the types is rounded down."
)
_METER_RULE = cite_ruling("A meter stays between 0 and its most.")
_TEMPORARY_RULE = cite_ruling(
    "Temporary points are lost first. They do not add up: the higher amount counts. A night's rest "
    "ends them."
)
_CONCENTRATION_RULE = cite_ruling(
    "Damage calls for a concentration save against half of it, or the game's minimum. "
    "Concentration ends on a failure, on going down, or on concentrating on something else."
)
_RESPONSE_WORDS = {"resist": "resisted", "immune": "immune", "vulnerable": "vulnerable"}


def _iter_damage_rules(step: Step, event: Damaged) -> Iterator[CitedRule]:
    if any(part.responses for part in event.parts):
        yield RESISTANCE_RULE
    if event.absorbed:
        yield _TEMPORARY_RULE
    yield _METER_RULE


def _find_damage(step: Step, event: Damaged) -> DamageDealt | None:
    """Return the damage that `event` deals, if any.

    Spending a meter that the game's definition does not list, such as spell slots, is not damage.
    """
    if not event.amount or step.before.game.definition.is_resource(event.meter):
        return None
    return DamageDealt(event.by, event.character_id, event.amount, _get_damage_unit(step, event))


@NARRATOR.register(cites=_iter_damage_rules, damage=_find_damage)
def _describe_damaged(step: Step, event: Damaged) -> Wording:
    meter_kind = step.before.game.definition.get_meter_kind(event.meter)
    if not event.amount:
        loss, preposition = t"takes no harm", t"from"
    elif meter_kind.rising or meter_kind.downs:
        loss, preposition = t"takes {event.amount:,} {_get_damage_unit(step, event)}", t"from"
    else:
        loss, preposition = t"loses {event.amount:,} {format_key(event.meter)}", t"to"
    has_source = event.by not in (None, event.character_id)
    source = t" {preposition} {event.by:name}" if has_source else t""
    meter = step.before.game.characters[event.character_id].meters[event.meter]
    is_concealed = step.before.game.is_concealed(event.character_id)
    shows_excess = meter_kind.rising and not is_concealed
    excess = meter.value + event.amount - meter.maximum if shows_excess else 0
    overflow = t", and {excess:,} more than it holds" if excess > 0 else t""
    details = list_part_details(event.parts)
    if event.absorbed and not is_concealed:
        left = step.after.game.characters[event.character_id].temporary
        details.append(f"{event.absorbed:,} to temporary points, {left or 'none'} left")
    summary = t"{event.character_id:name} {loss}{source}{format_new_level(step, event)}{overflow}"
    return Sentence(summary, details=details)


@NARRATOR.register(cites=_METER_RULE)
def _describe_healed(step: Step, event: Healed) -> Wording:
    game = step.before.game
    change = abs(event.value - game.characters[event.character_id].meters[event.meter].value)
    amount = f"{change:,}" if change else "no"
    if event.whole and game.is_concealed(event.character_id):
        amount = "all"  # From 0, the change would be the maximum.
    verb = t"clears" if game.definition.get_meter_kind(event.meter).rising else t"regains"
    healer = t" thanks to {event.by:name}" if event.by not in (None, event.character_id) else t""
    return (
        t"{event.character_id:name} {verb} {amount} {format_key(event.meter)}{healer}"
        t"{format_new_level(step, event)}"
    )


@NARRATOR.register(cites=cite_ruling("A character is down while a meter that downs them is spent."))
def _describe_went_down_or_got_up(step: Step, event: WentDown | GotUp) -> Wording:
    change = t"goes down" if isinstance(event, WentDown) else t"is back up"
    return t"{event.character_id:name} {change}"


def _get_damage_unit(step: Step, event: Damaged) -> str:
    """Return the unit of the damage: `damage`, `sanity damage` or, for a rising meter, `stress`."""
    meter_kind = step.before.game.definition.get_meter_kind(event.meter)
    meter_name = format_key(event.meter)
    return (
        meter_name
        if meter_kind.rising
        else "damage"
        if meter_kind.downs
        else f"{meter_name} damage"
    )


def format_meter_level(step: Step, character_id: int, key: str) -> str:
    """Return the level after `step`: `12/59 HP` or, for a concealed foe, `bloodied` or ""."""
    game = step.after.game
    sheet = game.characters[character_id]
    if game.is_concealed(character_id):
        return (key == game.find_main_meter(sheet) and get_health_level(game, sheet)) or ""
    return f"{sheet.meters[key].value:,}/{sheet.meters[key].maximum:,} {format_key(key)}"


def format_new_level(step: Step, event: MeterEvent | HitRevised) -> Template:
    level = format_meter_level(step, event.character_id, event.meter)
    return t", now {level}" if level else t""


def list_part_details(parts: Sequence[DamagePart]) -> list[str]:
    """Describe each part, such as `9 fire, resisted: 4`. One of several may end in a fraction."""
    details = []
    for part in parts:
        words = [f"{part.amount:,} {format_key(part.type)}".rstrip()]
        words += ["halved"] * (part.divisor.bit_length() - 1)
        words += [_RESPONSE_WORDS[response] for response in part.responses]
        taken = sum_taken(parts) if len(parts) == 1 else float(part.amount_taken)
        details.append(f"{', '.join(words)}: {taken:,.12g}" if words[1:] else words[0])
    return details


@NARRATOR.register(cites=_TEMPORARY_RULE)
def _describe_temporary_points_set(step: Step, event: TemporaryPointsSet) -> Wording:
    subject = t"{event.character_id:name}"
    if not event.value:
        return t"{subject} has no temporary points"
    if step.before.game.is_concealed(event.character_id):
        return t"{subject} has temporary points"
    if event.value > event.amount:
        return t"{subject} keeps {event.value:,} temporary points, rather than {event.amount:,}"
    source = t" thanks to {event.by:name}" if event.by not in (None, event.character_id) else t""
    return t"{subject} has {format_count(event.value, 'temporary point')}{source}"


def _iter_dying_rules(step: Step, event: Event) -> Iterator[CitedRule]:
    if rules := step.before.game.definition.dying:
        yield RuleCitation("house rule", f"Death saves: {describe_dying(rules)}.")


def _build_death_save_outcome(step: Step, event: DeathSaveRolled) -> Outcome:
    return Outcome("check", event.character_id, "death save", event.success)


@NARRATOR.register(cites=_iter_dying_rules, outcome=_build_death_save_outcome)
def _describe_death_save_rolled(step: Step, event: DeathSaveRolled) -> Wording:
    subject = t"{event.character_id:name}"
    if event.revives:
        return t"{subject} makes a death save with a natural {event.natural}"
    if event.saves.stable:
        return t"{subject} makes a death save, and is stable"
    verb = t"makes" if event.success else t"fails"
    return Sentence(t"{subject} {verb} a death save", format_death_saves(event.saves))


@NARRATOR.register(cites=_iter_dying_rules)
def _describe_death_saves_changed(step: Step, event: DeathSavesChanged) -> Wording:
    if event.saves.stable:
        return t"{event.character_id:name} is stable"
    return Sentence(
        t"{event.character_id:name} is hurt while down", format_death_saves(event.saves)
    )


def _iter_death_rules(step: Step, event: Died) -> Iterator[CitedRule]:
    is_declared = event.cause == step.command_number
    return iter([NO_RULE_APPLIED]) if is_declared else _iter_dying_rules(step, event)


@NARRATOR.register(cites=_iter_death_rules)
def _describe_died(step: Step, event: Died) -> Wording:
    rules, sheet = (
        step.before.game.definition.dying,
        step.before.game.characters[event.character_id],
    )
    if rules and event.cause != step.command_number and sheet.death_saves.failures < rules.count:
        return t"{event.character_id:name} dies of massive damage"
    return common.describe_died(step, event)


@NARRATOR.register(cites=_CONCENTRATION_RULE)
def _describe_save_required(step: Step, event: ConcentrationSaveRequired) -> Wording:
    return t"{event.character_id:name} must roll concentration, against DC {event.dc}"


@NARRATOR.register(cites=_CONCENTRATION_RULE)
def _describe_concentration_kept(step: Step, event: ConcentrationKept) -> Wording:
    return t"{event.character_id:name} keeps concentrating"


@NARRATOR.register(cites=_CONCENTRATION_RULE)
def _describe_concentration_ended(step: Step, event: ConcentrationEnded) -> Wording:
    if not event.condition:
        return BOOKKEEPING
    return t"{event.character_id:name}'s concentration on “{event.condition}” ends"
