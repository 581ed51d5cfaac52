"""Parsing d100 character bios in the rulebook's format, ignoring any surrounding prose."""

import re
from bisect import bisect
from operator import attrgetter

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import CommandLine, Hint, Message, join_sentences
from rollbook.domain.d100.sheet import FULL_HEALTH, POWERS, STATS
from rollbook.importers.files.cleaning import is_missing_value, normalize_line
from rollbook.importers.sheets.file_sheet import FileSheet, ParsedSheets, SheetFormat
from rollbook.importers.visibility import classify_heading, is_secret_label, parse_is_secret

_LABEL = re.compile(
    rf"({'|'.join(STATS)}|health|player)(?:[- ]power)?(?:[- ](?:rating|value|points))?",
    re.IGNORECASE,
)
_STAT_LINE = re.compile(rf"{_LABEL.pattern} ?: ?(.*)", re.IGNORECASE)
_MARKUP = re.compile(r"\*+|\[/?[biu]\]|^[-•>#\s]+", re.IGNORECASE)
_PROSE = re.compile(r"[^\W0-9]+( [\w']+){4}")
_TRAILING_NOTE = re.compile(r" ?[(\[].*")
_BRACKETED = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_TITLE = re.compile(
    r"(?:(?:character )?name ?: ?)?([^(\[]*?) ?(?:[(\[](.*)[)\]])?:?", re.IGNORECASE
)


class _Bio(Struct):
    line: int
    title: str
    values: dict[str, str] = field(default_factory=dict)
    hidden: bool | None = None


def read_sheets(text: str, file: str) -> ParsedSheets:
    """Parse the bios in `text`. Each is a name, followed by lines like `Action Value: 15`.

    A line such as `Hidden: yes` applies to the nearest name above it.
    """
    bios: list[_Bio] = []
    pending_bio: _Bio | None = None
    visibility_lines: dict[int, bool] = {}
    lines = text.split("\n")
    for line_number, raw_line in enumerate(lines, 1):
        line = _MARKUP.sub("", normalize_line(raw_line)).strip()
        if (match := _STAT_LINE.fullmatch(line)) and not _PROSE.match(match[2]):
            key = match[1].lower()
            if (
                not bios
                or key in bios[-1].values
                or (pending_bio and _should_start_new_bio(bios[-1], key))
            ):
                bios.append(pending_bio or _Bio(line_number, ""))
            bios[-1].values[key], pending_bio = _TRAILING_NOTE.sub("", match[2]), None
        elif (is_hidden := _parse_visibility_line(line)) is not None:
            visibility_lines[line_number] = is_hidden
        elif line and not (pending_bio and _is_filler_line(line)):
            pending_bio = _Bio(line_number, line)
    bios = [bio for bio in bios if any(map(bio.values.get, STATS))]
    if bios:
        _apply_visibility(bios, visibility_lines, lines, file)
    return ParsedSheets([_build_sheet(bio, file) for bio in bios])


def normalise_labels(sheet: FileSheet, notes: list[Message]) -> FileSheet:
    """Turn the rulebook's labels, such as `Action Value`, into keys, and leave out Health."""
    traits, given_keys = [], {names.make_key(key) for key, _ in sheet.traits}
    for typed, value in sheet.traits:
        key = names.make_key(typed)
        label = _LABEL.fullmatch(key)
        if label and (
            not key.endswith("-power") or (value.isdigit() and label[1] not in given_keys)
        ):
            key = label[1]
        if key != "health":
            traits.append((key, value))
        elif value != str(FULL_HEALTH):
            notes.append(
                join_sentences(
                    f"{sheet.location}: Health {limits.quote_input(value)} was left out.",
                    Hint(t"It starts at {FULL_HEALTH}, and {CommandLine('adjust')} changes it."),
                )
            )
    return replace(sheet, traits=tuple(traits))


def _parse_visibility_line(line: str) -> bool | None:
    """Return whether `line`, such as `Hidden: yes` or `(GM only)`, hides a character.

    Return None if `line` is not about visibility.
    """
    heading, _, value = line.partition(":")
    if not value:
        return is_secret_label(heading) or None
    kind = classify_heading(heading)
    return parse_is_secret(kind, value.strip(" .")) if kind else None


def _apply_visibility(
    bios: list[_Bio], visibility_lines: dict[int, bool], lines: list[str], file: str
) -> None:
    """Set `hidden` on each bio. Refuse a line that could be a heading for the bios below it."""
    for line_number, is_hidden in visibility_lines.items():
        index = bisect(bios, line_number, key=attrgetter("line")) - 1
        is_heading = index < 0 or (
            index + 1 < len(bios)
            and not lines[line_number - 2].strip()
            and not "".join(lines[line_number : bios[index + 1].line - 1]).strip()
        )
        if is_heading and is_hidden:
            raise BadFile(
                f"{file}, line {line_number}: it is unclear which characters are hidden. Put "
                "'Hidden: yes' directly under the name of each."
            )
        if not is_heading:
            bios[index].hidden = bios[index].hidden or is_hidden


def _should_start_new_bio(bio: _Bio, key: str) -> bool:
    """Return whether `bio` is complete, so that the stat `key` after other text starts another."""
    return key != "health" and all(stat in bio.values for stat in STATS if stat not in POWERS)


def _is_filler_line(line: str) -> bool:
    """Return whether `line` may separate a name from its stats, like `Age: 24` or an underline."""
    match = re.fullmatch(r"[=_~]+|(?!(character )?name ?:)[\w ]{1,20}: .*", line, re.IGNORECASE)
    return bool(match)


def _build_sheet(bio: _Bio, file: str) -> FileSheet:
    location = f"{file}, line {bio.line}"
    heading, hidden = bio.title, bio.hidden
    for bracketed in _BRACKETED.findall(heading):
        if is_secret_label(bracketed):
            heading, hidden = heading.replace(bracketed, ""), True
    title = (
        _TITLE.fullmatch(heading.strip()) if len(heading) <= 3 * limits.MAX_NAME_LENGTH else None
    )
    if not title or not title[1] or len(title[1]) > limits.MAX_NAME_LENGTH:
        raise BadFile(
            f"{location}: these stats have no name above them. Put one there, such as "
            "Leslie (Pyrokinesis)."
        )
    traits = {key: value for key, value in bio.values.items() if not is_missing_value(value)}
    power_stats = [stat for stat in POWERS if traits.get(stat, "0") != "0"]
    if power_stats and title[2]:
        power_names = (
            re.split(r" ?(?:[,/;&]| and ) ?", title[2], maxsplit=1)
            if power_stats[1:]
            else [title[2]]
        )
        traits |= {
            f"{stat}-power": name for stat, name in zip(power_stats, power_names, strict=False)
        }
    return FileSheet(title[1], tuple(traits.items()), location, hidden)


BIO_FORMAT = SheetFormat(read_sheets, normalise_labels)
