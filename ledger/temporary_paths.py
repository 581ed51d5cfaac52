"""Temporary `.part` files and directories, and removing those that a killed process has left.

A process holds a lock for as long as it uses a temporary path. The operating system releases the
lock if the process is killed, so a path whose lock is free has been abandoned. The lock is an empty
SQLite database, since SQLite's locks work on every system, and between threads too.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
lazy from shutil import rmtree

_TEMPORARY_NAME_PATTERN = re.compile(r"\.rollbook-[0-9a-f]{12}\.part")
_SQLITE_SUFFIXES = ("-wal", "-shm", "-journal")


@contextmanager
def reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused path in `directory`, and delete whatever is at that path afterwards."""
    remove_abandoned_paths(directory)
    path = directory / f".rollbook-{os.urandom(6).hex()}.part"
    _get_lock_path(path).touch(0o600, exist_ok=False)
    try:
        with ExitStack() as stack:
            with suppress(sqlite3.Error):  # Where locks fail, they fail for other processes too.
                stack.enter_context(_hold_lock(path))
            yield path
    finally:
        _remove_temporary_path(path)


def remove_abandoned_paths(directory: Path) -> None:
    """Delete the temporary paths in `directory` that no running process has reserved."""
    for path in directory.glob(".rollbook-*.part"):
        if _TEMPORARY_NAME_PATTERN.fullmatch(path.name):
            with suppress(OSError, sqlite3.Error):
                if _get_lock_path(path).exists():
                    with _hold_lock(path):
                        pass
                _remove_temporary_path(path)


@contextmanager
def _hold_lock(path: Path) -> Iterator[None]:
    """Hold the lock of `path`. Raise `sqlite3.Error` at once if it is already held."""
    with closing(sqlite3.connect(_get_lock_path(path), timeout=0)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        yield


def _get_lock_path(path: Path) -> Path:
    return path.with_suffix(".lock")


def _remove_temporary_path(path: Path) -> None:
    if path.is_dir(follow_symlinks=False):
        rmtree(path, ignore_errors=True)
    else:
        for suffix in (*_SQLITE_SUFFIXES, ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    _get_lock_path(path).unlink(missing_ok=True)
