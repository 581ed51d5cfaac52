"""Parsing Roll20's chat archive as the site serves it, with all messages as base64-encoded JSON."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.roll import Dice
from rollbook.importers import keys
from rollbook.importers.files.html import parse_html
from rollbook.importers.json_records import convert_record, increment_depth, parse_json
from rollbook.importers.parsed_rolls import (
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
    SourceRoll,
    parse_unix_time,
)
from rollbook.importers.roll20.inline import check_formula, parse_beyond20_roll
from rollbook.importers.roll20.sheet_card import list_card_roll_parsers
from rollbook.importers.roll20.templates import Card, build_observation, parse_card_fields
from rollbook.importers.totals import build_source_roll

MSGDATA = re.compile(r"""\bvar\s+msgdata\s*=\s*["']([^"']*)""")

_PUBLIC_MESSAGE_TYPES = (
    "rollresult",
    "general",
    "emote",
    "desc",
    "direct",
    "newroll",
    "advancedroll",
)
_ID_DIGITS = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
_OPERAND = r"(?:\[[^\]]*\]|[^\s+*/\[-])+"
_FORMULA = re.compile(rf"[\s+-]*{_OPERAND}(?:\s*[-+*/][\s+-]*{_OPERAND})*")
_TITLE = re.compile(r"\{\{(?:rname|name|title)=([^{}]*)\}\}")


class ChatMessage(Struct, frozen=True):
    """A message, from the raw archive or from a page saved by a browser.

    Each of `roll_parsers` returns one roll, or raises `InvalidRecordError`.
    """

    id: str
    sender_name: str
    sent_at: datetime | None
    is_secret: bool
    roll_parsers: Sequence[Callable[[], SourceRoll]]
    card: Card


class _DieResult(Struct):
    value: Any = field(default=None, name="v")
    dropped: Any = field(default=None, name="d")


class _Term(Struct):
    type: str = ""
    sides: Any = None
    fate: Any = None
    table: Any = None
    expr: Any = ""
    results: list[_DieResult] | None = None
    rolls: list[list[_Term] | _Term] | None = None


class _Roll(Struct):
    rolls: list[_Term] | None = None
    total: Any = None


class _InlineRoll(Struct):
    expression: str | float | None = ""
    results: Any = None


class _Message(Struct):
    priority: Any = field(name=".priority", default=None)
    type: str = "general"
    sender_name: str | float | None = field(default="", name="who")
    target: Any = None
    whisper: Any = None
    secret: Any = None
    content: Any = ""
    rolltemplate: Any = ""
    formula: str | float | None = field(name="origRoll", default="")
    inlinerolls: list[_InlineRoll | None] | dict[str, _InlineRoll] | None = None


def decode_archive(encoded: str, file: str) -> object:
    """Decode the base64 JSON in `encoded`. It is always UTF-8, whatever the page's own encoding."""
    try:
        text = base64.b64decode(encoded.replace("\\n", "") + "==").decode("utf-8")
    except ValueError:
        raise BadFile(
            f"{file} is cut short in its messages, or they are not UTF-8. Save the archive again."
        ) from None
    return parse_json(text, f"The data in {file}")


def parse_roll20_archive(pages: object, file: str, options: ImportOptions) -> ParsedFile:
    parsed = ParsedFile(file, "roll20", options, "message")
    page_list = pages if isinstance(pages, list) else [pages]
    messages = {
        id: message_record
        for page in page_list
        if isinstance(page, dict)
        for id, message_record in page.items()
    }
    for position, (id, record) in enumerate(options.track_progress(list(messages.items())), 1):
        try:
            message = convert_record(record, _Message, "a Roll20 message")
            add_message(parsed, position, _build_chat_message(id, message))
        except InvalidRecordError as error:
            parsed.skip_record(position, error)
    parsed.sort_by_time()
    return parsed


def add_message(parsed: ParsedFile, position: int, message: ChatMessage) -> None:
    """Add the rolls and the observation of `message` to `parsed`.

    A roll's key consists of the message's id and the faces, which are the same in the raw archive
    and in a saved page.
    """
    key_generator, previous_record_count = keys.KeyGenerator(), parsed.count_records()
    if not re.fullmatch(r"[ -~]{1,64}", message.id):
        parsed.skip_record(position, InvalidRecordError("not a Roll20 message", "its id"))
        return
    rolls: list[tuple[str, SourceRoll]] = []
    npc = message.card.npc
    for parse_roll in message.roll_parsers:
        try:
            roll = parse_roll()
        except InvalidRecordError as error:
            parsed.skip_record(position, error)
            continue
        if roll.dice:
            key = key_generator.generate_key(f"roll20:{message.id}", keys.format_faces(roll.dice))
            parsed.add_roll(
                replace(roll, secret=message.is_secret),
                key,
                roller_name=message.sender_name,
                rolled_at=message.sent_at,
                roller=npc if npc and npc.name else None,
            )
            rolls.append((key, roll))
    if message.sent_at and (event := build_observation(message.card, message.sender_name, rolls)):
        try:
            key = f"roll20:{message.id}"
            parsed.add_observation(event, key, message.sent_at, is_secret=message.is_secret)
        except InvalidRecordError as error:
            parsed.skip_record(position, error)
    if parsed.count_records() == previous_record_count:
        parsed.diceless_message_count += 1


def parse_id_timestamp(message_id: str) -> datetime | None:
    """Return the creation time in `message_id`, or None.

    The first 8 characters of `message_id` are the Unix time in milliseconds, in base 64.
    """
    if not re.fullmatch(r"-[-0-9A-Za-z_]{19}", message_id):
        return None
    created_at = parse_unix_time(
        sum(
            _ID_DIGITS.index(digit) * 64 ** (7 - index)
            for index, digit in enumerate(message_id[:8])
        )
    )
    return created_at if created_at and 2012 <= created_at.year < 2060 else None


def split_formula(typed_text: str) -> tuple[str, str]:
    """Split `typed_text`, such as `1d20 + 5 to hit`, into its formula and its label."""
    match = _FORMULA.match(typed_text[:1000])
    return (match[0], typed_text[match.end() :].strip()) if match else (typed_text, "")


def _build_chat_message(message_id: str, message: _Message) -> ChatMessage:
    roll_parsers: list[Callable[[], SourceRoll]] = []
    title, formulas = "", [str(message.formula)]
    if message.type.endswith("rollresult"):
        roll_parsers.append(
            partial(_parse_roll, message.content, *split_formula(str(message.formula or "")))
        )
    elif message.type == "advancedroll":
        roll_parsers += list_card_roll_parsers(parse_html(str(message.content)))
    elif title_match := _TITLE.search(str(message.content)):
        title = re.sub(r"\]\([^)]*\)|\^\{|\$\[\[[0-9]+\]\]|[\[\]]", "", title_match[1][:1000])
    inline_rolls = message.inlinerolls or []
    for inline_roll in inline_rolls.values() if isinstance(inline_rolls, dict) else inline_rolls:
        if inline_roll and inline_roll.results:
            formulas.append(str(inline_roll.expression))
            roll_parsers.append(
                partial(_parse_roll, inline_roll.results, str(inline_roll.expression or ""), title)
            )
    is_secret = message.type not in _PUBLIC_MESSAGE_TYPES or bool(
        message.target or message.whisper or message.secret
    )
    sent_at = parse_unix_time(message.priority) or parse_id_timestamp(message_id)
    card = parse_card_fields(str(message.rolltemplate or ""), str(message.content), title, formulas)
    return ChatMessage(
        message_id, str(message.sender_name or ""), sent_at, is_secret, roll_parsers, card
    )


def _parse_roll(record: object, formula: str, label: str) -> SourceRoll:
    if beyond20_result := parse_beyond20_roll(formula, label):
        return beyond20_result
    roll = convert_record(record, _Roll, "a Roll20 roll")
    check_formula(formula)
    return build_source_roll(_iter_dice(roll.rolls or (), 0), formula, roll.total, label)


def _iter_dice(terms: Iterable[_Term], depth: int) -> Iterator[Dice]:
    is_subtracted = False
    for term in terms:
        for dice in (
            _iter_group_dice(term, increment_depth(depth))
            if term.type == "G"
            else _iter_term_dice(term)
        ):
            yield replace(dice, minus=dice.minus != is_subtracted)
        if term.type == "M":
            is_subtracted = str(term.expr).rstrip().endswith("-")


def _iter_group_dice(group: _Term, depth: int) -> Iterator[Dice]:
    """Yield the dice of `group`. Its `results` are totals, used only to find the dropped rolls."""
    rolls, results = group.rolls or [], group.results or []
    for index, roll in enumerate(rolls):
        is_dropped = len(rolls) == len(results) > 1 and results[index].dropped
        for dice in _iter_dice(roll if isinstance(roll, list) else [roll], depth):
            yield replace(dice, dropped=tuple(range(len(dice.faces)))) if is_dropped else dice


def _iter_term_dice(term: _Term) -> Iterator[Dice]:
    if term.type != "R" or not term.results:
        return
    if term.table:
        raise InvalidRecordError("a table has no numbered faces")
    sides, faces = 3 if term.fate else term.sides, [result.value for result in term.results]
    if not all(type(number) is int for number in (sides, *faces)):
        raise InvalidRecordError("a die whose faces are not whole numbers")
    dropped = tuple(index for index, result in enumerate(term.results) if result.dropped)
    offset = 2 if term.fate else 0
    yield Dice(sides, tuple(face + offset for face in faces), dropped, fate=bool(term.fate))
