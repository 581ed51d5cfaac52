"""Parsing Foundry VTT's chat messages: the latest version of each, its roller and its time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.importers import keys
from rollbook.importers.files.text_file import MEGABYTE
from rollbook.importers.foundry.card import CardRoll, CardSource, parse_card
from rollbook.importers.foundry.chat_message import ChatMessage, MessageRoll, Speaker, convert_to_id
from rollbook.importers.foundry.markup import strip_roller_name
from rollbook.importers.foundry.observations.chat_log import ChatLog, LogEntry
from rollbook.importers.foundry.observations.reader import read_observations
from rollbook.importers.foundry.world_documents import WorldDocuments
from rollbook.importers.json_records import convert_record
from rollbook.importers.parsed_rolls import (
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
    parse_unix_time,
)
from rollbook.ledger.worker_process import map_on_two_cores

_CARDS_PER_BATCH = 100
_MAX_COPY_DELAY = timedelta(minutes=2)
_TABLE_CARD = re.compile(r"""class=["']table-draw\b""")
_SERIALIZED_DIE = re.compile(r"""faces\\*["']: ?[0-9]+,.{0,200}?results\\*["']: ?\[\{""")


class MessageRecord(NamedTuple):
    """A message, parsed or as JSON text, and its position in its file. `line` is 0 for LevelDB."""

    line: int
    message: object
    file: str = ""


def parse_messages(
    records: Iterable[MessageRecord],
    file: str,
    options: ImportOptions,
    unit: str,
    documents: WorldDocuments,
) -> ParsedFile:
    parsed, rolls = ParsedFile(file, "foundry", options, unit), list[MessageRoll]()
    entries = []
    messages = _collect_latest_messages(records, parsed)
    sources = [
        CardSource(message.roll_records, message.html, message.flavor or "")
        for _, _, message in messages
    ]
    cards = map_on_two_cores(parse_card, sources, batch_size=_CARDS_PER_BATCH)
    for (record, key, message), card in zip(options.track_progress(messages), cards, strict=True):
        if not (card.rolls or card.errors):
            if _SERIALIZED_DIE.search(f"{message.flags} {message.system}"):
                card.errors.append(
                    InvalidRecordError("dice that a module stores in a way of its own")
                )
            else:
                parsed.diceless_message_count += 1
        for error in card.errors:
            parsed.skip_record(record.line, error, record.file)
        at = parse_unix_time(message.timestamp)
        message_rolls = [
            _build_message_roll(card_roll, key, message, at, documents, options)
            for card_roll in card.rolls
        ]
        rolls += message_rolls
        if at:
            entries.append(
                LogEntry(
                    key,
                    record.line,
                    record.file,
                    message,
                    at,
                    message_rolls,
                    card.title,
                    card.midi_markup,
                )
            )
    rolls = list(_deduplicate_rolls(rolls, parsed))
    kept_keys = {roll.key for roll in rolls}
    for entry in entries:
        entry.rolls = [roll for roll in entry.rolls if roll.key in kept_keys]
    read_observations(ChatLog(entries, documents), parsed)
    for roll in rolls:
        parsed.add_roll(
            roll.card_roll.roll,
            roll.key,
            roller_name=roll.roller_name,
            player=roll.player,
            rolled_at=roll.rolled_at,
            is_deleted=roll.is_deleted,
            roller=roll.roller,
        )
    if draw_count := sum(bool(roll.origin and roll.origin.selected) for roll in parsed.rolls):
        parsed.notes.append(
            f"Draws from roll tables, which are not tested for bias: {draw_count:,}."
        )
    parsed.sort_by_time()
    return parsed


def split_json_lines(text: str) -> list[MessageRecord]:
    numbered_lines = enumerate(text.split("\n"), 1)
    return [
        MessageRecord(line_number, line.strip("\ufeff "))
        for line_number, line in numbered_lines
        if line.strip()
    ]


def _collect_latest_messages(
    records: Iterable[MessageRecord], parsed: ParsedFile
) -> list[tuple[MessageRecord, str, ChatMessage]]:
    """Return the latest version of each message, with its key, and its record without the JSON.

    If every record's `line` is 0, the messages are numbered in order of time.
    """
    latest: dict[str, tuple[MessageRecord, str, ChatMessage]] = {}
    unrecoverable_keys, key_generator = set(), keys.KeyGenerator()
    for record in records:
        try:
            message = _parse_message(record)
        except InvalidRecordError as error:
            parsed.skip_record(record.line, error, record.file)
            continue
        key = f"foundry:{message.id}"
        if not message.id:
            key = key_generator.generate_key(
                "foundry", str(message.timestamp), str(message.rolls or message.roll)
            )
        if not message.deleted:
            latest[key] = (MessageRecord(record.line, None, record.file), key, message)
        elif key in latest:
            latest[key][2].deleted = True
        else:
            unrecoverable_keys.add(key)
    if unrecoverable_count := len(unrecoverable_keys - latest.keys()):
        parsed.notes.append(
            f"Deleted messages of which the file keeps nothing: {unrecoverable_count:,}."
        )
    messages = list(latest.values())
    if any(record.line for record, _, _ in messages):
        return messages
    messages.sort(key=lambda item: (str(item[2].timestamp).zfill(20), item[1]))
    return [
        (MessageRecord(position, None), key, message)
        for position, (_, key, message) in enumerate(messages, 1)
    ]


def _parse_message(record: MessageRecord) -> ChatMessage:
    if isinstance(record.message, str) and len(record.message) > MEGABYTE:
        raise InvalidRecordError("longer than the limit of 1 MB")
    message = convert_record(record.message, ChatMessage, "a Foundry message")
    if message.id and not re.fullmatch(r"[ -~]{1,64}", str(message.id)):
        raise InvalidRecordError("not a Foundry message", "its _id")
    return message


def _build_message_roll(
    card_roll: CardRoll,
    key: str,
    message: ChatMessage,
    rolled_at: datetime | None,
    documents: WorldDocuments,
    options: ImportOptions,
) -> MessageRoll:
    """Return `card_roll` with the roller and visibility from `message`.

    A roll that the card attributes to someone else, such as a target, gets no player.
    """
    user_id = message.user_id
    speaker_name = _resolve_speaker_name(message.speaker or Speaker(), user_id, documents, options)
    roller_name = card_roll.roller_name or speaker_name
    user = documents.users.get(user_id)
    player = (user.name if user else user_id) if roller_name == speaker_name else ""
    label = "Initiative" if message.get_flag("core", "initiativeRoll") else card_roll.roll.label
    is_secret = card_roll.roll.secret or message.is_secret
    label = strip_roller_name(label, roller_name)
    card_roll.roll = replace(
        card_roll.roll, label=label, secret=is_secret, selected=_is_table_draw(message)
    )
    return MessageRoll(
        card_roll, f"{key}:{card_roll.key}", roller_name, player, rolled_at, message.deleted
    )


def _resolve_speaker_name(
    speaker: Speaker, user_id: str, documents: WorldDocuments, options: ImportOptions
) -> str:
    """Return the name of `speaker`.

    The last fallback is an id, which still distinguishes the rollers.
    """
    if speaker.alias:
        return speaker.alias
    actor_id = convert_to_id(speaker.actor)
    document = (documents.actors.get(actor_id) if actor_id else None) or documents.users.get(
        user_id
    )
    fallback_name = f"Actor {actor_id}" if actor_id else f"User {user_id}" if user_id else ""
    return (document and document.name) or options.default_roller or fallback_name


def _is_table_draw(message: ChatMessage) -> bool:
    """Return whether `message` is a draw from a roll table.

    Foundry rerolls a table until it gets an available entry, and stores only the last roll.
    """
    has_table_card = bool(_TABLE_CARD.search(str(message.content)))
    return has_table_card or bool(message.get_flag("core", "RollTable"))


def _deduplicate_rolls(rolls: Sequence[MessageRoll], parsed: ParsedFile) -> Iterator[MessageRoll]:
    """Return `rolls` without duplicates.

    An original is preferred to its copy on another card, unless the original is deleted.

    Pathfinder deletes a roll that is rerolled, and the database files may retain it for a while.
    """

    def get_signature(roll: MessageRoll) -> tuple[str, str]:
        source_roll = roll.card_roll.roll
        return "".join(source_roll.formula.split()), keys.format_faces(source_roll.dice)

    copies = [
        candidate for candidate in rolls if candidate.card_roll.may_be_copy and candidate.rolled_at
    ]
    originals: dict[tuple[str, str], list[MessageRoll]] = defaultdict(list)
    for roll in rolls if copies else ():
        if not roll.card_roll.may_be_copy:
            originals[get_signature(roll)].append(roll)
    removed_keys = set()
    for copy in copies:
        candidates = originals[get_signature(copy)]
        if original := next(
            (candidate for candidate in candidates if _is_copy_of(copy, candidate)), None
        ):
            candidates.remove(original)
            kept_roll, removed_roll = (copy, original) if original.is_deleted else (original, copy)
            if original.card_roll.roll.secret:
                kept_roll.mark_secret()
            parsed.alternate_keys[kept_roll.key] = removed_roll.key
            removed_keys.add(removed_roll.key)
    return (roll for roll in rolls if roll.key not in removed_keys)


def _is_copy_of(copy: MessageRoll, original: MessageRoll) -> bool:
    if not (
        copy.rolled_at
        and original.rolled_at
        and abs(copy.rolled_at - original.rolled_at) <= _MAX_COPY_DELAY
    ):
        return False
    if copy.card_roll.roller_name:
        return original.roller_name == copy.roller_name
    if copy.card_roll.roll.total is None:
        return original.roller_name == copy.roller_name and original.is_deleted
    return len(copy.card_roll.roll.dice) > 1
