"""Passages for death saves, whether they were played or imported."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import CheckObserved
from rollbook.projections.recap.analysis.recoveries import Recovery
from rollbook.projections.recap.document import UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.phrases import (
    fill_template,
    get_name_span,
    spell_count,
    spell_number,
)
from rollbook.projections.recap.selection import scores

_NAME_PATTERN = re.compile(r"death.sav", re.IGNORECASE)
_MAX_SAVES_IN_SERIES = 5
"""Three successes or three failures end a series, so a longer one includes stray rolls."""
_MAX_REVIVAL_DISTANCE = 6
"""The greatest difference in event number between a natural 20 and the revival that it causes."""


class _DeathSave(NamedTuple):
    """`success` is None if the outcome is unknown. `events` starts with the event to cite."""

    events: tuple[int, ...]
    actor: UserText
    success: bool | None
    is_natural_20: bool


def iter_death_save_passages(segment: SessionSegment, *, is_in_fight: bool) -> Iterator[Passage]:
    """Yield a passage for each natural 20, and one for the other saves after each fall.

    A series is positioned at its last save, so that it counts no save in advance.
    """
    falls = [hit for hit in segment.results.hits if hit.is_fall]
    series_by_fall: defaultdict[tuple[UserText, int], list[_DeathSave]] = defaultdict(list)
    for save in _iter_death_saves(segment):
        n = save.events[0]
        fall_event = max(
            (hit.n for hit in falls if hit.target == save.actor and hit.n <= n), default=0
        )
        if save.is_natural_20 and save.success is not False:
            yield _build_natural_20_passage(save, fall_event, segment.recoveries)
        else:
            series_by_fall[save.actor, fall_event].append(save)
    for (actor, fall_event), saves in series_by_fall.items():
        events, n = tuple(n for save in saves for n in save.events), saves[-1].events[0]
        is_first_sign = is_in_fight and fall_event in events
        template = "{} is down, and {}" if is_first_sign else "{} {}"
        score = scores.score_death_saves(
            actor.role, sum(save.success is False for save in saves), is_first_sign=is_first_sign
        )
        # A natural 1 or a hit also counts as a failure, so the rolls alone may not explain a death.
        is_fatal = any(hit.new_status == "dead" and n in hit.event_chain for hit in falls)
        predicate = "fails a final death save" if is_fatal else _describe_series(saves)
        clause = fill_template(template, actor, predicate)
        required_events = (fall_event,) if fall_event else ()
        yield Passage(n, clause, "death-save", score, events, n, required_events=required_events)


def _iter_death_saves(segment: SessionSegment) -> Iterator[_DeathSave]:
    """Yield the death saves that a log or a game records, and natural 20s that are labelled so."""
    attempts = {attempt.n: attempt for attempt in segment.results.attempts}
    for step in segment.steps:
        event, attempt = step.event, attempts.get(step.event.n)
        cause = segment.steps_by_number.get(event.cause)
        is_natural_20 = bool(cause and _is_natural_20(cause.event))
        if isinstance(event, CheckObserved) and event.kind == "death-save" and event.actor:
            yield _DeathSave(
                (event.n,),
                get_name_span(step, event.actor.character_id),
                not event.has_failed if event.outcome else None,
                is_natural_20 or event.outcome == "critical-success",
            )
        elif attempt and _NAME_PATTERN.search(f"{attempt.name.text} {attempt.purpose}"):
            yield _DeathSave((event.n,), attempt.actor, attempt.success, is_natural_20)
    for roll in segment.free_rolls:
        if (
            roll.character
            and _is_natural_20(roll)
            and _NAME_PATTERN.search(roll.intent or roll.label)
        ):
            actor = get_name_span(segment.steps_by_number[roll.n], roll.character)
            yield _DeathSave((roll.n,), actor, True, True)


def _is_natural_20(event: Event) -> bool:
    return isinstance(event, Rolled) and event.faces == (20,) and tuple(event.sides) == (20,)


def _build_natural_20_passage(
    save: _DeathSave, fall_event: int, recoveries: Sequence[Recovery]
) -> Passage:
    """Build the passage for `save`, including the revival that is recorded next to it, if any."""
    n = save.events[0]
    revival_events = [
        revival_event
        for recovery in recoveries
        if recovery.revives and recovery.target == save.actor and not recovery.healer
        if abs(recovery.events[0] - n) <= _MAX_REVIVAL_DISTANCE
        for revival_event in recovery.events
    ]
    suffix = ", and gets back up" if revival_events else ""
    return Passage(
        n,
        fill_template("{} rolls a natural 20 on a death save{}", save.actor, suffix),
        "natural-20",
        scores.NATURAL_20_DEATH_SAVE_SCORES[save.actor.role],
        (*save.events, *revival_events),
        n,
        required_events=(fall_event,) if fall_event else (),
        thread_key=("status", save.actor.page) if revival_events else None,
        actor=save.actor,
    )


def _describe_series(saves: Sequence[_DeathSave]) -> str:
    if len(saves) > _MAX_SAVES_IN_SERIES:
        return "rolls death save after death save"
    if any(save.success is None for save in saves):
        return (
            "rolls a death save"
            if len(saves) == 1
            else f"rolls {spell_count(len(saves), 'death save')}"
        )
    success_count = sum(bool(save.success) for save in saves)
    failure_count = len(saves) - success_count
    if failure_count and success_count:
        passed = spell_count(success_count, "death save")
        return f"passes {passed} and fails {spell_number(failure_count)}"
    amount = "a death save" if len(saves) == 1 else spell_count(len(saves), "death save")
    return f"{'fails' if failure_count else 'passes'} {amount}"
