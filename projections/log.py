"""The log: events formatted as lines and as JSON, and the filters that select them."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import msgspec
from msgspec import Struct

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.names import fold_for_search, make_character_key
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.participant import Participant
from rollbook.domain.step import Step
from rollbook.projections.text.description import DETAIL_GAP
from rollbook.projections.text.spans import Text, UserText, format_text
from rollbook.projections.view import AnyView

_MAX_LISTED_STEPS = 12

DAMAGED = "damaged"
"""A `LogFilter.type` that matches every event that deals damage, whatever its type in the game."""


class CharacterSelection(Struct, frozen=True):
    """The characters to filter by. `name_keys` match the characters who have no sheet."""

    ids: frozenset[int]
    name_keys: frozenset[str]

    def is_involved_in(self, step: Step) -> bool:
        """Return whether the event of `step` involves any of these characters."""
        event = step.event
        if isinstance(event, Rolled) and event.character is None:
            return make_character_key(event.roller_name or "") in self.name_keys
        if isinstance(event, observed.Observation):
            return any(map(self._includes_participant, event.participants))
        return not self.ids.isdisjoint(event.character_ids_involved)

    def is_targeted_in(self, view: AnyView, step: Step) -> bool:
        """Return whether the event of `step` is directed against any of these characters."""
        if isinstance(step.event, observed.Observation):
            return any(map(self._includes_participant, _get_opposed_targets(step.event)))
        return not self.ids.isdisjoint(view.list_target_ids(step))

    def _includes_participant(self, participant: Participant) -> bool:
        if participant.character_id:
            return participant.character_id in self.ids
        return make_character_key(participant.name) in self.name_keys


def _get_opposed_targets(event: observed.Observation) -> tuple[Participant, ...]:
    """Return the `targets` of `event`, unless they are only listed, healed or reported on."""
    match event:
        case (
            observed.FightStartObserved()
            | observed.HealthObserved()
            | observed.HealingObserved()
            | observed.DamageRollObserved(is_healing=True)
        ):
            return ()
    return event.targets


class LogFilter(Struct, frozen=True):
    """The criteria that a step must meet to appear in the log.

    An unset field matches every step.
    """

    involving: CharacterSelection | None = None
    against: CharacterSelection | None = None
    type: str = ""
    since: date | None = None
    until: date | None = None
    grep: str = ""

    def matches(self, view: AnyView, step: Step) -> bool:
        if self.type and not self._matches_type(view, step):
            return False
        if self.involving and not self.involving.is_involved_in(step):
            return False
        if self.against and not self.against.is_targeted_in(view, step):
            return False
        if self.since or self.until:
            timestamp = find_event_time(step)
            if not timestamp or not (self.since or date.min) <= timestamp.date() <= (
                self.until or date.max
            ):
                return False
        return not self.grep or fold_for_search(self.grep) in fold_for_search(
            format_log_line(view, step)
        )

    def _matches_type(self, view: AnyView, step: Step) -> bool:
        if step.event.type == self.type:
            return True
        return self.type == DAMAGED and (
            isinstance(step.event, observed.DamageObserved) or view.find_damage(step) is not None
        )


def get_involved_ids(step: Step) -> set[int]:
    """Return the ids of the characters that the event of `step` involves."""
    return set(step.event.character_ids_involved)


def find_event_time(step: Step) -> datetime | None:
    """Return the time of the event's command, or an imported event's original time.

    Return None if the time is unknown.
    """
    if isinstance(step.event, observed.Observation):
        return step.event.at
    if isinstance(step.event, Rolled) and step.event.origin:
        return step.event.origin.at
    return step.command_event.at if step.command_event else None


def has_description(view: AnyView, step: Step) -> bool:
    """Return whether the event is described to players. Commands and bookkeeping events are not."""
    return not (isinstance(step.event, CommandRecorded) or view.is_bookkeeping(step))


def format_log_line(view: AnyView, step: Step, *, omit_undo: bool = False) -> str:
    """Format the event of `step` as a log line, such as `#12 Russell attacks Leslie`."""
    text = format_text(build_log_text(view, step, omit_undo=omit_undo))
    return f"#{step.event.n} {indent_continuation_lines(text)}"


def build_log_text(view: AnyView, step: Step, *, omit_undo: bool = False) -> Text:
    """Return the log line of `step` without its event number.

    The line ends with notes on where its dice came from and, unless `omit_undo` is set, on the undo
    that struck it.
    """
    notes = [note.text for note in view.list_provenance_notes(step)]
    if (undo := step.struck) and not omit_undo:
        notes.append(f"struck by #{undo.n}" + (f": {undo.reason}" if undo.reason else ""))
    text = view.build_wording(step).spans or (step.event.type.replace("-", " ").capitalize(),)
    return (*text, DETAIL_GAP, "(", UserText("; ".join(notes)), ")") if notes else text


def indent_continuation_lines(text: str) -> str:
    """Mark each line after the first, so that a user's text cannot imitate an event or receipt."""
    return text.replace("\n", "\n    | ")


def build_event_json(view: AnyView, step: Step) -> dict[str, Any]:
    """Return the event's stored fields, plus its description, privacy, proof and struck status."""
    event = step.event
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(event))
    for key in ("blind", *view.system.list_concealed_keys(step.before.game, event)):
        fields.pop(key, None)
        if isinstance(event, CommandRecorded):
            fields["command"].pop(key, None)
    derived_fields = {
        "struck": step.struck is not None,
        "class": event.privacy,
        "told": view.build_wording(step).text,
    }
    revisions = {"amended_by": step.amended, "corrected_by": step.corrected}
    fields |= {key: revision.n for key, revision in revisions.items() if revision}
    proof_field = {"proof": step.proof} if isinstance(event, Rolled) else {}
    return {"n": event.n, "type": event.type, "cause": None} | fields | derived_fields | proof_field


def take_described_steps(view: AnyView, steps: Iterable[Step]) -> tuple[list[Step], str]:
    """Return the first `_MAX_LISTED_STEPS` steps that have a description, and a note on the rest.

    The note has the form `and 3 more`, and is empty if no step was omitted.
    """
    described_steps = [step for step in steps if has_description(view, step)]
    omitted_count = len(described_steps) - _MAX_LISTED_STEPS
    return described_steps[
        :_MAX_LISTED_STEPS
    ], f"and {omitted_count:,} more" if omitted_count > 0 else ""
