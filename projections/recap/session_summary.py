"""Splits a session at its fights and scenes, and records the facts of the whole session."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState
from rollbook.domain.rules.corrections import Corrected, Ruled, Undone
from rollbook.domain.rules.fights import FightEnded, FightStarted
from rollbook.domain.rules.imports import CharacterMet
from rollbook.domain.rules.sessions import Mixed, SessionClosed, SessionStarted
from rollbook.domain.rules.story import SceneStarted
from rollbook.domain.step import Proof, Step
from rollbook.projections.log import has_description
from rollbook.projections.recap.analysis.corrections import (
    RetroactiveChanges,
    compute_retroactive_changes,
)
from rollbook.projections.recap.analysis.remedies import find_remedies
from rollbook.projections.recap.analysis.results import (
    is_story_step,
    iter_changed_sheets,
)
from rollbook.projections.recap.parts import PartKey, PlaySummary
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.free_rolls import FreeRollStatistics
from rollbook.projections.recap.passages.loot import list_loot_passages
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import (
    format_game_time_range,
    format_time_range,
)
from rollbook.projections.replay.analysis.stars import Stars
from rollbook.projections.replay.analysis.visibility import (
    get_visible_step,
    is_hidden_character_step,
)
from rollbook.projections.threads import Thread
from rollbook.projections.view import AnyView


class Timestamp(Struct, frozen=True):
    """A point in both real time and game time."""

    real_time: datetime
    game_time: int

    def format_range_to(self, end: Timestamp) -> str:
        return (
            f"{format_time_range(self.real_time, end.real_time)} · "
            f"{format_game_time_range(self.game_time, end.game_time)}"
        )


class SessionSummary(PlaySummary):
    """The analysis of one session, including everything since the previous session ended.

    Secret events are included only if `gm` is true.

    Attributes:
        open_threads: The threads that are open when the session ends. The caller sets them.
        later_corrected_ids: The characters whose sheets a correction in a later session changed.
        overturned_events: The events that were overturned, corrected or cancelled.
    """

    start_event: SessionStarted
    start: Timestamp
    end: Timestamp
    state: AnyState
    """The state after the last step."""

    def __init__(self, view: AnyView, steps: Iterable[Step], stars: Stars, *, gm: bool) -> None:
        super().__init__(view, stars, gm=gm)
        self.open_threads: Sequence[Thread] = ()
        self.later_corrected_ids: set[int] = set()
        self.close_event: SessionClosed | None = None
        self.proof_counts: Counter[Proof] = Counter()
        self.mixed_words: list[tuple[str, str]] = []
        self.undo_events: list[int] = []
        self.overturned_events: set[int] = set()
        self._struck_events: set[int] = set()
        self._keyed_steps = list(self._iter_keyed_steps(view.apply_amendments(steps)))
        self.steps = [step for _, step in self._keyed_steps]
        self._rulings = [step.event for step in self.steps if isinstance(step.event, Ruled)]
        self.subjects = SubjectDescriber(view, self.steps, self._struck_events)
        self._build_parts(compute_retroactive_changes(view, self.steps))
        self.disputes = self.state.record.disputes
        self.postscript: list[Passage] = []
        self.steps_with_remedies = self.steps

    def add_postscript(
        self, steps_between: Sequence[Step], later_steps: Sequence[Step], stars: Stars
    ) -> None:
        """Add the rulings, corrections and loot in `steps_between` this session and the next.

        `later_steps` are corrections to this session that were made after the next began. They are
        described too, but do not change the "Still open" section.
        """
        steps_between = self._filter_visible_steps(steps_between)
        later_steps = self._filter_visible_steps(later_steps)
        for step in steps_between:
            self.disputes = step.after.record.disputes
            self.overturned_events.update(_list_overturned_events(step))
        remedy_steps = [step for remedy in find_remedies(steps_between).values() for step in remedy]
        self.steps_with_remedies = [*self.steps, *remedy_steps]
        for step in remedy_steps:
            for _, sheet in iter_changed_sheets(step):
                self.state = replace(self.state, game=self.state.game.with_sheet(sheet))
        self.later_corrected_ids = {
            sheet.id for step in later_steps for _, sheet in iter_changed_sheets(step)
        }
        postscript_steps = [*steps_between, *later_steps]
        self._rulings += (step.event for step in postscript_steps if isinstance(step.event, Ruled))
        if any(isinstance(step.event, Ruled | Corrected) for step in postscript_steps):
            self._build_parts(compute_retroactive_changes(self.view, self.steps, postscript_steps))
        self.subjects = SubjectDescriber(
            self.view, [*self.steps, *postscript_steps], self._struck_events
        )
        segment = SessionSegment(
            self.view, self._odds, postscript_steps, stars, self.subjects, RetroactiveChanges()
        )
        self.postscript = segment.annotate_passages(
            [
                *segment.list_post_and_dispute_passages(),
                *list_loot_passages(self.view, segment.steps),
            ]
        )

    @property
    def is_first_session(self) -> bool:
        return self.start_event.number == 1

    @property
    def has_only_free_rolls(self) -> bool:
        return len(self._free_rolls) == sum(self.proof_counts.values())

    def compute_free_roll_statistics(self) -> FreeRollStatistics:
        statistics = FreeRollStatistics()
        for roll in self._free_rolls:
            statistics.add_roll(roll, can_be_rarest=roll.n not in self.overturned_events)
        return statistics

    def _filter_visible_steps(self, steps: Iterable[Step]) -> list[Step]:
        return [
            visible_step
            for step in steps
            if not step.struck and (visible_step := get_visible_step(step, gm=self.gm))
        ]

    def _iter_keyed_steps(self, steps: Iterable[Step]) -> Iterator[tuple[PartKey, Step]]:
        """Yield each step of the story with the key of its part, and record session-wide facts."""
        is_before_session, fight, scene = True, None, 0
        for stored_step in steps:
            self.state = (
                get_visible_state(stored_step.after, gm=False)
                if is_hidden_character_step(stored_step)
                else stored_step.after
            )
            if fight is None:
                fight = stored_step.before.game.fight.number if stored_step.before.game.fight else 0
            if stored_step.struck:
                self._struck_events.add(stored_step.event.n)
            if stored_step.struck or not (step := get_visible_step(stored_step, gm=self.gm)):
                continue
            event = step.event
            self._record_session_facts(step)
            is_before_session = is_before_session and not isinstance(event, SessionStarted)
            fight = event.number if isinstance(event, FightStarted) else fight
            scene = event.n if isinstance(event, SceneStarted) and not fight else scene
            if is_story_step(step) and not isinstance(event, CharacterMet):
                yield PartKey(is_before_session, fight, scene), step
            fight = 0 if isinstance(event, FightEnded) else fight

    def _record_session_facts(self, step: Step) -> None:
        """Record the facts in `step` that belong to the whole session rather than to one part."""
        self.overturned_events.update(_list_overturned_events(step))
        match step.event:
            case SessionStarted() as started:
                self.start_event, self.start = started, _get_timestamp(step)
            case SessionClosed() as closed:
                self.close_event = closed
            case Mixed(words=words):
                self.mixed_words.append(
                    (step.command_event.author if step.command_event else "", words)
                )
            case Undone(n=n):
                self.undo_events.append(n)
            case Rolled(origin=None) if has_description(self.view, step):
                self.proof_counts[step.proof or "unproven"] += 1
        if step.command_event:
            self.end = _get_timestamp(step)


def _list_overturned_events(step: Step) -> tuple[int, ...]:
    match step.event:
        case Ruled(event=event, roll=roll, verdict="overturn"):
            return event, roll or event
        case Corrected(event=event):
            return (event,)
    return (step.event.n,) if step.corrected else ()


def _get_timestamp(step: Step) -> Timestamp:
    assert step.command_event, "only a withheld event has no command"
    return Timestamp(step.command_event.at, step.after.game.clock)
