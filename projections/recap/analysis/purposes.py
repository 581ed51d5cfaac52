"""Finds the stated purpose of a roll or a declaration that applies to an attempt or a hit."""

from collections.abc import Sequence

from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step


class PurposeIndex:
    """An index of the event that stores each command's purpose.

    An amendment can also add a purpose to any roll.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps_by_command = {
            step.command_event.n: step
            for step in steps
            if step.event.intent and step.command_event and step.command_event.command.intent
        }

    def find_purpose_step(self, chain: Sequence[Step], actor_id: int | None = None) -> Step | None:
        """Return the step that stores the purpose of a result, or None.

        `chain` is the result's step followed by its causes, nearest first. An attempt by `actor_id`
        never gets the purpose of another character, such as the defender.
        """
        if any(map(_has_several_actions, chain)):
            return None
        if amended_roll := next(
            (step for step in chain if _has_amended_purpose(step, actor_id)), None
        ):
            return amended_roll
        if (command_event := chain[-1].command_event) is None:
            return None
        actors = command_event.command.actor_ids
        is_own_command = actor_id is None or not actors or actor_id in actors
        return self._steps_by_command.get(command_event.n) if is_own_command else None


def _has_several_actions(step: Step) -> bool:
    """Return whether `step` declares several `actions`, which makes its purpose ambiguous."""
    return len(getattr(step.event, "actions", ())) > 1


def _has_amended_purpose(step: Step, actor_id: int | None) -> bool:
    """Return whether `step` is a roll by `actor_id` whose purpose was added by an amendment."""
    roll = step.event
    if not (isinstance(roll, Rolled) and roll.intent and roll.character == actor_id):
        return False
    return not (step.command_event and step.command_event.command.intent)
