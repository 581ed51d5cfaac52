"""The `rollbook` program."""

import os
import sys
from collections.abc import Sequence

from rollbook.cli.command_registry import rollbook
from rollbook.cli.invocation import Invocation
from rollbook.cli.output import terminal
from rollbook.cli.runner import run_command
lazy from rollbook.cli.completion import complete_for_shell

BROKEN_PIPE_STATUS = 141


def main() -> None:
    terminal.prepare_streams()
    if "_ROLLBOOK_COMPLETE" in os.environ:
        sys.exit(complete_for_shell(rollbook, os.environ["_ROLLBOOK_COMPLETE"]))
    try:
        status = run_program(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = BROKEN_PIPE_STATUS if isinstance(error, BrokenPipeError) else 1
        if status != BROKEN_PIPE_STATUS:
            terminal.print_to_stderr(
                f"Error: {error.strerror or error}. `log` shows what has been stored."
            )
    sys.exit(status)


def run_program(args: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    return run_command(rollbook, args, Invocation.from_environment())
