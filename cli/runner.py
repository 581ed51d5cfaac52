"""Running one command line, and converting any error to a message and an exit status."""

import io
import re
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from itertools import takewhile

import click

from rollbook.application.commands.requests import convert_usage_error
from rollbook.cli.invocation import Invocation
from rollbook.cli.output import terminal
from rollbook.domain.core.errors import BadUsage, RollbookError
lazy from rollbook.application.webhook_url import redact_webhook_tokens

INTERRUPTED_STATUS = 130

_PASSWORD_PATTERN = re.compile(r"(://[^:/@\s]*:)\S*(?=@)|(\bpassword=)[^&\s]*")


def run_command(program: click.Command, args: Sequence[str], invocation: Invocation) -> int:
    """Run a command line, and return its exit status."""
    options = _get_args_before_separator(args)
    if "--json" in options and options & {"-h", "--help", "--version"}:
        return _print_help_as_json(program, args, invocation)
    return _invoke_program(program, args, invocation)


def get_root_command() -> click.Command:
    """Return the root command of the running program, for a command that runs other commands."""
    return click.get_current_context().find_root().command


def _get_args_before_separator(args: Sequence[str]) -> set[str]:
    return set(takewhile(lambda arg: arg != "--", args))


def _print_help_as_json(program: click.Command, args: Sequence[str], invocation: Invocation) -> int:
    """Capture the help or version text that click prints, and print it as a JSON document."""
    captured_output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="\n")
    with redirect_stdout(captured_output):
        status = _invoke_program(program, args, invocation)
    captured_output.seek(0)
    text = captured_output.read()
    if text.startswith("{"):  # An error, or `--help` was only the value of an option.
        terminal.emit_bytes([text.encode()])
    else:
        terminal.emit_json({"text": text})
    return status


def _invoke_program(program: click.Command, args: Sequence[str], invocation: Invocation) -> int:
    with closing(invocation):
        try:
            with program.make_context("rollbook", list(args), obj=invocation) as context:
                program.invoke(context)
        except click.exceptions.Exit as exit_request:
            return exit_request.exit_code
        except click.exceptions.NoArgsIsHelpError as no_args_error:
            return report_error(
                invocation, args, BadUsage("Name a command."), no_args_error.format_message()
            )
        except click.UsageError as error:
            return report_error(invocation, args, convert_usage_error(error))
        except RollbookError as error:
            return report_error(invocation, args, error)
        except KeyboardInterrupt, click.Abort:
            message = "Interrupted. Each command is stored whole or not at all: `log` shows which."
            report_error(invocation, args, RollbookError(message, code="interrupted"))
            return INTERRUPTED_STATUS
    return 0


def report_error(
    invocation: Invocation, args: Sequence[str], error: RollbookError, terminal_text: str = ""
) -> int:
    """Print `error` and return its exit status.

    Without `--json`, a non-empty `terminal_text` is printed in place of the error's message.
    """
    message = redact_webhook_tokens(_redact_passwords(invocation.describe_error(error), args))
    if invocation.json or "--json" in _get_args_before_separator(args):
        terminal.emit_json({"error": {"code": error.code, "message": message}})
    else:
        terminal.print_to_stderr(terminal_text or f"Error: {message}")
    return error.status


def _redact_passwords(message: str, args: Sequence[str]) -> str:
    """Mask in `message` the password of any URL in `args`.

    An error may quote, possibly truncated, a URL that was passed as the wrong argument.
    """
    for arg in args:
        if match := _PASSWORD_PATTERN.search(arg):
            prefix_pattern = re.escape(arg[: match.end(match.lastindex or 1)])
            message = re.sub(f"({prefix_pattern})[^\\s'`)]*", r"\1***", message)
    return message
