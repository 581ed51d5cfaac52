"""What players see of the GM's characters, in a game that conceals their numbers."""

from collections.abc import Collection
from typing import Literal

from msgspec.structs import replace

from rollbook.domain.core.event import CharacterEvent, Command, CommandRecorded, Event, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.freeform.actions.attacks import Hit, Missed
from rollbook.domain.freeform.checks import Checked
from rollbook.domain.freeform.health.damage import Damaged
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.rules.characters import (
    AddCharacter,
    Adjusted,
    Change,
    CharacterChanged,
    SetCharacter,
    SheetEvent,
)

type HealthLevel = Literal["unhurt", "hurt", "bloodied", "down"]

_PUBLIC_TRAITS = ("player", "npc", "dice", "dead")
_COMMAND_KEYS = ("traits", "edits", "sheets")
_DAMAGE_KEYS = ("value", "absorbed", "strike")


def get_health_level(game: FreeformState, sheet: Sheet) -> HealthLevel | None:
    """Return the level of the main meter, if any. At half or less, it is `bloodied`."""
    if (key := game.find_main_meter(sheet)) is None:
        return None
    meter, is_rising = sheet.meters[key], game.definition.get_meter_kind(key).rising
    remaining = meter.maximum - meter.value if is_rising else meter.value
    if remaining == meter.maximum:
        return "unhurt"
    if game.should_be_down(sheet):
        return "down"
    return "bloodied" if 2 * remaining <= meter.maximum else "hurt"


def conceal_event(game: FreeformState, event: Event, command: Command) -> Event:
    """Withhold the roll of a foe's maximum, and the values in a change to a foe's sheet."""
    if not game.is_player_view:
        return event
    match event:
        case Rolled(purpose="maximum") if _writes_foe_sheet(game, command):
            return Withheld("G", n=event.n)
        case CharacterChanged() | Adjusted() if event.sheet.npc:
            changes = dict.fromkeys(
                _conceal_change(game, event.sheet, change) for change in event.changes
            )
            return replace(event, changes=tuple(changes))
    return event


def list_concealed_keys(game: FreeformState, event: Event) -> Collection[str]:
    if not game.is_player_view:
        return ()
    match event:
        case CommandRecorded():
            return _COMMAND_KEYS
        case SheetEvent() if event.sheet.npc:
            return ("sheet",)
        case Hit() | Missed() | Checked() if event.goal and game.is_concealed(event.goal.of):
            return ("goal",)
        case Damaged() if game.is_concealed(event.character_id):
            return _DAMAGE_KEYS
        case CharacterEvent() if game.is_concealed(event.character_id):
            return (*_DAMAGE_KEYS, "amount", "hit", "vitals")
    return ()


def _writes_foe_sheet(game: FreeformState, command: Command) -> bool:
    if isinstance(command, SetCharacter):
        return any(map(game.is_concealed, command.character_ids))
    keys = {key.lower() for key, _ in command.traits} if isinstance(command, AddCharacter) else ()
    return "player" not in keys and "npc" in keys


def _conceal_change(game: FreeformState, sheet: Sheet, change: Change) -> Change:
    if change.key in _PUBLIC_TRAITS:
        return change
    if change.key == game.find_main_meter(sheet):
        return Change(change.key, "", get_health_level(game, sheet) or "")
    return Change("numbers", "", "different")
