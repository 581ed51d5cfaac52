"""The route that sends a subscription as server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from functools import lru_cache

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.responses import Response

from rollbook.application.commands.json_text import encode_json
from rollbook.application.subscriptions.updates import Presence, Update
from rollbook.web.context import RequestContext, parse_whole_number

_PING_INTERVAL_SECONDS = 10
_SEND_TIMEOUT_SECONDS = 30


async def open_event_stream(context: RequestContext) -> Response:
    after = None
    if last_event_id := context.request.headers.get("last-event-id"):
        after = parse_whole_number(last_event_id, "Last-Event-ID")
    elif context.get_text_parameter("after"):
        after = context.get_int_parameter("after")
    messages = await context.service.subscribe(context.user, after, context.caller.token_digest)
    return EventSourceResponse(
        _encode_messages(messages),
        ping=_PING_INTERVAL_SECONDS,
        sep="\n",
        send_timeout=_SEND_TIMEOUT_SECONDS,
    )


async def _encode_messages(messages: AsyncGenerator[Update | Presence]) -> AsyncIterator[bytes]:
    async with aclosing(messages):
        async for message in messages:
            if isinstance(message, Update):
                yield _encode_update(message)
            else:
                yield _encode_event("presence", message)


@lru_cache(maxsize=8)
def _encode_update(update: Update) -> bytes:
    """Encode `update` once for all the listeners that share it."""
    return _encode_event("update", update, str(update.n))


def _encode_event(event_type: str, data: object, event_id: str | None = None) -> bytes:
    text = encode_json(data).decode()
    return ServerSentEvent(text, event=event_type, id=event_id, sep="\n").encode()
