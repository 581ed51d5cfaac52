"""Recording a game's definition, so that the rules read it from state and never from a file."""

from collections.abc import Mapping

from msgspec.structs import replace

from rollbook.domain.core.event import Command, GameEvent
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.health.damage import update_down_status
from rollbook.domain.freeform.sheets.traits import TEMPORARY_KEY
from rollbook.domain.freeform.state import FreeformState, Meter, Sheet
from rollbook.domain.system import Rules


class Define(Command, frozen=True, tag="define"):
    """Set the game's definition. With `preset`, `init` recorded it, and it survives undo."""

    definition: Definition
    preset: bool = False

    @property
    def survives_undo(self) -> bool:
        return self.preset


class Defined(GameEvent, frozen=True, tag="defined"):
    """The whole definition was replaced. A stat with the key of a defined meter becomes a meter.

    If the game has temporary points, a meter named `temp` becomes them.
    """

    definition: Definition
    preset: bool = False

    @property
    def survives_undo(self) -> bool:
        return self.preset

    def apply(self, game: FreeformState) -> FreeformState:
        characters = self._convert_stats_to_meters(game.characters)
        hidden = self._convert_stats_to_meters(game.hidden)
        return replace(game, definition=self.definition, characters=characters, hidden=hidden)

    def _convert_stats_to_meters(self, characters: Mapping[int, Sheet]) -> dict[int, Sheet]:
        sheets = dict(characters.items())
        for kind in self.definition.meters:
            for character_id, sheet in sheets.items():
                if (maximum := sheet.stats.get(kind.key, 0)) > 0:
                    stats = {key: value for key, value in sheet.stats.items() if key != kind.key}
                    meters = {
                        **sheet.meters,
                        kind.key: Meter(0 if kind.rising else maximum, maximum),
                    }
                    sheets[character_id] = replace(sheet, stats=stats, meters=meters)
        for character_id, sheet in sheets.items() if self.definition.temporary_points else ():
            meters = dict(sheet.meters)
            if meter := meters.pop(TEMPORARY_KEY, None):
                sheets[character_id] = replace(sheet, meters=meters, temporary=meter.value)
        return sheets


def define_game(decision: Decision[FreeformState], command: Define) -> None:
    defined = decision.emit(Defined(command.definition, command.preset))
    for character_id in decision.game.characters:
        update_down_status(decision, character_id, defined)


RULES: Rules = {Define: define_game}
EVENTS = (Defined,)
