"""Text and items in a JSON-serialisable form, for the notes that a page keeps for other pages."""

from typing import Literal, Self

from msgspec import Struct

from rollbook.projections.recap.document import Citation, Code, Item, Page, Span, Text, UserText


class _StoredSpan(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A serialisable `Span`. The kind "ours" is a plain string, and "theirs" is a `UserText`.

    A "cite" has no `text`, only the event number `n`.
    """

    kind: Literal["ours", "theirs", "code", "cite"]
    text: str = ""
    page: Page | None = None
    n: int = 0

    @classmethod
    def from_span(cls, span: Span) -> Self:
        if isinstance(span, str):
            return cls("ours", span)
        if isinstance(span, UserText):
            return cls("theirs", span.text, span.page)
        if isinstance(span, Citation):
            return cls("cite", n=span.n)
        return cls("code", span.text)

    def to_span(self) -> Span:
        match self.kind:
            case "ours":
                return self.text
            case "theirs":
                return UserText(self.text, self.page)
            case "cite":
                return Citation(self.n)
            case "code":
                return Code(self.text)


type StoredText = tuple[_StoredSpan, ...]


class StoredItem(Struct, frozen=True, array_like=True):
    """A serialisable `Item`."""

    label: StoredText
    text: StoredText

    @classmethod
    def from_item(cls, item: Item) -> Self:
        return cls(store_text(item.label), store_text(item.text))

    def to_item(self) -> Item:
        return Item(load_text(self.label), load_text(self.text))


def store_text(text: Text) -> StoredText:
    """Convert `text`, merging adjacent plain strings for smaller digests and faster rendering."""
    spans: list[Span] = []
    for span in text:
        if isinstance(span, str) and spans and isinstance(previous := spans[-1], str):
            spans[-1] = previous + span
        else:
            spans.append(span)
    return tuple(map(_StoredSpan.from_span, spans))


def load_text(stored_spans: StoredText) -> Text:
    return tuple(stored_span.to_span() for stored_span in stored_spans)
