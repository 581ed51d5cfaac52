"""Tracks every combatant's card and each side's vigour, recomputing only what may have changed."""

from collections.abc import Iterable
from math import fsum

from rollbook.domain.core.state import AnyGameState
from rollbook.projections.view import AnyView, Card


class CombatantTracker:
    """The current `cards` by character id, and `mean_vigour` and `total_vigour` by side.

    These dictionaries are replaced on change and never mutated, so frames can share them.
    """

    def __init__(self, view: AnyView) -> None:
        self._view = view
        self._game: AnyGameState | None = None
        self._side_by_character: dict[int, int] = {}
        self._departures: dict[int, str] = {}
        self._vigour_by_side: dict[int, dict[int, float]] = {}
        self.cards: dict[int, Card] = {}
        self.mean_vigour: dict[int, float] = {}
        self.total_vigour: dict[int, float] = {}

    def advance_to(
        self, game: AnyGameState, side_by_character: dict[int, int], departures: dict[int, str]
    ) -> list[int]:
        """Update to `game`, and return the ids whose card, side or presence changed."""
        previous_game, self._game = self._game, game
        if (
            previous_game is None
            or side_by_character is not self._side_by_character
            or departures is not self._departures
        ):
            return self._rebuild_cards(game, side_by_character, departures)
        if game is previous_game:
            return []
        candidate_ids = self._view.find_stale_card_ids(previous_game, game)
        if candidate_ids is None or game.fight is None or game.fight is not previous_game.fight:
            return self._update_cards(game, side_by_character)
        retired_ids = [
            character_id for character_id in departures if character_id not in game.characters
        ]
        return self._update_cards(
            game,
            [
                character_id
                for character_id in (*candidate_ids, *retired_ids)
                if character_id in side_by_character
            ],
        )

    def _rebuild_cards(
        self, game: AnyGameState, side_by_character: dict[int, int], departures: dict[int, str]
    ) -> list[int]:
        character_ids = self.cards | side_by_character
        old_states = {
            character_id: self._get_display_state(character_id) for character_id in character_ids
        }
        self._side_by_character, self._departures = side_by_character, departures
        sheets = (
            game.characters[character_id]
            for character_id in side_by_character
            if character_id in game.characters
        )
        self.cards = {sheet.id: self._view.build_card(game, sheet) for sheet in sheets}
        self._vigour_by_side = {side: {} for side in side_by_character.values()}
        self._update_vigour(side_by_character)
        return [
            character_id
            for character_id in character_ids
            if self._get_display_state(character_id) != old_states[character_id]
        ]

    def _get_display_state(self, character_id: int) -> tuple[object, ...]:
        return (
            self.cards.get(character_id),
            self._side_by_character.get(character_id),
            self._departures.get(character_id),
        )

    def _update_cards(self, game: AnyGameState, candidate_ids: Iterable[int]) -> list[int]:
        changed_cards: dict[int, Card | None] = {}
        for character_id in candidate_ids:
            sheet = game.characters.get(character_id)
            card = self._view.build_card(game, sheet) if sheet else None
            if card != self.cards.get(character_id):
                changed_cards[character_id] = card
        if changed_cards:
            self.cards = dict(self.cards)
            for character_id, card in changed_cards.items():
                if card is None:
                    del self.cards[character_id]
                else:
                    self.cards[character_id] = card
            self._update_vigour(changed_cards)
        return list(changed_cards)

    def _update_vigour(self, changed_ids: Iterable[int]) -> None:
        for character_id in changed_ids:
            is_present = character_id in self.cards and character_id not in self._departures
            vigour = min(1, max(0, self.cards[character_id].vigour)) if is_present else 0
            self._vigour_by_side[self._side_by_character[character_id]][character_id] = vigour
        self.total_vigour = {
            side: fsum(member_vigour.values())
            for side, member_vigour in self._vigour_by_side.items()
        }
        self.mean_vigour = {
            side: self.total_vigour[side] / len(member_vigour)
            for side, member_vigour in self._vigour_by_side.items()
        }
