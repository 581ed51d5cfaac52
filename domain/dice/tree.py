"""The syntax tree of a formula. `str(node)` returns the node's canonical notation."""

from collections.abc import Iterator
from typing import Self
lazy from fractions import Fraction

from msgspec import Struct

from rollbook.domain.dice.faces import FATE_SIDES
from rollbook.domain.dice.modifiers import Modifier, has_kind

type ExactNumber = int | Fraction


class UnresolvedInteger(int):
    """A count, number of sides or target that depends on a stat that is not yet substituted.

    Its integer value is 1, and `str` returns its original `notation`.
    """

    notation: str

    def __new__(cls, notation: str) -> Self:
        instance = super().__new__(cls, 1)
        instance.notation = notation
        return instance

    def __str__(self) -> str:
        return self.notation


class Node(Struct, frozen=True):
    @property
    def children(self) -> tuple[Node, ...]:
        return ()


class Number(Node, frozen=True):
    digits: str

    @property
    def value(self) -> ExactNumber:
        return Fraction(self.digits) if "." in self.digits else int(self.digits)

    def __str__(self) -> str:
        return self.digits


class Stat(Node, frozen=True):
    """An `@name` that is not yet substituted. `braced` is true if the name needs braces."""

    name: str
    braced: bool = False

    def __str__(self) -> str:
        return f"@{{{self.name}}}" if self.braced else f"@{self.name}"


class DiceTerm(Node, frozen=True):
    """Dice of one kind, such as `4d6r1kh3`."""

    count: int
    sides: int
    modifiers: tuple[Modifier, ...] = ()

    @property
    def values(self) -> range:
        """The possible values of one die."""
        return range(-1, 2) if self.sides == FATE_SIDES else range(1, self.sides + 1)

    def __str__(self) -> str:
        sides = "F" if self.sides == FATE_SIDES else str(self.sides)
        return f"{self.count!s}d{sides}{''.join(map(str, self.modifiers))}"


class Labelled(Node, frozen=True):
    inner: Node
    label: str

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)

    def __str__(self) -> str:
        return f"{self.inner}[{self.label}]"


class Negated(Node, frozen=True):
    inner: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)

    def __str__(self) -> str:
        return f"-{self.inner}"


class Branch(Node, frozen=True):
    members: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.members


class OperatorChain(Branch, frozen=True):
    """A sum, a product or a comparison, evaluated from left to right."""

    operators: tuple[str, ...]

    def __str__(self) -> str:
        pairs = zip(self.operators, self.members[1:], strict=True)
        return str(self.members[0]) + "".join(f"{operator}{member}" for operator, member in pairs)


class FunctionCall(Branch, frozen=True):
    function: str

    def __str__(self) -> str:
        return f"{self.function}({','.join(map(str, self.members))})"


class Group(Branch, frozen=True):
    """Members in brackets or braces. Its value is their sum, unless a modifier changes that."""

    brackets: str
    modifiers: tuple[Modifier, ...] = ()

    @property
    def is_dice_pool(self) -> bool:
        """Whether the modifiers apply to each die, as in `{4d6+2d8}kh3`, and not to each member."""
        return len(self.members) == 1 and is_only_dice(self.members[0])

    def __str__(self) -> str:
        opening, closing = self.brackets[0], self.brackets[1]
        members = ",".join(map(str, self.members))
        return f"{opening}{members}{closing}{''.join(map(str, self.modifiers))}"


def iter_nodes(root: Node) -> Iterator[Node]:
    """Yield `root` and all its descendants in pre-order."""
    yield root
    for child in root.children:
        yield from iter_nodes(child)


def list_dice_terms(root: Node) -> list[DiceTerm]:
    return [node for node in iter_nodes(root) if isinstance(node, DiceTerm)]


def list_modifiers(root: Node) -> list[Modifier]:
    pools = (node for node in iter_nodes(root) if isinstance(node, DiceTerm | Group))
    return [modifier for pool in pools for modifier in pool.modifiers]


def strip_label(node: Node) -> Node:
    return node.inner if isinstance(node, Labelled) else node


def negate_node(node: Node) -> Node:
    return node.inner if isinstance(node, Negated) else Negated(node)


def list_addends(root: Node) -> list[tuple[int, Node]]:
    """Return the terms of the top-level sum, each with its sign, 1 or -1."""
    signed_nodes = [(1, root)]
    if isinstance(root, OperatorChain) and root.operators[0] in "+-":
        signs = [1, *(1 if operator == "+" else -1 for operator in root.operators)]
        signed_nodes = list(zip(signs, root.members, strict=True))
    return [
        (-sign, node.inner) if isinstance(node, Negated) else (sign, node)
        for sign, node in signed_nodes
    ]


def is_only_dice(node: Node) -> bool:
    match node:
        case DiceTerm():
            return not has_kind(node.modifiers, "success")
        case Group():
            return node.is_dice_pool and not has_kind(node.modifiers, "success")
        case Labelled():
            return is_only_dice(node.inner)
        case OperatorChain():
            return set(node.operators) == {"+"} and all(map(is_only_dice, node.members))
    return False
