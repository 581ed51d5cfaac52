"""The chat log as the game systems' modules read it, and the observations that they add to it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.chat_message import ChatMessage, MessageRoll
from rollbook.importers.foundry.midi_markup import MidiMarkup
from rollbook.importers.foundry.participants import (
    ParticipantDirectory,
    get_speaker_reference,
    parse_reference,
)
from rollbook.importers.foundry.world_documents import WorldDocuments
from rollbook.importers.json_records import convert_record
from rollbook.importers.parsed_rolls import InvalidRecordError

Number = Annotated[float, Meta(ge=-limits.MAX_INTEGER, le=limits.MAX_INTEGER)]

_MAX_NEIGHBOR_DISTANCE = 40


class RollOptions(Struct, rename="camel"):
    """dnd5e 4 renamed `target_value` to `target`, and `critical` to `critical_success`.

    On a damage roll, `critical` is a boolean, which dnd5e 4 renamed to `is_critical`.
    """

    type: Any = None
    target: Number | None = None
    target_value: Number | None = None
    critical: Any = None
    critical_success: Any = None
    is_critical: Any = None


class StoredRoll(Struct):
    """What a game system stores about a roll, apart from its dice."""

    kind: str | None = msgspec.field(name="class", default="")
    formula: str | None = ""
    total: Number | None = None
    options: RollOptions = msgspec.field(default_factory=RollOptions)


@dataclass
class EntryObservation:
    """An observation as the GM saw it, and the part that the players saw, if they saw any."""

    key: str
    complete: Observation
    public: Observation | None


@dataclass
class LogEntry:
    """A message with its rolls and observations. `line` and `file` locate it for the report.

    `title` is the name of the item on its card. `is_merged` is set once the observations of
    Midi-QOL account for it.
    """

    key: str
    line: int
    file: str
    message: ChatMessage
    at: datetime
    rolls: list[MessageRoll]
    title: str
    midi_markup: MidiMarkup
    index: int = 0
    speaker: Participant | None = None
    is_merged: bool = False
    observations: list[EntryObservation] = field(default_factory=list)

    @cached_property
    def stored_rolls(self) -> list[StoredRoll]:
        records = self.message.roll_records
        return [convert_record(record, StoredRoll, "a game system's roll") for record in records]

    def find_roll(self, stored_index: int) -> MessageRoll | None:
        """Return the roll imported from `stored_rolls[stored_index]`, or None if none was."""
        key = str(stored_index + 1)
        return next((roll for roll in self.rolls if roll.card_roll.key == key), None)

    def list_roll_keys(self, *stored_indexes: int) -> tuple[str, ...]:
        return tuple(roll.key for roll in map(self.find_roll, stored_indexes) if roll)

    def add_observation(self, name: str, observation: Observation, **public_values: Any) -> str:
        """Add `observation` and return its key. `name` must be unique within this entry.

        `public_values` replace the fields that the players did not see.
        """
        public = None if self.message.is_secret else replace(observation, **public_values)
        return self.add_observation_parts(name, observation, public)

    def add_secret_observation(self, name: str, observation: Observation) -> str:
        return self.add_observation_parts(name, observation, None)

    def add_observation_parts(
        self, name: str, complete: Observation, public: Observation | None
    ) -> str:
        """Add `complete`, of which the players saw `public`, even if the message is secret."""
        self.observations.append(EntryObservation(f"{self.key}:{name}", complete, public))
        return self.observations[-1].key

    def find_observation_key(self, name: str) -> str:
        key = f"{self.key}:{name}"
        return key if any(observation.key == key for observation in self.observations) else ""


class ChatLog:
    """The entries of a log in order of time, with its participants and its world's documents."""

    def __init__(self, entries: Sequence[LogEntry], documents: WorldDocuments) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.at)
        self.documents = documents
        self.participants = ParticipantDirectory([entry.message for entry in entries], documents)
        self.entries_by_id = {entry.message.id: entry for entry in entries if entry.message.id}
        for index, entry in enumerate(self.entries):
            entry.index = index
            entry.speaker = self.participants.find_speaker(entry.message)

    def find_participant(
        self, entry: LogEntry, *uuids: str | None, name: str = ""
    ) -> Participant | None:
        """Return the participant that `entry` refers to by `uuids`, or None if they have no id."""
        scene_id = get_speaker_reference(entry.message).scene_id
        return self.participants.find_participant(parse_reference(*uuids), name, scene_id)

    def is_by_gm(self, entry: LogEntry) -> bool:
        return self.participants.is_gm(entry.message.user_id)

    def iter_neighbors(self, entry: LogEntry, max_delay: timedelta) -> Iterator[LogEntry]:
        """Yield the other entries within `max_delay` of `entry`, the nearest in time first."""
        start = max(entry.index - _MAX_NEIGHBOR_DISTANCE, 0)
        neighbors = self.entries[start : entry.index + _MAX_NEIGHBOR_DISTANCE]
        for neighbor in sorted(neighbors, key=lambda neighbor: abs(neighbor.at - entry.at)):
            if neighbor is not entry and abs(neighbor.at - entry.at) <= max_delay:
                yield neighbor


def convert_flags[T](value: object, target_type: type[T], description: str) -> T:
    """Convert a system's or a module's data to `target_type`. `description` names it in errors."""
    try:
        return msgspec.convert(value or {}, target_type, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidRecordError(f"{description} in an unknown layout", str(error)) from None


def round_down(number: float | None) -> int | None:
    return None if number is None else math.floor(number)


def is_on_players_side(participant: Participant) -> bool:
    """Return whether a player has the sheet of `participant`, so that its numbers are no secret."""
    return participant.role in ("hero", "ally")


def hide_foe_name(participant: Participant) -> Participant:
    return participant if is_on_players_side(participant) else replace(participant, name="")
