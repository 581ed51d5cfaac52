"""Damage types: reading them from a roll's labels, and resistance, immunity and vulnerability.

A type is written as words: `fire`, `magical-slashing`. A sheet's entry matches damage that has all
of its words, and none of those that it prefixes with `non`, as in `nonmagical-slashing`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
lazy from fractions import Fraction

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import Value
from rollbook.domain.dice.evaluator import EvaluatedNode
from rollbook.domain.dice.tree import (
    ExactNumber,
    Group,
    Labelled,
    Node,
    OperatorChain,
    iter_nodes,
    list_dice_terms,
)
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.values.keys import split_list

ALL_TYPES = "all"

Response = Literal["resist", "immune", "vulnerable"]


class DamagePart(Value, frozen=True):
    """An `amount` of one `type` of damage, before it is divided by `divisor`, as after a save.

    `responses` are the target's to that type.
    """

    amount: int
    type: str = ""
    responses: tuple[Response, ...] = ()
    divisor: int = 1

    @property
    def amount_taken(self) -> ExactNumber:
        """Immunity cancels damage, and resistance halves it. Vulnerability doubles what is left."""
        if "immune" in self.responses:
            return 0
        divisor = self.divisor * (2 if "resist" in self.responses else 1)
        if "vulnerable" in self.responses:
            return self.amount // divisor * 2
        return self.amount if divisor == 1 else Fraction(self.amount, divisor)


def sum_taken(parts: Iterable[DamagePart]) -> int:
    """Return the damage that is taken from `parts`. Only their sum is rounded down."""
    return math.floor(sum(part.amount_taken for part in parts))


def reduce_by_save(parts: Sequence[DamagePart], on_save: str = "half") -> tuple[DamagePart, ...]:
    """Return half of `parts`, or none of them."""
    return tuple(
        replace(part, divisor=part.divisor * 2) if on_save == "half" else replace(part, amount=0)
        for part in parts
    )


def reduce_by_amount(parts: Sequence[DamagePart], amount: int) -> tuple[DamagePart, ...]:
    """Subtract `amount` from `parts`, in order, after any save and before any resistance."""
    reduced = []
    for part in parts:
        reduction = min(max(0, amount), part.amount // part.divisor)
        reduced.append(replace(part, amount=part.amount - reduction * part.divisor))
        amount -= reduction
    return tuple(reduced)


def parse_damage_type(definition: Definition, text: str, *, is_pattern: bool = False) -> str:
    """Return `text` as a key. With `is_pattern`, it may also be `all`, or have `non` words."""
    if not definition.damage_types:
        raise Refused(
            "This game has no damage types.",
            Hint(
                t"{CommandLine('define d20')} takes the preset that has them.",
                form="The game's definition must list them first.",
            ),
        )
    known_words = list(definition.damage_types)
    if is_pattern:
        known_words += [ALL_TYPES, *(f"non{word}" for word in definition.damage_types)]
    words = names.make_key(text).replace("non-", "non").split("-")
    return "-".join(names.resolve_exact_name(word, known_words, "damage type") for word in words)


def parse_type_patterns(definition: Definition, text: str) -> tuple[str, ...]:
    """Parse a list such as `fire,nonmagical-slashing`."""
    patterns = (parse_damage_type(definition, item, is_pattern=True) for item in split_list(text))
    return tuple(dict.fromkeys(patterns))


def matches_any_pattern(damage_type: str, patterns: Iterable[str]) -> bool:
    words = {ALL_TYPES, *damage_type.split("-")}
    return any(
        all(
            word in words or (word.startswith("non") and word.removeprefix("non") not in words)
            for word in pattern.split("-")
        )
        for pattern in patterns
    )


def split_by_type(
    definition: Definition, result: EvaluatedNode, default_type: str = ""
) -> tuple[DamagePart, ...]:
    """Divide the total of `result` among the types that its labels name.

    A label covers its dice and the numbers after them, so `2d6+3[slashing]+1d6[fire]` has two
    parts. Unlabelled dice take `default_type`, or else the first type.
    """
    if not definition.damage_types:
        return (DamagePart(max(0, result.total)),)
    groups: list[tuple[str, ExactNumber]] = []
    for node, value in _iter_addends(result):
        label_type = find_first_type(definition, node)
        if groups and not list_dice_terms(node) and not (label_type and groups[-1][0]):
            group_type, subtotal = groups.pop()
            groups.append((group_type or label_type, subtotal + value))
        else:
            groups.append((label_type, value))
    default_type = default_type or find_first_type(definition, result.node)
    amounts: Counter[str] = Counter()
    for group_type, value in groups:
        amounts[group_type or default_type] += int(value)
    if min(amounts.values()) < 0 or amounts.total() != result.total:
        # A penalty exceeds its own part, or fractions were rounded: the largest part absorbs it.
        return (DamagePart(max(0, result.total), amounts.most_common(1)[0][0]),)
    return tuple(DamagePart(amount, damage_type) for damage_type, amount in amounts.items())


def _iter_addends(result: EvaluatedNode, sign: int = 1) -> Iterator[tuple[Node, ExactNumber]]:
    """Yield each term of a sum with its signed value, descending into plain brackets."""
    match result.node:
        case OperatorChain(operators=operators) if operators[0] in "+-":
            for operator, child in zip(("+", *operators), result.children, strict=True):
                yield from _iter_addends(child, sign if operator == "+" else -sign)
        case Group(members=[_], modifiers=()):
            yield from _iter_addends(result.children[0], sign)
        case node:
            yield node, sign * result.value


def find_first_type(definition: Definition, node: Node) -> str:
    """Return the first damage type that a label in `node` names, or an empty string."""
    for labelled in iter_nodes(node):
        if isinstance(labelled, Labelled):
            words = names.make_key(labelled.label.replace(",", " ")).split("-")
            if type_words := [word for word in words if word in definition.damage_types]:
                return "-".join(type_words)
    return ""
