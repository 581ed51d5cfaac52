"""Detecting the role of each column in a spreadsheet of rolls. Ambiguous cases need `--column`."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.errors import BadFile, BadUsage
from rollbook.domain.core.limits import quote_input
from rollbook.domain.core.message import CommandLine, Flag, Hint, Joined, join_sentences
from rollbook.importers.files.cleaning import is_missing_value
from rollbook.importers.files.csv_table import HeadingPredicate, Table, normalize_heading
from rollbook.importers.spreadsheet.faces import (
    is_annotated_roll,
    is_yes_or_no,
    parse_dice_specs,
    parse_faces,
)
from rollbook.importers.visibility import classify_heading

HEADINGS_BY_ROLE = {
    "date": "date day when datetime dateandtime timestamp sessiondate rolldate rolledat",
    "time": "time timeofday clock",
    "player": "player playername user username",
    "character": "character charactername char pc name who by roller rolledby speaker actor",
    "die": "die dice sides dietype dicetype diesize dierolled formula notation",
    "purpose": "purpose typeofroll rolltype type for whatfor reason skill check action label",
    "natural": "natural naturalroll naturalvalue naturalresult naturalface nat natroll face faces "
    "raw rawroll unmodified unmodifiedroll baseroll",
    "total": "total totalroll rolltotal totalvalue totalresult final finalroll finalresult "
    "modified modifiedroll sum",
    "secret": "secret whisper whispered blind private hidden gmonly",
}
_ROLE_BY_HEADING = {
    heading: role for role, headings in HEADINGS_BY_ROLE.items() for heading in headings.split()
}
_ROLE_BY_OPTION_NAME = {"roll": "natural", "result": "natural", **_ROLE_BY_HEADING}
_AMBIGUOUS_HEADING = re.compile(
    r"(die|dice)?(rolls?|rolled|results?|rollresult|value|rollvalue|outcome)"
)
_DIE_HEADING = re.compile(r"(?:nat|natural|isa?|wasa?)?1?(d[0-9]{1,7})(?:rolls?|results?)?")
_GAMEPLAY_ROLES = {"natural", "total", "character", "player", "purpose", "die"}
"""A table with any of these roles is a log of play, and not a test of physical dice."""

_FREQUENCY_HEADINGS = ("count", "frequency", "freq", "tally", "times", "timesrolled", "occurrences")


class NoFacesError(BadFile):
    """A table has no column that could contain natural faces."""


class Columns(Struct, frozen=True):
    """The zero-based index of the column for each role.

    `natural` are the columns of natural faces. `may_be_totals` is set if their heading is
    ambiguous, such as `Roll`, and `is_user_selected` if they were selected with `--column`. If
    `are_physical_dice`, each heading is the name of a die. `flag` is a yes-or-no column such as
    `D20?`.

    `visibility` are all the columns that say who may see a roll, including `secret`.
    `detects_secrets` is False if the user gave `--column secret=` with no heading.
    """

    natural: tuple[int, ...]
    may_be_totals: bool = False
    is_user_selected: bool = False
    are_physical_dice: bool = False
    flag: int | None = None
    date: int | None = None
    time: int | None = None
    player: int | None = None
    character: int | None = None
    die: int | None = None
    purpose: int | None = None
    total: int | None = None
    secret: int | None = None
    visibility: tuple[int, ...] = ()
    detects_secrets: bool = True

    @property
    def used_indexes(self) -> set[int]:
        """The indexes of the columns that are read.

        `total` is ignored if there are several `natural` columns.
        """
        total = self.total if len(self.natural) == 1 else None
        single_role_indexes = (
            self.flag,
            self.date,
            self.time,
            self.player,
            self.character,
            self.die,
        )
        indexes = (*self.natural, *self.visibility, *single_role_indexes, self.purpose, total)
        return {index for index in indexes if index is not None}


def build_heading_predicate(column_options: Sequence[tuple[str, str]]) -> HeadingPredicate:
    """Return a predicate for whether a cell is a known heading, or is in `column_options`."""
    selected_headings = {normalize_heading(header) for _, header in column_options} - {""}

    def is_heading(cell: str) -> bool:
        return (
            normalize_heading(cell) in selected_headings or _get_role_by_heading(cell) is not None
        )

    return is_heading


def parse_die_heading(heading: str) -> str:
    """Return the die that `heading` names, such as `d20` for `D20 roll` or `Roll (d20)`, or ""."""
    match = _DIE_HEADING.fullmatch(normalize_heading(heading)) or re.search(
        r"\(1?(d[0-9]+)\)", heading
    )
    return match[1] if match else ""


def find_columns(table: Table, column_options: Sequence[tuple[str, str]], file: str) -> Columns:
    """Return the role of each column of `table`.

    `column_options` are the `--column` role and heading pairs.
    """
    selected = _resolve_column_options(table, column_options, file)
    selected_indexes = {index for indexes in selected.values() for index in indexes}
    detected: dict[str, list[int]] = {}
    for index, heading in enumerate(table.header):
        if index not in selected_indexes and (
            role := _refine_role_by_content(table, index, _get_role_by_heading(heading))
        ):
            detected.setdefault(role, []).append(index)
    for role in HEADINGS_BY_ROLE.keys() & detected.keys() - selected.keys() - {"natural"}:
        detected[role] = _select_best_column(table, role, detected[role], file)
    index_by_role = {role: indexes[0] for role, indexes in (detected | selected).items() if indexes}
    optional_indexes = {
        role: index_by_role.get(role) for role in (*HEADINGS_BY_ROLE, "flag") if role != "natural"
    }
    columns = replace(Columns(()), **optional_indexes)
    if selected.get("secret") == []:
        columns = replace(columns, detects_secrets=False)
    else:
        visibility = (
            *selected.get("secret", ()),
            *_find_visibility_columns(table, selected_indexes),
        )
        columns = replace(columns, visibility=visibility)
    if selected_face_indexes := selected.get("natural"):
        are_physical_dice = len(selected_face_indexes) > 1 and set(selected_face_indexes) <= set(
            _find_physical_die_columns(table)
        )
        return replace(
            columns,
            natural=tuple(selected_face_indexes),
            is_user_selected=True,
            are_physical_dice=are_physical_dice,
        )
    gameplay_roles = (detected.keys() | selected.keys()) & _GAMEPLAY_ROLES
    die_indexes = (
        []
        if gameplay_roles
        else [index for index in _find_physical_die_columns(table) if index not in selected_indexes]
    )
    if len(die_indexes) > 1 and all(
        _is_row_number_column(table, index) for index in detected.get("vague", ())
    ):
        return replace(columns, natural=tuple(die_indexes), are_physical_dice=True)
    natural_indexes = _find_natural_columns(table, detected, selected_indexes, file)
    if _is_common_in_column(table, natural_indexes[0], is_annotated_roll) and any(
        row.get_cell(natural_indexes[0]) for row in table.rows
    ):
        return replace(columns, natural=tuple(natural_indexes))
    has_other_columns = len([*filter(None, table.header)]) > 1
    may_be_totals = (
        has_other_columns and "natural" not in detected and optional_indexes["total"] is None
    )
    if may_be_totals and _has_modifiers(table, optional_indexes["die"]):
        name = format_column_name(table, natural_indexes[0])
        raise BadFile(
            f"{file} has modifiers, so its column {name} may hold totals, which cannot show "
            "whether a die is fair.",
            Hint(t"If they are natural faces, give {Flag('--column')} natural={name}."),
            code="ambiguous-column",
        )
    return replace(columns, natural=tuple(natural_indexes), may_be_totals=may_be_totals)


def format_column_name(table: Table, index: int) -> str:
    """Return the `--column` name of column `index`: its heading if usable, or else its number."""
    heading = table.header[index] if index < len(table.header) else ""
    if not re.fullmatch(r"[\w ()/.-]{1,60}", heading) or table.header.count(heading) > 1:
        return str(index + 1)
    return heading if heading.isalnum() else f'"{heading}"'


def _find_visibility_columns(table: Table, selected_indexes: set[int]) -> list[int]:
    return [
        index
        for index, heading in enumerate(table.header)
        if index not in selected_indexes
        if _get_role_by_heading(heading) in ("secret", "visibility")
    ]


def _get_role_by_heading(heading: str) -> str | None:
    for key in (
        normalize_heading(heading),
        normalize_heading(re.sub(r"\(.*\)", "", heading[:200])),
    ):
        if key in _ROLE_BY_HEADING:
            return _ROLE_BY_HEADING[key]
        if _AMBIGUOUS_HEADING.fullmatch(key):
            return "vague"
        if _DIE_HEADING.fullmatch(key):
            return "natural"
        if classify_heading(key, is_for_rolls=True):
            return "visibility"
    return None


def _refine_role_by_content(table: Table, index: int, role: str | None) -> str | None:
    """Return the role of column `index`, given its cells and the `role` that its heading suggests.

    For example, a column headed `Roll` may contain faces, formulas or purposes.
    """
    if role == "natural" and parse_die_heading(table.header[index]):
        cells = [cell for row in table.rows[:1000] if (cell := row.get_cell(index))]
        may_be_flag = table.header[index].endswith("?") or not any(map(parse_faces, cells))
        return (
            "flag"
            if may_be_flag and cells and _is_common_in_column(table, index, is_yes_or_no)
            else role
        )
    if role != "vague" or _is_common_in_column(table, index, parse_faces):
        return role
    if _is_common_in_column(table, index, parse_dice_specs):
        return "die"
    return "purpose" if normalize_heading(table.header[index]) == "roll" else None


def _is_common_in_column(table: Table, index: int, predicate: Callable[[str], object]) -> bool:
    """Return whether `predicate` is true for at least a third of the values in column `index`.

    Only the first 1,000 rows are checked.
    """
    cells = [
        row.get_cell(index)
        for row in table.rows[:1000]
        if not is_missing_value(row.get_cell(index))
    ]
    return 3 * sum(bool(predicate(cell)) for cell in cells) >= len(cells)


def _find_physical_die_columns(table: Table) -> list[int]:
    """Return the indexes of the numeric columns whose headings, such as `Red`, have no role."""
    return [
        index
        for index, heading in enumerate(table.header[:200])
        if heading
        and _get_role_by_heading(heading) is None
        and normalize_heading(heading) not in _FREQUENCY_HEADINGS
        if any(parse_faces(row.get_cell(index)) for row in table.rows[:1000])
        if _is_common_in_column(table, index, parse_faces)
        and not _is_row_number_column(table, index)
    ]


def _is_row_number_column(table: Table, index: int) -> bool:
    cells = [row.get_cell(index) for row in table.rows[:20]]
    return len(cells) > 2 and any(
        cells == [str(offset + start) for offset in range(len(cells))] for start in (0, 1)
    )


def _has_modifiers(table: Table, die_index: int | None) -> bool:
    has_modifier_heading = any(
        re.match("mod(ifier)?s?$|bonus", normalize_heading(heading)) for heading in table.header
    )
    return has_modifier_heading or any(
        re.search(r"[0-9] ?[-+] ?[0-9]", row.get_cell(die_index)) for row in table.rows
    )


def _select_best_column(table: Table, role: str, indexes: list[int], file: str) -> list[int]:
    """Return those of `indexes` whose heading comes first in `HEADINGS_BY_ROLE[role]`.

    Raise `BadFile` on a tie, unless `role` is `secret`.
    """
    headings = HEADINGS_BY_ROLE[role].split()
    keys = {index: normalize_heading(table.header[index]) for index in indexes}
    ranks = {
        index: headings.index(key) if key in headings else len(headings)
        for index, key in keys.items()
    }
    best_indexes = [index for index in indexes if ranks[index] == min(ranks.values())]
    if len(best_indexes) > 1 and role != "secret":
        raise _build_ambiguity_error(table, role, best_indexes, file)
    return best_indexes


def _find_natural_columns(
    table: Table, detected: dict[str, list[int]], selected_indexes: set[int], file: str
) -> list[int]:
    indexes = detected.get("natural") or detected.get("vague") or []
    if not table.header:
        width = max((len(row.cells) for row in table.rows), default=0)
        rows = table.rows[:1000]
        filled_indexes = (
            index
            for index in range(min(width, 200))
            if 2 * sum(bool(row.get_cell(index)) for row in rows) > len(rows)
        )
        indexes = [index for index in filled_indexes if index not in selected_indexes] or [0]
    elif frequency_heading := next(
        (heading for heading in table.header if normalize_heading(heading) in _FREQUENCY_HEADINGS),
        None,
    ):
        raise BadFile(
            f"{file} has a column {quote_input(frequency_heading)}, so a row may stand for many "
            "rolls. Give one roll in each row.",
            Hint(t"If it does already, name its faces with {Flag('--column')} natural=HEADER."),
            code="ambiguous-column",
        )
    if not indexes:
        first_rows, width = table.rows[:20], min(len(table.header), 200)
        indexes = [
            index
            for index in range(width)
            if any(is_annotated_roll(row.get_cell(index)) for row in first_rows)
        ][:1]
    if not indexes:
        totals_note = ""
        if "total" in detected:
            totals_note = " It has totals, which cannot show whether a die is fair."
        raise NoFacesError(
            f"{file} has no column of natural faces among {_format_headings(table)}.{totals_note}",
            Hint(
                join_sentences(
                    t"Name one with {Flag('--column')} natural=HEADER.",
                    Hint(t"For sheets, use {CommandLine('character import')}."),
                )
            ),
            code="ambiguous-column",
        )
    are_die_headings = table.header and all(
        parse_die_heading(table.header[index]) for index in indexes
    )
    if len(indexes) > 1 and not are_die_headings:
        raise _build_ambiguity_error(table, "natural", indexes, file)
    return indexes


def _resolve_column_options(
    table: Table, column_options: Sequence[tuple[str, str]], file: str
) -> dict[str, list[int]]:
    """Return the indexes of the columns that the user selected with `--column`, by role."""
    indexes_by_role: dict[str, list[int]] = {}
    for typed_role, header in column_options:
        role = _ROLE_BY_OPTION_NAME.get(normalize_heading(typed_role))
        if role is None:
            roles = names.format_list(list(HEADINGS_BY_ROLE), "or")
            raise BadUsage(
                t"{Flag('--column')} has no role {quote_input(typed_role)}. Choose from {roles}."
            )
        if indexes_by_role.get(role) and role != "natural":
            raise BadUsage(t"{Flag('--column')} names two columns for {role}. Give one.")
        indexes = indexes_by_role.setdefault(role, [])
        if header.strip() and (index := find_column(table, header, file)) not in indexes:
            indexes.append(index)
    return indexes_by_role


def find_column(table: Table, heading_or_number: str, file: str) -> int:
    """Return the index of the column with this heading, or with this one-based number."""
    keys = [normalize_heading(heading) for heading in table.header]
    if normalize_heading(heading_or_number) and normalize_heading(heading_or_number) in keys:
        return keys.index(normalize_heading(heading_or_number))
    width = max((len(row.cells) for row in table.rows), default=0)
    if re.fullmatch("[0-9]{1,4}", heading_or_number) and 1 <= int(heading_or_number) <= width:
        return int(heading_or_number) - 1
    hint = (
        f"It has {_format_headings(table)}." if table.header else "Give a column's number, from 1."
    )
    raise NoFacesError(
        f"{file} has no column {quote_input(heading_or_number)}. {hint}", code="ambiguous-column"
    )


def _format_headings(table: Table) -> str:
    return names.format_list([quote_input(heading) for heading in table.header if heading])


def _build_ambiguity_error(table: Table, role: str, indexes: Sequence[int], file: str) -> BadFile:
    choices = Joined(
        tuple(
            t"{Flag('--column')} {role}={format_column_name(table, index)}" for index in indexes[:4]
        ),
        " or ",
    )
    role_text = "the natural faces" if role == "natural" else f"the {role}"
    multiple_columns_hint = " Give each, if all are faces." if role == "natural" else ""
    if table.header:
        cause = "more than one column that could hold"
    else:
        cause = "no heading that says which column holds"
    return BadFile(
        f"{file} has {cause} {role_text}.",
        Hint(t"Choose with {choices}.{multiple_columns_hint}"),
        code="ambiguous-column",
    )
