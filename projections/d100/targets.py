"""Finds the characters that a d100 event targets."""

from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.attacks import Attack, Attacked, DefenceAwaited
from rollbook.domain.d100.checks import Check, Contested
from rollbook.domain.d100.corrections import AttackRestated
from rollbook.domain.d100.damage import Damaged
from rollbook.domain.d100.sheet import AttackSettled
from rollbook.domain.step import Step


def list_event_target_ids(step: Step) -> tuple[int, ...]:
    """Return the ids that the event targets. A responding roll, such as a defence, has none."""
    match step.event, step.command_event and step.command_event.command:
        case Attacked(target=target_id) | DefenceAwaited(target=target_id) | AttackSettled(
            target=target_id
        ), _:
            return (target_id,)
        case Contested(against=target_id) | Damaged(character_id=target_id), _:
            return (target_id,)
        case AttackRestated(attack_n=attack_n), _:
            return tuple(
                attack.target for attack in step.before.game.pending_attacks if attack.n == attack_n
            )
        case Rolled(purpose="attack"), Attack(target=target_id):
            return (target_id,)
        case Rolled(purpose="check", character=roller_id), Check(against=(target_id, _)) if (
            roller_id != target_id
        ):
            return (target_id,)
    return ()
