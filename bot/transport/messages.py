"""Outgoing messages and their components, escaped and clipped to Discord's limits."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

from msgspec import Struct

from rollbook.projections.recap.formats.discord import count_utf16_units, escape_text
from rollbook.projections.recap.formats.markdown import escape_line_start
from rollbook.projections.text.english import sanitize_text

Json = dict[str, Any]

MAX_CONTENT_LENGTH = 2_000
MAX_EMBED_LENGTH = 4_096
MAX_LABEL_LENGTH = 100
MAX_OPTIONS = 25
BUTTONS_PER_ROW = 5


class Embed(Struct, frozen=True):
    """`text` is Markdown. Discord does not format `footer`."""

    text: str
    footer: str = ""
    color: int | None = None


class Message(Struct, frozen=True):
    """A message whose `content` is Markdown. It is ephemeral unless `is_public` is set."""

    content: str = ""
    embed: Embed | None = None
    rows: Sequence[Json] = ()
    files: Mapping[str, bytes] = {}
    is_public: bool = False


def escape_markdown(text: str) -> str:
    """Return Markdown that displays `text` literally, with no link and no mention."""
    lines = (escape_line_start(escape_text(sanitize_text(line))) for line in text.splitlines())
    return "\n".join(lines)


def clip_text(text: str, max_length: int) -> str:
    """Return `text`, shortened with an ellipsis if it exceeds `max_length` UTF-16 units."""
    if count_utf16_units(text) <= max_length:
        return text
    return text.encode("utf-16-le")[: 2 * (max_length - 1)].decode("utf-16-le", "ignore") + "…"


def build_notice(text: str, rows: Sequence[Json] = ()) -> Message:
    """Return an ephemeral message that displays `text` literally."""
    return Message(clip_text(escape_markdown(text), MAX_CONTENT_LENGTH), rows=rows)


def build_report(
    lines: Iterable[str], file_name: str, rows: Sequence[Json] = (), *, has_columns: bool = False
) -> Message:
    """Return an ephemeral message of `lines`. If they do not fit, attach them as `file_name`.

    With `has_columns` they are a code block, since only its font keeps them aligned.
    """
    text = "\n".join(lines)
    if has_columns:
        # A code block has no escapes, so a zero-width space keeps backticks from closing it.
        body = "\n".join(map(sanitize_text, text.splitlines())).replace("`", "`\u200b")
        template = "```\n{}\n```"
    else:
        body, template = escape_markdown(text), "{}"
    clipped_body = clip_text(body, MAX_EMBED_LENGTH - len(template.format("")))
    files = {file_name: text.encode()} if clipped_body != body else {}
    return Message(embed=Embed(template.format(clipped_body)), rows=rows, files=files)


def build_button(
    label: str, custom_id: str, *, is_primary: bool = False, is_disabled: bool = False
) -> Json:
    return {
        "type": 2,
        "style": 1 if is_primary else 2,
        "label": clip_text(label, 80),
        "custom_id": custom_id,
        "disabled": is_disabled,
    }


def build_select_option(
    label: str, value: str, description: str = "", *, is_selected: bool = False
) -> Json:
    option = {"label": clip_text(label, MAX_LABEL_LENGTH), "value": value, "default": is_selected}
    return option | ({"description": clip_text(description, 100)} if description else {})


def build_select(custom_id: str, options: Sequence[Json], **attributes: object) -> Json:
    return {"type": 3, "custom_id": custom_id, "options": options[:MAX_OPTIONS], **attributes}


def build_rows(components: Iterable[Json]) -> list[Json]:
    """Arrange buttons in rows. A select needs a row of its own."""
    return [
        {"type": 1, "components": row} for row in batched(components, BUTTONS_PER_ROW, strict=False)
    ]
