"""Collects every passage that a recap could include for a segment, in or outside a fight."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rollbook.domain.core.clock import MINUTES_PER_DAY, MINUTES_PER_HOUR
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.state import Character
from rollbook.domain.rules.campaign import RuleSet
from rollbook.domain.rules.characters import (
    Adjusted,
    Change,
    CharacterAdded,
    CharacterChanged,
    Renamed,
    Retired,
)
from rollbook.domain.rules.conditions import ConditionAdded, ConditionEnded
from rollbook.domain.rules.game_time import Rested, TimePassed
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.recap.analysis.results import (
    build_event_clause,
    is_player_character,
    iter_changed_sheets,
)
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.house_rules import build_house_rule_clause
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.ally_defences import iter_reaction_passages
from rollbook.projections.recap.passages.attempts import build_roll_passage, iter_attempt_passages
from rollbook.projections.recap.passages.conditions import iter_condition_passages
from rollbook.projections.recap.passages.damage import iter_hit_passages, iter_recovery_passages
from rollbook.projections.recap.passages.death_saves import iter_death_save_passages
from rollbook.projections.recap.passages.loot import list_loot_passages
from rollbook.projections.recap.passages.observations import iter_observation_passages
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.passages.sheet_changes import describe_advancement, is_reverted_by
from rollbook.projections.recap.phrases import (
    convert_game_text,
    fill_template,
    format_subject_and_verb,
    get_name_span,
    quote_user_text,
    spell_duration,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.view import AnyView

_REST_VERBS = {
    "short": ("takes a short rest", "take a short rest"),
    "meditation": ("meditates", "meditate"),
    "night": ("rests for the night", "rest for the night"),
}
_NIGHT_REST_SCORE = 62
_SCORES_BY_NEWS_KIND = {
    "stunt": scores.STUNT_SCORE,
    "price": scores.FAILURE_PRICE_SCORE,
    "amends": scores.PENANCE_SCORE,
    "effect": scores.EFFECT_SCORE,
}


def collect_passages(segment: SessionSegment, *, is_in_fight: bool) -> list[Passage]:
    steps, results = segment.steps, segment.results
    passages = list(iter_death_save_passages(segment, is_in_fight=is_in_fight))
    save_events = {n for passage in passages for n in passage.event_numbers}
    if segment.view.is_imported:
        passages += iter_observation_passages(segment, is_in_fight=is_in_fight)
    hits = [hit for hit in results.hits if not (hit.is_preparation or hit.n in save_events)]
    if segment.view.is_imported and not is_in_fight:  # Omit the GM's edits of sheets.
        hits = [
            hit
            for hit in hits
            if hit.attacker or not hit.damage or (hit.is_fall and hit.target.role == "hero")
        ]
    recoveries = [
        recovery for recovery in segment.recoveries if recovery.events[0] not in save_events
    ]
    passages += [
        *segment.list_post_and_dispute_passages(),
        *iter_hit_passages(hits, is_in_fight=is_in_fight, is_imported=segment.view.is_imported),
        *iter_recovery_passages(recoveries, segment.find_purpose, is_in_fight=is_in_fight),
        *iter_reaction_passages(segment.view, steps, results),
        *iter_condition_passages(steps),
        *list_loot_passages(segment.view, steps),
        *_iter_departure_passages(steps),
        *_iter_time_passages(steps),
        *(build_roll_passage(roll) for roll in segment.free_rolls if roll.n not in save_events),
    ]
    described_events = {n for passage in passages for n in passage.event_numbers}
    attempts = (attempt for attempt in results.attempts if attempt.n not in described_events)
    if segment.view.is_imported:  # A log is full of attacks that lead to nothing.
        attempts = (attempt for attempt in attempts if not attempt.is_attack)
    passages += iter_attempt_passages(attempts, is_in_fight=is_in_fight)
    passages += _iter_change_passages(
        segment, [step for step in steps if step.event.n not in described_events]
    )
    return passages


def iter_arrival_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield passages for new player characters, except those who also retire in `steps`.

    A new NPC gets no passage, and is first named when it acts.
    """
    retired_ids = {step.event.character_id for step in steps if isinstance(step.event, Retired)}
    steps = [step for step in steps if step.event.n not in retired_ids]
    for is_addition, run in groupby(steps, lambda step: isinstance(step.event, CharacterAdded)):
        added_names = {
            step.event.n: get_name_span(step, step.event.n)
            for step in run
            if is_addition and is_player_character(step, step.event.n)
        }
        if added_names:
            clause = format_subject_and_verb(
                list(added_names.values()), "joins the story", "join the story"
            )
            yield Passage(
                min(added_names), clause, "arrival", scores.HERO_ARRIVAL_SCORE, tuple(added_names)
            )


def _iter_departure_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    event_steps = (step for step in steps if not isinstance(step.event, CommandRecorded))
    for _, run in groupby(event_steps, lambda step: type(step.event)):
        retired_names = {
            step.event.n: get_name_span(step, step.event.character_id)
            for step in run
            if isinstance(step.event, Retired)
            and is_player_character(step, step.event.character_id)
            if step.event.character_id < steps[0].event.n
        }
        if retired_names:
            clause = format_subject_and_verb(
                list(retired_names.values()), "leaves the story", "leave the story"
            )
            yield Passage(
                min(retired_names),
                clause,
                "departure",
                scores.HERO_RETIREMENT_SCORE,
                tuple(retired_names),
            )


def _iter_time_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield one passage for each command that passes time, however many characters rest in it."""
    time_steps = (step for step in steps if isinstance(step.event, TimePassed | Rested))
    for _, command_steps in groupby(
        time_steps, lambda step: step.command_event and step.command_event.n
    ):
        first_step, *rest_steps = command_steps
        rests = [step.event for step in rest_steps if isinstance(step.event, Rested)]
        minutes = first_step.after.game.clock - first_step.before.game.clock
        party = [
            get_name_span(first_step, rest.character_id)
            for rest in rests
            if is_player_character(first_step, rest.character_id)
        ]
        clause: Text
        if len(party) > 2:
            clause = (f"the party {_REST_VERBS[rests[0].kind][0]}",)
        elif party:
            clause = format_subject_and_verb(party, *_REST_VERBS[rests[0].kind])
        else:
            is_one_unit = minutes in (1, MINUTES_PER_HOUR, MINUTES_PER_DAY)
            clause = (f"{spell_duration(minutes)} {'passes' if is_one_unit else 'pass'}",)
        score = 40 if minutes >= MINUTES_PER_DAY else 22 if minutes >= MINUTES_PER_DAY // 3 else 7
        if party and rests[0].kind == "night":
            score = _NIGHT_REST_SCORE
        yield Passage(
            first_step.event.n,
            clause,
            "time",
            score,
            (first_step.event.n, *(rest.n for rest in rests)),
        )


def _iter_change_passages(segment: SessionSegment, steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield passages for the GM's changes and game-specific events, except what a rest restores."""
    view = segment.view
    rest_events = {step.event.n for step in segment.steps if isinstance(step.event, Rested)}
    for step in steps:
        event, n = step.event, step.event.n
        if recap_note := view.find_recap_note(step):
            causes = tuple(cause.event.n for cause in list_causes(step, segment.steps_by_number))
            involves_hero = any(
                is_player_character(step, character_id)
                for character_id in event.character_ids_involved
            )
            score = (
                _SCORES_BY_NEWS_KIND[recap_note.kind]
                if involves_hero or recap_note.kind in ("effect", "stunt")
                else 8
            )
            required_events = causes if recap_note.kind in ("price", "effect") else ()
            thread_key = (
                ("penance", event.character_ids_involved)
                if recap_note.kind in ("price", "amends")
                else None
            )
            yield Passage(
                n,
                convert_game_text(step, recap_note.clause),
                recap_note.kind,
                score,
                (n,),
                purpose=recap_note.player_text,
                required_events=required_events,
                thread_key=thread_key,
            )
        elif change := _describe_gm_change(segment, step):
            yield Passage(
                n,
                change[0],
                "growth" if isinstance(event, CharacterChanged | Renamed) else "change",
                change[1],
                (n,),
            )
        elif (
            event.cause not in rest_events
            and _has_new_ongoing_effect(view, step)
            and n not in segment.annotated_events
        ):
            involves_hero = any(not new_sheet.npc for _, new_sheet in iter_changed_sheets(step))
            score = scores.ONGOING_EFFECT_SCORE if involves_hero else 3
            yield Passage(n, build_event_clause(view, step), "change", score, (n,))


def _describe_gm_change(segment: SessionSegment, step: Step) -> tuple[Text, float] | None:
    """Return the clause and score for a change that the GM made in `step`, or None."""
    match step.event:
        case Adjusted(sheet=sheet, reason=reason):
            clause = fill_template(
                "the GM corrects {}'s sheet ({})",
                get_name_span(step, sheet.id),
                quote_user_text(reason),
            )
            return clause, scores.ADJUSTMENT_SCORE
        case Renamed(character_id=character_id, name=name):
            clause = fill_template(
                "{} goes by {} from now on", get_name_span(step, character_id), UserText(name)
            )
            return clause, scores.RENAME_SCORE
        case RuleSet() as rule if rule.value != rule.was:
            return build_house_rule_clause(rule), scores.HOUSE_RULE_SCORE
        case CharacterChanged(sheet=sheet) as event if not sheet.npc:
            changes = _list_lasting_changes(segment, event)
            old_traits = segment.view.system.get_traits(step.before.game.characters[sheet.id])
            if advancement := describe_advancement(changes, old_traits):
                return fill_template(
                    "{} {}", get_name_span(step, sheet.id), advancement
                ), scores.HERO_ADVANCEMENT_SCORE
    return None


def _has_new_ongoing_effect(view: AnyView, step: Step) -> bool:
    event = step.event
    if type(event) not in view.system.events or isinstance(event, ConditionAdded | ConditionEnded):
        return False
    return has_description(view, step) and any(
        set(view.list_ongoing_effects(step.after.game, new_sheet))
        - set(view.list_ongoing_effects(step.before.game, old_sheet))
        for old_sheet, new_sheet in iter_changed_sheets(step)
    )


def _list_lasting_changes(
    segment: SessionSegment, event: CharacterChanged[Character]
) -> list[Change]:
    """Return the changes of `event` that no later event of `segment` takes back."""
    later_changes = [
        change
        for step in segment.steps
        if isinstance(later := step.event, CharacterChanged)
        and later.n > event.n
        and later.sheet.id == event.sheet.id
        for change in later.changes
    ]
    return [
        change
        for change in event.changes
        if not any(is_reverted_by(change, later_change) for later_change in later_changes)
    ]
