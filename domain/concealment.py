"""The players' view of steps, in a game that conceals the numbers of the GM's characters.

The states keep their numbers, since a what-if decides commands again. They are marked instead, so
that the game's `View` omits the numbers from every card, sheet and description.
"""

from msgspec.structs import replace

from rollbook.domain.core.event import Withheld
from rollbook.domain.core.state import AnyState
from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem


def conceal_step(system: AnyGameSystem, step: Step) -> Step:
    """Return `step` as the players see it, or `step` itself if the game conceals no numbers."""
    before = _mark_state(step.before)
    after = (
        replace(step.after, game=before.game)
        if step.after.game is step.before.game is not before.game
        else _mark_state(step.after)
    )
    if before is step.before and after is step.after:
        return step
    command_event = step.command_event
    event = (
        system.conceal_event(before.game, step.event, command_event.command)
        if command_event
        else step.event
    )
    if isinstance(event, Withheld):
        return Step(event, None, before, after)
    return replace(step, event=event, before=before, after=after)


def _mark_state(state: AnyState) -> AnyState:
    game = state.game.get_player_view()
    return state if game is state.game else replace(state, game=game)
