"""`odds NOTATION`, which is available in every game."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import ceil

import click
lazy from icepool import Die

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.common_options import CommonSettings, build_common_options
from rollbook.application.commands.declaration import query
from rollbook.application.commands.parameters import CHARACTER
from rollbook.application.commands.reply import Reply
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import Flag
from rollbook.domain.core.names import resolve_character
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.rules.rolls import build_missing_roller_refusal, substitute_roller_stats
from rollbook.ledger.record import Record
from rollbook.projections.odds.game_odds import format_percent
from rollbook.projections.text.formula import list_interpretations
lazy from rollbook.projections.odds.distribution import (
    compute_threshold_chance,
    estimate_distribution,
)

_DICE_PATTERN = re.compile(r"(?<![^\W\d])d[0-9%f(@]", re.IGNORECASE)
_LEADING_DICE_PATTERN = re.compile(r"[({]*[0-9]+d[0-9%f(@]", re.IGNORECASE)
_MAX_ROWS = 12
_INEXACT_NOTE = "Not exact: dice may explode without end. Under 1 roll in a trillion is left out."


@query("odds")
@click.argument("notation", nargs=-1, required=True)
@click.option("--by", type=CHARACTER, metavar="NAME", help="The character whose stats it uses.")
@click.option("--target", type=int, metavar="N", help="The chance of this total or more.")
@click.option("--under", type=int, metavar="N", help="The chance of this total or less.")
def compute_odds(
    open_record: Callable[[], Record],
    notation: tuple[str, ...],
    by: str | None,
    target: int | None,
    under: int | None,
) -> Reply:
    """The exact chances of any dice: of meeting a number, or else of each total.

    \b
    Example: rollbook odds 2d20kh1+5 --target 15
    Example: rollbook odds 4d6kh3
    """
    formula = parse_formula(" ".join(notation))
    if by is not None:
        record = open_record()
        sheet = resolve_character(include_hidden(record.state.game), by)
        formula = substitute_roller_stats(record.system, formula, sheet)
    return build_odds_reply(formula, target=target, under=under)


def is_notation_query(args: Sequence[str]) -> bool:
    """Return whether `args` are dice notation, rather than names for a game's own `odds`.

    Invalid notation counts if it is unlikely to be names, so that the user gets the notation error.
    """
    parser = click.Command(None, params=[*compute_odds.params, *build_common_options(hidden=True)])
    words = parser.make_context(
        None,
        [arg for arg in args if arg not in ("-h", "--help")],
        obj=CommonSettings(),
        resilient_parsing=True,
        ignore_unknown_options=True,
    ).params["notation"]
    if not words or any(word.startswith("--") for word in words):
        return False
    with suppress(Refused):
        if not parse_formula(" ".join(words)).comment:
            return True
    match_dice = _DICE_PATTERN.search if len(words) == 1 else _LEADING_DICE_PATTERN.match
    return match_dice(words[0]) is not None


def build_odds_reply(
    formula: Formula, *, target: int | None = None, under: int | None = None
) -> Reply:
    """Report the chance that the total is at least `target`, or at most `under`.

    If both are None, report the chance of each total.
    """
    if formula.stats:
        raise build_missing_roller_refusal(formula)
    if target is not None and under is not None:
        raise ArgumentError(t"Give {Flag('--target')} or {Flag('--under')}, not both.")
    if target is not None:
        reply = _build_success_reply(
            formula, ">=", limits.parse_integer(target, Flag("--target", "The target"))
        )
    elif under is not None:
        reply = _build_success_reply(
            formula, "<=", limits.parse_integer(under, Flag("--under", "The number"))
        )
    else:
        reply = _build_totals_reply(formula)
    interpretations = list_interpretations(formula.root)
    return reply + Reply(
        [f"Read as: {'; '.join(interpretations)}."] if interpretations else [],
        {"formula": formula.text},
    )


def _build_too_complex_reply(formula: Formula, *null_keys: str) -> Reply:
    return Reply(
        [f"The odds of {formula.text} cannot be worked out exactly: it has too many cases."],
        dict.fromkeys(null_keys) | {"exact": False},
    )


def _build_success_reply(formula: Formula, operator: str, threshold: int) -> Reply:
    if (result := compute_threshold_chance(formula, operator, threshold)) is None:
        return _build_too_complex_reply(formula, "success")
    success, is_exact = result
    percentage = format_percent(success)
    if not is_exact and success in (0, 1):
        percentage = f"about {percentage}"
    line = (
        f"{formula.text} is {threshold} or {'more' if operator == '>=' else 'less'}: {percentage}"
    )
    lines = [line] if is_exact else [line, _INEXACT_NOTE]
    return Reply(lines, {"success": float(success), "exact": is_exact})


def _build_totals_reply(formula: Formula) -> Reply:
    if (distribution := estimate_distribution(formula)) is None:
        return _build_too_complex_reply(formula, "min", "max", "mean", "totals")
    totals, mean = distribution.totals, float(distribution.totals.mean())
    low, high = totals.min_outcome(), totals.max_outcome()
    if not distribution.is_exact and (
        deeper_estimate := estimate_distribution(formula, extra_depth=3)
    ):
        low = low if deeper_estimate.totals.min_outcome() == low else None
        high = high if deeper_estimate.totals.max_outcome() == high else None
    elif not distribution.is_exact:
        low = high = None
    lines = [
        f"{formula.text}: {_format_range(low, high)}, {mean:,.2f} on average",
        *_format_totals_table(totals),
    ]
    chances = {str(total): weight / totals.denominator() for total, weight in totals.items()}
    return Reply(
        lines if distribution.is_exact else [*lines, _INEXACT_NOTE],
        {"min": low, "max": high, "mean": mean, "totals": chances, "exact": distribution.is_exact},
    )


def _format_range(low: int | None, high: int | None) -> str:
    if high is None:
        return "open-ended" if low is None else f"{low} or more"
    return f"{high} or less" if low is None else f"{low} to {high}"


def _format_totals_table(totals: Die[int]) -> Iterator[str]:
    """Yield the rows of the table.

    A long table is sampled at even intervals, without the rare tails.
    """
    row_totals = list(totals)
    if len(row_totals) > 2 * _MAX_ROWS:
        first, last = totals.quantile_low(1, 200), totals.quantile_high(199, 200)
        likely_totals = [total for total in row_totals if first <= total <= last]
        row_totals = likely_totals[:: ceil(len(likely_totals) / _MAX_ROWS)]
    yield f"{'Total':>7}  {'Exactly':>12}  {'Or more':>12}  {'Or less':>12}"
    for total in row_totals:
        chances = (totals.probability(operator, total) for operator in ("==", ">=", "<="))
        yield f"{total:>7}  " + "  ".join(
            f"{format_percent(probability):>12}" for probability in chances
        )
