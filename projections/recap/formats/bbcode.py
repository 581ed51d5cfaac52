"""Renders a document as BBCode, using only the tags that every forum supports.

Forums have no common escape syntax, so square brackets in text are replaced with full-width ones.
"""

from rollbook.projections.recap import document as doc
from rollbook.projections.recap.formats.spans import disable_mentions, render_spans
from rollbook.projections.text.english import sanitize_text

_FULL_WIDTH_BRACKETS = str.maketrans("[]", "［］")


def render(document: doc.Document) -> str:
    return "\n\n".join(filter(None, map(_render_block, document))) + "\n"


def _render_block(block: doc.Block) -> str:
    match block:
        case doc.Heading(level, text, subtitle):
            title = (
                f"[b][u]{_render_inline(text)}[/u][/b]"
                if level == 1
                else f"[b]{_render_inline(text)}[/b]"
            )
            return f"{title}\n[i]{_render_inline(subtitle)}[/i]" if subtitle else title
        case doc.Paragraph(text):
            return _render_inline(text)
        case doc.Quote(lines, label):
            prefix = f"[b]{_render_inline(label)}:[/b] " if label else ""
            body = "\n".join(_escape_text(sanitize_text(quote_line)) for quote_line in lines)
            return f"[quote]{prefix}{body}[/quote]"
        case doc.ItemList(items):
            rows = (
                f"[*][b]{_render_inline(item.label)}:[/b] {_render_inline(item.text)}"
                for item in items
            )
            return "\n".join(["[list]", *rows, "[/list]"])
        case doc.Table():
            return _render_block(block.as_item_list)
        case doc.Figure():
            return ""


def _render_inline(text: doc.Text) -> str:
    return render_spans(text, _escape_text)


def _escape_text(text: str) -> str:
    """Replace square brackets, and the `@` of a mention, with full-width characters.

    A zero-width space does not suffice to disable a mention, because some forums remove it.
    """
    return (
        disable_mentions(text)
        .replace("@\N{ZERO WIDTH SPACE}", "＠")
        .translate(_FULL_WIDTH_BRACKETS)
    )
