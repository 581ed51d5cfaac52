"""Decides which steps a replay or a recap may show, and applies amendments to their text."""

from rollbook.domain.core.event import Withheld
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.rules.story import Amended, Starred
from rollbook.domain.step import Step


def is_hidden_character_step(step: Step) -> bool:
    """Return whether `step` is a hidden character's event, or belongs to a hidden command."""
    return step.event.hidden or bool(step.command_event and step.command_event.command.hidden)


def get_visible_step(step: Step, *, gm: bool) -> Step | None:
    """Return `step` with its latest amendment applied, or None if replays and recaps omit it.

    Secret events are visible only if `gm` is true, and hidden characters' events never are. A star,
    an amendment or a recap's edit is omitted, because it shows on the event that it refers to.
    """
    event = step.event
    if isinstance(event, Withheld | Starred | Amended | RecapEdited) or (event.blind and not gm):
        return None
    if is_hidden_character_step(step) or step.is_withdrawn:
        return None
    return step.apply_amendment()
