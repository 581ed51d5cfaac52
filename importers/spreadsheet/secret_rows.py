"""Finding the rows of a table of rolls that only the GM may see."""

from collections.abc import Sequence

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.limits import quote_input
from rollbook.domain.core.message import Flag, Hint
from rollbook.importers.files.cleaning import is_missing_value
from rollbook.importers.files.csv_table import Row, Table
from rollbook.importers.spreadsheet.columns import Columns, format_column_name
from rollbook.importers.visibility import classify_heading, is_secret_label, parse_is_secret


def find_secret_lines(table: Table, columns: Columns, file: str) -> dict[int, set[int]]:
    """Return the line numbers of the secret rows, by the index of the column that marks them.

    Every cell of a visibility column is parsed. In a column of purposes or an unused column, only
    a cell such as `GM only` marks its row.
    """
    if not columns.detects_secrets:
        return {}
    secret_lines = {
        index: {row.line for row in table.rows if _is_secret_cell(table, columns, row, index, file)}
        for index in columns.visibility
    }
    skipped_indexes = columns.used_indexes - {columns.purpose}
    for row in table.rows:
        for index, cell in enumerate(row.cells):
            if cell and index not in skipped_indexes and is_secret_label(cell, is_for_rolls=True):
                secret_lines.setdefault(index, set()).add(row.line)
    return secret_lines


def is_secret_in_legacy_keys(row: Row, columns: Columns) -> bool:
    """Return whether earlier releases read `row` as secret, which determined its import key."""
    cell = row.get_cell(columns.secret)
    return not is_missing_value(cell) and cell.lower() not in ("no", "n", "false", "0")


def _is_secret_cell(table: Table, columns: Columns, row: Row, index: int, file: str) -> bool:
    """Return whether the cell of `row` in column `index` marks the roll as secret.

    An unknown value means secret in the `secret` column, and raises `BadFile` in any other.
    """
    heading, cell = _get_heading(table.header, index), row.get_cell(index)
    kind = classify_heading(heading, is_for_rolls=True) or "secret"
    is_secret = parse_is_secret(kind, "" if is_missing_value(cell) else cell)
    if is_secret is None and index != columns.secret:
        raise BadFile(
            f"{file}, line {row.line}: {quote_input(cell)} in column {quote_input(heading)} does "
            "not say whether the roll is secret.",
            Hint(
                t"Give {Flag('--column')} secret={format_column_name(table, index)} to import "
                t"such rows as secret, or {Flag('--column')} secret= to import every row as "
                t"public."
            ),
            code="ambiguous-column",
        )
    return is_secret is not False


def _get_heading(header: Sequence[str], index: int) -> str:
    return header[index] if index < len(header) else ""
