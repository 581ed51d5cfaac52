"""Reading a campaign's threads through the index."""

from collections.abc import Sequence

from rollbook.domain.core.names import make_key
from rollbook.ledger.index import IndexEntry, hash_key
from rollbook.ledger.record import UNBOUNDED, Record
from rollbook.projections.threads import Thread, build_threads


def list_threads(record: Record, last: int = UNBOUNDED, *, gm: bool) -> list[Thread]:
    """Return the open and closed threads as of event `last`. Secret ones require `gm`."""
    threads = _load_threads(record, record.query_index("thread", "", last=last))
    return [thread for thread in threads if gm or not thread.secret]


def list_open_threads(record: Record, last: int = UNBOUNDED, *, gm: bool) -> list[Thread]:
    return [thread for thread in list_threads(record, last, gm=gm) if not thread.closed]


def find_latest_thread(record: Record, title: str) -> Thread | None:
    """Return the latest thread whose whole title is `title`, without reading any other thread."""
    threads = _load_threads(record, record.query_index("thread", hash_key(make_key(title))))
    return threads[-1] if threads else None


def _load_threads(record: Record, entries: Sequence[IndexEntry]) -> list[Thread]:
    if not entries:
        return []
    strikes = record.get_strikes(entries[0].n, entries[-1].n)
    events = (record.decode_row(record.get_row(entry.n)) for entry in entries)
    return build_threads(event for event in events if not strikes.find_undo(event))
