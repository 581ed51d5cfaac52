"""Conversion of hikari's errors to messages that say what to do.

hikari's own messages are never displayed, since their URLs contain interaction tokens.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import hikari
from hikari.errors import ShardCloseCode

from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.message import Hint
from rollbook.domain.core.names import format_list

REQUIRED_PERMISSIONS = {
    hikari.Permissions.VIEW_CHANNEL: "View Channel",
    hikari.Permissions.SEND_MESSAGES: "Send Messages",
    hikari.Permissions.EMBED_LINKS: "Embed Links",
    hikari.Permissions.ATTACH_FILES: "Attach Files",
    hikari.Permissions.READ_MESSAGE_HISTORY: "Read Message History",
    hikari.Permissions.ADD_REACTIONS: "Add Reactions",
}


class DiscordError(RollbookError):
    """Discord refused a request, or could not be reached."""

    code = "discord"


def build_token_error() -> DiscordError:
    return DiscordError(
        "Discord does not accept the token in ROLLBOOK_DISCORD_TOKEN.",
        Hint("In the Developer Portal, open Bot, press Reset Token, and copy the new token."),
        code="bad-token",
    )


def build_intent_error() -> DiscordError:
    return DiscordError(
        "The bot cannot read messages, which it needs for posts and for Avrae's history.",
        Hint(
            "In the Developer Portal, open Bot, switch on Message Content Intent, and start the "
            "bot again."
        ),
        code="missing-intent",
    )


def build_permission_error(granted: int = 0) -> DiscordError:
    """Return the error for a channel in which the bot has only the permissions in `granted`."""
    missing = [name for flag, name in REQUIRED_PERMISSIONS.items() if not granted & flag]
    return DiscordError(
        f"The bot lacks a permission in this channel. It needs {format_list(missing)}.",
        Hint("Allow this under Edit Channel, Permissions."),
        code="missing-permission",
    )


@contextmanager
def translate_errors() -> Iterator[None]:
    try:
        yield
    except hikari.UnauthorizedError:
        raise build_token_error() from None
    except hikari.ForbiddenError:
        raise build_permission_error() from None
    except hikari.RateLimitTooLongError as error:
        raise DiscordError(
            f"Discord is rate-limiting the bot for {math.ceil(error.retry_after)} seconds.",
            code="rate-limited",
        ) from None
    except hikari.ClientHTTPResponseError as error:
        code = "not-found" if isinstance(error, hikari.NotFoundError) else "rejected"
        raise DiscordError(
            f"Discord rejected a request: {error.message} (error {error.code}).", code=code
        ) from None
    except hikari.GatewayServerClosedConnectionError as error:
        if error.code == ShardCloseCode.AUTHENTICATION_FAILED:
            raise build_token_error() from None
        if error.code == ShardCloseCode.DISALLOWED_INTENT:
            raise build_intent_error() from None
        raise DiscordError(f"Discord closed the connection: {error.reason}") from None
    except hikari.HTTPError, hikari.GatewayError:
        raise DiscordError(
            "Discord cannot be reached.",
            Hint("Check the network, and discordstatus.com."),
            code="unreachable",
        ) from None
