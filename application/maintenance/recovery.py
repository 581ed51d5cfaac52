"""Advice for a lost or damaged ledger: which copies exist, and how to restore them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rollbook.application.maintenance.backups import get_backups
from rollbook.domain.core.errors import LedgerError, RollbookError
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.maintenance.backup_schedule import get_campaign_key
from rollbook.ledger.maintenance.backups import Backup
from rollbook.ledger.record import Record
from rollbook.ledger.stores.sqlite import SqliteStore
from rollbook.ledger.stores.sqlite.damaged_file import CorruptLedgerFile
from rollbook.ledger.stores.sqlite.rescued_files import LedgerMovedError, list_rescued_files
from rollbook.projections.text.english import format_local_time, quote_name

_LOST_LEDGER_CODES = ("damaged", "missing", "foreign", "moved", "reformatted")


def format_error_with_advice(error: RollbookError, ledger: Record | Location) -> str:
    """Return the message of `error`, followed by recovery advice if `ledger` is lost or damaged."""
    path = _find_ledger_path(ledger)
    if not (path and isinstance(error, LedgerError) and error.code in _LOST_LEDGER_CODES):
        return error.message
    if isinstance(error, LedgerMovedError) and error.rescued_path:
        return error.message  # It names a file with every event, so no backup is needed.
    return "\n".join([error.message, *list_recovery_advice(ledger)])


def list_recovery_advice(ledger: Record | Location) -> list[str]:
    """Return the lines of advice. For a ledger that could not be opened, pass its `Location`."""
    lines: list[str] = []
    if path := _find_ledger_path(ledger):
        with suppress(LedgerError, OSError):
            lines += _describe_rescued_file(path)
            for backup in get_backups(path).find_most_complete(_try_read_key(ledger)):
                lines += _describe_restore(backup, path)
    return lines


def _describe_rescued_file(ledger_path: Path) -> Iterator[str]:
    for n, _, path in list_rescued_files(ledger_path)[:1]:
        yield (
            f"Its events up to #{n} were rescued. To go on from there, rename {path} to "
            f"{ledger_path}."
        )


def _describe_restore(backup: Backup, ledger_path: Path) -> Iterator[str]:
    with open_record(Location(str(backup.path))) as backup_record:
        name = backup_record.get_state_at(2).record.name
        last_event_number = backup_record.get_head()
        timing = "during" if backup_record.state.record.session else "after"
    ledger_exists = os.path.lexists(ledger_path)
    restore_path = (
        ledger_path.with_stem(f"{ledger_path.stem}-restored") if ledger_exists else ledger_path
    )
    yield (
        f"A sound backup of {name} was made {format_local_time(backup.created_at)}, {timing} "
        f"session {backup.session_number}. It ends at #{last_event_number}, so any later receipt "
        "will fail against it."
    )
    lead_in = "If nothing better can be saved" if ledger_exists else "To go back to it"
    yield f"{lead_in}, run:"
    yield (
        f"  rollbook restore {quote_name(str(backup.path))} --ledger "
        f"{quote_name(str(restore_path))}"
    )


def _find_ledger_path(ledger: Record | Location) -> Path | None:
    if isinstance(ledger, Location):
        return None if ledger.is_url or os.path.isdir(ledger.path) else ledger.path  # noqa: PTH112
    return (
        Path(ledger.source.name)
        if isinstance(ledger.source, SqliteStore | CorruptLedgerFile)
        else None
    )


def _try_read_key(ledger: Record | Location) -> str:
    with suppress(LedgerError):
        return get_campaign_key(ledger) if isinstance(ledger, Record) else ""
    return ""
