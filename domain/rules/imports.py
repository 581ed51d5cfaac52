"""Importing rolls and observations. No rule reads them, and they survive undo."""

from collections.abc import Mapping
from datetime import timedelta

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Character
from rollbook.domain.decision import AnyDecision
from rollbook.domain.imported import observations
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import UNKNOWN_NAME, Participant
from rollbook.domain.imported.revisions import ImportRevisions
from rollbook.domain.rules.characters import SheetEvent, create_sheet
from rollbook.domain.system import Rules

MAX_SITTING_GAP = timedelta(hours=4)
"""Imported rolls that are further apart than this belong to different sittings."""


class Import(Command, frozen=True, tag="import"):
    """Import a file. Its content is stored as the events that follow the command."""

    file: str
    format: str

    @property
    def survives_undo(self) -> bool:
        return True


class CharacterMet[C: Character](SheetEvent[C], frozen=True, tag="character-met"):
    """A blank sheet for a roller whose name was new in an import."""

    @property
    def survives_undo(self) -> bool:
        return True


class ImportEmitter:
    """Emits events under an `Import`, and finds or adds the sheet of each character in them.

    A foe gets no sheet. A secret event adds no sheet, because a new sheet would reveal the event.
    `rollers` has the rollers that the source identifies, by the keys of their rolls.
    """

    def __init__(
        self, decision: AnyDecision, rollers: Mapping[str, Participant], merges: ImportRevisions
    ) -> None:
        self._decision, self._rollers, self._merges = decision, rollers, merges
        self._sheets_by_key: dict[str, Character] = {
            names.make_character_key(sheet.name): sheet
            for sheet in decision.game.characters.values()
        }

    def emit_event(self, event: Rolled | Observation) -> None:
        is_public = not event.blind
        if isinstance(event, Observation):
            event = event.map_participants(
                lambda member: self._attach_sheet(member, is_public and member.role == "hero")
            )
        elif event.roller_name and event.origin:
            roller = self._rollers.get(event.origin.key)
            if roller is None or roller.name == UNKNOWN_NAME:
                roller = Participant(event.roller_name, role=roller.role if roller else "unknown")
            roller = self._attach_sheet(roller, is_public)
            event = replace(event, roller_name=roller.name, character=roller.character_id or None)
        self._decision.emit(event)

    def _attach_sheet(self, participant: Participant, can_add_sheet: bool) -> Participant:
        participant = self._merges.resolve_participant(participant)
        is_unnamed = participant.source_id and participant.name == UNKNOWN_NAME
        if participant.role in ("foe", "ally") or is_unnamed:
            return participant
        key = names.make_character_key(participant.name)
        sheet = self._decision.game.characters.get(participant.character_id)
        sheet = sheet or self._sheets_by_key.get(key)
        if sheet is None and can_add_sheet:
            met = self._decision.emit(CharacterMet(create_sheet(self._decision, participant.name)))
            sheet = self._sheets_by_key[key] = met.sheet
        if sheet is None:
            return replace(participant, character_id=0)
        return replace(participant, name=sheet.name, character_id=sheet.id)


def begin_import(decision: AnyDecision, command: Import) -> None:
    """Emit nothing: the caller continues with an `ImportEmitter`."""


RULES: Rules = {Import: begin_import}
EVENTS = (CharacterMet, *observations.EVENTS)
