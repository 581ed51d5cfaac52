"""Queries and transactions on a PostgreSQL database, with reconnection after a server restart."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import psycopg
from eventsourcing.persistence import PersistenceError
from psycopg.rows import tuple_row

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.stores.postgres.address import UNREACHABLE_CODE, DatabaseAddress
from rollbook.ledger.stores.postgres.recorder import Datastore
from rollbook.ledger.stores.store import SqlParams

Cursor = psycopg.Cursor[Any]

RECONNECT_TIMEOUT_SECONDS = 15


class Database:
    """A pooled database connection. Unqualified table names resolve to Rollbook's schema."""

    def __init__(self, address: DatabaseAddress) -> None:
        self.address = address
        self.datastore = Datastore(address)

    def query(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        def fetch_rows() -> list[tuple[Any, ...]]:
            with self.datastore.get_connection() as connection:
                cursor = connection.cursor(row_factory=tuple_row, binary=True)
                return cursor.execute(convert_placeholders(sql), params).fetchall()

        return self.run_read(fetch_rows)

    def run_read[T](self, fetch: Callable[[], T]) -> T:
        """Run `fetch`, with retries.

        Inside a transaction it runs in a savepoint, so that a failed read does not abort the
        transaction.
        """

        def try_read() -> T:
            in_transaction = self.datastore.has_connection
            with (
                self.datastore.get_connection() as connection,
                connection.transaction() if in_transaction else nullcontext(),
            ):
                return fetch()

        return self.run_with_retry(try_read)

    @contextmanager
    def begin_transaction(self) -> Iterator[Cursor]:
        """Yield a cursor, in one transaction that covers all this thread's statements in the block.

        Only BEGIN is retried, since that is where a dead connection is detected.
        """

        def begin() -> tuple[ExitStack, Cursor]:
            with ExitStack() as stack:
                connection = stack.enter_context(self.datastore.get_connection())
                stack.enter_context(connection.transaction())
                return stack.pop_all(), connection.cursor(row_factory=tuple_row)

        stack, cursor = self.run_with_retry(begin)
        with self._translate_errors(), stack:
            yield cursor

    def run_with_retry[T](self, action: Callable[[], T]) -> T:
        """Run the idempotent `action`, retrying while the server is unreachable.

        Nothing is retried inside a transaction, since the transaction is lost with its connection.
        """
        deadline = time.monotonic() + RECONNECT_TIMEOUT_SECONDS
        while True:
            try:
                with self._translate_errors():
                    return action()
            except LedgerError as error:
                if error.code != UNREACHABLE_CODE or self.datastore.has_connection:
                    raise
                if time.monotonic() > deadline:
                    self.address.check_connection_limit()
                    raise
            time.sleep(0.05)

    def close(self) -> None:
        self.datastore.close()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, PersistenceError) as error:
            raise self.address.translate_error(error) from None


def convert_placeholders(sql: str) -> str:
    """Convert the `?` placeholders in `sql` to the driver's `%s`."""
    return sql.replace("%", "%%").replace("?", "%s")
