"""Running each game system's module over a chat log, and adding the observations to an import."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from rollbook.importers.foundry.observations import midi_hit_points
from rollbook.importers.foundry.observations.chat_log import ChatLog, LogEntry
from rollbook.importers.foundry.observations.core import CoreReader
from rollbook.importers.foundry.observations.dnd5e import Dnd5eReader
from rollbook.importers.foundry.observations.health_monitor import HealthMonitorReader
from rollbook.importers.foundry.observations.midi_cards import MidiCard, is_midi_card
from rollbook.importers.foundry.observations.midi_settings import (
    STRICTEST_SETTINGS,
    MidiSettings,
    hide_gm_rolls,
    load_midi_settings,
)
from rollbook.importers.foundry.observations.pf2e import (
    Pf2eReader,
    has_hidden_names,
    hide_speaker_name,
)
from rollbook.importers.foundry.observations.pf2e_falls import Pf2eFallReader
from rollbook.importers.foundry.observations.repeated_spells import remove_repeated_spells
from rollbook.importers.foundry.observations.status_cards import StatusCardReader
from rollbook.importers.parsed_rolls import InvalidRecordError, ParsedFile


def read_observations(log: ChatLog, parsed: ParsedFile) -> None:
    """Add the observations in `log` to `parsed`, and set the roller and secrecy of its rolls.

    A message with invalid data is reported once. Its rolls are still imported.
    """
    invalid_keys: set[str] = set()

    def apply_to_entries(read: Callable[[LogEntry], None], entries: Iterable[LogEntry]) -> None:
        for entry in entries:
            try:
                read(entry)
            except InvalidRecordError as error:
                if entry.key not in invalid_keys:
                    invalid_keys.add(entry.key)
                    parsed.skip_record(entry.line, error, entry.file)

    for entry in log.entries:
        for roll in entry.rolls:
            name = roll.card_roll.roller_name
            roll.roller = log.participants.find_by_name(name) if name else entry.speaker
    entries = [entry for entry in log.entries if not entry.message.deleted]
    damage_cards = list(filter(midi_hit_points.get_undo_flag, entries))
    item_cards = [entry for entry in entries if is_midi_card(entry)]
    settings = _load_settings(log, item_cards[0], parsed) if item_cards else None

    apply_to_entries(CoreReader(log).read_entry, entries)
    apply_to_entries(lambda entry: midi_hit_points.register_targets(log, entry), damage_cards)
    if settings:
        apply_to_entries(
            lambda entry: MidiCard(log, entry, settings).read_observations(), item_cards
        )
    apply_to_entries(lambda entry: midi_hit_points.read_damage_card(log, entry), damage_cards)
    apply_to_entries(Dnd5eReader(log).read_entry, entries)
    apply_to_entries(Pf2eReader(log).read_entry, entries)
    apply_to_entries(Pf2eFallReader(log).read_entry, entries)
    apply_to_entries(HealthMonitorReader(log).read_entry, entries)
    apply_to_entries(StatusCardReader(log).read_entry, entries)
    remove_repeated_spells(log)
    if has_hidden_names(log):
        apply_to_entries(hide_speaker_name, entries)
    if settings:
        apply_to_entries(
            lambda entry: hide_gm_rolls(entry, settings), filter(log.is_by_gm, entries)
        )

    secret_roll_keys = {
        roll.key
        for entry in log.entries
        for roll in entry.rolls
        if roll.is_secret or roll.is_deleted
    }
    apply_to_entries(lambda entry: _add_observations(entry, secret_roll_keys, parsed), entries)


def _load_settings(log: ChatLog, first_card: LogEntry, parsed: ParsedFile) -> MidiSettings:
    """Return the settings of Midi-QOL. If they are invalid, report that at `first_card`."""
    try:
        return load_midi_settings(log)
    except InvalidRecordError as error:
        parsed.skip_record(first_card.line, error, first_card.file)
        return STRICTEST_SETTINGS


def _add_observations(entry: LogEntry, secret_roll_keys: set[str], parsed: ParsedFile) -> None:
    """Add each observation in `entry`: its public part, and its complete form if that differs."""
    for observation in entry.observations:
        if public := observation.public:
            roll_keys = tuple(key for key in public.roll_keys if key not in secret_roll_keys)
            public = replace(public, roll_keys=roll_keys)
            parsed.add_observation(public, observation.key, entry.at)
        if observation.complete != public:
            parsed.add_observation(observation.complete, observation.key, entry.at, is_secret=True)
