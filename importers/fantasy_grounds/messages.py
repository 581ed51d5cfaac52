"""Splitting a Fantasy Grounds log into sessions and messages."""

import html
import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, field

from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.parsed_rolls import InvalidRecordError, ProgressTracker
from rollbook.importers.spreadsheet import dates

LOG_SIGNATURE = re.compile(
    r'<b>(Session|Chat log) started at |^<font color="#+\w{6,8}">.*<br ?/?>', re.MULTILINE | re.I
)

_SESSION_HEADER = re.compile(r"<b>(?:Session|Chat log) started at ([^<]{1,40})</b>", re.IGNORECASE)
_MESSAGE = re.compile(r"<font[^<>]*>([^<]*)</font>\s*(?:\[([^\]=]*) = (-?[0-9]{1,9})\])?", re.I)
_SECRET_TAG = re.compile(r"\[(TOWER|GM)\]")


class ChatMessage(Struct, frozen=True):
    """A line of the log. `text` is `speaker` and `body` together, and a roll has a `total`."""

    line_number: int
    text: str
    speaker: str
    body: str
    formula: str
    total: str

    @property
    def is_marked_secret(self) -> bool:
        return bool(_SECRET_TAG.search(self.text)) or (bool(self.total) and " -> " in self.speaker)


class Session(Struct, frozen=True):
    """The messages under one header. They have no times of their own."""

    header: str
    start: datetime | None
    messages: list[ChatMessage] = field(default_factory=list)


def split_sessions(text: str, track_progress: ProgressTracker) -> list[Session]:
    sessions = [Session("", None)]
    lines = list(enumerate(text.replace("\xa0", " ").split("\n"), 1))
    for line_number, line in track_progress(lines):
        if header := _SESSION_HEADER.search(line):
            sessions.append(Session(header[1], _parse_timestamp(header[1])))
        for markup, formula, total in _MESSAGE.findall(line):
            message = normalize_line(html.unescape(markup))
            speaker, body = _split_speaker(message)
            formula = "".join(formula.split())[:200]
            sessions[-1].messages.append(
                ChatMessage(line_number, message, speaker, body, formula, total)
            )
    return sessions


def _split_speaker(message: str) -> tuple[str, str]:
    """Return the speaker and body of `message`.

    A message that begins with a tag like `[ATTACK]` has no speaker.
    """
    speaker, colon, body = message.partition(":")
    return (speaker, body) if colon and not re.match(r"\[[A-Z]{3}", speaker) else ("", message)


def _parse_timestamp(timestamp: str) -> datetime | None:
    with suppress(InvalidRecordError):
        return dates.parse_time(timestamp.strip().replace(" / ", " "), "dmy").astimezone()
    return None
