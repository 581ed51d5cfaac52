"""Finds the spell or miracle whose outcome an event records."""

from rollbook.domain.bgrade.magic import Cast, PowerEvent, Pray, normalize_power_action
from rollbook.domain.bgrade.model.actions import MiracleAction, SpellAction
from rollbook.domain.step import Step


def find_power_action(step: Step, event: PowerEvent) -> SpellAction | MiracleAction | None:
    """Return the spell or miracle action that produced `event`, if any.

    In a round, the action comes from the declaration. Otherwise it comes from the command.
    """
    game, command = step.before.game, step.command_event and step.command_event.command
    if isinstance(command, Cast | Pray):
        return normalize_power_action(game, command.action)
    for move in (*game.round.played, *game.round.moves):
        if (move.character_id, move.slot) == (event.character_id, event.slot):
            action = game.get_action(move)
            return action if isinstance(action, SpellAction | MiracleAction) else None
    return None
