"""The format-independent document model of a recap. It contains no markup."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rollbook.projections.recap.chart import Chart

Role = Literal["hero", "named", "nameless"]
"""A player character is a `hero`. An NPC is `nameless` if numbered (`Cultist 2`), else `named`."""

type PageKind = Literal[
    "index",
    "timeline",
    "party",
    "dice",
    "dice-by-player",
    "search",
    "verify",
    "session",
    "sitting",
    "fight",
    "character",
]


class Page(Struct, frozen=True):
    """A page of the site. In any other output, a link to one is shown as plain text."""

    kind: PageKind
    number: int = 0

    @property
    def file_name(self) -> str:
        return f"{self.kind}-{self.number}.html" if self.number else f"{self.kind}.html"


class UserText(Struct, frozen=True):
    """Text that may come from a user, such as a name or a reason. If `page` is set, it is a link.

    If the text is a character's name, `role` is that character's role.
    """

    text: str
    page: Page | None = None
    role: Role = "hero"

    @property
    def character_id(self) -> int:
        """The id of the character that the text names, or 0."""
        return self.page.number if self.page and self.page.kind == "character" else 0

    @property
    def group_name(self) -> str:
        """The name of a nameless NPC without its number (`Cultist`), or "" for any other text."""
        return self.text.rpartition(" ")[0] if self.role == "nameless" else ""


class Citation(Struct, frozen=True):
    """A reference to event `n`, shown as `#n`."""

    n: int

    @property
    def text(self) -> str:
        return f"#{self.n}"


class Code(Struct, frozen=True):
    """Program-generated text that must be copied exactly, such as a receipt or a command."""

    text: str


Span = str | UserText | Citation | Code
Text = tuple[Span, ...]


class Heading(Struct, frozen=True):
    """A heading. Level 1 is the title. `subtitle` is shown below it, and may give the time."""

    level: int
    text: Text
    subtitle: Text = ()


class Paragraph(Struct, frozen=True):
    text: Text


class Quote(Struct, frozen=True):
    """A post or a note, line by line as typed. `label` gives its author, secrecy and stars."""

    lines: tuple[str, ...]
    label: Text = ()


class Item(Struct, frozen=True):
    label: Text
    text: Text


class ItemList(Struct, frozen=True):
    """A list of labelled items. If `featured` is true, HTML shows each item as a card."""

    items: tuple[Item, ...]
    featured: bool = False


class Row(Struct, frozen=True):
    """A table row. `description` is the row as prose, for formats without tables.

    `bar` is the value of the row's bar chart, from -1 to 1.
    """

    label: Text
    cells: tuple[str, ...]
    description: str
    bar: float | None = None


class Table(Struct, frozen=True):
    column_titles: tuple[str, ...]
    rows: tuple[Row, ...]

    @property
    def as_item_list(self) -> ItemList:
        return ItemList(tuple(Item(row.label, (row.description,)) for row in self.rows))


class Figure(Struct, frozen=True):
    """A placeholder for a fight's chart and replay, events `first` to `last`.

    Only HTML shows it. An imported fight has no such range, and lists its `imported_events`.
    """

    fight: int
    first: int
    last: int
    chart: Chart | None
    imported_events: frozenset[int] = frozenset()

    def __contains__(self, n: int) -> bool:
        return self.first <= n <= self.last or n in self.imported_events


Block = Heading | Paragraph | Quote | ItemList | Table | Figure
Document = tuple[Block, ...]


def to_plain_text(text: Text) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in text)


def get_document_title(document: Document) -> str:
    return next(to_plain_text(block.text) for block in document if isinstance(block, Heading))


def build_section(title: str, *blocks: Block | None, level: int = 2) -> Iterator[Block]:
    """Yield a heading and the non-empty `blocks`, or nothing if all of them are empty."""
    if non_empty_blocks := [block for block in blocks if block and not _is_empty(block)]:
        yield Heading(level, (title,))
        yield from non_empty_blocks


def _is_empty(block: Block) -> bool:
    match block:
        case ItemList(items=()) | Table(rows=()) | Paragraph(text=()):
            return True
    return False
