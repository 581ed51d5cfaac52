"""What `show` prints: the state of the game and each character's sheet, as text and as JSON."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any
lazy from unicodedata import combining, east_asian_width

from msgspec import to_builtins

from rollbook.domain.core.clock import format_clock_time
from rollbook.domain.core.names import format_list
from rollbook.domain.core.state import AnyGameState, AnyState, Character
from rollbook.domain.rules.fights import list_standing_sides
from rollbook.projections.text.possessions import format_items
from rollbook.projections.view import AnyView, Card


def build_sheet_json(view: AnyView, game: AnyGameState, sheet: Character) -> dict[str, Any]:
    """Return `sheet` as `show NAME --json` prints it: the common keys and the game's own."""
    common_fields = {
        "id": sheet.id,
        "name": sheet.name,
        "status": view.build_card(game, sheet).status,
        "player": sheet.player or None,
        "npc": sheet.npc,
        "dice": "table" if sheet.table_dice else "ledger",
        "conditions": list(sheet.conditions),
        "terms": {
            duration.condition: {"rounds": duration.rounds or None, "until": duration.until}
            for duration in sheet.list_combined_sources()
        },
        "items": sheet.items,
        "hidden": sheet.id in game.hidden,
    }
    return common_fields | view.build_sheet_json(game, sheet)


def build_board_json(view: AnyView, state: AnyState) -> dict[str, Any]:
    """Return `state` as `show --json` prints it."""
    game, session = state.game, state.record.session
    return {
        "campaign": state.record.name,
        "system": view.system.name,
        "n": state.n,
        "clock": game.clock,
        "rules": {rule.key: rule.get_value(game) for rule in view.system.house_rules},
        "session": session
        and {"number": session.number, "title": session.title, "commitment": session.commitment},
        "characters": [build_sheet_json(view, game, sheet) for sheet in game.characters.values()],
        "fight": _build_fight_json(view, game),
        "disputes": to_builtins(state.record.disputes),
    }


def format_board(view: AnyView, state: AnyState) -> Iterator[str]:
    """Yield the lines of `show`: the header, the cards, the initiative order and open disputes."""
    game, session = state.game, state.record.session
    session_text = f"session {session.number}" if session else "no session open"
    campaign_text = (
        f"{state.record.name} ({view.system.title})" if state.record.name else view.system.title
    )
    yield f"{campaign_text}, {session_text}, {format_clock_time(game.clock)}, at #{state.n}"
    turn_status = view.build_turn_status(game)
    if game.fight:
        yield ""
        round_text = f", round {turn_status.round}" if turn_status.round else ""
        yield f"Fight {game.fight.number}: {game.fight.title}{round_text}"
    yield from _format_roster(view, game)
    if turn_status.order:
        yield from ("", "Order")
        yield from align_columns(
            [("  done" if slot.done else "", slot.name, slot.text) for slot in turn_status.order]
        )
    if prompt_lines := build_prompt(view, game):
        yield from ("", *prompt_lines)
    if state.record.disputes:
        yield from ("", "Open disputes")
    for dispute in state.record.disputes:
        yield f"  #{dispute.n} {dispute.by} disputes #{dispute.event}: {dispute.reason}"


def format_sheet(
    view: AnyView, game: AnyGameState, sheet: Character, notes: Sequence[tuple[str, str]] = ()
) -> Iterator[str]:
    """Yield the lines of `show NAME`. `notes` are extra `(label, text)` rows to add at the end."""
    owner = "the GM's" if sheet.npc else sheet.player and f"played by {sheet.player}"
    role = ", ".join(filter(None, (owner, "hidden" if sheet.id in game.hidden else "")))
    card = view.build_card(game, sheet)
    yield f"{sheet.name}{role and f' ({role})'}: {card.status}"
    rows = [(meter.label, meter.text) for meter in card.meters]
    if card.tags:
        rows.append(("Now", ", ".join(card.tags)))
    rows += list_sheet_details(view, game, sheet)
    if sheet.table_dice:
        rows.append(("Dice", "physical, typed in"))
    yield from align_columns([("", label, text) for label, text in (*rows, *notes)])


def list_sheet_details(
    view: AnyView, game: AnyGameState, sheet: Character
) -> list[tuple[str, str]]:
    """Return the `(label, text)` rows that are shown below the card of `sheet`."""
    return [
        *view.list_sheet_details(game, sheet),
        *([("Items", format_items(sheet))] if sheet.items else []),
    ]


def build_prompt(view: AnyView, game: AnyGameState) -> Sequence[str]:
    """Return lines that say what play is waiting for.

    If at most one side of the fight is standing, the last line suggests `fight end`.
    """
    lines = view.build_turn_status(game).prompt
    if game.fight and len(sides := list_standing_sides(view.system, game)) < 2:
        names = [game.characters[character_id].name for side in sides for character_id in side]
        standing_text = (
            f"Still standing: only {format_list(names)}" if names else "Nobody is left standing"
        )
        return (*lines, f"{standing_text}. `fight end` closes the fight.")
    return lines


def format_cards(cards: Sequence[Card]) -> list[str]:
    """Return one line per card, with each meter in its own column."""
    labels = list(dict.fromkeys(meter.label for card in cards for meter in card.meters))

    def build_row(card: Card) -> tuple[str, ...]:
        meters = {meter.label: f"{meter.label} {meter.text}" for meter in card.meters}
        cells = (meters.get(label, "") for label in labels)
        return "", card.name, card.status, *cells, ", ".join(card.tags)

    return align_columns([build_row(card) for card in cards])


def align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return `rows` as lines with aligned columns. An empty first column indents the lines."""
    widths = [max(map(_measure_width, column)) for column in zip(*rows, strict=True)]
    padded_rows = (
        (
            cell + " " * (width - _measure_width(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    )
    return ["  ".join(cells).rstrip() for cells in padded_rows]


def _format_roster(view: AnyView, game: AnyGameState) -> Iterator[str]:
    """Yield all cards in groups: each side of the fight, non-combatants, then hidden characters."""
    sides = game.fight.sides if game.fight else {}

    def get_group_key(sheet: Character) -> tuple[bool, bool, int]:
        return sheet.id in game.hidden, sheet.id not in sides, sides.get(sheet.id, 0)

    sheets = sorted(game.characters.values(), key=get_group_key)
    lines = iter(format_cards([view.build_card(game, sheet) for sheet in sheets]))
    if not sheets:
        yield from ("", "No characters yet. Add one with `character add NAME`.")
    for group_index, ((is_hidden, is_outside, _), group) in enumerate(
        groupby(sheets, get_group_key)
    ):
        if is_hidden:
            yield from ("", "Hidden from the players")
        elif is_outside:
            yield from ("", "Not in the fight") if game.fight else ("",)
        elif group_index:
            yield "  vs"
        yield from (next(lines) for _ in group)


def _build_fight_json(view: AnyView, game: AnyGameState) -> dict[str, Any] | None:
    if (fight := game.fight) is None:
        return None
    turn_status, sides = view.build_turn_status(game), sorted(set(fight.sides.values()))
    names_by_id = {character_id: sheet.name for character_id, sheet in game.characters.items()}
    return {
        "number": fight.number,
        "title": fight.title,
        "sides": [
            [
                names_by_id[character_id]
                for character_id in fight.sides
                if fight.sides[character_id] == side
            ]
            for side in sides
        ],
        "decided": len(list_standing_sides(view.system, game)) < 2,
        "round": turn_status.round,
        "order": [
            {"who": slot.name, "name": slot.name, "text": slot.text, "done": slot.done}
            for slot in turn_status.order
        ],
        "awaited": [names_by_id[character_id] for character_id in turn_status.awaited_ids],
        "pending": turn_status.pending,
    }


def _measure_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    return sum(
        0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text
    )
