"""The options, result types and dice validation that all roll importers share."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.event import Part
from rollbook.domain.core.message import Flag, Message
from rollbook.domain.core.roll import Dice, Origin, Rolled
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import Participant
from rollbook.importers.files.cleaning import normalize_line, normalize_name
from rollbook.importers.files.text_file import DecodingOptions
from rollbook.importers.observations import normalize_observation

DateOrder = Literal["dmy", "mdy", "ymd"]
Visibility = Literal["public", "gm"]
ProgressTracker = Callable[[Sequence[Any]], Iterable[Any]]
"""Iterates over a long sequence, and may show a progress bar."""

VALID_YEARS = range(1971, 2200)

NO_FACE_REASON = "no natural face"
NO_DIE_REASON = t"no die is named; {Flag('--sides')} gives one"
SUM_ONLY_REASON = "several dice, of which the log keeps only the sum"
KEPT_DIE_ONLY_REASON = "the log keeps only the die that counted, and that alone would look biased"


class ImportOptions(Struct, frozen=True):
    """The options of `import`.

    `default_roller` is used for rolls for which the file names no roller.

    `visibility` applies to the rolls that the file does not mark as secret. `publish_damage` makes
    public the changes of hit points that the source showed only to the GM.
    """

    sides: int | None = None
    default_roller: str = ""
    columns: tuple[tuple[str, str], ...] = ()
    date_order: DateOrder | None = None
    track_progress: ProgressTracker = iter
    decoding: DecodingOptions = DecodingOptions()
    sheet: str = ""
    visibility: Visibility | None = None
    publish_damage: bool = False


class InvalidRecordError(Exception):
    """One row or message cannot be imported, and is skipped.

    The report groups these errors by `reason`, so record-specific values belong in `excerpt`.
    T-strings compare by identity, so a `reason` that is one must be a constant.
    """

    def __init__(self, reason: Message, excerpt: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.excerpt = normalize_line(excerpt[:200], 40)


class SkippedRecord(Struct, frozen=True):
    """A record that was not imported. `line` is its line number or message number.

    `file` is set if the import was of a directory, and `sheet` if it was of a workbook.
    """

    line: int
    reason: Message
    excerpt: str = ""
    file: str = ""
    sheet: str = ""


class SourceRoll(Struct, frozen=True):
    """A roll as read from its source, before it is given an import key.

    `formula` is in the source's notation. `notation` is the same formula in Rollbook's, and is set
    only if the total is not a plain sum. `subtotals` replace the dice whose faces the source does
    not store. See `Origin` for `selected`.
    """

    dice: tuple[Dice, ...]
    total: int | None = None
    modifier: int = 0
    label: str = ""
    secret: bool = False
    formula: str = ""
    notation: str = ""
    subtotals: tuple[Part, ...] = ()
    selected: bool = False


class ParsedFile(Struct):
    """The rolls and observations parsed from one file, and the records that were skipped.

    `rollers` maps a roll's key to its roller, where the source identifies one.
    `unit` is what the report's locations refer to: "line" or "message". See
    `keys.compute_list_keys` for `prefix_keys`. `alternate_keys` maps a roll's key to another key
    under which it may already have been imported. If the format `has_unmarked_secrets`, its rolls
    are recorded only if `options.visibility` is set.
    """

    file: str
    format: str
    options: ImportOptions
    unit: str = "line"
    rolls: list[Rolled] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    rollers: dict[str, Participant] = field(default_factory=dict)
    skipped: list[SkippedRecord] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    diceless_message_count: int = 0
    prefix_keys: list[list[tuple[str, str]]] = field(default_factory=list)
    alternate_keys: dict[str, str] = field(default_factory=dict)
    has_unmarked_secrets: bool = False

    def add_roll(
        self,
        roll: SourceRoll,
        key: str,
        *,
        roller_name: str = "",
        player: str = "",
        rolled_at: datetime | None = None,
        is_deleted: bool = False,
        roller: Participant | None = None,
    ) -> None:
        """Add `roll`. If the source identifies the `roller`, that overrides `roller_name`."""
        origin = Origin(
            self.file,
            self.format,
            key,
            rolled_at,
            normalize_name(player),
            is_deleted,
            roll.formula,
            roll.selected,
        )
        if roller:
            roller_name = roller.name or roller_name
            self.rollers[key] = roller
        is_secret = roll.secret or is_deleted or self.options.visibility == "gm"
        modifier = (Part("modifier", roll.modifier),) if roll.modifier else ()
        self.rolls.append(
            Rolled(
                self.resolve_roller_name(roller_name) or None,
                "imported",
                roll.dice,
                "imported",
                label=normalize_line(roll.label),
                parts=roll.subtotals + modifier,
                total=roll.total,
                origin=origin,
                formula=roll.notation,
                derived=bool(roll.notation),
                blind=generate_blind() if is_secret else "",
            )
        )

    def add_observation(
        self, observation: Observation, key: str, at: datetime, *, is_secret: bool = False
    ) -> None:
        """Add `observation`, which follows those added so far with the same time `at`.

        A `key` may be added twice: first with what the players saw, and then, with `is_secret`,
        with all that the GM saw. Raise `InvalidRecordError` if a number is invalid.
        """
        try:
            observation = normalize_observation(observation)
        except ValueError as error:
            raise InvalidRecordError("a number that is not a valid integer", str(error)) from None
        blind = generate_blind() if is_secret or self.options.visibility == "gm" else ""
        self.observations.append(replace(observation, key=key, at=at, blind=blind))

    def resolve_roller_name(self, roller_name: str) -> str:
        return normalize_name(roller_name) or normalize_name(self.options.default_roller)

    def skip_record(self, line: int, error: InvalidRecordError, file: str = "") -> None:
        self.skipped.append(SkippedRecord(line, error.reason, error.excerpt, file))

    def count_records(self) -> int:
        """Return the number of rolls and skipped records so far."""
        return len(self.rolls) + len(self.skipped)

    def sort_by_time(self) -> None:
        """Sort the rolls by time, with undated ones last.

        Chat logs are not stored in chronological order.
        """
        max_time = datetime.max.replace(tzinfo=UTC)
        self.rolls.sort(key=lambda roll: (roll.origin and roll.origin.at) or max_time)


def generate_blind() -> str:
    """Return a random value for `Event.blind`, which makes an imported roll GM-only."""
    return secrets.token_hex(16)


def validate_dice(dice: Iterable[Dice]) -> tuple[Dice, ...]:
    """Return the non-empty terms of `dice`.

    Raise `InvalidRecordError` if a face is out of range for its die, or if the roll exceeds the
    limits.
    """
    terms = tuple(term for term in dice if term.faces)
    if sum(len(term.faces) for term in terms) > limits.MAX_DICE:
        raise InvalidRecordError(f"more than {limits.MAX_DICE:,} dice in one roll")
    for term in terms:
        if not 1 <= term.sides <= limits.MAX_SIDES:
            raise InvalidRecordError(f"a die must have from 1 to {limits.MAX_SIDES:,} sides")
        for face in term.faces:
            if not 1 <= face <= term.sides:
                raise InvalidRecordError(f"not a face of a d{term.sides}", str(face)[:20])
    return terms


def parse_unix_time(timestamp: object) -> datetime | None:
    """Return `timestamp` (seconds or milliseconds) as local time, or None if it is implausible."""
    if isinstance(timestamp, str) and re.fullmatch("[0-9]{1,15}", timestamp):
        timestamp = int(timestamp)
    if not isinstance(timestamp, int | float):
        return None
    try:
        parsed_time = datetime.fromtimestamp(
            timestamp / 1000 if timestamp >= 1e11 else timestamp, UTC
        )
        return parsed_time.astimezone() if parsed_time.year in VALID_YEARS else None
    except OverflowError, OSError, ValueError:
        return None
