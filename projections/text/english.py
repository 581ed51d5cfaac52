"""Text formatting that all views share: counts, sums, times, names and conditions."""

import re
from collections.abc import Iterable
from datetime import datetime

_UNSAFE_CHARACTERS = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]"

_STATE_WORD_PATTERN = (
    r".+(ed|en|ing|ous|ful|less|ble|ant|ent|ive|ic|ish|ry|py|zy|dy|ky)|on|in|off|out|under|at|un.+"
    r"|prone|blind|deaf|dumb|mute|drunk|sick|ill|weak|slow|cold|wet|lost|stuck|bound|held|hurt|mad"
    r"|asleep|afraid|ablaze|insane|numb|lame|immune|caught|high|down"
)
"""Matches the first word of a condition that can follow "is now": an adjective or preposition."""


def sanitize_text(text: str) -> str:
    """Replace the characters in `text` that could control a terminal or reverse text direction.

    Text from the record needs this too, because an export may be forged.
    """
    if text.isprintable():
        return text
    return re.sub(_UNSAFE_CHARACTERS, "\N{REPLACEMENT CHARACTER}", text)


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format `count` with the singular or plural of `noun`: `1 wound`, `2 wounds`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def expand_slot_key(key: str) -> str:
    """Return `level 1 slots` for `slot1`, and any other `key` unchanged."""
    match = re.fullmatch(r"slot([0-9]+)", key)
    return f"level {match[1]} slots" if match else key


def format_sum(terms: Iterable[tuple[int, str]]) -> str:
    """Join `(value, unsigned text)` pairs into a sum: `[90] + Primary 20 - Resistance 33`."""
    pieces: list[str] = []
    for value, text in terms:
        plus, minus = (" + ", " - ") if pieces else ("", "-")
        pieces += (minus if value < 0 else plus, text)
    return "".join(pieces)


def format_event_numbers(event_numbers: Iterable[int]) -> str:
    return ", ".join(f"#{n}" for n in event_numbers)


def format_local_time(timestamp: datetime) -> str:
    """Format `timestamp` in the time zone in which it was recorded."""
    return timestamp.isoformat(" ", "minutes")[: len("YYYY-MM-DD HH:MM")]


def quote_name(name: str) -> str:
    """Quote `name` if needed, so that it is one command-line argument. Inner quotes are doubled."""
    if re.fullmatch(r'[^\s"“”„#]+', name):
        return name
    return '"' + re.sub(r'["“”„]', r"\g<0>\g<0>", name) + '"'


def format_condition_as_state(condition: str) -> str:
    """Format `condition` to follow `Ann is now`: `prone`, `on fire`, `affected by “migraine”`."""
    first_word = condition.lower().partition(" ")[0]
    is_state = re.fullmatch(_STATE_WORD_PATTERN, first_word) or not condition.isascii()
    return condition if is_state else f"affected by “{condition}”"
