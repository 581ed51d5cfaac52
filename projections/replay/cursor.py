"""Navigation commands for stepping through a replay in the terminal."""

import re
from collections.abc import Sequence

from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.timeline import Timeline


def move_cursor(fight: Timeline, frames: Sequence[Frame], index: int, command: str) -> int | None:
    """Return the index in `frames` that `command` moves to from `index`.

    Return None if `command` is unknown.
    """
    last_index = len(frames) - 1
    part_starts = [
        0,
        *(
            frame_index
            for frame_index in range(1, last_index + 1)
            if frames[frame_index].part != frames[frame_index - 1].part
        ),
    ]
    if re.fullmatch(r"#?[0-9]{1,12}", command):
        return _find_frame_index(frames, int(command.lstrip("#")))
    return {
        "": min(index + 1, last_index),
        "b": max(index - 1, 0),
        "n": next((start for start in part_starts if start > index), last_index),
        "p": max((start for start in part_starts if start < index), default=0),
        "s": 0,
        "e": last_index,
        "t": _find_frame_index(frames, fight.turning_point.frame.n)
        if fight.turning_point
        else index,
    }.get(command)


def _find_frame_index(frames: Sequence[Frame], n: int) -> int:
    """Return the index of event `n`'s frame.

    If the event has no frame, as a command has none, return the index of the next frame.
    """
    numbers = [frame.n for frame in frames]
    return numbers.index(min((number for number in numbers if number >= n), default=numbers[-1]))
