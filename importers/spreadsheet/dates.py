"""Parsing the dates and times in a spreadsheet. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import Flag, Hint
from rollbook.importers.parsed_rolls import (
    VALID_YEARS,
    DateOrder,
    InvalidRecordError,
    parse_unix_time,
)

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK_TIME = re.compile(
    r"(?:^|,? (?:at )?|(?<=[0-9])t)(?P<hour>[0-9]{1,2})"
    r"(?::(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,][0-9]+)?)?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt)?(?:(?P<hours>[+-][0-9]{1,2}):?(?P<minutes>[0-9]{2})?)?$"
)
_NUMERIC_DATE = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})[-/.] ?([0-9]{1,4})\.?")
_SERIAL_DATE = re.compile(r"[3-6][0-9]{4}(?:[.,][0-9]+)?")
_UNIX_TIMESTAMP = re.compile(r"[0-9]{10}(\.[0-9]+|[0-9]{3})?")
_SERIAL_EPOCH = datetime(1899, 12, 30)
_NOT_A_DATE_REASON = t"not a date; correct it, or ignore dates with {Flag('--column')} date="


def is_clock_time(cell: str) -> bool:
    """Return whether `cell` is a time of day with no date."""
    return bool(_CLOCK_TIME.fullmatch(cell.lower()))


def infer_date_order(cells: Iterable[tuple[int, str]], file: str) -> DateOrder:
    """Return whether the day or the month comes first in `cells`, which are line numbers and dates.

    A number over 12 must be the day, and dates written with dots have the day first. Raise
    `BadFile` if the dates are ambiguous or inconsistent.
    """
    evidence: dict[DateOrder, str] = {}
    ambiguous_location = ""
    for line, cell in cells:
        match = _NUMERIC_DATE.fullmatch(_split_day_and_clock(cell)[0])
        if not match or len(match[1]) > 2:
            continue
        first, second, location = int(match[1]), int(match[3]), f"line {line}: {match[0]}"
        if second > 12 >= first:
            evidence.setdefault("mdy", location)
        elif 31 >= first > 12 >= second or match[2] == ".":
            evidence.setdefault("dmy", location)
        elif first != second and max(first, second) <= 12:
            ambiguous_location = ambiguous_location or location
    hint = Hint(t"Say which with {Flag('--date-order')} dmy or {Flag('--date-order')} mdy.")
    if len(evidence) > 1:
        raise BadFile(
            f"{file}, {evidence['dmy']} has the day first, and {evidence['mdy']} the month.",
            hint,
            code="ambiguous-date",
        )
    if ambiguous_location and not evidence:
        raise BadFile(
            f"{file}, {ambiguous_location} could have the day or the month first.",
            hint,
            code="ambiguous-date",
        )
    return next(iter(evidence), "dmy")


def parse_time(cell: str, order: DateOrder) -> datetime:
    """Return the time in `cell`: in UTC if it has an offset, and naive otherwise."""
    day, clock = _split_day_and_clock(cell)
    try:
        parsed_time = _parse_date(day, order)
        if clock:
            parsed_time = _apply_clock_time(parsed_time, clock)
        if parsed_time.year not in VALID_YEARS:
            raise ValueError
    except ValueError, OverflowError:
        raise InvalidRecordError(_NOT_A_DATE_REASON, cell) from None
    return parsed_time


def _split_day_and_clock(cell: str) -> tuple[str, re.Match[str] | None]:
    text = _WEEKDAY.sub("", cell[:100].lower())
    clock = _CLOCK_TIME.search(text)
    return (text[: clock.start()] if clock else text), clock


def _parse_date(text: str, order: DateOrder) -> datetime:
    if match := _NUMERIC_DATE.fullmatch(text):
        parts = dict(zip("ymd" if len(match[1]) > 2 else order, match.group(1, 3, 4), strict=True))
        return datetime(_parse_year(parts["y"]), int(parts["m"]), int(parts["d"]))
    if re.fullmatch(r"[0-9]{8}", text):
        return datetime(int(text[:4]), int(text[4:6]), int(text[6:]))
    if _SERIAL_DATE.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if _UNIX_TIMESTAMP.fullmatch(text) and (parsed_time := parse_unix_time(float(text))):
        return parsed_time.astimezone(UTC)
    return _parse_date_with_month_name(text, order)


def _parse_date_with_month_name(text: str, order: DateOrder) -> datetime:
    """Parse a date such as `1-Jan-21`, `January 1st, 2021` or `2021 Jan 1`."""
    words = re.findall(r"[^\W0-9_]+", re.sub(r"(?<=[0-9])(st|nd|rd|th)\b|\bof\b", "", text))
    (word,) = words
    (month,) = (
        number for number, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)
    )
    day, year = re.findall(r"[0-9]+", text)
    if len(day) > 2 or (order == "ymd" and len(year) <= 2):
        day, year = year, day
    return datetime(_parse_year(year), month, int(day))


def _parse_year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (1900 if int(digits) > 70 else 2000)
    return int(digits)


def _apply_clock_time(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    local_time = day.replace(
        hour=hour, minute=int(clock["minute"] or 0), second=int(clock["second"] or 0)
    )
    if not (clock["zone"] or clock["hours"]):
        return local_time
    hours = clock["hours"] or "0"
    offset = timedelta(hours=abs(int(hours)), minutes=int(clock["minutes"] or 0))
    return local_time.replace(tzinfo=timezone(-offset if hours[0] == "-" else offset)).astimezone(
        UTC
    )
