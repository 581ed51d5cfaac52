"""`odds` in B-Grade: for a bare pool, or for one character against another.

The calculations are imported lazily, since icepool is slow to import.
"""

from collections.abc import Callable
from typing import Any
lazy from fractions import Fraction

import click
from msgspec.structs import replace

from rollbook.application.bgrade.parameters import (
    MIRACLE,
    OPTIONS_BY_VERB,
    SPELL,
    against_option,
    attack_options,
    bonus_option,
    difficulty_option,
    miracle_options,
    parse_check_attempt,
    parse_opponent,
    parse_target_fields,
    select_options,
    spell_options,
)
from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import query
from rollbook.application.commands.parameters import CHARACTER, get_character_id
from rollbook.application.commands.reply import Reply
from rollbook.domain.bgrade.checks import validate_check_action
from rollbook.domain.bgrade.magic import validate_power_action
from rollbook.domain.bgrade.model.actions import (
    AttackAction,
    MiracleAction,
    RolledAction,
    SpellAction,
    list_first_targets,
    list_targets,
)
from rollbook.domain.bgrade.model.sets import Threshold
from rollbook.domain.bgrade.model.sheet import MAX_DICE, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.pools import Pool, build_action_pool
from rollbook.domain.bgrade.rounds.validation import validate_attack
from rollbook.domain.bgrade.threat import build_difficulty, compute_threshold
from rollbook.domain.core import limits
from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.domain.core.event import Part
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import Flag
from rollbook.ledger.record import Record
from rollbook.projections.bgrade.phrases import (
    describe_action,
    format_bar,
    format_pool,
    get_character_name,
)
lazy from rollbook.projections.bgrade.odds import (
    compute_contest_chances,
    compute_power_chance,
    compute_width_chances,
    get_pool_dice,
)
lazy from rollbook.projections.odds.game_odds import format_percent

_BARE_POOL_OPTIONS = ("threat", "difficulty", "defended", "hammer")


@query("odds")
@click.argument("name", type=CHARACTER, required=False)
@click.argument("target", type=CHARACTER, metavar="[TARGET...|STAT+SKILL]", nargs=-1)
@click.option("--pool", type=int, metavar="N", help="A bare pool of so many dice.")
@click.option("--threat", type=int, metavar="N", help="For a pool: a Threat, Resist or Focus.")
@click.option("--hammer", is_flag=True, help="One die of the pool is a Hammer Time die.")
@click.option("--defended", is_flag=True, help="The target actively defends.")
@attack_options
@bonus_option
@difficulty_option
@against_option
@click.option("--check", is_flag=True, help="It is a check, though it has no Difficulty.")
@click.option("--cast", type=SPELL, metavar="SPELL", help="It is a spell, not an attack.")
@spell_options
@click.option("--pray", type=MIRACLE, metavar="MIRACLE", help="It is a miracle, not an attack.")
@miracle_options
def compute_odds(
    open_record: Callable[[], Record],
    name: str | None,
    target: tuple[str, ...],
    pool: int | None,
    **options: Any,
) -> Reply:
    """The exact chance of a pool, or of an attack, spell, miracle or check as things stand.

    \b
    Example: rollbook odds --pool 7 --threat 6
    Example: rollbook odds Wolfman Ghoul --defended
    Example: rollbook odds Morgana Ghoul --cast "Magic Missile"
    Example: rollbook odds Wolfman body+brawl --difficulty 4
    """
    if (pool is None) == (name is None):
        raise ArgumentError(t"Give {Flag('--pool')} N, or a NAME and a TARGET: one of the two.")
    if pool is not None:
        return _build_bare_pool_reply(
            open_record, pool, **select_options("a bare pool", options, _BARE_POOL_OPTIONS)
        )
    game: BGradeState = include_hidden(open_record().state.game)
    return _build_character_reply(
        game, game.get_character(get_character_id(game, name or "")), target, options
    )


def _build_bare_pool_reply(
    open_record: Callable[[], Record],
    size: int,
    hammer: bool,
    defended: bool,
    **thresholds: int | None,
) -> Reply:
    given_thresholds = {
        key: limits.parse_integer(value, f"--{key}", 0, MAX_DICE)
        for key, value in thresholds.items()
        if value is not None
    }
    if len(given_thresholds) > 1 or (defended and "threat" not in given_thresholds):
        raise ArgumentError(
            t"Give {Flag('--threat')} or {Flag('--difficulty')}, and {Flag('--defended')} only "
            t"with {Flag('--threat')}."
        )
    bar = (
        Threshold("threat", given_thresholds["threat"], guarded=defended)
        if "threat" in given_thresholds
        else None
    )
    if "difficulty" in given_thresholds:
        bar = build_difficulty(_load_state_or_default(open_record), given_thresholds["difficulty"])
    pool = Pool("", (Part("dice", limits.parse_integer(size, "--pool", 0, MAX_DICE)),), hammer)
    description = (
        f"{pool.rolled_dice_count}d + Hammer Time"
        if pool.has_hammer
        else f"{pool.rolled_dice_count}d"
    )
    return _build_width_reply(description, pool, bar)


def _load_state_or_default(open_record: Callable[[], Record]) -> BGradeState:
    """Return the campaign's state for its house rules, or a default state without a campaign."""
    try:
        game: BGradeState = open_record().state.game
    except LedgerError as error:
        if error.code != "missing":
            raise
        return BGradeState()
    return game


def _build_character_reply(
    game: BGradeState, sheet: Sheet, targets: tuple[str, ...], options: dict[str, Any]
) -> Reply:
    attempt = _parse_attempt(game, sheet, targets, options)
    pool = _build_pool(game, sheet, attempt)
    dice_text = format_pool(pool.parts, has_hammer=pool.has_hammer)
    description = f"{sheet.name} {describe_action(game, attempt)}: {dice_text}"
    if options["against"]:
        return _build_contest_reply(game, description, pool, options["against"])
    bar = compute_threshold(game, attempt, list_first_targets(attempt)[0])
    if isinstance(attempt, SpellAction | MiracleAction) and attempt.others:
        return _build_width_reply(description, pool, bar) + _build_per_target_reply(
            game, attempt, pool
        )
    return _build_width_reply(
        description, pool, replace(bar, guarded=True) if bar and options["defended"] else bar
    )


def _parse_attempt(
    game: BGradeState, sheet: Sheet, targets: tuple[str, ...], options: dict[str, Any]
) -> RolledAction:
    def select_own_options(kind: str, *extra_names: str) -> dict[str, Any]:
        select_options(kind, options, (kind, *OPTIONS_BY_VERB[kind], *extra_names))
        return {key: options[key] for key in OPTIONS_BY_VERB[kind] if key in options}

    for kind, action_class in (("cast", SpellAction), ("pray", MiracleAction)):
        if options[kind]:
            target_values = parse_target_fields(game, options[kind], targets)
            return validate_power_action(
                game,
                sheet,
                action_class(options[kind], **target_values, **select_own_options(kind)),
            )
    if not targets:
        raise ArgumentError(
            t"Give a TARGET, or a STAT+SKILL, or {Flag('--cast')} or {Flag('--pray')}."
        )
    if len(targets) > 1:
        raise ArgumentError(
            t"Only {Flag('--cast')} and {Flag('--pray')} take several targets. A name that has "
            t"spaces goes in quotes."
        )
    (target,) = targets
    if options["check"] or options["against"] or options["difficulty"] is not None or "+" in target:
        if options["against"] and options["difficulty"] is not None:
            raise ArgumentError(t"Give {Flag('--difficulty')} or {Flag('--against')}, not both.")
        return validate_check_action(
            game,
            sheet,
            parse_check_attempt(target, **select_own_options("check", "against")),
            _ignore_warning,
        )
    attack = AttackAction(
        (get_character_id(game, target),), **select_own_options("attack", "defended")
    )
    if sheet.id in attack.targets:
        raise Refused(f"{sheet.name} cannot attack themselves. Name another target.")
    return validate_attack(game, sheet, (), attack, _ignore_warning)


def _build_pool(game: BGradeState, sheet: Sheet, attempt: RolledAction) -> Pool:
    """Build the pool of `attempt`, with last round's bonus dice for an attack or in a fight."""
    in_round = game.is_in_fight(sheet.id) or isinstance(attempt, AttackAction)
    bonus_part = Part("last-round", sheet.bonus_dice if in_round else 0)
    return build_action_pool(game, sheet, attempt).add_parts(bonus_part).require_within_limit(sheet)


def _build_contest_reply(game: BGradeState, description: str, pool: Pool, against: str) -> Reply:
    rival_id, attempt = parse_opponent(game, against)
    rival_sheet = game.get_character(rival_id)
    rival_pool = build_action_pool(
        game, rival_sheet, validate_check_action(game, rival_sheet, attempt, _ignore_warning)
    ).require_within_limit(rival_sheet)
    win_chance, tie_chance = compute_contest_chances(get_pool_dice(pool), get_pool_dice(rival_pool))
    lines = [
        f"Wins: {format_percent(win_chance)}, ties: {format_percent(tie_chance)}, loses: "
        f"{format_percent(1 - win_chance - tie_chance)}",
        description,
        f"Against {rival_sheet.name}: "
        f"{format_pool(rival_pool.parts, has_hammer=rival_pool.has_hammer)}",
    ]
    return Reply(lines, {"success": float(win_chance), "tie": float(tie_chance)})


def _build_width_reply(description: str, pool: Pool, bar: Threshold | None) -> Reply:
    widths = compute_width_chances(get_pool_dice(pool), bar)
    success = sum(widths.values(), Fraction(0))
    chance_by_label = {f"width {width}": chance for width, chance in widths.items() if width < 5}
    chance_by_label["width 5+"] = success - sum(chance_by_label.values())
    lines = [
        f"Success: {format_percent(success)}",
        f"{description}, {f'against {format_bar(bar)}' if bar else 'for any set'}",
        *(
            f"  {width:<8}  {format_percent(chance)}"
            for width, chance in chance_by_label.items()
            if chance
        ),
    ]
    chances = {str(width): float(chance) for width, chance in widths.items()}
    return Reply(lines, {"success": float(success), "by_width": chances, "pool": pool.size})


def _build_per_target_reply(
    game: BGradeState, attempt: SpellAction | MiracleAction, pool: Pool
) -> Reply:
    lines, targets = [], []
    for target_id in list_targets(attempt):
        name = get_character_name(game, target_id)
        chance = compute_power_chance(game, attempt, get_pool_dice(pool), target_id)
        unknown_text = "not worked out beside an active defence"
        lines.append(f"On {name}: {unknown_text if chance is None else format_percent(chance)}")
        targets.append({"name": name, "success": None if chance is None else float(chance)})
    return Reply(lines, {"targets": targets})


def _ignore_warning(warning: str) -> None:
    """Discard `warning`. The printed pool already shows the same information."""
