"""Renders a document as CommonMark, with GitHub's table extension."""

import re
from collections.abc import Callable, Iterable

from rollbook.projections.recap import document as doc
from rollbook.projections.recap.formats.spans import disable_mentions, render_spans
from rollbook.projections.text.english import sanitize_text

_MARKUP_PATTERN = re.compile(r"[\\`*_\[\]<>|~#$]|&(?=#?\w+;)|:(?=[\w+-]+:)")
_BLOCK_START_PATTERN = re.compile(r"^(?:[0-9]+(?=[.)](?:\s|$))|(?=[-+=]))")


type InlineRenderer = Callable[[doc.Text], str]


def render_plain_inline(text: doc.Text) -> str:
    return render_spans(text, escape_text, "`{}`")


def render(document: doc.Document, render_inline: InlineRenderer = render_plain_inline) -> str:
    blocks = (_render_block(block, render_inline) for block in document)
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape_text(text: str) -> str:
    return disable_mentions(_MARKUP_PATTERN.sub(r"\\\g<0>", text))


def escape_line_start(escaped_line: str) -> str:
    """Prevent `escaped_line` from starting a list, a horizontal rule or a code block."""
    return _BLOCK_START_PATTERN.sub(r"\g<0>\\", escaped_line.strip())


def _render_block(block: doc.Block, render_inline: InlineRenderer) -> str:
    match block:
        case doc.Heading(level, text, subtitle):
            return f"{'#' * level} {render_inline(text)}" + (
                f"\n\n*{render_inline(subtitle)}*" if subtitle else ""
            )
        case doc.Paragraph(text):
            return escape_line_start(render_inline(text))
        case doc.Quote(lines, label):
            escaped_lines = [
                escape_line_start(escape_text(sanitize_text(quote_line))) for quote_line in lines
            ]
            body = "\n".join(
                [f"**{render_inline(label)}:**", *escaped_lines] if label else escaped_lines
            )
            body_with_breaks = re.sub(r"(?<=[^\n])\n(?=[^\n])", "  \n", body)
            return "\n".join(
                f"> {quote_line}" if quote_line else ">"
                for quote_line in body_with_breaks.split("\n")
            )
        case doc.ItemList(items):
            return "\n".join(
                f"- **{render_inline(item.label)}:** {render_inline(item.text)}" for item in items
            )
        case doc.Table(column_titles, rows):
            body_rows = (
                _render_row((render_inline(row.label), *map(escape_text, row.cells)))
                for row in rows
            )
            return "\n".join(
                [
                    _render_row(column_titles),
                    _render_row([":--", *["--:"] * (len(column_titles) - 1)]),
                    *body_rows,
                ]
            )
        case doc.Figure():
            return ""


def _render_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
