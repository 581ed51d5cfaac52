"""Splits an imported sitting at its fights and scenes, as a session is split."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rollbook.domain.rules.corrections import Ruled
from rollbook.domain.rules.fights import FightEnded, FightStarted
from rollbook.domain.rules.story import SceneStarted
from rollbook.domain.step import Step
from rollbook.projections import imported
from rollbook.projections.recap.analysis.corrections import (
    CORRECTED,
    OVERTURNED,
    RetroactiveChanges,
)
from rollbook.projections.recap.parts import PartKey, PlaySummary
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.renumbering import Renumbering
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.emphasis import adjust_scores
from rollbook.projections.replay.analysis.stars import Stars

_POST_SCORE_FACTOR = 0.8
"""A chat log has many more posts than a session has, and they would crowd out its fights."""


class SittingSummary(PlaySummary):
    """The analysis of imported `steps`. Its event numbers are those of `renumbering`.

    `later_steps` are the disputes and rulings about `steps`.
    """

    def __init__(
        self, steps: Sequence[Step], stars: Stars, later_steps: Sequence[Step] = (), *, gm: bool
    ) -> None:
        amended_steps = [step.apply_amendment() for step in _move_scenes_out_of_fights(steps)]
        self.renumbering = Renumbering(amended_steps, stars)
        super().__init__(imported.VIEW, self.renumbering.stars, gm=gm)
        self._keyed_steps = list(_iter_keyed_steps(self.renumbering.steps))
        self.steps = self.renumbering.steps
        self.subjects = SubjectDescriber(self.view, self.steps)
        self._build_parts(self._compute_retroactive_changes(later_steps))

    def _compute_retroactive_changes(self, later_steps: Sequence[Step]) -> RetroactiveChanges:
        """Void each overturned event and its effects. No rule runs, so nothing is recalculated."""
        notes, positions = dict[int, str](), self.renumbering.positions
        for ruling in (step.event for step in later_steps if isinstance(step.event, Ruled)):
            position = positions.get(ruling.roll or ruling.event)
            if position and ruling.verdict == "overturn":
                notes[position] = CORRECTED if ruling.faces else OVERTURNED
        for event in (step.event for step in self.steps):
            if event.cause in notes:
                notes.setdefault(event.n, notes[event.cause])
        return RetroactiveChanges(notes)

    def get_event_number(self, n: int) -> int:
        return self.renumbering.get_event_number(n)

    def get_position(self, n: int) -> int:
        return self.renumbering.positions.get(n, 0)

    def list_candidate_passages(self) -> list[Passage]:
        passages = adjust_scores(self.passages, ())
        return [
            replace(passage, score=passage.score * _POST_SCORE_FACTOR)
            if passage.is_quote and passage.score < scores.ESSENTIAL_SCORE
            else passage
            for passage in passages
        ]


def _move_scenes_out_of_fights(steps: Sequence[Step]) -> Iterator[Step]:
    """Yield `steps`, with each scene that starts during a fight moved out of that fight.

    A scene for the fight's own location goes before the fight, and the other scenes go after it.
    """
    fight_steps: list[Step] = []
    later_scenes: list[Step] = []
    for step in steps:
        event, fight = step.event, step.after.game.fight
        if fight and isinstance(event, SceneStarted):
            if event.text == fight.title and not later_scenes:
                yield step
            else:
                later_scenes.append(step)
        elif fight:
            fight_steps.append(step)
        else:
            yield from (*fight_steps, step, *later_scenes)
            fight_steps, later_scenes = [], []
    yield from fight_steps


def _iter_keyed_steps(steps: Sequence[Step]) -> Iterator[tuple[PartKey, Step]]:
    scene = 0
    for step in steps:
        event, fight = step.event, step.before.game.fight
        if isinstance(event, SceneStarted):
            scene, fight_number = event.n, 0
        elif isinstance(event, FightStarted | FightEnded):
            fight_number = event.number
        else:
            fight_number = fight.number if fight else 0
        yield PartKey(False, fight_number, scene), step
