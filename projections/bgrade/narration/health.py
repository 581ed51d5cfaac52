"""Descriptions of shock, wounds, knockdowns and knockouts, and of recovery from them."""

from collections.abc import Iterator

from rollbook.domain.bgrade.health.damage import (
    Defeated,
    KnockedDown,
    KnockedOut,
    Rallied,
    Shocked,
    Wounded,
)
from rollbook.domain.bgrade.health.recovery import ShockHealed, WoundAssessed, WoundHealed
from rollbook.domain.bgrade.model.house_rules import SHOCK_DEFEAT, WOUND_TRACK
from rollbook.domain.bgrade.rounds.resolution import KnockoutCounted, StoodUp
from rollbook.domain.step import Step
from rollbook.projections.bgrade.phrases import format_title
from rollbook.projections.text.description import DamageDealt, Outcome
from rollbook.projections.text.english import format_count
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    CitedRule,
    Narrator,
    NoCitation,
    Sentence,
    Wording,
    cite_rulebook,
    cite_ruling,
)
from rollbook.projections.text.spans import (
    build_text,
)

NARRATOR = Narrator()

_HEALING = NoCitation("The amount comes from its cause: the GM, a definition or a rest.")


@NARRATOR.register(
    cites=cite_ruling("Shock adds up, and never turns into wounds."),
    damage=lambda step, event: DamageDealt(event.by, event.character_id, event.amount, "shock"),
)
def _describe_shocked(step: Step, event: Shocked) -> Wording:
    return t"{event.character_id:name} takes {event.amount} shock, now {event.shock}"


@NARRATOR.register(cites=_HEALING)
def _describe_shock_healed(step: Step, event: ShockHealed) -> Wording:
    return t"{event.character_id:name} recovers {event.amount} shock, now {event.shock}"


def _iter_defeat_rules(step: Step, event: Defeated) -> Iterator[CitedRule]:
    yield cite_rulebook("Body's worth of shock defeats a character.")
    yield SHOCK_DEFEAT
    if step.before.game.characters[event.character_id].is_fasting:
        yield cite_ruling("A fast takes 1 from Body until it is done.")


@NARRATOR.register(cites=_iter_defeat_rules)
def _describe_defeated(step: Step, event: Defeated) -> Wording:
    verb = t"passes" if event.shock > event.body else t"reaches"
    return t"{event.character_id:name} is defeated: shock {event.shock} {verb} Body {event.body}"


@NARRATOR.register(cites=NoCitation("The `Defeated` event cites the rule."))
def _describe_rallied(step: Step, event: Rallied) -> Wording:
    return t"{event.character_id:name} is no longer defeated"


@NARRATOR.register(
    cites=(cite_rulebook("Each wound is one level down the wound track."), WOUND_TRACK),
    damage=lambda step, event: DamageDealt(event.by, event.character_id, event.amount, "wound"),
)
def _describe_wounded(step: Step, event: Wounded) -> Wording:
    amount_text = format_count(event.amount, "wound")
    return t"{event.character_id:name} takes {amount_text}, now {format_title(event.wound)}"


@NARRATOR.register(cites=_HEALING)
def _describe_wound_healed(step: Step, event: WoundHealed) -> Wording:
    return (
        t"{event.character_id:name} is healed from {format_title(event.was)} "
        t"to {format_title(event.wound)}"
    )


def _build_assessment_outcome(step: Step, event: WoundAssessed) -> Outcome:
    patient_id, success = event.character_id, event.set is not None
    if not event.by:
        return Outcome("check", patient_id, "Vigor roll", success)
    qualifier = build_text(t" for {patient_id:name}", step)
    return Outcome("treatment", event.by, "first aid", success, qualifier, patient_id)


@NARRATOR.register(
    cites=(
        cite_rulebook("How severe a wound was is settled later, by first aid or Vigor."),
        cite_ruling(
            "Width 2 or 3 finds it one level lighter, and 4 or more two. Failure confirms it."
        ),
    ),
    outcome=_build_assessment_outcome,
)
def _describe_assessed(step: Step, event: WoundAssessed) -> Wording:
    patient, wound = t"{event.character_id:name}", format_title(event.wound)
    if event.set is None:
        return Sentence(t"{patient}'s wound is as bad as it seemed", reason=wound)
    summary = t"{patient} proves to be {wound}, not {format_title(event.was)}"
    return Sentence(summary, reason=t"{event.set}")


@NARRATOR.register(
    cites=cite_rulebook("The fallen have -1 die and -1 Threat, and attackers +1 die.")
)
def _describe_knocked_down(step: Step, event: KnockedDown) -> Wording:
    return t"{event.character_id:name} is knocked down"


@NARRATOR.register(cites=cite_ruling("Standing up takes effect when the round ends."))
def _describe_stood(step: Step, event: StoodUp) -> Wording:
    return t"{event.character_id:name} stands up"


@NARRATOR.register(cites=cite_ruling("A knockout costs the rest of this round, and so many more."))
def _describe_knocked_out(step: Step, event: KnockedOut) -> Wording:
    game = step.before.game
    last_round = game.round.rounds_finished + event.rounds
    until = t" through round {last_round}" if game.is_in_fight(event.character_id) else t""
    return t"{event.character_id:name} is knocked out{until}"


@NARRATOR.register(cites=NoCitation("The `KnockedOut` event cites the rule."))
def _describe_knockout_counted(step: Step, event: KnockoutCounted) -> Wording:
    return BOOKKEEPING if event.rounds else t"{event.character_id:name} comes round"
