"""Builds the passages of each part of a session or a sitting, and sums the totals."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, takewhile
from math import inf
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import Observation
from rollbook.domain.rules.corrections import Ruled
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.corrections import (
    RetroactiveChanges,
)
from rollbook.projections.recap.analysis.participants import Participants
from rollbook.projections.recap.analysis.results import (
    Attempt,
    Hit,
)
from rollbook.projections.recap.chart import build_strength_chart
from rollbook.projections.recap.document import Figure, Page, Text, UserText
from rollbook.projections.recap.edits import apply_edits
from rollbook.projections.recap.paragraphs import vary_wordings
from rollbook.projections.recap.passage import Passage, PassageKey
from rollbook.projections.recap.passages.collector import collect_passages, iter_arrival_passages
from rollbook.projections.recap.passages.fight import FightNarrator, has_fighting
from rollbook.projections.recap.passages.imported_fight import ImportedFightNarrator
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import (
    build_sentence,
    fill_template,
    spell_count,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.emphasis import find_best_moments
from rollbook.projections.replay.analysis.stars import Stars
from rollbook.projections.replay.analysis.timeline import build_timeline
from rollbook.projections.view import AnyView


class FightSummary(Struct, frozen=True):
    """The portion of a fight in one part of a session. If `is_resumed`, the fight began earlier.

    `synopsis` says who defeated whom. It is empty unless the party clearly won or lost.
    """

    title: UserText
    outcome: Text
    synopsis: Text
    figure: Figure
    is_resumed: bool


class SessionPart(Struct, frozen=True):
    """A fight, or the play between fights and scenes. A scene's title is one of the `passages`."""

    is_before_session: bool
    passages: Sequence[Passage]
    fight_summary: FightSummary | None = None

    def filter_own_passages(self, passages: Iterable[Passage]) -> list[Passage]:
        """Return those of `passages` that belong to this part."""
        own_keys = {(passage.n, passage.kind) for passage in self.passages}
        return [passage for passage in passages if (passage.n, passage.kind) in own_keys]


class BestMoment(NamedTuple):
    """A hero's best deed. `sentence` cites event `n`, and `score` ranks it among others."""

    n: int
    score: float
    sentence: Text


class PartKey(NamedTuple):
    """Identifies the part that a step belongs to.

    A scene that begins during a fight does not split the fight.
    """

    is_before_session: bool
    fight: int
    scene: int


class PlaySummary:
    """What the analyses of a session and of an imported sitting share.

    A subclass sets `subjects` and the steps, and then calls `_build_parts`.

    Attributes:
        hits: The hits that no ruling or correction has changed.
        effective_hits: `hits`, and the hits that corrections substituted for the others.
        group_names: The kinds of nameless NPC, like `Cultist`, of which several were present.
    """

    subjects: SubjectDescriber

    def __init__(self, view: AnyView, stars: Stars, *, gm: bool) -> None:
        self.view, self._odds, self._stars, self.gm = view, view.odds, stars, gm
        self.parts: list[SessionPart] = []
        self._keyed_steps: list[tuple[PartKey, Step]] = []
        self.steps: list[Step] = []
        self._rulings: list[Ruled] = []

    @property
    def is_first_session(self) -> bool:
        return False

    def get_event_number(self, n: int) -> int:
        """Return the number in the record of the event that this summary numbers `n`."""
        return n

    def get_position(self, n: int) -> int:
        """Return this summary's number for the record's event `n`."""
        return n

    @property
    def passages(self) -> list[Passage]:
        return [passage for part in self.parts for passage in part.passages]

    def apply_edits(self, edits: Sequence[RecapEdited]) -> None:
        """Mark the passages with the GM's `edits`."""
        edited = iter(apply_edits(self.passages, edits, self.get_position))
        self.parts = [
            replace(part, passages=list(islice(edited, len(part.passages)))) for part in self.parts
        ]

    def get_passage_key(self, passage: Passage) -> PassageKey:
        """Return the key of `passage`, with an event number of the record, for storing."""
        return PassageKey(passage.key.category, self.get_event_number(passage.key.n))

    def describe_best_moments(self) -> dict[int, BestMoment]:
        """Map the id of each hero who achieved anything to their best moment."""
        passages = [passage for passage in self.passages if passage.edit != "drop"]
        moments = {}
        for hero_id, best_passage in find_best_moments(passages).items():
            (passage,) = vary_wordings([best_passage], self.group_names)
            assert isinstance(passage.content, tuple)
            n = self.get_event_number(passage.cited_event or passage.n)
            sentence = build_sentence(passage.content, n, passage.purpose, passage.degree)
            moments[hero_id] = BestMoment(n, passage.score, sentence)
        return moments

    def _build_parts(self, changes: RetroactiveChanges) -> None:
        self.retroactive_changes = changes
        self.parts = []
        self.participants = Participants()
        self.attempts: list[Attempt] = []
        self.hits: list[Hit] = []
        self.effective_hits: list[Hit] = []
        self._free_rolls: list[Rolled] = []
        for part_key, run in groupby(self._keyed_steps, lambda pair: pair[0]):
            self._add_part((step for _, step in run), part_key)
        self.group_names = self.participants.find_group_names()

    def _add_part(self, part_steps: Iterable[Step], part_key: PartKey) -> None:
        steps, passages = _collapse_imports(part_steps, self._stars)
        segment = SessionSegment(
            self.view, self._odds, steps, self._stars, self.subjects, self.retroactive_changes
        )
        is_before_session, fight_summary = part_key.is_before_session, None
        self.participants.add_results(
            steps, segment.corrected_results, is_in_session=not is_before_session
        )
        results, correction_notes = segment.results, segment.corrected_results.correction_notes
        has_play_begun = bool(self.attempts or self.hits) or not self.is_first_session
        self.attempts += [
            attempt for attempt in results.attempts if attempt.n not in correction_notes
        ]
        self.hits += [hit for hit in results.hits if hit.n not in correction_notes]
        self.effective_hits += segment.corrected_results.hits
        self._free_rolls += segment.free_rolls
        if part_key.fight and has_fighting(segment):
            # Exclude events that survive an undo, because their state may have been undone.
            game_steps = (
                step for step in steps if self.view.is_imported or not step.event.survives_undo
            )
            fight = build_timeline(self.view, game_steps, gm=self.gm, later_rulings=self._rulings)
            narrator_type = ImportedFightNarrator if self.view.is_imported else FightNarrator
            fight_story = narrator_type(fight, segment, self._extract_opening_reveals(steps[0]))
            passages += fight_story.build_passages()
            fight_summary = self._summarise_fight(fight_story, is_before_session)
        else:
            passages = segment.complete_passages(
                [
                    *passages,
                    *_collect_passages_outside_fight(segment, has_play_begun=has_play_begun),
                ]
            )
        if passages:
            self.parts.append(SessionPart(is_before_session, passages, fight_summary))

    def _extract_opening_reveals(self, first_step: Step) -> dict[int, int]:
        """Map each character whom the fight's first request revealed to the reveal's event number.

        The fight's opening passage describes these reveals, so this also removes their passages
        from the previous part, unless they are starred.
        """
        request_start = first_step.request_number
        remaining_steps = self.steps[
            bisect_left(self.steps, request_start, key=lambda step: step.event.n) :
        ]
        preceding_steps = takewhile(lambda step: step is not first_step, remaining_steps)
        reveals = {
            step.event.sheet.id: step.event.n
            for step in preceding_steps
            if isinstance(step.event, CharacterRevealed)
        }
        if reveals:
            part = self.parts[-1]
            kept_passages = [
                passage
                for passage in part.passages
                if passage.n < request_start or passage.starred_by
            ]
            self.parts[-1] = replace(part, passages=kept_passages)
        return reveals

    def _summarise_fight(self, fight_story: FightNarrator, is_before_session: bool) -> FightSummary:
        fight, last_frame = fight_story.timeline, fight_story.timeline.frames[-1]
        title = UserText(fight.title, Page("fight", fight.number))
        self.participants.add_characters(
            last_frame.step, last_frame.side_by_character, is_in_session=not is_before_session
        )
        for character_id in last_frame.side_by_character.keys() & self.participants.by_id.keys():
            self.participants.by_id[character_id].fights.append(title)
        first_step = fight.frames[0].step
        figure = Figure(
            fight.number,
            (first_step.command_event or first_step.event).n,
            last_frame.n,
            build_strength_chart(fight),
        )
        outcome, synopsis = fight_story.describe_outcome(), fight_story.describe_synopsis()
        return FightSummary(
            title,
            build_sentence(outcome),
            synopsis and build_sentence(synopsis),
            figure,
            fight_story.is_resumed,
        )


def _collect_passages_outside_fight(
    segment: SessionSegment, *, has_play_begun: bool
) -> list[Passage]:
    """Return the passages of a `segment` that has no fighting.

    Unless `has_play_begun`, new characters and sheet changes before the first attempt or hit are
    treated as setup, and omitted.
    """
    steps = [step for step in segment.steps if not isinstance(step.event, CommandRecorded)]
    passages = [
        *collect_passages(segment, is_in_fight=False),
        *segment.iter_entrance_passages(steps),
        *iter_arrival_passages(steps),
    ]
    if has_play_begun:
        return passages
    attempt_events = (attempt.n for attempt in segment.results.attempts)
    first_result_event = min(
        [*attempt_events, *(hit.n for hit in segment.results.hits)], default=inf
    )
    return [
        passage
        for passage in passages
        if passage.n > first_result_event or passage.kind not in ("arrival", "growth")
    ]


def _collapse_imports(part_steps: Iterable[Step], stars: Stars) -> tuple[list[Step], list[Passage]]:
    """Return `part_steps` without unstarred imported events, and one passage for each import."""
    steps: list[Step] = []
    roll_counts: Counter[int] = Counter()
    for step in part_steps:
        is_imported_roll = isinstance(step.event, Rolled) and bool(step.event.origin)
        if step.command_event and (is_imported_roll or isinstance(step.event, Observation)):
            roll_counts[step.command_event.n] += is_imported_roll
            if step.event.n not in stars:
                continue
        steps.append(step)
    passages = []
    for event in (step.event for step in steps if roll_counts[step.event.n]):
        if isinstance(event, CommandRecorded):
            rolls_phrase = spell_count(
                roll_counts[event.n], "roll made elsewhere is", "rolls made elsewhere are"
            )
            clause = fill_template(
                "{} brought in from {}", rolls_phrase, UserText(event.command.file)
            )
            passages.append(Passage(event.n, clause, "import", scores.IMPORT_SCORE, (event.n,)))
    return steps, passages
