"""The dice of a critical hit that rolls its damage dice twice."""

from msgspec.structs import replace

from rollbook.domain.dice.modifiers import RANK_KINDS, Modifier, has_kind
from rollbook.domain.dice.revision import IS_LEGACY_NOTATION
from rollbook.domain.dice.tree import (
    Branch,
    DiceTerm,
    FunctionCall,
    Group,
    Labelled,
    Negated,
    Node,
    OperatorChain,
    UnresolvedInteger,
    is_only_dice,
    strip_label,
)


def double_dice(node: Node, *, is_operand: bool = False) -> Node:
    """Return `node` with all of its dice rolled twice, and its numbers unchanged.

    `2d6` becomes `4d6`. Dice that compete with each other are repeated instead, because `4d10kh2`
    is not two rolls of `2d10kh1`. `is_operand` says that a sum in place of `node` needs brackets.
    """
    if _must_repeat(node):
        repeated = OperatorChain((node, node), ("+",))
        return Group((repeated,), "()") if is_operand else repeated
    match node:
        case DiceTerm():
            return DiceTerm(_double_count(node.count), node.sides, _double_ranks(node.modifiers))
        case Labelled() | Negated():
            return replace(node, inner=double_dice(node.inner, is_operand=True))
        case Group(is_dice_pool=True):
            modifiers = _double_ranks(node.modifiers)
            return replace(node, members=(double_dice(node.members[0]),), modifiers=modifiers)
        case OperatorChain():
            members = (
                double_dice(member, is_operand=operator != "+")
                for operator, member in zip(_list_operators(node), node.members, strict=True)
            )
            return replace(node, members=tuple(members))
        case Branch():
            return replace(node, members=tuple(map(double_dice, node.members)))
    return node


def _list_operators(chain: OperatorChain) -> tuple[str, ...]:
    """Return the operator that binds each member. The first member of a sum is added."""
    first = chain.operators[0]
    return ("+" if first == "-" else first, *chain.operators)


def _must_repeat(node: Node) -> bool:
    """Return whether `node` consists only of dice that compete, as in `2d10kh1` or `max(d6,d8)`."""
    if IS_LEGACY_NOTATION.get():
        return False
    match strip_label(node):
        case DiceTerm(modifiers=modifiers):
            return has_kind(modifiers, *RANK_KINDS) or any(
                modifier.max_uses is not None for modifier in modifiers
            )
        case Group(members=members, modifiers=modifiers):
            return has_kind(modifiers, *RANK_KINDS) and all(map(is_only_dice, members))
        case FunctionCall(members=members, function="min" | "max"):
            return len(members) > 1 and all(map(is_only_dice, members))
    return False


def _double_ranks(modifiers: tuple[Modifier, ...]) -> tuple[Modifier, ...]:
    """Double the keep and drop counts, which only legacy notation has here.

    Remove `display` modifiers, which would be parsed as success counts with more dice.
    """
    return tuple(
        replace(modifier, number=_double_count(modifier.amount))
        if modifier.kind in RANK_KINDS
        else modifier
        for modifier in modifiers
        if modifier.kind != "display"
    )


def _double_count(number: int) -> int:
    return (
        UnresolvedInteger(f"(2*floor{number!s})")
        if isinstance(number, UnresolvedInteger)
        else 2 * number
    )
