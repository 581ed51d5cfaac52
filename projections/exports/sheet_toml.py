"""Character sheets as the TOML that `character import` reads."""

import json
import re
from collections.abc import Container, Iterable

from rollbook.domain.core.state import Character
from rollbook.domain.rules.characters import get_all_traits
from rollbook.domain.system import AnyGameSystem


def format_sheets_as_toml(
    system: AnyGameSystem, sheets: Iterable[Character], hidden_ids: Container[int] = ()
) -> str:
    """Return one TOML table per sheet, with the keys of `character add`, and one per action.

    Values that change during play are omitted.
    """
    return "\n".join(
        _format_table(system, sheet, is_hidden=sheet.id in hidden_ids) for sheet in sheets
    )


def _format_table(system: AnyGameSystem, sheet: Character, *, is_hidden: bool) -> str:
    traits = get_all_traits(system, sheet)
    if is_hidden:
        if not (sheet.npc or sheet.player):
            traits["npc"] = "no"  # A hidden character is imported as an NPC by default.
        traits["hidden"] = "yes"
    lines_by_header: dict[str, list[str]] = {_format_key(sheet.name): []}
    for dotted_key, value in traits.items():
        *path, key = dotted_key.split(".") if dotted_key.startswith("action.") else [dotted_key]
        lines = lines_by_header.setdefault(".".join(map(_format_key, (sheet.name, *path))), [])
        lines.append(f"{_format_key(key)} = {_format_value(value)}\n")
    return "\n".join(f"[{header}]\n{''.join(lines)}" for header, lines in lines_by_header.items())


def _format_key(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z0-9_-]+", text) else _quote_string(text)


def _format_value(text: str) -> str:
    return text if re.fullmatch(r"0|-?[1-9][0-9]{0,9}", text) else _quote_string(text)


def _quote_string(text: str) -> str:
    """Return `text` as a TOML string.

    Stored text has no control characters, and JSON escapes all other characters as TOML does.
    """
    return json.dumps(text, ensure_ascii=False)
