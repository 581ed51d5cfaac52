"""`replay --step`: a full-screen viewer on a terminal, and a line-based prompt elsewhere."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

lazy from prompt_toolkit import Application
lazy from prompt_toolkit.key_binding import KeyBindings
lazy from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window

from rollbook.cli.invocation import Invocation
from rollbook.cli.output import terminal
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.cursor import move_cursor
from rollbook.projections.replay.text import StyledLine, get_visible_frames, list_step_lines
from rollbook.projections.text.english import sanitize_text
from rollbook.projections.view import AnyView

_JUMP_KEYS_HINT = "n/p round, s/e start/end, t turn, 412 event, q quit"
_COMMAND_BY_KEY = {
    "right": "",
    " ": "",
    "left": "b",
    "pagedown": "n",
    "pageup": "p",
    "home": "s",
    "end": "e",
}
_LINE_TYPE_BY_WEIGHT = {
    "plain": str,
    "strong": terminal.StrongLine,
    "faint": terminal.FaintLine,
    "struck": terminal.StruckLine,
}
_SCREEN_STYLE_BY_WEIGHT = {"plain": "", "strong": "bold", "faint": "dim", "struck": "dim strike"}


def format_styled_line(line: StyledLine) -> str:
    return _LINE_TYPE_BY_WEIGHT[line.style](line.text)


@dataclass
class _ReplayViewer:
    """The current position in a replay.

    In full-screen mode, `typed_digits` is the event number entered so far, and `scroll_offset` is
    the number of lines scrolled off the top of a tall board.
    """

    view: AnyView
    fight: Timeline
    frames: Sequence[Frame]
    frame_index: int = 0
    typed_digits: str = ""
    scroll_offset: int = 0

    def render_lines(self) -> list[StyledLine]:
        return list_step_lines(self.view, self.fight, self.frames, self.frame_index)

    def move_cursor(self, command: str) -> bool:
        """Apply the navigation `command`, and return whether it was recognised."""
        target_index = move_cursor(self.fight, self.frames, self.frame_index, command)
        self.frame_index = self.frame_index if target_index is None else target_index
        return target_index is not None

    def handle_key(self, key: str) -> None:
        typed_digits, self.typed_digits = self.typed_digits, ""
        if key.isdecimal():
            self.typed_digits = typed_digits + key
        elif key == "backspace":
            self.typed_digits = typed_digits[:-1]
        elif key in ("up", "down"):
            scroll_offset = self.scroll_offset + (1 if key == "down" else -1)
            self.scroll_offset = min(max(scroll_offset, 0), len(self.render_lines()) - 1)
        else:
            self.move_cursor(typed_digits if key == "enter" else _COMMAND_BY_KEY.get(key, key))


def step_through_fight(invocation: Invocation, fight: Timeline, *, struck: bool) -> None:
    viewer = _ReplayViewer(fight.view, fight, get_visible_frames(fight, struck))
    if sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        _run_full_screen_mode(viewer)
    else:
        _run_line_mode(viewer, invocation)


def _run_line_mode(viewer: _ReplayViewer, invocation: Invocation) -> None:
    terminal.print_lines(map(format_styled_line, viewer.render_lines()))
    while line := invocation.read_line(f"Enter next, b back, {_JUMP_KEYS_HINT}: "):
        if (command := line.strip().lower()) in ("q", "quit"):
            return
        if viewer.move_cursor(command):
            terminal.print_lines(["", *map(format_styled_line, viewer.render_lines())])


def _run_full_screen_mode(viewer: _ReplayViewer) -> None:
    def render_screen() -> list[Any]:
        lines = viewer.render_lines()[viewer.scroll_offset :]
        return [
            (_SCREEN_STYLE_BY_WEIGHT[line.style], f"{sanitize_text(line.text)}\n") for line in lines
        ]

    def format_hint() -> str:
        return (
            f" Go to #{viewer.typed_digits}, on Enter"
            if viewer.typed_digits
            else f" Left/Right step, {_JUMP_KEYS_HINT}"
        )

    bindings = KeyBindings()
    for key in (*_COMMAND_BY_KEY, *"bnpset0123456789", "enter", "backspace", "up", "down"):
        bindings.add(key)(lambda _, key=key: viewer.handle_key(key))
    for key in ("q", "escape", "c-c", "c-d"):
        bindings.add(key)(lambda event: event.app.exit())
    board = Window(FormattedTextControl(render_screen, show_cursor=False), wrap_lines=True)
    footer = Window(FormattedTextControl(format_hint), height=1, style="reverse")
    Application[None](
        Layout(HSplit([board, footer])), key_bindings=bindings, full_screen=True
    ).run()
