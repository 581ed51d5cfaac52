"""What the bot prints in its terminal. No token is printed, and no message floods the screen."""

import logging
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rollbook.domain.core.errors import RollbookError

_REMINDER_SECONDS = 60
_INTERACTION_TOKEN_PATTERN = re.compile(r"((?:interactions|webhooks)/[0-9]+/|:[0-9]{17,}:)[\w.-]+")


class Console(logging.Handler):
    def __init__(self, token: str, print_line: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._token, self._print_line = token, print_line
        self._print_times: dict[str, float] = {}

    def redact(self, text: str) -> str:
        return _INTERACTION_TOKEN_PATTERN.sub(r"\1[token]", text.replace(self._token, "[token]"))

    def warn(self, text: str, key: str = "") -> None:
        """Print `text`, unless it or a text with the same `key` was printed within a minute."""
        key, now = key or text, time.monotonic()
        recent = self._print_times.copy().items()
        self._print_times = {line: at for line, at in recent if now - at < _REMINDER_SECONDS}
        if key not in self._print_times:
            self._print_times[key] = now
            self._print_line(self.redact(text))

    @contextmanager
    def report_errors(self, subject: str) -> Iterator[None]:
        """Print and suppress an error, so that one channel's failure cannot stop the others."""
        try:
            yield
        except RollbookError as error:
            self.warn(f"{subject}: {error.message}")
        except Exception:
            self.warn(f"{subject}: Rollbook has a fault.\n{traceback.format_exc()}")

    @contextmanager
    def capture_library_logs(self) -> Iterator[None]:
        """Print hikari's warnings, which report rate limits and retries."""
        logger = logging.getLogger("hikari")
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.warn(f"Discord: {self.format(record)}", key=str(record.msg))
