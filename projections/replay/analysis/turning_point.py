"""Finds a fight's turning point. A turning point is reported only if it is unambiguous."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from rollbook.domain.rules.characters import SheetEvent
from rollbook.domain.rules.fights import FightEnded, list_standing_sides
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.overturned import OverturnedEvents
from rollbook.projections.replay.analysis.sides import Side
from rollbook.projections.view import AnyView

CONTESTED_VIGOUR_THRESHOLD = 0.8
"""A fight is contested while the eventual winners do not lead, and have at most this mean vigour.
"""

MIN_COMEBACK_DEFICIT = 0.2
"""A comeback requires at least this deficit in mean vigour, and also a deficit in total vigour."""


class TurningPoint(Struct, frozen=True):
    """The hit or recovery after which the winning `side` never lost the lead."""

    frame: Frame
    side: Side
    is_comeback: bool


def find_turning_point(
    view: AnyView, frames: Sequence[Frame], sides: Sequence[Side], overturned: OverturnedEvents
) -> TurningPoint | None:
    """Return the turning point, or None if there is none.

    `frames` must not include undone frames.
    """
    winning_side = _find_winning_side(view, frames[-1], sides)
    if winning_side is None or not _is_leading(frames[-1], winning_side.number):
        return None
    side, index = winning_side.number, len(frames) - 1
    while index > 0 and _is_leading(frames[index - 1], side):
        index -= 1
    earlier_frames = [frame for frame in frames[:index] if side in frame.mean_vigour]
    if not any(_is_contested(frame, side) for frame in earlier_frames):
        return None
    turning_frame = frames[index]
    if not _is_caused_by_play(frames[index - 1], turning_frame) or _is_affected_by_corrections(
        view, frames, turning_frame, overturned
    ):
        return None
    return TurningPoint(
        turning_frame, winning_side, any(_is_far_behind(frame, side) for frame in earlier_frames)
    )


def _find_winning_side(view: AnyView, last_frame: Frame, sides: Sequence[Side]) -> Side | None:
    """Return the only side with a character still standing, or None unless there is exactly one."""
    event, game = last_frame.step.event, last_frame.step.after.game
    if isinstance(event, FightEnded):
        standing_sides = event.standing
    else:
        standing_sides = list_standing_sides(view.system, game) if game.fight else ()
    if len(standing_sides) != 1 or view.get_chart_measure(game) != "Strength left":
        return None
    return next((side for side in sides if standing_sides[0][0] in side.member_ids), None)


def _compute_lead(vigour_by_side: Mapping[int, float], side: int) -> float:
    """Return the vigour of `side` minus that of its strongest opponent."""
    rival_vigours = (vigour for other_side, vigour in vigour_by_side.items() if other_side != side)
    return round(vigour_by_side.get(side, 0) - max(rival_vigours, default=0), 9)


def _is_leading(frame: Frame, side: int) -> bool:
    """Return whether `side` leads in both mean and total vigour.

    The mean alone overrates one character against many, and the total alone overrates a large,
    badly hurt side.
    """
    return (
        _compute_lead(frame.mean_vigour, side) > 0 and _compute_lead(frame.total_vigour, side) > 0
    )


def _is_contested(frame: Frame, side: int) -> bool:
    return round(frame.mean_vigour[side], 9) <= CONTESTED_VIGOUR_THRESHOLD and not _is_leading(
        frame, side
    )


def _is_far_behind(frame: Frame, side: int) -> bool:
    return any(
        round(frame.mean_vigour[rival] - frame.mean_vigour[side], 9) >= MIN_COMEBACK_DEFICIT
        and round(frame.total_vigour[rival] - frame.total_vigour[side], 9) > 0
        for rival in frame.mean_vigour
    )


def _is_caused_by_play(previous_frame: Frame, turning_frame: Frame) -> bool:
    """Return whether `turning_frame` hurt or healed someone.

    An entrance, an exit or a sheet edit does not count.
    """
    event = turning_frame.step.event
    if isinstance(event, SheetEvent) or (
        turning_frame.side_by_character,
        turning_frame.departures,
    ) != (previous_frame.side_by_character, previous_frame.departures):
        return False
    return any(
        character_id in turning_frame.changed_ids for character_id in event.character_ids_involved
    )


def _is_affected_by_corrections(
    view: AnyView, frames: Sequence[Frame], turning_frame: Frame, overturned: OverturnedEvents
) -> bool:
    """Return whether rulings or corrections make the vigour recorded in `frames` unreliable.

    They do if they affect any change in vigour, or any attempt before `turning_frame`.
    """
    is_before_turn = True
    for previous_frame, frame in pairwise(frames):
        is_before_turn = is_before_turn and frame is not turning_frame
        is_void = frame.n in overturned.sources
        if (
            is_void or frame.n in overturned.remedies
        ) and frame.mean_vigour != previous_frame.mean_vigour:
            return True
        if is_void and is_before_turn and view.find_outcome(frame.step):
            return True
    return False
