"""The GM's edits to a recap. They change no state, and are found through the index."""

from typing import Literal

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules

MAX_SENTENCE_LENGTH = 400
"""Short enough for an added sentence to fit in the brief."""

EditKind = Literal["drop", "pin", "add", "reset"]


class EditRecap(Command, frozen=True, tag="edit-recap"):
    """Edit the passage whose key is `category` and `event`. See `RecapEdited`."""

    kind: EditKind
    category: str
    event: int
    text: str = ""
    sentence: int = 0


class RecapEdited(Event, frozen=True, tag="recap-edited"):
    """An edit to the passage whose key is `category` and `event`.

    `add` puts `text` after the passage. `reset` removes the text that the event numbered `sentence`
    added or, if `sentence` is 0, cancels the passage's `drop` or `pin`.
    """

    kind: EditKind
    category: str
    event: int
    text: str = ""
    sentence: int = 0

    @property
    def referenced_event(self) -> int:
        return self.event


def edit_recap(decision: AnyDecision, command: EditRecap) -> None:
    event = limits.parse_integer(command.event, "The event", 1, decision.command_event.n - 1)
    text = _validate_sentence(command.text) if command.kind == "add" else ""
    decision.emit(RecapEdited(command.kind, command.category, event, text, command.sentence))


def _validate_sentence(text: str) -> str:
    text = " ".join(limits.validate_text(text, "A sentence", multiline=True).split())
    if len(text) > MAX_SENTENCE_LENGTH:
        raise Refused(
            f"A sentence has at most {MAX_SENTENCE_LENGTH} characters, not {len(text):,}.",
            code="limit",
        )
    return text


RULES: Rules = {EditRecap: edit_recap}
EVENTS = (RecapEdited,)
