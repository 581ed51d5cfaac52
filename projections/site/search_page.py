"""The site's search page. It embeds its index, so it works from a `file:` URL with no network."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rollbook.projections import pages
from rollbook.projections.pages.bundle import bundle_script
from rollbook.projections.recap.document import Item, Page, UserText, to_plain_text
from rollbook.projections.site.cast import Cast
from rollbook.projections.site.digest import EveningDigest
from rollbook.projections.site.timeline_page import format_thread_title
from rollbook.projections.threads import Thread


class _IndexedPage(NamedTuple):
    url: str
    title: str
    texts: list[str]


def render_search_page(
    campaign_name: str,
    generator_mark: str,
    cast: Cast,
    threads: Sequence[Thread],
    fights: Sequence[Item],
    evenings: Sequence[EveningDigest],
) -> str:
    """Render the page. `fights` are items whose label links to the fight's page."""
    thread_texts = [
        " — ".join(filter(None, (to_plain_text(format_thread_title(thread)), thread.outcome)))
        for thread in threads
    ]
    index = [
        *(_index_page(entry.link, [_describe_player(entry.sheet.player)]) for entry in cast),
        _IndexedPage(Page("timeline").file_name, "Threads", thread_texts),
        *(
            _index_page(link, [to_plain_text(fight.text)])
            for fight in fights
            for link in fight.label
            if isinstance(link, UserText)
        ),
        *(_index_page(evening.link, _iter_texts(evening)) for evening in evenings),
    ]
    page = pages.render_template(
        "site/templates/search.html",
        campaign=campaign_name,
        mark=generator_mark,
        here=Page("search"),
        index=index,
        script=bundle_script("site/templates/search.js"),
    )
    return f"{page}\n"


def _describe_player(player: str) -> str:
    return f"Played by {player}" if player else ""


def _index_page(link: UserText, texts: Iterable[str]) -> _IndexedPage:
    assert link.page
    return _IndexedPage(link.page.file_name, link.text, list(dict.fromkeys(filter(None, texts))))


def _iter_texts(evening: EveningDigest) -> Iterator[str]:
    for text, speaker, _ in evening.utterances:
        yield f"{speaker}: {text}" if speaker else text
    yield from evening.paragraphs
    for _, item in evening.milestones:
        yield f"{item.label[0].text}: {to_plain_text(item.to_item().text)}"
