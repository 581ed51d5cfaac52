"""Finding the valid prefix of a corrupt record: the complete commands that pass `verify`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.event import CommandRecorded, Withheld
from rollbook.domain.rules.imports import Import
from rollbook.ledger.atomic_file import create_file_atomically
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.export_file import encode_export_line
from rollbook.ledger.maintenance.transfer import PrefixSource, find_first_corruption
from rollbook.ledger.progress import ProgressCallback, ignore_progress
from rollbook.ledger.record import Record
from rollbook.ledger.row_source import RowSource
from rollbook.ledger.stores.sqlite import SqliteStore
from rollbook.ledger.stores.sqlite.damaged_file import CorruptLedgerFile
from rollbook.ledger.verify import verify_record


class SalvageResult(Struct, frozen=True):
    """The `events` that can be salvaged.

    `first_corrupt_n` is the first corrupt event, if any; `events` excludes its entire command. With
    `has_withheld_events`, the events can be saved only as an export.
    """

    events: PrefixSource
    first_corrupt_n: int | None
    has_withheld_events: bool


@contextmanager
def salvage_events(
    source: RowSource, progress: ProgressCallback = ignore_progress
) -> Iterator[SalvageResult]:
    """Yield the longest valid prefix of `source`. It is readable until the block exits."""
    error = find_first_corruption(source)
    if error and isinstance(source, SqliteStore):
        # SQLite stops at a corrupt interior page of its B-tree. Later leaf pages may be intact.
        with closing(CorruptLedgerFile(source.path)) as corrupt_file:
            raw_scan_error = find_first_corruption(corrupt_file)
            if raw_scan_error and raw_scan_error.n > error.n:
                yield _find_valid_prefix(corrupt_file, raw_scan_error.n, progress)
                return
    yield _find_valid_prefix(source, error.n if error else None, progress)


def save_as_export(events: PrefixSource, path: Path) -> None:
    with create_file_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.writelines(
            encode_export_line(row, withhold=False) for row in events.iter_rows(1, events.last)
        )


def _find_valid_prefix(
    source: RowSource, first_corrupt_n: int | None, progress: ProgressCallback
) -> SalvageResult:
    """Truncate `source`, one command at a time if necessary, until the prefix passes `verify`."""
    record = Record(source)
    last = first_corrupt_n - 1 if first_corrupt_n else source.get_head()
    while last:
        events = PrefixSource(source, last)
        report = verify_record(Record(events), progress=progress)
        if report.problems:
            n = report.problems[0].n
            first_corrupt_n, last = min(n, first_corrupt_n or n), min(n, last)
        elif not (first_corrupt_n and _may_be_mid_import(record, last)):
            return SalvageResult(
                events, first_corrupt_n, has_withheld_events=report.get_count("withheld") > 0
            )
        last = _find_previous_command_end(record, last)
    raise LedgerError(
        f"Nothing of {source.name} can be saved: even its first command is damaged. Use a backup, "
        "or another copy.",
        code=CorruptEventError.code,
    )


def _may_be_mid_import(record: Record, last: int) -> bool:
    """Return whether event `last` may be in the middle of an import.

    Rerunning any other command shows whether all its events are present. An import is known to be
    complete only when another command follows it.
    """
    command_event = record.find_command_event(last)
    if command_event is None or not isinstance(command_event.command, Import):
        return False
    try:
        return not isinstance(record.decode_row(record.get_row(last + 1)), CommandRecorded)
    except LedgerError:
        return True


def _find_previous_command_end(record: Record, n: int) -> int:
    """Return the number of the last event before the command that event `n` belongs to.

    Event `n` and its command may be unreadable.
    """
    try:
        return next(
            (
                event.n - 1
                for event in record.iter_events_reversed(n)
                if isinstance(event, CommandRecorded | Withheld)
            ),
            0,
        )
    except CorruptEventError as error:
        return error.n - 1
