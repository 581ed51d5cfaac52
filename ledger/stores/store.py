"""A campaign in a database: events in eventsourcing's table, plus auxiliary tables.

Events are appended and read through eventsourcing's recorder. The SQL here is common to SQLite and
PostgreSQL; each engine's package supplies the recorder and the connections.
"""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import batched
from typing import Any, ClassVar, Protocol

from eventsourcing.persistence import StoredEvent
from msgspec import Struct

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.chain import CorruptEventError, Row, suppress_corruption_errors
from rollbook.ledger.index import INDEX_VERSION, IndexEntry, IndexKind
from rollbook.ledger.row_source import RowSource, Snapshot
from rollbook.ledger.stores.tables import TableName, build_event_columns_sql, build_state_column_sql

ROWS_PER_PAGE = 1_000
POLL_INTERVAL_SECONDS = 0.05

EventPage = list[tuple[int, str, bytes]]
"""Stored events: the number, the topic and the body of each."""

ChangeWaiter = Callable[[float], bool]
SqlParams = Sequence[object]
SqlWriter = Callable[[str, Sequence[SqlParams]], object]
"""Runs one statement for each row of parameters, inside a transaction."""

_INSERT_SEED_SQL = "INSERT INTO seeds VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
_INSERT_ENTRY_SQL = "INSERT INTO marks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
# One row of the index, of the kind `indexed`, holds the number of the last event that it covers.
_INDEX_HEAD_CONDITION = f"campaign = ? AND kind = 'indexed' AND key = '{INDEX_VERSION}'"


class WriteConflictError(Exception):
    """Another writer appended first. Nothing of this batch was stored."""


class Batch(Struct, frozen=True):
    """What one transaction appends. `seeds` maps commitments to seeds, in hex."""

    rows: Sequence[Row]
    index_entries: Iterable[IndexEntry]
    seeds: dict[str, str] = {}


class TransientTable(Protocol):
    """Storage for the `offers` table. Writes are not synced, and never block event writers."""

    @property
    def now_sql(self) -> str:
        """A SQL expression for the current time, in seconds."""

    def create(self) -> None: ...

    def read(self, sql: str, params: SqlParams) -> list[tuple[Any, ...]]:
        """Return the rows that `sql` selects, or no rows if the table is missing or unreadable."""

    def write(self, sql: str, rows: Sequence[SqlParams]) -> None:
        """Run `sql` once for each of `rows`. Raise `LedgerError` on failure."""

    def discard(self, campaign: str) -> None: ...


class Store(RowSource):
    """One campaign's storage, on any engine.

    A stored event's `topic` is its privacy class and hash, as in `P:9f2c...`. The column `state`
    holds the event's body.
    """

    bytes_type: ClassVar[str]
    campaign: str
    """The campaign's key in every table."""

    @abstractmethod
    def query(self, sql: str, params: SqlParams = ()) -> list[tuple[Any, ...]]:
        """Run the query `sql`, with `?` for each of `params`. Raise `LedgerError` on failure."""

    @abstractmethod
    def begin_transaction(self) -> AbstractContextManager[SqlWriter]:
        """Yield a writer for the auxiliary tables. The campaign's other writers block meanwhile."""

    @abstractmethod
    def select_events(self, first: int, last: int) -> Sequence[StoredEvent]:
        """Read events `first` to `last` through the recorder. Raise `LedgerError` on failure."""

    @abstractmethod
    def insert_events(
        self, events: Sequence[StoredEvent], write_auxiliary_rows: Callable[[SqlWriter], None]
    ) -> None:
        """Append `events` and call `write_auxiliary_rows`, in one transaction.

        Raise `WriteConflictError` if another writer appended first.
        """

    @abstractmethod
    def build_create_table_sql(self, table: TableName) -> str:
        """Return the statement that creates `table` if it does not exist."""

    @abstractmethod
    def get_transient_table(self) -> TransientTable: ...

    def check_writable(self) -> None:
        """Raise `LedgerError` if it is already known that no write can succeed."""

    def get_head(self) -> int:
        """Return the newest event's number, by SQL: the recorder would read the whole event."""
        sql = "SELECT max(originator_version) FROM stored_events WHERE originator_id = ?"
        return self.query(sql, [self.campaign])[0][0] or 0

    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        for page in self.iter_pages(first, last):
            for n, topic, body in page:
                yield Row(n, topic[:1], topic[2:], body)

    def iter_pages(self, first: int, last: int) -> Iterator[EventPage]:
        """Yield the stored rows in order, in pages.

        At a gap, yield all the rows before it and then raise `CorruptEventError`.
        """
        read_page = self._scan_page if last - first >= ROWS_PER_PAGE else self._select_page
        for start in range(first, last + 1, ROWS_PER_PAGE):
            yield from _iter_complete_pages(read_page, start, min(last, start + ROWS_PER_PAGE - 1))

    def _select_page(self, first: int, last: int) -> EventPage:
        return [
            (event.originator_version, event.topic, event.state)
            for event in self.select_events(first, last)
        ]

    def _scan_page(self, first: int, last: int) -> EventPage:
        """Return the same rows as `_select_page`, faster, for reads of more than one page.

        This uses SQL because `select_events` builds a dataclass for each row, which would make
        rebuilding the state from every event about 50% slower.
        """
        return self.query(
            f"SELECT {build_event_columns_sql(self.bytes_type)} FROM stored_events WHERE "
            "originator_id = ? "
            "AND originator_version BETWEEN ? AND ? ORDER BY originator_version",
            [self.campaign, first, last],
        )

    def _query_ignoring_corruption(self, sql: str, params: SqlParams) -> list[Any]:
        """Run `query`, returning no rows if the table is corrupt. A lock or outage still raises."""
        with suppress_corruption_errors():
            return self.query(sql, params)
        return []

    @contextmanager
    def watch_changes(self) -> Iterator[ChangeWaiter]:
        """Yield a function `wait(timeout)` that blocks until an event may have been appended.

        `wait` returns True for any append since it last returned, and False on timeout. It does not
        raise while the store is unreachable.
        """
        last_seen_head = self.get_head()

        def wait_for_change(timeout: float) -> bool:
            nonlocal last_seen_head
            deadline = time.monotonic() + timeout
            while True:
                with suppress(LedgerError):
                    if (head := self.get_head()) != last_seen_head:
                        last_seen_head = head
                        return True
                if (remaining_seconds := deadline - time.monotonic()) <= 0:
                    return False
                time.sleep(min(remaining_seconds, POLL_INTERVAL_SECONDS))

        yield wait_for_change

    def append(self, batch: Batch) -> None:
        def write_seeds_and_index(write: SqlWriter) -> None:
            if batch.seeds:
                write(self.build_create_table_sql("seeds"), [()])
                write(_INSERT_SEED_SQL, [(self.campaign, *seed) for seed in batch.seeds.items()])
            first, last = batch.rows[0].n, batch.rows[-1].n
            initial_entries = [("indexed", INDEX_VERSION, 0, 0)] if first == 1 else []
            entries = (*initial_entries, *batch.index_entries)
            write(_INSERT_ENTRY_SQL, [(self.campaign, *entry) for entry in entries])
            advance_sql = f"UPDATE marks SET value = ? WHERE {_INDEX_HEAD_CONDITION} AND value = ?"
            write(advance_sql, [(last, self.campaign, first - 1)])

        events = [
            StoredEvent(self.campaign, row.n, f"{row.privacy}:{row.hash}", row.body)
            for row in batch.rows
        ]
        self.insert_events(events, write_seeds_and_index)

    def find_seed(self, commitment: str) -> str | None:
        sql = "SELECT seed FROM seeds WHERE campaign = ? AND commitment = ?"
        rows = self._query_ignoring_corruption(sql, [self.campaign, commitment])
        return str(rows[0][0]) if rows else None

    def save_seed(self, commitment: str, seed: str) -> None:
        with self.begin_transaction() as write:
            write(_INSERT_SEED_SQL, [(self.campaign, commitment, seed)])

    # The index

    def is_indexed(self) -> bool:
        """Return whether the index covers exactly the stored events."""
        return bool(
            self._query_ignoring_corruption(
                f"SELECT 1 FROM marks WHERE {_INDEX_HEAD_CONDITION} AND value = "
                "(SELECT max(originator_version) FROM stored_events WHERE originator_id = ?)",
                [self.campaign, self.campaign],
            )
        )

    def query_index(
        self, kind: IndexKind, keys: Iterable[str], first: int, last: int
    ) -> list[IndexEntry]:
        entries: list[IndexEntry] = []
        for key_batch in batched(keys, 500, strict=False):
            rows = self.query(
                "SELECT kind, key, n, value FROM marks WHERE campaign = ? AND kind = ? "
                f"AND key IN ({', '.join('?' * len(key_batch))}) AND n BETWEEN ? AND ?",
                [self.campaign, kind, *key_batch, first, last],
            )
            entries += map(IndexEntry._make, rows)
        return sorted(entries, key=lambda entry: entry.n)

    def iter_all_index_entries(self) -> Iterator[IndexEntry]:
        last_key: SqlParams = ("", "", 0)
        while page := self.query(
            "SELECT kind, key, n, value FROM marks WHERE campaign = ? AND (kind, key, n) > "
            f"(?, ?, ?) AND kind <> 'indexed' ORDER BY kind, key, n LIMIT {ROWS_PER_PAGE}",
            [self.campaign, *last_key],
        ):
            yield from map(IndexEntry._make, page)
            last_key = page[-1][:3]

    def replace_index(self, build_entries: Callable[[int], Iterable[IndexEntry]]) -> None:
        """Replace the index with `build_entries(head)`. Other writers block meanwhile."""
        with self.begin_transaction() as write:
            head = self.get_head()
            write(self.build_create_table_sql("marks"), [()])
            write("DELETE FROM marks WHERE campaign = ?", [[self.campaign]])
            rows = ((self.campaign, *entry) for entry in build_entries(head))
            for row_batch in batched(rows, ROWS_PER_PAGE, strict=False):
                write(_INSERT_ENTRY_SQL, row_batch)
            write(_INSERT_ENTRY_SQL, [(self.campaign, "indexed", INDEX_VERSION, 0, head)])

    # Snapshots

    def find_snapshot(self, max_n: int) -> Snapshot | None:
        rows = self._query_ignoring_corruption(
            f"SELECT n, shape, seal, {build_state_column_sql(self.bytes_type)} FROM snapshots "
            "WHERE campaign = ? AND n BETWEEN 1 AND ? ORDER BY n DESC LIMIT 1",
            [self.campaign, max_n],
        )
        return Snapshot(*rows[0]) if rows else None

    def list_snapshot_numbers(self) -> list[int]:
        sql = "SELECT n FROM snapshots WHERE campaign = ? ORDER BY n"
        return [n for (n,) in self._query_ignoring_corruption(sql, [self.campaign])]

    def save_snapshots(self, snapshots: Sequence[Snapshot]) -> None:
        """Save `snapshots`. A failure is ignored, since they are only a cache."""
        rows = [
            (self.campaign, snapshot.n, snapshot.version, snapshot.checksum, snapshot.body)
            for snapshot in snapshots
        ]
        if rows:
            with suppress(LedgerError), self.begin_transaction() as write:
                write(self.build_create_table_sql("snapshots"), [()])
                write(
                    "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?) ON CONFLICT (campaign, n) DO "
                    "UPDATE SET shape = excluded.shape, seal = excluded.seal, "
                    "state = excluded.state",
                    rows,
                )

    def delete_snapshots(self) -> None:
        with self.begin_transaction() as write:
            write(self.build_create_table_sql("snapshots"), [()])
            write("DELETE FROM snapshots WHERE campaign = ?", [[self.campaign]])


def _iter_complete_pages(
    read_page: Callable[[int, int], EventPage], first: int, last: int
) -> Iterator[EventPage]:
    """Yield rows `first` to `last`, bisecting an incomplete range to find the corrupt event."""
    page: EventPage = []
    with suppress_corruption_errors():
        page = read_page(first, last)
    if [row[0] for row in page] == list(range(first, last + 1)):
        yield page
    elif first == last:
        raise CorruptEventError(first, "the event is missing, or cannot be read")
    else:
        middle = (first + last) // 2
        yield from _iter_complete_pages(read_page, first, middle)
        yield from _iter_complete_pages(read_page, middle + 1, last)
