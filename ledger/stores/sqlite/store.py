"""The store on SQLite, through eventsourcing's recorder."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteCursor

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.codec import UnsupportedVersionError
from rollbook.ledger.stores.sqlite import file
from rollbook.ledger.stores.sqlite.connections import Connections
from rollbook.ledger.stores.sqlite.offers_file import OffersFile
from rollbook.ledger.stores.sqlite.recorder import BYTES_TYPE, Recorder
from rollbook.ledger.stores.store import SqlParams, SqlWriter, Store, WriteConflictError
from rollbook.ledger.stores.tables import (
    APPEND_ONLY_MESSAGE,
    PERSISTENT_TABLES,
    TableName,
    build_table_ddl,
)
lazy from rollbook.ledger.atomic_file import create_file_atomically

APPLICATION_ID = int.from_bytes(b"ROLL")

# These are eventsourcing's columns, but `create_table` is not used, because the key here is the
# event number alone. SQLite then stores the events in order, each in a B-tree leaf page, so in a
# truncated file all the earlier events can still be found.
_CREATE_EVENTS_SQL = """CREATE TABLE stored_events (
    originator_id TEXT, originator_version INTEGER PRIMARY KEY, topic TEXT, state BLOB)"""

# Unlike `select_events`, this ignores the campaign's key, so a corrupt key cannot hide an event.
_SELECT_HEAD_SQL = "SELECT max(originator_version) FROM stored_events"

_APPEND_ONLY_TRIGGERS = {
    "update": "UPDATE ON stored_events",
    "delete": "DELETE ON stored_events",
    "replace": """INSERT ON stored_events WHEN EXISTS
        (SELECT 1 FROM stored_events WHERE originator_version = NEW.originator_version)""",
}


class SqliteStore(Store):
    bytes_type = BYTES_TYPE
    campaign = "main"

    def __init__(self, path: Path, access: file.AccessMode, name: str = "") -> None:
        self.path, self.name, self._access = path.absolute(), name or str(path), access
        self._connections = Connections(self.path, access, self.name)

    def query(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        return self._connections.query(sql, params)

    def select_events(self, first: int, last: int) -> Sequence[StoredEvent]:
        with self._connections.begin_read() as recorder:
            return recorder.select_events(self.campaign, gt=first - 1, lte=last)

    @contextmanager
    def begin_transaction(self) -> Iterator[SqlWriter]:
        with self._begin_recorder_transaction() as (_, write):
            yield write

    def insert_events(
        self, events: Sequence[StoredEvent], write_auxiliary_rows: Callable[[SqlWriter], None]
    ) -> None:
        with self._begin_recorder_transaction() as (recorder, write):
            try:
                recorder.insert_events(events)
            except sqlite3.IntegrityError:
                raise WriteConflictError from None
            write_auxiliary_rows(write)
        self._connections.check_event_stored(events[-1])

    def build_create_table_sql(self, table: TableName) -> str:
        return build_table_ddl(table, self.bytes_type) + (
            " WITHOUT ROWID" if table == "marks" else ""
        )

    def get_transient_table(self) -> OffersFile:
        return OffersFile(self.path)

    def get_head(self) -> int:
        return self.query(_SELECT_HEAD_SQL)[0][0] or 0

    def check_writable(self) -> None:
        if self._access == "mode=rw":
            return
        if file.detect_access_mode(self.path) == "mode=rw":
            raise LedgerError(
                f"The ledger {self.name} cannot be written. Free some disk space, and try again.",
                code="disk",
            )
        raise LedgerError(
            f"{self.name} or its folder is read-only. Allow writing to both, or use a copy.",
            code="read-only",
        )

    @contextmanager
    def create_copy(self, path: Path) -> Iterator[SqliteStore]:
        """Yield a consistent copy, which appears at `path` only if the block does not raise."""
        with _create_ledger_file(path) as temporary_path:
            with (
                file.translate_errors(str(path)),
                closing(file.connect(self.path, self._access)) as source,
                closing(file.connect(temporary_path, "mode=rw")) as target,
            ):
                source.backup(target)
            with closing(SqliteStore(temporary_path, "immutable=1", str(path))) as copy:
                yield copy

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def _begin_recorder_transaction(self) -> Iterator[tuple[Recorder, SqlWriter]]:
        self.check_writable()
        with (
            self._connections.begin_write() as recorder,
            recorder.datastore.transaction(commit=True) as cursor,
        ):
            write = _build_writer(cursor)
            yield recorder, write
            self._prepare_commit(write)

    def _prepare_commit(self, write: SqlWriter) -> None:
        # An automatic checkpoint does not take the write lock; see
        # `Connections._checkpoint_wal`.
        write("PRAGMA wal_autocheckpoint = 0", [()])
        self._connections.check_file_not_moved()


def open_sqlite_store(path: Path) -> SqliteStore | None:
    """Return the store at `path`, or None if the file is not a database.

    For another program's database, raise `LedgerError` without modifying it.
    """
    with file.translate_errors(str(path)):
        application_id = file.read_application_id(path)
    if application_id is None:
        return None
    if application_id != APPLICATION_ID:
        raise LedgerError(
            f"{path} is not a Rollbook ledger.",
            Hint(
                t"Name one with {Flag('--ledger')}, or start one with "
                t"{CommandLine('rollbook init')}."
            ),
            code="foreign",
        )
    try:
        return _check_and_open_store(path, file.detect_access_mode(path))
    except LedgerError as error:
        if error.code != "disk" or file.has_nonempty_wal(path):
            raise
        # Even a reader creates a sidecar file, which fails on a full disk.
        # An immutable connection creates none.
        return _check_and_open_store(path, "immutable=1")


@contextmanager
def create_sqlite_store(path: Path) -> Iterator[SqliteStore]:
    """Yield a new store, which appears at `path` only if the block exits without error."""
    with (
        _create_ledger_file(path) as temporary_path,
        closing(SqliteStore(temporary_path, "mode=rw", str(path))) as store,
    ):
        with store.begin_transaction() as write:
            write(f"PRAGMA application_id = {APPLICATION_ID}", [()])
            write(f"PRAGMA user_version = {CURRENT_FORMAT}", [()])
            for statement in (
                _CREATE_EVENTS_SQL,
                *map(store.build_create_table_sql, PERSISTENT_TABLES),
            ):
                write(statement, [()])
            for name, trigger_event in _APPEND_ONLY_TRIGGERS.items():
                trigger_body = f"BEGIN SELECT RAISE(ABORT, '{APPEND_ONLY_MESSAGE}'); END"
                write(
                    f"CREATE TRIGGER events_refuse_{name} BEFORE {trigger_event} {trigger_body}",
                    [()],
                )
        yield store
        # Events still in the log would be lost when the file is renamed, and SQLite does not report
        # a failure to empty the log on closing.
        if file.has_nonempty_wal(temporary_path):
            raise file.translate_error(store.name, TimeoutError())


@contextmanager
def _create_ledger_file(path: Path) -> Iterator[Path]:
    with create_file_atomically(path) as temporary_path:
        if file.has_nonempty_wal(path):
            raise LedgerError(
                f"{path}-wal is left from another ledger of this name. Put it back beside that "
                "ledger, or delete it.",
                code="exists",
            )
        yield temporary_path


def _check_and_open_store(path: Path, access: file.AccessMode) -> SqliteStore:
    """Validate the file, then open it as a store.

    Validation comes first because eventsourcing would leak its connection to an invalid file.
    """
    file.remove_stale_wal(path, access)
    with file.translate_errors(str(path)), closing(file.connect(path, access)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > CURRENT_FORMAT:
            raise UnsupportedVersionError(f"format {version}")
        (page_size,) = connection.execute("PRAGMA page_size").fetchone()
        # SQLite would silently pad a truncated page with zeros.
        ends_mid_page = path.stat().st_size % page_size and not file.has_nonempty_wal(path)
        if ends_mid_page or not connection.execute(_SELECT_HEAD_SQL).fetchone()[0]:
            raise LedgerError(f"The ledger {path} is cut short.", code=CorruptEventError.code)
    return SqliteStore(path, access)


def _build_writer(cursor: SQLiteCursor) -> SqlWriter:
    def write(sql: str, rows: Sequence[SqlParams]) -> None:
        if len(rows) == 1:
            cursor.execute(sql, rows[0])
        else:
            cursor.executemany(sql, rows)

    return write
