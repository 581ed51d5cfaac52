"""Reconciling an imported roll's dice with its total: as a plain sum, or else by its formula."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice
from rollbook.domain.dice.storage import build_stored_dice, evaluate_with_faces
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.parsed_rolls import SourceRoll, validate_dice

MAX_FORMULA_LENGTH = 200

_DIE_NOTATION = re.compile(r"(?<![a-z0-9])([1-9][0-9]*)?d[0-9%]", re.IGNORECASE)


def build_source_roll(
    dice: Iterable[Dice],
    formula: str,
    total: object,
    label: str = "",
    *,
    translated_formula: str = "",
    subtotals: tuple[Part, ...] = (),
) -> SourceRoll:
    """Return the roll of `dice`, with the modifier or the notation that accounts for `total`.

    If neither does, `total` is kept as the source gives it. `translated_formula` is `formula` in
    Rollbook's notation, if the two differ. See `SourceRoll` for `subtotals`.
    """
    roll = SourceRoll(
        validate_dice(dice), label=label, formula=normalize_line(formula, MAX_FORMULA_LENGTH)
    )
    if isinstance(total, bool) or not isinstance(total, int | float):
        return roll
    if not (roll.dice and abs(total) <= limits.MAX_INTEGER):
        return roll
    roll, modifier = replace(roll, total=math.floor(total)), sum_constant_terms(roll.formula)
    has_only_numeric_dice = not any(term.fate or term.tens for term in roll.dice)
    values = [
        modifier,
        *(term.value for term in roll.dice),
        *(subtotal.value for subtotal in subtotals),
    ]
    if has_only_numeric_dice and sum(values) == total:
        return replace(roll, modifier=modifier, subtotals=subtotals)
    return _apply_formula(
        roll, strip_labels(translated_formula[:MAX_FORMULA_LENGTH] or roll.formula)
    )


def infer_modifier(roll: SourceRoll) -> SourceRoll:
    """Return `roll` with the difference between its total and its dice as the modifier.

    This is for sources that show the dice and the total, but not the modifier.
    """
    if roll.total is None or roll.notation or roll.modifier or roll.subtotals:
        return roll
    return replace(roll, modifier=roll.total - sum(term.value for term in roll.dice))


@lru_cache(maxsize=4096)
def sum_constant_terms(formula: str) -> int:
    """Return the sum of the integer constants that `formula` adds and subtracts."""
    terms = re.findall(r"[+-]*[^+-]+", "".join(strip_labels(formula).split()))
    matches = (re.fullmatch(r"([+-]*)([0-9]{1,9})(?![0-9]|d[0-9%]).*", term) for term in terms)
    return sum(int(match[2]) * (-1) ** match[1].count("-") for match in matches if match)


def strip_labels(formula: str) -> str:
    """Return `formula` without bracketed labels: `1d20 + 3[STR]` becomes `1d20 + 3`."""
    return re.sub(r"\[[^\[\]]*\]", "", formula)


def has_dice_notation(text: str) -> bool:
    return bool(_DIE_NOTATION.search(text))


def _apply_formula(roll: SourceRoll, formula: str) -> SourceRoll:
    """Return `roll` with `formula` as its notation, if `formula` gives the same dice and total.

    Otherwise, return `roll` unchanged.
    """
    try:
        evaluation = evaluate_with_faces(
            formula, [face for term in roll.dice for face in term.faces]
        )
    except Refused, ArithmeticError, ValueError:
        return roll
    dice = build_stored_dice(evaluation)
    if evaluation.total != roll.total or flatten_dice(dice) != flatten_dice(roll.dice):
        return roll
    return replace(roll, dice=dice, notation=str(evaluation.node))


def flatten_dice(dice: Iterable[Dice]) -> list[tuple[int, int]]:
    """Return a `(sides, face)` pair for each die in `dice`."""
    return [(term.sides, face) for term in dice for face in term.faces]
