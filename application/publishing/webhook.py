"""Sending messages to a Discord webhook.

No error quotes httpx or the response's text, since either may contain the URL.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

import httpx
import msgspec

from rollbook.application.publishing.messages import ChatMessage
from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.message import Hint
from rollbook.projections.text.english import format_count

_TIMEOUT_SECONDS = 30
_MAX_RETRY_DELAY_SECONDS = 60
_MAX_ATTEMPTS = 5

_FILE_TOO_LARGE_CODES = (40005, 50045)
_FORUM_CHANNEL_CODE = 220001
_UNKNOWN_CHANNEL_CODE = 10003


class WebhookError(RollbookError):
    """Discord refused a message, or could not be reached."""

    code = "rejected"


class _ErrorBody(msgspec.Struct, frozen=True):
    code: int = 0
    retry_after: float | None = None


def send_messages(url: str, messages: Sequence[ChatMessage]) -> list[str]:
    """Send `messages` in order to the validated `url`, and return a warning for each omitted file.

    Only a rate-limited request is repeated, since any other might have been posted.
    """
    warnings = []
    headers = {"User-Agent": f"DiscordBot (rollbook, {version('rollbook')})"}
    # The environment's proxy is for Discord, not for the loopback address.
    with httpx.Client(
        headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=url.startswith("https:")
    ) as client:
        for sent_count, message in enumerate(messages):
            try:
                warnings += _send_message(client, url, message)
            except WebhookError as error:
                if not sent_count:
                    raise
                total = format_count(len(messages), "message")
                raise WebhookError(
                    t"Discord has confirmed only {str(sent_count)} of {total}. {error.content}",
                    Hint("Posting again sends them all, so first delete those in the channel."),
                    code="partly-sent",
                ) from None
    return warnings


def _send_message(client: httpx.Client, url: str, message: ChatMessage) -> list[str]:
    """Send `message`, leaving out its largest file for as long as Discord finds it too large."""
    files, warnings = dict(message.files), []
    while not (response := _post_with_retry(client, url, message.content, files)).is_success:
        is_too_large = response.status_code == 413 or (
            _decode_error(response).code in _FILE_TOO_LARGE_CODES
        )
        if not (is_too_large and files):
            raise _build_error(response)
        name = max(files, key=lambda name: len(files[name]))
        warnings.append(
            f"{name} ({len(files.pop(name)) / 2**20:.1f} MiB) is too large for that Discord "
            "server, so it was left out. Save the page, and share it another way."
        )
    return warnings


def _post_with_retry(
    client: httpx.Client, url: str, content: str, files: dict[str, bytes]
) -> httpx.Response:
    attempt = 1
    while (response := _post_message(client, url, content, files)).status_code == 429:
        delay = _get_retry_delay(response)
        if attempt == _MAX_ATTEMPTS or delay > _MAX_RETRY_DELAY_SECONDS:
            raise WebhookError(
                f"Discord is rate-limiting the webhook. Try again in "
                f"{format_count(math.ceil(delay), 'second')}.",
                code="rate-limited",
            )
        time.sleep(delay)
        attempt += 1
    return response


def _post_message(
    client: httpx.Client, url: str, content: str, files: dict[str, bytes]
) -> httpx.Response:
    payload: dict[str, object] = {
        "content": content or None,
        "allowed_mentions": {"parse": []},
        "attachments": [{"id": index, "filename": name} for index, name in enumerate(files)],
    }
    parts = {f"files[{index}]": file for index, file in enumerate(files.items())}
    # Without `wait`, Discord reports success even for a message that it does not save.
    target = httpx.URL(url).copy_set_param("wait", "true")
    try:
        if not files:
            return client.post(target, json=payload)
        data = {"payload_json": msgspec.json.encode(payload).decode()}
        return client.post(target, data=data, files=parts)
    except httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError:
        raise _build_outage_error("Discord cannot be reached.") from None
    except httpx.RequestError:
        raise _build_outage_error(
            "Discord did not answer, so the last message may or may not have arrived."
        ) from None


def _decode_error(response: httpx.Response) -> _ErrorBody:
    """Return the JSON body of `response`. A gateway in front of Discord may send HTML instead."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(response.content, type=_ErrorBody)
    return _ErrorBody()


def _get_retry_delay(response: httpx.Response) -> float:
    if (delay := _decode_error(response).retry_after) is not None:
        return max(delay, 0)
    header = response.headers.get("Retry-After", "")
    return int(header) if header.isdecimal() else 1


def _build_error(response: httpx.Response) -> WebhookError:
    status, code = response.status_code, _decode_error(response).code
    if code in (_FORUM_CHANNEL_CODE, _UNKNOWN_CHANNEL_CODE):
        return WebhookError(
            "The webhook needs a thread that exists, as a forum's webhook does.",
            Hint("End its URL with ?thread_id= and the thread's id."),
        )
    if status in (401, 404):
        return WebhookError(
            "Discord does not know this webhook. It has been deleted, or its URL is incomplete.",
            Hint("Make a new one under Edit Channel, Integrations, Webhooks."),
            code="unknown-webhook",
        )
    if response.is_server_error:
        return _build_outage_error(f"Discord has an outage (HTTP {status}).")
    return WebhookError(f"Discord rejected a message (HTTP {status}, error {code}).")


def _build_outage_error(cause: str) -> WebhookError:
    hint = Hint("Check the channel, the network and discordstatus.com, and try again later.")
    return WebhookError(cause, hint, code="unreachable")
