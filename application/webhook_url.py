"""The URL of a Discord webhook. Anyone who knows its token can post, so it is a secret."""

import re

from rollbook.domain.core.errors import BadUsage
from rollbook.domain.core.message import Hint

_TOKEN_PATTERN = re.compile(r"(/api(?:/v[0-9]+)?/webhooks/[0-9]+/)[\w-]+")
_URL_PATTERN = re.compile(
    r"(?:https://(?:(?:canary|ptb)\.)?discord(?:app)?\.com|http://127\.0\.0\.1:[0-9]{1,5})"
    rf"{_TOKEN_PATTERN.pattern}(?:\?thread_id=[0-9]+)?",
    re.ASCII,
)
"""Besides Discord's hosts it accepts the loopback address, for a fake of Discord."""


def validate_webhook_url(text: str) -> str:
    """Return `text` without surrounding whitespace, or raise `BadUsage` without quoting it."""
    if not _URL_PATTERN.fullmatch(url := text.strip()):
        raise BadUsage(
            "That is not a webhook's URL, which begins with https://discord.com/api/webhooks/.",
            Hint("In Discord, open Edit Channel, Integrations, Webhooks, and copy its URL."),
        )
    return url


def has_webhook_token(text: str) -> bool:
    return _TOKEN_PATTERN.search(text) is not None


def redact_webhook_tokens(text: str) -> str:
    return _TOKEN_PATTERN.sub(r"\1***", text)
