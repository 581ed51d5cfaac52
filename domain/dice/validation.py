"""Validation that refuses an unrollable formula before any die is rolled."""

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.bounds import compute_bounds
from rollbook.domain.dice.evaluator import TENS_DIE_FUNCTIONS
from rollbook.domain.dice.modifiers import (
    EXPLOSION_KINDS,
    RANK_KINDS,
    filter_by_kind,
    get_boundary_values,
    has_kind,
)
from rollbook.domain.dice.tree import (
    DiceTerm,
    FunctionCall,
    Group,
    Node,
    UnresolvedInteger,
    iter_nodes,
    list_dice_terms,
)


def validate_formula(root: Node, *, stats_resolved: bool) -> None:
    """Raise `Refused` if `root` cannot be rolled. Bounds are checked only if `stats_resolved`."""
    if dice_count := sum(term.count for term in list_dice_terms(root)):
        limits.parse_integer(dice_count, "The dice in one roll", 1, limits.MAX_DICE)
    for node in iter_nodes(root):
        if isinstance(node, DiceTerm | Group):
            _check_modifiers(node)
        if isinstance(node, DiceTerm) and not _has_unresolved_stat(node):
            _check_ranks(node)
            _check_extra_dice(node)
        if isinstance(node, FunctionCall) and node.function in TENS_DIE_FUNCTIONS:
            _check_tens_dice(node)
    if stats_resolved:
        compute_bounds(root, conservative=True)


def _has_unresolved_stat(term: DiceTerm) -> bool:
    numbers = (
        term.count,
        term.sides,
        *(number for modifier in term.modifiers for number in (modifier.number, modifier.max_uses)),
    )
    return any(isinstance(number, UnresolvedInteger) for number in numbers)


def _check_modifiers(pool: DiceTerm | Group) -> None:
    for rank in filter_by_kind(pool.modifiers, *RANK_KINDS):
        limits.parse_integer(rank.amount, "The number kept or dropped", 0, limits.MAX_DICE)
    if has_kind(pool.modifiers, "failure") and not has_kind(pool.modifiers, "success"):
        raise Refused(
            f"{limits.quote_input(str(pool))} subtracts failures from successes, but does not "
            "count successes. Write it like 6d10>=7f1.",
            code="bad-value",
        )
    if len({modifier.kind for modifier in filter_by_kind(pool.modifiers, *EXPLOSION_KINDS)}) > 1:
        raise Refused(
            f"{limits.quote_input(str(pool))} explodes in two ways. Choose one.", code="bad-value"
        )


def _check_tens_dice(call: FunctionCall) -> None:
    if len(call.members) < 2 or any(member != DiceTerm(1, 100) for member in call.members):
        raise Refused(
            f"{call.function} takes a d100, and one more for each extra tens die. "
            f"Write it like {call.function}(1d100,1d100).",
            code="bad-value",
        )


def _check_ranks(term: DiceTerm) -> None:
    if term.count and not has_kind(term.modifiers, *EXPLOSION_KINDS):
        for rank in filter_by_kind(term.modifiers, "keep-high", "keep-low"):
            limits.parse_integer(rank.amount, f"The dice kept of {term.count}", 1, term.count)
        for rank in filter_by_kind(term.modifiers, "drop-high", "drop-low"):
            limits.parse_integer(rank.amount, f"The dice dropped of {term.count}", 0, term.count)


def _check_extra_dice(term: DiceTerm) -> None:
    values = get_boundary_values(term.modifiers, term.values)
    repeating = filter_by_kind(term.modifiers, "reroll", "explode", "compound", "penetrate")
    repeating = [modifier for modifier in repeating if modifier.max_uses is None]
    if all(any(modifier.matches(value, term.values) for modifier in repeating) for value in values):
        effect = "explodes" if has_kind(repeating, *EXPLOSION_KINDS) else "is rolled again"
        raise Refused(
            f"{limits.quote_input(str(term))} would never end, since every face {effect}. At "
            "least one face must stop it.",
            code="bad-value",
        )
    for modifier in term.modifiers:
        if modifier.keyword == "x" and not modifier.sign and modifier.amount not in term.values:
            raise Refused(
                f"{limits.quote_input(str(term))} explodes on a face that the die does not have. "
                f"To multiply, write *{modifier.amount}.",
                code="bad-value",
            )
