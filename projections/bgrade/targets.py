"""Finds the characters that a B-Grade event targets."""

from collections.abc import Iterable

from rollbook.domain.bgrade.cancellation import SetLost
from rollbook.domain.bgrade.checks import Check, Contested, Opposed
from rollbook.domain.bgrade.effects import BonusDiceGained
from rollbook.domain.bgrade.gear import Disarmed
from rollbook.domain.bgrade.health.armour import ArmourDegraded, DamageAbsorbed
from rollbook.domain.bgrade.health.damage import Defeated, KnockedDown, KnockedOut, Shocked, Wounded
from rollbook.domain.bgrade.magic import Cast, PowerEvent, Pray
from rollbook.domain.bgrade.model.actions import Action, list_targets
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.benefits import AttacksAdded, BenefitTaken, DieKnocked
from rollbook.domain.bgrade.rounds.declaration import Declared
from rollbook.domain.bgrade.rounds.resolution import Hit, Missed
from rollbook.domain.core.event import omit_none
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.conditions import ConditionAdded
from rollbook.domain.step import Step


def list_event_target_ids(step: Step) -> tuple[int, ...]:
    """Return the ids that the event targets, including those of a beneficial spell or miracle."""
    game = step.before.game
    match event := step.event:
        case Declared():
            return _list_action_target_ids(event.actions)
        case Rolled():
            return _list_roll_target_ids(step, event)
        case Hit() | Missed() | PowerEvent() | SetLost():
            return omit_none(event.target)
        case Opposed() | Contested():
            return (event.against,)
        case BenefitTaken():
            return _list_last_hit_target_ids(game, event.character_id)
        case AttacksAdded():
            return omit_none(event.moves[0].target)
        case Shocked() | Wounded() | Defeated() | KnockedDown() | KnockedOut():
            return (event.character_id,)
        case DamageAbsorbed() | ArmourDegraded() | Disarmed() | DieKnocked() | ConditionAdded():
            return (event.character_id,)
        case BonusDiceGained() if event.dice < 0:
            return (event.character_id,)
    return ()


def _list_action_target_ids(actions: Iterable[Action]) -> tuple[int, ...]:
    return tuple(
        dict.fromkeys(target_id for action in actions for target_id in list_targets(action))
    )


def _list_roll_target_ids(step: Step, roll: Rolled) -> tuple[int, ...]:
    command = step.command_event and step.command_event.command
    if isinstance(command, Cast | Pray):
        return list_targets(command.action)
    if isinstance(command, Check) and command.against:
        opponent_id = command.against[0]
        return command.actor_ids if roll.character == opponent_id else (opponent_id,)
    plan = step.before.game.round.plans.get(roll.character)
    return _list_action_target_ids(plan.actions) if plan and roll.cause == plan.n else ()


def _list_last_hit_target_ids(game: BGradeState, attacker_id: int) -> tuple[int, ...]:
    if game.round.choice:
        return (game.round.choice.target,)
    own_moves = [move for move in game.round.played if move.character_id == attacker_id]
    return omit_none(own_moves[-1].target) if own_moves else ()
