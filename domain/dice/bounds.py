"""The minimum and maximum value of a formula, computed without rolling."""

from collections.abc import Sequence
from typing import NamedTuple

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.evaluator import (
    apply_operator,
    combine_values,
    evaluate_node,
    evaluate_pool,
)
from rollbook.domain.dice.faces import FATE_SIDES
from rollbook.domain.dice.modifiers import (
    CLAMP_KINDS,
    COMPARISONS,
    COUNT_KINDS,
    EXPLOSION_KINDS,
    FILTER_KINDS,
    filter_by_kind,
    get_boundary_values,
    has_kind,
)
from rollbook.domain.dice.roller import PoolItem
from rollbook.domain.dice.tree import (
    DiceTerm,
    ExactNumber,
    FunctionCall,
    Group,
    Node,
    OperatorChain,
    list_dice_terms,
    list_modifiers,
)


class Bounds(NamedTuple):
    low: ExactNumber
    high: ExactNumber


def compute_bounds(node: Node, *, conservative: bool) -> Bounds:
    """Return the bounds of `node`.

    With `conservative`, every roll is within the bounds, which may be wider than necessary.
    Otherwise the bounds assume that no die explodes. Raise `Refused` if a divisor could be zero, or
    if an intermediate value could exceed `limits.MAX_TOTAL`.
    """
    if isinstance(node, DiceTerm) or (
        isinstance(node, Group) and node.modifiers and node.is_dice_pool
    ):
        return _validate_bounds(
            _compute_conservative_bounds(node) if conservative else _compute_unexploded_bounds(node)
        )
    child_bounds = [compute_bounds(child, conservative=conservative) for child in node.children]
    if isinstance(node, OperatorChain):
        bounds = child_bounds[0]
        for symbol, right, member in zip(
            node.operators, child_bounds[1:], node.members[1:], strict=True
        ):
            if symbol in ("/", "//", "%") and right.low <= 0 <= right.high:
                raise Refused(
                    f"The divisor {limits.quote_input(str(member))} "
                    + ("is zero." if right.low == right.high else "could be zero.")
                    + " Divide by something that never is, such as max(1,X).",
                    code="bad-value",
                )
            bounds = _validate_bounds(
                _compute_operator_bounds(symbol, bounds, right, conservative=conservative)
            )
        return bounds
    return _validate_bounds(_combine_child_bounds(node, child_bounds))


def _validate_bounds(bounds: Bounds) -> Bounds:
    if max(-bounds.low, bounds.high) > limits.MAX_TOTAL:
        raise Refused(
            f"This formula could come to more than {limits.MAX_TOTAL:,}. Use smaller numbers.",
            code="limit",
        )
    return bounds


def _compute_min_max(values: Sequence[ExactNumber]) -> Bounds:
    return Bounds(min(values), max(values))


def _compute_operator_bounds(
    symbol: str, left: Bounds, right: Bounds, *, conservative: bool
) -> Bounds:
    corners = _compute_min_max(
        [
            apply_operator(symbol, left_value, right_value)
            for left_value in left
            for right_value in right
        ]
    )
    if left.low == left.high and right.low == right.high:
        return corners
    if symbol == "%":
        margin = 0 if conservative else 1
        return Bounds(min(0, right.low + margin), max(0, right.high - margin))
    if symbol in COMPARISONS and left.low <= right.high and right.low <= left.high:
        return Bounds(0, 1)
    return corners


def _combine_child_bounds(node: Node, child_bounds: Sequence[Bounds]) -> Bounds:
    lows, highs = [bounds.low for bounds in child_bounds], [bounds.high for bounds in child_bounds]
    extremes = _compute_min_max([combine_values(node, lows), combine_values(node, highs)])
    if lows == highs:
        return extremes
    if isinstance(node, FunctionCall) and node.function == "abs" and lows[0] < 0 < highs[0]:
        return Bounds(0, extremes.high)
    if isinstance(node, Group) and has_kind(node.modifiers, *COUNT_KINDS):
        max_count: ExactNumber = len(child_bounds)
        if not has_kind(node.modifiers, *FILTER_KINDS):
            ranks = [modifier for modifier in node.modifiers if modifier.kind not in COUNT_KINDS]
            max_count = evaluate_pool([PoolItem(1, 1) for _ in child_bounds], ranks)
        return Bounds(-max_count if has_kind(node.modifiers, "failure") else 0, max_count)
    if isinstance(node, Group) and has_kind(node.modifiers, *FILTER_KINDS):
        return Bounds(sum(min(0, low) for low in lows), sum(max(0, high) for high in highs))
    return extremes


def _compute_conservative_bounds(pool: Node) -> Bounds:
    """Return bounds that include rerolled faces, since rerolls stop at the dice limit."""
    dice_terms, modifiers = list_dice_terms(pool), list_modifiers(pool)
    low, high = (
        _evaluate_uniform_pool(pool, [term.values[end] for term in dice_terms]) for end in (0, -1)
    )
    has_comparison = has_kind(modifiers, *COUNT_KINDS, *FILTER_KINDS)
    if not (has_comparison or has_kind(modifiers, *EXPLOSION_KINDS)):
        return Bounds(low, high)
    clamps = [modifier.amount for modifier in filter_by_kind(modifiers, *CLAMP_KINDS)]
    max_magnitude = limits.MAX_DICE * max(map(abs, [*clamps, *(term.sides for term in dice_terms)]))
    if (
        has_kind(modifiers, "failure")
        or FATE_SIDES in (term.sides for term in dice_terms)
        or min(clamps, default=0) < 0
    ):
        return Bounds(-max_magnitude, max_magnitude)
    return Bounds(
        0 if has_comparison or len(dice_terms) > 1 or has_kind(modifiers, "penetrate") else low,
        max_magnitude,
    )


def _compute_unexploded_bounds(pool: Node) -> Bounds:
    """Return bounds without explosions.

    The extremes occur when all dice are as equal as possible.
    """
    group_modifiers = pool.modifiers if isinstance(pool, Group) else ()
    values_by_term = [
        [
            value
            for value in sorted(
                get_boundary_values((*term.modifiers, *group_modifiers), term.values)
            )
            if not any(
                reroll.max_uses is None and reroll.matches(value, term.values)
                for reroll in filter_by_kind(term.modifiers, "reroll")
            )
        ]
        for term in list_dice_terms(pool)
    ]
    targets = {value for values in values_by_term for value in values}
    return _compute_min_max(
        [
            _evaluate_uniform_pool(
                pool, [_find_nearest_value(target, values) for values in values_by_term]
            )
            for target in targets
        ]
    )


def _find_nearest_value(target: int, values: Sequence[int]) -> int:
    return min(values, key=lambda value: abs(value - target))


def _evaluate_uniform_pool(pool: Node, values: Sequence[int]) -> ExactNumber:
    """Return the value of `pool` if every die shows its term's entry in `values`."""
    pairs = zip(list_dice_terms(pool), values, strict=True)
    rolled_dice = ([PoolItem(value, value) for _ in range(term.count)] for term, value in pairs)
    return evaluate_node(pool, rolled_dice).value
