"""Builds a site's contents page, and the links from each page to its neighbours."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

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
from rollbook.projections.recap.phrases import fill_template, format_series, join_texts, spell_count
from rollbook.projections.recap.session_recap import iter_gm_notice
from rollbook.projections.site.cast import Cast
from rollbook.projections.site.digest import EveningDigest
from rollbook.projections.site.timeline_page import format_thread_title
from rollbook.projections.threads import Thread

HTML_FOOTER = fill_template("In doubt? {}.", UserText("Check an export yourself", Page("verify")))
NOTES_FOOTER = fill_template(
    "See also {}, {}, {} and {}. These notes are replaced whenever they are written again, so keep "
    "your own words in other notes.",
    UserText("Timeline", Page("timeline")),
    UserText("The party", Page("party")),
    UserText("The dice", Page("dice")),
    UserText("The dice by player", Page("dice-by-player")),
)


def build_contents_page(
    home_link: UserText,
    cast: Cast,
    threads: Sequence[Thread],
    fights: Sequence[Item],
    evenings: Sequence[EveningDigest],
    footer: Text,
    *,
    gm: bool,
) -> Document:
    sessions = [evening.line.to_item() for evening in evenings if not evening.is_imported]
    sittings = [evening.line.to_item() for evening in evenings if evening.is_imported]
    counts = [
        (spell_count(len(items), noun),)
        for noun, items in (
            ("session", sessions),
            ("fight", fights),
            ("imported sitting", sittings),
        )
        if items
    ]
    subtitle = (
        fill_template("The chronicle of {}", format_series(counts))
        if counts
        else ("No session yet",)
    )
    open_threads = (
        Paragraph(format_thread_title(thread)) for thread in threads if not thread.closed
    )
    return (
        Heading(1, (home_link,), subtitle),
        *iter_gm_notice(gm),
        *build_section("Open threads", *open_threads),
        *build_section("Characters", ItemList(tuple(_iter_character_items(cast)))),
        *build_section("Sessions", ItemList(tuple(sessions))),
        *build_section("Sittings", ItemList(tuple(sittings))),
        *build_section("Fights", ItemList(tuple(fights))),
        Paragraph(footer),
    )


def _iter_character_items(cast: Cast) -> Iterator[Item]:
    links_by_label: dict[str, list[Text]] = {"The players'": [], "The GM's": [], "Nameless": []}
    for entry in cast:
        npc_label = "Nameless" if entry.group_name else "The GM's"
        links_by_label[npc_label if entry.sheet.npc else "The players'"].append((entry.link,))
    for label, links in links_by_label.items():
        if links:
            yield Item((label,), join_texts(links, ", "))


type Neighbours = tuple[int | None, int | None]
"""The numbers of the previous and the next page of the same kind."""


def find_neighbours(number: int, numbers: Sequence[int]) -> Neighbours:
    """Return the neighbours of `number` in the sorted `numbers`, which may have gaps."""
    index = bisect_left(numbers, number)
    return (
        numbers[index - 1] if index else None,
        numbers[index + 1] if index + 1 < len(numbers) else None,
    )


def build_pagination_links(page: Page, neighbours: Neighbours) -> Document:
    links = [
        (UserText(label.format(page.kind, number), Page(page.kind, number)),)
        for label, number in zip(("← {} {}", "{} {} →"), neighbours, strict=True)
        if number
    ]
    return (Paragraph(join_texts(links, " · ")),) if links else ()
