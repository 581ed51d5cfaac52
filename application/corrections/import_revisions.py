"""Building the commands that withdraw an import or merge two of its characters."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Character
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import Participant
from rollbook.domain.imported.revisions import CharacterMerged, ImportWithdrawn
from rollbook.domain.rules.characters import CharacterChanged, Renamed, SheetEvent
from rollbook.domain.rules.import_revisions import MergeCharacter, WithdrawImport
from rollbook.domain.rules.imports import CharacterMet
from rollbook.ledger.draft import Draft
from rollbook.ledger.lookups.imported import (
    ImportEntry,
    iter_effective_events,
    list_imports,
    load_import_revisions,
)
from rollbook.ledger.record import Record

_BOOKKEEPING_TYPES = (SheetEvent, CharacterChanged, Renamed, CharacterMerged)
"""The events that involve a character, but do not show that the character has been played."""


def build_withdrawal(record: Record, number: int) -> WithdrawImport:
    imports = list_imports(record)
    if not 1 <= number <= len(imports):
        raise Refused(
            f"There is no import {number}.",
            Hint(t"{CommandLine('imports')} lists them."),
            code="not-found",
        )
    entry = imports[number - 1]
    if entry.is_withdrawn:
        raise Refused(f"Import {number} has already been withdrawn.")
    return WithdrawImport(entry.first, entry.last, _list_unused_sheet_ids(record, entry))


def _list_unused_sheet_ids(record: Record, entry: ImportEntry) -> tuple[int, ...]:
    """Return the ids of the sheets that only withdrawn imports, including `entry`, refer to.

    The command is public, so secret events are ignored: they must not affect it.
    """
    revisions, characters = load_import_revisions(record), record.state.game.characters
    unused_ids: set[int] = set()
    for event in record.iter_events(1, record.get_head()):
        if entry.first <= event.n <= entry.last or revisions.is_withdrawn(event.n):
            if isinstance(event, CharacterMet):
                unused_ids.add(event.sheet.id)
        elif event.privacy != "G" and not isinstance(event, CharacterMerged | ImportWithdrawn):
            unused_ids.difference_update(revisions.apply_merges(event).character_ids_involved)
    return tuple(sorted(unused_ids.intersection(characters)))


def build_merge(draft: Draft, name: str, into: str) -> MergeCharacter:
    """Resolve `name` and `into` among the public sheets and the imported names without a sheet."""
    events = [event for event in iter_effective_events(draft) if event.privacy != "G"]
    participants = _collect_participants(draft.game.characters.values(), events)
    merged, target = (_get_participant(participants, query) for query in (name, into))
    if merged != target and (sheet := draft.game.characters.get(merged.character_id)):
        _check_not_played(sheet, events)
        if sheet != type(sheet)(id=sheet.id, name=sheet.name):
            draft.warnings.append(
                f"The player and the values on {sheet.name}'s sheet are not copied to "
                f"{target.name}."
            )
    return MergeCharacter(merged, target)


def _collect_participants(
    sheets: Iterable[Character], events: Iterable[Event]
) -> dict[str, Participant]:
    """Return everyone who can be merged, by the key of their name. A sheet takes precedence."""
    appearances = dict.fromkeys(_iter_imported_participants(events))
    roles = {
        participant.character_id or participant.name: participant.role
        for participant in appearances
        if participant.role != "unknown"
    }
    candidates = [
        *(Participant(member.name) for member in appearances if not member.character_id),
        *(Participant(sheet.name, character_id=sheet.id) for sheet in sheets),
    ]
    return {
        names.make_character_key(candidate.name): replace(
            candidate, role=roles.get(candidate.character_id or candidate.name, "unknown")
        )
        for candidate in candidates
    }


def _iter_imported_participants(events: Iterable[Event]) -> Iterator[Participant]:
    for event in events:
        if isinstance(event, Observation):
            yield from event.participants
        elif isinstance(event, Rolled) and event.origin and event.roller_name:
            yield Participant(event.roller_name, character_id=event.character or 0)


def _get_participant(participants: dict[str, Participant], name: str) -> Participant:
    if participant := participants.get(names.make_character_key(name)):
        return participant
    known_names = (participant.name for participant in participants.values())
    raise names.build_unknown_name_refusal(name, known_names, "character")


def _check_not_played(sheet: Character, events: Iterable[Event]) -> None:
    """Refuse a character whom the rules have acted on, since those events cannot be reassigned."""
    for event in events:
        is_played = not (event.survives_undo or isinstance(event, _BOOKKEEPING_TYPES))
        if is_played and sheet.id in event.character_ids_involved:
            raise Refused(
                f"{sheet.name} has been played in this campaign, at #{event.n}, and only imported "
                f"history can be merged. Merge the other name into {sheet.name} instead."
            )
