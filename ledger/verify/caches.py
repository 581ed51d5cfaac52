"""Checking a ledger's snapshots and index against its events."""

from array import array
from collections.abc import Iterable
from hashlib import blake2s

from msgspec import msgpack

from rollbook.domain.core.event import Event
from rollbook.domain.core.state import AnyState
from rollbook.ledger.imported_index import ImportIndexer
from rollbook.ledger.index import IndexEntry, iter_partial_entries
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.verify.report import Report

_REINDEX_HINT = "The events are what counts: `reindex` rebuilds it from them."


class CacheChecker:
    """Checks a ledger's caches. A missing or unreadable cache is valid, since it is never used."""

    def __init__(self, ledger: Ledger, report: Report) -> None:
        self._ledger, self._report = ledger, report
        self._is_indexed = ledger.store.is_indexed()
        self.fingerprints = array("Q", bytes(8 * (report.event_count + 1)))
        self._import_indexer = ImportIndexer()
        self.snapshot_numbers = {
            n for n in ledger.store.list_snapshot_numbers() if isinstance(n, int)
        }

    def add_expected_entries(self, events: Iterable[Event]) -> None:
        """Accumulate the index entries that `events` should have.

        Each entry's hash is XORed into its event's fingerprint. `check_index` does the same with
        the stored entries, so a fingerprint ends as zero where the two agree.
        """
        self._toggle_fingerprints(iter_partial_entries(events, self._import_indexer))

    def finish_import(self) -> None:
        """Accumulate the entries that wait for the end of an import."""
        self._toggle_fingerprints(self._import_indexer.finish_import())

    def _toggle_fingerprints(self, entries: Iterable[IndexEntry]) -> None:
        for entry in entries:
            self.fingerprints[entry.n] ^= _hash_entry(entry)

    def check_snapshot(self, state: AnyState) -> None:
        snapshot = self._ledger.store.find_snapshot(state.n)
        stored_state = self._ledger.codec.decode_snapshot(snapshot) if snapshot else None
        if stored_state is not None and stored_state != state:
            self._report.add_problem(
                state.n,
                f"The snapshot here differs from the events. {_REINDEX_HINT}",
                in_events=False,
            )

    def check_index(self) -> None:
        self._report.caches_checked = True
        if not self._is_indexed:
            return
        self._toggle_fingerprints(
            entry
            for entry in self._ledger.store.iter_all_index_entries()
            if 0 <= entry.n <= self._report.event_count
        )
        if any(self.fingerprints):
            first_mismatch_n = next(
                n for n, fingerprint in enumerate(self.fingerprints) if fingerprint
            )
            self._report.add_problem(
                first_mismatch_n,
                f"The index is wrong about this event. {_REINDEX_HINT}",
                in_events=False,
            )


def _hash_entry(entry: IndexEntry) -> int:
    """Return a 64-bit hash that, unlike `hash`, is the same in every process."""
    return int.from_bytes(blake2s(msgpack.encode(entry)).digest()[:8])
