"""The recap, the replay, the fairness report and the export, each with its file attached."""

from collections.abc import Callable
from functools import partial

import click
from msgspec.structs import replace

from rollbook.application.publishing.messages import (
    ChatMessage,
    build_recap_messages,
    build_replay_messages,
)
from rollbook.application.queries.fairness import (
    FairnessQuery,
    build_fairness_report,
    render_fairness_html,
)
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.bot.commands.context import Context, bot_command
from rollbook.bot.commands.report_worker import build_report_off_loop
from rollbook.bot.transport.messages import Message, build_notice
from rollbook.ledger.lookups.imported import iter_effective_events
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.ledger.record import Record
from rollbook.projections.fairness.prose import build_headline

_secrets_option = click.option(
    "--secrets", is_flag=True, help="GM: include what is secret, and show it to you alone."
)


@bot_command("recap")
@click.option("--session", type=int, help="Default: the latest.")
@click.option("--sitting", type=int, help="An imported evening.")
@_secrets_option
async def post_recap(
    context: Context, session: int | None = None, sitting: int | None = None, secrets: bool = False
) -> None:
    """Post the story of a session."""
    numbers = None if session is None else range(session, session + 1)
    await _post_report(context, partial(_build_recap, numbers, sitting, secrets), secrets=secrets)


def _build_recap(
    numbers: range | None, sitting: int | None, gm: bool, record: Record
) -> list[Message]:
    recaps = RecapBuilder(record, gm=gm)
    document, title, _ = recaps.build_selected_recap(numbers, sitting)
    return _convert_messages(build_recap_messages(record, recaps, document, title))


@bot_command("replay")
@click.option("--fight", type=int, help="Default: the latest.")
@_secrets_option
async def post_replay(context: Context, fight: int | None = None, secrets: bool = False) -> None:
    """Post a fight's story and chart, with a page that plays it back."""
    await _post_report(context, partial(_build_replay, fight, secrets), secrets=secrets)


def _build_replay(fight: int | None, gm: bool, record: Record) -> list[Message]:
    return _convert_messages(build_replay_messages(record, fight, gm=gm))


def _convert_messages(messages: list[ChatMessage]) -> list[Message]:
    return [Message(message.content, files=message.files) for message in messages]


@bot_command("fairness")
@click.option("--who", help="Only this character or player.")
@click.option("--session", type=int, help="Only the dice rolled in this session.")
@_secrets_option
async def post_fairness(
    context: Context, who: str | None = None, session: int | None = None, secrets: bool = False
) -> None:
    """Test whether anyone's dice roll low, high or unevenly."""
    query = FairnessQuery(roller_name=who, session=session, gm=secrets)
    await _post_report(context, partial(_build_fairness, query), secrets=secrets)


def _build_fairness(query: FairnessQuery, record: Record) -> list[Message]:
    report = build_fairness_report(record, query, lambda: iter_effective_events(record))
    page = render_fairness_html(record, query, report).encode()
    notice = build_notice("\n".join(build_headline(report)))
    return [replace(notice, files={"fairness.html": page})]


@bot_command("export")
async def send_export(context: Context) -> None:
    """Get the players' copy of the record, which anyone can verify."""
    await _send_messages(context, _build_export, is_public=False)


def _build_export(record: Record) -> list[Message]:
    notice = build_notice("Check it with: rollbook verify --ledger campaign.jsonl")
    export = b"".join(iter_export_lines(record, is_gm=False))
    return [replace(notice, files={"campaign.jsonl": export})]


async def _post_report(
    context: Context, build_messages: Callable[[Record], list[Message]], *, secrets: bool
) -> None:
    if secrets:
        context.require_gm("see secrets")
    await _send_messages(context, build_messages, is_public=not secrets)


async def _send_messages(
    context: Context, build_messages: Callable[[Record], list[Message]], *, is_public: bool
) -> None:
    async with context.report_lock:
        messages = await build_report_off_loop(context.channel.ledger, build_messages)
    for message in messages:
        is_too_large = sum(map(len, message.files.values())) > (
            context.interaction.attachment_size_limit
        )
        files = {} if is_too_large else message.files
        await context.responder.send(replace(message, files=files, is_public=is_public))
        if is_too_large:
            await context.responder.send(
                build_notice(
                    "The file is too large for Discord. The GM can write it in a terminal."
                )
            )
