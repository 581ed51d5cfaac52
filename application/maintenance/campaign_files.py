"""The campaigns and backups in a directory, from which the start page offers a choice."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from msgspec import Struct

from rollbook.application.maintenance.backups import get_backup_directory
from rollbook.domain.core.errors import BadFile, LedgerError, RollbookError
from rollbook.domain.rules.campaign import RestoreSource
from rollbook.ledger.draft import Author
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.maintenance.transfer import PrefixSource, RestoreResult, restore_into
from rollbook.ledger.record import Record
lazy from rollbook.ledger.verify import verify_record

_DOWNLOAD_PATTERN = "*backup*"
"""The room's Backup button saves a file with such a name, to which a browser may add a number."""


class CampaignFile(Struct, frozen=True):
    """A ledger at `path`. Its last command was recorded at `played_at`."""

    path: str
    name: str
    session_count: int
    event_count: int
    played_at: datetime
    is_backup: bool


def list_campaign_files(ledger_path: Path) -> list[CampaignFile]:
    """Return the readable ledgers beside `ledger_path`, the most recently played first.

    A file counts as a backup if another has all its events. Play must not continue on such a copy,
    because its open session would repeat the same dice.
    """
    paths = sorted(ledger_path.parent.glob("*.rollbook"))
    with ExitStack() as stack:
        ledgers = _open_ledgers(stack, paths)

        def get_rank(path: Path) -> tuple[int, bool, int, Path]:
            return ledgers[path].get_head(), path == ledger_path, -len(path.name), path

        def is_backup(path: Path) -> bool:
            receipt = ledgers[path].get_receipt(ledgers[path].get_head())
            return (path != ledger_path and path.match(_DOWNLOAD_PATTERN)) or any(
                get_rank(other_path) > get_rank(path)
                and not other_path.match(_DOWNLOAD_PATTERN)
                and other.matches_receipt(receipt)
                for other_path, other in ledgers.items()
            )

        return _sort_newest_first(
            _describe_ledger(path, ledger, is_backup=is_backup(path))
            for path, ledger in ledgers.items()
        )


def list_automatic_backups(ledger_path: Path) -> list[CampaignFile]:
    """Return the readable automatic backups of each ledger beside `ledger_path`, even if lost."""
    directories = {get_backup_directory(ledger_path), *ledger_path.parent.glob("*-backups")}
    paths = (path for directory in directories for path in directory.glob("*.rollbook"))
    with ExitStack() as stack:
        return _sort_newest_first(
            _describe_ledger(path, ledger, is_backup=True)
            for path, ledger in _open_ledgers(stack, paths).items()
        )


def find_unused_path(ledger_path: Path, label: str = "") -> Path:
    """Return `ledger_path` if it is free, or else a sibling such as `campaign-LABEL-2.rollbook`."""
    stem = f"{ledger_path.stem}-{label}" if label else ledger_path.stem
    stems = chain([ledger_path.stem, stem], (f"{stem}-{number}" for number in count(2)))
    return next(
        path
        for path in map(ledger_path.with_stem, stems)
        if not (os.path.lexists(path) or os.path.lexists(f"{path}-wal"))
    )


def restore_file(path: Path, target: Location, author: Author) -> RestoreResult:
    """Verify the backup or the GM's export at `path`, and make a new ledger of it at `target`."""
    try:
        record = open_record(Location(str(path)))
    except LedgerError as error:
        if error.code != "foreign":
            raise
        raise BadFile(
            f"{path.name} is not a Rollbook backup, or is damaged. Choose a file that ends in "
            ".rollbook, or a record that was saved with its secrets."
        ) from None
    with record:
        events = PrefixSource(record.source, record.get_head())
        if problems := verify_record(Record(events)).problems:
            raise BadFile(
                f"{path.name} fails verification, so nothing was restored. #{problems[0].n} "
                f"{problems[0].message} Choose an earlier backup.",
                code="unsound",
            )
        source: RestoreSource = "export" if isinstance(record.source, ExportFile) else "backup"
        return restore_into(target, events, source, author)


def _open_ledgers(stack: ExitStack, paths: Iterable[Path]) -> dict[Path, Ledger]:
    """Open `paths` until `stack` closes. Skip each file that is damaged or is not a ledger."""
    ledgers = {}
    for path in paths:
        with suppress(RollbookError):
            record = stack.enter_context(open_record(Location(str(path))))
            if isinstance(record, Ledger):
                record.get_current_history()  # This raises if the latest events are corrupt.
                ledgers[path] = record
    return ledgers


def _describe_ledger(path: Path, ledger: Ledger, *, is_backup: bool) -> CampaignFile:
    state = ledger.state
    last_command = ledger.find_command_event(state.n)
    assert last_command
    return CampaignFile(
        str(path), state.record.name, state.record.sessions, state.n, last_command.at, is_backup
    )


def _sort_newest_first(files: Iterator[CampaignFile]) -> list[CampaignFile]:
    return sorted(files, key=lambda file: (file.played_at, file.event_count), reverse=True)
