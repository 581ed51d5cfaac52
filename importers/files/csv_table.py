"""Parsing CSV with any common separator, and with optional titles, comments and empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.cleaning import normalize_line, parse_integer
from rollbook.importers.files.text_file import MEGABYTE

_SEPARATORS = ",;\t|"
_LOOKAHEAD_ROWS = 60
_COMMENT = re.compile(r"\s*#(?![0-9]+\s*[,;\t|]|N/A|[A-Z/0]+[!?])")
_HORIZONTAL_RULE = re.compile(r":?-{3,}:?|={3,}")

HeadingPredicate = Callable[[str], bool]


class Row(Struct, frozen=True, gc=False):
    line: int
    cells: tuple[str, ...]
    is_comment: bool = False

    def get_cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def text(self) -> str:
        return ", ".join(cell for cell in self.cells if cell)


class Table(Struct, frozen=True):
    """A parsed table. `preamble_rows` are the rows before the header, such as a title."""

    header: tuple[str, ...]
    rows: list[Row]
    preamble_rows: list[Row]

    def has_extra_cells(self, row: Row) -> bool:
        """Return whether `row` has values past the last heading, as after a stray separator."""
        return bool(self.header) and any(row.cells[len(self.header) :])


def normalize_heading(cell: str) -> str:
    """Return a heading's comparison key, which is equal for `Type of Roll` and `type_of_roll`."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)#$", "no", cell.casefold().replace("%", "100")))


def parse_table(
    text: str, file: str, is_heading: HeadingPredicate, *, preserve_newlines: bool = False
) -> Table:
    """Parse the CSV `text`.

    The header is the row near the top with the most cells for which `is_heading` is true.

    Each cell is collapsed to one line, unless `preserve_newlines`.
    """
    lines = text.split("\n")
    if separator_match := re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', lines[0], re.IGNORECASE):
        separator, lines[0] = separator_match[1], ""
    else:
        separator = max(
            _SEPARATORS, key=lambda candidate: _score_separator(lines, candidate, is_heading)
        )
    rows = list(
        _iter_rows(lines, separator, file, str.strip if preserve_newlines else _normalize_cell)
    )
    header_index, heading_count = _find_header(rows, is_heading)
    if not heading_count:
        return Table((), [row for row in rows if not row.is_comment], [])
    header = rows[header_index].cells
    keys = [normalize_heading(cell) for cell in header]

    def is_data_row(row: Row) -> bool:
        is_repeated_header = (
            normalize_heading(row.cells[0]) == keys[0]
            and [*map(normalize_heading, row.cells)] == keys
        )
        return not row.is_comment and not is_repeated_header

    if rows[header_index].is_comment:
        header = (header[0].lstrip("# "), *header[1:])
    return Table(
        header,
        [*filter(is_data_row, rows[header_index + 1 :])],
        [*filter(is_data_row, rows[:header_index])],
    )


def _score_separator(
    lines: Sequence[str], separator: str, is_heading: HeadingPredicate
) -> tuple[int, int]:
    """Return the number of headings and the number of equal-width rows that `separator` gives."""
    rows: list[Row] = []
    try:
        for row in islice(_iter_rows(lines, separator, "", _normalize_cell), _LOOKAHEAD_ROWS):
            rows.append(row)
    except BadFile:
        pass
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 and not row.is_comment)
    return _find_header(rows, is_heading)[1], max(widths.values(), default=0)


def _find_header(rows: Sequence[Row], is_heading: HeadingPredicate) -> tuple[int, int]:
    """Return the index of the header row, and the number of its cells that are known headings."""
    best_index = max_heading_count = 0
    for index, row in enumerate(rows[:_LOOKAHEAD_ROWS]):
        numeric_flags = [parse_integer(cell) is not None for cell in row.cells if cell]
        if all(numeric_flags) and not row.is_comment:
            break
        heading_count = (
            0 if any(numeric_flags) else sum(is_heading(cell) for cell in row.cells if cell)
        )
        if row.is_comment and heading_count < 2 and row.cells[0] != "#":
            continue
        is_below_title = index == best_index + 1 and len(numeric_flags) > 1 >= sum(
            map(bool, rows[best_index].cells)
        )
        if heading_count > max_heading_count or (
            heading_count == max_heading_count and is_below_title
        ):
            best_index, max_heading_count = index, heading_count
    return best_index, max_heading_count


def _iter_rows(
    lines: Sequence[str], separator: str, file: str, normalize_cell: Callable[[str], str]
) -> Iterator[Row]:
    csv.field_size_limit(MEGABYTE)
    numbered_lines = enumerate(lines, 1)

    def iter_record_lines(line_number: int, first_line: str) -> Iterator[str]:
        yield first_line + "\n"
        for _, next_line in numbered_lines:
            yield next_line + "\n"
        raise BadFile(
            f'{file}, line {line_number}: a quote (") is never closed. Close or remove it.'
        )

    for line_number, line in numbered_lines:
        if not line:
            continue
        try:
            if len(line) > MEGABYTE:
                raise csv.Error
            if '"' not in line or _COMMENT.match(line):
                raw_cells = line.split(separator)
            else:
                record_lines = iter_record_lines(line_number, line)
                raw_cells = next(
                    csv.reader(record_lines, delimiter=separator, skipinitialspace=True)
                )
        except csv.Error:
            raise BadFile(
                f"{file}, line {line_number}: a row is longer than the limit of 1 MB. "
                "Look for a quote that is never closed.",
                code="limit",
            ) from None
        cells = tuple(map(normalize_cell, raw_cells))
        if any(cell and not _HORIZONTAL_RULE.fullmatch(cell) for cell in cells):
            yield Row(line_number, cells, bool(_COMMENT.match(cells[0] + separator)))


def _normalize_cell(raw_cell: str) -> str:
    """Return `raw_cell` as one line, without a spreadsheet's text escape: `="12"` or `'12`."""
    cell = normalize_line(raw_cell, MEGABYTE)
    if cell[:1] in ("=", "'") and (match := re.fullmatch(r"""="(.*)"|'([0-9=+@-].*)""", cell)):
        return match[1] or match[2] or ""
    return cell
