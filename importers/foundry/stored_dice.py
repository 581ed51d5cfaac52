"""Extracting the dice from a serialized Foundry roll, in any version's or game system's layout."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core.roll import Dice
from rollbook.importers.json_records import convert_record, increment_depth
from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.totals import build_source_roll, has_dice_notation, strip_labels

_COIN_TERM = re.compile(r"(?<![a-z])dc(?![a-z])")
_REROLL_ONCE = re.compile(r"(?<=[0-9])r(?=[0-9<>=])")
"""Foundry's `r` rerolls a die once, which is `ro` in Rollbook's notation."""


class _DieResult(Struct):
    result: Any = None
    active: bool | None = True
    discarded: bool | None = False
    rerolled: bool | None = False
    count: Any = None

    @property
    def is_true_reroll(self) -> bool:
        """Whether the die was rerolled.

        Foundry also sets `rerolled` when `min` or `max` sets `count`.
        """
        return bool(self.rerolled) and self.count is None

    @property
    def is_dropped(self) -> bool:
        return self.active is False or bool(self.discarded) or self.is_true_reroll


class _Term(Struct):
    """A roll, or any part of one.

    Game systems rename Foundry's classes, so a term's kind is inferred from its fields.
    """

    kind: str | None = field(name="class", default="")
    formula: str | None = ""
    total: Any = None
    options: Any = None
    operator: str | None = ""
    number: _Term | float | str | None = None
    faces: _Term | int | None = None
    results: list[_DieResult | float | str | None] | None = None
    terms: list[_Term | float | str | None] | None = None
    operands: list[_Term] | None = None
    term: _Term | str | None = None
    roll: _Term | str | None = None
    rolls: list[_Term | str | None] | None = None
    dice: list[_Term] | None = None


def parse_stored_roll(record: object) -> SourceRoll:
    roll = convert_record(record, _Term, "a Foundry roll")
    flavor = roll.options.get("flavor") if isinstance(roll.options, dict) else ""
    label = flavor if isinstance(flavor, str) else ""
    dice, formula = _extract_dice(roll, 0), roll.formula or ""
    if not dice and has_dice_notation(strip_labels(formula[:1000])):
        raise InvalidRecordError("a roll that does not store its dice", formula)
    translated_formula = _REROLL_ONCE.sub("ro", _COIN_TERM.sub("d2cs=2", formula[:1000]))
    return build_source_roll(
        dice, formula, roll.total, label, translated_formula=translated_formula
    )


def _extract_dice(term: object, depth: int) -> list[Dice]:
    if not isinstance(term, _Term):
        return []
    depth = increment_depth(depth)
    nested_terms = (term.number, term.faces, term.term, term.roll)
    dice = [nested_dice for part in nested_terms for nested_dice in _extract_dice(part, depth)]
    if term.faces is not None:
        return [*dice, _convert_die_term(term)]
    dice += _iter_pool_dice(term, depth) if term.rolls else _iter_sum_dice(term, depth)
    return dice + _find_dice_outside_terms(term, dice, depth)


def _convert_die_term(term: _Term) -> Dice:
    """Return the dice of `term`.

    A coin is a d2 on which heads is 2. Foundry stores Fate dice as -1, 0 or 1.
    """
    kind = term.kind or ""
    is_fate = "Fate" in kind or "Fudge" in kind
    offset = 2 if is_fate else 1 if "Coin" in kind else 0
    results = [
        _DieResult(result) if not isinstance(result, _DieResult) else result
        for result in term.results or ()
    ]
    sides = term.faces.total if isinstance(term.faces, _Term) else term.faces
    numbers: list[Any] = [sides, *(result.result for result in results)]
    if not all(
        type(number) is int or (type(number) is float and number.is_integer()) for number in numbers
    ):
        raise InvalidRecordError("a die whose faces are not whole numbers")
    dropped = tuple(index for index, result in enumerate(results) if result.is_dropped)
    return Dice(
        int(numbers[0]),
        tuple(int(number) + offset for number in numbers[1:]),
        dropped,
        rerolled=tuple(index for index, result in enumerate(results) if result.is_true_reroll),
        fate=is_fate and numbers[0] == 3,
        tens="Decader" in kind and numbers[0] == 10,
    )


def _iter_sum_dice(term: _Term, depth: int) -> Iterator[Dice]:
    is_subtracted = False
    for part in term.terms or term.operands or ():
        for dice in _extract_dice(part, depth):
            yield replace(dice, minus=dice.minus != is_subtracted)
        is_subtracted = (part.operator if isinstance(part, _Term) else part) == "-"


def _iter_pool_dice(pool: _Term, depth: int) -> Iterator[Dice]:
    """Yield the dice of `pool`. Its `results` are totals, used only to find the dropped rolls."""
    results = iter(pool.results or ())
    for roll in pool.rolls or ():
        result = next(results, None)
        is_dropped = isinstance(result, _DieResult) and result.is_dropped
        inner_roll = (
            convert_record(roll, _Term, "a Foundry roll") if isinstance(roll, str) else roll
        )
        for dice in _extract_dice(inner_roll, depth):
            yield replace(dice, dropped=tuple(range(len(dice.faces)))) if is_dropped else dice


def _find_dice_outside_terms(roll: _Term, term_dice: list[Dice], depth: int) -> list[Dice]:
    """Return the dice that are in `roll.dice` but not in `term_dice`.

    Some versions list a die in both. An equal die counts as a second die only if the formula has
    more dice than the terms do.
    """
    extra_dice = [dice for die in roll.dice or () for dice in _extract_dice(die, depth)]
    if not extra_dice:
        return []
    formula_term_count = len(
        re.findall(r"(?<![a-z])d[0-9(%]", strip_labels((roll.formula or "").lower()))
    )
    term_signatures = [(dice.sides, dice.faces) for dice in term_dice]
    for dice in extra_dice.copy():
        if (dice.sides, dice.faces) in term_signatures and len(term_dice) + len(
            extra_dice
        ) > formula_term_count:
            term_signatures.remove((dice.sides, dice.faces))
            extra_dice.remove(dice)
    return extra_dice
