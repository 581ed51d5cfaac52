"""Rendering a fairness report as one HTML page, which needs no script and works offline."""

from collections.abc import Sequence

from rollbook.projections import pages
from rollbook.projections.fairness import prose
from rollbook.projections.fairness.chart import build_chart
from rollbook.projections.fairness.report import Report


def render_fairness_page(
    campaign_name: str,
    report: Report,
    *,
    scope: Sequence[str] = (),
    generator_tag: str = "",
) -> str:
    """Return `report` as HTML.

    `scope` lists the filters that selected the dice, such as `Session 2`.

    A page that is part of a site has the site's `generator_tag` in a meta element, and the site's
    navigation.
    """
    page = pages.render_template(
        "fairness/page.html",
        campaign=campaign_name,
        report=report,
        scope=scope,
        mark=generator_tag,
        prose=prose,
        chart=build_chart,
    )
    return f"{page}\n"
