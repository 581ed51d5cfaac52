"""Rolling a formula's dice: each term's initial dice, then its rerolls and explosions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from rollbook.domain.core import limits
from rollbook.domain.dice.faces import get_face_value
from rollbook.domain.dice.modifiers import (
    EXPLOSION_KINDS,
    REROLL_KINDS,
    Modifier,
    ModifierKind,
    filter_by_kind,
    has_kind,
)
from rollbook.domain.dice.tree import DiceTerm, ExactNumber


class DrawFunction(Protocol):
    """Returns the next faces of one roll, as recorded.

    `extra` is true for a reroll or explosion.
    """

    def __call__(self, sides: tuple[int, ...], /, *, extra: bool) -> Sequence[int]: ...


class PoolItem(Struct):
    """A die, or a member of a pool, with the state that modifiers change.

    `raw_value` is the value as rolled, and `value` is the value after modifiers. The value of a
    compounding die is added to the die that it `compounds_into`. `capped` is true if the dice limit
    prevented its reroll or explosion. `score` is what it adds to a count of successes.
    """

    raw_value: ExactNumber
    value: ExactNumber
    dropped: bool = False
    rerolled: bool = False
    exploded: bool = False
    capped: bool = False
    compounds_into: PoolItem | None = None
    score: int = 0


def can_roll_extra_dice(term: DiceTerm) -> bool:
    return has_kind(term.modifiers, *REROLL_KINDS, *EXPLOSION_KINDS)


def roll_terms(terms: Sequence[DiceTerm], draw: DrawFunction) -> list[list[PoolItem]]:
    """Return the dice of each term. Rerolls and explosions stop at `limits.MAX_DICE` dice."""
    extra_dice_budget = limits.MAX_DICE - sum(term.count for term in terms)
    rolled_dice = []
    for batch in _iter_batches(terms):
        sides = tuple(term.sides for term in batch for _ in range(term.count))
        faces = iter(draw(sides, extra=False) if sides else ())
        for term in batch:
            dice = [_create_die(next(faces), term) for _ in range(term.count)]
            if can_roll_extra_dice(term):
                dice += _roll_extra_dice(term, dice, draw, extra_dice_budget)
                extra_dice_budget -= len(dice) - term.count
            rolled_dice.append(dice)
    return rolled_dice


def _iter_batches(terms: Sequence[DiceTerm]) -> Iterator[Sequence[DiceTerm]]:
    """Yield runs of `terms` with no extra dice between them, whose faces are requested together."""
    start = 0
    for end, term in enumerate(terms, 1):
        if can_roll_extra_dice(term) or end == len(terms):
            yield terms[start:end]
            start = end


def _create_die(face: int, term: DiceTerm) -> PoolItem:
    return PoolItem(get_face_value(face, term.sides), get_face_value(face, term.sides))


def _roll_extra_dice(
    term: DiceTerm, initial_dice: Sequence[PoolItem], draw: DrawFunction, budget: int
) -> list[PoolItem]:
    """Roll up to `budget` extra dice, testing each die in order.

    A rerolled die does not explode.
    """
    modifiers = [
        *filter_by_kind(term.modifiers, *REROLL_KINDS),
        *filter_by_kind(term.modifiers, *EXPLOSION_KINDS),
    ]
    use_counts: Counter[Modifier] = Counter()
    extra_dice: list[PoolItem] = []
    batch: list[tuple[PoolItem, frozenset[ModifierKind]]] = [
        (die, frozenset()) for die in initial_dice
    ]
    while True:
        triggers: list[tuple[PoolItem, frozenset[ModifierKind], ModifierKind]] = []
        for die, ancestry in batch:
            active_modifier = next(
                (
                    modifier
                    for modifier in modifiers
                    if _is_triggered(modifier, die, ancestry, use_counts[modifier], term)
                ),
                None,
            )
            if active_modifier and len(extra_dice) + len(triggers) == budget:
                die.capped = True
            elif active_modifier:
                use_counts[active_modifier] += 1
                triggers.append((die, ancestry, active_modifier.kind))
        if not triggers:
            return extra_dice
        faces = draw((term.sides,) * len(triggers), extra=True)
        batch = [
            _link_extra_die(_create_die(face, term), *trigger)
            for face, trigger in zip(faces, triggers, strict=True)
        ]
        extra_dice += (die for die, _ in batch)


def _is_triggered(
    modifier: Modifier,
    die: PoolItem,
    ancestry: frozenset[ModifierKind],
    use_count: int,
    term: DiceTerm,
) -> bool:
    if modifier.kind in ("reroll-once", "explode-once") and modifier.kind in ancestry:
        return False
    return use_count != modifier.max_uses and modifier.matches(die.raw_value, term.values)


def _link_extra_die(
    extra_die: PoolItem, parent_die: PoolItem, ancestry: frozenset[ModifierKind], kind: ModifierKind
) -> tuple[PoolItem, frozenset[ModifierKind]]:
    """Link `extra_die` to its trigger, `parent_die`. Return `extra_die` and its ancestry.

    `ancestry` is the set of modifier kinds that led to a die.
    """
    if kind in REROLL_KINDS:
        parent_die.rerolled = parent_die.dropped = True
        extra_die.compounds_into, ancestry = parent_die.compounds_into, ancestry | {kind}
    else:
        parent_die.exploded = True
        ancestry = (ancestry - {"reroll-once"}) | {kind}
        if kind == "compound":
            extra_die.compounds_into = parent_die.compounds_into or parent_die
    if "penetrate" in ancestry:
        extra_die.value -= 1
    return extra_die, ancestry
