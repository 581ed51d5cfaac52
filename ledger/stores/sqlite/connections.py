"""Connections that follow whichever file is currently at the ledger's path.

SQLite does not detect that an open file was deleted, moved, replaced or overwritten: it keeps
writing to an unlinked file, or reads stale cached pages. So whenever the file at the path has
changed in any way, we reconnect, and continue only if it still holds the newest event that we have
seen. That event's hash covers all earlier events.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from eventsourcing.persistence import StoredEvent

from rollbook.domain.core.errors import LedgerError, RollbookError
from rollbook.domain.core.message import CommandLine, Flag, Hint, Message
from rollbook.ledger.chain import suppress_corruption_errors
from rollbook.ledger.stores.sqlite import file
from rollbook.ledger.stores.sqlite.recorder import Datastore, Recorder
from rollbook.ledger.stores.sqlite.rescued_files import LedgerMovedError, build_rescue_path
from rollbook.ledger.stores.store import SqlParams
lazy from rollbook.ledger.atomic_file import create_file_atomically

CHECKPOINT_TIMEOUT_SECONDS = 1

# This bypasses the recorder because it also runs on corrupt files and other programs' files.
_SELECT_EVENT_SQL = "SELECT originator_version, CAST(topic AS TEXT) FROM stored_events"


class _EventIdentity(NamedTuple):
    """An event's number and its `topic`, which contains its hash."""

    n: int
    topic: str


class Connections:
    """Allows one reading thread and one writing thread at a time. Reads never wait for writes."""

    def __init__(self, path: Path, access: file.AccessMode, name: str) -> None:
        self._path, self._access, self._name = path, access, name
        self._read_lock, self._write_lock = Lock(), Lock()
        self._is_writing = self._needs_checkpoint = self._is_closed = False
        self._newest_event: _EventIdentity | None = None
        self._rescued_path: Path | None = None
        self._connect(file.read_fingerprint(self._path))

    def query(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        with self.begin_read():
            return self._fetch_rows(sql, params)

    @contextmanager
    def begin_read(self) -> Iterator[Recorder]:
        with self._read_lock, file.translate_errors(self._name):
            if not self._is_writing:
                self._reconnect_if_changed()
            yield self._recorder

    @contextmanager
    def begin_write(self) -> Iterator[Recorder]:
        """Yield the recorder under the write lock, and checkpoint the write-ahead log afterwards.

        The block must run one transaction, and call `check_file_not_moved` just before it commits.
        """
        with self._write_lock:
            try:
                with self._read_lock:
                    self._reconnect_if_changed()
                    self._is_writing = True
                with file.translate_errors(self._name):
                    yield self._recorder
                self._checkpoint_wal()
            finally:
                self._is_writing = False

    def check_file_not_moved(self) -> None:
        if not self._is_same_file():
            raise self._build_not_stored_error()

    def check_event_stored(self, event: StoredEvent) -> None:
        """Read `event` back from the file now at the path, before a receipt is issued for it."""
        n = event.originator_version
        with self.begin_read() as recorder:
            if recorder.select_events(event.originator_id, gt=n - 1, lte=n) != [event]:
                raise self._build_not_stored_error()

    def close(self) -> None:
        with self._read_lock:
            self._is_closed = True
            with suppress(LedgerError):
                self._rescue_if_lost()
            self._disconnect()

    # Detecting changes to the file

    def _reconnect_if_changed(self) -> None:
        if self._is_closed:
            raise LedgerError(f"The ledger {self._name} has been closed.", code="closed")
        fingerprint = file.read_fingerprint(self._path)
        if self._fingerprint and fingerprint == self._fingerprint:
            return
        self._rescue_if_lost()
        self._disconnect()
        file.remove_stale_wal(self._path, self._access)
        if not self._has_newest_event(self._access):
            raise self._build_moved_error()
        self._connect(fingerprint)

    def _connect(self, fingerprint: file.FileFingerprint | None) -> None:
        self._datastore = Datastore(file.build_uri(self._path, self._access))
        self._recorder = Recorder(self._datastore)
        self._fingerprint, self._rescued_path = fingerprint, None
        self._refresh_newest_event()

    def _disconnect(self) -> None:
        """Close the connections.

        If the file has moved, first checkpoint its write-ahead log, which SQLite would otherwise
        apply to the next file at the same path.
        """
        if self._needs_checkpoint and self._fingerprint and not self._is_same_file():
            self._checkpoint_wal()
        self._datastore.close()
        self._fingerprint = None

    def _is_same_file(self) -> bool:
        current_fingerprint = file.read_fingerprint(self._path)
        return bool(
            current_fingerprint
            and self._fingerprint
            and current_fingerprint.identity == self._fingerprint.identity
        )

    def _refresh_newest_event(self) -> None:
        with suppress(LedgerError):
            for row in self._fetch_rows(
                f"{_SELECT_EVENT_SQL} ORDER BY originator_version DESC LIMIT 1"
            ):
                self._newest_event = _EventIdentity(*row)

    def _has_newest_event(self, access: file.AccessMode) -> bool:
        """Return whether the file at the path has the newest event that we have seen.

        This bypasses eventsourcing, which would change the journal mode of another program's
        database.
        """
        if not (self._newest_event and self._path.is_file()):
            return self._path.is_file()
        with (
            suppress_corruption_errors(),
            file.translate_errors(self._name),
            closing(file.connect(self._path, access)) as connection,
        ):
            cursor = connection.execute(
                f"{_SELECT_EVENT_SQL} WHERE originator_version = ?", [self._newest_event.n]
            )
            return cursor.fetchall() == [self._newest_event]
        return False

    def _rescue_if_lost(self) -> None:
        """If the file is gone, copy what the open connection can still read to a new file."""
        if not self._fingerprint or self._is_same_file() or self._access != "mode=rw":
            return
        self._refresh_newest_event()
        if self._newest_event and not self._has_newest_event("immutable=1"):
            rescued_path = build_rescue_path(
                self._path, self._newest_event.n, self._newest_event.topic[2:]
            )
            with suppress(RollbookError), create_file_atomically(rescued_path) as temporary_path:
                self._fetch_rows("VACUUM INTO ?", [str(temporary_path)])
            self._rescued_path = rescued_path if rescued_path.exists() else None

    def _build_moved_error(self) -> LedgerMovedError:
        if self._newest_event and self._path.is_file():
            cause = f"replaced by a file that lacks event #{self._newest_event.n}"
            first_step = "move the other file away, and "
            hint: Message = (
                t"Its newest events could not be saved. To go on with the other file, start "
                t"Rollbook again, and first run {CommandLine('session end')} so that no dice "
                t"repeat."
            )
        else:
            cause, first_step = "moved or deleted", ""
            hint = t"Put it back, or start Rollbook again and name it with {Flag('--ledger')}."
        if self._rescued_path:
            hint = (
                f"Every event has been rescued. To go on, {first_step}rename {self._rescued_path} "
                f"to {self._path.name}."
            )
        return LedgerMovedError(
            f"While it was open, the ledger {self._name} was {cause}, so nothing can be recorded.",
            Hint(hint),
            self._rescued_path,
        )

    def _build_not_stored_error(self) -> LedgerMovedError:
        return LedgerMovedError(
            f"The ledger {self._name} was moved or replaced in the middle of this command, which "
            "is not in the file that has its name now.",
            Hint("Give the command again."),
        )

    # Statements

    def _fetch_rows(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        with self._open_cursor() as cursor:
            return cursor.execute(sql, params).fetchall()

    def _checkpoint_wal(self) -> None:
        """Checkpoint and truncate the write-ahead log. If this fails, the log keeps the events.

        After a successful checkpoint, a plain copy of the ledger file is complete, and the log
        cannot corrupt another file that replaces the ledger.

        TRUNCATE waits for the write lock. A PASSIVE checkpoint does not, and before SQLite 3.51.3
        one that races another connection's commit can lose it (the "WAL-reset bug").
        """
        deadline = time.monotonic() + CHECKPOINT_TIMEOUT_SECONDS
        self._needs_checkpoint = True
        with suppress(LedgerError), self._open_cursor() as cursor:
            cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_TIMEOUT_SECONDS * 1_000}")
            try:
                # While another checkpoint is running, this reports "busy" without waiting.
                while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                    if time.monotonic() > deadline:
                        return
                    time.sleep(0.005)
                self._needs_checkpoint = False
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {file.LOCK_TIMEOUT_SECONDS * 1_000}")

    @contextmanager
    def _open_cursor(self) -> Iterator[sqlite3.Cursor]:
        with (
            file.translate_errors(self._name),
            self._datastore.get_connection(commit=False) as connection,
            connection.cursor() as cursor,
        ):
            cursor.row_factory = None
            yield cursor
