"""Describes a fight's outcome and turning point, for every replay format."""

from rollbook.domain.core.names import format_list
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.text.english import format_count
from rollbook.projections.view import AnyView

DEPARTURE_LABELS = {"leave": "left the fight", "surrender": "surrendered", "flee": "fled"}
"""The label on the card of a character who left the fight, by manner of leaving."""

UNKNOWN_WINNER = "The log does not show who won."


def describe_fight_outcome(fight: Timeline) -> str:
    """Describe the outcome of `fight`, as in `2 rounds. Still standing: Leslie.`"""
    duration = format_count(*fight.length) if fight.parts else ""
    if fight.end_event is None:
        return f"Still on, after {duration}." if duration else "Still on."
    if fight.view.is_imported and not fight.has_winner:
        return f"{duration}. {UNKNOWN_WINNER}" if duration else UNKNOWN_WINNER
    sides = (
        format_list([fight.names[character_id] for character_id in side], max_items=5)
        for side in fight.end_event.standing
    )
    is_end_inferred = fight.view.is_imported and not fight.frames[-1].step.after.game.is_end_stated
    label = "Last seen standing" if is_end_inferred else "Still standing"
    standing = f"{label}: {'; '.join(sides) or 'nobody'}."
    return f"{duration}. {standing}" if duration else standing


def describe_turning_point(view: AnyView, fight: Timeline) -> str:
    """Describe the turning point, as in `#24 Leslie takes 77 damage (Exchange 2)`, or return ""."""
    if fight.turning_point is None:
        return ""
    frame = fight.turning_point.frame
    return f"#{frame.n} {view.describe_event(frame.step).text} ({frame.part_name})"
