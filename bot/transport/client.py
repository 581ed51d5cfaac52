"""The connection to Discord, through hikari. Every request raises `DiscordError` on failure."""

from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any

import hikari
from hikari.api import ComponentBuilder

from rollbook.bot.transport.errors import (
    REQUIRED_PERMISSIONS,
    DiscordError,
    build_token_error,
    translate_errors,
)
from rollbook.bot.transport.interaction import Interaction
from rollbook.bot.transport.messages import Json, Message

_MAX_RATE_LIMIT_WAIT_SECONDS = 30


class _JsonComponent(ComponentBuilder):
    """Passes a component to hikari as JSON. hikari has no builder for a modal's label."""

    def __init__(self, payload: Json) -> None:
        self._payload = payload

    @property
    def type(self) -> int:
        return int(self._payload["type"])

    @property
    def id(self) -> hikari.UndefinedOr[int]:
        return hikari.UNDEFINED

    def build(self) -> tuple[Json, tuple[()]]:
        return self._payload, ()


def get_bot_id(token: str) -> int:
    """Return the id that `token` begins with, which is the bot's and its application's."""
    try:
        return hikari.applications.get_token_id(token)
    except ValueError:
        raise build_token_error() from None


def build_invitation_link(token: str) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={get_bot_id(token)}"
        f"&scope=bot+applications.commands&permissions={sum(map(int, REQUIRED_PERMISSIONS))}"
    )


class DiscordClient:
    """One gateway session and its REST client. `api_url` is None for Discord itself."""

    def __init__(self, token: str, api_url: str | None, *, reads_messages: bool) -> None:
        self.bot_id, self.reads_messages = get_bot_id(token), reads_messages
        message_intents = hikari.Intents.GUILD_MESSAGES | hikari.Intents.MESSAGE_CONTENT
        self._gateway = hikari.GatewayBot(
            token,
            rest_url=api_url,
            intents=message_intents if reads_messages else hikari.Intents.NONE,
            cache_settings=hikari.impl.CacheSettings(components=hikari.api.CacheComponents.NONE),
            max_rate_limit=_MAX_RATE_LIMIT_WAIT_SECONDS,
            auto_chunk_members=False,
            banner=None,
            logs=None,
            suppress_optimization_warning=True,
        )
        self._rest = self._gateway.rest

    def subscribe[E: hikari.Event](
        self, event_type: type[E], callback: Callable[[E], Coroutine[Any, Any, None]]
    ) -> None:
        self._gateway.subscribe(event_type, callback)

    async def connect(self) -> None:
        with translate_errors():
            await self._gateway.start(check_for_updates=False)

    async def wait_until_closed(self) -> None:
        """Wait for a failure from which the gateway cannot reconnect, and raise it."""
        with translate_errors():
            await self._gateway.join()

    async def close(self) -> None:
        if self._gateway.is_alive:
            await self._gateway.close()

    async def register_commands(
        self, commands: Sequence[hikari.api.CommandBuilder], guild_id: int = 0
    ) -> None:
        """Replace the commands of the server `guild_id` or, by default, the global commands."""
        with translate_errors():
            await self._rest.set_application_commands(
                self.bot_id, commands, guild_id or hikari.UNDEFINED
            )

    async def fetch_owner_ids(self) -> set[int]:
        """Return the ids of the application's owner, or of its team's members."""
        with translate_errors():
            application = await self._rest.fetch_application()
        return set(application.team.members) if application.team else {application.owner.id}

    # Channels

    async def fetch_guild_id(self, channel_id: int) -> int:
        """Return the id of the server that has the channel."""
        with translate_errors():
            channel = await self._rest.fetch_channel(channel_id)
        if not isinstance(channel, hikari.GuildChannel):
            raise DiscordError("The channel is not in a server.", code="not-found")
        return int(channel.guild_id)

    async def create_message(self, channel_id: int, message: Message, nonce: str) -> int:
        """Post `message`, and return its id. Discord ignores a repeat of a recent `nonce`."""
        assert message.is_public
        with translate_errors():
            arguments = _build_arguments(message)
            return int((await self._rest.create_message(channel_id, nonce=nonce, **arguments)).id)

    async def edit_message(self, channel_id: int, message_id: int, message: Message) -> None:
        assert message.is_public
        with translate_errors():
            await self._rest.edit_message(channel_id, message_id, **_build_arguments(message))

    async def add_reaction(self, channel_id: int, message_id: int, emoji: str) -> None:
        with translate_errors():
            await self._rest.add_reaction(channel_id, message_id, emoji)

    async def iter_history(self, channel_id: int, limit: int) -> AsyncIterator[hikari.Message]:
        """Yield the channel's latest `limit` messages, newest first."""
        with translate_errors():
            async for message in self._rest.fetch_messages(channel_id).limit(limit):
                yield message

    # Interactions

    async def respond(self, interaction: Interaction, message: Message) -> None:
        with translate_errors():
            await self._rest.create_interaction_response(
                interaction.id,
                interaction.token,
                hikari.ResponseType.MESSAGE_CREATE,
                flags=_get_flags(message),
                **_build_arguments(message),
            )

    async def defer_ephemerally(self, interaction: Interaction) -> None:
        with translate_errors():
            await self._rest.create_interaction_response(
                interaction.id,
                interaction.token,
                hikari.ResponseType.DEFERRED_MESSAGE_CREATE,
                flags=hikari.MessageFlag.EPHEMERAL,
            )

    async def edit_response(self, interaction: Interaction, message: Message) -> None:
        with translate_errors():
            await self._rest.edit_interaction_response(
                interaction.application_id, interaction.token, **_build_arguments(message)
            )

    async def follow_up(self, interaction: Interaction, message: Message) -> None:
        with translate_errors():
            await self._rest.execute_webhook(
                interaction.application_id,
                interaction.token,
                flags=_get_flags(message),
                **_build_arguments(message),
            )

    async def open_modal(
        self, interaction: Interaction, title: str, custom_id: str, inputs: Sequence[Json]
    ) -> None:
        with translate_errors():
            await self._rest.create_modal_response(
                interaction.id,
                interaction.token,
                title=title,
                custom_id=custom_id,
                components=list(map(_JsonComponent, inputs)),
            )

    async def send_completions(self, interaction: Interaction, values: Sequence[str]) -> None:
        choices = [hikari.impl.AutocompleteChoiceBuilder(value, value) for value in values]
        with translate_errors():
            await self._rest.create_autocomplete_response(
                interaction.id, interaction.token, choices
            )


def _get_flags(message: Message) -> hikari.MessageFlag:
    return hikari.MessageFlag.NONE if message.is_public else hikari.MessageFlag.EPHEMERAL


def _build_arguments(message: Message) -> dict[str, Any]:
    """Return hikari's keyword arguments for `message`, with every kind of mention disabled."""
    arguments: dict[str, Any] = {
        "content": message.content or hikari.UNDEFINED,
        "components": list(map(_JsonComponent, message.rows)),
        "attachments": [hikari.Bytes(data, name) for name, data in message.files.items()],
        "mentions_everyone": False,
        "user_mentions": False,
        "role_mentions": False,
    }
    if embed := message.embed:
        arguments["embed"] = hikari.Embed(description=embed.text, color=embed.color).set_footer(
            embed.footer or None
        )
    return arguments
