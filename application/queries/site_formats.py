"""The formats of a site: how each names, renders, seals and stores its pages."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from rollbook.application.queries.page_cache import split_seal
from rollbook.projections.recap.document import Document, Page, get_document_title
from rollbook.projections.recap.formats import html
from rollbook.projections.recap.formats.site_links import SiteLinks
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.site.notes import NoteRenderer

SEALS_FILE_NAME = ".rollbook-seals"

type FileReader = Callable[[str], bytes]
"""Returns the content of a file from an earlier run, or empty bytes."""


class HtmlFormat:
    """Each page ends with its own seal."""

    def __init__(self, read_file: FileReader, campaign_name: str, generator_mark: str) -> None:
        self._read_file, self._campaign, self._mark = read_file, campaign_name, generator_mark

    def get_file_name(self, page: Page) -> str:
        return page.file_name

    def render_page(
        self, page: Page, document: Document, links: SiteLinks, fight: Timeline | None = None
    ) -> str:
        get_timeline = (lambda _: fight) if fight else None
        site = html.SiteContext(self._mark, page, links)
        title = get_document_title(document)
        return html.render(document, title, self._campaign, get_timeline, site)

    def read_sealed_page(self, page: Page) -> bytes:
        return self._read_file(page.file_name)

    def iter_files(self, pages: Iterator[tuple[Page, bytes]]) -> Iterator[tuple[str, bytes]]:
        return ((page.file_name, content) for page, content in pages)


class MarkdownFormat:
    """An editor would show a comment at the end of a note, so the seals are in one hidden file."""

    def __init__(self, read_file: FileReader, renderer: NoteRenderer) -> None:
        self._read_file, self._renderer = read_file, renderer
        self._seals_header = renderer.render_front_matter(SEALS_FILE_NAME).encode()
        self._old_seals: dict[str, str] = {}
        with suppress(msgspec.MsgspecError, UnicodeDecodeError):
            body = read_file(SEALS_FILE_NAME).removeprefix(self._seals_header)
            self._old_seals = msgspec.json.decode(body, type=dict[str, str])

    def get_file_name(self, page: Page) -> str:
        return f"{self._renderer.get_note_name(page)}.md"

    def render_page(
        self, page: Page, document: Document, links: SiteLinks, fight: Timeline | None = None
    ) -> str:
        return self._renderer.render_note(page, document, links)

    def read_sealed_page(self, page: Page) -> bytes:
        name = self.get_file_name(page)
        return self._read_file(name) + self._old_seals.get(name, "").encode()

    def iter_files(self, pages: Iterator[tuple[Page, bytes]]) -> Iterator[tuple[str, bytes]]:
        seals = {}
        for page, content in pages:
            name, (note, seal) = self.get_file_name(page), split_seal(content)
            seals[name] = seal.decode()
            yield name, note
        yield SEALS_FILE_NAME, self._seals_header + msgspec.json.encode(seals, order="sorted")
