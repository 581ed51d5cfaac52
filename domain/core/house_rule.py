"""A recorded campaign setting, for a point that a rulebook leaves open."""

from msgspec import Struct

from rollbook.domain.core import limits, names
from rollbook.domain.core.state import AnyGameState


class HouseRule(Struct, frozen=True):
    """The definition of a house rule.

    The first of `values` is the default. A `numeric` rule accepts any non-negative integer.
    """

    key: str
    values: tuple[str, ...]
    meaning: str
    numeric: bool = False

    def get_value(self, game: AnyGameState) -> str:
        return game.rules.get(self.key, self.values[0])

    def parse_value(self, text: str) -> str:
        if self.numeric:
            return str(limits.parse_integer(text, self.key, minimum=0))
        return names.resolve_name(text, self.values, f"value of {self.key}")
