"""Reading a world's actors, each with its items and effects, from its directory or its backup."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import DecodingOptions, format_path, read_text
from rollbook.importers.files.zip_archive import is_zip
from rollbook.importers.foundry import leveldb, world
from rollbook.importers.foundry.messages import split_json_lines
from rollbook.importers.json_records import parse_json
from rollbook.importers.parsed_rolls import ImportOptions

_STORE_NAMES = ("actors", "actors.db")
"""An upgraded world keeps a stale `actors.db` beside its LevelDB directory."""


class WorldActors(Struct, frozen=True):
    """`player_ids` are those of the users who are not GMs."""

    actors: list[object]
    player_ids: list[str]


def read_world_actors(path: str, decoding: DecodingOptions) -> WorldActors | None:
    """Return the actors of the world at `path`, or None if `path` is not a world."""
    if not is_zip(path):
        store = world.find_store(Path(path), _STORE_NAMES)
        if not store and (os.path.isdir(path) or Path(path).name == "world.json"):  # noqa: PTH112
            raise BadFile(
                f"{format_path(path)} holds no Foundry actors. Name a world's folder, which has "
                "data/actors in it, or a file of characters."
            )
        return _read_store(store, format_path(str(store)), decoding) if store else None
    with TemporaryDirectory() as directory:
        world.extract_stores(path, Path(directory), required_stores=("actors",))
        store = world.find_store(Path(directory), _STORE_NAMES)
        return _read_store(store, format_path(path), decoding) if store else None


def _read_store(store: Path, display_name: str, decoding: DecodingOptions) -> WorldActors:
    if os.path.isdir(store):  # noqa: PTH112 (pathlib raises PermissionError)
        actors = _read_leveldb_actors(store, display_name)
    else:
        text = read_text(str(store), DecodingOptions("utf-8"), display_name=display_name)
        actors = parse_nedb_documents(text, display_name)
    documents = world.load_world_documents(store, ImportOptions(decoding=decoding))
    return WorldActors(actors, [user.id for user in documents.users.values() if not user.is_gm])


def parse_nedb_documents(text: str, display_name: str) -> list[object]:
    """Return the latest version of each document in a `.db` file, which has one on each line."""
    latest_versions: dict[str, dict[str, Any]] = {}
    for record in split_json_lines(text):
        document = parse_json(str(record.message), display_name)
        if isinstance(document, dict) and "_id" in document:
            latest_versions[str(document["_id"])] = document
    return [document for document in latest_versions.values() if not document.get("$$deleted")]


def _read_leveldb_actors(store: Path, display_name: str) -> list[object]:
    contents = leveldb.read_documents(store, display_name, include_embedded=True)
    if contents.corrupt_ranges or contents.missing_files:
        raise BadFile(
            f"{display_name} is damaged or lacks a file, so its actors may be incomplete. Close "
            "Foundry, and copy the world again or use a backup."
        )
    documents = {
        id: parse_json(value.decode(errors="replace"), display_name)
        for id, value in contents.json_by_id.items()
        if id not in contents.deleted_ids
    }
    for id, document in documents.items():
        for collection in ("items", "effects"):
            if isinstance(document, dict) and isinstance(document.get(collection), list):
                document[collection] = _list_embedded(documents, id, document[collection])
    return [document for id, document in documents.items() if "." not in id]


def _list_embedded(documents: dict[str, object], parent_id: str, ids: Iterable[object]) -> object:
    """LevelDB stores an embedded document apart from its parent, which lists only its id."""
    return [documents[key] for id in ids if (key := f"{parent_id}.{id}") in documents]
