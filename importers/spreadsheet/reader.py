"""Importing rolls from a spreadsheet.

A plain list of faces is treated as a one-column spreadsheet.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from operator import attrgetter

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.limits import quote_input
from rollbook.domain.core.message import Flag, Hint, join_sentences
from rollbook.importers import keys
from rollbook.importers.files.cleaning import is_missing_value, parse_integer
from rollbook.importers.files.csv_table import Row, Table, parse_table
from rollbook.importers.files.workbook import Worksheet
from rollbook.importers.parsed_rolls import ImportOptions, InvalidRecordError, ParsedFile
from rollbook.importers.spreadsheet.columns import (
    Columns,
    NoFacesError,
    build_heading_predicate,
    find_columns,
    format_column_name,
)
from rollbook.importers.spreadsheet.faces import is_annotated_roll, parse_faces
from rollbook.importers.spreadsheet.row_reader import RowEntry, RowReader
from rollbook.importers.spreadsheet.secret_rows import find_secret_lines


class _KeyGenerators(Struct, frozen=True):
    """One file's key generators: for current keys, and for the keys of earlier releases."""

    current: keys.KeyGenerator = field(default_factory=keys.KeyGenerator)
    legacy: keys.KeyGenerator = field(default_factory=keys.KeyGenerator)


def parse_spreadsheet(text: str, file: str, options: ImportOptions) -> ParsedFile:
    table = _parse_roll_table(text, file, options)
    is_list = len([*filter(None, table.header)]) <= 1 and len(options.columns) <= 1
    parsed = ParsedFile(file, "list" if is_list else "csv", options)
    _add_table(parsed, table, _KeyGenerators())
    return parsed


def parse_workbook(
    sheets: Mapping[str, Worksheet], file: str, options: ImportOptions
) -> ParsedFile:
    """Parse each of `sheets` as CSV, and skip those that contain no rolls."""
    if options.sheet:
        matching_names = [name for name in sheets if name.casefold() == options.sheet.casefold()]
        if not matching_names:
            available_names = (
                names.format_list([quote_input(name) for name in sheets])
                or "none with anything in it"
            )
            raise BadFile(
                f"{file} has no sheet {quote_input(options.sheet)}. It has {available_names}."
            )
        sheets = {matching_names[0]: sheets[matching_names[0]]}
    display_names = {name: f"{file}, sheet {quote_input(name)}," for name in sheets}
    tables = {
        name: _parse_roll_table(sheets[name].text, display_names[name], options) for name in sheets
    }
    has_headings = any(table.header for table in tables.values())
    parsed, key_generators = ParsedFile(file, "workbook", options), _KeyGenerators()
    skipped_sheets: dict[str, BadFile | None] = {}
    for name, table in tables.items():
        parsed_sheet = replace(parsed, file=display_names[name], rolls=[], skipped=[], notes=[])
        try:
            if has_headings and not table.header:
                skipped_sheets[name] = None
            else:
                _add_table(
                    parsed_sheet, table, key_generators, file, is_secret=sheets[name].is_secret
                )
        except NoFacesError as error:
            skipped_sheets[name] = error
        parsed.rolls += parsed_sheet.rolls
        parsed.skipped += (replace(skipped, sheet=name) for skipped in parsed_sheet.skipped)
        parsed.notes += (note for note in parsed_sheet.notes if note not in parsed.notes)
    if len(skipped_sheets) == len(sheets):
        raise next(
            filter(None, skipped_sheets.values()), BadFile(f"{file} is empty. Check its name.")
        )
    if skipped_sheets:
        parsed.notes.append(
            join_sentences(
                "Sheets with no column of faces, which were left out: "
                f"{names.format_list(list(skipped_sheets))}.",
                Hint(t"{Flag('--sheet')} reads one alone."),
            )
        )
    return parsed


def _parse_roll_table(text: str, file: str, options: ImportOptions) -> Table:
    return _detect_die_name_header(
        _normalize_face_list(parse_table(text, file, build_heading_predicate(options.columns)))
    )


def _add_table(
    parsed: ParsedFile,
    table: Table,
    key_generators: _KeyGenerators,
    origin_file: str = "",
    *,
    is_secret: bool = False,
) -> None:
    """Add the rolls in `table` to `parsed`. If `is_secret`, all of them are secret.

    `origin_file` is the file name to store with the rolls, if `parsed.file` is a longer name used
    in error messages.
    """
    if not table.rows:
        raise NoFacesError(
            f"{parsed.file} holds no rolls. Give one face on each line, or a spreadsheet."
        )
    cells = (cell for row in table.rows for cell in row.cells)
    if not table.header and not any(parse_faces(cell) or is_annotated_roll(cell) for cell in cells):
        raise NoFacesError(
            f"{parsed.file} holds no rolls that Rollbook can read. It takes a list of faces, a "
            "spreadsheet, or a log from Foundry, Roll20, Fantasy Grounds or Discord."
        )
    columns = find_columns(table, parsed.options.columns, parsed.file)
    if not columns.is_user_selected:
        _check_mostly_faces(table, columns, parsed.file)
    secret_lines = find_secret_lines(table, columns, parsed.file)
    parsed.notes += _describe_columns(table, columns, secret_lines)
    if columns.are_physical_dice:
        die_names = names.format_list([table.header[index] for index in columns.natural])
        parsed.notes.append(f"Each of these columns was read as the faces of one die: {die_names}.")
    elif columns.may_be_totals:
        name = format_column_name(table, columns.natural[0])
        parsed.notes.append(f"Column {name} was read as natural faces, with nothing added.")
    for row in table.preamble_rows:
        if any(map(parse_faces, row.cells)):
            parsed.skip_record(row.line, InvalidRecordError("above the header", row.text))
    all_secret_lines: set[int] = set().union(*secret_lines.values())
    if is_secret and columns.detects_secrets:
        all_secret_lines = {row.line for row in table.rows}
        parsed.notes.append(f"{parsed.file} is hidden or named as secret, so its rolls are secret.")
    entries = RowReader(table, columns, parsed, all_secret_lines).read_entries()
    parsed.file = origin_file or parsed.file
    for is_annotated in (False, True):
        _add_rolls(
            parsed,
            [entry for entry in entries if entry.is_annotated == is_annotated],
            key_generators,
        )


def _check_mostly_faces(table: Table, columns: Columns, file: str) -> None:
    """Raise `NoFacesError` if at most half of the values in the face columns are faces.

    Such a file is prose or a pasted chat, and the lines that happen to parse are not a
    representative sample.
    """
    cells = (row.get_cell(index) for row in table.rows for index in columns.natural)
    values = [cell for cell in cells if not is_missing_value(cell)]
    other_values = [value for value in values if not _has_faces(value)]
    if len(other_values) > 1 and 2 * len(other_values) >= len(values):
        raise NoFacesError(
            f"{file} is mostly not a list of faces: {len(other_values):,} of its {len(values):,} "
            f"values are not faces, such as {quote_input(other_values[0])}. Text copied from a "
            "chat has totals, not dice: import the program's own log."
        )


def _has_faces(cell: str) -> bool:
    """Return whether `cell` has the form of `17`, `3+5` or `2d6 (3, 5)`."""
    return bool(parse_faces(cell) or parse_faces(cell.replace("+", " ")) or is_annotated_roll(cell))


def _describe_columns(
    table: Table, columns: Columns, secret_lines: Mapping[int, set[int]]
) -> Iterator[str]:
    """Yield the report's notes on the columns that mark secret rows, and on every ignored one."""

    def format_columns(indexes: Collection[int]) -> str:
        headings = dict(enumerate(table.header))
        labels = [
            quote_input(heading) if (heading := headings.get(index)) else f"number {index + 1}"
            for index in sorted(indexes)
        ]
        return names.format_list(labels, max_items=len(labels))

    if marking_indexes := [index for index, lines in secret_lines.items() if lines]:
        yield f"Columns that mark rolls as secret: {format_columns(marking_indexes)}."
    filled_indexes = {index for row in table.rows for index, cell in enumerate(row.cells) if cell}
    if not columns.is_user_selected or table.header:  # Longer rows are reported as skipped.
        filled_indexes.intersection_update(range(len(table.header)))
    if ignored_indexes := filled_indexes - columns.used_indexes - secret_lines.keys():
        yield f"Ignored columns: {format_columns(ignored_indexes)}."


def _detect_die_name_header(table: Table) -> Table:
    """Return `table`, giving it a header if it has none and a row of text is above its faces."""
    if table.header:
        return table
    for index, row in enumerate(islice(table.rows, 10)):
        filled_cells = [cell for cell in row.cells if cell]
        if any(map(parse_faces, filled_cells)):
            break
        next_row_cells = [
            cell
            for next_row in table.rows[index + 1 : index + 2]
            for cell in next_row.cells
            if cell
        ]
        if (
            len(filled_cells) > 1
            and len(next_row_cells) > 1
            and all(map(parse_faces, next_row_cells))
        ):
            return Table(row.cells, table.rows[index + 1 :], table.rows[:index])
    return table


def _normalize_face_list(table: Table) -> Table:
    """Convert a one-line or numbered list of faces to a table with one face per row."""
    rows = table.rows
    if table.header or not rows:
        return table
    if len(rows) == 1:
        words = " ".join(rows[0].cells).strip("[] ").split()
        if all(parse_integer(word) is not None for word in words):
            return Table((), [Row(rows[0].line, (word,)) for word in words], [])
    elif all(re.match(rf"{number}[.):]? ", row.cells[0]) for number, row in enumerate(rows, 1)):
        unnumbered_rows = [
            Row(row.line, (row.cells[0].partition(" ")[2], *row.cells[1:])) for row in rows
        ]
        return Table((), unnumbered_rows, []) if len(rows) > 2 else table
    return table


def _add_rolls(parsed: ParsedFile, entries: list[RowEntry], key_generators: _KeyGenerators) -> None:
    """Generate the import key of each of `entries`, and add its roll to `parsed`.

    Keys depend on which rows are secret, and earlier releases recognized fewer secret rows. To
    prevent a duplicate import, each entry also gets the legacy key under which they would have
    stored it.
    """
    legacy_keys = current_keys = _generate_keys(
        parsed, entries, key_generators.current, attrgetter("roll.secret")
    )
    if any(entry.roll.secret or entry.is_secret_in_legacy_keys for entry in entries):
        legacy_keys = _generate_keys(
            parsed, entries, key_generators.legacy, attrgetter("is_secret_in_legacy_keys")
        )
    for entry, key, legacy_key in zip(entries, current_keys, legacy_keys, strict=True):
        roll, rolled_at = entry.roll, entry.rolled_at
        if legacy_key != key and not entry.rolled_at:
            parsed.alternate_keys[key] = legacy_key
        if entry.roller_name and entry.die_name:
            roll = replace(roll, label=roll.label or entry.die_name)
        if not entry.is_skipped:
            rolled_at = rolled_at.astimezone() if rolled_at and not entry.has_invalid_time else None
            parsed.add_roll(
                roll,
                key,
                roller_name=entry.roller_name or entry.die_name,
                player=entry.player,
                rolled_at=rolled_at,
            )


def _generate_keys(
    parsed: ParsedFile,
    entries: list[RowEntry],
    key_generator: keys.KeyGenerator,
    is_secret: Callable[[RowEntry], bool],
) -> list[str]:
    """Return the import key of each of `entries`, and append the list's prefix keys to `parsed`.

    A secret roll is excluded from the hash of an undated list. Otherwise a player could derive its
    face from the key of the next public roll. For compatibility with the first release's keys, the
    hash includes the rows skipped as another die, and excludes rows with an invalid time and the
    names of physical dice.
    """

    def has_list_key(entry: RowEntry) -> bool:
        return not (entry.rolled_at or entry.has_invalid_time or is_secret(entry))

    undated_rolls = [
        (entry.roller_name, entry.roll.dice) for entry in entries if has_list_key(entry)
    ]
    list_keys, prefix_keys = keys.compute_list_keys(undated_rolls)
    parsed.prefix_keys.append(prefix_keys)
    remaining_list_keys = iter(list_keys)
    return [
        next(remaining_list_keys)
        if has_list_key(entry)
        else key_generator.generate_row_key(
            entry.rolled_at, entry.roller_name, entry.roll.dice, entry.roll.label
        )
        for entry in entries
    ]
