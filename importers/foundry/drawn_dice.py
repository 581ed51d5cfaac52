"""Parsing the dice rendered in a chat card's HTML.

Modules such as Midi-QOL may store the dice nowhere else.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from rollbook.domain.core.roll import Dice
from rollbook.importers.files.cleaning import parse_integer
from rollbook.importers.files.html import get_classes, iter_ancestors
from rollbook.importers.files.toml import MAX_NESTING_DEPTH
from rollbook.importers.foundry.markup import GM_ONLY_SELECTOR, get_public_text
from rollbook.importers.foundry.percentile import convert_to_percentile
from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.totals import build_source_roll, infer_modifier, strip_labels

_MIDI_PART = re.compile(r"midi-qol-(attack|damage|bonus|other)-(?:damage-)?roll")
_ROLLER_NAME_SELECTOR = ".midi-qol-playerTokenName, .item-name h4"
_DIE_TERM = re.compile(r"(-\s*)?(?<![a-z0-9])[0-9]*d[0-9%fc]", re.IGNORECASE)


class RenderedRoll(Struct, frozen=True):
    """One roll rendered on a card.

    `roller_name` is set if the card names its roller, as for a target's save.

    `part` identifies the roll within the card, such as `damage`. `is_discarded` is set if it was
    replaced by a reroll.
    """

    roll: SourceRoll
    roller_name: str = ""
    part: str = ""
    is_discarded: bool = False


def iter_rendered_rolls(card: LexborHTMLParser) -> Iterator[RenderedRoll | InvalidRecordError]:
    if not (all_die_nodes := card.css("li.roll")):
        return
    secret_node_ids = {
        die.mem_id for element in card.css(GM_ONLY_SELECTOR) for die in element.css("li.roll")
    }
    blocks_and_dice = ((_find_roll_block(die), die) for die in all_die_nodes)
    for _, pairs in groupby(blocks_and_dice, lambda pair: pair[0].mem_id):
        try:
            (block, *_), die_nodes = zip(*pairs, strict=True)
            rendered = _parse_roll_block(block, die_nodes)
            yield replace(
                rendered, roll=replace(rendered.roll, secret=die_nodes[0].mem_id in secret_node_ids)
            )
        except InvalidRecordError as error:
            yield error


def find_displayed_total(card: LexborHTMLParser | LexborNode) -> int | None:
    """Return the total on `card`, or None unless it has exactly one that is not ignored.

    Better Rolls displays a critical hit's total as two numbers, which are added.
    """
    total_nodes = [node for node in card.css(".dice-total") if "ignored" not in get_classes(node)]
    if len(total_nodes) != 1:
        return None
    parts = total_nodes[0].css(".red-base-damage, .red-crit-damage, .total") or total_nodes
    numbers = [parse_integer(next(iter(part.text(separator=" ").split()), "")) for part in parts]
    return None if None in numbers else sum(filter(None, numbers))


def _find_roll_block(die: LexborNode) -> LexborNode:
    ancestors = islice(iter_ancestors(die), MAX_NESTING_DEPTH)
    return next(
        (ancestor for ancestor in ancestors if "dice-roll" in get_classes(ancestor)),
        next(iter_ancestors(die)),
    )


def _parse_roll_block(block: LexborNode, die_nodes: Sequence[LexborNode]) -> RenderedRoll:
    formula = _get_formula(block)
    terms = groupby(die_nodes, lambda die: (die.parent and die.parent.mem_id, _get_die_kind(die)))
    dice = [_parse_dice(kind, list(term)) for (_, kind), term in terms]
    signs = [bool(minus) for minus in _DIE_TERM.findall(strip_labels(formula))]
    if len(signs) == len(dice):
        dice = [replace(term, minus=minus) for term, minus in zip(dice, signs, strict=True)]
    for index, total_node in enumerate(block.css(".red-totals .dice-total")[: len(dice)]):
        if "ignored" in get_classes(total_node):  # Better Rolls renders a total for each d20.
            dice[index] = _mark_all_dropped(dice[index])
    displayed_total = find_displayed_total(block)
    roll = convert_to_percentile(build_source_roll(dice, formula, displayed_total), displayed_total)
    if not (formula or any(term.tens for term in dice)):
        roll = infer_modifier(roll)
    ancestors = [
        (ancestor, get_classes(ancestor))
        for ancestor in islice(iter_ancestors(block), MAX_NESTING_DEPTH)
    ]
    class_names = " ".join(name for _, names in ancestors for name in names)
    if is_discarded := "reroll-discard" in class_names:
        roll = SourceRoll(tuple(map(_mark_all_dropped, roll.dice)), formula=roll.formula)
    target = next(
        (ancestor for ancestor, names in ancestors if "midi-qol-target-name" in names), block
    )
    part = match[1] if (match := _MIDI_PART.search(class_names)) else ""
    part = get_public_text(block.css_first(".br5e-roll-label")) or part
    return RenderedRoll(
        roll, get_public_text(target.css_first(_ROLLER_NAME_SELECTOR)), part, is_discarded
    )


def _get_formula(block: LexborNode) -> str:
    """Return the formula in `block`, without the total that Lancer puts in the same element."""
    formula = get_public_text(block.css_first(".dice-formula"))
    return formula.removesuffix(
        get_public_text(block.css_first(".dice-formula .dice-total"))
    ).strip()


def _get_die_kind(die: LexborNode) -> str:
    classes = get_classes(die)
    container_classes = " ".join(
        name for ancestor in islice(iter_ancestors(die), 2) for name in get_classes(ancestor)
    )
    if "ten-dice" in container_classes:
        return "tens"
    if "fatedie" in classes or "coin" in classes:
        return "fate" if "fatedie" in classes else "coin"
    return next(
        (class_name[1:] for class_name in classes if re.fullmatch("d[0-9]{1,9}", class_name)), ""
    )


def _parse_dice(kind: str, die_nodes: Sequence[LexborNode]) -> Dice:
    face_texts = [die.text().strip() for die in die_nodes]
    rerolled = tuple(index for index, die in enumerate(die_nodes) if "rerolled" in get_classes(die))
    dropped = tuple(
        index
        for index, die in enumerate(die_nodes)
        if index in rerolled or "discarded" in get_classes(die)
    )
    if kind in ("fate", "coin"):
        symbols = ["-", "0", "+"] if kind == "fate" else ["T", "H"]
        face_texts = [
            str(symbols.index(face_text) + 1) if face_text in symbols else ""
            for face_text in face_texts
        ]
    numbers = [
        number for face_text in face_texts if (number := parse_integer(face_text)) is not None
    ]
    if not kind or len(numbers) < len(die_nodes):
        raise InvalidRecordError("a card that draws dice without their numbers")
    if kind == "tens":
        numbers = [number // 10 for number in numbers]
    sides = {"tens": 10, "fate": 3, "coin": 2}.get(kind) or int(kind)
    faces = tuple(number or 10 if sides == 10 else number for number in numbers)
    return Dice(sides, faces, dropped, rerolled=rerolled, fate=kind == "fate", tens=kind == "tens")


def _mark_all_dropped(dice: Dice) -> Dice:
    return replace(dice, dropped=tuple(range(len(dice.faces))))
