"""Checking that witness calls match their committed digests, and summarising one device's calls."""

from collections.abc import Collection

from rollbook.domain.core.event import CommandRecorded, Event, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.calls import Answer, Call, CallCommand
from rollbook.domain.rules.sessions import SessionClosed
from rollbook.ledger.chain import GENESIS_HASH, Row, compute_chain_hash
from rollbook.ledger.verify.report import DeviceSummary, Report


class CallChecker:
    """Checks the hashes of witness calls. The rules check the rest when a command is rerun."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._call_event: CommandRecorded[Call] | None = None
        self._call_hash: str | None = None
        self._running_digest: str | None = None

    @property
    def is_accumulating_digest(self) -> bool:
        """Whether a call has been answered, and the rows that it committed to are being hashed."""
        return self._running_digest is not None

    def check_event(self, row: Row, event: Event) -> None:
        """Check `event`.

        Call this method for every command event, and for every event while
        `is_accumulating_digest` is true.
        """
        command = event.command if isinstance(event, CommandRecorded) else None
        if self._call_event and self._running_digest is not None:
            self._running_digest = compute_chain_hash(self._running_digest, row.privacy, row.digest)
            if row.n >= self._call_event.command.through or isinstance(command, CallCommand):
                self._check_completed_call(self._call_event, row, event)
        if self._call_event and not (self.is_accumulating_digest or isinstance(command, Answer)):
            self._report.add_to_tally("lapsed", self._call_event.n)
            self._call_event = None
        if isinstance(event, CommandRecorded) and isinstance(command, Call):
            self._call_event, self._call_hash = event, row.hash
        elif isinstance(command, Answer):
            self._running_digest = GENESIS_HASH if self._call_event else None
            if command.hash != self._call_hash:
                self._report.add_problem(row.n, "These answers misquote the hash of their call.")

    def finish(self) -> None:
        if self._call_event and self.is_accumulating_digest:
            self._report.add_problem(
                self._call_event.n + 1,
                "The witnesses answered, but the roll that follows is missing.",
            )

    def _check_completed_call(
        self, call_event: CommandRecorded[Call], row: Row, event: Event
    ) -> None:
        is_secret = isinstance(event, Withheld) and row.privacy == "S"
        is_called_command = is_secret or (
            isinstance(event, CommandRecorded) and event.call == call_event.n
        )
        if (row.n, self._running_digest) != (call_event.command.through, call_event.command.fixes):
            self._report.add_problem(
                min(row.n, call_event.command.through),
                f"This is not what the witnesses were called for at #{call_event.n}. It was "
                "changed after their values were known.",
            )
        elif not is_called_command:
            self._report.add_problem(
                row.n, f"It does not use the dice of its call, #{call_event.n}."
            )
        elif isinstance(event, CommandRecorded) and call_event.command.action not in (
            "",
            event.command.type,
        ):
            self._report.add_problem(row.n, f"Its call, #{call_event.n}, announced another action.")
        self._call_event, self._running_digest = None, None


class DeviceChecker:
    """Tracks the calls that a device claims to have answered. `Verifier` checks their receipts."""

    def __init__(self, report: Report, answered_call_numbers: Collection[int]) -> None:
        self._summary = report.device = DeviceSummary()
        self._answered_call_numbers = answered_call_numbers
        self._has_answered_in_session = False
        self._unwitnessed_rolls: list[int] = []

    def track_event(self, event: Event) -> None:
        summary = self._summary
        if isinstance(event, CommandRecorded):
            if isinstance(event.command, Call) and event.n in self._answered_call_numbers:
                summary.answered_count += 1
                summary.lapsed_calls.append(event.n)
                self._has_answered_in_session = True
            elif isinstance(event.command, Answer) and summary.lapsed_calls[-1:] == [event.n - 1]:
                summary.completed_count += 1
                summary.lapsed_calls.pop()
        elif isinstance(event, Rolled) and event.dice and not (event.origin or event.hidden):
            if event.call in self._answered_call_numbers:
                summary.witnessed_roll_count += 1
            else:
                self._unwitnessed_rolls.append(event.n)
        elif isinstance(event, SessionClosed):
            self.finish_session()

    def finish_session(self) -> None:
        self._summary.unwitnessed_rolls += (
            self._unwitnessed_rolls if self._has_answered_in_session else []
        )
        self._has_answered_in_session, self._unwitnessed_rolls = False, []
