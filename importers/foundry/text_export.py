"""Parsing the `.txt` export of Foundry's chat log, in which a roll is `formula = terms = total`."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice
from rollbook.importers import keys
from rollbook.importers.files.cleaning import parse_integer
from rollbook.importers.foundry.markup import extract_purpose, strip_roller_name
from rollbook.importers.parsed_rolls import (
    KEPT_DIE_ONLY_REASON,
    SUM_ONLY_REASON,
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
    SourceRoll,
)
from rollbook.importers.spreadsheet import dates
from rollbook.importers.totals import (
    build_source_roll,
    has_dice_notation,
    infer_modifier,
    strip_labels,
)

MESSAGE_HEADER = re.compile(
    r"^\[([0-9][^\]\n]{6,16}:[0-9]{2}[^\]\n]{0,12})\](?: (.*))?$", re.MULTILINE
)

_ROLL = re.compile(r"([^=]*(?:\S=\S[^=]*)*) = ([-+*/0-9. ]+) = (-?[0-9]{1,12}(?:\.[0-9]+)?)")
_OPERATOR = re.compile(r"([-+*/])(?![^(){}]*[)}])")
_SINGLE_DIE = re.compile(r"1?d([0-9]{1,9})(?: [a-z, ]+)?", re.IGNORECASE)
_HORIZONTAL_RULE = re.compile(r"-{20,}")


def parse_text_export(text: str, file: str, options: ImportOptions) -> ParsedFile:
    parsed, key_generator = ParsedFile(file, "foundry-text", options), keys.KeyGenerator()
    headers = list(MESSAGE_HEADER.finditer(text))
    end_offsets = [*(next_header.start() for next_header in headers[1:]), len(text)]
    header_line_number = 1
    previous_header_offset = 0
    for header, end in options.track_progress(list(zip(headers, end_offsets, strict=True))):
        header_line_number = header_line_number + text.count(
            "\n", previous_header_offset, header.start()
        )
        previous_header_offset = header.start()
        lines = [line.strip() for line in text[header.end() : end].split("\n")]
        roller_name = (header[2] or "").strip()
        rolled_at = _parse_timestamp(header[1])
        previous_record_count = parsed.count_records()
        for line_number, line in enumerate(lines, header_line_number):
            if (
                len(line) < 1000
                and (match := _ROLL.fullmatch(line))
                and has_dice_notation(match[1])
            ):
                roll = _parse_roll(match, parsed, line_number)
                if roll.dice:
                    key = key_generator.generate_key(
                        "foundry-text", " ".join(header[0].split()), line
                    )
                    parsed.add_roll(
                        replace(roll, label=_find_purpose(lines, roller_name)),
                        key,
                        roller_name=roller_name,
                        rolled_at=rolled_at,
                    )
        if parsed.count_records() > previous_record_count:
            continue
        if has_dice_notation(" ".join(lines)):
            parsed.skip_record(
                header_line_number, InvalidRecordError("text that names dice, with no roll of them")
            )
        else:
            parsed.diceless_message_count += 1
    parsed.has_unmarked_secrets = True
    parsed.notes.append(
        "The world's folder has every die, and marks whispers. Import one of the two, and not both."
    )
    return parsed


def _parse_timestamp(timestamp: str) -> datetime | None:
    """Return `timestamp` as local time, or None if it is invalid.

    Foundry uses US format in every language.
    """
    with suppress(InvalidRecordError):
        return dates.parse_time(
            " ".join(timestamp.split()), "dmy" if "." in timestamp else "mdy"
        ).astimezone()
    return None


def _find_purpose(lines: list[str], roller_name: str) -> str:
    """Return the flavor text in `lines`.

    Before version 10, that text is between the total and the breakdown.
    """
    content_lines = [line for line in lines if line and not _HORIZONTAL_RULE.fullmatch(line)]
    if len(content_lines) != 3 or not re.fullmatch("-?[0-9.]+", content_lines[0]):
        return ""
    flavor = extract_purpose(content_lines[1])
    return "" if " = " in flavor else strip_roller_name(flavor, roller_name)


def _parse_roll(match: re.Match[str], parsed: ParsedFile, line_number: int) -> SourceRoll:
    """Return the roll with the dice of its single-die terms.

    Every other dice term is reported to `parsed` as skipped, and is kept as a subtotal.
    """
    formula, total = match[1], float(match[3])
    terms, values = (
        _OPERATOR.split(expression) for expression in (strip_labels(formula), match[2])
    )
    if terms[1::2] != values[1::2]:
        parsed.skip_record(line_number, InvalidRecordError(SUM_ONLY_REASON, formula))
        return SourceRoll(())
    dice, subtotals, is_subtracted = [], [], False
    for term, value_text in zip(map(str.strip, terms), map(str.strip, values), strict=True):
        value = parse_integer(value_text)
        if value is not None and (die_match := _SINGLE_DIE.fullmatch(term)):
            dice.append(Dice(int(die_match[1]), (value,), minus=is_subtracted))
        elif has_dice_notation(term):
            has_selection_modifier = re.search("d[0-9]+(k|d|r|m)", term)
            parsed.skip_record(
                line_number,
                InvalidRecordError(
                    KEPT_DIE_ONLY_REASON if has_selection_modifier else SUM_ONLY_REASON, term
                ),
            )
            subtotals.append(Part("sum", -(value or 0) if is_subtracted else value or 0, term[:40]))
        is_subtracted = (
            (not is_subtracted if term == "-" else is_subtracted)
            if term in ("+", "-", "")
            else False
        )
    try:
        roll = build_source_roll(dice, formula, total, subtotals=tuple(subtotals))
    except InvalidRecordError as error:
        parsed.skip_record(line_number, error)
        return SourceRoll(())
    # Early versions left the modifiers out of the formula: `1d20 = 14 = 19`.
    return infer_modifier(roll) if len(terms) == 1 else roll
