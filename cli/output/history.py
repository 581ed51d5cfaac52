"""What Rollbook last wrote to each output file, stored in the user's application directory.

A text file or a spreadsheet cannot carry a mark, so this is how a later command tells its own
unedited output from a user's file, and the players' version of a document from the GM's.
"""

import os
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

import click
import msgspec

from rollbook.ledger.chain import Receipt


class OutputEntry(msgspec.Struct, frozen=True):
    """A file whose SHA-256 is `digest` was made from the events up to `receipt`."""

    digest: str
    receipt: Receipt
    gm: bool


def find_output_entry(path: Path) -> OutputEntry | None:
    """Return the entry for `path`, unless there is none or the file has changed since."""
    try:
        entry = msgspec.json.decode(_get_entry_path(path).read_bytes(), type=OutputEntry)
    except OSError, msgspec.DecodeError:
        return None
    return entry if entry.digest == hash_file(path) else None


def save_output_entry(path: Path, receipt: Receipt, *, gm: bool) -> None:
    """Record that `path` is Rollbook's output, made from the events up to `receipt`.

    If the entry cannot be saved, `path` is later treated as a user's file, and is kept.
    """
    entry_path = _get_entry_path(path)
    with suppress(OSError):
        entry_path.parent.mkdir(0o700, parents=True, exist_ok=True)
        entry_path.write_bytes(msgspec.json.encode(OutputEntry(hash_file(path), receipt, gm)))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _get_entry_path(path: Path) -> Path:
    name = sha256(os.fsencode(path.resolve())).hexdigest()
    return Path(click.get_app_dir("rollbook"), "outputs", name)
