"""Formats an evaluated formula, such as `[(1r) 6! 2 4] + str 3`, and explains ambiguous syntax."""

import re
from collections.abc import Iterator, Sequence

from rollbook.domain.core import limits
from rollbook.domain.dice import FATE_SIDES
from rollbook.domain.dice.evaluator import TENS_DIE_FUNCTIONS, EvaluatedNode
from rollbook.domain.dice.faces import format_face, get_recorded_face
from rollbook.domain.dice.modifiers import (
    COMPARISONS,
    EXPLOSION_KINDS,
    FILTER_KINDS,
    RANK_KINDS,
    REROLL_KINDS,
    ROLL20_KEYWORDS,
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
    OperatorChain,
    iter_nodes,
)

_SCORE_SUFFIXES = {1: "*", 0: "", -1: "f"}
_COMPARISON_TEMPLATES = {
    "": "{}",
    "=": "{}",
    "==": "{}",
    "!=": "anything but {}",
    "<": "under {}",
    "<=": "{} or less",
    ">": "over {}",
    ">=": "{} or more",
}
_MODIFIER_TEMPLATES = {
    "reroll": "rerolls {} as often as it comes up",
    "reroll-once": "rerolls {} once",
    "explode": "explodes on {}",
    "explode-once": "explodes once on {}",
    "compound": "explodes on {}, into the same die",
    "penetrate": "explodes on {}, with 1 off each extra die",
    "keep-if": "keeps {}",
    "drop-if": "drops {}",
    "failure": "takes one off for {}",
}


def list_evaluation_details(evaluation: EvaluatedNode) -> list[str]:
    """Return the text of every die and operation, followed by any notes that explain the total."""
    text = _format_node(evaluation)
    if evaluation.total != evaluation.value:
        text += f" = {_format_decimal(evaluation.value)}, rounded down"
        if evaluation.value < 0:
            text += ", not toward zero as in Avrae"
    notes = list_interpretations(evaluation.node)
    if any(die.capped for die in evaluation.list_dice()):
        notes.append(f"stopped at the limit of {limits.MAX_DICE:,} dice")
    return [text, f"({'; '.join(notes)})"] if notes else [text]


def list_interpretations(root: Node) -> list[str]:
    """Describe how Rollbook interpreted each ambiguous construct in `root`.

    A construct is ambiguous if dice programs or people disagree on its meaning.
    """
    return list(
        dict.fromkeys(
            interpretation
            for node in iter_nodes(root)
            for interpretation in _iter_interpretations(node)
        )
    )


def _format_node(evaluation: EvaluatedNode) -> str:
    node, parts = evaluation.node, [_format_node(child) for child in evaluation.children]
    match node:
        case DiceTerm():
            return (
                f"{_get_count_prefix(node)}["
                f"{' '.join(_iter_die_texts(node, evaluation.pool_items))}]"
            )
        case Labelled():
            is_plain_label = re.fullmatch(r"[^\W\d_]+(?:(?:[-' ]|, )[^\W\d_]+)*", node.label)
            return f"{node.label} {parts[0]}" if is_plain_label else f'"{node.label}" {parts[0]}'
        case Negated():
            return f"-{parts[0]}"
        case FunctionCall():
            return f"{node.function}({', '.join(parts)})"
        case OperatorChain():
            operations = zip(node.operators, parts[1:], strict=True)
            return parts[0] + "".join(f" {operator} {part}" for operator, part in operations)
        case Group():
            if evaluation.pool_items:
                parts = list(map(_format_group_member, parts, evaluation.pool_items, strict=True))
            return (
                f"{_get_count_prefix(node)}{node.brackets[0]}{', '.join(parts)}{node.brackets[1]}"
            )
    return str(node)


def _get_count_prefix(pool: DiceTerm | Group) -> str:
    return "count" if has_kind(pool.modifiers, "success") else ""


def _format_group_member(text: str, piece: PoolItem) -> str:
    if piece.dropped:
        return f"{text} dropped"
    return f"({text}){_SCORE_SUFFIXES[piece.score]}" if piece.score else text


def _iter_die_texts(term: DiceTerm, dice: Sequence[PoolItem]) -> Iterator[str]:
    """Yield the text of each die in the order drawn. A compounding explosion yields one text."""
    compound_groups: dict[int, list[PoolItem]] = {}
    for die in dice:
        compound_groups.setdefault(id(die.compounds_into or die), []).append(die)
    for first_die, *extra_dice in compound_groups.values():
        text = _format_face(term, first_die)
        for extra_die in extra_dice:
            text += (
                f"({_format_face(term, extra_die)})"
                if extra_die.rerolled
                else f"+{_format_face(term, extra_die)}"
            )
        if first_die.value != first_die.raw_value + sum(
            die.raw_value for die in extra_dice if not die.rerolled
        ):
            text += f"->{first_die.value}"
        yield f"({text})" if first_die.dropped else text + _SCORE_SUFFIXES[first_die.score]


def _format_face(term: DiceTerm, die: PoolItem) -> str:
    face = format_face(
        get_recorded_face(int(die.raw_value), term.sides), fate=term.sides == FATE_SIDES
    )
    return face + ("r" if die.rerolled else "!" if die.exploded else "")


def _format_decimal(value: ExactNumber) -> str:
    """Format `value` truncated to two decimals.

    Rounding would show 2.999 as 3, followed by "rounded down" to a total of 2.
    """
    hundredths = max(value, -value) * 100
    integer_part, remainder = divmod(int(hundredths), 100)
    digits = (
        f"{remainder:02}".rstrip("0") if hundredths == int(hundredths) else f"{remainder:02}..."
    )
    return f"{'-' if value < 0 else ''}{integer_part}.{digits}"


def _iter_interpretations(node: Node) -> Iterator[str]:
    if isinstance(node, OperatorChain) and (operator := node.operators[0]) in COMPARISONS:
        left, right = node.members
        yield f"1 if the total of {left} is {_COMPARISON_TEMPLATES[operator].format(right)}, else 0"
    if isinstance(node, FunctionCall) and node.function in TENS_DIE_FUNCTIONS:
        extreme = "lowest" if node.function == "bonus" else "highest"
        yield f"the first die's units, with whichever tens make it {extreme}"
    if not isinstance(node, DiceTerm | Group):
        return
    for modifier in node.modifiers:
        if interpretation := _describe_modifier(modifier, node):
            yield f"{modifier} {interpretation}"
    selectors = filter_by_kind(node.modifiers, *RANK_KINDS, *FILTER_KINDS)
    if len(selectors) > 1:
        are_both_keeps = all(modifier.kind.startswith("keep") for modifier in selectors[:2])
        contrast = ", where Avrae would keep both" if are_both_keeps else ""
        yield f"{selectors[1]} chooses among what {selectors[0]} leaves{contrast}"
    if _is_parenthesized_sum(node) and selectors:
        yield "Avrae would take the sum in brackets as one value"
    extra_dice_modifiers = filter_by_kind(node.modifiers, *REROLL_KINDS, *EXPLOSION_KINDS)
    is_mixed = has_kind(extra_dice_modifiers, *REROLL_KINDS) and has_kind(
        extra_dice_modifiers, *EXPLOSION_KINDS
    )
    if is_mixed and any(
        modifier.keyword not in ROLL20_KEYWORDS for modifier in extra_dice_modifiers
    ):
        yield "every extra die may itself be rerolled or explode"
    if selectors and has_kind(
        node.modifiers[node.modifiers.index(selectors[0]) :], *REROLL_KINDS, *EXPLOSION_KINDS
    ):
        yield f"{selectors[0]} comes after the extra dice"


def _is_parenthesized_sum(pool: DiceTerm | Group) -> bool:
    if not isinstance(pool, Group) or pool.brackets != "()":
        return False
    return pool.is_dice_pool and isinstance(pool.members[0], OperatorChain)


def _describe_modifier(modifier: Modifier, pool: DiceTerm | Group) -> str | None:
    """Describe what `modifier` does to `pool`, or return None if its syntax is unambiguous."""
    kind, word = modifier.kind, modifier.keyword
    is_dice_pool = isinstance(pool, DiceTerm) or pool.is_dice_pool
    if kind == "display":
        return "changes no total" if word in ("cs", "cf") else None
    if kind in RANK_KINDS:
        if word != "k" and (isinstance(pool, DiceTerm) or len(pool.members) > 1):
            return None
        verb, extreme = kind.split("-")
        return (
            f"{verb}s the {extreme}est {modifier.amount} of the "
            f"{'dice' if is_dice_pool else 'totals'}"
        )
    if modifier.number is None:
        condition_text = "the lowest face" if kind in REROLL_KINDS else "the highest face"
    else:
        condition_text = _COMPARISON_TEMPLATES[modifier.comparison].format(modifier.number)
    if kind == "success":
        return f"counts each {'die' if is_dice_pool else 'total'} that is {condition_text}"
    is_unambiguous = modifier.sign not in ("<", ">") and word not in (
        "r",
        "ra",
        "f",
        "df",
        "p",
        "!p",
    )
    if modifier.max_uses is not None:
        return (
            f"{_MODIFIER_TEMPLATES[kind].format(condition_text)}, on at most {modifier.max_uses} "
            "of the dice"
        )
    if kind not in _MODIFIER_TEMPLATES or (
        is_unambiguous and (word != "x" or modifier.number is None)
    ):
        return None
    return _MODIFIER_TEMPLATES[kind].format(condition_text)
