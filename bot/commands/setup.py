"""The GM's commands for the channel itself: its campaign, its seats and its posts."""

import asyncio

import click
import hikari
from msgspec.structs import replace

from rollbook.application.commands.parameters import build_choice_type
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.bot.campaigns import bind_ledger
from rollbook.bot.commands.context import ACCOUNT, Context, SetupContext, bot_command
from rollbook.bot.custom_ids import CustomId, get_campaign_tag
from rollbook.bot.transport.errors import (
    REQUIRED_PERMISSIONS,
    build_intent_error,
    build_permission_error,
)
from rollbook.bot.transport.messages import build_button, build_notice, build_rows
from rollbook.domain.core.errors import Refused
from rollbook.domain.system_registry import SYSTEM_NAMES


@bot_command("rollbook setup")
@click.option("--game", type=build_choice_type(*SYSTEM_NAMES), help="Default: freeform, for any.")
@click.option("--name", help="The name of a new campaign.")
@click.option("--preset", help="How a freeform game rolls: d20, percentile, 2d6 or pool.")
@click.option("--ready-made", is_flag=True, help="Add heroes to claim, and hidden foes.")
async def set_up_channel(
    context: SetupContext,
    game: str = "freeform",
    name: str = "Our campaign",
    preset: str = "",
    ready_made: bool = False,
) -> None:
    """Give this channel a campaign, with you as its GM."""
    host, channel_id = context.host, context.interaction.channel_id
    await _check_can_set_up(context)
    async with host.setup_lock:
        if channel_id in host.tables:
            raise Refused("This channel has a campaign already. /play shows your buttons.")
        if host.campaigns.is_single and host.tables:
            raise Refused("This bot serves one campaign, which is in another channel.")
        ledger = await asyncio.to_thread(host.campaigns.find_single_ledger)
        ledger = ledger or await asyncio.to_thread(
            host.campaigns.create_ledger,
            *(channel_id, name, game, preset, host.gm_name),
            ready_made=ready_made,
        )
        binding = await asyncio.to_thread(
            bind_ledger, ledger, channel_id, context.member.user.id, host.gm_name
        )
        text = (
            f"This channel plays {ledger.state.record.name} ({ledger.system.title}), with "
            f"{context.member.display_name} as the GM. Press My actions to choose a character or, "
            "as the GM, to start the session."
        )
        panel_id = str(CustomId("panel", get_campaign_tag(ledger)))
        await host.serve_channel(ledger, binding)
    rows = build_rows([build_button("My actions", panel_id, is_primary=True)])
    await context.responder.send(replace(build_notice(text, rows), is_public=True))


async def _check_can_set_up(context: SetupContext) -> None:
    """The GM sees every secret, so only the bot's owner may bind the ledger that it was given."""
    member, granted = context.member, context.interaction.app_permissions
    if context.host.campaigns.is_single:
        if member.user.id not in await context.client.fetch_owner_ids():
            raise ForbiddenError("Only the owner of the bot's application may set it up.")
    elif not member.permissions & hikari.Permissions.MANAGE_CHANNELS:
        raise ForbiddenError("Setting up a channel needs the permission Manage Channels.")
    if not all(granted & permission for permission in REQUIRED_PERMISSIONS):
        raise build_permission_error(granted)


@bot_command("rollbook seat")
@click.option("--user", type=ACCOUNT, required=True, help="Who takes the seat.")
@click.option("--player", required=True, help="The player's name in the record.")
async def assign_seat(context: Context, user: str, player: str) -> None:
    """GM: say which player a Discord user is, such as one who also plays in the room."""
    context.require_gm("give a seat")
    if context.channel.contains_token(player) or int(user) == context.channel.binding.gm_id:
        raise Refused("This cannot be a player's seat.")
    seat = await asyncio.to_thread(context.channel.assign_seat, int(user), player)
    await context.responder.send(build_notice(f"They now play as {seat.name}."))


@bot_command("rollbook posts")
@click.option("--record", is_flag=True, required=True, help="Whether messages here are posts.")
async def mark_channel(context: Context, record: bool) -> None:
    """GM: record this channel's messages as posts from now on, or stop."""
    context.require_gm("say what is recorded")
    if record and not context.client.reads_messages:
        raise build_intent_error()
    binding = context.channel.binding
    if record != bool(binding.posts_after):
        binding.posts_after = binding.last_post_id = context.interaction.id if record else 0
        await context.channel.save_binding()
    text = (
        "Messages in this channel are now recorded as posts, and edits as amendments."
        if record
        else "Messages in this channel are no longer recorded."
    )
    await context.responder.send(replace(build_notice(text), is_public=True))
