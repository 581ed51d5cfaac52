"""The site's timeline: each evening's scenes, fights, threads, newcomers and deaths."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rollbook.projections.recap.document import (
    Block,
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
from rollbook.projections.recap.phrases import fill_template, format_long_date, format_series
from rollbook.projections.site.cast import Cast
from rollbook.projections.site.digest import EveningDigest
from rollbook.projections.threads import Thread


def build_timeline_page(
    home_link: UserText,
    cast: Cast,
    evenings: Sequence[EveningDigest],
    threads: Sequence[Thread],
    session_ends: Sequence[int],
) -> Document:
    """Build the timeline of `evenings`. `session_ends` has each session's last event number."""
    thread_items = defaultdict[Page, list[tuple[int, Item]]](list)
    for n, item in _iter_thread_items(threads):
        thread_items[Page("session", bisect_left(session_ends, n) + 1)].append((n, item))
    blocks: list[Block] = []
    seen_pages: set[Page] = set()
    for evening in evenings:
        items = list(_iter_newcomer_items(cast, evening, seen_pages))
        milestones = [(n, stored.to_item()) for n, stored in evening.milestones]
        milestones += thread_items[evening.page]
        items += (item for _, item in sorted(milestones, key=lambda milestone: milestone[0]))
        blocks.append(Heading(2, (evening.link,), (format_long_date(evening.start),)))
        if items:
            blocks.append(ItemList(tuple(items)))
    latest_items = thread_items[Page("session", len(session_ends) + 1)]
    blocks += build_section(
        "Since the last session" if evenings else "Before play",
        ItemList(tuple(item for _, item in latest_items)),
    )
    return (
        Heading(1, ("Timeline",), (home_link,)),
        *(blocks or [Paragraph(("Nothing has happened yet.",))]),
    )


def format_thread_title(thread: Thread) -> Text:
    return fill_template("{} (GM only)" if thread.secret else "{}", UserText(thread.title))


def _iter_thread_items(threads: Sequence[Thread]) -> Iterator[tuple[int, Item]]:
    for thread in threads:
        title = format_thread_title(thread)
        yield thread.n, Item(("Thread opened",), title)
        if thread.closed:
            outcome = fill_template(" — {}", UserText(thread.outcome)) if thread.outcome else ()
            yield thread.closed, Item(("Thread closed",), (*title, *outcome))


def _iter_newcomer_items(
    cast: Cast, evening: EveningDigest, seen_pages: set[Page]
) -> Iterator[Item]:
    """Yield an item for the named characters who first take part in `evening`, and record them."""
    entries = (cast.entries_by_id[character_id] for character_id in evening.entries)
    newcomers = [entry for entry in entries if entry.page not in seen_pages]
    seen_pages.update(entry.page for entry in newcomers)
    if names := [(entry.link,) for entry in newcomers if not entry.group_name]:
        yield Item(("First seen",), format_series(names, max_items=20))
