"""The game clock, which counts minutes from the start of the campaign."""

import re
from typing import Literal

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused

MINUTES_PER_HOUR = 60
MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR

RestKind = Literal["short", "meditation", "night"]
REST_MINUTES: dict[RestKind, int] = {"short": 10, "meditation": 20, "night": 8 * MINUTES_PER_HOUR}

_MINUTES_PER_UNIT = {"w": 7 * MINUTES_PER_DAY, "d": MINUTES_PER_DAY, "h": MINUTES_PER_HOUR, "m": 1}
_DURATION_PART = re.compile(
    r"([0-9]{1,30}) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?) ?"
)


def parse_duration(text: str) -> int:
    """Return the number of minutes in a duration such as `25m`, `8h`, `3d` or `1h30m`."""
    normalized = " ".join(text.lower().split())
    if not normalized or _DURATION_PART.sub("", normalized):
        raise Refused(
            f"{limits.quote_input(text)} is not a duration. Write one like 25m, 8h, 3d or 1h30m.",
            code="bad-value",
        )
    minutes = sum(
        int(count) * _MINUTES_PER_UNIT[unit[0]]
        for count, unit in _DURATION_PART.findall(normalized)
    )
    return limits.parse_integer(minutes, "A duration, in minutes,", minimum=1)


def format_duration(minutes: int) -> str:
    """Format `minutes` like `1h30m`. This is the inverse of `parse_duration`."""
    days, remainder = divmod(minutes, MINUTES_PER_DAY)
    parts = zip((days, *divmod(remainder, MINUTES_PER_HOUR)), "dhm", strict=True)
    return "".join(f"{count}{unit}" for count, unit in parts if count) or "0m"


def format_clock_time(minutes: int) -> str:
    """Format `minutes` since the start of the campaign like `day 1, 00:25`."""
    return f"day {minutes // MINUTES_PER_DAY + 1}, {format_time_of_day(minutes)}"


def format_time_of_day(minutes: int) -> str:
    """Format `minutes` since the start of the campaign like `00:25`, without the day."""
    hour, minute = divmod(minutes % MINUTES_PER_DAY, MINUTES_PER_HOUR)
    return f"{hour:02}:{minute:02}"
