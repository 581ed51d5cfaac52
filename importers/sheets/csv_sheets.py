"""Reading character sheets from a spreadsheet, with a row for each character."""

import re
from collections.abc import Sequence

from rollbook.domain.core import names
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.limits import quote_input
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.rules.characters import TraitPairs
from rollbook.importers.files.cleaning import is_missing_value, is_summary_label, parse_integer
from rollbook.importers.files.csv_table import Table, normalize_heading, parse_table
from rollbook.importers.sheets.file_sheet import FileSheet, ParsedSheets
from rollbook.importers.spreadsheet.columns import find_column
from rollbook.importers.visibility import classify_heading, is_secret_label

_NAME_HEADINGS = ("name", "character", "charactername", "char", "pc")
_IGNORED_HEADING = re.compile("(note|comment|remark|description|background|id|total)s?|")
_KEY_ALIASES = {"player-name": "player", "played-by": "player"}


def parse_csv_sheets(
    text: str, file: str, columns: TraitPairs, ignore: Sequence[str]
) -> ParsedSheets:
    headings = {
        *_NAME_HEADINGS,
        "player",
        "npc",
        *(normalize_heading(header) for _, header in columns),
    }
    table = parse_table(text, file, lambda cell: normalize_heading(cell) in headings)
    keys = _resolve_column_keys(table, file, columns)
    parsed = ParsedSheets()
    filled_indexes = [
        index for index in range(len(keys)) if any(row.get_cell(index) for row in table.rows)
    ]
    trait_indexes = [index for index in filled_indexes if keys[index] != "name"]
    for index in filled_indexes:
        if _IGNORED_HEADING.fullmatch(normalize_heading(keys[index])):
            heading = quote_input(keys[index]) if keys[index] else index + 1
            parsed.notes.append(f"Column {heading} is no part of a sheet, and was left out.")
            trait_indexes.remove(index)
    # A blank under a heading such as `Visible` means no, and a cell such as `GM only` hides a row.
    public_indexes = [index for index in trait_indexes if classify_heading(keys[index]) == "public"]
    unmarkable_keys = {"name", *map(normalize_heading, ignore)}
    markable_indexes = [
        index for index in filled_indexes if normalize_heading(keys[index]) not in unmarkable_keys
    ]
    for row in table.rows:
        location, name = f"{file}, line {row.line}", row.get_cell(keys.index("name"))
        if table.has_extra_cells(row):
            raise BadFile(
                f"{location} has more cells than the header. Quote a cell that has commas."
            )
        if row is table.rows[-1] and is_summary_label(name, in_name_column=True):
            parsed.notes.append(f"{location} sums up the others, and was left out.")
            continue
        if not name:
            raise BadFile(f"{location} has no name. Give it one, or take the row out.")
        cells = ((keys[index], row.get_cell(index)) for index in trait_indexes)
        traits = tuple((key, _normalize_cell(cell)) for key, cell in cells if not _is_blank(cell))
        traits += tuple(
            (keys[index], "no") for index in public_indexes if _is_blank(row.get_cell(index))
        )
        is_marked = any(is_secret_label(row.get_cell(index)) for index in markable_indexes)
        parsed.sheets.append(FileSheet(name, traits, location, is_marked or None))
    return parsed


def _resolve_column_keys(table: Table, file: str, columns: TraitPairs) -> list[str]:
    """Return the trait key of each column. Raise `BadFile` unless exactly one of them is `name`."""
    keys = [
        _KEY_ALIASES.get(names.make_key(heading), names.make_key(heading))
        for heading in table.header
    ]
    keys_by_index = {
        find_column(table, header, file): names.make_key(key) for key, header in columns
    }
    name_indexes = [
        index for index, key in enumerate(keys) if normalize_heading(key) in _NAME_HEADINGS
    ]
    if "name" not in keys_by_index.values() and len(name_indexes) == 1:
        keys_by_index.setdefault(name_indexes[0], "name")
    keys = [
        keys_by_index.get(index, "" if index in name_indexes else key)
        for index, key in enumerate(keys)
    ]
    if keys.count("name") != 1:
        cause = (
            "more than one column of names"
            if name_indexes
            else "no column headed Name or Character"
        )
        raise BadFile(
            f"{file} is not TOML, and as a spreadsheet it has {cause}.",
            Hint(t"Say which holds the characters' names with {Flag('--column')} name=HEADER."),
            code="ambiguous-column",
        )
    return keys


def _is_blank(cell: str) -> bool:
    """Return whether `cell` has no value.

    `none` is not blank, because some keys accept it as a value.
    """
    return is_missing_value(cell) and cell.lower() != "none"


def _normalize_cell(cell: str) -> str:
    number = None if cell.isascii() and cell.isdigit() else parse_integer(cell)
    return cell if number is None else str(number)
