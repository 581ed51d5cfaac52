"""The keys of a sheet, which are also words of dice notation."""

import re

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused

_KEY = re.compile(r"[^\W\d_][^\W_]*(-[^\W_]+)*")
_DIE_NAME = re.compile(r"d([0-9]+|f)(-.*)?")


def validate_key(key: str) -> str:
    """Return `key` if it can be used in notation: hyphenated words and digits, and not a die."""
    if not _KEY.fullmatch(key) or _DIE_NAME.fullmatch(key):
        raise Refused(
            f"{limits.quote_input(key)} cannot be a key. Begin with a letter, use only letters, "
            "digits and hyphens, and do not name a die.",
            code="bad-value",
        )
    return key


def split_list(text: str) -> list[str]:
    """Return the non-empty items of a list that commas or semicolons separate."""
    return [item for part in re.split(r"[,;]", text) if (item := part.strip())]
