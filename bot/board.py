"""Renders the fight in progress: the turn order, the combatants and what play is waiting for."""

from collections.abc import Iterable, Iterator

from rollbook.bot.transport.messages import MAX_EMBED_LENGTH, clip_text, escape_markdown
from rollbook.domain.core.state import AnyGameState
from rollbook.projections.board import build_prompt
from rollbook.projections.view import AnyView, Card


def format_fight(view: AnyView, game: AnyGameState) -> str:
    """Return Markdown for the fight in `game`, or an empty string if there is none."""
    return clip_text("\n".join(_iter_lines(view, game)), MAX_EMBED_LENGTH)


def _iter_lines(view: AnyView, game: AnyGameState) -> Iterator[str]:
    if not game.fight:
        return
    status = view.build_turn_status(game)
    round_text = f", round {status.round}" if status.round else ""
    yield f"**{escape_markdown(game.fight.title)}{round_text}**"
    yield from map(escape_markdown, build_prompt(view, game))
    yield ""
    sides = game.fight.sides
    unlisted_cards = {
        character_id: view.build_card(game, game.characters[character_id])
        for character_id in sorted(sides, key=sides.__getitem__)
    }
    for slot in status.order:  # A character with several slots has its card beside the first.
        symbol = "▶" if slot.current else "✓" if slot.done else "•"
        card = unlisted_cards.pop(slot.character_id, None)
        yield f"{symbol} {_format_row(slot.name, [slot.text, *_list_facts(card)])}"
    for card in unlisted_cards.values():
        yield _format_row(card.name, _list_facts(card))


def _list_facts(card: Card | None) -> list[str]:
    if card is None:
        return []
    return [card.status, *(f"{meter.label} {meter.text}" for meter in card.meters), *card.tags]


def _format_row(name: str, facts: Iterable[str]) -> str:
    return f"**{escape_markdown(name)}** {escape_markdown(' · '.join(filter(None, facts)))}"
