"""An exchange: the attack roll, the defence roll, and the Resistance roll if the attack hits."""

from collections.abc import Iterable
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event, GameEvent, Part, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import UNCONSCIOUS_TARGET_SKIPS_DEFENCE
from rollbook.domain.d100 import allies
from rollbook.domain.d100.damage import deal_damage, parse_damage_type
from rollbook.domain.d100.rolls import (
    check_bonus,
    has_typed_faces,
    needs_exertion_roll,
    roll_exertion_if_needed,
    roll_stat,
    wins_contest,
)
from rollbook.domain.d100.sheet import AttackLapsed, AttackSettled, D100State, RolledAttack, Sheet
from rollbook.domain.d100.turns import end_turn
from rollbook.domain.decision import Decision
from rollbook.domain.rules.fights import FightJoined, ensure_both_in_fight
from rollbook.domain.system import Rules

AttackStat = Literal["action", "primary", "secondary"]
Defence = Literal["reaction", "primary", "secondary", "none"]


class Attack(RollingCommand, frozen=True, tag="attack"):
    """Attack `target` with the stat `means`.

    With `wait`, only the attack is rolled, and the target answers with a `Defend`. With
    `defended_by`, that ally steps in and makes the `defence`.
    """

    character_id: int = field(name="who")
    target: int
    means: AttackStat = "action"
    defence: Defence = "reaction"
    damage_type: str = ""
    wait: bool = False
    bonus: int = 0
    defended_by: int | None = None

    @property
    def actor_id(self) -> int:
        return self.character_id

    def should_attach_intent(self, event: Event) -> bool:
        return isinstance(event, Attacked)


class Defend(RollingCommand, frozen=True, tag="defend"):
    """Answer a pending attack on `character_id`.

    With `by`, that ally steps in to make the `defence`.
    """

    character_id: int = field(name="who")
    answers: int
    defence: Defence = "reaction"
    bonus: int = 0
    by: int | None = None

    @property
    def actor_id(self) -> int:
        return self.character_id if self.by is None else self.by

    def should_attach_intent(self, event: Event) -> bool:
        return not isinstance(event, FightJoined)


class Attacked(Event, frozen=True, tag="attacked"):
    by: int
    target: int
    means: AttackStat
    damage_type: str = ""

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.by, self.target)

    @property
    def begins_turn(self) -> bool:
        return True


class DefenceAwaited(GameEvent, frozen=True, tag="defence-awaited"):
    by: int
    target: int
    total: int
    damage_type: str = ""

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.by, self.target)

    def apply(self, game: D100State) -> D100State:
        rolled_attack = RolledAttack(self.n, self.by, self.target, self.total, self.damage_type)
        return replace(game, pending_attacks=(*game.pending_attacks, rolled_attack))


class Hit(AttackSettled, frozen=True, tag="hit"):
    """An attack hit. `opposing` is the defence's total, or `undefended` says why there was none."""

    total: int
    opposing: int | None = None
    undefended: Literal["declined", "dying", "unconscious"] | None = None


class Missed(AttackSettled, frozen=True, tag="missed"):
    total: int
    opposing: int


def resolve_attack(decision: Decision[D100State], command: Attack) -> None:
    attacker = decision.game.get_character(command.character_id)
    target = decision.game.get_character(command.target)
    check_attack_possible(decision.game, command)
    _check_defenders_dice(decision.game, command)
    damage_type = parse_damage_type(command.damage_type)
    ensure_both_in_fight(decision, attacker, target)
    if command.defended_by is not None:
        allies.join_target_side(decision, command.defended_by, target.id)
    attacked = decision.emit(Attacked(attacker.id, target.id, command.means, damage_type))
    can_act, cause = roll_exertion_if_needed(decision, attacker, attacked)
    if can_act:
        total, roll = roll_stat(decision, attacker, command.means, "attack", cause, command.bonus)
        _resolve_or_await_defence(
            decision, command, RolledAttack(roll.n, attacker.id, target.id, total, damage_type)
        )
    end_turn(decision, attacker.id)


def defend_against_attack(decision: Decision[D100State], command: Defend) -> None:
    """Resolve a pending attack.

    It stays pending if an ally steps in and fails their exertion roll.
    """
    rolled_attack = decision.game.get_pending_attack(command.character_id)
    decision.check_not_stale(command.answers, rolled_attack.n)
    defender = decision.game.get_character(command.actor_id)
    if command.by is not None:
        target = decision.game.get_character(rolled_attack.target)
        allies.check_can_step_in(decision.game, defender, rolled_attack.by, target)
        allies.check_has_not_tried(defender, rolled_attack)
    if command.defence != "none":
        defender.check_has_stat(command.defence)
    _check_defence_bonus(defender, command)
    if command.by is None:
        _resolve_defence(decision, rolled_attack, command.defence, rolled_attack.n, command.bonus)
        return
    allies.join_target_side(decision, defender.id, rolled_attack.target)
    if cause := allies.attempt_step_in(decision, defender, rolled_attack):
        redirected_attack = replace(rolled_attack, target=defender.id)
        _resolve_defence(decision, redirected_attack, command.defence, cause.n, command.bonus)


def cancel_attacks(decision: Decision[D100State], rolled_attacks: Iterable[RolledAttack]) -> None:
    for rolled_attack in rolled_attacks:
        decision.emit(AttackLapsed(rolled_attack.n, rolled_attack.by, rolled_attack.target))


def check_attack_possible(game: D100State, command: Attack) -> None:
    attacker, target = game.get_character(command.character_id), game.get_character(command.target)
    attacker.check_can_roll(command.means)
    check_bonus(command.bonus)
    if target is attacker:
        raise Refused(
            f"{attacker.name} cannot attack themselves.",
            Hint(t"Use {CommandLine('hurt')} for that.", form="Choose another target."),
        )
    if target.dead:
        raise Refused(f"{target.name} is already dead. Choose another target.")
    if command.wait and command.defence != "reaction":
        raise Refused(
            Hint(
                t"With {Flag('--wait')} the defender chooses, by {CommandLine('defend --with')}. "
                t"Drop {Flag('--defend-with')}.",
                form="An attack that waits lets the defender choose their defence. Do not choose "
                "it for them.",
            )
        )
    defender = target
    if command.defended_by is not None:
        if command.wait:
            raise Refused(
                Hint(
                    t"With {Flag('--wait')} an ally steps in by {CommandLine('defend --by')}. "
                    t"Drop {Flag('--defended-by')}.",
                    form="An attack that waits lets an ally choose to step in. Do not choose for "
                    "them.",
                )
            )
        target.check_has_stat("resistance")
        defender = game.get_character(command.defended_by)
        allies.check_can_step_in(game, defender, attacker.id, target)
    defender.check_has_stat("resistance" if command.defence == "none" else command.defence)


def _check_defenders_dice(game: D100State, command: Attack) -> None:
    """Raise `Refused`, before any roll, if a defender might have too few typed faces.

    The number of faces that a defender needs depends on the earlier rolls. Refusing after a ledger
    roll would leak that roll's result without recording it.
    """
    earlier_rollers = [game.get_character(command.character_id)]
    defenders = [game.get_character(command.target)]
    if command.defended_by is not None:
        ally = game.get_character(command.defended_by)
        defenders = [ally, *defenders] if needs_exertion_roll(game, ally) else [ally]
    for sheet in defenders:
        if (
            command.defended_by is not None
            and sheet.table_dice
            and not has_typed_faces(command, sheet)
        ):
            raise Refused(
                f"{sheet.name} rolls physical dice.",
                Hint(
                    t"Give the faces with {Flag('--dice')}, or attack with {Flag('--wait')} and "
                    t"then {CommandLine('defend --by')}.",
                    form="Let the attack wait, and have the ally step in then.",
                ),
                code="wrong-dice",
            )
        ledger_rollers = [
            roller for roller in earlier_rollers if not has_typed_faces(command, roller)
        ]
        if ledger_rollers and sheet.id in dict(command.dice_of):
            raise Refused(
                f"The dice that {sheet.name} rolls depend on {ledger_rollers[0].name}'s roll.",
                Hint(
                    t"Give the faces of both, or attack with {Flag('--wait')} and give them to "
                    t"{CommandLine('defend')}.",
                    form="Give the faces of both, or let the attack wait.",
                ),
                code="wrong-dice",
            )
        earlier_rollers.append(sheet)


def _check_defence_bonus(defender: Sheet, command: Defend) -> None:
    check_bonus(command.bonus)
    if command.bonus and (command.defence == "none" or defender.status != "ok"):
        raise Refused(
            f"{defender.name} rolls no defence, so a bonus has nothing to add to.",
            Hint(t"Drop {Flag('--bonus')}.", form="Leave it out."),
        )


def _resolve_or_await_defence(
    decision: Decision[D100State], command: Attack, rolled_attack: RolledAttack
) -> None:
    """Resolve the defence against `rolled_attack` now, or leave the attack pending.

    If an ally steps in and fails their exertion roll, the target defends with Reaction.
    """
    if command.defended_by is not None:
        ally = decision.game.get_character(command.defended_by)
        if cause := allies.attempt_step_in(decision, ally, rolled_attack):
            _resolve_defence(
                decision, replace(rolled_attack, target=ally.id), command.defence, cause.n
            )
        else:
            _resolve_defence(decision, rolled_attack, "reaction", rolled_attack.n)
    elif _should_await_defence(decision, command, rolled_attack):
        decision.emit(
            DefenceAwaited(
                rolled_attack.by,
                rolled_attack.target,
                rolled_attack.total,
                rolled_attack.damage_type,
            ),
            rolled_attack.n,
        )
    else:
        _resolve_defence(decision, rolled_attack, command.defence, rolled_attack.n)


def _should_await_defence(
    decision: Decision[D100State], command: Attack, rolled_attack: RolledAttack
) -> bool:
    """Return whether the attack stays pending until a `Defend` answers it.

    An attack on an unconscious target stays pending only if an ally might step in.
    """
    target = decision.game.get_character(rolled_attack.target)
    if not target.unconscious:
        return command.wait or (target.table_dice and not has_typed_faces(command, target))
    if decision.uses_old_rule(UNCONSCIOUS_TARGET_SKIPS_DEFENCE):
        return False
    return command.wait and bool(allies.list_available_allies(decision.game, rolled_attack))


def _resolve_defence(
    decision: Decision[D100State],
    rolled_attack: RolledAttack,
    defence: Defence,
    cause: int,
    bonus: int = 0,
) -> None:
    """Roll the defence, and deal the damage if the attack hits.

    A dying target cannot defend, even with a power. An unconscious one does not roll Resistance
    either.
    """
    target = decision.game.get_character(rolled_attack.target)
    hit = Hit(rolled_attack.n, rolled_attack.by, rolled_attack.target, rolled_attack.total)
    if target.status in ("dying", "unconscious"):
        hit = decision.emit(replace(hit, undefended=target.status), cause)
    elif defence == "none":
        hit = decision.emit(replace(hit, undefended="declined"), cause)
    else:
        defence_total, roll = roll_stat(decision, target, defence, "defence", cause, bonus)
        if not wins_contest(decision.game, rolled_attack.total, defence_total):
            decision.emit(
                Missed(
                    rolled_attack.n,
                    rolled_attack.by,
                    rolled_attack.target,
                    rolled_attack.total,
                    defence_total,
                ),
                roll,
            )
            return
        hit = decision.emit(replace(hit, opposing=defence_total), roll)
    base_damage = Part("attack", rolled_attack.total)
    deal_damage(
        decision,
        target,
        base_damage,
        rolled_attack.damage_type,
        attacker_id=rolled_attack.by,
        resisted=True,
        cause=hit,
    )


RULES: Rules = {Attack: resolve_attack, Defend: defend_against_attack}
EVENTS = (Attacked, DefenceAwaited, Hit, Missed, AttackLapsed)
