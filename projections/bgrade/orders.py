"""B-Grade's initiative order, for one game state or for each step of a fight."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rollbook.domain.bgrade.model.actions import (
    AttackAction,
    MiracleAction,
    SpellAction,
    list_set_targets,
)
from rollbook.domain.bgrade.model.state import BGradeState, Move
from rollbook.domain.core.character_map import list_changed_ids
from rollbook.projections.bgrade.phrases import describe_action, get_character_name
from rollbook.projections.view import InitiativeSlot

_SlotCache = dict[tuple[Move, bool], InitiativeSlot]
"""Slots that have already been built, keyed by `(move, is_done)`."""


def build_initiative_order(game: BGradeState) -> tuple[InitiativeSlot, ...]:
    return _build_order(game, {})


def iter_initiative_orders(games: Iterable[BGradeState]) -> Iterator[tuple[InitiativeSlot, ...]]:
    """Yield the order for each of `games`, reusing slots until their text may have changed."""
    previous_game: BGradeState | None = None
    slot_cache: _SlotCache = {}
    order: tuple[InitiativeSlot, ...] = ()
    for game in games:
        if previous_game is None or _is_slot_text_stale(previous_game, game):
            slot_cache = {}
            order = _build_order(game, slot_cache)
        elif _has_round_advanced(previous_game, game):
            order = _build_order(game, slot_cache)
        previous_game = game
        yield order


def _is_slot_text_stale(previous_game: BGradeState, game: BGradeState) -> bool:
    if (
        previous_game.round.plans is not game.round.plans
        or previous_game.content is not game.content
    ):
        return True
    if previous_game.fight is not game.fight or previous_game.rules is not game.rules:
        return True
    changed_ids = list_changed_ids(previous_game.characters, game.characters)
    return any(
        get_character_name(previous_game, character_id) != get_character_name(game, character_id)
        for character_id in changed_ids
    )


def _has_round_advanced(previous_game: BGradeState, game: BGradeState) -> bool:
    previous_round, current_round = previous_game.round, game.round
    return (
        previous_round.rolled_at != current_round.rolled_at
        or previous_round.moves is not current_round.moves
        or previous_round.played is not current_round.played
    )


def _build_order(game: BGradeState, slot_cache: _SlotCache) -> tuple[InitiativeSlot, ...]:
    if game.fight is None or not game.round.rolled_at:
        return ()
    order = []
    for moves, is_done in ((game.round.played, True), (game.list_moves_by_initiative(), False)):
        for move in moves:
            if move.set:
                if (slot := slot_cache.get((move, is_done))) is None:
                    slot = slot_cache[move, is_done] = _build_slot(game, move, is_done=is_done)
                order.append(slot)
    return tuple(order)


def _build_slot(game: BGradeState, move: Move, *, is_done: bool) -> InitiativeSlot:
    action = game.get_action(move)
    if isinstance(action, AttackAction) and move.target:
        action = replace(action, targets=(move.target,))
    elif isinstance(action, SpellAction | MiracleAction):
        action = replace(
            action, target=move.target, others=list_set_targets(action, move.target)[1:]
        )
    text = f"{move.set}, {describe_action(game, action, brief=True)}"
    return InitiativeSlot(
        move.character_id, get_character_name(game, move.character_id), text, is_done
    )
