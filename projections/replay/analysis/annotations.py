"""The annotations that every replay format adds to an event: its stars, rulings and story kind."""

from typing import Literal

from rollbook.domain.core.names import format_list
from rollbook.domain.rules.story import Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.text.dice import format_faces


def list_event_annotations(fight: Timeline, step: Step) -> list[str]:
    """Return notes like `counts as [9]` and `starred by Ann`, to follow the log's own notes."""
    notes = []
    n = step.event.n
    if ruling := fight.overturned.rulings.get(n):
        notes.append(f"overturned by #{ruling}")
    if (source_event := fight.overturned.sources.get(n, n)) != n:
        status = "overturned" if source_event in fight.overturned.rulings else "corrected"
        notes.append(f"follows from the {status} #{source_event}")
    if corrected := step.corrected:
        faces = format_faces(corrected.faces, fate=corrected.fate)
        notes.append(f"counts as [{faces}]" if faces else "counts for nothing")
    if starred_by := fight.stars.get(n):
        notes.append(f"starred by {format_list(list(starred_by))}")
    return notes


def get_story_kind(step: Step) -> Literal["", "post", "aside", "scene"]:
    match step.event:
        case Posted(aside=aside):
            return "aside" if aside else "post"
        case SceneStarted():
            return "scene"
    return ""
