"""The GM's routes for saving a Discord webhook and posting to it. None of them returns its URL."""

from typing import Literal

import msgspec
from starlette.concurrency import run_in_threadpool

from rollbook.application.publishing import saved_webhook
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.domain.core.errors import Refused
from rollbook.ledger.record import Record
from rollbook.web.context import RequestContext
lazy from rollbook.application.publishing import messages, webhook

type _Subject = Literal["session", "sitting", "fight"]


class _WebhookRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str


class _PostRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    subject: _Subject
    number: int


def get_webhook_status(context: RequestContext) -> dict[str, bool]:
    return {"saved": saved_webhook.find_webhook_url(context.ledger) is not None}


def save_webhook(context: RequestContext) -> dict[str, bool]:
    saved_webhook.save_webhook_url(context.ledger, context.decode_body(_WebhookRequest).url)
    return get_webhook_status(context)


def delete_webhook(context: RequestContext) -> dict[str, bool]:
    saved_webhook.delete_webhook_url(context.ledger)
    return get_webhook_status(context)


async def post_to_webhook(context: RequestContext) -> dict[str, object]:
    request = context.decode_body(_PostRequest)
    if not (url := await run_in_threadpool(saved_webhook.find_webhook_url, context.ledger)):
        raise Refused("No webhook is saved.", code="not-found")
    encoded = await context.room.query_worker.run_query(
        context.seat, _render_messages, request.subject, request.number
    )
    chat_messages = msgspec.msgpack.decode(encoded, type=list[messages.ChatMessage])
    warnings = await run_in_threadpool(webhook.send_messages, url, chat_messages)
    return {"posted": len(chat_messages), "warnings": warnings}


def _render_messages(record: Record, subject: _Subject, number: int) -> bytes:
    if subject == "fight":
        return msgspec.msgpack.encode(messages.build_replay_messages(record, number, gm=False))
    recaps = RecapBuilder(record, gm=False)
    document, title, _ = (
        recaps.build_selected_recap(None, number)
        if subject == "sitting"
        else recaps.build_selected_recap(range(number, number + 1), None)
    )
    return msgspec.msgpack.encode(messages.build_recap_messages(record, recaps, document, title))
