"""Notation that has a different total in its source program than in the canonical grammar.

Each such form is rewritten to canonical notation with the source program's total, or is refused.
"""

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.bounds import compute_bounds
from rollbook.domain.dice.evaluator import evaluate_node
from rollbook.domain.dice.modifiers import (
    CLAMP_KINDS,
    COUNT_KINDS,
    EXPLOSION_KINDS,
    FILTER_KINDS,
    RANK_KINDS,
    REROLL_KINDS,
    ROLL20_KEYWORDS,
    Modifier,
    filter_by_kind,
    has_kind,
)
from rollbook.domain.dice.tree import (
    Branch,
    DiceTerm,
    Group,
    Labelled,
    Negated,
    Node,
    Number,
    OperatorChain,
    Stat,
    UnresolvedInteger,
    is_only_dice,
    iter_nodes,
    list_addends,
    list_dice_terms,
    list_modifiers,
    negate_node,
)


def is_foundry_cap(keyword: str, number: int, sign: str) -> bool:
    """Return whether `number`, between a modifier's `keyword` and a comparison `sign`, is a cap.

    In Foundry it always is: `x3=8` explodes on 8, at most 3 times. But `r1>7` is common Roll20
    notation for a reroll of 1 and then a count. Raise `Refused` where either could be meant.
    """
    if keyword == "r" and sign in (">", ">="):
        return False
    if (keyword, sign) in (("r", "<"), ("rr", ">"), ("rr", ">=")):
        raise Refused(
            f"{keyword}{number!s}{sign} can be read in two ways. To reroll at most {number!s} "
            "dice, "
            f"as Foundry does, write it like 3d6{keyword}{{{number!s}}}{sign}3. To reroll each "
            f"{number!s} and then count, write it like {{3d6{keyword}{number!s}}}{sign}3.",
            code="bad-value",
        )
    return True


def apply_dialects(node: Node) -> Node:
    """Return `node` with each of its terms and groups read as their source program reads them."""
    match node:
        case DiceTerm():
            _check_modifier_order(node)
        case Labelled() | Negated():
            node = replace(node, inner=apply_dialects(node.inner))
        case Branch():
            node = replace(node, members=tuple(map(apply_dialects, node.members)))
    return _distribute_over_dice(node) if isinstance(node, Group) else node


def _check_modifier_order(term: DiceTerm) -> None:
    """Refuse an order of modifiers that Foundry or Avrae would follow, and Rollbook would not.

    Roll20 applies its modifiers in a fixed order, as Rollbook does, so its keywords may be in any
    order.
    """
    for index, modifier in enumerate(term.modifiers):
        earlier = term.modifiers[:index]
        if modifier.kind in CLAMP_KINDS:
            misordered = filter_by_kind(earlier, *FILTER_KINDS)
        elif (
            modifier.kind in (*REROLL_KINDS, *EXPLOSION_KINDS)
            and modifier.keyword not in ROLL20_KEYWORDS
        ):
            misordered = filter_by_kind(
                earlier, *CLAMP_KINDS, *RANK_KINDS, *FILTER_KINDS, *COUNT_KINDS
            )
        else:
            continue
        if misordered:
            raise Refused(
                f"{limits.quote_input(str(term))} applies {misordered[0]} before {modifier} in "
                f"Foundry and Avrae, but Rollbook can only apply {modifier} first. If that is "
                f"what you mean, write {modifier} before {misordered[0]}.",
                code="bad-value",
            )


def _distribute_over_dice(group: Group) -> Group:
    """Read braces around one sum as Roll20 does, where their modifiers act on each die.

    `{3d20+5}>21` adds 5 to each die, so it becomes `{3d20}>16`. Any other arithmetic is refused.
    """
    member, *others = group.members
    modifiers = [
        modifier
        for modifier in group.modifiers
        if modifier.keyword in ROLL20_KEYWORDS or modifier.kind in RANK_KINDS
    ]
    if group.brackets != "{}" or others or not modifiers:
        return group
    if group.is_dice_pool or _is_single_die(member):
        return group
    dice = [(sign, node) for sign, node in list_addends(member) if list_dice_terms(node)]
    numbers = [(sign, node) for sign, node in list_addends(member) if not list_dice_terms(node)]
    is_success_count = all(modifier.kind in COUNT_KINDS for modifier in group.modifiers)
    if is_success_count and len(dice) == 1 and dice[0][0] > 0 and is_only_dice(dice[0][1]):
        bonus = _sum_nodes(numbers)
        if shifted := _shift_targets(group.modifiers, bonus):
            return Group((dice[0][1],), "{}", shifted)
    raise Refused(
        f"In Roll20, {modifiers[0]} acts on each die of {limits.quote_input(str(group))}, and "
        "not on "
        "its total. Leave only dice in the braces, like {3d20}kh1+5, or compare the total, "
        "like (3d20+5)>=21.",
        code="bad-value",
    )


def _is_single_die(node: Node) -> bool:
    """Return whether `node` has at most one die, so that modifying each die modifies the total."""
    counts = [term.count for term in list_dice_terms(node)]
    if any(isinstance(count, UnresolvedInteger) for count in counts):
        return False
    return sum(counts) <= 1 and not has_kind(
        list_modifiers(node), "explode", "explode-once", "penetrate"
    )


def _may_be_fraction(node: Node) -> bool:
    if isinstance(node, Number):
        return not node.value.is_integer()
    return isinstance(node, OperatorChain) and "/" in node.operators


def _sum_nodes(signed_nodes: list[tuple[int, Node]]) -> Group:
    members = tuple(node if sign > 0 else negate_node(node) for sign, node in signed_nodes)
    return Group((OperatorChain(members, ("+",) * (len(members) - 1)),), "()")


def _shift_targets(modifiers: tuple[Modifier, ...], bonus: Group) -> tuple[Modifier, ...]:
    """Return `modifiers` with `bonus` subtracted from each target.

    Return `()` if `bonus` may be a fraction.
    """
    targets: list[int]
    if any(isinstance(node, Stat) for node in iter_nodes(bonus)) or any(
        isinstance(modifier.number, UnresolvedInteger) for modifier in modifiers
    ):
        if any(map(_may_be_fraction, iter_nodes(bonus))):
            return ()
        targets = [UnresolvedInteger(f"({modifier.amount!s}-{bonus})") for modifier in modifiers]
    else:
        compute_bounds(bonus, conservative=True)  # Refuses a division by zero.
        result = evaluate_node(bonus, iter(()))
        if result.value != result.total:
            return ()
        targets = [
            limits.parse_integer(modifier.amount - result.total, "A number in a formula")
            for modifier in modifiers
        ]
    return tuple(
        replace(modifier, number=target)
        for modifier, target in zip(modifiers, targets, strict=True)
    )
