"""Shared by the non-HTML formats: rendering spans as one line, and disabling mentions."""

import re
from collections.abc import Callable
from unicodedata import bidirectional

from rollbook.projections.recap.document import Citation, Code, Text, UserText
from rollbook.projections.text.english import sanitize_text

_MENTION_PATTERN = re.compile(r"(?<!\w)@(?=\S)|@(?=everyone|here|$)", re.IGNORECASE)
_LEFT_TO_RIGHT_MARK = "\N{LEFT-TO-RIGHT MARK}"


def render_spans(text: Text, escape: Callable[[str], str], code_template: str = "{}") -> str:
    """Render `text` as one line.

    Plain strings are escaped as well as `UserText`, so user text in a plain string is still safe.
    """
    pieces = []
    for span in text:
        match span:
            case Citation():
                pieces.append(span.text)
            case Code():
                pieces.append(code_template.format(span.text))
            case UserText():
                pieces.append(_isolate_text_direction(escape(_flatten_lines(span.text))))
            case str():
                pieces.append(escape(_flatten_lines(span)))
    return "".join(pieces)


def disable_mentions(text: str) -> str:
    """Insert a zero-width space after a mention's `@`, so it looks the same but notifies nobody."""
    return _MENTION_PATTERN.sub("@\N{ZERO WIDTH SPACE}", text)


def _flatten_lines(text: str) -> str:
    return sanitize_text(text.replace("\n", " "))


def _isolate_text_direction(text: str) -> str:
    """Prevent right-to-left `text` from reversing the order of the words around it."""
    if text.isascii() or not any(bidirectional(character) in ("R", "AL") for character in text):
        return text
    return f"{_LEFT_TO_RIGHT_MARK}{text}{_LEFT_TO_RIGHT_MARK}"
