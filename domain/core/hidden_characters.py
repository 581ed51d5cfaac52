"""Hidden characters, stored outside `GameState.characters` so that none is shown by accident.

Only a `hidden` command can read them, and its events are withheld from the players. No other
command depends on them, so the players' copy of the record verifies without them.
"""

from msgspec.structs import replace

from rollbook.domain.core.event import GameEvent, GmStateEvent
from rollbook.domain.core.state import AnyGameState, AnyState, Character


def include_hidden[G: AnyGameState](game: G) -> G:
    """Return the GM's view of `game`, in which `characters` includes the hidden characters."""
    if not game.hidden:
        return game
    hidden = {
        character_id: remove_expired_conditions(sheet, game.clock)
        for character_id, sheet in game.hidden.items()
    }
    return replace(game, characters=dict(game.characters.items()) | hidden, hidden=hidden)


def remove_expired_conditions[C: Character](sheet: C, clock: int) -> C:
    """Return the hidden `sheet` without the conditions that have expired at game time `clock`.

    No event records their expiry, because the commands that advance the clock are public.
    """
    sources = tuple(
        source for source in sheet.condition_sources if source.until is None or source.until > clock
    )
    if sources == sheet.condition_sources:
        return sheet
    expired = {source.condition for source in sheet.condition_sources} - {
        source.condition for source in sources
    }
    conditions = tuple(condition for condition in sheet.conditions if condition not in expired)
    return replace(sheet, conditions=conditions, condition_sources=sources)


def exclude_hidden[G: AnyGameState](game: G) -> G:
    """Return the players' view of `game`, which has no hidden characters."""
    if not game.hidden:
        return game
    characters = {
        character_id: sheet
        for character_id, sheet in game.characters.items()
        if character_id not in game.hidden
    }
    return replace(game, characters=characters, hidden={})


def get_visible_state(state: AnyState, *, gm: bool) -> AnyState:
    game = include_hidden(state.game) if gm else exclude_hidden(state.game).get_player_view()
    return replace(state, game=game)


def apply_hidden_event[G: AnyGameState](event: GameEvent, game: G) -> G:
    """Return `game` after the hidden `event`, which cannot change a public character."""
    if isinstance(event, GmStateEvent):
        updated_game: G = event.apply(game)
        return updated_game
    return replace(game, hidden=event.apply(replace(game, characters=game.hidden)).characters)
