"""Parsing the cards of newer Roll20 sheets, such as D&D 2024, whose dice are only in HTML."""

from collections.abc import Callable
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.roll20.inline import parse_roll_title
from rollbook.importers.totals import has_dice_notation


def list_card_roll_parsers(card: LexborHTMLParser | LexborNode) -> list[Callable[[], SourceRoll]]:
    """Return a parser for each roll on `card`.

    A card's total includes bonuses, so it is never read as a face.
    """
    heading = card.css_first(".header__title")
    label = heading.text(separator=" ") if heading else ""
    titles = (node.attributes["title"] or "" for node in card.css(".rt-formula [title*=Rolling]"))
    roll_parsers: list[Callable[[], SourceRoll]] = [
        partial(parse_roll_title, title, None, label)
        for title in titles
        if has_dice_notation(title)
    ]
    if not roll_parsers and card.css_first(".die__total, [data-result]"):
        return [_raise_missing_faces]
    return roll_parsers


def _raise_missing_faces() -> SourceRoll:
    raise InvalidRecordError("a card that shows a roll, but not its dice")
