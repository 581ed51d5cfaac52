"""Renders a document as one printable, self-contained HTML page. Jinja escapes all text."""

from collections.abc import Callable
from functools import partial

from markupsafe import Markup
from msgspec import Struct

from rollbook.projections import pages
from rollbook.projections.pages import get_side_colour
from rollbook.projections.recap import document as doc
from rollbook.projections.recap.chart import CHART_WIDTH
from rollbook.projections.recap.formats.site_links import SiteLinks, get_fight_event_url
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.page import render_replay_assets, render_replay_viewer

TimelineLoader = Callable[[doc.Figure], Timeline]
"""Loads the timeline of a figure's fight on demand, so that only one is in memory at a time."""


class SiteContext(Struct, frozen=True):
    """The context of a page in a site.

    `generator_mark` identifies the site in each of its pages. `links` resolves link targets.
    """

    generator_mark: str
    current_page: doc.Page
    links: SiteLinks


def render(
    document: doc.Document,
    title: str,
    campaign_name: str,
    load_timeline: TimelineLoader | None,
    site: SiteContext | None = None,
) -> str:
    """Render `document` as a page.

    With `load_timeline`, each figure embeds its replay. Otherwise it links to its fight's page.
    """
    current_page = site.current_page if site else None
    figures = [block for block in document if isinstance(block, doc.Figure)]
    get_url = (
        partial(_get_site_url, site, figures) if site else partial(_get_standalone_url, figures)
    )
    page = pages.render_template(
        "recap/templates/page.html",
        document=document,
        title=" · ".join(dict.fromkeys((title, campaign_name))),
        mark=site.generator_mark if site else "",
        here=current_page,
        kind=lambda value: type(value).__name__,
        links=partial(_list_link_urls, get_url),
        figure=partial(_render_figure, load_timeline, current_page),
        assets=render_replay_assets() if load_timeline and figures else "",
    )
    return f"{page}\n"


def _list_link_urls(get_url: Callable[[doc.Span], str], text: doc.Text) -> list[str]:
    """Return the URL of each span in `text`, or "" for none.

    A repeated name is linked only once.
    """
    urls: list[str] = []
    for span in text:
        url = get_url(span)
        urls.append("" if url and isinstance(span, doc.UserText) and url in urls else url)
    return urls


def _get_site_url(site: SiteContext, figures: list[doc.Figure], span: doc.Span) -> str:
    """Return the URL of `span` in `site`. An imported event's fight is looked up in `figures`."""
    if isinstance(span, doc.Citation):
        for figure in figures:
            if span.n in figure.imported_events:
                return get_fight_event_url(site.current_page, figure.fight, span.n)
    return site.links.get_url(site.current_page, span)


def _get_standalone_url(figures: list[doc.Figure], span: doc.Span) -> str:
    """Return the URL of `span` in a standalone page, or "" if it has none.

    Only the citation of an event in one of the page's `figures` has a URL.
    """
    if isinstance(span, doc.Citation) and any(span.n in figure for figure in figures):
        return f"#{span.n}"
    return ""


def _render_figure(
    load_timeline: TimelineLoader | None,
    current_page: doc.Page | None,
    figure: doc.Figure,
) -> Markup:
    page, viewer = doc.Page("fight", figure.fight), ""
    if load_timeline:
        fight = load_timeline(figure)
        viewer = render_replay_viewer(fight.view, fight, is_standalone=current_page == page)
    chart_context = {"chart": figure.chart, "width": CHART_WIDTH, "colour": get_side_colour}
    return pages.render_template(
        "recap/templates/figure.html", viewer=viewer, page=page, here=current_page, **chart_context
    )
