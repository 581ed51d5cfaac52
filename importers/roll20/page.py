"""Parsing Roll20's chat archive as a browser saves it, which may have the HTML but not the JSON."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from selectolax.lexbor import LexborNode

from rollbook.importers import keys
from rollbook.importers.files.cleaning import normalize_line, parse_integer
from rollbook.importers.files.html import get_classes, parse_html
from rollbook.importers.parsed_rolls import (
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
    SourceRoll,
)
from rollbook.importers.roll20.archive import (
    ChatMessage,
    add_message,
    parse_id_timestamp,
    split_formula,
)
from rollbook.importers.roll20.inline import DICE_TERM, build_dice, check_formula, parse_roll_title
from rollbook.importers.roll20.sheet_card import list_card_roll_parsers
from rollbook.importers.roll20.templates import parse_card_markup
from rollbook.importers.spreadsheet import dates
from rollbook.importers.totals import build_source_roll, strip_labels

_SECRET_CLASS = re.compile(r"private|whisper|gmroll|secret|hidden")
_ROLL_PREFIX = re.compile(r"(?P<recipient>\(To [^()]*\))? ?(?:rolling )?", re.IGNORECASE)
_WHISPER = re.compile(r"\((?:(To) |From )(.*)\)")
_MODIFIER = re.compile(r" ?\( ?[-+]?[0-9.]+ ?\)$")
_TITLE_SELECTOR = ".sheet-label, .sheet-roll-name, .sheet-title, caption"


def parse_roll20_page(html: str, file: str, options: ImportOptions) -> ParsedFile:
    parsed = ParsedFile(file, "roll20", options, "message")
    messages = parse_html(html).css("div.message")
    speaker_text, displayed_time, seen_ids, key_generator = "", None, set(), keys.KeyGenerator()
    for position, message in enumerate(options.track_progress(messages), 1):
        message_id = message.attributes.get("data-messageid") or key_generator.generate_key(
            "text", _get_text(message)
        )
        classes = _get_style_classes(message)
        if speaker_node := message.css_first(".by"):
            speaker_text = _get_text(speaker_node).removesuffix(":")
        elif "emote" in classes or "desc" in classes:
            speaker_text = ""
        if timestamp_node := message.css_first(".tstamp"):
            displayed_time = _parse_displayed_time(_get_text(timestamp_node))
        if message_id in seen_ids:
            continue
        seen_ids.add(message_id)
        whisper = _WHISPER.fullmatch(speaker_text)
        if whisper is None:
            roller_name = speaker_text
        elif whisper[1]:
            roller_name = ""  # "(To NAME)" names the receiver, not the roller.
        else:
            roller_name = whisper[2]
        is_gm_roll, typed_text = _parse_roll_line(message)
        title = _find_title(message)
        formulas = [typed_text, *map(_get_tooltip, message.css(".inlinerollresult"))]
        is_secret = bool(whisper or is_gm_roll or _SECRET_CLASS.search(" ".join(classes)))
        add_message(
            parsed,
            position,
            ChatMessage(
                message_id,
                roller_name,
                parse_id_timestamp(message_id) or displayed_time,
                is_secret,
                _list_roll_parsers(message, title),
                parse_card_markup(message, title, formulas),
            ),
        )
    parsed.sort_by_time()
    return parsed


def _parse_displayed_time(timestamp: str) -> datetime | None:
    """Return a message's displayed `timestamp` as local time, or None if it has no date.

    Roll20 omits the date from today's messages, and the page does not record when it was saved.
    """
    with suppress(InvalidRecordError):
        return dates.parse_time(timestamp, "mdy").astimezone()
    return None


def _find_title(message: LexborNode) -> str:
    titles = (_MODIFIER.sub("", _get_text(node)) for node in message.css(_TITLE_SELECTOR))
    return next(filter(None, titles), "")


def _list_roll_parsers(message: LexborNode, title: str) -> list[Callable[[], SourceRoll]]:
    inline_parsers = [
        partial(_parse_inline_roll, node, title) for node in message.css(".inlinerollresult")
    ]
    typed_parsers = [partial(_parse_typed_roll, message)] if message.css_first(".diceroll") else []
    return [*typed_parsers, *inline_parsers] or list_card_roll_parsers(message)


def _parse_roll_line(message: LexborNode) -> tuple[bool, str]:
    """Return whether the roll's line names a recipient, and the text that was typed.

    An example of such a line is `(To GM)rolling 1d20`.
    """
    line = _get_text(message.css_first(".formula:not(.formattedformula)"))
    prefix = _ROLL_PREFIX.match(line)
    assert prefix
    return bool(prefix["recipient"]), line[prefix.end() :]


def _parse_typed_roll(message: LexborNode) -> SourceRoll:
    _, typed_text = _parse_roll_line(message)
    formula, label = split_formula(typed_text)
    check_formula(formula)
    face_groups: dict[tuple[int, str], list[tuple[str, bool]]] = {}
    for die in message.css(".diceroll"):
        classes = _get_style_classes(die)
        sides = next(
            (class_name[1:] for class_name in classes if re.fullmatch("d[0-9]{1,9}", class_name)),
            "f",
        )
        face = _get_text(die.css_first(".didroll"))
        if sides == "6" and face in ("-", "0", "+"):  # Roll20 styles a Fate die as a d6.
            sides = "f"
        group_id = die.parent.mem_id if die.parent else 0
        face_groups.setdefault((group_id, sides), []).append((face, "dropped" in classes))
    signs = [bool(minus) for minus, _ in DICE_TERM.findall(strip_labels(formula).lower())]
    signs = signs if len(signs) == len(face_groups) else [False] * len(face_groups)
    signed_groups = zip(face_groups.items(), signs, strict=True)
    dice = [build_dice(sides, faces, minus=minus) for ((_, sides), faces), minus in signed_groups]
    return build_source_roll(
        dice, formula, parse_integer(_get_text(message.css_first(".rolled"))), label
    )


def _parse_inline_roll(result: LexborNode, label: str) -> SourceRoll:
    return parse_roll_title(_get_tooltip(result), parse_integer(_get_text(result)), label)


def _get_tooltip(result: LexborNode) -> str:
    return result.attributes.get("title") or result.attributes.get("original-title") or ""


def _get_style_classes(node: LexborNode) -> list[str]:
    """Return the classes of `node` except the player's id, which could contain `secret`."""
    return [class_name for class_name in get_classes(node) if not class_name.startswith("player-")]


def _get_text(node: LexborNode | None) -> str:
    return normalize_line(node.text(separator=" ")) if node else ""
