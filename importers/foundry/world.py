"""Finding a world's messages and names in its directory, in a backup, or in JSON files."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.names import format_list
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.files.text_file import DecodingOptions, format_path, read_text
from rollbook.importers.files.zip_archive import check_unpacked_size, open_zip
from rollbook.importers.foundry import leveldb
from rollbook.importers.foundry.messages import (
    MessageRecord,
    parse_messages,
    split_json_lines,
)
from rollbook.importers.foundry.world_documents import WorldDocuments
from rollbook.importers.json_records import extract_messages, parse_json
from rollbook.importers.parsed_rolls import ImportOptions, InvalidRecordError, ParsedFile

_CHAT_LOG_NAMES = ("messages", "messages.db", "chat.db")
"""The chat log's names: since version 11, in versions 9 and 10, and earlier.

An upgraded world keeps stale logs under the older names.
"""

_BACKUP_MEMBER = re.compile(
    r"(?P<data>|.*/)(?P<store>messages|chat|users|actors|scenes|settings)(?:\.db|/(?P<file>[^/]+))"
)
_EFFECTS_OF_MISSING_STORE = {
    "users": "users have ids in place of names",
    "actors": "actors have ids in place of names",
    "scenes": "locations are left out",
    "settings": "the default settings decide what the players saw",
}
_WORLD_DATA_GLOBS = ("*/data", "worlds/*/data", "Data/worlds/*/data")


def find_chat_log(path: Path) -> Path | None:
    return find_store(path, _CHAT_LOG_NAMES)


def find_store(path: Path, store_names: Sequence[str]) -> Path | None:
    """Return the path of the first of `store_names` that a world has, or None if it has none.

    `path` may be a world, a directory that contains exactly one world, or a LevelDB directory or
    file.
    """
    if leveldb.is_leveldb_file(path.name) and _is_leveldb_directory(path.parent):
        return path.parent
    if _is_leveldb_directory(path):
        return path
    if not os.path.isdir(path):  # noqa: PTH112 (pathlib raises PermissionError)
        return None
    find_in = partial(_find_store_in_directory, store_names=store_names)
    if store := find_in(path / "data") or find_in(path):
        return store
    data_directories = (
        data_directory
        for pattern in _WORLD_DATA_GLOBS
        for data_directory in sorted(path.glob(pattern))
    )
    stores = list(filter(None, map(find_in, data_directories)))
    _check_single_world([store.parent.parent.name for store in stores], str(path))
    return stores[0] if stores else None


def read_world(chat_log: Path, options: ImportOptions, backup_path: str = "") -> ParsedFile:
    """Read the rolls in `chat_log`.

    `backup_path` is the archive that it was extracted from, if any.
    """
    display_name = _format_store_name(chat_log, backup_path)
    documents = load_world_documents(chat_log, options, backup_path)
    if not _is_leveldb_directory(chat_log):
        text = read_text(str(chat_log), options.decoding, display_name=display_name)
        file = Path(backup_path).name or chat_log.name
        return parse_messages(
            split_json_lines(text), normalize_line(file, 255), options, "line", documents
        )
    with documents.load_in_background():
        store = leveldb.read_documents(chat_log, display_name)
    records = _consume_records(store)
    directory = chat_log.resolve()
    file = (
        Path(backup_path).name
        or (directory.parent.parent if directory.parent.name == "data" else directory).name
    )
    parsed = parse_messages(
        records, normalize_line(file, 255) or "world", options, "message", documents
    )
    for file_name, offset, _ in store.corrupt_ranges:
        error = InvalidRecordError(
            "a record that fails its checksum or is cut short", f"byte {offset}"
        )
        parsed.skip_record(0, error, file_name)
    if store.missing_files:
        options.decoding.warn(
            f"{display_name} lacks {format_list(store.missing_files)}, so some rolls may be "
            "missing. Copy the whole world again, with Foundry closed, and import that."
        )
    return parsed


def _consume_records(store: leveldb.Documents) -> Iterator[MessageRecord]:
    """Yield the messages and deletions in `store`, removing each message to free its memory."""
    for id in list(store.json_by_id):
        yield MessageRecord(0, store.json_by_id.pop(id).decode(errors="replace"))
    for id in sorted(store.deleted_ids):
        yield MessageRecord(0, {"_id": id, "$$deleted": True})


def read_backup(path: str, options: ImportOptions) -> ParsedFile:
    """Read the rolls in the zip archive at `path`.

    Only the stores that the import reads are extracted, and the archive's directory names are not
    used.
    """
    with TemporaryDirectory() as directory:
        extract_stores(path, Path(directory), required_stores=("messages", "chat"))
        if not (chat_log := _find_store_in_directory(Path(directory), _CHAT_LOG_NAMES)):
            raise BadFile(
                f"{format_path(path)} is a zip archive with neither a Foundry world's messages "
                "nor a workbook in it. Unpack it, and name the file of rolls."
            )
        return read_world(chat_log, options, path)


def read_json_directory(directory: Path, options: ImportOptions) -> ParsedFile:
    """Read a `directory` with one JSON file per message, as `fvtt package unpack` writes it."""
    records = []
    for file in sorted(directory.glob("[!.]*.[jJ][sS][oO][nN]")):
        if os.path.isfile(file) and file.name != "world.json":  # noqa: PTH113
            name = normalize_line(file.name, 255)
            messages = extract_messages(parse_json(read_text(str(file), options.decoding), name))
            records += [
                MessageRecord(position, message, name)
                for position, message in enumerate(messages, 1)
            ]
    if not records:
        raise BadFile(
            f"{format_path(str(directory))} is a folder without Foundry's messages. Name a "
            "world's folder, which has data/messages in it, or a file."
        )
    name = normalize_line(directory.absolute().name, 255) or "folder"
    return parse_messages(
        records, name, options, "message", load_world_documents(directory, options)
    )


def load_world_documents(
    chat_log: Path | None, options: ImportOptions, backup_path: str = ""
) -> WorldDocuments:
    """Return the documents in the stores next to `chat_log`. An unreadable store is empty."""

    def read_store(store_name: str) -> Sequence[object]:
        if chat_log is None:
            return ()
        store_path = chat_log.absolute().with_name(store_name)
        try:
            return _read_store(store_path, backup_path, options.decoding.warn)
        except BadFile:
            display_name = _format_store_name(
                store_path if _is_leveldb_directory(store_path) else store_path.with_suffix(".db"),
                backup_path,
            )
            options.decoding.warn(
                f"{display_name} cannot be read, so {_EFFECTS_OF_MISSING_STORE[store_name]}. "
                "Copy it from the world again."
            )
            return ()

    return WorldDocuments(read_store)


def _read_store(
    store_path: Path, backup_path: str, warn: Callable[[str], None]
) -> Sequence[object]:
    if _is_leveldb_directory(store_path):
        documents = leveldb.read_documents(store_path, _format_store_name(store_path, backup_path))
        if documents.corrupt_ranges:
            warn(
                f"{_format_store_name(store_path, backup_path)} has a record that fails its "
                f"checksum, so it may be that {_EFFECTS_OF_MISSING_STORE[store_path.name]}. "
                "Copy it from the world again."
            )
        return [document.decode(errors="replace") for document in documents.json_by_id.values()]
    if os.path.isfile(file := store_path.with_suffix(".db")):  # noqa: PTH113
        return [
            record.message
            for record in split_json_lines(read_text(str(file), DecodingOptions("utf-8")))
        ]
    return []


def extract_stores(path: str, output_directory: Path, required_stores: Sequence[str]) -> None:
    """Extract the stores of the one world in the archive that has any of `required_stores`."""
    with open_zip(path) as archive:
        matched_members = [
            (member, match)
            for member in archive.infolist()
            if (match := _BACKUP_MEMBER.fullmatch(member.filename.replace("\\", "/")))
            if match["file"] is None or leveldb.is_leveldb_file(match["file"])
        ]
        log_directories = dict.fromkeys(
            match["data"] for _, match in matched_members if match["store"] in required_stores
        )
        world_directories = [
            directory for directory in log_directories if Path(directory).name == "data"
        ] or list(log_directories)
        _check_single_world([Path(directory).parent.name for directory in world_directories], path)
        matched_members = [
            (member, match)
            for member, match in matched_members
            if match["data"] in world_directories
        ]
        check_unpacked_size((member for member, _ in matched_members), path)
        for member, match in matched_members:
            output_path = output_directory / match.string[match.start("store") :]
            output_path.parent.mkdir(exist_ok=True)
            with archive.open(member) as source, output_path.open("wb") as destination:
                shutil.copyfileobj(source, destination)


def _check_single_world(world_names: Sequence[str], path: str) -> None:
    if len(world_names) > 1:
        raise BadFile(
            f"{format_path(path)} holds several worlds: "
            f"{format_list([normalize_line(name, 80) for name in world_names])}. "
            "Name the folder of one."
        )


def _find_store_in_directory(data_directory: Path, store_names: Sequence[str]) -> Path | None:
    for store in (data_directory / name for name in store_names):
        if os.path.isfile(store) if store.suffix else _is_leveldb_directory(store):  # noqa: PTH113
            return store
    return None


def _is_leveldb_directory(directory: Path) -> bool:
    try:
        return any(leveldb.is_leveldb_file(file.name) for file in directory.iterdir())
    except OSError, ValueError:
        return False


def _format_store_name(store_path: Path, backup_path: str) -> str:
    return (
        f"{store_path.name} in {format_path(backup_path)}"
        if backup_path
        else format_path(str(store_path))
    )
