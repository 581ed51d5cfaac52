"""Reading character sheets from TOML, with a table for each character."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.limits import quote_input
from rollbook.importers.files.csv_table import normalize_heading
from rollbook.importers.sheets.file_sheet import FileSheet
from rollbook.importers.visibility import is_secret_label

_ACTION_TABLES = ("action", "actions")


def iter_toml_sheets(document: dict[str, Any], file: str) -> Iterator[FileSheet]:
    if any(
        normalize_heading(key) == "name" and isinstance(value, str)
        for key, value in document.items()
    ):
        document = {"": document}
    for name, table in document.items():
        if isinstance(table, list) and table and all(isinstance(item, dict) for item in table):
            hidden = is_secret_label(name) or None
            yield from (
                replace(_parse_toml_sheet("", sheet_table, file), hidden=hidden)
                for sheet_table in table
            )
        elif not isinstance(table, dict):
            raise BadFile(
                f"{file}: {quote_input(name)} is not in any character's table. Put it under a "
                "[NAME]."
            )
        elif name.lower() in ("character", "characters") and _has_only_tables(table):
            yield from (
                _parse_toml_sheet(character_name, sheet_table, file)
                for character_name, sheet_table in table.items()
            )
        elif is_secret_label(name) and _has_only_tables(table):
            yield from (replace(sheet, hidden=True) for sheet in iter_toml_sheets(table, file))
        else:
            yield _parse_toml_sheet(name, table, file)


def _has_only_tables(table: dict[str, Any]) -> bool:
    return bool(table) and all(isinstance(value, dict) for value in table.values())


def _parse_toml_sheet(name: str, table: dict[str, Any], file: str) -> FileSheet:
    name_key = next(
        (key for key, value in table.items() if key.lower() == "name" and isinstance(value, str)),
        None,
    )
    name = table[name_key] if name_key else name
    if not name.strip():
        raise BadFile(f'{file}: a character has no name. Give it one, as name = "Leslie".')
    trait_table = {key: value for key, value in table.items() if key != name_key}
    return FileSheet(name, tuple(_flatten_table(trait_table)), f"{file}, {quote_input(name)}")


def _flatten_table(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the keys and values of `table`, flattening sub-tables such as `skills`.

    No part of a public sheet can be secret, so a sub-table such as `secret` hides the character.
    """
    for key, value in table.items():
        if key.lower() in _ACTION_TABLES and isinstance(value, dict) and _has_only_tables(value):
            for action, fields in value.items():
                yield from (
                    (f"action.{action}.{name}", _format_field(field))
                    for name, field in fields.items()
                )
        elif isinstance(value, dict):
            if is_secret_label(key):
                yield "hidden", "yes"
            yield from _flatten_table(value)
        else:
            yield key, _format_value(value)


def _format_field(value: object) -> str:
    """Return a field of an action as text. A table such as `{ac = 5}` becomes `ac=+5`."""
    if not isinstance(value, dict):
        return _format_value(value)
    return ",".join(
        f"{key}={'+' if (text := _format_value(amount))[:1].isdecimal() else ''}{text}"
        for key, amount in value.items()
    )


def _format_value(value: object) -> str:
    """Return a TOML `value` as the text that `character add` accepts."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float() if value.is_integer():
            return str(int(value))
        case int() if value.bit_length() > 64:
            return "9" * 20  # Also exceeds every limit. `str` raises on very long integers.
        case list():
            return ",".join(map(_format_value, value))
    return str(value).strip()
