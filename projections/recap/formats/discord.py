"""Renders a document as Discord Markdown, split into messages that fit Discord's length limit.

It splits between sections if possible, else between paragraphs, lines, sentences or words.
"""

import re
from collections.abc import Iterable, Iterator

from rollbook.projections.recap import document as doc
from rollbook.projections.recap.formats import markdown
from rollbook.projections.recap.formats.spans import render_spans
from rollbook.projections.text.english import sanitize_text

MAX_MESSAGE_LENGTH = 2_000

_MAX_LINE_LENGTH = 1_500
"""Less than `MAX_MESSAGE_LENGTH`, so that a heading fits in the same message as the line."""


def render_messages(document: doc.Document) -> list[str]:
    sections: list[list[str]] = []
    pending_heading = ""
    for block in document:
        lines = list(_iter_block_lines(block))
        if isinstance(block, doc.Heading):
            if not pending_heading:
                sections.append([])
            pending_heading = "\n".join(filter(None, (pending_heading, *lines)))
        elif lines:
            if not sections:
                sections.append([])
            sections[-1] += _pack_parts(
                [*pending_heading.split("\n"), *lines] if pending_heading else lines, "\n"
            )
            pending_heading = ""
    if pending_heading:
        sections[-1] += _pack_parts(pending_heading.split("\n"), "\n")
    return _pack_parts(
        (part for section_parts in sections for part in _pack_parts(section_parts, "\n\n")), "\n\n"
    )


def render(document: doc.Document) -> str:
    """Render the messages for manual pasting, with a separator before each if there are several."""
    message_texts = render_messages(document)
    if len(message_texts) == 1:
        return f"{message_texts[0]}\n"
    separators = (
        f"-------- message {n} of {len(message_texts)} --------"
        for n in range(1, len(message_texts) + 1)
    )
    return "\n".join(
        f"{separator}\n{message_text}\n"
        for separator, message_text in zip(separators, message_texts, strict=True)
    )


def measure_rendered_length(text: doc.Text) -> int:
    """Return the length of `text` as sent, including escapes.

    No other format renders `text` at a greater length.
    """
    return count_utf16_units(_render_inline(text))


def _iter_block_lines(block: doc.Block) -> Iterator[str]:
    match block:
        case doc.Heading(level, text, subtitle):
            yield from _split_long_line(_render_inline(text), "#" * level + " ")
            if subtitle:
                yield from _split_long_line(_render_inline(subtitle), "-# ")
        case doc.Paragraph(text):
            yield from _split_long_line(_render_inline(text))
        case doc.Quote(lines, label):
            if label:
                yield from _split_long_line(f"**{_render_inline(label)}:**", "> ")
            for quote_line in lines:
                yield from _split_long_line(
                    escape_text(sanitize_text(quote_line)).strip() or "\N{ZERO WIDTH SPACE}", "> "
                )
        case doc.ItemList(items):
            for item in items:
                yield from _split_long_line(
                    f"**{_render_inline(item.label)}:** {_render_inline(item.text)}", "- "
                )
        case doc.Table():
            yield from _iter_block_lines(block.as_item_list)


def _render_inline(text: doc.Text) -> str:
    return render_spans(text, escape_text, "`{}`")


def escape_text(text: str) -> str:
    """Escape Markdown, and prevent URLs from becoming links.

    A link would display the backslashes that escape its characters.
    """
    return markdown.escape_text(text).replace("://", "\\://")


def _split_long_line(body: str, prefix: str = "") -> Iterator[str]:
    while count_utf16_units(body) > _MAX_LINE_LENGTH:
        first_chunk = body.encode("utf-16-le")[: 2 * _MAX_LINE_LENGTH].decode("utf-16-le", "ignore")
        split_index = _find_split_index(first_chunk)
        yield prefix + markdown.escape_line_start(body[:split_index])
        body = body[split_index:].lstrip()
    if body:
        yield prefix + markdown.escape_line_start(body)


def _find_split_index(chunk: str) -> int:
    """Return the index after the last sentence, or else word, in the second half of `chunk`.

    If there is neither, return the last index that is not inside an escape sequence.
    """
    for boundary_pattern in (r"[.!?][”\"]? |。", " "):
        ends = [match.end() for match in re.finditer(boundary_pattern, chunk)]
        if ends and ends[-1] > len(chunk) // 2:
            return ends[-1]
    return len(chunk) - (len(chunk) - len(chunk.rstrip("\\"))) % 2


def _pack_parts(parts: Iterable[str], separator: str) -> list[str]:
    """Join consecutive `parts` with `separator` into strings of at most `MAX_MESSAGE_LENGTH`."""
    packed: list[str] = []
    for part in parts:
        if packed and count_utf16_units(packed[-1] + separator + part) <= MAX_MESSAGE_LENGTH:
            packed[-1] += separator + part
        else:
            packed.append(part)
    return packed


def count_utf16_units(text: str) -> int:
    """Return the UTF-16 length of `text`.

    This is the conservative measure: an emoji counts as 2.
    """
    return len(text.encode("utf-16-le")) // 2
