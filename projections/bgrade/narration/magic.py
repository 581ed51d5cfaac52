"""Descriptions of spells and miracles, and of the costs of failing them: fatigue and penance."""

from collections.abc import Iterator
from string.templatelib import Template

from rollbook.domain.bgrade.magic import (
    Fatigued,
    FatigueEnded,
    MiracleFailed,
    MiracleLocked,
    MiracleWorked,
    PowerEvent,
    SpellFailed,
    SpellWorked,
)
from rollbook.domain.bgrade.penance import PenanceBegun, PenanceDone, PenanceEvent, PenanceSlept
from rollbook.domain.core.clock import format_clock_time
from rollbook.domain.step import Step
from rollbook.projections.bgrade.narration.attempts import iter_success_rules
from rollbook.projections.bgrade.phrases import explain_set_result
from rollbook.projections.bgrade.powers import find_power_action
from rollbook.projections.text.description import Outcome
from rollbook.projections.text.narrator import (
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


def _iter_power_rules(step: Step, event: PowerEvent) -> Iterator[CitedRule]:
    yield from iter_success_rules(event.set, event.threshold)
    if isinstance(event, SpellWorked | MiracleWorked):
        yield cite_ruling(
            "Its results by width are the campaign's definition: the rulebook's are blank."
        )
    if (action := find_power_action(step, event)) and action.others:
        if action.per_set > 1:
            yield cite_ruling(f"By its definition, one set serves up to {action.per_set} targets.")
        else:
            yield cite_ruling(
                "Each target needs a set of their own, and the first named gets the best."
            )
        yield cite_ruling("It brings fatigue or a penance only if it works on none of its targets.")


def _build_power_outcome(step: Step, event: PowerEvent) -> Outcome:
    return Outcome(
        "spell" if isinstance(event, SpellWorked | SpellFailed) else "miracle",
        event.character_id,
        event.name,
        success=isinstance(event, SpellWorked | MiracleWorked),
        qualifier=build_text(_describe_target(event), step),
        target_id=event.target,
    )


@NARRATOR.register(cites=_iter_power_rules, outcome=_build_power_outcome)
def _describe_power_result(
    step: Step, event: SpellWorked | SpellFailed | MiracleWorked | MiracleFailed
) -> Wording:
    verb = t"works" if isinstance(event, SpellWorked | MiracleWorked) else t"fails"
    return Sentence(
        t"{event.character_id:name}'s {event.name} {verb}{_describe_target(event)}",
        reason=explain_set_result(event.set, event.threshold),
    )


@NARRATOR.register(
    cites=cite_rulebook("Each failed spell costs 1 more die on spells, until a rest.")
)
def _describe_fatigued(step: Step, event: Fatigued) -> Wording:
    penalty = t"-{event.fatigue}d on spells until meditation or a night's rest"
    return Sentence(t"{event.character_id:name} tires", reason=penalty)


@NARRATOR.register(
    cites=cite_ruling("Meditation or a night's rest ends fatigue. A short rest does not.")
)
def _describe_refreshed(step: Step, event: FatigueEnded) -> Wording:
    return t"{event.character_id:name}'s fatigue is gone"


@NARRATOR.register(
    cites=cite_rulebook("A failed miracle cannot be tried again until a penance is done.")
)
def _describe_locked(step: Step, event: MiracleLocked) -> Wording:
    return (
        t"{_get_miracle_name(step, event)} is locked for "
        t"{event.character_id:name} until a penance is done"
    )


@NARRATOR.register(
    cites=(
        cite_rulebook("A penance fits the miracle's Focus."),
        cite_ruling(
            "Up to Focus 3 it is prayer or meditation; to 6, service or a fast; then a quest."
        ),
    )
)
def _describe_penance_begun(step: Step, event: PenanceBegun) -> Wording:
    untimed_terms = {"quest": t"until the GM ends it", "prayer": t"after a night's rest"}
    terms = untimed_terms.get(event.kind) or t"until {format_clock_time(event.due)}"
    if event.kind == "fast":
        terms += t", at Body -1"
    if event.text:
        terms += t": {event.text}"
    miracle = _get_miracle_name(step, event)
    return t"{event.character_id:name} begins a penance for {miracle}, {event.kind} {terms}"


@NARRATOR.register(cites=NoCitation("The `PenanceBegun` event cites the rules."))
def _describe_penance_slept(step: Step, event: PenanceSlept) -> Wording:
    miracle = _get_miracle_name(step, event)
    return t"{event.character_id:name} has slept, and can finish the penance for {miracle}"


@NARRATOR.register(cites=cite_ruling("A penance ends only when its time has passed on the clock."))
def _describe_penance_done(step: Step, event: PenanceDone) -> Wording:
    return (
        t"{event.character_id:name}'s {event.kind} is done, and "
        t"{_get_miracle_name(step, event)} is restored"
    )


def _describe_target(event: PowerEvent) -> Template:
    return t" on {event.target:name}" if event.target else t""


def _get_miracle_name(step: Step, event: MiracleLocked | PenanceEvent) -> str:
    return str(step.before.game.content.miracle[event.miracle].name)
