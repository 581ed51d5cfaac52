"""The timeline of a whole fight: its frames, sides and turning point."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Fight
from rollbook.domain.rules.corrections import Ruled
from rollbook.domain.rules.fights import FightEnded
from rollbook.domain.rules.imports import Import
from rollbook.domain.step import Step
from rollbook.projections.replay.analysis.chart_series import ChartSeries, build_chart_series
from rollbook.projections.replay.analysis.frames import Frame, iter_frames
from rollbook.projections.replay.analysis.overturned import OverturnedEvents, find_overturned_events
from rollbook.projections.replay.analysis.sides import Side, build_sides
from rollbook.projections.replay.analysis.stars import Stars, resolve_stars
from rollbook.projections.replay.analysis.turning_point import TurningPoint, find_turning_point
from rollbook.projections.replay.analysis.visibility import get_visible_step
from rollbook.projections.view import AnyView, FightPart

__all__ = ["Side", "Timeline", "TurningPoint", "build_timeline"]


class Timeline(Struct, frozen=True):
    """Everything that a replay shows of one fight.

    Attributes:
        view: The view of the game that the fight was played in, or that of imported history.
        names: The latest name of each combatant, by id.
        end_event: The event that ended the fight, or None if it is in progress.
        steps: Every step that the reader may see, by number, including those with no frame.
        stars: The stars, by the event number of the frame that displays them.
        parts: The rounds or exchanges that were played.
    """

    view: AnyView
    number: int
    title: str
    frames: tuple[Frame, ...]
    sides: tuple[Side, ...]
    names: dict[int, str]
    turning_point: TurningPoint | None
    end_event: FightEnded | None
    steps: dict[int, Step]
    stars: Stars
    parts: list[FightPart]
    overturned: OverturnedEvents
    chart: ChartSeries

    @property
    def has_winner(self) -> bool:
        """Whether the fight is known to have ended with exactly one side standing."""
        has_one_side = self.end_event is not None and len(self.end_event.standing) == 1
        return has_one_side and self.view.has_hit_points(self.frames[-1].step.after.game)

    @property
    def length(self) -> tuple[int, str]:
        """A count and a unit, like `(3, "round")`. Exchanges count only if there were no rounds."""
        units = [part.unit for part in self.parts]
        unit: Literal["round", "exchange"] = "round" if "round" in units else "exchange"
        if self.view.is_imported:  # A log may omit a round, but it gives the others' numbers.
            return max((part.number or 0 for part in self.parts), default=0), unit
        return units.count(unit), unit

    @property
    def effective_frames(self) -> list[Frame]:
        """The frames that were not undone."""
        return [frame for frame in self.frames if not frame.is_undone]


def build_timeline(
    view: AnyView,
    steps: Iterable[Step],
    *,
    gm: bool = False,
    stars: Stars | None = None,
    later_rulings: Iterable[Ruled] = (),
) -> Timeline:
    """Build the timeline of a fight. `steps` must begin at the fight's start.

    Secret events, even revealed ones, are included only if `gm` is true. `later_rulings` are the
    rulings on the fight's events that were made after the last of `steps`.
    """
    visible_steps = (get_visible_step(step, gm=gm) for step in view.apply_amendments(steps))
    steps_by_number = {
        step.event.n: step
        for step in visible_steps
        if step and (view.is_imported or not _is_imported(step))
    }
    fight_steps = list(
        dropwhile(lambda step: step.after.game.fight is None, steps_by_number.values())
    )
    fight: Fight = fight_steps[0].after.game.fight
    frames = tuple(iter_frames(view, fight, fight_steps))
    if view.is_imported and not any(frame.part for frame in frames):
        frames = tuple(replace(frame, name_without_part="The fight") for frame in frames)
    effective_frames = [frame for frame in frames if not frame.is_undone]
    last_event = effective_frames[-1].step.event
    end_event = last_event if isinstance(last_event, FightEnded) else None
    parts = list(dict.fromkeys(frame.part for frame in effective_frames if frame.part))
    last_part_frames = [frame for frame in effective_frames if frame.part in parts[-1:]]
    if last_part_frames and not any(
        _is_round_activity(view, frame.step) for frame in last_part_frames
    ):
        parts.pop()
        if end_event and not view.is_imported:
            frames = tuple(
                _remove_unplayed_part(frames, last_part_frames[0], parts[-1] if parts else None)
            )
            effective_frames = [frame for frame in frames if not frame.is_undone]
    names = _collect_latest_names(frames) | {
        character_id: card.name for character_id, card in effective_frames[-1].cards.items()
    }
    sides = build_sides(effective_frames, names)
    overturned = find_overturned_events(steps_by_number, later_rulings)
    return Timeline(
        view=view,
        number=fight.number,
        title=fight.title,
        frames=frames,
        sides=sides,
        names=names,
        turning_point=find_turning_point(view, effective_frames, sides, overturned),
        end_event=end_event,
        steps=steps_by_number,
        stars=resolve_stars(view, steps_by_number, stars or {}),
        parts=parts,
        overturned=overturned,
        chart=build_chart_series(view, frames),
    )


def _is_round_activity(view: AnyView, step: Step) -> bool:
    """Return whether `step` shows that its round went beyond its announcement and declarations."""
    if isinstance(step.event, Rolled) or view.find_damage(step):
        return True
    return bool(view.system.list_unresolved_events(step.after.game))


def _remove_unplayed_part(
    frames: Iterable[Frame], first_frame: Frame, previous_part: FightPart | None
) -> Iterator[Frame]:
    """Yield `frames`, with the frames of the unplayed last round moved to `previous_part`.

    That round starts at `first_frame`. Frames that only announced it are dropped.
    """
    for frame in frames:
        if frame.n < first_frame.n or frame.part != first_frame.part:
            yield frame
        elif frame.changed_ids or frame.step.command_event is not first_frame.step.command_event:
            yield replace(frame, part=previous_part)


def _collect_latest_names(frames: Iterable[Frame]) -> dict[int, str]:
    """Map ids to latest names. An undone name is used only if the character has no other."""
    names: dict[int, str] = {}
    for frame in frames:
        for character_id in frame.changed_ids:
            if character_id in frame.cards and not (frame.is_undone and character_id in names):
                names[character_id] = frame.cards[character_id].name
    return names


def _is_imported(step: Step) -> bool:
    return bool(step.command_event and isinstance(step.command_event.command, Import))
