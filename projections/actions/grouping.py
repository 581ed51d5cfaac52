"""The fold that groups steps into actions, and attributes each effect to an attempt."""

from collections.abc import Iterable

from msgspec import Struct

from rollbook.domain.core.event import CommandRecorded, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.fights import FightEnded, FightStarted
from rollbook.domain.rules.imports import Import
from rollbook.domain.rules.sessions import SessionClosed, SessionStarted
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.text.description import Outcome
from rollbook.projections.view import AnyView

_STANDALONE_EVENTS = (
    Posted | Noted | SceneStarted | SessionStarted | SessionClosed | FightStarted | FightEnded
)
"""Events that share their action with no other described event."""


class Attempt(Struct, frozen=True):
    """An attack, a check or a spell, whose `outcome` the event of `step` decided.

    `causes` led to that event, nearest first. `effects` follow from it, up to the next attempt.
    Both may include steps of other actions, such as a declaration or the answer to a choice.
    """

    step: Step
    outcome: Outcome
    causes: list[Step]
    effects: list[Step] = []


class Action(Struct):
    """Consecutive steps of one request that are read together: rolls, outcomes and their effects.

    Most requests are one action. A request that resolves earlier rolls, as a round does, has one
    for each outcome, and the start of a round begins another. `direct_steps` are the `steps` that
    neither decide nor follow from an attempt.
    """

    steps: list[Step] = []
    attempts: list[Attempt] = []
    direct_steps: list[Step] = []
    roll_count: int = 0

    @property
    def n(self) -> int:
        """The number of the action's first event, which identifies the action."""
        return self.steps[0].event.n


def group_actions(view: AnyView, steps: Iterable[Step]) -> list[Action]:
    """Group `steps`, which must be in event order, into actions. Each step is in exactly one.

    A step's action depends only on the earlier steps of its request. See `is_action_boundary` for
    where `steps` can begin without changing it.
    """
    actions: list[Action] = []
    steps_by_number: dict[int, Step] = {}
    attempts_by_event: dict[int, Attempt] = {}
    for step in steps:
        event, outcome = step.event, view.find_outcome(step)
        if not actions or _should_start_action(view, actions[-1], step, has_outcome=bool(outcome)):
            actions.append(Action())
        action = actions[-1]
        action.steps.append(step)
        action.roll_count += isinstance(event, Rolled)
        steps_by_number[event.n] = step
        if outcome:
            attempts_by_event[event.n] = Attempt(step, outcome, list_causes(step, steps_by_number))
            action.attempts.append(attempts_by_event[event.n])
        elif attempt := attempts_by_event.get(event.cause):
            attempts_by_event[event.n] = attempt
            attempt.effects.append(step)
        else:
            action.direct_steps.append(step)
    return actions


def is_action_boundary(step: Step) -> bool:
    """Return whether `step` starts an action whatever precedes it.

    The first command of a request does. So does each event of an import, which records other
    people's actions, and each withheld event, whose request is unknown.
    """
    event, command_event = step.event, step.command_event
    if isinstance(event, CommandRecorded):
        return not event.part_of
    return isinstance(event, Withheld) or bool(
        command_event and isinstance(command_event.command, Import)
    )


def _should_start_action(view: AnyView, action: Action, step: Step, *, has_outcome: bool) -> bool:
    """Return whether `step` starts a new action, instead of continuing `action`."""
    previous_step = action.steps[-1]
    if (
        is_action_boundary(step)
        or step.request_number != previous_step.request_number
        or isinstance(previous_step.event, _STANDALONE_EVENTS)
        or ((part := view.find_fight_part(step)) and part.unit == "round")
    ):
        return True
    if not (has_outcome or isinstance(step.event, _STANDALONE_EVENTS)):
        return False
    last_described_event = next(
        (earlier.event for earlier in reversed(action.steps) if has_description(view, earlier)),
        None,
    )
    is_outcome_of_own_roll = has_outcome and (
        isinstance(last_described_event, Rolled) or (action.roll_count == 1 and not action.attempts)
    )
    return last_described_event is not None and not is_outcome_of_own_roll
