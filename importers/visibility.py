"""Parsing the headings, keys and values with which users mark a roll or a character as GM-only.

Matching ignores letter case, spaces and punctuation, so `GM only` and `gm_only` are equal.
"""

import re
from functools import lru_cache
from typing import Literal

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.characters import TraitPairs
from rollbook.importers.booleans import parse_boolean

type HeadingKind = Literal["secret", "public", "audience"]
"""What a value states: that the row is secret, that it is public, or who may see it."""

_GM_PATTERN = "(the)?(gm|dm|keeper|referee|gamemaster)"
_SECRET_PATTERN = (
    "secret|secretly|hidden|private|concealed|unrevealed|(not|non)(public|visible)"
    f"|(for)?{_GM_PATTERN}s?(eyes)?only|only(for)?{_GM_PATTERN}|(for|visibleto){_GM_PATTERN}|hidefromplayers"
)
_SECRET_ROLL_PATTERN = (
    f"{_SECRET_PATTERN}|whisper(s|ed)?(to)?|blind|(blind|private)?{_GM_PATTERN}roll|selfroll|to{_GM_PATTERN}"
    f"|(dice)?tower|behind(the)?({_GM_PATTERN})?screen"
)
_PUBLIC_PATTERN = (
    "public|publicly|visible|revealed|shown|players?visible|playerscansee|showtoplayers"
)
_AFFIX_TEMPLATE = (
    "(is|was)?(an?)?(roll|rolled)?(in)?({})"
    f"(rolls?|(roll)?result|npcs?|characters?|flag|yn|yesno|(to|from|for)(the)?players|(to)?{_GM_PATTERN})?"
)
_AUDIENCE_HEADING = (
    "(roll|message)?(visibility|audience|privacy|secrecy)|(roll|message)mode"
    "|visibleto|shownto|seenby|for(the)?players"
)
_PUBLIC_AUDIENCE = (
    f"({_PUBLIC_PATTERN})(roll)?|all|(all)?players|everyone|everybody|open|party|table|ontheboard"
    "|normal|default|roll|rollresult"
)
_MAX_LABEL_LENGTH = 60


def classify_heading(heading: str, *, is_for_rolls: bool = False) -> HeadingKind | None:
    """Return the kind of a visibility `heading`, or None for any other heading.

    Words such as `Blind` and `Whisper` count only if `is_for_rolls`, because they have other
    meanings on a character sheet.
    """
    label = _normalize_label(heading)
    if re.fullmatch(_AUDIENCE_HEADING, label):
        return "audience"
    if is_secret_label(heading, is_for_rolls=is_for_rolls):
        return "secret"
    return "public" if re.fullmatch(_AFFIX_TEMPLATE.format(_PUBLIC_PATTERN), label) else None


@lru_cache(maxsize=4096)
def is_secret_label(text: str, *, is_for_rolls: bool = False) -> bool:
    """Return whether the whole of `text` means GM-only, as `hidden` and `GM only` do."""
    pattern = _AFFIX_TEMPLATE.format(_SECRET_ROLL_PATTERN if is_for_rolls else _SECRET_PATTERN)
    return bool(re.fullmatch(pattern, _normalize_label(text)))


@lru_cache(maxsize=4096)
def parse_is_secret(kind: HeadingKind, value: str) -> bool | None:
    """Return whether `value`, under a heading of `kind`, means GM-only, or None if it is unknown.

    An empty value counts as `no` under a heading such as `Secret` or `Public`.
    """
    if not value:
        return kind == "public"
    if (answer := parse_boolean(value)) is not None:
        return None if kind == "audience" else answer == (kind == "secret")
    label = _normalize_label(value)
    if is_secret_label(value, is_for_rolls=True) or re.fullmatch(f"{_GM_PATTERN}|self|me", label):
        return True
    return False if re.fullmatch(_PUBLIC_AUDIENCE, label) else None


def extract_hidden_flag(traits: TraitPairs) -> tuple[TraitPairs, bool | None]:
    """Split visibility keys such as `hidden=yes` from the other traits of a sheet.

    The flag is None if there is no such key, and True if any of them hides the character. A number
    that is not a yes or a no, as in `secret=3`, is a stat. Any other unknown value is refused.
    """
    remaining_traits, flags = [], []
    for key, value in traits:
        kind = classify_heading(key)
        if kind and (is_hidden := parse_is_secret(kind, value)) is not None:
            flags.append(is_hidden)
        elif kind is None or re.fullmatch(r"[-+]?[0-9]+(/[0-9]+)?", value):
            remaining_traits.append((key, value))
        else:
            raise Refused(
                f"{key}={limits.quote_input(value)} does not say whether the character is hidden "
                "from the players. The value must be hidden or public.",
                code="bad-value",
            )
    return tuple(remaining_traits), any(flags) if flags else None


def _normalize_label(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold()) if len(text) <= _MAX_LABEL_LENGTH else ""
