"""The report on an import of rolls: what was imported, and what was skipped and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from rollbook.domain.core.message import TERMINAL, Flag, Hint, Message
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import HitPointChange, HitPointObservation, Observation
from rollbook.importers.parsed_rolls import NO_FACE_REASON, ParsedFile, SkippedRecord
from rollbook.projections.text.english import format_count

_FORMAT_LABELS = {
    "list": "a list of faces",
    "csv": "a spreadsheet",
    "foundry": "Foundry's messages",
    "workbook": "a workbook",
    "foundry-text": "Foundry's text export",
    "roll20": "a Roll20 archive",
    "fantasy-grounds": "a Fantasy Grounds log",
    "discord": "a Discord channel",
}
_MAX_LISTED_LOCATIONS = 10


class RecordedRolls(Struct, frozen=True):
    """What an import added.

    `new_characters` are the names of the characters that it created, and `fight_numbers` are those
    of its new fights. `unpublished_count` is the number of the log's observations of hit points
    that only the GM can see.
    """

    events: range
    rolls: Sequence[Rolled]
    new_characters: Sequence[str]
    observations: Sequence[Observation]
    fight_numbers: Sequence[int]
    unpublished_count: int


def serialize_import_report(parsed: ParsedFile, recorded: RecordedRolls) -> dict[str, Any]:
    new_rolls = recorded.rolls
    return {
        "file": parsed.file,
        "format": parsed.format,
        "imported": len(new_rolls),
        "repeats": len(parsed.rolls) - len(new_rolls),
        "dice": [
            {"sides": sides, "count": count}
            for sides, count in sorted(_count_dice_by_sides(new_rolls).items())
        ],
        "secret": sum(bool(roll.blind) for roll in new_rolls),
        "deleted": _count_deleted(new_rolls),
        "characters": list(recorded.new_characters),
        "fights": list(recorded.fight_numbers),
        "hit_point_changes": _count_hit_point_changes(recorded.observations),
        "published": _count_published(parsed, recorded),
        "unpublished": recorded.unpublished_count,
        "skipped": [
            {
                "file": skipped.file or parsed.file,
                parsed.unit: skipped.line,
                "reason": TERMINAL.render(skipped.reason),
                "excerpt": skipped.excerpt,
            }
            | ({"sheet": skipped.sheet} if skipped.sheet else {})
            for skipped in parsed.skipped
        ],
        "without_dice": parsed.diceless_message_count,
        "notes": TERMINAL.render_lines(parsed.notes),
    }


def iter_report_lines(parsed: ParsedFile, recorded: RecordedRolls, verb: str) -> Iterator[Message]:
    new_rolls = recorded.rolls
    published_count = _count_published(parsed, recorded)
    roll_count_text = format_count(len(new_rolls), "roll") if new_rolls else "no new rolls"
    if recorded.fight_numbers:
        fight_count_text = format_count(len(recorded.fight_numbers), "fight")
        roll_count_text = f"{fight_count_text} and {roll_count_text}"
    elif published_count and not new_rolls:
        roll_count_text = f"hit points for the players, and {roll_count_text},"
    yield f"{verb} {roll_count_text} from {parsed.file} ({_FORMAT_LABELS[parsed.format]})."
    timestamps = [roll.origin.at for roll in new_rolls if roll.origin and roll.origin.at]
    days = (
        dict.fromkeys(f"{timestamp:%Y-%m-%d}" for timestamp in (min(timestamps), max(timestamps)))
        if timestamps
        else {}
    )
    secret_count = sum(bool(roll.blind) for roll in new_rolls)
    values_by_title = {
        "Dice": format_list(
            [
                f"{count:,} × d{sides}"
                for sides, count in _count_dice_by_sides(new_rolls).most_common()
            ]
        ),
        "Rolled": " to ".join(days),
        "New characters": format_list(recorded.new_characters),
        "Changes of hit points": _format_nonzero_count(
            _count_hit_point_changes(recorded.observations)
        ),
        "Secret, for the GM alone": _format_nonzero_count(secret_count),
        "Of those, deleted at the source, as by clearing the chat": _format_nonzero_count(
            _count_deleted(new_rolls)
        ),
        "Imported before": _format_nonzero_count(len(parsed.rolls) - len(new_rolls)),
        "Messages without dice": _format_nonzero_count(parsed.diceless_message_count),
    }
    yield from (f"  {title}: {value}" for title, value in values_by_title.items() if value)
    yield from (t"  {note}" for note in parsed.notes)
    yield from iter_skipped_lines(parsed)
    if 10 * sum(skipped.reason == NO_FACE_REASON for skipped in parsed.skipped) > len(parsed.rolls):
        yield (
            "Many rows have no face. If those are mostly low dice, such as the ones dropped with "
            "advantage, the rest will look biased."
        )
    if published_count:
        yield (
            f"This import lets the players see {format_count(published_count, 'record')} of hit "
            "points, in their replays and recaps."
        )
    if recorded.unpublished_count:
        yield (
            t"Only the GM can see {format_count(recorded.unpublished_count, 'record')} of hit "
            t"points. To show those in the players' replays and recaps, import the same log with "
            t"{Flag('--publish-damage')}."
        )


def iter_skipped_lines(parsed: ParsedFile) -> Iterator[Message]:
    """Yield a line for each reason for skipping records, with the first few locations."""
    records_by_reason: dict[Message, list[SkippedRecord]] = {}
    for record in parsed.skipped:
        records_by_reason.setdefault(record.reason, []).append(record)
    if records_by_reason:
        yield f"Skipped {len(parsed.skipped):,}:"
    for reason, records in records_by_reason.items():
        locations = list(
            dict.fromkeys(record.file or _format_location(record) for record in records)
        )
        unit = "file" if records[0].file else parsed.unit
        if len(locations) > 1:
            unit += "s"
        excerpt = records[0].excerpt
        if excerpt:
            excerpt = f" (such as {excerpt})" if len(records) > 1 else f" ({excerpt})"
        location_text = f"{unit} {format_list(locations, max_items=_MAX_LISTED_LOCATIONS)}"
        yield t"  {location_text}: {reason}{excerpt}"
    if any(len(records) > _MAX_LISTED_LOCATIONS for records in records_by_reason.values()):
        yield Hint(t"  {Flag('--dry-run')} {Flag('--json')} lists them all.")


def _format_location(skipped: SkippedRecord) -> str:
    return f"{skipped.line} of {skipped.sheet}" if skipped.sheet else str(skipped.line)


def _count_dice_by_sides(rolls: Sequence[Rolled]) -> Counter[int]:
    return Counter(sides for roll in rolls for sides in roll.sides)


def _count_hit_point_changes(observations: Sequence[Observation]) -> int:
    return len({event.key for event in observations if isinstance(event, HitPointChange)})


def _count_published(parsed: ParsedFile, recorded: RecordedRolls) -> int:
    """Return the number of public observations of hit points that `publish_damage` stored."""
    if not parsed.options.publish_damage:
        return 0
    return sum(
        isinstance(event, HitPointObservation) and not event.blind
        for event in recorded.observations
    )


def _count_deleted(rolls: Sequence[Rolled]) -> int:
    return sum(bool(roll.origin and roll.origin.deleted) for roll in rolls)


def _format_nonzero_count(count: int) -> str:
    return f"{count:,}" if count else ""
