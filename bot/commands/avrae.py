"""Imports Avrae's rolls and fights from the channel's history, with the importer of exports."""

import asyncio
from datetime import datetime, timedelta

import click
import hikari

from rollbook.application.imports.recording import record_rolls
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.bot.commands import reports
from rollbook.bot.commands.context import Context, bot_command
from rollbook.bot.transport.errors import build_intent_error
from rollbook.bot.transport.messages import build_report
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import FORM
from rollbook.importers.discord import export
from rollbook.importers.discord import message as exported
from rollbook.importers.parsed_rolls import ImportOptions, ParsedFile
from rollbook.importers.report import RecordedRolls, iter_report_lines
from rollbook.ledger.draft import Author
from rollbook.projections.text.english import format_count

MAX_MESSAGES = 20_000


@bot_command("rollbook avrae")
@click.option("--days", type=int, help="How far back to read. Default: 2.")
async def import_avrae_history(context: Context, days: int = 2) -> None:
    """GM: import Avrae's rolls and fights from this channel, and post the replay and the recap."""
    context.require_gm("import")
    if not context.client.reads_messages:
        raise build_intent_error()
    messages = await _fetch_messages(context, limits.parse_integer(days, "Days", 1, 3_650))
    parsed = ParsedFile("the Discord channel", "discord", ImportOptions(), "message")
    async with context.report_lock:
        await asyncio.to_thread(export.add_messages, parsed, messages)
    if not (parsed.rolls or parsed.observations):
        raise Refused(
            f"Avrae rolled nothing here in the last {format_count(days, 'day')}. Try more days."
        )
    ledger, author = context.channel.ledger, Author(context.user.seat.name)
    async with context.channel.write_lock:
        recorded = await asyncio.to_thread(record_rolls, ledger, parsed, author, dry_run=False)
    lines = FORM.render_lines(iter_report_lines(parsed, recorded, "Imported"))
    await context.responder.send(build_report(lines, "import.txt"))
    if recorded.events:
        await _post_latest_evening(context, recorded)


async def _post_latest_evening(context: Context, recorded: RecordedRolls) -> None:
    if recorded.fight_numbers:
        await reports.post_replay.run(context, fight=recorded.fight_numbers[-1])
    spans = await context.query(
        lambda record, _: ImportedHistory(record, gm=False).list_sitting_spans()
    )
    if spans:
        await reports.post_recap.run(context, sitting=spans[-1].number)


async def _fetch_messages(context: Context, days: int) -> list[exported.SentMessage]:
    """Return the messages of the last `days`, oldest first, without the bot's own."""
    since = hikari.Snowflake(context.interaction.id).created_at - timedelta(days)
    messages: list[exported.Message] = []
    async for message in context.client.iter_history(context.channel.id, MAX_MESSAGES + 1):
        if message.timestamp < since:
            break
        messages.append(_convert_message(message))
    if len(messages) > MAX_MESSAGES:
        raise Refused(f"The bot reads at most {MAX_MESSAGES:,} messages. Give fewer days.")
    return [
        exported.SentMessage(position, datetime.fromisoformat(message.timestamp), message)
        for position, message in enumerate(reversed(messages), 1)
        if message.author.id != str(context.client.bot_id)
        and not context.channel.contains_token(message)
    ]


def _convert_message(message: hikari.Message) -> exported.Message:
    interaction, reference = message.interaction_metadata, message.message_reference
    return exported.Message(
        message.timestamp.isoformat(),
        _convert_account(message.author),
        str(message.id),
        message.content or "",
        tuple(map(_convert_embed, message.embeds)),
        tuple(map(_convert_account, (message.user_mentions or {}).values())),
        exported.Interaction(_convert_account(interaction.user)) if interaction else None,
        exported.Reference(str(reference.id)) if reference else None,
    )


def _convert_account(account: hikari.User) -> exported.User:
    return exported.User(str(account.id), account.username, account.global_name, account.is_bot)


def _convert_embed(embed: hikari.Embed) -> exported.Embed:
    return exported.Embed(
        embed.title,
        embed.description,
        tuple(exported.EmbedField(field.name, field.value) for field in embed.fields),
        exported.EmbedFooter(embed.footer.text) if embed.footer else None,
    )
