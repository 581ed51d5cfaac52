"""Normalizing the names, labels and numbers in imported files."""

import re
import unicodedata
from functools import lru_cache

from rollbook.domain.core import limits, names

_INVISIBLE_CHARACTERS = re.compile(
    r"\x1b\[[0-9;]*m|[\ud800-\udfff\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MISSING_VALUE = re.compile(r"[-–—?.]*|unknown|null|none|nil|n/a|#n/a|\\n", re.IGNORECASE)
_SCIENTIFIC_NOTATION = re.compile(r"[+-]?[0-9](\.[0-9]{1,20})?[eE][+-]0?[0-9]")
_SUMMARY_LABEL = re.compile(r"((grand |sub)?totals?|sum|average|avg|mean|count):?", re.IGNORECASE)
_INTEGER = re.compile(r"([+-]?[0-9]{1,12})(?:[.,]0{1,2}|\.0+)?")


@lru_cache(maxsize=4096)
def normalize_line(text: str, max_length: int = limits.MAX_TEXT_LENGTH) -> str:
    """Return `text` as one single-spaced line without control characters.

    The result is truncated to `max_length`.
    """
    words = _CONTROL_CHARACTERS.sub(" ", _INVISIBLE_CHARACTERS.sub("", text)).split()
    line = unicodedata.normalize("NFC", " ".join(words))
    return line if len(line) <= max_length else line[: max_length - 1].rstrip() + "…"


def normalize_name(text: str) -> str:
    """Return `text` as a valid character name, or an empty string.

    The name `vs` gets a trailing period, because `fight start` uses that word to separate the
    sides.
    """
    name = normalize_line(text, limits.MAX_NAME_LENGTH)
    return f"{name}." if names.make_character_key(name) == "vs" else name


def is_missing_value(cell: str) -> bool:
    """Return whether `cell` is empty or a placeholder such as `-`, `?` or `N/A`."""
    return bool(_MISSING_VALUE.fullmatch(cell))


def is_summary_label(cell: str, in_name_column: bool) -> bool:
    """Return whether a row whose first value is `cell`, such as `Total`, summarizes the other rows.

    If `in_name_column`, `Count` is treated as a character's name.
    """
    return bool(_SUMMARY_LABEL.fullmatch(cell)) and not (in_name_column and cell.lower() == "count")


def parse_integer(cell: str) -> int | None:
    """Return the integer in `cell`, such as `12`, `+12`, `12.00` or `1.2E+01`, or else None."""
    if _SCIENTIFIC_NOTATION.fullmatch(cell):
        cell = str(float(cell))
    match = _INTEGER.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    return int(match[1]) if match else None
