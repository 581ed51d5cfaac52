"""A writable campaign in a store: the only write path, and maintenance of its caches."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from threading import Lock, Thread
lazy import random

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.revisions import CURRENT_REVISION
from rollbook.domain.history import History
from rollbook.domain.rules.calls import Lapse
from rollbook.domain.rules.campaign import Init
from rollbook.ledger.chain import CorruptEventError, suppress_corruption_errors
from rollbook.ledger.codec import UnsupportedVersionError, build_snapshot, get_codec
from rollbook.ledger.draft import Author, Draft, Environment
from rollbook.ledger.index import IndexEntry, IndexKind, MemoryIndex, iter_index_entries
from rollbook.ledger.progress import ProgressCallback, ignore_progress
from rollbook.ledger.record import SNAPSHOT_INTERVAL, UNBOUNDED, Record
from rollbook.ledger.row_source import Snapshot
from rollbook.ledger.stores.offers import OfferStore
from rollbook.ledger.stores.store import Store, WriteConflictError

WRITE_TIMEOUT_SECONDS = 30
ABANDONED_CALL_TIMEOUT_SECONDS = 6
"""Twice the time for which the writer of a witness call waits for the answers."""

_SYSTEM_AUTHOR_NAME = "Rollbook"


class Ledger(Record):
    """A writable record. Any number of processes and threads may read and write one campaign."""

    def __init__(self, store: Store, environment: Environment = Environment()) -> None:
        super().__init__(store)
        self.store, self.environment = store, environment
        self.offers = OfferStore(store.get_transient_table(), store.campaign)
        self._write_lock = Lock()
        self._is_indexed: bool | None = None
        self._snapshots_checked_n = 0
        self._memory_index = 0, MemoryIndex()  # (Last indexed event, index): replaced atomically.
        self._background_tasks: list[Thread] = []

    def run_in_background(self, task: Callable[[], object]) -> None:
        """Run `task` in a thread. `close` waits for it."""
        thread = Thread(target=task)
        thread.start()
        self._background_tasks.append(thread)

    def wait_for_background_tasks(self) -> None:
        for thread in list(self._background_tasks):
            thread.join()

    def close(self) -> None:
        self.wait_for_background_tasks()
        super().close()

    def initialize_campaign(
        self,
        name: str,
        system: str,
        rules: Sequence[tuple[str, str]],
        author: Author,
        preset: str = "",
    ) -> None:
        """Record the first commands in an empty store."""
        self.codec = get_codec(system)
        history = History(self.system.build_initial_state())
        draft = Draft(self, self.store, self.codec, history, self.environment)
        draft.execute(
            Init(name, system, self.environment.random_bytes(16).hex(), tuple(rules)), author
        )
        for command in self.system.list_initial_commands():
            draft.execute(command, Author(author.name))
        if preset:
            draft.execute(self.system.build_preset_command(preset), Author(author.name))
        self.store.append(draft.build_batch())

    def write[T](self, action: Callable[[Draft], T], *, own_call_n: int | None = None) -> T:
        """Store all that `action` adds to a draft in one transaction, or nothing if it raises.

        After a conflict with another writer, run `action` again on a new draft. Wait while a
        witness call other than `own_call_n` is open, and close that call as a lapse after
        `ABANDONED_CALL_TIMEOUT_SECONDS`.
        """
        self.store.check_writable()
        deadline = time.monotonic() + WRITE_TIMEOUT_SECONDS
        call_first_seen_at: dict[int, float] = {}
        while True:
            with self._write_lock:
                draft, now = self._create_draft(), time.monotonic()
                if (call_n := draft.open_call_n) is None or call_n == own_call_n:
                    result = action(draft)
                    if self._try_store_draft(draft):
                        return result
                elif (
                    now - call_first_seen_at.setdefault(call_n, now)
                    > ABANDONED_CALL_TIMEOUT_SECONDS
                ):
                    draft.execute(Lapse(call_n), Author(_SYSTEM_AUTHOR_NAME))
                    self._try_store_draft(draft)
            if time.monotonic() > deadline:
                raise LedgerError(
                    f"Other writers kept {self.store.name} busy for {WRITE_TIMEOUT_SECONDS} "
                    "seconds, and nothing was stored. Try again.",
                    code="locked",
                )
            time.sleep(random.uniform(0, 0.02))

    def build_history(self, last: int, start_before: int = UNBOUNDED) -> History:
        """Also store the snapshots that the fold lacked, as after an upgrade.

        That is tried once for each snapshot, and not if `start_before` is given.
        """
        history = super().build_history(last, start_before)
        unsaved_count = last - max(history.start_n, self._snapshots_checked_n)
        if start_before == UNBOUNDED and unsaved_count >= SNAPSHOT_INTERVAL:
            self._snapshots_checked_n = last
            self._create_snapshots(self._load_starting_history(last, last + 1), last)
        return history

    def query_index(
        self, kind: IndexKind, *keys: object, first: int = 1, last: int = UNBOUNDED
    ) -> list[IndexEntry]:
        """Query the stored index or, if it is missing or corrupt, an index built in memory."""
        if self._has_index():
            with suppress_corruption_errors():
                return self.store.query_index(kind, map(str, keys), first, last)
        last_indexed_n, index = self._memory_index
        if last_indexed_n != (head := self.get_head()):
            index = MemoryIndex(iter_index_entries(self.iter_events(1, head)))
            self._memory_index = head, index
        return index.find_entries(kind, map(str, keys), first, last)

    def rebuild_caches(self, progress: ProgressCallback = ignore_progress) -> None:
        """Rebuild the index and every snapshot from the events, whose hashes must be valid."""
        self._rebuild_index()
        self.store.delete_snapshots()
        self._cached_history = None
        self._create_snapshots(
            History(self.system.build_initial_state()), self.get_head(), progress
        )

    def _create_draft(self) -> Draft:
        history = self.get_current_history()
        if history.record.revision > CURRENT_REVISION:
            raise UnsupportedVersionError(f"revision {history.record.revision} of the rules")
        if not self.store.is_indexed():
            self._rebuild_index()
        self._is_indexed = True
        return Draft(self, self.store, self.codec, history, self.environment)

    def _try_store_draft(self, draft: Draft) -> bool:
        """Append the events of `draft`. Return False if another writer appended first."""
        batch = draft.build_batch()
        if not batch.rows:
            return True
        try:
            self.store.append(batch)
        except WriteConflictError:
            head, last_row = self.get_head(), batch.rows[-1]
            if head == draft.base_n:
                raise CorruptEventError(
                    head + 1, f"inserting it violated a constraint, but the stored head is #{head}"
                ) from None
            # A commit whose acknowledgement was lost is retried, and conflicts with its own events.
            if head < last_row.n or self.get_hash(last_row.n) != last_row.hash:
                return False
        self.store.save_snapshots(draft.snapshots)
        return True

    def _has_index(self) -> bool:
        """Return whether the stored index is usable. If not, the first call tries to rebuild it."""
        if not self._is_indexed:
            is_first_call, self._is_indexed = self._is_indexed is None, self.store.is_indexed()
            if is_first_call and not self._is_indexed:
                with suppress(LedgerError):
                    self._rebuild_index()
                    self._is_indexed = True
        return self._is_indexed

    def _rebuild_index(self) -> None:
        self.store.replace_index(
            lambda head: iter_index_entries(self._iter_checked_events(0, head))
        )

    def _create_snapshots(
        self, history: History, head: int, progress: ProgressCallback = ignore_progress
    ) -> None:
        def iter_snapshots(history: History) -> Iterator[Snapshot]:
            for row in self.source.iter_rows(history.n + 1, head - head % SNAPSHOT_INTERVAL):
                history = self.advance_history(history, self.decode_row(row))
                if row.n % SNAPSHOT_INTERVAL == 0:
                    yield build_snapshot(history.state, row.hash)
                    progress(row.n)

        for snapshots in batched(iter_snapshots(history), 100, strict=False):
            self.store.save_snapshots(snapshots)
