"""`odds` in a freeform campaign: of anything that `roll` takes."""

from collections.abc import Callable, Mapping
lazy from fractions import Fraction

import click

from rollbook.application.commands.declaration import query
from rollbook.application.commands.parameters import CHARACTER
from rollbook.application.commands.reply import Reply
from rollbook.application.freeform.parameters import SHEET_KEY, goal_options, parse_opponent
from rollbook.application.freeform.rolls import build_special_roll
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.names import resolve_character
from rollbook.domain.freeform.checks import Check
from rollbook.domain.freeform.rolls.outcomes import RollOutcome
from rollbook.domain.freeform.rolls.percentile import upgrade_definition
from rollbook.domain.freeform.rolls.specs import disambiguate_key
from rollbook.domain.freeform.state import FreeformState
from rollbook.ledger.record import Record
from rollbook.projections.board import align_columns
lazy from rollbook.application.commands.formula_odds import build_odds_reply
lazy from rollbook.projections.freeform.odds import compute_verdict_chances, find_single_spec
lazy from rollbook.projections.odds.game_odds import format_percent

_UNBANDED_LABELS = {True: "success", False: "failure", None: "no band"}


@query("odds")
@click.argument("notation", type=SHEET_KEY, nargs=-1, required=True, metavar="NOTATION|NAMED")
@click.option("--by", type=CHARACTER, metavar="NAME", help="The character who would roll.")
@goal_options
def compute_odds(
    open_record: Callable[[], Record],
    notation: tuple[str, ...],
    by: str | None,
    target: str,
    under: str,
    against: str | None,
) -> Reply:
    """The exact chances of a roll: of success and of each band, or else of each total.

    \b
    Example: rollbook odds 2d20kh1+5 --target 15
    Example: rollbook odds stealth --by Vera --against Ogre:perception
    """
    game: FreeformState = include_hidden(open_record().state.game)
    sheet = None if by is None else resolve_character(game, by)
    typed_roll = disambiguate_key(sheet, " ".join(notation))
    character_ids = (sheet.id,) if sheet else ()
    check = Check(typed_roll, character_ids, 1, target, under, parse_opponent(game, against))
    spec = find_single_spec(game, build_special_roll(game, check, None) or check)
    assert spec
    formula, _, goal = spec
    chance_by_verdict = (
        compute_verdict_chances(upgrade_definition(game.definition), formula, goal, attack=False)
        or {}
    )
    if any(verdict.band for verdict in chance_by_verdict):
        return _build_bands_reply(formula.text, chance_by_verdict)
    if goal is None:
        return build_odds_reply(formula)
    return build_odds_reply(formula, **{"under" if goal.under else "target": goal.number})


def _build_bands_reply(formula: str, chance_by_verdict: Mapping[RollOutcome, Fraction]) -> Reply:
    success = sum(chance for verdict, chance in chance_by_verdict.items() if verdict.success)
    bands: dict[str, Fraction] = {}
    for (is_success, band), chance in chance_by_verdict.items():
        name = band.name if band else _UNBANDED_LABELS[is_success]
        bands[name] = bands.get(name, 0) + chance
    rows = align_columns([("", name, format_percent(chance)) for name, chance in bands.items()])
    json_fields = {
        "success": float(success),
        "bands": {name: float(chance) for name, chance in bands.items()},
    }
    return Reply(
        [f"{formula} succeeds: {format_percent(success)}", *rows], json_fields | {"exact": True}
    )
