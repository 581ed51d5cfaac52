"""Registers the actions as slash commands in each server, for the games that are played there."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import hikari

from rollbook.bot.channel import Channel
from rollbook.bot.commands.definitions import build_action_commands
from rollbook.bot.table import Table
from rollbook.bot.transport.client import DiscordClient


class Registrar:
    """Discord has a list of commands for each server, but none for a channel."""

    def __init__(self, client: DiscordClient, tables: Mapping[int, Table]) -> None:
        self._client, self._tables = client, tables
        self._systems_by_guild: dict[int, frozenset[str]] = defaultdict(frozenset)
        self._locks_by_guild: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def register_actions(self, channel: Channel) -> None:
        """Make sure that the server of `channel` has the actions of its game."""
        binding = channel.binding
        if not binding.guild_id:
            binding.guild_id = await self._client.fetch_guild_id(channel.id)
            await channel.save_binding()
        async with self._locks_by_guild[guild_id := binding.guild_id]:
            if channel.ledger.system.name in self._systems_by_guild[guild_id]:
                return
            systems = frozenset(
                table.channel.ledger.system.name
                for table in self._tables.values()
                if table.channel.binding.guild_id == guild_id
            )
            commands = await asyncio.to_thread(_get_action_commands, systems)
            await self._client.register_commands(commands, guild_id)
            self._systems_by_guild[guild_id] = systems


@cache
def _get_action_commands(systems: frozenset[str]) -> list[hikari.api.SlashCommandBuilder]:
    return build_action_commands(systems)
