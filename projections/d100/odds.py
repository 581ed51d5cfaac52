"""Exact probabilities in the d100 game."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from icepool import Die, d100
from msgspec import Struct

from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.attacks import Attack, Defence, Defend, Hit, Missed
from rollbook.domain.d100.checks import Check, Checked, Contested, needs_exertion_for_check
from rollbook.domain.d100.house_rules import TIES
from rollbook.domain.d100.rolls import EXERTION_TARGET, Exerted, needs_exertion_roll
from rollbook.domain.d100.sheet import D100State, Sheet, Stat
from rollbook.domain.step import Step
from rollbook.projections.odds.game_odds import Odds

_CERTAIN = Fraction(1)


class AttackOdds(Struct, frozen=True):
    """An attack's chance to hit and its mean damage, both allowing for the exertion roll.

    If an ally steps in, a hit on either the ally or the target counts.
    """

    hit_chance: Fraction
    exertion_chance: Fraction
    mean_damage: Fraction


@cache
def compute_check_chance(stat: int, target_number: int) -> Fraction:
    """Return the chance that d100 + `stat` is at least `target_number`."""
    return Fraction((d100 + stat).probability(">=", target_number))


@cache
def compute_contest_chance(margin: int, tie_winner: str) -> Fraction:
    """Return the chance of winning a contest with a stat that is `margin` above the opponent's."""
    return Fraction((d100 - d100 + margin).probability(">=", 0 if tie_winner == "attacker" else 1))


def compute_attack_odds(game: D100State, attack: Attack) -> AttackOdds:
    attacker = game.get_character(attack.character_id)
    exertion_chance = _compute_exertion_chance(game, attacker)
    modifier = attacker.get_stat(attack.means) + attack.bonus
    hit_chance_sum = damage_sum = Fraction(0)
    for defender_chance, defender, defence in _list_defenders(game, attack):
        for total in range(modifier + 1, modifier + 101):
            hit_chance = defender_chance * (
                1 - _compute_block_chance(game, defender, defence, total)
            )
            hit_chance_sum += hit_chance
            damage_sum += hit_chance * _compute_mean_damage(defender, total)
    return AttackOdds(
        exertion_chance * hit_chance_sum / 100, exertion_chance, exertion_chance * damage_sum / 100
    )


class D100Odds(Odds[D100State]):
    def compute_command_chance(self, game: D100State, command: Command) -> Fraction | None:
        match command:
            case Attack():
                return compute_attack_odds(game, command).hit_chance
            case Defend():
                return _compute_defence_chance(game, command)
            case Check(also=()):
                return _compute_check_command_chance(game, command)
        return None

    def compute_prior_chance(self, step: Step, causes: Sequence[Step]) -> Fraction | None:
        rolls = (cause.event for cause in causes if isinstance(cause.event, Rolled))
        modifiers = [
            _sum_modifiers(roll) for roll in rolls if roll.parts and roll.purpose != "exertion"
        ]
        match step.event:
            case Hit(opposing=None) | Contested(opposing=None):
                return _CERTAIN
            case Hit() | Missed() | Contested() if len(modifiers) >= 2:
                return compute_contest_chance(
                    modifiers[1] - modifiers[0], TIES.get_value(step.before.game)
                )
            case Checked(needed=target_number) if modifiers:
                return compute_check_chance(modifiers[0], target_number)
            case Exerted(character_id=character_id, needed=target_number):
                return compute_check_chance(
                    step.before.game.characters[character_id].resistance, target_number
                )
        return None


def _sum_modifiers(roll: Rolled) -> int:
    return sum(part.value for part in roll.parts)


def _list_defenders(game: D100State, attack: Attack) -> list[tuple[Fraction, Sheet, Defence]]:
    """Return `(chance of defending, sheet, defence)` for each possible defender of `attack`."""
    target = game.get_character(attack.target)
    if attack.defended_by is None:
        return [(_CERTAIN, target, attack.defence)]
    ally = game.get_character(attack.defended_by)
    step_in_chance = _compute_exertion_chance(game, ally)
    return [(step_in_chance, ally, attack.defence), (1 - step_in_chance, target, "reaction")]


def _compute_defence_chance(game: D100State, command: Defend) -> Fraction:
    defender = game.get_character(command.actor_id)
    total = game.get_pending_attack(command.character_id).total
    block_chance = _compute_block_chance(game, defender, command.defence, total - command.bonus)
    return (
        block_chance
        if command.by is None
        else _compute_exertion_chance(game, defender) * block_chance
    )


def _compute_check_command_chance(game: D100State, check: Check) -> Fraction | None:
    sheet = game.get_character(check.character_id)
    action_chance = _compute_action_chance(game, sheet, check.stat)
    stat = sheet.get_stat(check.stat) + check.bonus
    if check.against:
        opponent, opposing_stat = game.get_character(check.against[0]), check.against[1]
        opponent_action_chance = _compute_action_chance(game, opponent, opposing_stat)
        return action_chance * (
            1
            - opponent_action_chance
            + opponent_action_chance
            * compute_contest_chance(stat - opponent.get_stat(opposing_stat), TIES.get_value(game))
        )
    return (
        None if check.target is None else action_chance * compute_check_chance(stat, check.target)
    )


def _compute_action_chance(game: D100State, sheet: Sheet, stat: Stat) -> Fraction:
    """Return the chance that `sheet` gets to roll `stat` in a check, after any exertion roll."""
    return (
        _compute_exertion_chance(game, sheet)
        if needs_exertion_for_check(game, sheet, stat)
        else _CERTAIN
    )


def _compute_exertion_chance(game: D100State, sheet: Sheet) -> Fraction:
    """Return the chance that `sheet` passes the exertion roll, or 1 if none is needed."""
    return (
        compute_check_chance(sheet.resistance, EXERTION_TARGET)
        if needs_exertion_roll(game, sheet)
        else _CERTAIN
    )


def _compute_block_chance(
    game: D100State, target: Sheet, defence: Defence, attack_total: int
) -> Fraction:
    """Return the chance that `target` stops an attack of `attack_total` with `defence`."""
    if defence == "none" or target.status != "ok":
        return Fraction(0)
    target_number = attack_total + 1 if TIES.get_value(game) == "attacker" else attack_total
    return compute_check_chance(target.get_stat(defence), target_number)


def _compute_mean_damage(target: Sheet, attack_total: int) -> Fraction:
    return (
        Fraction(max(0, attack_total))
        if target.unconscious
        else _compute_mean_resisted_damage(attack_total - target.resistance)
    )


@cache
def _compute_mean_resisted_damage(net_attack: int) -> Fraction:
    """Return the mean of `net_attack` minus a d100, counting negative results as 0."""
    damage: Die[int] = d100.map(lambda face: max(0, net_attack - face))
    return Fraction(damage.mean())


ODDS = D100Odds()
