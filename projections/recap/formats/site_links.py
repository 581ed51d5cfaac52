"""Resolves character names and event numbers to URLs within a site."""

from bisect import bisect_right
from collections.abc import Container, Mapping, Sequence

from msgspec import Struct

from rollbook.projections.recap.document import Citation, Page, Span, UserText


class SiteLinks(Struct, frozen=True):
    """The link targets of a site. `character_ids` are the characters whose pages may be linked to.

    `session_ranges` and `fight_ranges` hold the first and last event number of each session,
    from session 1, and of each played fight. `fight_numbers` has the number of each such fight.
    `shared_pages` maps the id of a nameless NPC to the number of their group's page.
    """

    character_ids: Container[int]
    session_ranges: Sequence[tuple[int, int]] = ()
    fight_ranges: Sequence[tuple[int, int]] = ()
    fight_numbers: Sequence[int] = ()
    shared_pages: Mapping[int, int] = {}

    def get_url(self, current_page: Page, span: Span) -> str:
        """Return the URL of `span`, or "" if it has no target or its target is `current_page`."""
        if isinstance(span, Citation):
            return self._get_event_url(current_page, span.n)
        page = self.find_page(span)
        return page.file_name if page and page != current_page else ""

    def find_page(self, span: Span) -> Page | None:
        """Return the page that `span` names, if the site has one."""
        page = span.page if isinstance(span, UserText) else None
        if page is None or page.kind != "character":
            return page
        if page.number not in self.character_ids:
            return None
        return Page("character", self.shared_pages.get(page.number, page.number))

    def _get_event_url(self, current_page: Page, n: int) -> str:
        """Return the URL of event `n` in a fight's replay, or else that of its session's recap."""
        if range_number := _find_range_number(self.fight_ranges, n):
            return get_fight_event_url(current_page, self.fight_numbers[range_number - 1], n)
        session_page = Page("session", _find_range_number(self.session_ranges, n))
        return (
            session_page.file_name if session_page.number and session_page != current_page else ""
        )


def get_fight_event_url(current_page: Page, fight_number: int, n: int) -> str:
    fight_page = Page("fight", fight_number)
    return f"#{n}" if fight_page == current_page else f"{fight_page.file_name}#{n}"


def _find_range_number(event_ranges: Sequence[tuple[int, int]], n: int) -> int:
    """Return the 1-based number of the range that contains event `n`, or 0 if none does."""
    number = bisect_right(event_ranges, n, key=lambda event_range: event_range[0])
    return number if number and n <= event_ranges[number - 1][1] else 0
