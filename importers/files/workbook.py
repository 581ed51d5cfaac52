"""Converting each worksheet of an `.xlsx` or `.ods` workbook to CSV."""

import csv
import io
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

lazy from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.files.subprocess_runner import run_in_subprocess
from rollbook.importers.files.text_file import format_path
from rollbook.importers.files.zip_archive import check_unpacked_size, is_zip, open_zip
from rollbook.importers.visibility import is_secret_label

MAX_CELL_COUNT = 10_000_000

_WORKBOOK_MEMBER_NAMES = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Worksheet(NamedTuple):
    """A worksheet as CSV `text`.

    `is_secret` is set if the worksheet is hidden, or has a name such as `GM only`.
    """

    text: str
    is_secret: bool = False


def is_workbook(path: str) -> bool:
    if not is_zip(path):
        return False
    with open_zip(path) as archive:
        return not _WORKBOOK_MEMBER_NAMES.isdisjoint(archive.namelist())


def read_worksheets(path: str) -> dict[str, Worksheet]:
    """Return the non-empty worksheets at `path`, by name.

    CSV line numbers equal the row numbers.
    """
    with open_zip(path) as archive:
        check_unpacked_size(archive.infolist(), path)
    return run_in_subprocess(
        _unpack_workbook, path, file_size=Path(path).stat().st_size, display_name=format_path(path)
    )


def _unpack_workbook(path: str) -> dict[str, Worksheet]:
    sheets, cell_count = {}, 0
    try:
        with Path(path).open("rb") as file:  # Given a path, calamine relies on the extension.
            workbook = CalamineWorkbook.from_filelike(file)
        for metadata in workbook.sheets_metadata:
            name = metadata.name
            sheet = workbook.get_sheet_by_name(name)
            if sheet.end is None:
                continue
            cell_count += (sheet.end[0] + 1) * (sheet.end[1] + 1)
            if cell_count > MAX_CELL_COUNT:
                raise BadFile(
                    f"spans more than the limit of {MAX_CELL_COUNT:,} cells. Delete stray cells "
                    "far from the table, or split it.",
                    code="limit",
                )
            csv_buffer = io.StringIO()
            rows = (map(_format_cell, row) for row in sheet.to_python(skip_empty_area=False))
            csv.writer(csv_buffer, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
            is_secret = metadata.visible != SheetVisibleEnum.Visible or is_secret_label(name)
            sheets[normalize_line(name, 100)] = Worksheet(csv_buffer.getvalue(), is_secret)
    except CalamineError as error:
        raise BadFile(
            f"is not a readable workbook ({normalize_line(str(error), 100)}). Save it again, as "
            ".xlsx, .ods or CSV."
        ) from None
    return sheets


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime | time):
        return cell.isoformat(timespec="seconds")
    return " ".join(str(cell).split())
