"""The GM's console. It runs each line as a CLI command, on a record that stays open."""

import asyncio
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app, run_in_terminal
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from rollbook.application.maintenance.error_reporter import ErrorReporter
from rollbook.application.parsing.command_line import split_line
from rollbook.application.webhook_url import redact_webhook_tokens
from rollbook.cli.action_runner import format_styled_step
from rollbook.cli.console.completer import LineCompleter
from rollbook.cli.invocation import Invocation
from rollbook.cli.output import terminal
from rollbook.cli.runner import report_error, run_command
from rollbook.domain.core.errors import BadUsage, LedgerError, RollbookError
from rollbook.domain.core.names import format_list
from rollbook.projections import board, log
from rollbook.projections.text.english import sanitize_text

_POLL_INTERVAL_SECONDS = 0.25
_MAX_CATCH_UP_EVENTS = 60


class Shell:
    def __init__(self, program: click.Command, invocation: Invocation) -> None:
        self._program = program
        self._invocation, self._record, self._view = invocation, invocation.record, invocation.view
        self._state = self._record.state
        self._own_event_ranges: list[range] = []
        self._error_reporter = ErrorReporter(self._record, terminal.print_to_stderr)

    def run_loop(self) -> None:
        """Run commands until `quit` or the end of input.

        No error ends the loop, and Ctrl-C only discards the current line.
        """
        if sys.stdin.isatty() and sys.stdout.isatty():
            self._run_interactive_loop()
        else:
            all(map(self._execute_line, iter(sys.stdin.readline, "")))
        try:
            self._record.get_head()
        except LedgerError as error:
            self._error_reporter.report(error)

    def _run_interactive_loop(self) -> None:
        session: PromptSession[str] = PromptSession(
            "> ",
            history=_open_history(),
            auto_suggest=AutoSuggestFromHistory(),
            completer=LineCompleter(self._program, self._create_invocation),
            complete_while_typing=False,
            key_bindings=self._build_choice_bindings(),
            bottom_toolbar=self._format_status_bar,
        )
        terminal.print_lines([*board.format_board(self._view, self._state), ""])
        terminal.print_lines(
            [terminal.FaintLine("Tab completes. `help` lists the commands, and `quit` leaves.")]
        )
        should_continue = True
        while should_continue:
            try:
                self._print_new_events()
                should_continue = self._execute_line(
                    session.prompt(pre_run=self._start_ledger_polling)
                )
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def _create_invocation(self) -> Invocation:
        return replace(
            self._invocation, id="", borrowed_record=(self._invocation.location, self._record)
        )

    def _execute_line(self, line: str) -> bool:
        """Run the command in `line`, and return whether the console should continue."""
        invocation = self._create_invocation()
        try:
            match split_line(line):
                case []:
                    pass
                case ["quit" | "exit"]:
                    return False
                case ["help" | "?", *args]:
                    run_command(self._program, [*args, "--help"], invocation)
                case ["play" | "serve" | "start" | "discord" as name, *_]:
                    raise BadUsage(f"`{name}` needs a terminal of its own.")
                case args:
                    run_command(self._program, args, invocation)
        except RollbookError as error:
            report_error(invocation, (), error)
        except Exception as unexpected_error:
            terminal.print_to_stderr(
                f"Error: a fault in Rollbook, {unexpected_error!r}. `log` shows what was stored."
            )
        self._own_event_ranges += invocation.printed_event_ranges
        return True

    # Other writers

    def _start_ledger_polling(self) -> None:
        async def poll_ledger() -> None:
            while True:
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
                try:
                    if self._record.get_head() != self._state.n:
                        await run_in_terminal(self._print_new_events)
                except LedgerError as error:
                    if self._error_reporter.should_report(error):
                        await run_in_terminal(partial(self._error_reporter.report, error))

        get_app().create_background_task(poll_ledger())

    def _print_new_events(self) -> None:
        """Print the events that other writers have recorded.

        Errors are suppressed here, because `_start_ledger_polling` reports an unreadable ledger.
        """
        with suppress(RollbookError):
            last_seen_event, state = self._state.n, self._record.state
            first = max(last_seen_event, state.n - _MAX_CATCH_UP_EVENTS) + 1
            new_lines = [
                format_styled_step(self._view, step)
                for step in self._record.iter_steps(first, state.n)
                if not any(step.event.n in own_range for own_range in self._own_event_ranges)
                and log.has_description(self._view, step)
            ]
            if new_lines:
                if first > last_seen_event + 1:
                    new_lines.insert(0, f"... from #{last_seen_event + 1}, which `log` shows")
                terminal.print_lines(
                    [
                        *new_lines,
                        *map(terminal.StrongLine, board.build_prompt(self._view, state.game)),
                    ]
                )
            self._state, self._own_event_ranges = state, []

    # The status bar and its shortcut keys

    def _format_status_bar(self) -> str:
        game, session = self._state.game, self._state.record.session
        waiting = self._view.build_turn_status(game)
        parts = [f"Session {session.number}" if session else "No session", f"#{self._state.n}"]
        parts += [game.fight.title] if game.fight else []
        parts += [f"round {waiting.round}"] if waiting.round else []
        if waiting.awaited_ids:
            awaited_names = [
                game.characters[character_id].name for character_id in waiting.awaited_ids
            ]
            parts.append(f"waiting for {format_list(awaited_names, max_items=5)}")
        if self._invocation.prompts_for_dice:
            parts.append("asking for dice")
        shortcuts_text = "  ".join(
            f"[{key}] {label}" for key, (label, _) in self._get_choices_by_key().items()
        )
        return sanitize_text(
            f" {' | '.join(parts)}" + (f"\n {shortcuts_text}" if shortcuts_text else "")
        )

    def _get_choices_by_key(self) -> dict[str, tuple[str, str]]:
        """Return the label and the command line of each pending choice, keyed by its digit."""
        return dict(
            zip("123456789", self._view.build_turn_status(self._state.game).choices, strict=False)
        )

    def _build_choice_bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        def submit_choice(key_event: KeyPressEvent) -> None:
            if self._record.get_head() == self._state.n:  # Otherwise the displayed choice is stale.
                key_event.current_buffer.text = self._get_choices_by_key()[key_event.data][1]
                key_event.current_buffer.validate_and_handle()

        def build_key_filter(key: str) -> Condition:
            return Condition(
                lambda: not get_app().current_buffer.text and key in self._get_choices_by_key()
            )

        for key in "123456789":
            bindings.add(key, filter=build_key_filter(key))(submit_choice)
        return bindings


class _RedactedHistory(FileHistory):
    """A history file that holds no webhook's token."""

    def store_string(self, string: str) -> None:
        super().store_string(redact_webhook_tokens(string))


def _open_history() -> History:
    """Return the console's history. Only its owner can read the file, which holds secret notes."""
    path = Path(click.get_app_dir("rollbook")) / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError:
        return InMemoryHistory()
    return _RedactedHistory(path)
