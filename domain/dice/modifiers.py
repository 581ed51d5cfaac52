"""Dice modifiers, such as `kh3`, `r1` or `>7`, and the meaning of each keyword.

Where dice programs disagree, notation that Roll20 supports has Roll20's meaning.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, Literal
lazy from fractions import Fraction

from msgspec import Struct

ModifierKind = Literal[
    "reroll",
    "reroll-once",
    "explode",
    "explode-once",
    "compound",
    "penetrate",
    "least",
    "most",
    "keep-high",
    "keep-low",
    "drop-high",
    "drop-low",
    "keep-if",
    "drop-if",
    "success",
    "failure",
    "display",
]
"""A `display` modifier affects only how another program shows the dice, and is ignored here."""

REROLL_KINDS: tuple[ModifierKind, ...] = ("reroll", "reroll-once")
EXPLOSION_KINDS: tuple[ModifierKind, ...] = ("explode", "explode-once", "compound", "penetrate")
CLAMP_KINDS: tuple[ModifierKind, ...] = ("least", "most")
RANK_KINDS: tuple[ModifierKind, ...] = ("keep-high", "keep-low", "drop-high", "drop-low")
FILTER_KINDS: tuple[ModifierKind, ...] = ("keep-if", "drop-if")
COUNT_KINDS: tuple[ModifierKind, ...] = ("success", "failure")

KIND_BY_KEYWORD: dict[str, ModifierKind] = {
    "r": "reroll",
    "rr": "reroll",
    "ro": "reroll-once",
    "!": "explode",
    "x": "explode",
    "e": "explode",
    "xo": "explode-once",
    "ra": "explode-once",
    "!!": "compound",
    "!p": "penetrate",
    "min": "least",
    "mi": "least",
    "max": "most",
    "ma": "most",
    "k": "keep-high",
    "kh": "keep-high",
    "kl": "keep-low",
    "d": "drop-low",
    "dl": "drop-low",
    "pl": "drop-low",
    "dh": "drop-high",
    "ph": "drop-high",
    "p": "drop-if",
    "": "success",
    "cs": "success",
    "cf": "success",
    "f": "failure",
    "df": "failure",
    "s": "display",
    "sa": "display",
    "sd": "display",
}
"""The keyword begins the modifier. A bare comparison, as in `5d10>7`, has the empty keyword."""

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

ROLL20_KEYWORDS = ("", "f", "r", "ro", "!", "!!", "!p")


class Modifier(Struct, frozen=True):
    """A modifier. `keyword`, `sign` and `number` are as typed. It acts on at most `max_uses` dice.

    With no `number`, a reroll applies to a die's lowest face, and an explosion to its highest.
    """

    kind: ModifierKind
    keyword: str
    sign: str = ""
    number: int | None = None
    max_uses: int | None = None

    @property
    def comparison(self) -> str:
        """The effective operator.

        `>` and `<` are inclusive in Roll20, but strict with a Foundry cap.
        """
        if self.sign in ("<", ">") and self.keyword in ROLL20_KEYWORDS and self.max_uses is None:
            return f"{self.sign}="
        return self.sign

    @property
    def amount(self) -> int:
        return 1 if self.number is None else self.number

    def matches(self, value: int | Fraction, possible_values: range = range(1, 2)) -> bool:
        """Return whether the modifier acts on a die that shows `value`, of `possible_values`."""
        if self.number is not None:
            return COMPARISONS[self.comparison](value, self.number)
        return value == possible_values[-1 if self.kind in EXPLOSION_KINDS else 0]

    def __str__(self) -> str:
        """Put a cap in braces, since a stored `x3=8` means "explode on 3, then count each 8"."""
        if self.max_uses is None or self.keyword == "ra":
            cap = ""
        elif (self.keyword, self.sign) == ("r", "=") and str(self.max_uses).isdecimal():
            cap = str(self.max_uses)
        else:
            cap = f"{{{self.max_uses!s}}}"
        number = "" if self.number is None else str(self.number)
        return f"{self.keyword}{cap}{self.sign}{f'({number})' if self.amount < 0 else number}"


def filter_by_kind(modifiers: Iterable[Modifier], *kinds: ModifierKind) -> list[Modifier]:
    return [modifier for modifier in modifiers if modifier.kind in kinds]


def has_kind(modifiers: Iterable[Modifier], *kinds: ModifierKind) -> bool:
    return any(modifier.kind in kinds for modifier in modifiers)


def get_boundary_values(modifiers: Iterable[Modifier], possible_values: range) -> set[int]:
    """Return a small subset of `possible_values` that exercises every behaviour of `modifiers`."""
    near_thresholds = {modifier.amount + offset for modifier in modifiers for offset in (-1, 0, 1)}
    extremes = {*possible_values[:2], *possible_values[-2:]}
    return extremes | {value for value in near_thresholds if value in possible_values}
