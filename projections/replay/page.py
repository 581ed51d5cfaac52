"""Renders a replay as HTML: a standalone page, or a viewer to embed in another page."""

from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from rollbook.domain.core.roll import Rolled
from rollbook.projections.pages import get_side_colour, render_template
from rollbook.projections.pages.bundle import bundle_script
from rollbook.projections.replay.analysis.annotations import get_story_kind, list_event_annotations
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.playback import build_playback
from rollbook.projections.replay.summary import describe_fight_outcome
from rollbook.projections.text.spans import format_text
from rollbook.projections.view import AnyView


class LogEntry(NamedTuple):
    """A line of the page's event log, which is readable and printable without JavaScript."""

    n: int
    headline: str
    details: list[str]
    notes: str
    classes: str


def render_replay_page(campaign_name: str, fight: Timeline, *, gm: bool) -> Markup:
    viewer = render_replay_viewer(fight.view, fight, is_standalone=True)
    return render_template(
        "replay/page.html",
        campaign=campaign_name,
        fight=fight,
        gm=gm,
        assets=render_replay_assets(),
        viewer=viewer,
        outcome=describe_fight_outcome(fight),
    )


def render_replay_assets() -> Markup:
    """Render the styles and script that all viewers in a page share.

    Include them once, in the page's `<head>`.
    """
    return render_template("replay/assets.html", script=bundle_replay_script())


def bundle_replay_script() -> Markup:
    return bundle_script("replay/script/main.js")


def render_replay_viewer(view: AnyView, fight: Timeline, *, is_standalone: bool = False) -> Markup:
    """Render the viewer for `fight`, without a title. A link to `#412` opens event 412 in it.

    If `is_standalone` is true, the viewer handles key presses even when it does not have focus.
    """
    frames_by_part = groupby(fight.frames, lambda frame: frame.part_name)
    log = [
        (part, [_build_log_entry(view, fight, frame) for frame in frames])
        for part, frames in frames_by_part
    ]
    return render_template(
        "replay/viewer.html",
        fight=fight,
        log=log,
        playback=build_playback(view, fight),
        colour=get_side_colour,
        alone=is_standalone,
        undone=len(fight.frames) - len(fight.effective_frames),
    )


def _build_log_entry(view: AnyView, fight: Timeline, frame: Frame) -> LogEntry:
    step, description = frame.step, view.describe_event(frame.step)
    notes = [note.text for note in view.list_provenance_notes(step)]
    notes += list_event_annotations(fight, step)
    if step.struck:
        notes.append(f"struck by #{step.struck.n}")
    classes = {
        "undone": frame.is_undone,
        "struck": step.struck,
        "turn": fight.turning_point and fight.turning_point.frame is frame,
        "roll": isinstance(step.event, Rolled),
        "harm": description.damage,
        "success": description.outcome and description.outcome.success,
        "starred": frame.n in fight.stars,
        "corrected": step.corrected,
        "overturned": frame.n in fight.overturned.rulings,
        "void": frame.n in fight.overturned.sources,
        get_story_kind(step): get_story_kind(step),
    }
    class_attribute = " ".join(name for name, applies in classes.items() if applies)
    headline, *details = map(format_text, (description.headline, *description.details))
    return LogEntry(frame.n, headline, details, "; ".join(notes), class_attribute)
