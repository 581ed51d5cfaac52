"""The read-only routes for every seat. All seats but the GM's receive the players' view."""

from itertools import batched
from typing import Any

from starlette.responses import Response, StreamingResponse

from rollbook.application.queries import table
from rollbook.domain.core.errors import Refused
from rollbook.ledger.lookups.imported import iter_effective_steps
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.projections.exports.rolls_csv import iter_csv_chunks
from rollbook.web.context import RequestContext, parse_whole_number

Json = dict[str, Any]

MAX_RECEIPTS_PER_REQUEST = 200


def get_room(context: RequestContext) -> Json:
    return context.query(table.get_overview) | {
        "present": context.present_seats,
        "origin": context.shared_origin,
    }


def get_latest_ruling(context: RequestContext) -> Json:
    return {"ruling": context.query(table.find_latest_ruling)}


def list_events(context: RequestContext) -> Json:
    after = context.get_int_parameter("after")
    limit = context.get_int_parameter("limit", table.PAGE_SIZE)
    return {"events": context.query(table.list_feed_entries, after, limit)}


def get_board(context: RequestContext) -> Json:
    return context.query(table.get_board)


def get_character(context: RequestContext) -> Json:
    return context.query(table.get_character, context.get_int_parameter("n"))


def get_audit(context: RequestContext) -> Json:
    return context.query(table.get_audit, context.get_int_parameter("n"))


def list_receipts(context: RequestContext) -> Json:
    """Return the receipts of the events in the query parameter `n`.

    The caller compares them with the receipts that it has stored.
    """
    raw_numbers = context.request.query_params.get("n", "").split(",")
    if len(raw_numbers) > MAX_RECEIPTS_PER_REQUEST:
        raise Refused(
            f"Ask for at most {MAX_RECEIPTS_PER_REQUEST} receipts at a time.", code="limit"
        )
    head = context.ledger.get_head()
    event_numbers = [parse_whole_number(raw_number, "n") for raw_number in raw_numbers]
    return {
        "receipts": [str(context.ledger.get_receipt(n)) for n in event_numbers if 1 <= n <= head]
    }


def download_export(context: RequestContext) -> Response:
    ledger, includes_secrets = context.ledger, context.includes_secrets
    if context.get_text_parameter("format") == "csv":
        lines = iter(
            iter_csv_chunks(
                iter_effective_steps(ledger, 1, ledger.get_head(), for_players=not includes_secrets)
            )
        )
        file_name, media_type = "rolls.csv", "text/csv"
    else:
        lines = iter_export_lines(
            ledger, is_gm=includes_secrets, after=context.get_int_parameter("after")
        )
        file_name, media_type = "campaign.jsonl", "application/jsonl"
    chunks = map(b"".join, batched(lines, 1_000, strict=False))
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(chunks, media_type=media_type, headers=headers)
