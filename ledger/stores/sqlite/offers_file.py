"""The witnesses' offers, in a small sidecar database that exists while a room is open.

In the ledger itself, each heartbeat would wait for a disk sync, and would make a file
synchronisation tool copy the ledger.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.stores.sqlite.recorder import BYTES_TYPE
from rollbook.ledger.stores.store import SqlParams
from rollbook.ledger.stores.tables import build_table_ddl


class OffersFile:
    """A `TransientTable` that reconnects for each operation: another room may delete the file."""

    now_sql = "(julianday('now') * 86400)"

    def __init__(self, ledger_path: Path) -> None:
        self._path = Path(f"{ledger_path}-witnesses")
        self._lock = Lock()  # Faster than SQLite's busy handler, which sleeps for milliseconds.

    def create(self) -> None:
        """Create the file by writing to it. Delete it if a crash has left it unreadable."""
        try:
            self.write("DELETE FROM offers WHERE expires < 0", [()])
        except LedgerError:
            self.discard("")

    def read(self, sql: str, params: SqlParams) -> list[tuple[Any, ...]]:
        if self._path.exists():
            with suppress(LedgerError), self._connect() as connection:
                return connection.execute(sql, params).fetchall()
        return []

    def write(self, sql: str, rows: Sequence[SqlParams]) -> None:
        with self._connect() as connection:
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
            connection.execute(build_table_ddl("offers", BYTES_TYPE))
            connection.executemany(sql, rows)
            connection.commit()

    def discard(self, campaign: str) -> None:
        with suppress(OSError):
            self._path.unlink()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, closing(sqlite3.connect(self._path, timeout=1)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise LedgerError(
                f"The witnesses' file {self._path.name} cannot be used ({error}), so rolls are not "
                "witnessed. Close the room, delete that file, and serve again.",
                code="no-witnesses",
            ) from None
