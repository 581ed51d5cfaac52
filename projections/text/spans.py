"""Text as a sequence of typed spans, written with t-strings.

    build_text(t"{event.by:name} disputes {event.event:event}: {event.reason}", step)

A renderer that links names or escapes users' text reads the spans, and never searches a string.
"""

from collections.abc import Iterable, Sequence
from string.templatelib import Interpolation, Template

from msgspec import Struct

from rollbook.domain.core.state import Character
from rollbook.domain.step import Step

_MAX_LISTED_PHRASES = 12


class CharacterName(Struct, frozen=True, gc=False):
    """The name that the character `id` had at the time of the event."""

    id: int
    text: str


class UserText(Struct, frozen=True, gc=False):
    """Text that may contain what a user wrote: a label, a reason, the name of a skill."""

    text: str


class EventNumber(Struct, frozen=True, gc=False):
    """A reference to event `n`."""

    n: int

    @property
    def text(self) -> str:
        return f"#{self.n}"


class Digest(Struct, frozen=True, gc=False):
    """A hash or a seed, in hexadecimal."""

    text: str


type Span = str | CharacterName | UserText | EventNumber | Digest
"""A plain `str` is Rollbook's own wording."""

type Text = tuple[Span, ...]

type Phrase = Template | Span
"""The input of `build_text`. Here a plain `str` counts as `UserText`."""


def build_text(phrase: Phrase, step: Step | None = None) -> Text:
    """Convert `phrase` to spans. The literal parts of a template become plain strings.

    An interpolation is converted as follows:

    - `{character_id:name}` becomes the character's name at `step`, and `{sheet}` the sheet's name.
    - `{n:event}` becomes an `EventNumber`.
    - A string becomes `UserText`, so a user's text is never mistaken for Rollbook's wording.
    - A span, a `Text` or another template is included.
    - Any other value, such as a number, is formatted as in an f-string.
    """
    spans: list[Span] = []
    _append_spans(spans, phrase, "", step)
    return tuple(spans)


def format_text(text: Text) -> str:
    """Return `text` as a plain string."""
    return "".join([span if isinstance(span, str) else span.text for span in text])


def join_phrases(phrases: Iterable[Phrase], separator: str = ", ") -> Template:
    parts = [part for phrase in phrases for part in (separator, Interpolation(phrase, "phrase"))]
    return Template(*parts[1:])


def join_as_list(phrases: Sequence[Phrase]) -> Template:
    """Join `phrases` as `a, b and c`. A long list ends with a count, such as `3 more`."""
    if len(phrases) > _MAX_LISTED_PHRASES:
        listed_phrases = phrases[: _MAX_LISTED_PHRASES - 1]
        phrases = [*listed_phrases, t"{len(phrases) - len(listed_phrases)} more"]
    if len(phrases) < 2:
        return join_phrases(phrases)
    return t"{join_phrases(phrases[:-1])} and {phrases[-1]}"


def _append_spans(spans: list[Span], value: object, format_spec: str, step: Step | None) -> None:
    if type(value) is Template:
        for part in value:
            if type(part) is Interpolation:
                _append_spans(spans, part.value, part.format_spec, step)
            else:
                spans.append(part)
    elif type(value) is int:
        if format_spec == "name" and step:
            spans.append(CharacterName(value, step.get_character_name(value)))
        else:
            spans.append(
                EventNumber(value) if format_spec == "event" else format(value, format_spec)
            )
    elif isinstance(value, str):
        if value:
            spans.append(UserText(value))
    elif isinstance(value, (CharacterName, UserText, EventNumber, Digest)):
        spans.append(value)
    elif isinstance(value, tuple):
        spans += value
    elif isinstance(value, Character):
        spans.append(CharacterName(value.id, value.name))
    else:
        spans.append(format(value, format_spec))
