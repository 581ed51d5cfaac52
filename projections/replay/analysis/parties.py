"""Finds the actor and targets of each step, even if its description does not name them all."""

from collections.abc import Mapping
from typing import NamedTuple

from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.projections.view import AnyView


class Parties(NamedTuple):
    """The actor and targets of a step.

    If `actor_id` is None, there is no actor, and `target_ids` are the characters involved.
    """

    actor_id: int | None
    target_ids: tuple[int, ...]


NO_PARTIES = Parties(None, ())

_MAX_PARTIES_WITHOUT_ACTOR = 2


def find_parties(view: AnyView, steps: Mapping[int, Step]) -> dict[int, Parties]:
    """Return the parties of each of `steps`.

    A consequence of a hit, such as a lost set, is shown with the hit's dice and has its parties.
    """
    parties_by_event: dict[int, Parties] = {}
    hit_events: set[int] = set()
    for n, step in steps.items():
        cause_parties = parties_by_event.get(step.event.cause, NO_PARTIES)
        is_damage = view.find_damage(step) is not None
        is_own_action = is_damage or isinstance(step.event, Rolled) or view.find_outcome(step)
        is_consequence = step.event.cause in hit_events and not is_own_action
        if is_damage or is_consequence:
            hit_events.add(n)
        parties_by_event[n] = (
            cause_parties
            if is_consequence and cause_parties.actor_id is not None
            else _find_step_parties(view, step, cause_parties)
        )
    return parties_by_event


def _find_step_parties(view: AnyView, step: Step, cause_parties: Parties) -> Parties:
    if step_in := view.find_step_in(step):
        return Parties(step_in.attacker_id, (step_in.ally_id,))
    involved_ids, target_ids = step.event.character_ids_involved, tuple(view.list_target_ids(step))
    actor_id = _find_actor_id(view, step, target_ids)
    if other_target_ids := tuple(
        character_id for character_id in target_ids if character_id != actor_id
    ):
        if actor_id is not None:
            return Parties(actor_id, other_target_ids)
        if cause_parties.actor_id not in (None, *other_target_ids):
            return Parties(cause_parties.actor_id, other_target_ids)
    if cause_parties.actor_id is not None and {*involved_ids} <= {
        cause_parties.actor_id,
        *cause_parties.target_ids,
    }:
        return cause_parties
    return (
        Parties(None, involved_ids)
        if len(involved_ids) <= _MAX_PARTIES_WITHOUT_ACTOR
        else NO_PARTIES
    )


def _find_actor_id(view: AnyView, step: Step, target_ids: tuple[int, ...]) -> int | None:
    if damage := view.find_damage(step):
        return damage.attacker_id
    if outcome := view.find_outcome(step):
        return outcome.character_id
    return next(
        (
            character_id
            for character_id in step.event.character_ids_involved
            if character_id not in target_ids
        ),
        None,
    )


def format_parties(step: Step, parties: Parties) -> str:
    """Format `parties` as in `Vera -> Ghoul`, or return "" if there is no actor."""
    if parties.actor_id is None:
        return ""
    return (
        f"{step.get_character_name(parties.actor_id)} -> "
        f"{', '.join(map(step.get_character_name, parties.target_ids))}"
    )
