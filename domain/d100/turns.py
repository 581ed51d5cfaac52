"""Turns. The game has no rounds, so a condition's rounds count the affected character's turns."""

from rollbook.domain.d100.sheet import D100State
from rollbook.domain.decision import Decision
from rollbook.domain.rules.conditions import decrement_condition_rounds


def end_turn(decision: Decision[D100State], character_id: int) -> None:
    """Count one round of the character's conditions, if they are in a fight.

    A turn ends when the character attacks or heals, or fails the exertion roll to do so.
    """
    if decision.game.is_in_fight(character_id):
        decrement_condition_rounds(decision, [character_id], decision.command_event.n)
