"""Parts of a record, which consist of whole sessions and are verified in a worker process.

The worker takes a part's first state from a snapshot, which may be forged. The result of a part is
therefore used only if the events before it give exactly that state.
"""

from array import array
from collections.abc import Iterator, Mapping

from msgspec import Struct

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.state import AnyState
from rollbook.domain.history import History
from rollbook.ledger.record import Record, fold_events
from rollbook.ledger.verify.dice import find_session_close
from rollbook.ledger.verify.report import Report

MIN_PART_EVENTS = 2_000
_MAX_PART_COUNT = 40


class VerifiedPart(Struct, frozen=True):
    """The result of a part that has no problem, and that ends at event `report.event_count`.

    The checksums are of the states before and after the part, and `end_hash` is its last chain
    hash. See `CacheChecker` for `fingerprints`, and `DiceChecker` for `commitments`.
    """

    start_checksum: str
    end_checksum: str
    end_hash: str
    report: Report
    commitments: set[str]
    fingerprints: array[int]


def list_part_bounds(record: Record, head: int) -> list[tuple[AnyState, int]]:
    """Return the state before each part, and the part's last event. The last part ends at `head`.

    The parts leave out the first third of the record, which the calling process reaches first.
    """
    states = []
    history = History(record.system.build_initial_state())
    for n in _iter_boundaries(record, head):
        if record.find_snapshot_state(history.n, n):
            history = record.build_history(n, start_before=n + 1)
        else:
            fold_events(history, record.iter_events(history.n + 1, n))
        states.append(history.state)
    return list(zip(states, [*(state.n for state in states[1:]), head], strict=False))


def _iter_boundaries(record: Record, head: int) -> Iterator[int]:
    """Yield evenly spaced event numbers at which a session closes and a command follows."""
    n, part_size = head // 3, max(MIN_PART_EVENTS, head // _MAX_PART_COUNT)
    while close_event := find_session_close(record, n, head - 1):
        if isinstance(record.get_event(close_event.n + 1), CommandRecorded):
            yield close_event.n
        n = close_event.n + part_size


def select_continuation(
    parts_by_start: Mapping[int, VerifiedPart],
    n: int,
    head: int,
    checksum: str,
    commitments: set[str],
) -> list[VerifiedPart]:
    """Return the parts from just after event `n` to `head`, or no parts if they do not fit.

    `checksum` and `commitments` are those of the events up to `n`. Each part must start in the
    state in which the events before it end, and must not use the seed of an earlier session.
    """
    parts = []
    while n < head:
        part = parts_by_start[n]
        if part.start_checksum != checksum or part.commitments & commitments:
            return []
        parts.append(part)
        n, checksum = part.report.event_count, part.end_checksum
        commitments = commitments | part.commitments
    return parts
