"""Writing a site to a directory: all pages or none, and replacing only the site's own pages."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from rollbook.cli.output.terminal import get_file_mode, is_private
from rollbook.domain.core.errors import BadFile
from rollbook.ledger.temporary_paths import remove_abandoned_paths, reserve_temporary_path

_PAGE_NAME_PATTERN = re.compile(
    r"(index|timeline|party|dice|dice-by-player|search|verify)\.html"
    r"|(session|sitting|fight|character)-[0-9]+\.html"
)
_SITE_MARK_PATTERN = re.compile(
    rb'<meta name="generator" content="Rollbook chronicle (\w+)(?: for (the GM|players))?">'
)
_NOTE_MARK_PATTERN = re.compile(
    rb"---\r?\ngenerator: Rollbook chronicle (\w+) for (the GM|players)\r?\nfile: (.*?)\r?\n"
)
_INDEX_FILE_NAMES = ("index.html", "Chronicle.md")


class SiteMark(NamedTuple):
    """`campaign` is the start of the first event's hash. `gm` is whether the page is the GM's."""

    campaign: str
    gm: bool


def write_site(
    output_directory: Path,
    pages: Iterable[tuple[str, bytes]],
    first_hash: str,
    *,
    secret: bool = False,
) -> int:
    """Write `pages` to `output_directory`, and return the number of pages.

    An existing page belongs to the site if its mark matches `first_hash`, the hash of the
    campaign's first event. Any other file is left unchanged. Pages that the site no longer has are
    removed, because they may hold secrets.

    With `secret`, only the owner can read the pages, and they never replace the players' pages.
    """
    try:
        output_directory = output_directory.resolve()
        for directory in (output_directory, *output_directory.parents[:1]):
            remove_abandoned_paths(directory)
        existing_pages = (
            _list_own_pages(output_directory, first_hash) if output_directory.exists() else None
        )
        if secret:
            if any(map(_is_players_page, existing_pages or ())):
                raise _build_directory_error(
                    f"{output_directory} holds the players' site, and --gm adds the GM's secrets"
                )
            check_outside_players_site(output_directory)
        staging_parent = (
            output_directory
            if existing_pages is not None
            else next(ancestor for ancestor in output_directory.parents if ancestor.exists())
        )
        with _create_temporary_directory(staging_parent) as staging_directory:
            written_names, unchanged_names = [], set()
            for name, page in pages:
                if existing_pages and _is_up_to_date(output_directory / name, page, secret=secret):
                    unchanged_names.add(name)
                    continue
                (staging_directory / name).touch(get_file_mode(secret=secret))
                (staging_directory / name).write_bytes(page)
                written_names.append(name)
            if existing_pages is None:
                output_directory.parent.mkdir(parents=True, exist_ok=True)
                staging_directory.rename(output_directory)
            else:
                stale_pages = [path for path in existing_pages if path.name not in unchanged_names]
                _swap_pages(
                    output_directory,
                    stale_pages,
                    [staging_directory / name for name in written_names],
                )
        return sum(not name.startswith(".") for name in (*written_names, *unchanged_names))
    except OSError as error:
        raise BadFile(
            f"{output_directory} cannot be written: {error.strerror}. Choose another folder."
        ) from None


def read_site_mark(path: Path) -> SiteMark | None:
    """Return the mark in the head of a site's file, or None if `path` is not such a file.

    A note's mark includes its file name, so a user's copy of a note is not part of the site.
    """
    head = b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(65_536)
    match = _NOTE_MARK_PATTERN.match(head)
    if not (match and match[3] == b'"%b"' % os.fsencode(path.name)):
        match = _SITE_MARK_PATTERN.search(head) if path.suffix == ".html" else None
    if not match:
        return None
    # In a site from release 2 or earlier, only the file's mode says whom a page is for.
    return SiteMark(match[1].decode(), match[2] == b"the GM" if match[2] else is_private(path))


def check_outside_players_site(path: Path) -> None:
    """Refuse `path`, which is to hold secrets, if it would be published with a players' site."""
    for directory in Path(os.path.realpath(path)).parents:
        if any(_is_players_page(directory / name) for name in _INDEX_FILE_NAMES):
            raise BadFile(
                f"{path} would hold the GM's secrets, inside the players' site in {directory}. "
                "Nothing was written. Choose a name outside that folder.",
                code="exists",
            )


def _is_players_page(path: Path) -> bool:
    mark = read_site_mark(path)
    return mark is not None and not mark.gm


def read_published_page(site_directory: Path, name: str) -> bytes:
    """Return the page `name` that an earlier run wrote, or empty bytes if it cannot be read."""
    try:
        return (site_directory / name).read_bytes() if (site_directory / name).is_file() else b""
    except OSError:
        return b""


def _is_up_to_date(path: Path, page: bytes, *, secret: bool) -> bool:
    """Return whether `path` already contains `page`, and is private exactly if `secret` is set."""
    if read_published_page(path.parent, path.name) != page:
        return False
    return is_private(path) == secret


def _list_own_pages(site_directory: Path, first_hash: str) -> list[Path]:
    """Return the pages of this campaign's site in `site_directory`.

    Raise `BadFile` unless the directory holds this site, or only hidden files such as `.git`.
    """
    if not site_directory.is_dir():
        raise _build_directory_error(f"{site_directory} is a file, not a folder")
    paths = list(site_directory.iterdir())
    own_pages = [
        path
        for path in paths
        if path.suffix in (".md", "") or _PAGE_NAME_PATTERN.fullmatch(path.name)
        if _has_campaign_mark(path, first_hash)
    ]
    if not own_pages and not all(path.name.startswith(".") for path in paths):
        raise _build_directory_error(
            f"{site_directory} holds other files, and no chronicle of this campaign"
        )
    return own_pages


def _has_campaign_mark(path: Path, first_hash: str) -> bool:
    mark = read_site_mark(path)
    return mark is not None and first_hash.startswith(mark.campaign)


def _swap_pages(site_directory: Path, old_pages: Sequence[Path], new_pages: Sequence[Path]) -> None:
    """Replace `old_pages` with `new_pages` by renames alone, and roll back if one fails."""
    replaced_names = {path.name for path in old_pages}
    for path in new_pages:
        if path.name not in replaced_names and os.path.lexists(site_directory / path.name):
            raise _build_directory_error(
                f"{site_directory / path.name} is not a page of this campaign's chronicle"
            )
    with _create_temporary_directory(site_directory) as rollback_directory:
        moves = [(path, rollback_directory / path.name) for path in old_pages]
        moves += [(path, site_directory / path.name) for path in new_pages]
        attempted_moves = []
        try:
            for source, target in moves:
                attempted_moves.append((source, target))
                source.rename(target)
        except BaseException:
            for source, target in reversed(attempted_moves):
                if target.exists():
                    target.rename(source)
            raise


@contextmanager
def _create_temporary_directory(parent_directory: Path) -> Iterator[Path]:
    with reserve_temporary_path(parent_directory) as temporary_directory:
        temporary_directory.mkdir()
        yield temporary_directory


def _build_directory_error(reason: str) -> BadFile:
    return BadFile(
        f"{reason}, so nothing was written. Choose a new or empty folder.", code="exists"
    )
