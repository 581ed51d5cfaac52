"""Writing to the terminal and to files. All text passes through here, and is made printable."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
lazy from tempfile import SpooledTemporaryFile

import click

from rollbook.application.commands.json_text import encode_json
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadFile
from rollbook.ledger.stores.sqlite import is_database
from rollbook.projections.text.english import sanitize_text
lazy from rollbook.ledger.atomic_file import create_temporary_sibling, sync_file


class FaintLine(str):
    """A line of secondary importance, such as a command or a receipt. It is printed dim."""


class StruckLine(str):
    """The line of an event that an undo has struck. It is printed dim and struck through."""


class StrongLine(str):
    """An important line, such as a heading, a prompt or a verdict. It is printed bold."""


def prepare_streams() -> None:
    """Make stdout and stderr escape characters that their encoding lacks, instead of raising."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def should_use_styles() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def print_lines(lines: Iterable[str]) -> None:
    use_styles = should_use_styles()
    for line in lines:
        if use_styles:
            click.echo(_apply_style(line))
        else:
            sys.stdout.write(f"{sanitize_text(line)}\n")
    sys.stdout.flush()


def print_to_stderr(text: str) -> None:
    click.echo(sanitize_text(text), err=True)


def read_line(prompt: str) -> str:
    """Read a line of input.

    `prompt` goes to standard error, so standard output has only results.
    """
    click.echo(sanitize_text(prompt), err=True, nl=False)
    return sys.stdin.readline()


def emit_json(data: object) -> None:
    emit_bytes([encode_json(data), b"\n"])


def emit_json_list(key: str, items: Iterable[object]) -> None:
    """Print `{key: [...]}` with `items` as the list.

    Nothing is printed until every item is encoded, so that an error can be printed instead.
    """
    with SpooledTemporaryFile(1 << 24) as spool:
        for index, item in enumerate(items):
            if index:
                spool.write(b",")
            spool.write(encode_json(item))
        spool.seek(0)
        emit_bytes(
            chain([b"{%s:[" % encode_json(key)], iter(lambda: spool.read(1 << 16), b""), [b"]}\n"])
        )


def parse_path(text: str) -> Path:
    """Return the path that a user typed as `text`, with `~` expanded.

    `Path.expanduser` is avoided because it raises for the home directory of an unknown user.
    """
    if not text or "\0" in text:
        raise BadFile(f"{limits.quote_input(text)} cannot name a file. Choose another name.")
    return Path(os.path.expanduser(text))  # noqa: PTH111


def emit_bytes(chunks: Iterable[bytes]) -> None:
    """Write `chunks` to standard output unchanged."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def is_private(path: Path) -> bool:
    """Return whether only the owner of `path` has access to it, as with the GM's files."""
    return path.stat().st_mode & 0o077 == 0


def get_file_mode(*, secret: bool) -> int:
    return 0o600 if secret else 0o666


@contextmanager
def open_atomic_replacement(
    path: Path, mode: int = 0o666, *, before_replace: Callable[[Path], None] | None = None
) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` only if the block succeeds. A ledger is never replaced.

    If `path` exists, `before_replace` is called with the complete new file, and may raise.
    """
    try:
        _check_replaceable(path)
        if path.exists() and not path.is_file():  # A device or a pipe is written, not replaced.
            with path.open("wb") as device:
                yield device
            return
        path = path.resolve()
        with create_temporary_sibling(path, mode) as temporary_path:
            with temporary_path.open("wb") as file:
                yield file
            sync_file(temporary_path)
            if before_replace and path.exists():
                before_replace(temporary_path)
            temporary_path.replace(path)
    except OSError as error:
        raise BadFile(f"{path} cannot be written: {error.strerror}. Choose another.") from None


def _check_replaceable(path: Path) -> None:
    if is_database(path) or (path.name[-4:] in ("-wal", "-shm") and Path(str(path)[:-4]).exists()):
        raise BadFile(
            f"{path} is a ledger, which is never overwritten. Choose another name.", code="exists"
        )


def _apply_style(line: str) -> str:
    return click.style(
        sanitize_text(line),
        bold=isinstance(line, StrongLine) or None,
        dim=isinstance(line, FaintLine | StruckLine) or None,
        strikethrough=isinstance(line, StruckLine) or None,
    )
