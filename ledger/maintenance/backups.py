"""Automatic backups of a ledger file. They are ordered by event count, never by date."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.chain import Receipt
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.maintenance.backup_schedule import get_campaign_key
from rollbook.ledger.maintenance.transfer import back_up_ledger, find_first_corruption

MAX_BACKUPS = 5

_TIMESTAMP_FORMAT = "%Y-%m-%d-%H%M"


class Backup(Struct, frozen=True, order=True):
    """A backup file. `receipt` is for its last event; the other fields come from its name.

    `campaign_key` distinguishes campaigns whose ledgers have the same file name.
    """

    receipt: Receipt
    created_at: datetime
    session_number: int
    campaign_key: str
    path: Path


class BackupDirectory:
    """A ledger's backup directory. Other files in it are ignored."""

    def __init__(self, ledger_path: Path, directory: Path) -> None:
        self._stem, self._directory = ledger_path.stem, directory

    def add_backup(self, campaign: Ledger) -> Path:
        """Back up `campaign`. Older backups are deleted only after the new one has been checked.

        A backup with an event that `campaign` lacks is never deleted.
        """
        campaign_key, state = get_campaign_key(campaign), campaign.state
        superseded = [
            backup
            for backup in self._list_backups(campaign_key)
            if campaign.matches_receipt(backup.receipt)
        ]
        session_and_event = f"session-{state.record.sessions}-event-{state.n}"
        timestamp = f"{datetime.now():{_TIMESTAMP_FORMAT}}"
        path = (
            self._directory
            / f"{self._stem}-{timestamp}-{session_and_event}-{campaign_key}.rollbook"
        )
        if any(backup.path == path for backup in superseded):
            return path
        back_up_ledger(campaign, path)
        for backup in _rank_for_retention(superseded, state.record.sessions)[MAX_BACKUPS - 1 :]:
            backup.path.unlink(missing_ok=True)
        return path

    def find_most_complete(self, campaign_key: str = "") -> list[Backup]:
        """Return each valid backup that no other contains, in descending order of event count.

        There are several if play continued from an older copy or, without a `campaign_key`, if
        several campaigns have used this ledger's name.
        """
        backups: list[Backup] = []
        for backup in self._list_backups(campaign_key):
            if not any(_contains_backup(other, backup) for other in backups) and _has_valid_chain(
                backup.path
            ):
                backups.append(backup)
        return backups

    def _list_backups(self, campaign_key: str) -> list[Backup]:
        """Return the backups, most events first. Skip a file whose last event is unreadable."""
        name_pattern = re.compile(
            rf"{re.escape(self._stem)}-(.{{15}})-session-(\d+)(?:-event-\d+)?-(\w{{6}})\.rollbook"
        )
        backups = []
        for path in self._directory.glob("*.rollbook"):
            if (match := name_pattern.fullmatch(path.name)) and campaign_key in ("", match[3]):
                with suppress(ValueError, LedgerError), open_record(Location(str(path))) as record:
                    created_at = datetime.strptime(match[1], _TIMESTAMP_FORMAT)
                    receipt = record.get_receipt(record.get_head())
                    backups.append(Backup(receipt, created_at, int(match[2]), match[3], path))
        return sorted(backups, reverse=True)


def _rank_for_retention(backups: list[Backup], current_session: int) -> list[Backup]:
    """Sort `backups`, which is in descending order of event count, by retention priority.

    The last backup of each earlier session comes first, so that one long session cannot displace
    all the others.
    """
    last_backup_by_session = {backup.session_number: backup for backup in reversed(backups)}
    last_backup_by_session.pop(current_session, None)
    return sorted(backups, key=lambda backup: backup not in last_backup_by_session.values())


def _contains_backup(backup: Backup, other: Backup) -> bool:
    with open_record(Location(str(backup.path))) as record:
        return record.matches_receipt(other.receipt)


def _has_valid_chain(path: Path) -> bool:
    with suppress(LedgerError), open_record(Location(str(path))) as record:
        return find_first_corruption(record.source) is None
    return False
