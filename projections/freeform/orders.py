"""The freeform initiative order, for one game state or for each step of a fight."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.freeform.turns.order import can_take_turn
from rollbook.projections.view import InitiativeSlot


def build_initiative_order(game: FreeformState) -> tuple[InitiativeSlot, ...]:
    return _OrderBuilder(game).build_order(game)


def iter_initiative_orders(games: Iterable[FreeformState]) -> Iterator[tuple[InitiativeSlot, ...]]:
    """Yield the order for each of `games`, reusing slots until their text may have changed."""
    previous_game: FreeformState | None = None
    for game in games:
        if previous_game is None or _is_slot_text_stale(previous_game, game):
            builder = _OrderBuilder(game)
            order = builder.build_order(game)
        elif previous_game.turns is not game.turns:
            order = builder.build_order(game)
        previous_game = game
        yield order


def _is_slot_text_stale(previous_game: FreeformState, game: FreeformState) -> bool:
    if previous_game.turns.order is not game.turns.order or previous_game.fight is not game.fight:
        return True
    for character_id in list_changed_ids(previous_game.characters, game.characters):
        old_sheet = previous_game.characters.get(character_id)
        new_sheet = game.characters[character_id]
        if old_sheet is None or (old_sheet.name, old_sheet.status) != (
            new_sheet.name,
            new_sheet.status,
        ):
            return True
    return False


class _OrderBuilder:
    """Caches each character's slot in two forms: before and after their turn."""

    def __init__(self, game: FreeformState) -> None:
        self._pending_slots = []
        for entry in game.turns.order:
            sheet = game.characters[entry.character_id]
            text = str(entry.score) if sheet.status == "ok" else f"{entry.score}, {sheet.status}"
            self._pending_slots.append(InitiativeSlot(sheet.id, sheet.name, text))
        self._done_slots = [replace(slot, done=True) for slot in self._pending_slots]
        unrolled_sheets = (
            game.characters[character_id] for character_id in game.list_awaiting_initiative()
        )
        self._unrolled_slots = [
            InitiativeSlot(sheet.id, sheet.name, "no initiative yet") for sheet in unrolled_sheets
        ]

    def build_order(self, game: FreeformState) -> tuple[InitiativeSlot, ...]:
        """Return the initiative order as of the current turn of `game`."""
        turns = game.turns
        if not (turns.round or turns.order):
            return ()
        acted_ids, current_index = set(turns.acted), turns.find_index(turns.current)
        slots = []
        for index, entry in enumerate(turns.order):
            is_skipped = index < (current_index or 0) and not can_take_turn(
                game, entry.character_id
            )
            if index == current_index:
                text = f"{entry.score}, now"
                slots.append(replace(self._pending_slots[index], text=text, current=True))
            elif entry.character_id in acted_ids or is_skipped:
                slots.append(self._done_slots[index])
            else:
                slots.append(self._pending_slots[index])
        return (*slots, *self._unrolled_slots)
