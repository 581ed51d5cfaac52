"""Subclasses of eventsourcing's SQLite datastore and recorder, adapted for a ledger."""

from collections.abc import Iterator
from contextlib import contextmanager

from eventsourcing.sqlite import (
    SQLiteAggregateRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteCursor,
    SQLiteDatastore,
)

from rollbook.ledger.stores.sqlite import file
from rollbook.ledger.stores.tables import build_event_columns_sql

BYTES_TYPE = "BLOB"


class _FullSyncPool(SQLiteConnectionPool):
    def _create_connection(self) -> SQLiteConnection:
        connection = super()._create_connection()
        with connection.cursor() as cursor:
            cursor.execute(file.ENABLE_FULL_SYNC)
        return connection


class Datastore(SQLiteDatastore):
    """A datastore with nestable write transactions. Only one thread may write at a time.

    Nesting lets `insert_events` commit together with the seeds and the index.
    """

    _write_cursor: SQLiteCursor | None = None

    def __init__(self, uri: str) -> None:
        super().__init__(uri, originator_id_type="text")
        self.pool = _FullSyncPool(db_name=uri, lock_timeout=file.LOCK_TIMEOUT_SECONDS)

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        if commit and self._write_cursor:
            yield self._write_cursor
        else:
            with (
                self._begin_write_transaction()
                if commit
                else super().transaction(commit=False) as cursor
            ):
                yield cursor

    @contextmanager
    def _begin_write_transaction(self) -> Iterator[SQLiteCursor]:
        """Yield a cursor in a transaction that acquires the write lock immediately.

        After the library's plain BEGIN, a transaction that reads before it writes would fail
        without waiting if another writer held the lock.
        """
        with self.get_connection(commit=True) as connection:
            cursor = connection.cursor()
            with cursor:
                try:
                    # Some builds of SQLite default to NORMAL, which does not sync a commit.
                    cursor.execute("PRAGMA synchronous = FULL")
                    cursor.execute("BEGIN IMMEDIATE")
                    self._write_cursor = cursor
                    yield cursor
                    connection.commit()
                except BaseException:
                    connection.rollback()
                    raise
                finally:
                    self._write_cursor = None


class Recorder(SQLiteAggregateRecorder):
    """A recorder whose `select_events` also reads columns that were edited to the wrong type."""

    def __init__(self, datastore: Datastore) -> None:
        super().__init__(datastore)
        self.select_events_statement = (
            f"SELECT originator_id, {build_event_columns_sql(BYTES_TYPE)} "
            "FROM stored_events WHERE originator_id = ? "
        )
