"""Parsing Dice Maiden's rolls. A reply lists sorted faces, and only its request names the dice."""

import re
from collections.abc import Iterator

from rollbook.domain.core.roll import Dice
from rollbook.importers.discord.dice_maiden_requests import (
    DiceTerm,
    normalize_request,
    parse_dice_terms,
    translate_formula,
)
from rollbook.importers.discord.message import BotRoll, Message
from rollbook.importers.files.cleaning import parse_integer
from rollbook.importers.parsed_rolls import NO_DIE_REASON, InvalidRecordError, SourceRoll
from rollbook.importers.totals import build_source_roll

_REQUESTER = re.compile(
    r"(?:🎲 |:game_die: )?"
    r"(?:\*\*(?P<escaped>(?:\\.|[^\n\\])+?)\*\*|(?P<plain>[^\n`]*?)) (?:Request:|Rolls?[: ])"
)
_REQUEST = re.compile(r"Request: `\[?(?:/roll )?([^`]*?)\]?`")
_REASON = re.compile(r"Reason: `([^`]*)`")
_FACE_LISTS = re.compile(r"(?<!Request: )(?<!Reason: )`((?:\[[-+0-9, ]*\](?:, )?)+)`")
_RESULT = re.compile(r"(?:Result: `?|= \*\*)(-?[0-9]{1,12})")
_FATE_FACES = {"-": 1, "": 2, "0": 2, "+": 3}


def iter_dice_maiden_rolls(
    message: Message, default_sides: int | None
) -> Iterator[BotRoll | InvalidRecordError]:
    """Yield the rolls in `message`.

    `default_sides` applies to a roll that does not show its request.
    """
    text = message.content
    requester_name = _parse_requester_name(text)
    request = match[1] if (match := _REQUEST.search(text)) else ""
    for line in text.split("\n"):
        request = match[1] if (match := _REQUEST.search(line)) else request
        reason = _REASON.search(line) or _REASON.search(text.rpartition("\n")[2])
        face_lists, result = _parse_face_lists(line), _RESULT.search(line)
        if not (face_lists or result):
            continue
        if "` Rerolls: `" in line:
            yield InvalidRecordError(
                "Dice Maiden does not show the faces that it rolls again", request
            )
            continue
        try:
            total = int(result[1]) if result else None
            formula = normalize_request(request)
            yield BotRoll(
                _parse_roll(formula, face_lists, total, reason[1] if reason else "", default_sides),
                requester_name,
            )
        except InvalidRecordError as error:
            yield error


def _parse_requester_name(text: str) -> str:
    """Return the name that begins a reply. Markdown is escaped in a name that is in bold."""
    match = _REQUESTER.match(text)
    if match is None:
        return ""
    return match["plain"] or re.sub(r"\\([][\\*_~`|])", r"\1", match["escaped"] or "")


def _parse_face_lists(line: str) -> list[str]:
    """Return the faces of each term. In `[6, 3], [4]` the 4 is an explosion of the same term."""
    spans = (span.replace("], [", ", ") for span in _FACE_LISTS.findall(line))
    return [face_list for span in spans for face_list in re.findall(r"\[(.*?)\]", span)]


def _parse_roll(
    formula: str, face_lists: list[str], total: int | None, reason: str, default_sides: int | None
) -> SourceRoll:
    if not face_lists:
        raise InvalidRecordError("a roll whose faces are not shown", formula)
    terms = parse_dice_terms(formula)
    if not formula and default_sides and len(face_lists) == 1:
        terms = [DiceTerm(str(default_sides))]
    elif not formula:
        raise InvalidRecordError(NO_DIE_REASON)
    pairs = list(zip(face_lists, terms, strict=False))
    if len(terms) != len(face_lists) or not all(_has_expected_count(*pair) for pair in pairs):
        raise InvalidRecordError("a roll whose faces cannot be matched to its dice", formula)
    dice = [_parse_dice(face_list, term) for face_list, term in pairs]
    roll = build_source_roll(
        dice, formula, total, reason, translated_formula=translate_formula(formula)
    )
    if not formula and total is not None and len(dice[0].faces) == 1:
        return SourceRoll(roll.dice, total, total - dice[0].value, reason)
    return roll


def _has_expected_count(face_list: str, term: DiceTerm) -> bool:
    return term.dice_count in (None, face_list.count(",") + 1)


def _parse_dice(face_list: str, term: DiceTerm) -> Dice:
    face_texts = [face_text.strip() for face_text in face_list.split(",")]
    is_fate = term.kind == "f"
    faces = [
        _FATE_FACES.get(face_text) if is_fate else parse_integer(face_text)
        for face_text in face_texts
    ]
    if None in faces:
        raise InvalidRecordError("not a face", face_list)
    sides = {"f": 3, "%": 100}.get(term.kind) or int(term.kind)
    return Dice(sides, tuple(face or 0 for face in faces), minus=term.minus, fate=is_fate)
