"""Passages for conditions: who has one, for how long, and when it ends."""

from collections.abc import Iterator, Sequence

from rollbook.domain.rules.conditions import ConditionAdded, ConditionEnded
from rollbook.domain.step import Step
from rollbook.projections.recap.document import UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    fill_template,
    format_subject_and_verb,
    get_name_span,
    spell_count,
    spell_duration,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.text.english import format_condition_as_state

_ROUTINE_CONDITIONS = ("prone", "shield", "surprised", "dodging")
_TEMPORARY_SCORE_FACTOR = 0.5
"""The score of a condition that expires, relative to that of one with no duration."""


def iter_condition_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield one passage for each condition that a command adds or ends.

    The passage covers all the characters whom the command affects.

    The passage for an end requires the passage for the start. If the start is not in `steps`, the
    passage for the end says that the character had the condition.
    """
    groups: dict[tuple[int, str, str | None], list[tuple[Step, int]]] = {}
    for step in steps:
        event = step.event
        if isinstance(event, ConditionAdded):
            key = step.command_number, event.condition, _describe_duration(step, event)
            groups.setdefault(key, []).append((step, event.character_id))
        elif (
            isinstance(event, ConditionEnded)
            and not step.before.game.characters[event.character_id].dead
        ):
            groups.setdefault((step.command_number, event.condition, None), []).append(
                (step, event.character_id)
            )
    start_events: dict[tuple[int, str], int] = {}
    for (_, condition, duration), group in groups.items():
        characters = [get_name_span(*member) for member in group]
        events = tuple(step.event.n for step, _ in group)
        subject = format_subject_and_verb(characters, "is", "are")
        condition_text = UserText(format_condition_as_state(condition))
        score = scores.get_max_role_score(scores.CONDITION_SCORES, characters)
        if condition in _ROUTINE_CONDITIONS:
            score = min(score, scores.ONGOING_EFFECT_SCORE)
        if all(_lasts_one_turn(*member, condition) for member in group):
            score = min(score, scores.LOW_SCORE_THRESHOLD - 1)
        thread_key = (condition, characters[0])
        if duration is not None:
            start_events |= {
                (character_id, condition): step.event.n for step, character_id in group
            }
            if duration:
                clause = fill_template("{} {} for {}", subject, condition_text, duration)
                yield Passage(
                    events[0], clause, "condition", score * _TEMPORARY_SCORE_FACTOR, events
                )
            else:
                clause = fill_template("{} now {}", subject, condition_text)
                yield Passage(events[0], clause, "condition", score, events, thread_key=thread_key)
            continue
        required_events = tuple(
            start_events[character_id, condition]
            for _, character_id in group
            if (character_id, condition) in start_events
        )
        clause = fill_template("{} no longer {}", subject, condition_text)
        if len(required_events) < len(group):
            perfect_subject = format_subject_and_verb(characters, "has", "have")
            verb = "is" if len(characters) == 1 else "are"
            clause = fill_template(
                "{} been {}, but no longer {}", perfect_subject, condition_text, verb
            )
        was_temporary = any(_find_temporary_condition_start(step) for step, _ in group)
        score *= 0.3 if was_temporary else 0.8
        yield Passage(
            events[0],
            clause,
            "condition",
            score,
            events,
            required_events=required_events,
            thread_key=thread_key,
        )


def _lasts_one_turn(step: Step, character_id: int, condition: str) -> bool:
    """Return whether `condition`, which `step` adds or ends, expires at the edge of a turn."""
    game = step.after.game if isinstance(step.event, ConditionAdded) else step.before.game
    sources = game.characters[character_id].list_sources(condition)
    return any(source.effect and source.effect.ends and source.rounds <= 1 for source in sources)


def _describe_duration(step: Step, event: ConditionAdded) -> str:
    if event.rounds:
        return spell_count(event.rounds, "round")
    return "" if event.until is None else spell_duration(event.until - step.before.game.clock)


def _find_temporary_condition_start(step: Step) -> int:
    """Return the event that added the condition that `step` ends, or 0 if it had no duration.

    The condition need not have expired: the GM may have ended it early.
    """
    event = step.event
    assert isinstance(event, ConditionEnded)
    duration = step.before.game.characters[event.character_id].combine_sources(event.condition)
    return duration.n if duration and (duration.rounds or duration.until is not None) else 0
