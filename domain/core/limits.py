"""The limits on user input, and the functions that enforce them.

Each validating function raises `Refused` for invalid input. Its `description` parameter names the
value at the start of the error message, as in "A title". For the value of an option, pass
a `Flag` with a label.
"""

import re
import unicodedata

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Message

MAX_DICE = 1_000
MAX_SIDES = 1_000_000
MAX_NESTING_DEPTH = 20
MAX_MODIFIERS = 20
MAX_TOTAL = 10**15
MAX_NAME_LENGTH = 80
MAX_TEXT_LENGTH = 10_000
MAX_INTEGER = 1_000_000_000
MAX_CHARACTERS = 2_000
MAX_COMBATANTS = 200
MAX_ITEM_KINDS = 500
MAX_UNDO_EVENTS = 10_000

_CONTROL_CHARACTERS = r"\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff"
_FORBIDDEN_IN_MULTILINE_TEXT = f"[{_CONTROL_CHARACTERS}]"
_FORBIDDEN_IN_TEXT = rf"[\n{_CONTROL_CHARACTERS}]"
_FORBIDDEN_IN_NAMES = rf"[\n{_CONTROL_CHARACTERS}\u2028-\u202e\u2066-\u2069]"
"""These patterns match only unprintable characters. They are slow to compile, so `re` compiles
them on first use."""

_INTEGER = re.compile(r"[+-]?[0-9]+")


def normalize_name(raw_name: str, description: Message = "A name") -> str:
    """Validate `raw_name`, and return its stored form: NFC, trimmed and single-spaced."""
    _check_text(raw_name, description, MAX_NAME_LENGTH, _FORBIDDEN_IN_NAMES)
    if not (raw_name.isascii() or strip_invisible(raw_name).strip()):
        raise Refused(t"{description} cannot be invisible. Type it again.", code="bad-value")
    return " ".join(unicodedata.normalize("NFC", raw_name).split())


def validate_text(text: str, description: Message, *, multiline: bool = False) -> str:
    """Return `text` unchanged if it is valid. Line breaks are allowed only with `multiline`."""
    _check_text(
        text,
        description,
        MAX_TEXT_LENGTH,
        _FORBIDDEN_IN_MULTILINE_TEXT if multiline else _FORBIDDEN_IN_TEXT,
    )
    return text


def validate_optional_text(text: str, description: Message) -> str:
    return validate_text(text, description) if text else ""


def parse_integer(
    value: str | int, description: Message, minimum: int = -MAX_INTEGER, maximum: int = MAX_INTEGER
) -> int:
    """Return `value` as an integer, which must be from `minimum` to `maximum` inclusive."""
    if isinstance(value, str):
        digits = value.strip().replace("−", "-")
        if not _INTEGER.fullmatch(digits):
            raise Refused(
                t"{description} must be a whole number, not {quote_input(value)}.", code="bad-value"
            )
        value = int(digits) if len(digits) < 30 else MAX_INTEGER + 1
    if not minimum <= value <= maximum:
        raise Refused(t"{description} must be from {minimum:,} to {maximum:,}.", code="limit")
    return value


def quote_input(text: str) -> str:
    """Return `text` for an error message: truncated, quoted, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def strip_invisible(text: str) -> str:
    """Return `text` without format characters, such as zero-width spaces and direction marks."""
    return "".join(character for character in text if unicodedata.category(character) != "Cf")


def _check_text(text: str, description: Message, max_length: int, forbidden_pattern: str) -> None:
    if len(text) > max_length:
        raise Refused(
            t"{description} has at most {max_length:,} characters, and this has "
            t"{len(text):,}. Shorten it.",
            code="limit",
        )
    if not text.strip():
        raise Refused(t"{description} cannot be empty.", code="bad-value")
    if not text.isprintable() and (match := re.search(forbidden_pattern, text)):
        raise Refused(
            t"{description} cannot hold the control character U+{ord(match[0]):04X}. Take it out.",
            code="bad-value",
        )
