"""Detecting the format of a file of rolls from its content, and calling that format's parser."""

import os
import re
from pathlib import Path

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.importers import fantasy_grounds
from rollbook.importers.discord import pasted
from rollbook.importers.discord.export import CSV_HEADER, parse_discord_csv, parse_discord_json
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.files.text_file import read_text
from rollbook.importers.files.workbook import is_workbook, read_worksheets
from rollbook.importers.files.zip_archive import is_zip
from rollbook.importers.foundry import text_export, world
from rollbook.importers.foundry.messages import MessageRecord, parse_messages, split_json_lines
from rollbook.importers.json_records import extract_messages, parse_json
from rollbook.importers.parsed_rolls import ImportOptions, ParsedFile
from rollbook.importers.roll20.archive import MSGDATA, decode_archive, parse_roll20_archive
from rollbook.importers.roll20.page import parse_roll20_page
from rollbook.importers.spreadsheet.reader import parse_spreadsheet, parse_workbook

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]|null|"))')
_COMMENTS_BEFORE_JSON = re.compile(r"((//|#).*\n+)+(?=\{|\[\s*\{)")
_HTML_START = re.compile(r"\s*<[!?a-z]|\s*var\s+msgdata", re.IGNORECASE)
_JSON_LINES = re.compile(r'^\ufeff?\{.*"(_id|timestamp|rolls?)" ?:.*\} *$', re.MULTILINE)
_DISCORD_AS_TEXT = re.compile(r"={20,}\nGuild: |class=\"?chatlog__")


def read_rolls(path: str, options: ImportOptions) -> ParsedFile:
    """Read the rolls in the file or directory at `path`, or on standard input if `path` is `-`."""
    if path == "-":
        return parse_rolls(read_text(path, options.decoding), "standard input", options)
    source_path = Path(path)
    file_name = normalize_line(source_path.absolute().name, 255)
    if path and (chat_log := world.find_chat_log(source_path)):
        return _sort_skipped_records(world.read_world(chat_log, options))
    if path and os.path.isdir(source_path):  # noqa: PTH112 (pathlib raises PermissionError)
        return _sort_skipped_records(world.read_json_directory(source_path, options))
    if is_workbook(path):
        return parse_workbook(read_worksheets(path), file_name, options)
    if is_zip(path):
        return _sort_skipped_records(world.read_backup(path, options))
    return parse_rolls(read_text(path, options.decoding), file_name, options, source_path)


def parse_rolls(
    text: str, file: str, options: ImportOptions, path: Path | None = None
) -> ParsedFile:
    """Detect the format of `text` and parse its rolls.

    `path` is used to find a Foundry world's other files.
    """
    if comments := _COMMENTS_BEFORE_JSON.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    text_start = text[:20_000]
    is_json = _JSON_START.match(text_start) or (
        _JSON_LINES.search(text_start) and not _HTML_START.match(text_start)
    )
    if is_json:
        return _sort_skipped_records(_parse_json_log(text, file, options, path))
    if _DISCORD_AS_TEXT.search(text[:200_000]):
        raise BadFile(
            f"{file} is a Discord channel saved as text or HTML, which does not keep the bots' "
            "rolls apart from what people typed. Export it again, as JSON."
        )
    if _HTML_START.match(text_start) or fantasy_grounds.LOG_SIGNATURE.search(text_start):
        return _sort_skipped_records(_parse_html_log(text, file, options))
    if pasted.AVRAE_HEADER.search(text[:200_000]):
        return _sort_skipped_records(pasted.parse_pasted_channel(text, file, options))
    if CSV_HEADER.search(text_start[:2000]):
        return _sort_skipped_records(parse_discord_csv(text, file, options))
    if text_export.MESSAGE_HEADER.search(text_start):
        return _sort_skipped_records(text_export.parse_text_export(text, file, options))
    return _sort_skipped_records(parse_spreadsheet(text, file, options))


def _sort_skipped_records(parsed: ParsedFile) -> ParsedFile:
    parsed.skipped.sort(key=lambda skipped: (skipped.file, skipped.line))
    return parsed


def _parse_html_log(text: str, file: str, options: ImportOptions) -> ParsedFile:
    msgdata_match = MSGDATA.search(text)
    if msgdata_match and msgdata_match[1]:
        return parse_roll20_archive(decode_archive(msgdata_match[1], file), file, options)
    if "data-messageid" in text:
        return parse_roll20_page(text, file, options)
    if fantasy_grounds.LOG_SIGNATURE.search(text[:20_000]):
        return fantasy_grounds.parse_fantasy_grounds(text, file, options)
    raise BadFile(
        f"{file} is a web page without Roll20's messages. Open the game's Chat Archive, choose "
        "Show on One Page, and save that. From Fantasy Grounds, give the campaign's chatlog.html."
    )


def _parse_json_log(text: str, file: str, options: ImportOptions, path: Path | None) -> ParsedFile:
    if re.match(r'\s*\{"hash":', text):
        raise BadFile(
            f"{file} is a Rollbook export.",
            Hint(t"Use {CommandLine('restore')}, or name it with {Flag('--ledger')}."),
        )
    documents = world.load_world_documents(path, options)
    try:
        document = parse_json(text, file)
    except BadFile:
        if not _JSON_START.match(text) or re.match(r"\s*\{(?!\s*\n)", text):
            return parse_messages(split_json_lines(text), file, options, "line", documents)
        raise
    if path and path.name == "world.json" and (chat_log := world.find_chat_log(path.parent)):
        return world.read_world(chat_log, options)
    messages = extract_messages(document)
    if any(map(_is_roll20_page, messages[:100])):
        return parse_roll20_archive(messages, file, options)
    if any(map(_is_discord_message, messages[:100])):
        return parse_discord_json(document, file, options)
    records = [MessageRecord(position, message) for position, message in enumerate(messages, 1)]
    return parse_messages(records, file, options, "message", documents)


def _is_roll20_page(page: object) -> bool:
    messages = page.values() if isinstance(page, dict) else ()
    return any(
        isinstance(message, dict) and {".priority", "who"} & message.keys() for message in messages
    )


def _is_discord_message(message: object) -> bool:
    author = message.get("author") if isinstance(message, dict) else None
    return isinstance(author, dict) and "isBot" in author
