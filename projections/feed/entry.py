"""Builds the entry that the room's feed receives for one event."""

from typing import Any

from rollbook.domain.rules.story import Amended
from rollbook.domain.step import Step
from rollbook.projections.feed.line import build_feed_line
from rollbook.projections.log import build_event_json, has_description
from rollbook.projections.text.departures import describe_departures
from rollbook.projections.text.provenance import list_provenance_notes
from rollbook.projections.view import AnyView


def build_feed_entry(view: AnyView, step: Step) -> dict[str, Any]:
    """Return the event of `step` as `log --json` prints it, plus the data that the feed renders.

    `other_notes` is `notes` without the kinds `own-words` and `witnessed`. A player's page replaces
    those two with a more exact note, because the page knows whether its device contributed to the
    roll. An amended event has its latest wording, and the amendment itself has no line.
    """
    notes, part = list_provenance_notes(step), view.find_fight_part(step)
    is_visible = has_description(view, step) and not isinstance(step.event, Amended)
    return build_event_json(view, step) | {
        "feed": {
            "shown": is_visible,
            "line": build_feed_line(view, step) if is_visible else None,
            "tags": notes,
            "notes": [note.text for note in notes],
            "other_notes": [
                note.text for note in notes if note.kind not in ("own-words", "witnessed")
            ],
            "departures": describe_departures(view.system, step),
            "heading": part.heading if part else None,
            "round": part.number if part else None,
        }
    }
