"""A recap or a replay as Discord messages with attachments, for a webhook and for the bot."""

from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct

from rollbook.application.games import get_view
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.application.queries.replay import build_fight_timeline, render_replay_page
from rollbook.ledger.record import Record
from rollbook.projections.recap.document import Document, Figure, Page, UserText
from rollbook.projections.recap.formats.discord import render_messages
from rollbook.projections.recap.formats.png import render_chart
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.site.fight_pages import FightPages


class ChatMessage(Struct, frozen=True):
    """`content` is Discord's Markdown, and `files` are the attachments by file name."""

    content: str
    files: dict[str, bytes] = {}


def build_recap_messages(
    record: Record, recaps: RecapBuilder, document: Document, title: str
) -> list[ChatMessage]:
    """Return the messages of the recap `document`. The last has the recap attached as a page."""

    def render_replay(figure: Figure) -> str:
        return render_replay_page(record, recaps.build_figure_timeline(figure), gm=recaps.gm)

    *messages, last = _split_at_figures(document, render_replay)
    page = recaps.render_page(document, title).encode()
    return [*messages, ChatMessage(last.content, last.files | {"recap.html": page})]


def build_replay_messages(record: Record, number: int | None, *, gm: bool) -> list[ChatMessage]:
    """Return the messages of fight `number`, or of the latest fight if it is None."""
    fight = build_fight_timeline(record, number, gm=gm)
    document = _build_fight_document(record, fight, gm=gm)
    return _split_at_figures(document, lambda _: render_replay_page(record, fight, gm=gm))


def _build_fight_document(record: Record, fight: Timeline, *, gm: bool) -> Document:
    """Return the story of `fight` as the site tells it, with later rulings and the GM's edits."""
    recaps, steps = RecapBuilder(record, gm=gm), list(fight.steps.values())
    campaign = UserText(record.state.record.name, Page("index"))
    pages = FightPages(get_view(record), campaign, (), gm=gm)
    if fight.view.is_imported:
        later_steps, edits = recaps.list_later_steps(steps), recaps.edits.list_imported_edits(steps)
        return pages.build_imported_fight_page_and_item(fight, None, later_steps, edits)[0]
    first, last = steps[0].event.n, steps[-1].event.n
    changes = recaps.compute_retroactive_changes(first, last)
    edits = recaps.edits.list_played_edits(first, last)
    return pages.build_fight_page_and_item(fight, changes, edits)[0]


def _split_at_figures(
    document: Document, render_replay: Callable[[Figure], str]
) -> list[ChatMessage]:
    """Return `document` as messages. The one before each figure has its chart and its replay."""
    messages: list[ChatMessage] = []
    ends = [index + 1 for index, block in enumerate(document) if isinstance(block, Figure)]
    for start, end in pairwise(dict.fromkeys([0, *ends, len(document)])):
        texts, files = render_messages(document[start:end]) or [""], {}
        if isinstance(figure := document[end - 1], Figure):
            files = {"chart.png": render_chart(figure.chart)} if figure.chart else {}
            files["replay.html"] = render_replay(figure).encode()
        messages += [*map(ChatMessage, texts[:-1]), ChatMessage(texts[-1], files)]
    return messages
