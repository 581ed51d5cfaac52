"""The index, which locates sessions, fights, undos and other events. It is derived from events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.names import make_key
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import CharacterMerged, ImportWithdrawn
from rollbook.domain.rules.characters import CharacterAdded, Renamed
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled, Undone
from rollbook.domain.rules.fights import FightEnded, FightJoined, FightLeft, FightStarted
from rollbook.domain.rules.imports import CharacterMet
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.rules.redaction import Annotate
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.rules.sessions import (
    SessionAbandoned,
    SessionClosed,
    SessionEnded,
    SessionStarted,
)
from rollbook.domain.rules.story import Amended, Noted
from rollbook.domain.rules.threads import ThreadClosed, ThreadOpened
from rollbook.ledger.imported_index import ImportIndexer
from rollbook.ledger.index_entry import IndexEntry, IndexKind, hash_key

__all__ = [
    "INDEX_VERSION",
    "IndexEntry",
    "IndexKind",
    "MemoryIndex",
    "hash_key",
    "iter_index_entries",
]

INDEX_VERSION = "7"
"""Change this whenever `iter_index_entries` changes, so that older indexes are rebuilt."""

_KIND_BY_NUMBERED_EVENT_TYPE: dict[type[Event], IndexKind] = {
    SessionStarted: "session",
    SessionEnded: "session-end",
    SessionAbandoned: "session-end",
    FightStarted: "fight",
    FightEnded: "fight-end",
}
_NAMING_EVENT_TYPES = {CharacterAdded, CharacterMet, CharacterRevealed, Renamed}


def iter_index_entries(events: Iterable[Event]) -> Iterator[IndexEntry]:
    """Yield the index entries for `events`, which must consist of complete commands."""
    import_indexer = ImportIndexer()
    yield from iter_partial_entries(events, import_indexer)
    yield from import_indexer.finish_import()


def iter_partial_entries(
    events: Iterable[Event], import_indexer: ImportIndexer
) -> Iterator[IndexEntry]:
    """Yield the index entries for `events`, which may begin or end in the middle of an import.

    The entries that depend on the rest of that import stay in `import_indexer`.
    """
    command_n = 0
    for event in events:
        if import_indexer.is_active or type(event) is CommandRecorded:
            yield from import_indexer.index_event(event)
        if type(event) is CommandRecorded:
            command_n = event.n
            yield from _iter_command_entries(event)
            continue
        if 0 < event.cause < command_n:
            yield IndexEntry("follows", str(event.cause), event.n)
        if (subject_n := event.referenced_event) and subject_n != event.cause:
            yield IndexEntry("follows", str(subject_n), event.n)
        if type(event) is Ruled:
            yield from _iter_ruling_entries(event)
        elif type(event) is Rolled:
            yield from _iter_roll_entries(event)
        elif type(event) is ThreadOpened or type(event) is ThreadClosed:
            for key in ("", hash_key(make_key(event.title))):
                yield IndexEntry("thread", key, event.n)
        elif entry := _build_event_entry(event):
            yield entry
        if type(event) is FightStarted or type(event) is FightJoined:
            yield from (
                IndexEntry("fought", str(character_id), event.n)
                for character_id in event.character_ids_involved
            )


def _iter_command_entries(command_event: CommandRecorded[Any]) -> Iterator[IndexEntry]:
    if command_event.request:
        yield IndexEntry("id", hash_key(command_event.author, command_event.id), command_event.n)
    if words := command_event.own_words:
        yield IndexEntry("words", hash_key(words), command_event.n)
    if type(command_event.command) is Annotate:
        yield IndexEntry("annotation", "", command_event.n, command_event.command.event)


def _iter_ruling_entries(ruling: Ruled) -> Iterator[IndexEntry]:
    for dispute_n in ruling.disputes:
        yield IndexEntry("follows", str(dispute_n), ruling.n)
    if ruling.verdict == "overturn":
        yield IndexEntry("overturned", "", ruling.n)


def _build_event_entry(event: Event) -> IndexEntry | None:
    if type(event) in _KIND_BY_NUMBERED_EVENT_TYPE:
        assert isinstance(event, SessionStarted | SessionClosed | FightStarted | FightEnded)
        return IndexEntry(_KIND_BY_NUMBERED_EVENT_TYPE[type(event)], str(event.number), event.n)
    if type(event) in _NAMING_EVENT_TYPES:
        return IndexEntry("name", "", event.n)
    if type(event) is ImportWithdrawn or type(event) is CharacterMerged:
        return IndexEntry("import-revision", "", event.n)
    if type(event) is Undone:
        return IndexEntry("undo", "", event.n, event.first)
    if type(event) is Amended or type(event) is Corrected:
        return IndexEntry("revised", "", event.n, event.event)
    if type(event) is RecapEdited:
        return IndexEntry("recap-edit", "", event.n, event.event)
    if type(event) is Disputed:
        return IndexEntry("dispute", hash_key(event.by), event.n)
    if type(event) is Noted and event.on:
        return IndexEntry("note", str(event.on), event.n)
    if type(event) is FightLeft and event.manner == "flee":
        return IndexEntry("fled", str(event.character_id), event.n)
    return None


def _iter_roll_entries(roll: Rolled) -> Iterator[IndexEntry]:
    if roll.origin:
        yield IndexEntry("import", hash_key(roll.origin.key), roll.n)
    if roll.words:
        yield IndexEntry("words", hash_key(roll.words), roll.n, roll.count)
    if roll.privacy == "S":
        yield IndexEntry("secret", "", roll.n)


class MemoryIndex:
    """An in-memory index, for an export, a draft, or a ledger whose index cannot be rebuilt."""

    def __init__(self, entries: Iterable[IndexEntry] = ()) -> None:
        self._entries: defaultdict[tuple[IndexKind, str], list[IndexEntry]] = defaultdict(list)
        self.add(entries)

    def add(self, entries: Iterable[IndexEntry]) -> None:
        for entry in entries:
            self._entries[entry.kind, entry.key].append(entry)

    def remove_entries_after(self, n: int) -> None:
        for entries in self._entries.values():
            entries[:] = (entry for entry in entries if entry.n <= n)

    def find_entries(
        self, kind: IndexKind, keys: Iterable[str], first: int, last: int
    ) -> list[IndexEntry]:
        entries = (entry for key in keys for entry in self._entries.get((kind, key), ()))
        return sorted(
            (entry for entry in entries if first <= entry.n <= last), key=lambda entry: entry.n
        )

    def __iter__(self) -> Iterator[IndexEntry]:
        return (entry for entries in self._entries.values() for entry in entries)
