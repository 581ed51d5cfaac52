"""A long operation shows a progress bar only on a terminal."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from rollbook.cli.main import run_program
from rollbook.cli.output import progress

THRESHOLD = 20


class TerminalStream(io.StringIO):
    def isatty(self):
        return True


def run_on_terminal(*args):
    """Run a command whose stdout and stderr claim to be a terminal, and return its stderr."""
    with redirect_stdout(TerminalStream()), redirect_stderr(TerminalStream()) as stderr:
        assert run_program(args) == 0
    return stderr.getvalue()


def test_long_work_shows_a_bar_on_a_terminal_only(duel_campaign, monkeypatch):
    monkeypatch.setattr(progress, "PROGRESS_BAR_THRESHOLD", THRESHOLD)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    assert "Verifying" not in run_on_terminal("verify")
    Path("old.txt").write_text("4\n17\n" * THRESHOLD)
    assert "Recording" in run_on_terminal("import", "old.txt", "--sides", "20")
    assert "Verifying" in run_on_terminal("verify")
    assert "Exporting" in run_on_terminal("export", "-o", "all.jsonl")
    assert "Searching" in run_on_terminal("log", "--grep", "Russell")
    assert duel_campaign("verify").err == ""
