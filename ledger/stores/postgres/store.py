"""The store on PostgreSQL, through eventsourcing's recorder."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import Any

import psycopg
from eventsourcing.persistence import StoredEvent

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.stores.postgres.address import DatabaseAddress
from rollbook.ledger.stores.postgres.database import Cursor, Database, convert_placeholders
from rollbook.ledger.stores.postgres.recorder import BYTES_TYPE, SCHEMA, Recorder
from rollbook.ledger.stores.store import (
    ChangeWaiter,
    SqlParams,
    SqlWriter,
    Store,
    WriteConflictError,
)
from rollbook.ledger.stores.tables import TableName, build_table_ddl

NOTIFY_CHANNEL = "rollbook"
"""Each append sends the campaign's key on this channel, with NOTIFY."""

_COPY_GRANTS_SQL = """FOR grant_ IN
    SELECT concat('GRANT ', privilege_type, ' ON {table} TO ',
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable OR grantee = relowner THEN ' WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE oid = 'stored_events'::regclass
LOOP EXECUTE grant_; END LOOP"""
"""SQL that gives a new table the same rights as `stored_events`, whichever user creates it."""


class PostgresStore(Store):
    bytes_type = BYTES_TYPE

    def __init__(self, database: Database, key: str, name: str) -> None:
        self._database, self.campaign = database, key
        self.name = f"{name} in {database.address.display_url}"

    def query(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        return self._database.query(sql, params)

    def select_events(self, first: int, last: int) -> Sequence[StoredEvent]:
        recorder = self._recorder
        events: Sequence[StoredEvent] = self._database.run_read(
            lambda: recorder.select_events(self.campaign, gt=first - 1, lte=last)
        )
        return events

    @contextmanager
    def begin_transaction(self) -> Iterator[SqlWriter]:
        with self._lock_campaign() as cursor:
            yield _build_writer(cursor)

    def insert_events(
        self, events: Sequence[StoredEvent], write_auxiliary_rows: Callable[[SqlWriter], None]
    ) -> None:
        recorder = self._recorder

        def try_insert() -> None:
            with self._lock_campaign() as cursor:
                try:
                    recorder.insert_events(events)
                except psycopg.errors.UniqueViolation:
                    raise WriteConflictError from None
                write_auxiliary_rows(_build_writer(cursor))
                cursor.execute("SELECT pg_notify(%s, %s)", [NOTIFY_CHANNEL, self.campaign])

        self._database.run_with_retry(try_insert)

    def build_create_table_sql(self, table: TableName) -> str:
        """Return a statement that checks whether `table` exists before creating it.

        `IF NOT EXISTS` alone would require the CREATE privilege even if the table exists.
        """
        return (
            f"DO $$ DECLARE grant_ TEXT; BEGIN IF to_regclass('{SCHEMA}.{table}') IS NULL THEN "
            f"{build_table_ddl(table, self.bytes_type)}; {_COPY_GRANTS_SQL.format(table=table)}; "
            "END IF; END $$"
        )

    def get_transient_table(self) -> _PostgresTransientTable:
        return _PostgresTransientTable(self._database, self.build_create_table_sql("offers"))

    @contextmanager
    def watch_changes(self) -> Iterator[ChangeWaiter]:
        with closing(_NotificationListener(self._database.address, self.campaign)) as listener:
            yield listener.wait_for_change

    def close(self) -> None:
        self._database.close()

    @cached_property
    def _recorder(self) -> Recorder:
        """The recorder. It is created lazily, since its constructor queries the database."""
        return self._database.run_read(lambda: Recorder(self._database.datastore))

    @contextmanager
    def _lock_campaign(self) -> Iterator[Cursor]:
        """Yield a cursor in a transaction that blocks only this campaign's other writers."""
        with self._database.begin_transaction() as cursor:
            cursor.execute("SELECT FROM campaigns WHERE campaign = %s FOR UPDATE", [self.campaign])
            yield cursor


class _PostgresTransientTable:
    now_sql = "extract(epoch FROM clock_timestamp())"

    def __init__(self, database: Database, create_table_sql: str) -> None:
        self._database, self._create_table_sql = database, create_table_sql

    def create(self) -> None:
        """Create the table if it is missing, as it is in a database from the first release."""
        self.write(self._create_table_sql, [()])

    def read(self, sql: str, params: SqlParams) -> list[tuple[Any, ...]]:
        with suppress(LedgerError):
            return self._database.query(sql, params)
        return []

    def write(self, sql: str, rows: Sequence[SqlParams]) -> None:
        with self._database.begin_transaction() as cursor:
            cursor.execute("SET LOCAL synchronous_commit = off")
            _build_writer(cursor)(sql, rows)

    def discard(self, campaign: str) -> None:
        self.write("DELETE FROM offers WHERE campaign = ?", [[campaign]])


class _NotificationListener:
    """Waits for NOTIFY on a dedicated connection, since a pooled one may be closed or reused."""

    def __init__(self, address: DatabaseAddress, campaign_key: str) -> None:
        self._address, self._campaign_key = address, campaign_key
        self._connection: psycopg.Connection[Any] | None = None
        self._try_listen()

    def wait_for_change(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while True:
            remaining_seconds = max(0.0, deadline - time.monotonic())
            if self._connection:
                if self._wait_for_notification(self._connection, remaining_seconds):
                    return True
            elif self._try_listen():
                return True  # Events may have been appended during the disconnection.
            else:
                time.sleep(min(remaining_seconds, 0.25))
            if time.monotonic() >= deadline:
                return False

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _wait_for_notification(self, connection: psycopg.Connection[Any], timeout: float) -> bool:
        try:
            notifications = list(connection.notifies(timeout=timeout, stop_after=1))
        except psycopg.Error:
            self.close()
            return False
        return any(notification.payload == self._campaign_key for notification in notifications)

    def _try_listen(self) -> bool:
        try:
            self._connection = self._address.connect()
            self._connection.execute(f"LISTEN {NOTIFY_CHANNEL}")
        except LedgerError, psycopg.Error:
            self.close()
        return self._connection is not None


def _build_writer(cursor: Cursor) -> SqlWriter:
    def write(sql: str, rows: Sequence[SqlParams]) -> None:
        if len(rows) == 1:
            cursor.execute(convert_placeholders(sql), rows[0])
        elif rows:
            cursor.executemany(convert_placeholders(sql), rows)

    return write
