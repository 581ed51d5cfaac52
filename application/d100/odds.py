"""`odds` in the d100 game."""

from collections.abc import Callable
from math import prod
lazy from fractions import Fraction

import click
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import query
from rollbook.application.commands.parameters import (
    CHARACTER,
    get_character_id,
    get_character_ids,
    get_optional_character_id,
)
from rollbook.application.commands.reply import Reply
from rollbook.application.d100.parameters import (
    DEFENCES,
    MEANS,
    OPPONENT,
    bonus_option,
    defence_option,
    defended_by_option,
    means_option,
    parse_group_stat,
    parse_opponent,
    parse_stat_or_power,
)
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import Flag
from rollbook.domain.core.names import find_character_by_name, make_key
from rollbook.domain.d100.attacks import Attack, check_attack_possible
from rollbook.domain.d100.checks import Check, list_checking_characters, validate_check
from rollbook.domain.d100.rolls import needs_exertion_roll
from rollbook.domain.d100.sheet import STATS, D100State
from rollbook.ledger.record import Record
lazy from rollbook.projections.d100.odds import ODDS, compute_attack_odds
lazy from rollbook.projections.odds.game_odds import format_percent


@query("odds")
@click.argument("name", type=CHARACTER)
@click.argument("target", type=CHARACTER, metavar="TARGET|STAT")
@means_option
@defence_option
@defended_by_option
@click.option("--target", "needed", type=int, metavar="N", help="For a check: the total to meet.")
@click.option(
    "--against", type=OPPONENT, metavar="OTHER:STAT", help="For a check: who opposes it, with what."
)
@bonus_option
def compute_odds(
    open_record: Callable[[], Record],
    name: str,
    target: str,
    means: str,
    defence: str,
    defended_by: str | None,
    needed: int | None,
    against: str | None,
    bonus: int,
) -> Reply:
    """The exact chance of an attack or a check as things stand, any exertion roll included.

    \b
    Example: rollbook odds Leslie Russell --with primary
    Example: rollbook odds Leslie action --target 60
    """
    game: D100State = include_hidden(open_record().state.game)
    if needed is None and against is None:
        if make_key(target) in STATS and not find_character_by_name(game, target):
            raise ArgumentError(
                t"For a check, give {Flag('--target')} N or {Flag('--against')} OTHER:STAT."
            )
        attacker_id = get_character_id(game, name)
        target_id = get_character_id(game, target)
        ally_id = get_optional_character_id(game, defended_by)
        attacks_with = parse_stat_or_power(game.get_character(attacker_id), means, MEANS)
        defends_with = parse_stat_or_power(
            game.get_character(ally_id or target_id), defence, DEFENCES
        )
        return _build_attack_reply(
            game,
            Attack(
                attacker_id, target_id, attacks_with, defends_with, bonus=bonus, defended_by=ally_id
            ),
        )
    character_ids = get_character_ids(game, name)
    opponent = None if against is None else parse_opponent(game, against)
    stat = parse_group_stat(game, character_ids, target)
    return _build_check_reply(
        game, Check(character_ids[0], stat, needed, opponent, bonus, also=character_ids[1:])
    )


def _build_check_reply(game: D100State, check: Check) -> Reply:
    """Report the odds of `check`. For a group, `success` is the chance that all members succeed."""
    validate_check(game, check)
    chances = {
        sheet.name: ODDS.compute_command_chance(
            game, replace(check, character_id=sheet.id, also=())
        )
        or Fraction(0)
        for sheet in list_checking_characters(game, check)
    }
    lines = [f"{name} succeeds: {format_percent(chance)}" for name, chance in chances.items()]
    success = prod(chances.values())
    if len(chances) == 1:
        return Reply(lines, {"success": float(success)})
    chance_by_name = {name: float(chance) for name, chance in chances.items()}
    return Reply(
        [*lines, f"All succeed: {format_percent(success)}"],
        {"success": float(success), "each": chance_by_name},
    )


def _build_attack_reply(game: D100State, attack: Attack) -> Reply:
    check_attack_possible(game, attack)
    attack_odds = compute_attack_odds(game, attack)
    lines = [
        f"{game.get_character(attack.character_id).name} hits "
        f"{_describe_defender(game, attack)}: {format_percent(attack_odds.hit_chance)}",
        f"Damage on average, misses included: {float(attack_odds.mean_damage):.1f}",
    ]
    if attack_odds.exertion_chance < 1:
        lines.append(
            f"That allows for the exertion roll: {format_percent(attack_odds.exertion_chance)}"
        )
    return Reply(
        lines,
        {"success": float(attack_odds.hit_chance), "mean_damage": float(attack_odds.mean_damage)},
    )


def _describe_defender(game: D100State, attack: Attack) -> str:
    target = game.get_character(attack.target)
    if attack.defended_by is None:
        return target.name
    ally = game.get_character(attack.defended_by)
    if needs_exertion_roll(game, ally):
        return f"{ally.name}, or {target.name} if {ally.name} fails to step in"
    return f"{ally.name}, who steps in for {target.name}"
