"""Renders a site's pages as linked Markdown notes, as Obsidian reads them."""

import re
import unicodedata
from functools import partial
from urllib.parse import quote

from rollbook.domain.core.limits import strip_invisible
from rollbook.projections.fairness import prose
from rollbook.projections.fairness.report import Report
from rollbook.projections.recap.document import (
    Document,
    Heading,
    Item,
    ItemList,
    Page,
    Paragraph,
    Text,
    UserText,
    build_section,
)
from rollbook.projections.recap.formats import markdown
from rollbook.projections.recap.formats.site_links import SiteLinks
from rollbook.projections.site.cast import Cast

_FIXED_NOTE_NAMES = {
    "index": "Chronicle",
    "timeline": "Timeline",
    "party": "The party",
    "dice": "The dice",
    "dice-by-player": "The dice by player",
}
_MAX_NAME_BYTES = 120
_UNSAFE_IN_NAME_PATTERN = re.compile(r"[^\w '’,&-]|_")
_RESERVED_NAME_PATTERN = re.compile(
    r"(session|sitting|fight) \d+|con|prn|aux|nul|(com|lpt)[\d¹²³]|", re.IGNORECASE
)
"""The names of other notes, the device names of Windows, and the empty name."""
_OBSIDIAN_MARKUP_PATTERN = re.compile(r"(?<=%)%|(?<==)=|\^")
"""The markup that Obsidian adds to CommonMark: comments, highlights and block ids."""


class NoteRenderer:
    """Names and renders notes. Of two characters with one name, the later gets a number."""

    def __init__(self, cast: Cast, generator_mark: str) -> None:
        self._generator_mark = generator_mark
        self._character_note_names: dict[int, str] = {}
        used_keys = {name.casefold() for name in _FIXED_NOTE_NAMES.values()}
        for entry in cast:
            name = _make_safe_name(entry.group_name or entry.sheet.name)
            if name.casefold() in used_keys or _RESERVED_NAME_PATTERN.fullmatch(name):
                name = f"{name or 'Character'} ({entry.page.number})"
            used_keys.add(name.casefold())
            self._character_note_names[entry.page.number] = name

    def get_note_name(self, page: Page) -> str:
        if page.kind == "character":
            return self._character_note_names[page.number]
        return _FIXED_NOTE_NAMES.get(page.kind) or f"{page.kind.capitalize()} {page.number}"

    def render_front_matter(self, file_name: str) -> str:
        """Render the properties by which a later run recognises the file `file_name` as its own."""
        return f'---\ngenerator: {self._generator_mark}\nfile: "{file_name}"\n---\n'

    def render_note(self, page: Page, document: Document, links: SiteLinks) -> str:
        body = markdown.render(document, partial(self._render_inline, page, links))
        front_matter = self.render_front_matter(f"{self.get_note_name(page)}.md")
        return front_matter + _OBSIDIAN_MARKUP_PATTERN.sub(r"\\\g<0>", body)

    def _render_inline(self, current_page: Page, links: SiteLinks, text: Text) -> str:
        """Render `text`. A wikilink's label cannot be escaped, so others are Markdown links."""
        pieces: list[str] = []
        for span in text:
            label, page = markdown.render_plain_inline((span,)), links.find_page(span)
            if page and page != current_page:
                name = self.get_note_name(page)
                label = f"[[{name}]]" if label == name else f"[{label}]({quote(name)}.md)"
                if pieces and pieces[-1].endswith("!"):  # `![` would embed the note.
                    pieces[-1] = pieces[-1][:-1] + "\\!"
            pieces.append(label)
        return "".join(pieces)


def build_dice_note(home_link: UserText, report: Report) -> Document:
    """Build the fairness report's verdicts, without its charts."""
    people = (
        Item(
            (UserText(person.name),),
            (f"{prose.VERDICT_LABELS[person.verdict]}. {prose.summarize_person(person)}",),
        )
        for person in report.people
    )
    return (
        Heading(1, ("Are the dice cursed?",), (home_link,)),
        *(Paragraph((paragraph,)) for paragraph in prose.build_headline(report)),
        *build_section(
            "By player" if report.by_player else "By character", ItemList(tuple(people))
        ),
    )


def _make_safe_name(name: str) -> str:
    """Return `name` with only the characters that every file system and a wikilink accept."""
    visible_name = unicodedata.normalize("NFC", strip_invisible(name))
    safe_name = _UNSAFE_IN_NAME_PATTERN.sub(
        lambda match: match[0] if unicodedata.category(match[0]).startswith("M") else " ",
        visible_name,
    )
    truncated = safe_name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return " ".join(truncated.split()).lstrip("- ")
