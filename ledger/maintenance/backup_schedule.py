"""The schedule of a ledger's automatic backups. Every recorded command checks it cheaply.

The modification time of a status file in the backup directory is the time of the last attempt. The
file is empty unless that attempt failed and the failure has not yet been reported to the GM.
"""

import time
from pathlib import Path

from rollbook.domain.core.event import CommandRecorded
from rollbook.ledger.record import Record

BACKUP_INTERVAL_SECONDS = 3_600


def get_campaign_key(record: Record) -> str:
    """Return a short identifier of the campaign: the start of its first event's hash."""
    return record.get_hash(1)[:6]


class BackupSchedule:
    def __init__(self, record: Record, directory: Path) -> None:
        self._record = record
        self._status_path = directory / f".status-{get_campaign_key(record)}"

    def is_due(self) -> bool:
        """Return whether the interval has passed since the last attempt, or else since `init`.

        The interval is also measured to a last attempt that is dated in the future, so that a wrong
        clock cannot suspend backups.
        """
        try:
            last_attempt = self._status_path.stat().st_mtime
        except OSError:
            first_event = self._record.get_event(1)
            last_attempt = (
                first_event.at.timestamp() if isinstance(first_event, CommandRecorded) else 0
            )
        return abs(time.time() - last_attempt) >= BACKUP_INTERVAL_SECONDS

    def record_attempt(self, failure: str = "") -> None:
        self._status_path.parent.mkdir(0o700, exist_ok=True)
        self._status_path.write_text(failure, encoding="utf-8", errors="replace")

    def pop_failure(self) -> str:
        """Return and clear the reason why the last attempt failed, or an empty string if none."""
        try:
            if failure := self._status_path.read_text(encoding="utf-8", errors="replace"):
                self.record_attempt()
        except OSError:
            return ""
        return failure
