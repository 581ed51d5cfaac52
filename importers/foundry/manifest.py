"""Reading a Foundry world's title and game system from its `world.json`."""

from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import DecodingOptions, read_text
from rollbook.importers.files.zip_archive import check_unpacked_size, is_zip, open_zip

_FILE_NAME = "world.json"
_WORLD_GLOBS = ("*", "worlds/*", "Data/worlds/*")


class Manifest(Struct, frozen=True):
    """`system` is the id of the world's game system, such as `dnd5e`. Empty means unknown."""

    title: str = ""
    system: str = ""


def read_manifest(path: Path) -> Manifest:
    """Return the manifest of the world that `path` is, contains or is a part of.

    If no valid one is found, return an empty `Manifest`, since an import does not depend on it.
    """
    try:
        text = _read_from_zip(path) if is_zip(str(path)) else _read_from_directory(path.resolve())
        return msgspec.json.decode(text, type=Manifest)
    except BadFile, ValueError, msgspec.MsgspecError, RecursionError:
        return Manifest()


def _read_from_zip(path: Path) -> str:
    with open_zip(str(path)) as archive:
        for member in archive.infolist():
            if PurePosixPath(member.filename.replace("\\", "/")).name == _FILE_NAME:
                check_unpacked_size([member], str(path))
                return archive.read(member).decode("utf-8-sig")
    return ""


def _read_from_directory(path: Path) -> str:
    """Search `path`, the worlds below it, and the parents of a file such as `data/messages/LOG`."""
    nested_worlds = (world for pattern in _WORLD_GLOBS for world in path.glob(pattern))
    for directory in (path, *nested_worlds, *path.parents[:3]):
        if (file := directory / _FILE_NAME).is_file():
            return read_text(str(file), DecodingOptions("utf-8"))
    return ""
