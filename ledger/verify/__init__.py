"""Verifying an untrusted record in one pass, with little memory. A long one uses two cores."""

from array import array
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.history import History
from rollbook.domain.rules.sessions import SessionStarted
from rollbook.ledger.chain import CorruptEventError, Receipt, Row, iter_hash_checked_rows
from rollbook.ledger.codec import build_snapshot
from rollbook.ledger.export_file import REFORMATTED_MESSAGE
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.progress import ProgressCallback, ignore_progress, iter_with_progress
from rollbook.ledger.record import Record
from rollbook.ledger.verify.caches import CacheChecker
from rollbook.ledger.verify.calls import CallChecker, DeviceChecker
from rollbook.ledger.verify.commands import CommandChecker
from rollbook.ledger.verify.dice import DiceChecker
from rollbook.ledger.verify.event_labels import format_event_label
from rollbook.ledger.verify.parts import VerifiedPart, list_part_bounds, select_continuation
from rollbook.ledger.verify.report import Report
from rollbook.ledger.verify.verified_prefix import build_verified_history
lazy from rollbook.ledger.worker_process import start_worker

MIN_PARALLEL_EVENTS = 15_000
"""For a shorter record, a worker process costs more time to start than it saves."""


def verify_record(
    record: Record,
    receipts: Iterable[Receipt] = (),
    progress: ProgressCallback = ignore_progress,
    since: Receipt | None = None,
    answered_receipts: Collection[Receipt] = (),
) -> Report:
    """Verify `record` and its `receipts`, and return the report.

    With `since`, the dice and rules up to that receipt are treated as already verified. If that
    receipt or the chain before it is invalid, everything is verified, to find the first problem.
    `answered_receipts` are the receipts of the calls that one device answered.
    """
    call_numbers = {receipt.n for receipt in answered_receipts}
    head = record.get_head()
    worker: AbstractContextManager[Mapping[int, VerifiedPart]] = nullcontext({})
    if record.reopen and head >= MIN_PARALLEL_EVENTS and not since:
        worker = start_worker(partial(iter_verified_parts, record.reopen, head, call_numbers))
    with worker as parts_by_start:
        try:
            verifier = build_verifier(record, head, progress, since, call_numbers)
        except CorruptEventError as error:
            _report_corruption(report := Report(event_count=head), error)
            return report
        if verifier.check_new_events(head, parts_by_start):
            verifier.finish({*receipts, *answered_receipts, *([since] if since else [])})
    return verifier.report


def iter_verified_parts(
    reopen: Callable[[], Record], head: int, answered_call_numbers: Collection[int]
) -> Iterator[tuple[int, VerifiedPart]]:
    """Verify the parts of a record, the last one first. Yield each with the event before it.

    Stop at a part that has a problem. The calling process then reaches that part and reports it.
    """
    with reopen() as record:
        for state, last in reversed(list_part_bounds(record, head)):
            verifier = Verifier(
                record, last, History(state), answered_call_numbers=answered_call_numbers
            )
            part = verifier.check_part()
            if not part.report.ok:
                return
            yield state.n, part


def build_verifier(
    record: Record,
    head: int,
    progress: ProgressCallback = ignore_progress,
    since: Receipt | None = None,
    answered_call_numbers: Collection[int] = (),
) -> Verifier:
    """Return a verifier that starts at event 1, or at the session of `since` if that is valid."""
    sessions: list[SessionStarted] = []
    if since and (history := build_verified_history(record, since, progress, sessions)):
        return Verifier(record, head, history, progress, answered_call_numbers, since.n, sessions)
    history = History(record.system.build_initial_state())
    return Verifier(record, head, history, progress, answered_call_numbers)


class Verifier:
    """Verifies the events after `history`, by complete commands. The results are in `report`.

    If `since` is given, `earlier_sessions` are the sessions in `history`.
    """

    def __init__(
        self,
        record: Record,
        head: int,
        history: History,
        progress: ProgressCallback = ignore_progress,
        answered_call_numbers: Collection[int] = (),
        since: int | None = None,
        earlier_sessions: Iterable[SessionStarted] = (),
    ) -> None:
        self.report = report = Report(event_count=head, since=since)
        self._record, self._history, self._progress = record, history, progress
        self._cache_checker = (
            CacheChecker(record, report) if isinstance(record, Ledger) and not since else None
        )
        self._dice_checker = DiceChecker(record, report, earlier_sessions)
        self._command_checker = CommandChecker(
            record, report, self._cache_checker, history, self._dice_checker
        )
        self._call_checker = CallChecker(report)
        self._device_checker = (
            DeviceChecker(report, answered_call_numbers) if answered_call_numbers else None
        )

    def check_new_events(
        self, head: int, parts_by_start: Mapping[int, VerifiedPart] = frozendict()
    ) -> bool:
        """Check the events up to `head`. Return False if corruption prevents further reading.

        On reaching one of the `parts_by_start`, which a worker may still be adding to, use the
        results of the remaining parts if they fit.
        """
        report = self.report
        report.event_count = head
        try:
            self._check_events(stop_numbers=parts_by_start)
            if self._history.n < head and not self._merge_parts(parts_by_start):
                self._check_events()
            if self._cache_checker:
                self._cache_checker.finish_import()
                self._cache_checker.check_index()
            report.receipt = str(self._record.get_receipt(head))
        except CorruptEventError as error:
            _report_corruption(report, error)
            return False
        return True

    def check_part(self) -> VerifiedPart:
        """Check the events as `check_new_events` does, but leave the index to the caller."""
        first, start_checksum = self._history.n + 1, self._compute_state_checksum()
        self._check_events()
        self.finish(())
        fingerprints = array("Q")
        if self._cache_checker:
            self._cache_checker.finish_import()
            fingerprints = self._cache_checker.fingerprints[first:]
        return VerifiedPart(
            start_checksum,
            self._compute_state_checksum(),
            self._record.get_hash(self._history.n),
            self.report,
            self._dice_checker.commitments,
            fingerprints,
        )

    def finish(self, receipts: Iterable[Receipt]) -> None:
        self._call_checker.finish()
        if self._device_checker:
            self._device_checker.finish_session()
        for receipt in sorted(receipts):
            _check_receipt(self._record, self.report, receipt)

    def _check_events(self, stop_numbers: Container[int] = ()) -> None:
        self._command_checker.check_events(self._iter_checked_events(stop_numbers))

    def _merge_parts(self, parts_by_start: Mapping[int, VerifiedPart]) -> bool:
        """Add the results of the remaining parts to the report. Return False if they do not fit."""
        if not self.report.ok or self._call_checker.is_accumulating_digest:
            return False
        parts = select_continuation(
            parts_by_start,
            self._history.n,
            self.report.event_count,
            self._compute_state_checksum(),
            self._dice_checker.commitments,
        )
        if not parts or parts[-1].end_hash != self._record.get_hash(self.report.event_count):
            return False
        for part in parts:
            self.report.add_counts(part.report)
            if self._cache_checker:
                end = part.report.event_count + 1
                self._cache_checker.fingerprints[end - len(part.fingerprints) : end] = (
                    part.fingerprints
                )
        return True

    def _compute_state_checksum(self) -> str:
        """Hash the state with the chain hash at its event.

        This is stricter than comparing states with `==`, which ignores the order of characters.
        """
        return build_snapshot(self._history.state, self._record.get_hash(self._history.n)).checksum

    def _iter_checked_events(self, stop_numbers: Container[int]) -> Iterator[Event]:
        """Yield the unverified events, checking each one's hash, privacy class and witness call.

        Stop after an event that is in `stop_numbers`.
        """
        record = self._record
        call_checker = self._call_checker
        device_checker = self._device_checker
        after = self._history.n
        decode = record.codec.decode_row
        rows = iter_with_progress(
            record.source.iter_rows(after + 1, self.report.event_count), self._progress
        )
        for row in iter_hash_checked_rows(record.get_hash(after), rows, self._report_hash_mismatch):
            event = decode(row)
            if row.privacy != event.privacy:
                _report_privacy_mismatch(self.report, row, event)
            if type(event) is CommandRecorded or call_checker.is_accumulating_digest:
                call_checker.check_event(row, event)
            if device_checker:
                device_checker.track_event(event)
            yield event
            if row.n in stop_numbers:
                return

    def _report_hash_mismatch(self, previous_hash: str, row: Row) -> None:
        if self._record.is_reformatted(previous_hash, row):
            raise CorruptEventError(row.n, f"the file {REFORMATTED_MESSAGE}")
        subject = format_event_label(self._record.decode_row(row), self._history.record.session)
        self.report.add_problem(
            row.n, f"{subject} has been changed since it was recorded: it does not match its hash."
        )


def _report_corruption(report: Report, error: CorruptEventError) -> None:
    report.add_problem(error.n, f"Checking stopped here: {error.reason}.")


def _report_privacy_mismatch(report: Report, row: Row, event: Event) -> None:
    if row.withheld_digest:
        report.add_problem(row.n, "A public event is withheld. Only a secret may be.")
    else:
        report.add_problem(
            row.n,
            f"It is stored with privacy class {row.privacy}, but its content has class "
            f"{event.privacy}.",
        )


def _check_receipt(record: Record, report: Report, receipt: Receipt) -> None:
    if receipt.n > report.event_count:
        report.add_problem(
            report.event_count + 1,
            f"The record ends at #{report.event_count}, but the receipt {receipt} is for a later "
            "event. Its tail has been cut, or this copy is older than the receipt.",
            in_events=False,
        )
    elif not record.matches_receipt(receipt):
        report.first_unmatched_n = report.first_unmatched_n or receipt.n
        since_text = f"after #{report.last_matched_n}, and " if report.last_matched_n else ""
        report.add_problem(
            receipt.n,
            f"The receipt {receipt} does not match. Something {since_text}up to #{receipt.n} has "
            "been rewritten, or the receipt was miscopied or is from another campaign. A change "
            "may lie anywhere before it, and an earlier receipt would narrow that down.",
            in_events=False,
        )
    else:
        report.matched_receipt_count += 1
        report.last_matched_n = receipt.n
