"""The table as the room displays it: the characters' cards, turn order and pending choices."""

from typing import Any

from rollbook.application.games import load_game_definition
from rollbook.domain.core.clock import format_clock_time
from rollbook.domain.core.state import AnyGameState, AnyState, Character
from rollbook.domain.system import AnyGameSystem
from rollbook.projections import board
from rollbook.projections.view import AnyView

Json = dict[str, Any]


def build_table_json(system: AnyGameSystem, state: AnyState, since: AnyState | None = None) -> Json:
    """Return the table in `state` as JSON.

    If `since` is given, `characters` has only those that changed after that state, and `gone` has
    the ids of those that were removed.
    """
    view, game, session = load_game_definition(system.name).view, state.game, state.record.session
    turn_status, fight = view.build_turn_status(game), game.fight
    sheets = (
        game.characters.values()
        if since is None
        else _list_changed_characters(view, since.game, game)
    )
    table_json = {
        "campaign": state.record.name,
        "game": system.title,
        "clock": format_clock_time(game.clock),
        "moment": format_moment(system.name, state),
        "session": session
        and {"number": session.number, "title": session.title, "commitment": session.commitment},
        "fight": fight
        and {"number": fight.number, "title": fight.title, "round": turn_status.round},
        "characters": [
            _build_character_row(view, game, sheet, turn_status.awaited_ids) for sheet in sheets
        ],
        "order": turn_status.order,
        "prompt": board.build_prompt(view, game),
        "disputes": state.record.disputes,
    }
    if since is not None:
        table_json["gone"] = [
            character_id
            for character_id in since.game.characters
            if character_id not in game.characters
        ]
    return table_json


def format_moment(system: str, state: AnyState) -> str:
    """Return `"<session>.<fight>.<round>"`. A submission with another `moment` is stale."""
    game, session = state.game, state.record.session
    round_number = load_game_definition(system).view.build_turn_status(game).round
    return (
        f"{session.number if session else 0}.{game.fight.n if game.fight else 0}."
        f"{round_number or 0}"
    )


def has_table_changed(before: AnyState, after: AnyState) -> bool:
    def get_displayed_fields(state: AnyState) -> tuple[object, ...]:
        session = state.record.session
        return state.game, state.record.disputes, session and session.n

    return get_displayed_fields(before) != get_displayed_fields(after)


def _build_character_row(
    view: AnyView, game: AnyGameState, sheet: Character, awaited_ids: tuple[int, ...]
) -> Json:
    return {
        "card": view.build_card(game, sheet),
        "player": sheet.player or None,
        "npc": sheet.npc,
        "hidden": sheet.id in game.hidden,
        "side": game.fight and game.fight.sides.get(sheet.id),
        "awaited": sheet.id in awaited_ids,
    }


def _list_changed_characters(
    view: AnyView, before: AnyGameState, after: AnyGameState
) -> list[Character]:
    """Return the characters whose rows differ between `before` and `after`.

    Cards are slow to build, so they are compared only if their inputs may have changed.
    """
    awaited_before = view.build_turn_status(before).awaited_ids
    awaited_after = view.build_turn_status(after).awaited_ids
    affected_ids = {*awaited_before, *awaited_after, *(before.hidden.keys() ^ after.hidden.keys())}
    affected_ids.update(
        character_id for game in (before, after) if game.fight for character_id in game.fight.sides
    )

    def has_changed(sheet: Character) -> bool:
        if (old_sheet := before.characters.get(sheet.id)) is None:
            return True
        if sheet.id not in affected_ids and view.get_card_cache_key(
            before, old_sheet
        ) == view.get_card_cache_key(after, sheet):
            return False
        return _build_character_row(
            view, before, old_sheet, awaited_before
        ) != _build_character_row(view, after, sheet, awaited_after)

    return list(filter(has_changed, after.characters.values()))
