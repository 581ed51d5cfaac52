"""Describes an ally who steps in to take an attack, or a reaction that turns one aside."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from rollbook.domain.step import Step
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.recap.analysis.results import Attempt, Hit, Results
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.damage import describe_hit_effect
from rollbook.projections.recap.phrases import (
    fill_template,
    format_name_spans,
    format_purpose,
    format_repetitions,
    get_name_span,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.view import AnyView

_MIN_STEP_INS_IN_SUM = 3


def iter_step_in_passages(
    view: AnyView, steps: Sequence[Step], results: Results, purposes: Mapping[int, str]
) -> Iterator[Passage]:
    """Yield one passage for each step-in in `steps`.

    `purposes` maps event numbers to the purposes that no attempt or hit includes. The ally's
    purpose may be among them.
    """
    for step in steps:
        if (step_in := view.find_step_in(step)) is None:
            continue
        n = step.event.n
        ally, target, attacker = (get_name_span(step, character_id) for character_id in step_in)
        attempts = [attempt for attempt in results.attempts if n in attempt.event_chain]
        attack = next(
            (attempt for attempt in attempts if attempt.actor.page == attacker.page), None
        )
        hits = [hit for hit in results.hits if attack and hit.attempt is attack]
        if attack:
            purpose_phrase = format_purpose(attack.purpose)
            clause = fill_template(
                "{} steps in to defend {} from {}'s attack{}",
                ally,
                target,
                attacker,
                purpose_phrase,
            )
            clause = fill_template("{}, and {}", clause, _describe_step_in_result(attack, hits))
        else:
            clause = fill_template(
                "{} tries to step in for {}, but lacks the strength", ally, target
            )
        command_events = [
            other_step.event.n
            for other_step in steps
            if other_step.command_event is step.command_event
        ]
        annotated_events = [
            event_number for event_number in command_events if event_number in purposes
        ]
        stated_purposes = [purposes[event_number] for event_number in annotated_events]
        stated_purposes += [
            attempt.purpose for attempt in attempts if attempt is not attack and attempt.purpose
        ]
        event_numbers = (
            n,
            *annotated_events,
            *(attempt.n for attempt in attempts),
            *(event_number for hit in hits for event_number in hit.events),
        )
        score = scores.STEP_IN_SCORE if ally.role == "hero" else scores.EFFECT_SCORE
        yield Passage(
            n,
            clause,
            "step-in",
            score,
            event_numbers,
            n,
            stated_purposes[0] if stated_purposes else "",
            actor=ally if attack else None,
        )


def sum_step_ins(
    view: AnyView, steps_by_number: Mapping[int, Step], passages: Sequence[Passage]
) -> Iterator[Passage]:
    """Yield `passages`, and a count for each ally who often steps in.

    A counted step-in becomes routine, unless it is essential, as when the ally falls.
    """
    step_ins: dict[UserText, list[Passage]] = {}
    for passage in passages:
        if passage.kind == "step-in" and passage.actor and not passage.is_corrected:
            step_ins.setdefault(passage.actor, []).append(passage)
    counted_events: set[int] = set()
    for ally, group in step_ins.items():
        if len(group) < _MIN_STEP_INS_IN_SUM:
            continue
        events = sorted(passage.n for passage in group)
        targets = dict.fromkeys(
            get_name_span(steps_by_number[n], step_in[1])
            for n in events
            if (step_in := view.find_step_in(steps_by_number[n]))
        )
        clause = fill_template(
            "{} steps in {} in all to defend {}",
            ally,
            format_repetitions(len(group)),
            format_name_spans(targets),
        )
        score = scores.BEST_MOMENT_SCORE if ally.role == "hero" else scores.EFFECT_SCORE
        routine_events = tuple(
            passage.n for passage in group if passage.score < scores.ESSENTIAL_SCORE
        )
        counted_events.update(routine_events)
        total = Passage(events[-1], clause, "step-ins", score, tuple(events), anchor=events[0])
        yield replace(total, actor=ally, exclusive_events=routine_events)
    for passage in passages:
        is_counted = passage.kind == "step-in" and passage.n in counted_events
        yield replace(passage, score=0) if is_counted else passage


def iter_reaction_passages(
    view: AnyView, steps: Sequence[Step], results: Results
) -> Iterator[Passage]:
    """Yield a passage for each reaction that takes back all the damage of an attack.

    Its events include those of the hit that no longer stands, so that no other passage tells them.
    It scores 0 if another hit of the same multiattack fells the defender anyway.
    """
    hit_events = {n for hit in results.hits for n in hit.events}
    steps_by_number = {step.event.n: step for step in steps}
    for step in steps:
        prevented = view.find_prevented_damage(step)
        damage_step = steps_by_number.get(step.event.cause)
        if not (prevented and damage_step) or damage_step.event.n in hit_events:
            continue
        causes = {cause.event.n for cause in list_causes(damage_step, steps_by_number)}
        attacks = (attempt for attempt in results.attempts if attempt.is_attack)
        if attack := next((attack for attack in attacks if attack.n in causes), None):
            n, defender = step.event.n, get_name_span(step, prevented.target_id)
            other_hits = [
                hit
                for hit in results.hits
                if hit.target == defender and hit.command_number == damage_step.command_number
            ]
            source = "one of {}'s attacks" if other_hits else "{}'s attack"
            template = f"{{}} reacts, and takes no damage from {source}"
            clause = fill_template(template, defender, attack.actor)
            score = 0 if any(hit.is_fall for hit in other_hits) else scores.STUNT_SCORE
            effects = (
                other.event.n for other in steps if other.event.cause in (step.event.cause, n)
            )
            events = (n, attack.n, step.event.cause, *effects)
            yield Passage(n, clause, "reaction", score, events, n, actor=defender)


def _describe_step_in_result(attack: Attempt, hits: Sequence[Hit]) -> Text:
    if not attack.success:
        return ("stops it",)
    return describe_hit_effect(hits[0]) if hits else ("takes the blow unhurt",)
