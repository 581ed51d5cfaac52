"""Sends each interaction to its handler, with the campaign of its channel and its user's seat."""

import asyncio
from collections import defaultdict

from rollbook.application.commands.declaration import get_param_key
from rollbook.bot.commands import actions, avrae, controls, reports, setup
from rollbook.bot.commands.context import BotCommand, Context, Host, SetupContext
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.interaction import Interaction
from rollbook.bot.transport.responder import Responder
from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.seats import Seat

BOT_COMMANDS = {
    value.name: value
    for module in (setup, avrae, actions, controls, reports)
    for value in vars(module).values()
    if isinstance(value, BotCommand)
}


class Router:
    def __init__(self, host: Host, client: DiscordClient) -> None:
        self._host, self._client = host, client
        self._report_lock = asyncio.Lock()
        self._drafts_by_channel: dict[int, dict[Seat, controls.FormDraft]] = defaultdict(dict)

    async def route_interaction(self, interaction: Interaction, responder: Responder) -> None:
        if (member := interaction.member) is None:
            raise Refused("Rollbook plays in a server's channels, and not in direct messages.")
        name, command = interaction.command_name, BOT_COMMANDS.get(interaction.command_name)
        options = {option.name: option.value for option in interaction.options}
        if command is setup.set_up_channel:
            setup_context = SetupContext(self._host, self._client, interaction, member, responder)
            await _run_command(command, setup_context, options)
            return
        if (table := self._host.tables.get(interaction.channel_id)) is None:
            raise Refused("This channel has no campaign. A GM starts one with /rollbook setup.")
        user = await asyncio.to_thread(
            table.channel.resolve_user, member.user.id, member.display_name
        )
        context = Context(self._client, interaction, responder, table, user, self._report_lock)
        if interaction.is_completion:
            key = next(option.name for option in interaction.options if option.focused)
            values = await context.query(actions.list_completions, name, options, key, command)
            await self._client.send_completions(interaction, values)
        elif command:
            await _run_command(command, context, options)
        elif name:
            await context.submit(await context.query(actions.build_submission, name, options))
        else:
            await controls.handle_component(context, self._drafts_by_channel[table.channel.id])


async def _run_command(
    command: BotCommand, context: Context | SetupContext, options: actions.Options
) -> None:
    names_by_key = {get_param_key(param): str(param.name) for param in command.params}
    await command.run(context, **{names_by_key[key]: value for key, value in options.items()})
