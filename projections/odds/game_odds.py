"""The interface for a game's exact probabilities, and functions for using and formatting them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from rollbook.domain.core.event import Command
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.step import Step

_MIN_PERCENT_CHANCE = 0.001
"""A smaller chance is formatted as `1 in 2,000`, and not as a percentage."""


class Odds[G: AnyGameState]:
    """A game's probabilities, which `View.odds` provides. The base class always returns None."""

    def compute_command_chance(self, game: G, command: Command) -> Fraction | None:
        """Return the chance that `command` would succeed if executed now, if it is an attempt."""
        return None

    def compute_prior_chance(self, step: Step, causes: Sequence[Step]) -> Fraction | None:
        """Return the chance of *success* that the attempt in `step` had before any die was rolled.

        `step` must have an outcome (see `View.find_outcome`). `causes` is its chain of causes,
        nearest first, as far as it is known.
        """
        return None


def list_causes(step: Step, steps_by_number: Mapping[int, Step]) -> list[Step]:
    """Return the chain of causes of `step` within `steps_by_number`, nearest first."""
    chain = {step.event.n: step}
    while step.event.cause in steps_by_number and step.event.cause not in chain:
        step = steps_by_number[step.event.cause]
        chain[step.event.n] = step
    return list(chain.values())[1:]


def format_percent(chance: Fraction | float) -> str:
    """Format `chance`, such as `70.6%`. A chance near 0 or 1 is never rounded to 0% or 100%."""
    if 0 < chance < _MIN_PERCENT_CHANCE:
        return f"1 in {round(1 / chance):,}" if chance > 1e-12 else "under 1 in a trillion"
    if 0.999 < chance < 1:
        return "over 99.9%"
    return f"{float(chance) * 100:.1f}".removesuffix(".0") + "%"


def format_frequency(chance: Fraction) -> str:
    """Format `chance` as `70.6% of the time` or `1 in 2,000 times`."""
    suffix = "times" if 0 < chance < _MIN_PERCENT_CHANCE else "of the time"
    return f"{format_percent(chance)} {suffix}"
