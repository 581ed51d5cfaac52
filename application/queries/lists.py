"""The sessions, the fights and the sittings of imported rolls."""

from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.rules.sessions import SessionStarted
from rollbook.ledger.lookups.imported import list_imports, load_import_revisions
from rollbook.ledger.record import Record
from rollbook.projections import lists
from rollbook.projections.sittings import Sitting, group_into_sittings


def list_session_entries(record: Record) -> list[lists.SessionEntry]:
    entries = record.query_index("session", *range(1, record.state.record.sessions + 1))
    starts = (record.get_event(entry.n) for entry in entries)
    return [
        lists.build_session_entry(
            start,
            command_event.at if command_event else None,
            record.find_session_close(start.number),
        )
        for start in starts
        if isinstance(start, SessionStarted)
        for command_event in [record.find_command_event(start.n)]
    ]


def list_fight_entries(record: Record) -> list[lists.FightEntry]:
    numbers = range(1, record.state.game.fights + 1)
    entries = record.query_index("fight", *numbers) + record.query_index("fight-end", *numbers)
    played = lists.build_fight_entries(record.list_steps(entry.n for entry in entries))
    imported = map(
        lists.build_imported_fight_entry, ImportedHistory(record, gm=False).list_fights()
    )
    return sorted([*played, *imported], key=lambda fight: fight.number)


def list_sittings(record: Record) -> list[Sitting]:
    imports = list_imports(record)
    events = (event for entry in imports for event in record.iter_events(entry.first, entry.last))
    return group_into_sittings(load_import_revisions(record).iter_effective_events(events))
