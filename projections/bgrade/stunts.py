"""Applies a stunt's amended text to the declaration and the plan that also contain that text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from rollbook.domain.bgrade.model.actions import Action, StuntAction
from rollbook.domain.bgrade.rounds.declaration import Declared
from rollbook.domain.bgrade.rounds.rolling import StuntDone
from rollbook.domain.core.state import AnyState
from rollbook.domain.step import Step

_StuntAmendments = Mapping[tuple[int, str], str]
"""Maps `(character id, original text)` to the amended text, for the stunts of one round."""


def apply_stunt_amendments(steps: Iterable[Step]) -> Iterator[Step]:
    for has_plans, group in groupby(steps, _has_plans):
        if has_plans:
            yield from _amend_round(list(group))
        else:
            yield from group


def _has_plans(step: Step) -> bool:
    return bool(step.before.game.round.plans or step.after.game.round.plans)


def _amend_round(steps: Sequence[Step]) -> Iterable[Step]:
    amendments = {
        (step.event.character_id, step.event.text): step.amended.text
        for step in steps
        if isinstance(step.event, StuntDone) and step.amended
    }
    return [_amend_step(step, amendments) for step in steps] if amendments else steps


def _amend_step(step: Step, amendments: _StuntAmendments) -> Step:
    event = step.event
    if isinstance(event, Declared):
        event = replace(
            event, actions=_amend_actions(event.character_id, event.actions, amendments)
        )
    before, after = _amend_state(step.before, amendments), _amend_state(step.after, amendments)
    return replace(step, event=event, before=before, after=after)


def _amend_state(state: AnyState, amendments: _StuntAmendments) -> AnyState:
    plans = {
        character_id: replace(plan, actions=_amend_actions(character_id, plan.actions, amendments))
        for character_id, plan in state.game.round.plans.items()
    }
    return replace(state, game=state.game.amend_round(plans=plans))


def _amend_actions(
    character_id: int, actions: Sequence[Action], amendments: _StuntAmendments
) -> tuple[Action, ...]:
    return tuple(
        replace(action, text=amendments.get((character_id, action.text), action.text))
        if isinstance(action, StuntAction)
        else action
        for action in actions
    )
