"""Reporting ledger errors to the GM from a long-running process."""

import time
from collections.abc import Callable

from rollbook.application.maintenance.recovery import format_error_with_advice
from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.record import Record

_REMINDER_SECONDS = 60


class ErrorReporter:
    """Passes each error to `warn`, repeating the same message at most once a minute."""

    def __init__(self, record: Record, warn: Callable[[str], None]) -> None:
        self._record, self._warn = record, warn
        self._last_message, self._last_report_time = "", 0.0

    def should_report(self, error: LedgerError) -> bool:
        return (
            error.message != self._last_message
            or time.monotonic() - self._last_report_time > _REMINDER_SECONDS
        )

    def report(self, error: LedgerError) -> None:
        if self.should_report(error):
            self._last_message, self._last_report_time = error.message, time.monotonic()
            self._warn(f"Error: {format_error_with_advice(error, self._record)}")
