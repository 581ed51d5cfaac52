"""The buttons on one event: to dispute, star, reword, correct or undo it."""

from collections.abc import Iterator

from rollbook.application.actions import corrections, disputes, story
from rollbook.application.commands.forms import AvailableAction, Question
from rollbook.application.commands.parameters import format_typed_faces
from rollbook.application.commands.users import User
from rollbook.application.controls import dispute_buttons
from rollbook.application.games import get_game_definition
from rollbook.domain.core import limits
from rollbook.domain.core.event import TextEvent, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.rules.characters import CharacterChanged
from rollbook.domain.rules.story import Starred
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import load_import_revisions
from rollbook.ledger.record import Record


def iter_event_actions(record: Record, user: User, step: Step) -> Iterator[AvailableAction]:
    event, values = step.event, {"event": str(step.event.n)}
    if user.seat.is_gm:
        yield from dispute_buttons.iter_event_actions(record, event)
    if isinstance(event, Withheld):
        return
    if event.privacy == "P":
        reason = Question("reason", "What is wrong with it?")
        yield AvailableAction(disputes.raise_dispute, "Dispute", values, [reason])
    star = AvailableAction(story.star_event, "☆ Star for the recap", values)
    if is_imported(event) and event.privacy == "P":
        if not load_import_revisions(record).is_withdrawn(event.n):
            yield star
        return
    if (
        step.struck
        or step.is_withdrawn
        or not step.command_event
        or step.command_event.survives_undo
    ):
        return
    if event.privacy == "P" and not isinstance(event, Starred):
        yield star
    if user.seat.is_gm or step.command_event.author == user.seat.name:
        yield from _iter_amend_actions(step)
    if user.seat.is_gm:
        if isinstance(event, Rolled) and event.purpose in ("free", "check") and event.total:
            yield from get_game_definition(record).list_roll_actions(record.state.game, event)
        if isinstance(event, CharacterChanged):
            yield from get_game_definition(record).list_change_actions(record.state.game, event)
        yield from _iter_correction_actions(record, step)


def _iter_amend_actions(step: Step) -> Iterator[AvailableAction]:
    event, values = step.event, {"event": str(step.event.n)}
    if event.amendable_text or isinstance(event, Rolled):
        label = "What should it say?" if isinstance(event, TextEvent) else "What was it for?"
        text = Question("text", label, value=step.apply_amendment().event.amendable_text)
        yield AvailableAction(story.amend_event, "Reword", values, [text])
    if isinstance(event, TextEvent | Starred):
        yield AvailableAction(story.amend_event, "Withdraw", {**values, "withdraw": True})


def _iter_correction_actions(record: Record, step: Step) -> Iterator[AvailableAction]:
    event, head = step.event, record.get_head()
    if isinstance(event, Rolled) and event.dice and event.privacy == "P":
        hint = f"It shows {format_typed_faces(event, event.faces)}"
        questions = (
            Question("dice", "The right faces", hint=hint, optional=False),
            Question("reason", optional=False),
        )
        yield AvailableAction(
            disputes.correct_event, "Correct the faces", {"event": str(event.n)}, questions
        )
    if event.n > max(record.state.record.settled, head - limits.MAX_UNDO_EVENTS):
        values, reason = {"from": str(event.n)}, Question("reason")
        yield AvailableAction(corrections.undo, "Undo from here", values, [reason], answers=head)
