"""Describes a spell or a miracle with several targets in one passage, whatever each result is."""

from collections.abc import Iterator, Mapping, Sequence

from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.results import Attempt, Hit, Results
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.damage import describe_hit_effect
from rollbook.projections.recap.phrases import (
    fill_template,
    format_name_spans,
    join_texts,
)


def iter_casting_passages(steps: Mapping[int, Step], results: Results) -> Iterator[Passage]:
    """Yield one passage for each casting with more than one target.

    Each target has a separate attempt. The attempts of one casting share a caster, power and roll.
    """
    attempts_by_casting: dict[tuple[UserText, int, UserText], list[Attempt]] = {}
    for attempt in results.attempts:
        if attempt.is_casting and attempt.target:
            has_roll = attempt.roll_event != attempt.n
            source_event = attempt.roll_event if has_roll else steps[attempt.n].event.cause
            key = attempt.actor, source_event, attempt.name
            attempts_by_casting.setdefault(key, []).append(attempt)
    for attempts in attempts_by_casting.values():
        if len({attempt.target for attempt in attempts}) > 1:
            attempt_events = {attempt.n for attempt in attempts}
            hits = [hit for hit in results.hits if hit.attempt and hit.attempt.n in attempt_events]
            yield _build_casting_passage(attempts, hits)


def _build_casting_passage(attempts: Sequence[Attempt], hits: Sequence[Hit]) -> Passage:
    affected_targets, missed_targets = (
        [attempt.target for attempt in attempts if attempt.target and attempt.success == success]
        for success in (True, False)
    )
    success_phrase: Text = (
        fill_template("works on {}", format_name_spans(affected_targets))
        if affected_targets
        else ()
    )
    failure_phrase: Text = (
        fill_template("fails on {}", format_name_spans(missed_targets)) if missed_targets else ()
    )
    # A round resolves failures first, so position the passage at the first success, if any.
    first_attempt = next((attempt for attempt in attempts if attempt.success), attempts[0])
    clause = fill_template(
        "{}'s {} {}",
        first_attempt.actor,
        first_attempt.name,
        join_texts([success_phrase, failure_phrase], " but "),
    )
    if effects := join_texts(
        (fill_template("{} {}", hit.target, describe_hit_effect(hit)) for hit in hits), "; "
    ):
        clause = fill_template("{}: {}", clause, effects)
    purpose = next((attempt.purpose for attempt in attempts if attempt.purpose), "")
    event_numbers = (*(attempt.n for attempt in attempts), *(n for hit in hits for n in hit.events))
    return Passage(
        first_attempt.n,
        clause,
        "casting",
        0,
        event_numbers,
        first_attempt.roll_event,
        purpose,
        actor=first_attempt.actor if affected_targets else None,
    )
