"""A record's imports, and the later commands that withdraw an import or merge characters."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.imported.revisions import ImportRevisions
from rollbook.domain.step import Step
from rollbook.ledger.record import Record


class ImportEntry(NamedTuple):
    """An import: the events from `first`, which is its command event, to `last`."""

    number: int
    first: int
    last: int
    command_event: CommandRecorded[Any]
    is_withdrawn: bool


def load_import_revisions(record: Record) -> ImportRevisions:
    entries = record.query_index("import-revision", "")
    return ImportRevisions(record.get_event(entry.n) for entry in entries)


def list_imports(record: Record) -> list[ImportEntry]:
    revisions = load_import_revisions(record)
    return [
        ImportEntry(number, entry.n, entry.value, event, revisions.is_withdrawn(entry.n))
        for number, entry in enumerate(record.query_index("import-range", ""), 1)
        if isinstance(event := record.get_event(entry.n), CommandRecorded)
    ]


def iter_effective_events(record: Record) -> Iterator[Event]:
    """Yield the events of `record` that are not withdrawn, with character merges applied."""
    events = record.iter_events(1, record.get_head())
    return load_import_revisions(record).iter_effective_events(events)


def iter_effective_steps(
    record: Record, first: int, last: int, *, for_players: bool = False
) -> Iterator[Step]:
    """Yield `record.iter_steps` without withdrawn imports, and with character merges applied."""
    revisions = load_import_revisions(record)
    for step in record.iter_steps(first, last, for_players=for_players):
        if not revisions.is_withdrawn(step.event.n):
            yield apply_merges_to_step(revisions, step)


def apply_merges_to_step(revisions: ImportRevisions, step: Step) -> Step:
    event = revisions.apply_merges(step.event)
    return step if event is step.event else replace(step, event=event)
