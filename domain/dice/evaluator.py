"""Evaluating a formula from its rolled dice. Intermediate results are kept for display."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
lazy from fractions import Fraction

from msgspec import Struct

from rollbook.domain.dice.modifiers import (
    CLAMP_KINDS,
    COMPARISONS,
    FILTER_KINDS,
    RANK_KINDS,
    Modifier,
    filter_by_kind,
    has_kind,
)
from rollbook.domain.dice.roller import PoolItem
from rollbook.domain.dice.tree import (
    DiceTerm,
    ExactNumber,
    FunctionCall,
    Group,
    Labelled,
    Negated,
    Node,
    Number,
    OperatorChain,
)

TENS_DIE_FUNCTIONS = ("bonus", "penalty")


def _list_tens_alternatives(roll: int, *other_rolls: int) -> list[int]:
    """Return the d100 `roll`, and its units with the tens of each of `other_rolls`. 00+0 is 100."""
    return [tens_roll % 100 // 10 * 10 + roll % 10 or 100 for tens_roll in (roll, *other_rolls)]


FUNCTIONS: dict[str, Callable[..., ExactNumber]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda value: math.floor(value + Fraction(1, 2)),
    "trunc": math.trunc,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "bonus": lambda *values: min(_list_tens_alternatives(*values)),
    "penalty": lambda *values: max(_list_tens_alternatives(*values)),
}

_ARITHMETIC: dict[str, Callable[[ExactNumber, ExactNumber], ExactNumber]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda dividend, divisor: Fraction(dividend) / divisor,
    "//": operator.floordiv,
    "%": operator.mod,
}


class EvaluatedNode(Struct, frozen=True):
    """A node with its value. `pool_items` are a term's dice, or the members of a pool."""

    node: Node
    value: ExactNumber
    children: Sequence[EvaluatedNode] = ()
    pool_items: Sequence[PoolItem] = ()

    @property
    def total(self) -> int:
        """The value rounded down. Fractions stay exact until this final step."""
        return math.floor(self.value)

    def iter_terms(self) -> Iterator[tuple[DiceTerm, Sequence[PoolItem]]]:
        if isinstance(self.node, DiceTerm):
            yield self.node, self.pool_items
        for child in self.children:
            yield from child.iter_terms()

    def list_dice(self) -> list[PoolItem]:
        return [die for _, dice in self.iter_terms() for die in dice]


def apply_operator(symbol: str, left: ExactNumber, right: ExactNumber) -> ExactNumber:
    """Apply the operator `symbol`. A comparison gives 1 if it is true, and 0 if it is false."""
    if symbol in _ARITHMETIC:
        return _ARITHMETIC[symbol](left, right)
    return int(COMPARISONS[symbol](left, right))


def evaluate_node(node: Node, rolled_dice: Iterator[list[PoolItem]]) -> EvaluatedNode:
    """Evaluate `node`. `rolled_dice` yields the dice of each term, from left to right."""
    if isinstance(node, DiceTerm):
        dice = next(rolled_dice)
        return EvaluatedNode(node, _evaluate_term(node, dice), pool_items=dice)
    children = [evaluate_node(child, rolled_dice) for child in node.children]
    if isinstance(node, Group) and node.modifiers:
        return _evaluate_group(node, children)
    return EvaluatedNode(node, combine_values(node, [child.value for child in children]), children)


def combine_values(node: Node, values: Sequence[ExactNumber]) -> ExactNumber:
    """Return the value of `node`, which is not a dice term, from the `values` of its children."""
    match node:
        case Number():
            return node.value
        case Labelled():
            return values[0]
        case Negated():
            return -values[0]
        case FunctionCall():
            return FUNCTIONS[node.function](*values)
        case Group():
            return evaluate_pool([PoolItem(value, value) for value in values], node.modifiers)
        case OperatorChain():
            value = values[0]
            for symbol, right in zip(node.operators, values[1:], strict=True):
                value = apply_operator(symbol, value, right)
            return value
    raise ValueError(f"{node} is a dice term or an unsubstituted stat")


def clamp_value(value: ExactNumber, modifiers: Sequence[Modifier]) -> ExactNumber:
    for clamp in filter_by_kind(modifiers, *CLAMP_KINDS):
        value = max(value, clamp.amount) if clamp.kind == "least" else min(value, clamp.amount)
    return value


def count_net_successes(value: ExactNumber, modifiers: Sequence[Modifier]) -> int:
    """Return 1 if `value` is a success, -1 if it is a failure, and 0 if it is both or neither."""
    success = any(modifier.matches(value) for modifier in filter_by_kind(modifiers, "success"))
    return success - any(
        modifier.matches(value) for modifier in filter_by_kind(modifiers, "failure")
    )


def evaluate_pool(items: Sequence[PoolItem], modifiers: Sequence[Modifier]) -> ExactNumber:
    """Apply keep and drop `modifiers` in order. Return the sum or success count of the rest.

    This sets `dropped` and `score` on `items`.
    """
    for modifier in filter_by_kind(modifiers, *RANK_KINDS, *FILTER_KINDS):
        for item in _select_dropped(modifier, items):
            item.dropped = True
        items = [item for item in items if not item.dropped]
    if not has_kind(modifiers, "success"):
        return sum(item.value for item in items)
    for item in items:
        item.score = count_net_successes(item.value, modifiers)
    return sum(item.score for item in items)


def _select_dropped(modifier: Modifier, items: Sequence[PoolItem]) -> Sequence[PoolItem]:
    """Return the `items` that `modifier` drops. In a tie, the earlier item is kept."""
    if modifier.kind in FILTER_KINDS:
        drops_matches = modifier.kind == "drop-if"
        return [item for item in items if modifier.matches(item.value) == drops_matches]
    prefers_high = modifier.kind in ("keep-high", "drop-low")
    best_first = sorted(items, key=lambda item: (item.value, item.raw_value), reverse=prefers_high)
    is_keep = modifier.kind in ("keep-high", "keep-low")
    return best_first[modifier.amount if is_keep else max(0, len(items) - modifier.amount) :]


def _evaluate_term(term: DiceTerm, dice: Sequence[PoolItem]) -> ExactNumber:
    for die in dice:
        if die.compounds_into and not die.dropped:
            die.compounds_into.value += die.value
    active_dice = _list_active_dice(dice)
    if has_kind(term.modifiers, *CLAMP_KINDS):
        for die in active_dice:
            die.value = clamp_value(die.value, term.modifiers)
    return evaluate_pool(active_dice, term.modifiers)


def _evaluate_group(group: Group, members: Sequence[EvaluatedNode]) -> EvaluatedNode:
    if group.is_dice_pool:
        return EvaluatedNode(
            group,
            evaluate_pool(_list_active_dice(members[0].list_dice()), group.modifiers),
            members,
        )
    items = [PoolItem(member.value, member.value) for member in members]
    value = evaluate_pool(items, group.modifiers)
    for item, member in zip(items, members, strict=True):
        for die in member.list_dice() if item.dropped else ():
            die.dropped = True
    return EvaluatedNode(group, value, members, items)


def _list_active_dice(dice: Sequence[PoolItem]) -> list[PoolItem]:
    return [die for die in dice if not (die.dropped or die.compounds_into)]
