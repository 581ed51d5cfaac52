"""Inspecting a SQLite file without changing it, and translating SQLite's errors.

The file is read only through SQLite. On POSIX, opening and closing it in any other way would
release the locks that SQLite holds on it in this process.
"""

import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from eventsourcing.persistence import PersistenceError

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.ledger.chain import CorruptEventError

LOCK_TIMEOUT_SECONDS = 10

ENABLE_FULL_SYNC = "PRAGMA fullfsync = ON"
"""On macOS, a plain `fsync` leaves data in the drive's cache. Other systems ignore this."""

_WAL_INDEX_HEADER_SIZE = 96

_URI_RESERVED_PATTERN = re.compile(r"[%?#=]|:(?!/)")
"""SQLite interprets `%?#` in a URI's path. eventsourcing looks for `mode=memory` and `:memory:`."""

AccessMode = Literal["mode=rw", "mode=ro", "immutable=1"]
"""A URI parameter. `rwc` would create a missing file. `immutable` needs no sidecar files."""


class FileFingerprint(NamedTuple):
    """`identity` is the device and inode. `version` is the size and modification time."""

    identity: tuple[int, int]
    version: tuple[int, int]


def read_fingerprint(path: Path) -> FileFingerprint | None:
    try:
        stat_result = path.stat()
    except OSError:
        return None
    return FileFingerprint(
        (stat_result.st_dev, stat_result.st_ino), (stat_result.st_size, stat_result.st_mtime_ns)
    )


def build_uri(path: Path, access: AccessMode) -> str:
    """Return the SQLite URI for `path`.

    SQLite allows no host in a URI, so the server of a Windows share goes in the URI's path.
    `Path.as_uri` is avoided because it imports `urllib.request`, and with it `ssl` and `email`.
    """
    uri_path = _URI_RESERVED_PATTERN.sub(
        lambda match: f"%{ord(match[0]):X}", path.resolve().as_posix()
    )
    return f"file://{'' if uri_path.startswith('/') else '/'}{uri_path}?{access}"


def connect(path: Path, access: AccessMode) -> sqlite3.Connection:
    connection = sqlite3.connect(build_uri(path, access), uri=True, timeout=LOCK_TIMEOUT_SECONDS)
    connection.execute(ENABLE_FULL_SYNC)
    return connection


def get_wal_path(path: Path) -> Path:
    """Return the path of the write-ahead log, which exists during use and after a crash."""
    return Path(f"{path.resolve()}-wal")


def has_nonempty_wal(path: Path) -> bool:
    try:
        return get_wal_path(path).stat().st_size > 0
    except FileNotFoundError:
        return False


def remove_stale_wal(path: Path, access: AccessMode) -> None:
    """Discard a write-ahead log and its index if they describe an earlier file at `path`.

    A process that opened the earlier file keeps the index (`-shm`) alive. The index stores that
    file's page count, so SQLite would report a larger file as corrupt.
    """
    if access != "mode=rw" or not get_wal_path(path).exists():
        return
    index_path = Path(f"{path.resolve()}-shm")
    with suppress(sqlite3.Error, OSError), closing(connect(path, access)) as connection:
        # This read ignores the index, and succeeds only if no other connection has this file open.
        # Closing then checkpoints the log and deletes it.
        connection.executescript(
            "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version"
        )
        index_path.unlink(missing_ok=True)
        return
    # The file is in use, so it has kept its inode, but it may have been overwritten in place.
    if (
        not has_nonempty_wal(path)
        and _is_corrupt(path, access)
        and not _is_corrupt(path, "immutable=1")
    ):
        _invalidate_wal_index(index_path)


def _is_corrupt(path: Path, access: AccessMode) -> bool:
    """Return whether SQLite rejects the file's header when it is opened with `access`."""
    try:
        with closing(connect(path, access)) as connection:
            connection.executescript("PRAGMA busy_timeout = 0; PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname == "SQLITE_CORRUPT"
    return False


def _invalidate_wal_index(index_path: Path) -> None:
    """Zero the index's header. The next reader then rebuilds the index, as it does after a crash.

    The descriptor stays open, since closing it would release this process's locks on the index.
    """
    with suppress(OSError):
        os.write(os.open(index_path, os.O_WRONLY), bytes(_WAL_INDEX_HEADER_SIZE))


def detect_access_mode(path: Path) -> AccessMode:
    """Return the mode in which `path` may be opened.

    Read-only permissions are respected even for an administrator, who could write anyway. On
    Windows the directory's mode is ignored: Documents, Desktop and Downloads are marked read-only,
    to no effect.
    """
    required_paths = [path] if sys.platform == "win32" else [path, path.resolve().parent]
    if all(
        os.access(required_path, os.W_OK) and required_path.stat().st_mode & 0o222
        for required_path in required_paths
    ):
        return "mode=rw"
    return "mode=ro" if get_wal_path(path).exists() else "immutable=1"


def read_application_id(path: Path) -> int | None:
    """Return SQLite's `application_id` for `path`, or None if the file is not a database."""
    try:
        with closing(sqlite3.connect(build_uri(path, "immutable=1"), uri=True)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # Tolerate a truncated file.
            application_id: int = connection.execute("PRAGMA application_id").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            return None
        raise
    return application_id


def is_database(path: Path) -> bool:
    """Return whether `path` is a SQLite database of any application, even a corrupt one."""
    if not path.is_file() or path.stat().st_size < 512:
        return False
    try:
        return read_application_id(path) is not None
    except sqlite3.DatabaseError:
        return True


@contextmanager
def translate_errors(ledger_name: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, PersistenceError, UnicodeDecodeError) as error:
        raise translate_error(ledger_name, error) from error


def translate_error(ledger_name: str, error: Exception) -> LedgerError:
    """Convert `error`, from SQLite or wrapped by eventsourcing, to a `LedgerError`."""
    # Only an error that comes from SQLite itself has this attribute.
    error_name = getattr(error.__cause__ or error, "sqlite_errorname", "").removeprefix("SQLITE_")
    if error_name.startswith(("BUSY", "LOCKED", "PROTOCOL")) or isinstance(error, TimeoutError):
        problem, code = "is locked by another program. Close that, and try again", "locked"
    elif error_name.startswith(("FULL", "IOERR")):
        problem, code = f"cannot be written ({error}). Free some disk space, and try again", "disk"
    elif error_name.startswith(("READONLY", "CANTOPEN", "PERM")):
        problem, code = f"cannot be used ({error}). Check its permissions", "read-only"
    else:
        return LedgerError(
            f"The ledger {ledger_name} is damaged ({error}).",
            Hint(
                t"Use a backup, or save its intact events with {CommandLine('salvage NEW-FILE')}."
            ),
            code=CorruptEventError.code,
        )
    return LedgerError(f"The ledger {ledger_name} {problem}.", code=code)
