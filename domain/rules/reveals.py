"""Revealing hidden characters. See `domain/core/hidden_characters.py` for how they are stored."""

from collections.abc import Iterable
from itertools import count

from msgspec.structs import replace

from rollbook.domain.core import character_map, limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.hidden_characters import remove_expired_conditions
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.decision import AnyDecision
from rollbook.domain.rules.characters import SheetEvent, check_character_limit, validate_unused_name
from rollbook.domain.system import Rules


class Reveal[C: Character](Command, frozen=True, tag="character-reveal"):
    """Reveal characters. `sheets` are complete, because the players' copy does not have them."""

    sheets: tuple[C, ...]


class CharacterRevealed[C: Character](SheetEvent[C], frozen=True, tag="character-revealed"):
    """The character keeps the id that they had while hidden."""

    def apply(self, game: AnyGameState) -> AnyGameState:
        if self.sheet.id in game.hidden:
            game = replace(game, hidden=character_map.set_sheet(game.hidden, self.sheet.id, None))
        return game.with_sheet(self.sheet)


def build_reveal_command(game: AnyGameState, character_ids: Iterable[int]) -> Reveal[Character]:
    return Reveal(
        tuple(
            remove_expired_conditions(game.hidden[character_id], game.clock)
            for character_id in character_ids
        )
    )


def reveal_characters[C: Character](decision: AnyDecision, command: Reveal[C]) -> None:
    for sheet in command.sheets:
        if sheet.id in decision.game.characters or not 0 < sheet.id < decision.command_event.n:
            raise Refused(f"{sheet.name} is not hidden.")
        check_character_limit(decision.game)
        name = validate_unused_name(decision.game, _make_unique_name(decision.game, sheet.name))
        decision.emit(CharacterRevealed(replace(sheet, name=name)))


def _make_unique_name(game: AnyGameState, name: str) -> str:
    """Return `name`, or its next unused numbered form if a visible character now has `name`."""
    if not names.find_character_by_name(game, name):
        return name
    base_name = name.rstrip("0123456789 ")[: limits.MAX_NAME_LENGTH - 5]
    return next(
        candidate
        for number in count(2)
        if not names.find_character_by_name(game, candidate := f"{base_name} {number}")
    )


RULES: Rules = {Reveal: reveal_characters}
EVENTS = (CharacterRevealed,)
