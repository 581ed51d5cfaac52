"""Renders a replay as terminal text and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from rollbook.projections import board, log
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.replay.analysis.annotations import get_story_kind, list_event_annotations
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.parties import find_parties, format_parties
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.summary import (
    DEPARTURE_LABELS,
    describe_fight_outcome,
    describe_turning_point,
)
from rollbook.projections.text.english import format_count
from rollbook.projections.view import AnyView

_BAR_WIDTH = 20
_RECENT_EVENT_COUNT = 6


class StyledLine(NamedTuple):
    text: str = ""
    style: Literal["plain", "strong", "faint", "struck"] = "plain"


def get_visible_frames(fight: Timeline, include_struck: bool) -> Sequence[Frame]:
    return fight.frames if include_struck else fight.effective_frames


def iter_timeline_lines(
    view: AnyView, fight: Timeline, *, include_struck: bool = False
) -> Iterator[StyledLine]:
    """Yield each round's events and the sides' strengths after it, and then the final cards."""
    yield StyledLine(f"Fight {fight.number}: {fight.title}", "strong")
    vigour = fight.frames[0].mean_vigour
    parties, started_parts = find_parties(view, fight.steps), set[str]()
    for part, group in groupby(get_visible_frames(fight, include_struck), lambda frame: frame.part):
        frames = list(group)
        name = frames[0].part_name
        if part and name not in started_parts:
            yield from (StyledLine(), StyledLine(name, "strong"))
        elif part:
            parties_label = format_parties(frames[0].step, parties[frames[0].n])
            heading = (
                f"{name}, continued: {parties_label}" if parties_label else f"{name}, continued"
            )
            yield from (StyledLine(), StyledLine(heading, "strong"))
        started_parts.add(name)
        yield from (_build_event_line(view, fight, frame) for frame in frames)
        if frames[-1].mean_vigour != vigour and fight.chart.max_damage is None:
            vigour = frames[-1].mean_vigour
            yield from _iter_strength_bars(fight, frames[-1])
    yield from (StyledLine(), StyledLine(describe_fight_outcome(fight), "strong"))
    yield from map(StyledLine, _format_cards(fight, fight.effective_frames[-1]))
    if fight.turning_point:
        yield StyledLine(f"Turning point: {describe_turning_point(view, fight)}")
    if omitted_count := len(fight.frames) - len(get_visible_frames(fight, include_struck)):
        yield StyledLine(
            f"Undo leaves out {format_count(omitted_count, 'event')}. --struck shows them.", "faint"
        )


def list_step_lines(
    view: AnyView, fight: Timeline, frames: Sequence[Frame], index: int
) -> list[StyledLine]:
    """Return the lines for `frames[index]`: the most recent events, and the board at that step."""
    frame = frames[index]
    earlier_lines = [
        _build_event_line(view, fight, earlier_frame)
        for earlier_frame in frames[max(0, index + 1 - _RECENT_EVENT_COUNT) : index]
    ]
    current_line = _build_event_line(view, fight, frame, marker=">")
    chain = (*reversed(list_causes(frame.step, fight.steps)), frame.step)
    parties = find_parties(view, {step.event.n: step for step in chain})[frame.n]
    title = f"{fight.title}: {frame.part_name}, step {index + 1} of {len(frames)}"
    board_lines = (
        _format_cards(fight, frame)
        if view.is_imported
        else board.format_board(view, frame.step.after)
    )
    return [
        StyledLine(f"{title}   {format_parties(frame.step, parties)}".rstrip(), "strong"),
        *[StyledLine()] * (_RECENT_EVENT_COUNT - len(earlier_lines)),
        *(
            StyledLine(text, "struck" if style == "struck" else "faint")
            for text, style in earlier_lines
        ),
        StyledLine(current_line.text, "struck" if frame.step.struck else "strong"),
        StyledLine(),
        *map(StyledLine, board_lines),
    ]


def build_timeline_json(
    view: AnyView, fight: Timeline, *, include_struck: bool = False
) -> dict[str, Any]:
    turn, names = fight.turning_point, fight.names
    return {
        "fight": fight.number,
        "title": fight.title,
        **({"imported": True} if view.is_imported else {}),
        "sides": [
            [names[character_id] for character_id in side.member_ids] for side in fight.sides
        ],
        "ended": fight.end_event and fight.end_event.n,
        "turning_point": turn and {"n": turn.frame.n, "comeback": turn.is_comeback},
        "frames": list(_iter_frames_json(view, fight, get_visible_frames(fight, include_struck))),
    }


def _iter_frames_json(
    view: AnyView, fight: Timeline, frames: Sequence[Frame]
) -> Iterator[dict[str, Any]]:
    previous_sheets: dict[int, dict[str, Any]] = {}
    for previous_frame, frame in zip((None, *frames), frames, strict=False):
        game = frame.step.after.game
        candidate_ids = _list_possibly_changed_ids(view, previous_frame, frame)
        sheets = {
            character_id: board.build_sheet_json(view, game, game.characters[character_id])
            for character_id in candidate_ids
        }
        changed_sheets = [
            sheet
            for character_id, sheet in sheets.items()
            if sheet != previous_sheets.get(character_id)
        ]
        known_vigour = frame.mean_vigour if fight.chart.max_damage is None else {}
        vigour = [known_vigour.get(side.number) for side in fight.sides]
        event = log.build_event_json(view, frame.step)
        corrected = frame.step.corrected
        yield {
            "event": event,
            "part": frame.part_name,
            "vigour": vigour,
            "changed": changed_sheets,
            "starred_by": list(fight.stars.get(frame.n, ())),
            "corrected": corrected and {"n": corrected.n, "faces": list(corrected.faces)},
        }
        previous_sheets |= sheets
        if len(previous_sheets) != len(frame.cards):
            previous_sheets = {
                character_id: previous_sheets[character_id] for character_id in frame.cards
            }


def _list_possibly_changed_ids(
    view: AnyView, previous_frame: Frame | None, frame: Frame
) -> Iterable[int]:
    """Return the ids of the characters whose sheet JSON may have changed since `previous_frame`.

    A sheet's JSON depends on the same state as its card, and also on the game clock.
    """
    if previous_frame is None or previous_frame.side_by_character is not frame.side_by_character:
        return frame.cards
    old_game, new_game = previous_frame.step.after.game, frame.step.after.game
    candidate_ids = view.find_stale_card_ids(old_game, new_game)
    if candidate_ids is None or old_game.clock != new_game.clock:
        return frame.cards
    candidate_set = set(candidate_ids)
    return (
        [character_id for character_id in frame.cards if character_id in candidate_set]
        if candidate_set
        else []
    )


def _build_event_line(
    view: AnyView, fight: Timeline, frame: Frame, marker: str = " "
) -> StyledLine:
    step, notes = frame.step, list_event_annotations(fight, frame.step)
    is_turning_point = fight.turning_point is not None and frame is fight.turning_point.frame
    if is_turning_point:
        notes.append("the turning point")
    notes_text = f"   <- {'; '.join(notes)}" if notes else ""
    text = f"{marker} {log.format_log_line(view, step)}{notes_text}"
    if step.struck:
        return StyledLine(text, "struck")
    if is_turning_point or frame.n in fight.stars or get_story_kind(step) == "scene":
        return StyledLine(text, "strong")
    return StyledLine(text, "faint" if get_story_kind(step) == "aside" else "plain")


def _iter_strength_bars(fight: Timeline, frame: Frame) -> Iterator[StyledLine]:
    for side in fight.sides:
        if (vigour := frame.mean_vigour.get(side.number)) is not None:
            filled_width = max(1, round(vigour * _BAR_WIDTH)) if vigour > 0 else 0
            bar = ("=" * filled_width).ljust(_BAR_WIDTH)
            yield StyledLine(f"    [{bar}] {vigour:4.0%}  {side.name}", "faint")


def _format_cards(fight: Timeline, frame: Frame) -> list[str]:
    cards = []
    for character_id in (
        character_id
        for side in fight.sides
        for character_id in side.member_ids
        if character_id in frame.cards
    ):
        departure_suffix = (
            f", {DEPARTURE_LABELS[frame.departures[character_id]]}"
            if character_id in frame.departures
            else ""
        )
        cards.append(
            replace(
                frame.cards[character_id],
                status=frame.cards[character_id].status + departure_suffix,
            )
        )
    return board.format_cards(cards)
