"""Renders a document as plain text, wrapped for a terminal or an email."""

import textwrap

from rollbook.projections.board import align_columns
from rollbook.projections.recap import document as doc
from rollbook.projections.recap.formats.spans import disable_mentions, render_spans
from rollbook.projections.text.english import sanitize_text

LINE_WIDTH = 78


def render(document: doc.Document) -> str:
    return "\n\n".join("\n".join(lines) for lines in map(_render_block, document) if lines) + "\n"


def _render_block(block: doc.Block) -> list[str]:
    match block:
        case doc.Heading(level, text, subtitle):
            title = _wrap_text(_render_inline(text))
            underline = "=-."[level - 1] * min(LINE_WIDTH, max(map(len, title)))
            return [*title, underline, *_wrap_text(_render_inline(subtitle))]
        case doc.Paragraph(text):
            return _wrap_text(_render_inline(text))
        case doc.Quote(lines, label):
            quote_lines = [disable_mentions(sanitize_text(quote_line)) for quote_line in lines]
            if label:
                quote_lines.insert(0, f"{_render_inline(label)}:")
            return [
                row
                for quote_line in quote_lines
                for row in _wrap_text(quote_line, "  | ", "  | ") or ["  |"]
            ]
        case doc.ItemList(items):
            item_lines = (
                f"{_render_inline(item.label)}: {_render_inline(item.text)}" for item in items
            )
            return [row for item_line in item_lines for row in _wrap_text(item_line, "- ", "  ")]
        case doc.Table(column_titles, rows):
            return align_columns(
                [
                    ("", *column_titles),
                    *(("", _render_inline(row.label), *row.cells) for row in rows),
                ]
            )
        case doc.Figure():
            return []


def _render_inline(text: doc.Text) -> str:
    return render_spans(text, disable_mentions)


def _wrap_text(text: str, initial_indent: str = "", subsequent_indent: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        LINE_WIDTH,
        initial_indent=initial_indent,
        subsequent_indent=subsequent_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
