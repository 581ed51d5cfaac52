"""Mapping the column headings of a GM's spreadsheet to a freeform sheet's keys."""

import re

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.message import Message
from rollbook.domain.freeform.sheets.traits import RESPONSE_KEYS
from rollbook.domain.freeform.values.sheet_action import ACTION_PREFIX
from rollbook.importers.sheets.file_sheet import FileSheet, ParsedSheets, SheetFormat

_HEADING_ALIASES = {
    "hp": ("max-hp", "hp-max", "hit-points", "max-hit-points"),
    "ac": ("armor-class", "armour-class"),
    "hit": ("attack-bonus", "to-hit"),
}
_KEYS_WITH_WORDS = ("player", "npc", "dice", "template", *RESPONSE_KEYS)


def _normalise_sheet(sheet: FileSheet, notes: list[Message]) -> FileSheet:
    """Map known headings to keys, and drop values that are not stats or rolls, such as a class."""
    given_keys = {names.make_key(key) for key, _ in sheet.traits}
    key_by_alias = {
        alias: key
        for key, aliases in _HEADING_ALIASES.items()
        if key not in given_keys
        for alias in aliases
    }
    traits = []
    for heading, value in sheet.traits:
        key = key_by_alias.get(names.make_key(heading), heading)
        if key != heading and key == "hit" and re.fullmatch(r"[-+]?[0-9]+", value):
            traits.append((key, f"1d20{int(value):+}"))
        elif (
            not value
            or names.make_key(key) in _KEYS_WITH_WORDS
            or key.startswith(ACTION_PREFIX)
            or re.search(r"[0-9@%]|dF", value)
        ):
            traits.append((key, value))
        elif (note := f"{heading} holds words, and was left out where it does.") not in notes:
            notes.append(note)
    return replace(sheet, traits=tuple(traits))


SPREADSHEET_FORMAT = SheetFormat(
    lambda text, file: ParsedSheets(), _normalise_sheet, accepts_creatures=True
)
