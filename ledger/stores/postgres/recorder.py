"""Subclasses of eventsourcing's PostgreSQL datastore and recorder, adapted for a ledger."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eventsourcing.postgres import ConnectionPool, PostgresAggregateRecorder, PostgresDatastore
from psycopg import Connection
from psycopg.rows import DictRow, dict_row
from psycopg.sql import SQL

from rollbook.ledger.stores.postgres.address import DatabaseAddress
from rollbook.ledger.stores.tables import build_event_columns_sql

SCHEMA = "rollbook"
BYTES_TYPE = "bytea"
LOCK_TIMEOUT_SECONDS = 10
MAX_CONNECTIONS = 6


class _ThreadState(threading.local):
    connection: Connection[DictRow] | None = None


class Datastore(PostgresDatastore):
    """A datastore in which nested `get_connection` calls on one thread share a connection.

    This lets `insert_events` commit together with the seeds and the index. The library does not
    retry a recorder method that fails on a shared connection; `Database.run_with_retry` decides
    whether to retry.
    """

    def __init__(self, address: DatabaseAddress) -> None:
        super().__init__(
            dbname="",
            host="",
            port="",
            user="",
            password="",
            idle_in_transaction_session_timeout=300,
            schema=SCHEMA,
            originator_id_type="text",
        )
        self._thread_state = _ThreadState()
        # The base class's pool, which is never opened, takes only the five empty settings above. A
        # URL may have any libpq setting, such as `sslmode`, so this class creates its own pool.
        self.pool = ConnectionPool(
            connection_class=Connection[DictRow],
            kwargs={**address.settings, "row_factory": dict_row},
            configure=self.after_connect_func(),
            open=False,
            min_size=0,
            max_size=MAX_CONNECTIONS,
            timeout=1,
            reconnect_timeout=0,  # The pool would retry at ever longer intervals.
        )

    @property
    def has_connection(self) -> bool:
        """Whether the calling thread is inside `get_connection`."""
        return self._thread_state.connection is not None

    @contextmanager
    def get_connection(self) -> Iterator[Connection[DictRow]]:
        if self._thread_state.connection is not None:
            yield self._thread_state.connection
            return
        with super().get_connection() as connection:
            self._thread_state.connection = connection
            try:
                yield connection
            finally:
                self._thread_state.connection = None

    def after_connect_func(self) -> Callable[[Connection[DictRow]], None]:
        library_setup = super().after_connect_func()

        def configure_connection(connection: Connection[DictRow]) -> None:
            library_setup(connection)
            connection.execute(
                f"SET search_path = {SCHEMA}; SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'; "
                "SET default_transaction_isolation = 'read committed'; "
                "SELECT set_config('synchronous_commit', 'on', false) "
                "WHERE current_setting('synchronous_commit') = 'off'"
            )

        return configure_connection


class Recorder(PostgresAggregateRecorder):
    """A recorder whose `select_events` also reads a row whose columns were edited to NULL."""

    def __init__(self, datastore: Datastore) -> None:
        super().__init__(datastore)
        self.select_events_statement = SQL(
            "SELECT originator_id, {} FROM stored_events WHERE originator_id = %s"
        ).format(SQL(build_event_columns_sql(BYTES_TYPE)))
