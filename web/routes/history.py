"""The routes that read much of the record: lists, searches, what-ifs and stand-alone pages.

Each route has a `_render_*` function, which `QueryWorker` runs in another process.
"""

from collections.abc import Hashable

from msgspec.structs import asdict
from starlette.responses import Response

from rollbook.application.commands.json_text import encode_json
from rollbook.application.games import get_view
from rollbook.application.queries.audit import build_causality, parse_what_if_faces, run_what_if
from rollbook.application.queries.fairness import (
    FairnessQuery,
    build_fairness_report,
    render_fairness_html,
)
from rollbook.application.queries.feed import build_entries
from rollbook.application.queries.lists import (
    list_fight_entries,
    list_session_entries,
    list_sittings,
)
from rollbook.application.queries.recaps import RecapBuilder, render_session_recap
from rollbook.application.queries.replay import build_fight_timeline, render_replay_page
from rollbook.application.queries.search import SearchCriteria, search_backwards
from rollbook.domain.core import names
from rollbook.ledger.lookups.imported import iter_effective_events, list_imports
from rollbook.ledger.record import Record
from rollbook.projections.lists import build_sittings_json, format_sides
from rollbook.projections.recap.formats.discord import render_messages
from rollbook.projections.what_if.render import (
    build_what_if_json,
    format_what_if,
    iter_what_if_outline,
)
from rollbook.web.context import RequestContext
from rollbook.web.page_policy import build_page_response
from rollbook.web.query_worker import QueryFunction

_RECAP_FORMATS = ("html", "markdown", "discord", "discord-messages", "bbcode", "text", "brief")


async def list_fights_and_sessions(context: RequestContext) -> Response:
    return await _run_json_query(context, _render_fights_and_sessions)


async def get_sittings(context: RequestContext) -> Response:
    return await _run_json_query(context, _render_sittings)


async def list_passages(context: RequestContext) -> Response:
    session, sitting = (context.get_int_parameter(name) or None for name in ("session", "sitting"))
    return await _run_json_query(context, _render_passages, session, sitting)


async def search_events(context: RequestContext) -> Response:
    criteria = SearchCriteria(
        context.get_text_parameter("text"),
        context.get_int_set_parameter("who"),
        context.get_int_set_parameter("against"),
        context.get_int_parameter("fight"),
        bool(context.get_int_parameter("rolls")),
    )
    return await _run_json_query(
        context,
        _render_search_results,
        criteria,
        context.get_int_parameter("before"),
        context.seat.is_gm,
    )


async def get_what_if(context: RequestContext) -> Response:
    return await _run_json_query(
        context,
        _render_what_if,
        context.get_int_parameter("n"),
        context.get_text_parameter("faces"),
        context.seat.is_gm,
    )


async def get_replay_page(context: RequestContext) -> Response:
    return _build_page_response(
        context,
        await _run_query(
            context, _render_replay_page, context.get_int_parameter("n"), context.includes_secrets
        ),
    )


async def get_recap(context: RequestContext) -> Response:
    output_format = names.resolve_exact_name(
        context.get_text_parameter("format") or "html", _RECAP_FORMATS, "format"
    )
    content = await _run_query(
        context,
        _render_recap,
        context.get_int_parameter("n"),
        output_format,
        context.includes_secrets,
    )
    return (
        _build_page_response(context, content)
        if output_format == "html"
        else Response(content, media_type="text/plain")
    )


async def get_sitting_page(context: RequestContext) -> Response:
    return _build_page_response(
        context,
        await _run_query(
            context, _render_sitting_page, context.get_int_parameter("n"), context.includes_secrets
        ),
    )


async def get_fairness_page(context: RequestContext) -> Response:
    group_by = names.resolve_exact_name(
        context.get_text_parameter("by") or "character", ("character", "player"), "way to group"
    )
    return _build_page_response(
        context,
        await _run_query(
            context, _render_fairness_page, group_by == "player", context.includes_secrets
        ),
    )


def _build_page_response(context: RequestContext, html: bytes) -> Response:
    """Return `html`, with the address at which every seat can open the players' view of it.

    A browser opens a page by POST. A page fetched by GET may be saved, so it names no address.
    """
    if context.request.method == "GET":
        return build_page_response(html)
    url = context.request.url.remove_query_params("gm")
    return build_page_response(html, f"{context.shared_origin}{url.replace(scheme='', netloc='')}")


async def _run_query(context: RequestContext, query: QueryFunction, *arguments: Hashable) -> bytes:
    return await context.room.query_worker.run_query(context.seat, query, *arguments)


async def _run_json_query(
    context: RequestContext, query: QueryFunction, *arguments: Hashable
) -> Response:
    return Response(await _run_query(context, query, *arguments), media_type="application/json")


def _render_fights_and_sessions(record: Record) -> bytes:
    fights = [
        asdict(fight) | {"sides_text": format_sides(fight.sides)}
        for fight in list_fight_entries(record)
    ]
    sessions, has_imports = list_session_entries(record), bool(list_imports(record))
    return encode_json({"fights": fights, "sessions": sessions, "has_imports": has_imports})


def _render_sittings(record: Record) -> bytes:
    return encode_json({"sittings": build_sittings_json(list_sittings(record))})


def _render_passages(record: Record, session: int | None, sitting: int | None) -> bytes:
    entries = RecapBuilder(record, gm=False).list_passage_entries(session, sitting)
    return encode_json({"passages": entries})


def _render_search_results(
    record: Record, criteria: SearchCriteria, before: int, gm: bool
) -> bytes:
    steps, next_before = search_backwards(
        record, criteria, before or record.get_head() + 1, players=not gm
    )
    return encode_json(
        {"events": build_entries(record, steps, for_players=not gm), "before": next_before}
    )


def _render_what_if(record: Record, event_number: int, faces: str, gm: bool) -> bytes:
    view, causality = get_view(record), build_causality(record, event_number, players=not gm)
    result = run_what_if(
        record, causality.subject, parse_what_if_faces(causality, faces), players=not gm
    )
    text = {
        "lines": list(format_what_if(view, result)),
        "outline": list(iter_what_if_outline(view, result)),
    }
    return encode_json(build_what_if_json(view, result) | text)


def _render_replay_page(record: Record, fight_number: int, gm: bool) -> bytes:
    return render_replay_page(
        record, build_fight_timeline(record, fight_number, gm=gm), gm=gm
    ).encode()


def _render_recap(record: Record, session_number: int, output_format: str, gm: bool) -> bytes:
    if output_format == "discord-messages":
        document = RecapBuilder(record, gm=gm).build_session_recap(session_number)
        return encode_json(render_messages(document))
    if output_format == "brief":
        recaps = RecapBuilder(record, gm=gm)
        document, title, _ = recaps.build_brief_recap(range(session_number, session_number + 1))
        return recaps.render_document(document, title, "discord").encode()
    return render_session_recap(record, session_number, output_format, gm=gm).encode()


def _render_sitting_page(record: Record, sitting_number: int, gm: bool) -> bytes:
    recaps = RecapBuilder(record, gm=gm)
    document, title, _ = recaps.build_selected_recap(None, sitting_number)
    return recaps.render_page(document, title).encode()


def _render_fairness_page(record: Record, by_player: bool, gm: bool) -> bytes:
    query = FairnessQuery(by_player=by_player, gm=gm)
    report = build_fairness_report(record, query, lambda: iter_effective_events(record))
    return render_fairness_html(record, query, report).encode()
