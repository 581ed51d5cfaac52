"""Redaction of the GM's free text from a secret command, which is revealed when the session ends.

The command is stored redacted. Its text is stored in an `Annotate` command, which is never
revealed, and the GM's views merge the two again.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, get_args

from msgspec.structs import fields, replace

from rollbook.domain.core.event import Command, CommandRecorded, Event, Tagged
from rollbook.domain.decision import AnyDecision
from rollbook.domain.dice import Formula
from rollbook.domain.system import Rules

FIRST_REDACTED_FORMAT = 3

TextKey = Literal["for", "label", "notation", "roll", "formula"]
"""The stored keys that can hold free text, in a secret command or in one of its events."""

_LABEL = re.compile(r"(?<!\[)\[[^\[\]]+\]")
_REDACTED_LABEL = "[?]"
"""A label is replaced and not removed, since `3d6[luck]>10` and `3d6>10` differ in meaning."""


class Annotate(Command, frozen=True, tag="annotate"):
    """The text that was redacted from the secret command `event` and from its events.

    `text` maps each event's number to its original values, by stored key. The command is always
    `hidden`, and causes no event.
    """

    event: int
    text: dict[int, dict[TextKey, str]]

    def restore_text[E: Event](self, event: E) -> E:
        """Return `event` as it would have been without redaction."""
        if not (text := self.text.get(event.n)):
            return event
        if isinstance(event, CommandRecorded):
            return replace(event, command=_replace_text(event.command, text))
        return _replace_text(event, text)


def build_annotation(original: AnyDecision, redacted: AnyDecision) -> Annotate:
    """Collect the text that `original` has and `redacted` lacks. Both have the same dice."""
    pairs: Iterable[tuple[Tagged, Tagged]] = zip(
        (original.command_event.command, *original.events),
        (redacted.command_event.command, *redacted.events),
        strict=True,
    )
    first = redacted.command_event.n
    text = {n: diff for n, pair in enumerate(pairs, first) if (diff := _diff_text(*pair))}
    return Annotate(first, text, hidden=True)


def redact_notation(notation: str, parse: Callable[[str], Formula]) -> str:
    """Return `notation` without its comment and the text of its labels.

    `parse` tells which words are a comment where no `#` marks them: in `d20 to lie adv`, the last
    word changes the dice and must stay.
    """
    masked = _LABEL.sub(_REDACTED_LABEL, notation).partition("#")[0]
    comment = parse(masked).comment.split()
    kept_words = []
    for word in reversed(masked.split()):
        if comment and word == comment[-1]:
            comment.pop()
        else:
            kept_words.append(word)
    return " ".join(reversed(kept_words))


def _diff_text(original: Tagged, redacted: Tagged) -> dict[TextKey, str]:
    return {
        key: getattr(original, name)
        for key, name in _get_text_fields(type(original)).items()
        if getattr(original, name) != getattr(redacted, name)
    }


def _replace_text[T: Tagged](value: T, text: dict[TextKey, str]) -> T:
    names = _get_text_fields(type(value))
    return replace(value, **{name: text[key] for key, name in names.items() if key in text})


@cache
def _get_text_fields(struct_type: type[Tagged]) -> dict[TextKey, str]:
    """Map each `TextKey` that `struct_type` has to the name of its attribute."""
    names = {field.encode_name: field.name for field in fields(struct_type) if field.type is str}
    return {key: names[key] for key in get_args(TextKey) if key in names}


def accept_annotation(decision: AnyDecision, command: Annotate) -> None:
    """Emit nothing: the command itself holds the text."""


RULES: Rules = {Annotate: accept_annotation}
EVENTS = ()
