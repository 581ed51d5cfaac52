"""Reading the documents in a world's LevelDB directory, without writing or locking any file."""

import re
import struct
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from chromium_reader.leveldb import KeyState, ManifestFile, Record

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.subprocess_runner import run_in_subprocess
from rollbook.importers.files.text_file import MAX_UNPACKED_BYTES, MEGABYTE
from rollbook.importers.foundry.leveldb_files import (
    CorruptRange,
    VerifiedTableFile,
    read_batches,
    read_log,
)

_DATA_FILE = re.compile(r"[0-9]{6,12}\.(ldb|log|sst)")
_LEVELDB_FILE = re.compile(rf"{_DATA_FILE.pattern}|CURRENT|MANIFEST-[0-9]+")
_DOCUMENT_KEY = re.compile(rb"![a-z]+!([ -~]{1,64})")
"""The key of a top-level document. It excludes embedded documents such as `!actors.items!ID.ID`."""

_ANY_DOCUMENT_KEY = re.compile(rb"![a-z.]+!([ -~]{1,200})")
_EMBEDDED_KEY = re.compile(rb"![a-z]+\.")

_DOCUMENT_ID = re.compile(rb'(?:![a-z]+!|"_id": ?")([0-9A-Za-z]{1,64})')
"""An id in a key or in a value. One changed byte leaves at least one of the two readable."""

_CORRUPTION_ERRORS = (ValueError, struct.error, IndexError, OSError, OverflowError)


class Documents(NamedTuple):
    """The contents of a database.

    `json_by_id` has each document's latest version, and may or may not include those in
    `deleted_ids`.

    `json_by_id` omits a document whose id occurs in one of the `corrupt_ranges`: the lost record
    may have deleted it or made it a whisper.
    """

    json_by_id: dict[str, bytes]
    deleted_ids: set[str]
    missing_files: list[str]
    corrupt_ranges: list[CorruptRange]


def is_leveldb_file(name: str) -> bool:
    return bool(_LEVELDB_FILE.fullmatch(name))


def read_documents(
    directory: Path, display_name: str, *, include_embedded: bool = False
) -> Documents:
    """Read the LevelDB database in `directory`. `display_name` names it in error messages.

    With `include_embedded`, documents such as an actor's items are read too. The id of one is its
    parents' ids and its own, joined with dots.
    """
    total_size = sum(file.stat().st_size for file in _list_data_files(directory))
    if total_size > MAX_UNPACKED_BYTES:
        raise BadFile(t"{display_name} {_build_size_limit_error().content}", code="limit")
    unpack = partial(_unpack_documents, include_embedded=include_embedded)
    return run_in_subprocess(
        unpack, str(directory), file_size=total_size, display_name=display_name
    )


def _unpack_documents(directory: str, *, include_embedded: bool) -> Documents:
    files, missing_files = _find_live_files(Path(directory))
    latest_records: dict[str, Record] = {}
    deletion_sequences: dict[str, int] = {}
    corrupt_ranges: list[CorruptRange] = []
    total_size = 0
    key_pattern = _ANY_DOCUMENT_KEY if include_embedded else _DOCUMENT_KEY
    for record in (record for file in files for record in _iter_records(file, include_embedded)):
        if isinstance(record, CorruptRange):
            corrupt_ranges.append(record)
            continue
        if (total_size := total_size + len(record.value)) > MAX_UNPACKED_BYTES:
            raise _build_size_limit_error()
        if not (key_match := key_pattern.fullmatch(record.user_key)):
            continue
        id = key_match[1].decode()
        if record.state == KeyState.DELETED:
            deletion_sequences[id] = max(record.seq, deletion_sequences.get(id, 0))
        elif id not in latest_records or record.seq > latest_records[id].seq:
            latest_records[id] = record
    deleted_ids = {
        id
        for id, sequence in deletion_sequences.items()
        if id not in latest_records or sequence > latest_records[id].seq
    }
    corrupt_ids = {
        id.decode()
        for corrupt_range in corrupt_ranges
        for id in _DOCUMENT_ID.findall(corrupt_range.data)
    }
    json_by_id = {
        id: record.value for id, record in latest_records.items() if id not in corrupt_ids
    }
    return Documents(json_by_id, deleted_ids, missing_files, corrupt_ranges)


def _list_data_files(directory: Path) -> list[Path]:
    return sorted(file for file in directory.glob("*") if _DATA_FILE.fullmatch(file.name))


def _find_live_files(directory: Path) -> tuple[list[Path], list[str]]:
    """Return the files in `directory` that the manifest lists, and the names of the missing ones.

    A copy made over an older copy also has stale files, which would restore deleted documents. If
    there is no manifest, every data file is returned.
    """
    files = _list_data_files(directory)
    manifest = max(directory.glob("MANIFEST-" + "[0-9]" * 6), default=None)
    if manifest is None:
        return files, []
    table_numbers: set[int] = set()
    log_number = 0
    try:
        if any(isinstance(batch, CorruptRange) for batch in read_batches(manifest)):
            raise _build_corruption_error(manifest)
        with closing(ManifestFile(manifest)) as edits:
            for edit in edits:
                table_numbers -= {number for _, number in edit.deleted_files}
                table_numbers |= {new_file.file_no for new_file in edit.new_files}
                log_number = edit.log_number or log_number
    except _CORRUPTION_ERRORS:
        raise _build_corruption_error(manifest) from None
    live_files = [
        file
        for file in files
        if int(file.stem) in table_numbers
        or (file.suffix == ".log" and int(file.stem) >= log_number)
    ]
    expected_extensions = dict.fromkeys(table_numbers, "ldb") | (
        {log_number: "log"} if log_number else {}
    )
    present_numbers = {int(file.stem) for file in live_files}
    return live_files, [
        f"{number:06}.{extension}"
        for number, extension in sorted(expected_extensions.items())
        if number not in present_numbers
    ]


def _iter_records(path: Path, include_embedded: bool) -> Iterator[Record | CorruptRange]:
    try:
        if path.suffix == ".log":
            yield from read_log(path)
        else:
            with closing(VerifiedTableFile(path)) as table:
                # Keys are sorted, so the far larger embedded documents follow all the others.
                yield from takewhile(
                    lambda record: include_embedded or not _EMBEDDED_KEY.match(record.user_key),
                    table,
                )
    except _CORRUPTION_ERRORS:
        raise _build_corruption_error(path) from None


def _build_corruption_error(file: Path) -> BadFile:
    return BadFile(
        f"cannot be read: {file.name} is damaged or cut short. Close Foundry, and copy the world "
        "again or use a backup."
    )


def _build_size_limit_error() -> BadFile:
    return BadFile(
        f"holds more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Export the messages as "
        "JSON, in parts.",
        code="limit",
    )
