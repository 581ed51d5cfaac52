"""Parsing text that was copied from the Discord client, in a channel where Avrae rolls.

Copying loses the Markdown, the structure of embeds, and the headers of consecutive messages from
one author. This module restores them, so that the text is then read like an export.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from operator import eq, gt, lt

from msgspec import Struct, field

from rollbook.importers.annotated_dice import ANNOTATED_TERM
from rollbook.importers.discord import avrae_observer
from rollbook.importers.discord.avrae_health import HEALTH_LINE
from rollbook.importers.discord.export import add_messages
from rollbook.importers.discord.message import (
    Embed,
    EmbedField,
    EmbedFooter,
    Message,
    SentMessage,
    User,
)
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.parsed_rolls import ImportOptions, InvalidRecordError, ParsedFile
from rollbook.importers.spreadsheet import dates

AVRAE_HEADER = re.compile(r"^[^\S\n]*Avrae\s{0,20}(?:APP|BOT)\s{0,20}[—–-]", re.MULTILINE | re.I)

_HEADER = re.compile(
    r"(?P<author>.{0,80}?) ?(?P<tag>APP|BOT)? ?(?:[—–]|(?<!\S)-) "
    r"(?P<time>(?:[0-9][-0-9./]{5,9},? |(?i:today|yesterday) at )?"
    r"[0-9]{1,2}:[0-9]{2}(?: ?[AaPp][Mm])?)"
)
_CONTINUATION = re.compile(r"\[[0-9]{1,2}:[0-9]{2}(?: ?[AP]M)?\]")
_LABEL = re.compile(r"([A-Z][^:]{0,60}): ")
_FIELD_LINE = re.compile(r"(To Hit|[A-Z]{3} Save|Damage|Healing|THP|DC|Effect)( \(.*\))?: ")
_FOOTER_LINE = re.compile(
    r"Success!|Failure!|(Added to|Joined) combat!|.+ is (UP with 1 HP|DEAD|STABLE)!"
    r"|.+: Dealt -?[0-9]+ damage!"
)
_ITERATION_LINE = re.compile(r"Miss!|(Attack|Iteration) [0-9]+")
_TITLE_LINE = re.compile(
    r"[^:]{1,80} (?:attacks with|casts|uses|makes|took) .{1,170}!"
    r"|[A-Z][^:.,!(]{0,80} [a-z]+s [^:.,!(]{0,80}\b[A-Z][^:.,!(]{0,80}!"
)
"""A title has one of Avrae's verbs, or a custom verb before a capitalized action."""

_TOTAL = re.compile(r"= (-?[0-9]{1,9}|HIT|MISS|CRIT)(?=$|[;.])")
_REROLL = re.compile(r"r[or]([<>]?)([0-9]{1,9})")
_KEEP = re.compile(r"([kp])([hl])([0-9]{1,9})")
_NO_DATE_REASON = "a message without a date; write the date in place of Today or Yesterday"


class _Block(Struct):
    """The lines under one header, with their line numbers."""

    line_number: int
    author: User
    time_text: str
    lines: list[tuple[int, str]] = field(default_factory=list)


def parse_pasted_channel(text: str, file: str, options: ImportOptions) -> ParsedFile:
    parsed, blocks = ParsedFile(file, "discord", options), _split_blocks(text)
    order = options.date_order or dates.infer_date_order(
        ((block.line_number, block.time_text) for block in blocks), file
    )
    messages: list[SentMessage] = []
    for block in blocks:
        try:
            sent_at = dates.parse_time(block.time_text, order).astimezone(UTC)
        except InvalidRecordError:
            error = InvalidRecordError(_NO_DATE_REASON, block.time_text)
            parsed.skip_record(block.line_number, error)
        else:
            messages += _iter_messages(block, sent_at)
    add_messages(parsed, messages)
    return parsed


def _split_blocks(text: str) -> list[_Block]:
    """Split `text` at its headers. The author and the `APP` tag may each have their own line."""
    blocks = [_Block(1, User(), "")]
    for line_number, line in enumerate(map(normalize_line, text.split("\n")), 1):
        lines = blocks[-1].lines
        if header := _HEADER.fullmatch(line):
            name, is_bot = header["author"], bool(header["tag"])
            if not name and lines and lines[-1][1].upper() in ("APP", "BOT"):
                is_bot = bool(lines.pop())
            if not name and lines:
                name = lines.pop()[1]
            if match := re.fullmatch(r"(avrae) ?(?:app|bot)", name, re.IGNORECASE):
                name, is_bot = match[1], True
            blocks.append(_Block(line_number, User(name, name, is_bot=is_bot), header["time"]))
        elif line and not _CONTINUATION.fullmatch(line):
            lines.append((line_number, line))
    return blocks if blocks[0].lines else blocks[1:]


def _iter_messages(block: _Block, sent_at: datetime) -> Iterator[SentMessage]:
    is_avrae = block.author.is_bot and block.author.name.lower() == "avrae"
    groups: list[tuple[int, list[str]]] = []
    for line_number, line in block.lines:
        if not groups or not is_avrae or _starts_message(line):
            groups.append((line_number, []))
        groups[-1][1].append(line)
    for line_number, lines in groups:
        if is_avrae and _is_title(lines[0]):
            message = Message("", block.author, embeds=(_build_embed(lines[0], lines[1:]),))
        else:
            content = "\n".join(map(_restore_markdown, lines) if is_avrae else lines)
            message = Message("", block.author, content=content)
        yield SentMessage(line_number, sent_at, message)


def _starts_message(line: str) -> bool:
    return bool(
        _is_title(line)
        or line.startswith("@")
        or line in (avrae_observer.START_LINE, *avrae_observer.END_LINES)
        or avrae_observer.TURN_LINE.match(line)
        or avrae_observer.JOIN_LINE.match(line)
    )


def _is_title(line: str) -> bool:
    return bool(_TITLE_LINE.fullmatch(line)) and not _FOOTER_LINE.fullmatch(line)


def _build_embed(title: str, lines: list[str]) -> Embed:
    """Return the embed with `lines`. A field's name is the plain line before its first roll."""
    parts: list[tuple[str, list[str]]] = [("", [])]
    footer_lines = []
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        is_plain = not (_LABEL.match(line) or _ITERATION_LINE.fullmatch(line))
        if _FOOTER_LINE.fullmatch(line) or HEALTH_LINE.match(line):
            footer_lines.append(line)
        elif is_plain and (_FIELD_LINE.match(next_line) or _ITERATION_LINE.fullmatch(next_line)):
            parts.append((line, []))
        else:
            if len(parts) == 1 and _FIELD_LINE.match(line):
                parts.append(("Meta", []))
            parts[-1][1].append(_restore_markdown(line))
    description, *fields = (EmbedField(name, "\n".join(values)) for name, values in parts)
    return Embed(title, description.value, tuple(fields), EmbedFooter("\n".join(footer_lines)))


def _restore_markdown(line: str) -> str:
    line = _TOTAL.sub(r"= `\1`", ANNOTATED_TERM.sub(_strike_dropped_faces, line))
    if avrae_observer.TURN_LINE.match(line) or HEALTH_LINE.match(line):
        return line
    if re.fullmatch(r"DC [0-9]+", line):
        return f"**{line}**"
    label = _LABEL.match(line)
    return f"**{label[1]}**: {line[label.end() :]}" if label else line


def _strike_dropped_faces(term: re.Match[str]) -> str:
    """Return `term` with the strikethrough that its reroll and keep operators imply."""
    faces = [face.strip() for face in term["faces"].split(",")]
    if not all(re.fullmatch("[0-9]{1,9}", face) for face in faces):
        return term[0]
    kept = dict(enumerate(map(int, faces)))
    if reroll := _REROLL.search(term["term"]):
        compare, limit = {"<": lt, ">": gt, "": eq}[reroll[1]], int(reroll[2])
        reroll_count = len(faces) - int(term["term"].lower().partition("d")[0] or 1)
        matching = [index for index, face in kept.items() if compare(face, limit)]
        for index in matching[: max(reroll_count, 0)]:
            del kept[index]
    if keep := _KEEP.search(term["term"]):
        selected = set(sorted(kept, key=kept.__getitem__, reverse=keep[2] == "h")[: int(keep[3])])
        kept = {index: kept[index] for index in kept if (index in selected) == (keep[1] == "k")}
    marked = (face if index in kept else f"~~{face}~~" for index, face in enumerate(faces))
    return f"{term['term']} ({', '.join(marked)})"
