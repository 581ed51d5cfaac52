"""Runs the command line inside the test's process."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from rollbook.application.parsing.command_line import split_line
from rollbook.cli.main import run_program
from tests.support.ledger_files import LEDGER_PATH

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "rollbook"]
"""The arguments that run `rollbook` in a subprocess."""

_SETUP_CACHE = {}
"""The output and the resulting ledger of each set-up command, by (prior ledger, line, stdin)."""


@dataclass
class Result:
    status: int
    out: str
    err: str


class Terminal:
    """Each method takes `line`, which is split as in a script, and further literal `args`."""

    def __call__(self, line, *args, stdin=""):
        out, err, input_stream = _create_stream(), _create_stream(), _create_stream(stdin)
        with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", input_stream):
            status = run_program([*split_line(line), *map(str, args)])
        return Result(status, _read_stream(out), _read_stream(err))

    def run_ok(self, line, *args, stdin=""):
        """Run a command that must succeed, and return its stdout."""
        result = self(line, *args, stdin=stdin)
        assert result.status == 0, result.err or result.out
        return result.out

    def run_json(self, line, *args, stdin=""):
        return json.loads(self.run_ok(line, *args, "--json", stdin=stdin))

    def run_refused(self, line, *args, status=1, stdin=""):
        """Run a command that must exit with `status`, and return its stderr."""
        result = self(line, *args, stdin=stdin)
        assert result.status == status, (result.status, result.out, result.err)
        return result.err

    def run_script(self, text):
        """Run `text` as a script, and return its events."""
        return self.run_json("run -", stdin=text)["events"]

    def create_campaign(self, arguments):
        """Run `init` with `arguments`, as set-up. See `_run_cached`."""
        self._run_cached(f"init {arguments}")

    def run_setup_script(self, text):
        """Run `text` as a script, as set-up, and return its events. See `_run_cached`."""
        return self._run_cached("run -", stdin=text)["events"]

    def _run_cached(self, line, stdin=""):
        """Run a command, or restore its cached result if it has already run on the same ledger.

        Only the ledger file is restored, so tests share its ids, times and dice, and get no backup.
        A test that patches the program before its set-up must not use this.
        """
        location = os.environ.get("ROLLBOOK_LEDGER", str(LEDGER_PATH))
        if location.startswith("postgresql://"):
            return self.run_json(line, stdin=stdin)
        path = Path(location)
        key = (path.read_bytes() if path.exists() else None, line, stdin)
        if key not in _SETUP_CACHE:
            _SETUP_CACHE[key] = self.run_ok(line, "--json", stdin=stdin), path.read_bytes()
        output, ledger_bytes = _SETUP_CACHE[key]
        path.touch(mode=0o600)
        path.write_bytes(ledger_bytes)
        return json.loads(output)


def filter_by_type(events, event_type):
    return [event for event in events if event["type"] == event_type]


def _create_stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="\n")


def _read_stream(stream):
    stream.flush()
    return stream.buffer.getvalue().decode()
