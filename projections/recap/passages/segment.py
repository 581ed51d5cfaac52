"""A segment of a session, which ensures that starred and annotated events have passages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.rules.game_time import TimePassed
from rollbook.domain.rules.items import ItemGiven, ItemTaken
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.rules.sessions import SessionClosed, SessionStarted
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.rules.threads import ThreadClosed, ThreadOpened
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import Odds
from rollbook.projections.recap.analysis.corrections import (
    CORRECTED,
    RetroactiveChanges,
    correct_results,
)
from rollbook.projections.recap.analysis.falls import annotate_falls, reconcile_imported_falls
from rollbook.projections.recap.analysis.recoveries import find_recoveries
from rollbook.projections.recap.analysis.remedies import find_remedies
from rollbook.projections.recap.analysis.results import (
    Attempt,
    Hit,
    build_event_clause,
    extract_results,
    is_player_character,
)
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.ally_defences import iter_step_in_passages
from rollbook.projections.recap.passages.attempts import (
    build_roll_passage,
    list_rolls_without_outcome,
)
from rollbook.projections.recap.passages.castings import iter_casting_passages
from rollbook.projections.recap.passages.disputes import DisputePassageBuilder
from rollbook.projections.recap.passages.posts import iter_post_passages
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import fill_template, format_subject_and_verb, get_name_span
from rollbook.projections.recap.selection import scores
from rollbook.projections.replay.analysis.stars import Stars, merge_stars, resolve_stars
from rollbook.projections.view import AnyView

_EVENT_TYPES_WITH_OWN_PASSAGES = (
    Noted,
    Posted,
    SceneStarted,
    ItemGiven,
    ItemTaken,
    ThreadOpened,
    ThreadClosed,
)


def _find_off_stage_events(steps: Sequence[Step]) -> set[int]:
    """Return what passing time does to NPCs outside a fight, such as a fallen foe's bleeding."""
    time_commands = {step.command_number for step in steps if isinstance(step.event, TimePassed)}
    return {
        step.event.n
        for step in steps
        if step.command_number in time_commands and step.event.character_ids_involved
        if not any(
            is_player_character(step, character_id) or step.before.game.is_in_fight(character_id)
            for character_id in step.event.character_ids_involved
        )
    }


class SessionSegment:
    """A fight, or the play between two fights or scenes. None of its steps is struck.

    An event's result number is the number of its hit, or else of its attempt, or else its own.

    Attributes:
        steps: The steps, without remedies, which are described with their correction, and without
            off-stage events.
        results: The attempts and hits as they were played.
        corrected_results: The attempts and hits after rulings and corrections.
        stars: The names of the people who starred each result, by result number.
        annotated_events: The purpose of each event with author-written text that no attempt or
            hit includes, by result number.
    """

    def __init__(
        self,
        view: AnyView,
        odds: Odds[Any],
        steps: Sequence[Step],
        stars: Stars,
        subjects: SubjectDescriber,
        retroactive_changes: RetroactiveChanges,
    ) -> None:
        self._subjects = subjects
        self.view, self._remedies = view, find_remedies(steps)
        remedy_events = {step.event.n for remedy in self._remedies.values() for step in remedy}
        omitted_events = remedy_events | _find_off_stage_events(steps).difference(stars)
        self.steps = [step for step in steps if step.event.n not in omitted_events]
        self.steps_by_number = {step.event.n: step for step in self.steps}
        self.results = extract_results(view, odds, self.steps)
        self.recoveries = find_recoveries(view, self.steps, self.results)
        if view.is_imported:
            reconcile_imported_falls(self.steps, self.results.hits, self.recoveries)
        annotate_falls(self.results.hits, self.recoveries)
        self.corrected_results = correct_results(
            view, retroactive_changes, self.results, self.steps_by_number
        )
        self.free_rolls = list_rolls_without_outcome(view, self.steps)
        self._attempts = {attempt.n: attempt for attempt in self.results.attempts}
        self._hits = {hit.n: hit for hit in self.results.hits}
        starred = resolve_stars(view, {step.event.n: step for step in steps}, stars)
        self.stars = merge_stars(
            (self._find_result_number(n), starred_by) for n, starred_by in starred.items()
        )
        self.annotated_events = dict(self._iter_annotated_events())
        step_in_passages = iter_step_in_passages(
            view, self.steps, self.results, self.annotated_events
        )
        casting_passages = iter_casting_passages(self.steps_by_number, self.results)
        self._combined_passages = {
            n: combined
            for combined in (*step_in_passages, *casting_passages)
            for n in combined.event_numbers
        }

    def list_post_and_dispute_passages(self) -> list[Passage]:
        """Return the passages for posts, notes, scene titles, disputes, rulings and corrections."""
        disputes = DisputePassageBuilder(self.view, self.steps, self._remedies, self._subjects)
        return [*iter_post_passages(self.steps, self.stars), *disputes.build_passages()]

    def find_purpose(self, events: Iterable[int]) -> str:
        return next((self.annotated_events[n] for n in events if n in self.annotated_events), "")

    def iter_entrance_passages(self, steps: Iterable[Step]) -> Iterator[Passage]:
        """Yield one passage for each run of hidden characters who are revealed consecutively."""
        event_steps = (step for step in steps if not isinstance(step.event, CommandRecorded))
        for _, run in groupby(event_steps, lambda step: type(step.event)):
            revealed_names = {
                step.event.n: get_name_span(step, step.event.sheet.id)
                for step in run
                if isinstance(step.event, CharacterRevealed)
            }
            if revealed_names:
                clause = format_subject_and_verb(list(revealed_names.values()), "appears", "appear")
                score = scores.get_max_role_score(
                    scores.ENTRANCE_SCORES, list(revealed_names.values())
                )
                yield Passage(min(revealed_names), clause, "entrance", score, tuple(revealed_names))

    def complete_passages(self, passages: Iterable[Passage]) -> list[Passage]:
        """Combine and annotate `passages`, adding any missing starred or annotated events."""
        all_passages = self._combine_passages(passages)
        missing_events = {*self.stars, *self.annotated_events}.difference(
            n for passage in all_passages for n in passage.event_numbers
        )
        steps = (
            self.steps_by_number[n] for n in sorted(missing_events) if n in self.steps_by_number
        )
        all_passages += (
            self._build_fallback_passage(step) for step in steps if has_description(self.view, step)
        )
        return self.annotate_passages(all_passages)

    def annotate_passages(self, passages: Iterable[Passage]) -> list[Passage]:
        """Add correction notes and stars. A star goes to the first passage that has its event."""
        annotated, stars = [], dict(self.stars)
        for passage in map(self._add_correction_note, passages):
            starred_by = tuple(
                dict.fromkeys(name for n in passage.event_numbers for name in stars.pop(n, ()))
            )
            score = scores.MANDATORY_SCORE if starred_by else passage.score
            annotated.append(replace(passage, starred_by=starred_by, score=score))
        return annotated

    def _build_fallback_passage(self, step: Step) -> Passage:
        event, n = step.event, step.event.n
        if isinstance(event, Rolled) and (event.purpose == FREE_PURPOSE or event.origin):
            return build_roll_passage(event)
        if isinstance(event, SessionStarted | SessionClosed):
            verb = "begins" if isinstance(event, SessionStarted) else "ends"
            return Passage(n, (f"the session {verb}",), "event", 0, (n,))
        purpose = self.annotated_events.get(n, event.intent)
        clause = build_event_clause(self.view, step)
        if purpose and hasattr(event, "actions"):
            clause = fill_template(
                "{} has a plan", get_name_span(step, event.character_ids_involved[0])
            )
        score = scores.MINOR_SCORE_THRESHOLD if purpose else scores.STUNT_SCORE
        if hasattr(event, "meter"):
            score = scores.RESOURCE_SCORE
        return Passage(n, clause, "event", score, (n,), n, purpose)

    def _combine_passages(self, passages: Iterable[Passage]) -> list[Passage]:
        """Replace the passages of a step-in or a multi-target spell with its combined passage.

        The combined passage gets the highest of its own score and theirs.
        """
        separate, combined_by_number = [], dict[int, Passage]()
        for passage in passages:
            if passage.event_numbers and (
                combined := self._combined_passages.get(passage.event_numbers[0])
            ):
                score = max(passage.score, combined_by_number.get(combined.n, combined).score)
                combined_by_number[combined.n] = replace(combined, score=score)
            else:
                separate.append(passage)
        return [*separate, *combined_by_number.values()]

    def _add_correction_note(self, passage: Passage) -> Passage:
        correction_notes = self.corrected_results.correction_notes
        result_numbers = [
            n for n in passage.event_numbers if n in self._hits
        ] or passage.event_numbers
        notes = [correction_notes[n] for n in result_numbers if n in correction_notes]
        if not notes and not any(
            n in correction_notes for n in passage.event_numbers if n in self._attempts
        ):
            return passage
        if not isinstance(passage.content, tuple) or passage.kind == "dispute":
            return passage
        is_same_for_all = len(notes) == len(result_numbers) and len(set(notes)) == 1
        note = notes[0] if is_same_for_all else CORRECTED
        annotated = passage.append_text(fill_template(", though that is later {}", note))
        return replace(annotated, is_corrected=True)

    def _find_result_number(self, n: int) -> int:
        """Return the number of the hit or attempt that event `n` led to, or else `n`."""
        step, hits = self.steps_by_number.get(n), self.results.hits
        if step is None:
            return n
        if containing_hit := next((hit for hit in hits if n in hit.events), None):
            return containing_hit.n
        if n in self._attempts:
            return next((hit.n for hit in hits if hit.attempt is self._attempts[n]), n)
        if not (isinstance(step.event, Rolled) or type(step.event) in self.view.system.events):
            return n
        results: list[Hit | Attempt] = [*hits, *self.results.attempts]
        return next((result.n for result in results if n in result.event_chain), n)

    def _iter_annotated_events(self) -> Iterator[tuple[int, str]]:
        """Yield `(number, purpose)` for events with author-written text that no result includes."""
        free_roll_events = {roll.n for roll in self.free_rolls}
        for step in self.steps:
            event = step.event
            if not event.amendable_text or event.n in free_roll_events:
                continue
            is_purpose_used = (
                event.n in self.results.used_purpose_events and event.amendable_text == event.intent
            )
            if not (is_purpose_used or isinstance(event, _EVENT_TYPES_WITH_OWN_PASSAGES)):
                yield self._find_effect_step(step).event.n, event.intent

    def _find_effect_step(self, step: Step) -> Step:
        """Return the effect, such as healing, of a roll that decides no attempt, or else `step`."""
        next_step = self.steps_by_number.get(step.event.n + 1)
        if next_step is None or not isinstance(step.event, Rolled):
            return step
        n = next_step.event.n
        is_effect = next_step.event.cause == step.event.n and not isinstance(
            next_step.event, Rolled
        )
        is_result = n in self._attempts or n in self._hits
        return (
            next_step
            if is_effect and not is_result and has_description(self.view, next_step)
            else step
        )
