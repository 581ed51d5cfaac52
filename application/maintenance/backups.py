"""A ledger's automatic backups, and the warning about a newer rescued file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from rollbook.application.commands.reply import Reply
from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.message import CommandLine, Hint, Message
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location
from rollbook.ledger.maintenance.backup_schedule import BackupSchedule
from rollbook.ledger.stores.sqlite import SqliteStore
from rollbook.ledger.stores.sqlite.rescued_files import list_rescued_files
lazy from rollbook.ledger.maintenance.backups import BackupDirectory

_BACKUPS_VARIABLE = "ROLLBOOK_BACKUPS"
_DISABLED_VALUES = ("off", "no", "none", "false", "0")

_SCHEDULE_LOCK = Lock()


def get_backups(ledger_path: Path) -> BackupDirectory:
    return BackupDirectory(ledger_path, get_backup_directory(ledger_path))


def run_backup_checks(
    ledger: Ledger, *, is_gm: bool, ends_session: bool
) -> tuple[Sequence[Message], Reply]:
    """After a write, back up if a session has ended or a backup is due.

    Return the warnings and the report for the sender, which are empty unless `is_gm`.
    """
    if not is_gm:
        return start_backup_if_due(ledger, is_gm=False), Reply()
    warnings = list(iter_outdated_copy_warnings(ledger))
    if ends_session:
        return warnings, back_up_now(ledger)
    return [*warnings, *start_backup_if_due(ledger, is_gm=True)], Reply()


def back_up_now(ledger: Ledger) -> Reply:
    """Back up at the end of a session.

    A failure is reported in the reply, not raised, since the events are already stored.
    """
    if _are_backups_disabled() or not isinstance(ledger.store, SqliteStore):
        return Reply()
    ledger.wait_for_background_tasks()
    directory = get_backup_directory(ledger.store.path)
    try:
        BackupSchedule(ledger, directory).record_attempt()
        backup_path = get_backups(ledger.store.path).add_backup(ledger)
    except (RollbookError, OSError) as error:
        reason = _describe_failure(error, directory)
        return Reply([_format_warning(reason)], {"backup_failed": reason})
    return Reply([f"Backed up to {backup_path}."], {"backup": str(backup_path)})


def start_backup_if_due(ledger: Ledger, *, is_gm: bool) -> list[str]:
    """Start a backup in the background if one is due, and return any warning for the GM.

    A failure in the background is returned by the next call with `is_gm`.
    """
    if _are_backups_disabled() or not isinstance(ledger.store, SqliteStore):
        return []
    ledger_path = ledger.store.path
    directory = get_backup_directory(ledger_path)

    def run_backup() -> None:
        try:
            get_backups(ledger_path).add_backup(ledger)
        except (RollbookError, OSError) as error:
            with suppress(OSError):
                schedule.record_attempt(_describe_failure(error, directory))

    try:
        with _SCHEDULE_LOCK:
            schedule = BackupSchedule(ledger, directory)
            failure = schedule.pop_failure() if is_gm else ""
            if schedule.is_due():
                schedule.record_attempt()
                ledger.run_in_background(run_backup)
    except (RollbookError, OSError) as error:
        failure = _describe_failure(error, directory)
    return [_format_warning(failure)] if failure and is_gm else []


def iter_outdated_copy_warnings(ledger: Ledger) -> Iterator[Message]:
    """Yield a warning for each adjacent rescued file with events that `ledger` lacks."""
    end_session = Hint(t"run {CommandLine('session end')}", form="end the session")
    if isinstance(ledger.store, SqliteStore):
        for n, hash_prefix, path in list_rescued_files(ledger.store.path):
            if n > ledger.get_head() or not ledger.get_hash(n).startswith(hash_prefix):
                yield (
                    t"This ledger lacks events that have receipts. They are in {path.name}, up to "
                    t"#{n}. To keep them, move {ledger.store.name} away and give that file its "
                    t"name. Or delete that file, and {end_session} so that no dice repeat."
                )


def _are_backups_disabled() -> bool:
    return os.environ.get(_BACKUPS_VARIABLE, "").lower() in _DISABLED_VALUES


def get_backup_directory(ledger_path: Path) -> Path:
    if (setting := os.environ.get(_BACKUPS_VARIABLE)) and not _are_backups_disabled():
        return Location(setting).path
    return ledger_path.with_name(f"{ledger_path.stem}-backups")


def _describe_failure(error: RollbookError | OSError, directory: Path) -> str:
    if isinstance(error, RollbookError):
        return error.message
    reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
    return (
        f"The folder {directory} cannot be used: {reason}. "
        f"Make that folder, or name another in {_BACKUPS_VARIABLE}."
    )


def _format_warning(reason: str) -> str:
    return f"Warning: no backup was made. {reason}"
