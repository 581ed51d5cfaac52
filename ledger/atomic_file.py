"""Atomic file creation: the file is either complete or absent."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import fcntl

from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.ledger.temporary_paths import reserve_temporary_path


@contextmanager
def create_temporary_sibling(path: Path, mode: int) -> Iterator[Path]:
    """Yield an empty file in the directory of `path`.

    The file is deleted when the block exits, unless the block has renamed it.
    """
    with reserve_temporary_path(path.parent) as temporary_path:
        temporary_path.touch(mode, exist_ok=False)
        yield temporary_path


def sync_file(path: Path) -> None:
    """Flush `path` to the disk. On macOS, `fsync` alone leaves data in the drive's cache."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        if sys.platform == "darwin":
            with suppress(OSError):  # Network file systems do not support `F_FULLFSYNC`.
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)


@contextmanager
def create_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` when the block exits without error.

    `path` must not exist. Only the owner may read the file, since a ledger holds seeds.
    """
    try:
        require_path_absent(path)
        with create_temporary_sibling(path, 0o600) as temporary_path:
            yield temporary_path
            sync_file(temporary_path)
            try:
                os.link(temporary_path, path)
            except OSError:  # `path` now exists, or the file system has no hard links.
                require_path_absent(path)
                temporary_path.rename(path)
    except OSError as error:
        raise LedgerError(
            f"{path} cannot be created: {error.strerror}. Choose a folder that exists and can be "
            "written to."
        ) from None
    _sync_directory(path.parent)


def require_path_absent(path: Path) -> None:
    if os.path.lexists(path):
        raise Refused(
            f"{path} already exists, and Rollbook never overwrites a ledger. Choose another name.",
            code="exists",
        )


def _sync_directory(directory: Path) -> None:
    """Make new entries in `directory` survive a power failure, where the system supports it."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
