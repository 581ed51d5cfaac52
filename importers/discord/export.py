"""Parsing a channel exported by DiscordChatExporter, as JSON or CSV.

Only messages from bots are imported, because any user can type text that looks like a roll.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from rollbook.domain.core.errors import BadFile
from rollbook.importers import keys
from rollbook.importers.discord.avrae import iter_avrae_rolls
from rollbook.importers.discord.avrae_embeds import RollKeys
from rollbook.importers.discord.avrae_observer import AvraeObserver
from rollbook.importers.discord.dice_maiden import iter_dice_maiden_rolls
from rollbook.importers.discord.message import BotRoll, Message, SentMessage, User
from rollbook.importers.files.csv_table import normalize_heading, parse_table
from rollbook.importers.json_records import convert_record, extract_messages
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import (
    VALID_YEARS,
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
)
from rollbook.importers.totals import has_dice_notation

CSV_HEADER = re.compile(r"^(?=.*\bauthor[ _]?id\b).*\bcontent\b", re.IGNORECASE | re.MULTILINE)

_REQUIRED_COLUMNS = ("authorid", "author", "date", "content")
_KNOWN_BOT_NAME = re.compile(r"(avrae|dice ?maiden)(#[0-9]{4})?", re.IGNORECASE)
_PRIVATE_CHANNEL_TYPES = ("DirectTextChat", "DirectGroupTextChat", "GuildPrivateThread")
_MAX_MESSAGE_LENGTH = 20_000
"""Discord allows 4,000 characters of content, and 6,000 more in embeds."""

_MAX_REPLY_DELAY = timedelta(seconds=5)


def parse_discord_json(document: object, file: str, options: ImportOptions) -> ParsedFile:
    """Parse a JSON export.

    Direct messages and private threads may be visible to all players or only to the GM, so they set
    `has_unmarked_secrets`.
    """
    parsed = parse_discord_messages(extract_messages(document), file, options)
    channel = document.get("channel") if isinstance(document, dict) else None
    channel_type = channel.get("type") if isinstance(channel, dict) else None
    parsed.has_unmarked_secrets = channel_type in _PRIVATE_CHANNEL_TYPES
    return parsed


def parse_discord_messages(
    records: Sequence[object], file: str, options: ImportOptions
) -> ParsedFile:
    parsed, messages = ParsedFile(file, "discord", options, "message"), []
    for position, record in enumerate(records, 1):
        try:
            message = convert_record(record, Message, "a Discord message")
            messages.append(SentMessage(position, _parse_timestamp(message.timestamp), message))
        except InvalidRecordError as error:
            parsed.skip_record(position, error)
    add_messages(parsed, messages)
    return parsed


def add_messages(parsed: ParsedFile, messages: Sequence[SentMessage]) -> None:
    """Add the rolls and observations of a channel's `messages` to `parsed`."""
    key_generator = keys.KeyGenerator()
    authors: dict[str | None, User] = {}
    recent_commands: list[tuple[datetime, User]] = []
    avrae_messages = [sent.message for sent in messages if _is_from_avrae(sent.message)]
    observer = AvraeObserver(parsed, avrae_messages)
    for position, sent_at, message in parsed.options.track_progress(messages):
        recent_commands = [
            command
            for command in recent_commands[-9:]
            if abs(sent_at - command[0]) <= _MAX_REPLY_DELAY
        ]
        if not message.author.is_bot:
            authors[message.id] = message.author
            if message.content.startswith("!"):
                recent_commands.append((sent_at, message.author))
        results = list(_iter_bot_rolls(message, parsed.options))
        parsed.diceless_message_count += not results
        requester_name = _find_requester_name(
            message, authors, {user for _, user in recent_commands}
        )
        roll_keys: RollKeys = defaultdict(deque)
        for result in results:
            if isinstance(result, InvalidRecordError):
                parsed.skip_record(position, result)
                continue
            player = (
                ""
                if result.is_target_roll
                else requester_name or ("" if message.embeds else result.roller_name)
            )
            key_components = (
                sent_at.isoformat(timespec="milliseconds"),
                keys.format_faces(result.roll.dice),
            )
            key = key_generator.generate_key("discord", *key_components)
            roll_keys[result.line].append(key)
            parsed.add_roll(
                result.roll,
                key,
                roller_name=result.roller_name or player,
                player=player,
                rolled_at=sent_at.astimezone(),
                roller=result.roller_role
                and build_participant(result.roller_name, "", result.roller_role),
            )
        try:
            if _is_from_avrae(message):
                observer.observe_message(message, sent_at, roll_keys)
            elif avrae_messages and not message.author.is_bot:
                observer.observe_post(message, sent_at)
        except InvalidRecordError as error:
            parsed.skip_record(position, error)
    parsed.sort_by_time()


def parse_discord_csv(text: str, file: str, options: ImportOptions) -> ParsedFile:
    """Parse a CSV export. It does not mark bots, so they are recognized by name."""
    table = parse_table(
        text,
        file,
        lambda cell: normalize_heading(cell) in _REQUIRED_COLUMNS,
        preserve_newlines=True,
    )
    headings = [normalize_heading(heading) for heading in table.header]
    if missing_columns := [heading for heading in _REQUIRED_COLUMNS if heading not in headings]:
        raise BadFile(
            f"{file} has no column for the {missing_columns[0]}. Export the channel again, as JSON."
        )
    column_indexes = [headings.index(heading) for heading in _REQUIRED_COLUMNS]
    records = [
        {
            "timestamp": date,
            "content": content,
            "author": {"id": id, "name": name, "isBot": bool(_KNOWN_BOT_NAME.fullmatch(name))},
        }
        for id, name, date, content in (map(row.get_cell, column_indexes) for row in table.rows)
    ]
    return parse_discord_messages(records, file, options)


def _parse_timestamp(timestamp: str) -> datetime:
    try:
        if (parsed_time := datetime.fromisoformat(timestamp)).year in VALID_YEARS:
            return parsed_time.astimezone(UTC)
    except ValueError:
        pass
    raise InvalidRecordError("not a time; export the channel again, as JSON", timestamp)


def _is_from_avrae(message: Message) -> bool:
    """Return whether Avrae sent `message`, and it is short enough to be read."""
    bot_match = message.author.is_bot and _KNOWN_BOT_NAME.fullmatch(message.author.name)
    return bool(bot_match and bot_match[1].lower() == "avrae" and not _is_too_long(message))


def _is_too_long(message: Message) -> bool:
    embed_length = sum(len(str(embed)) for embed in message.embeds)
    return len(message.content) + embed_length > _MAX_MESSAGE_LENGTH


def _iter_bot_rolls(
    message: Message, options: ImportOptions
) -> Iterator[BotRoll | InvalidRecordError]:
    if not message.author.is_bot:
        return
    texts = [message.content, *(str(embed) for embed in message.embeds)]
    bot_match = _KNOWN_BOT_NAME.fullmatch(message.author.name)
    if _is_too_long(message):
        yield InvalidRecordError("longer than Discord allows")
    elif bot_match and bot_match[1].lower() != "avrae":
        yield from iter_dice_maiden_rolls(message, options.sides)
    elif bot_match and not any(texts):
        yield InvalidRecordError("a card of Avrae's, which only an export as JSON keeps")
    elif bot_match:
        yield from iter_avrae_rolls(message)
    elif any(map(has_dice_notation, texts)):
        yield InvalidRecordError("dice of a bot that Rollbook does not know", message.author.name)


def _find_requester_name(
    message: Message, authors: dict[str | None, User], recent_command_authors: set[User]
) -> str:
    """Return the name of the user who requested the roll in `message`, or "" if it is unknown.

    `recent_command_authors` are the users who have just sent a `!` command.
    """
    if message.interaction:
        return message.interaction.user.display_name
    if message.reference and message.reference.message_id in authors:
        return authors[message.reference.message_id].display_name
    return (
        recent_command_authors.pop().display_name
        if message.embeds and len(recent_command_authors) == 1
        else ""
    )
