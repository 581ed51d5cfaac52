"""Writing the file that `-o` names, without destroying data or giving the players secrets."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from rollbook.cli.output.history import find_output_entry, hash_file, save_output_entry
from rollbook.cli.output.site_directory import check_outside_players_site
from rollbook.cli.output.terminal import (
    get_file_mode,
    is_private,
    open_atomic_replacement,
    parse_path,
)
from rollbook.domain.core.errors import BadFile
from rollbook.ledger.export_file import ExportFile, find_first_lost_event, is_export_file
from rollbook.ledger.record import Record


def write_output_file(
    typed_name: str, chunks: Iterable[bytes], record: Record, *, gm: bool
) -> None:
    """Write `chunks`, a document made from `record`, to the file `typed_name`.

    `gm` is whether the document is the GM's version. An existing file is replaced only if it is
    empty, or was made for the same audience from events that `record` also has.
    """
    path = parse_path(typed_name)
    if gm:
        check_outside_players_site(path)
    check_replacement = partial(_check_replacement, path, record, gm=gm)
    with open_atomic_replacement(
        path, get_file_mode(secret=gm), before_replace=check_replacement
    ) as file:
        file.writelines(chunks)
    if path.is_file():
        save_output_entry(path, record.get_receipt(record.get_head()), gm=gm)


def _check_replacement(path: Path, record: Record, new_path: Path, *, gm: bool) -> None:
    """Raise `BadFile` unless the existing file at `path` may be replaced by `new_path`."""
    if not path.stat().st_size:
        return
    if is_export_file(path):
        problem = _find_export_conflict(path, new_path, gm=gm)
    else:
        problem = _find_document_conflict(path, new_path, record, gm=gm)
    if problem:
        raise BadFile(
            f"{path} {problem}. Nothing was written. Choose another name, or delete that file.",
            code="exists",
        )


def _find_document_conflict(path: Path, new_path: Path, record: Record, *, gm: bool) -> str | None:
    entry = find_output_entry(path)
    if entry is None:
        if hash_file(path) == hash_file(new_path):
            return None
        return "already exists, and has been edited or is not known to be Rollbook's own output"
    if not record.matches_receipt(entry.receipt):
        return "was made from another campaign, or from events that this ledger lacks"
    return _find_audience_conflict(was_gm=entry.gm, gm=gm)


def _find_export_conflict(path: Path, new_path: Path, *, gm: bool) -> str | None:
    """Return why the export at `path` must not be replaced by `new_path`, or None if it may be.

    An export is compared event by event, so it needs no entry in the output history.
    """
    if not is_export_file(new_path):
        return "is an export, which this would destroy"
    entry = find_output_entry(path)
    with closing(ExportFile(path)) as old_export, closing(ExportFile(new_path)) as new_export:
        lost_event = find_first_lost_event(old_export, new_export)
        if lost_event == 1:
            return "is an export of another campaign"
        if lost_event:
            return f"is an export whose event #{lost_event} the new one lacks or withholds"
        was_gm = entry.gm if entry else _is_gm_export(old_export, path)
    if entry is None and not gm:
        return None  # The new export withholds nothing that the old one shows.
    return _find_audience_conflict(was_gm=was_gm, gm=gm)


def _is_gm_export(export: ExportFile, path: Path) -> bool:
    """Return whether `export` is the GM's version.

    If the campaign has no secrets, the two versions differ only in the file mode of `path`.
    """
    has_secrets = False
    for row in export.iter_rows(1, export.get_head()):
        if row.withheld_digest:
            return False
        has_secrets |= row.privacy == "G"
    return has_secrets or is_private(path)


def _find_audience_conflict(*, was_gm: bool, gm: bool) -> str | None:
    if was_gm == gm:
        return None
    if gm:
        return "was written for the players, and --gm would put the GM's secrets in it"
    return "was written with --gm, and would lose the GM's secrets"
