"""Opening zip archives, the container format of Foundry backups and of workbooks."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import MAX_UNPACKED_BYTES, MEGABYTE, format_path


def is_zip(path: str) -> bool:
    """Return whether `path` is a zip archive.

    Only regular files are checked: a pipe cannot be read twice.
    """
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError, ValueError:
        return False


@contextmanager
def open_zip(path: str) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise BadFile(
            f"{format_path(path)} cannot be unpacked: it is damaged, cut short or locked with a "
            "password. Save or copy it again."
        ) from error


def check_unpacked_size(members: Iterable[ZipInfo], path: str) -> None:
    """Raise `BadFile` if the declared sizes of `members` total more than `MAX_UNPACKED_BYTES`.

    A member that is larger than it declares is truncated to that size, and fails its checksum.
    """
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise BadFile(
            f"{format_path(path)} unpacks to more than the limit of "
            f"{MAX_UNPACKED_BYTES // MEGABYTE} MB. "
            "Split it.",
            code="limit",
        )
