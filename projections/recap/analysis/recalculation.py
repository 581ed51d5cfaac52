"""Re-simulates the round or exchange of a corrected roll, with the corrected faces."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.results import Hit, iter_changed_cards
from rollbook.projections.recap.phrases import get_name_span
from rollbook.projections.text.spans import Text
from rollbook.projections.view import AnyView
from rollbook.projections.what_if.outcome import simulate_correction
from rollbook.projections.what_if.simulation import RollOverride
from rollbook.projections.what_if.verdicts import Faces


class Recalculation(Struct, frozen=True):
    """The results that replace `events`.

    `first_result_event` is the first of `events` that is an attempt or deals damage.

    `hits` has one hit for each pair of attacker and target. `successes` maps each attempt's event
    number to its new result, and omits attempts that are no longer made. `removed_events` are the
    events that no longer occur.
    """

    events: frozenset[int]
    first_result_event: int
    hits: Sequence[Hit]
    successes: Mapping[int, bool]
    removed_events: frozenset[int]


def recalculate_round(
    view: AnyView,
    steps: Sequence[Step],
    roll: Step,
    faces: Mapping[int, Faces],
    cancelled_events: Collection[int],
    correction_events: Collection[int],
) -> Recalculation | None:
    """Re-simulate the round or exchange that contains `roll`.

    Return None if the round has no attempt and no damage, or cannot be simulated. `faces` has the
    corrected faces of every corrected roll. `cancelled_events` have no effect, and
    `correction_events` are the events of the corrections themselves.
    """
    round_steps = _take_round_steps(
        view, [step for step in steps if step.command_number >= roll.command_number]
    )
    original_steps = [step for step in round_steps if step.event.n not in correction_events]
    result_events = [
        step.event.n for step in original_steps if view.find_outcome(step) or view.find_damage(step)
    ]
    if not result_events:
        return None
    simulation = simulate_correction(
        view.system, round_steps, RollOverride(roll, faces, cancelled_events, correction_events), ()
    )
    if simulation is None or simulation.stop:
        return None
    simulated_event_keys = {
        (step.event.type, step.event.character_ids_involved) for step in simulation.simulated_steps
    }
    return Recalculation(
        events=frozenset(step.event.n for step in original_steps),
        first_result_event=result_events[0],
        hits=_collect_simulated_hits(view, simulation.simulated_steps),
        successes=_match_attempt_results(view, original_steps, simulation.simulated_steps),
        removed_events=frozenset(
            step.event.n
            for step in original_steps
            if step.event is not step.command_event
            if (step.event.type, step.event.character_ids_involved) not in simulated_event_keys
        ),
    )


def _take_round_steps(view: AnyView, steps: Sequence[Step]) -> list[Step]:
    """Return the steps of the first command, and of any round or exchange that it began."""
    list_unresolved_events, round_steps = view.system.list_unresolved_events, list[Step]()
    started_by_command: set[int] = set()
    for _, run in groupby(steps, lambda step: step.command_number):
        command_steps = list(run)
        if not round_steps:
            started_by_command = {*list_unresolved_events(command_steps[-1].after.game)} - {
                *list_unresolved_events(command_steps[0].before.game)
            }
        round_steps += command_steps
        if started_by_command.isdisjoint(list_unresolved_events(command_steps[-1].after.game)):
            break
    return round_steps


def _collect_simulated_hits(view: AnyView, steps: Sequence[Step]) -> list[Hit]:
    """Return one hit for each pair of attacker and target in `steps`.

    Simulated events have no numbers, so a character's going down is attributed to the latest hit on
    that character.
    """
    hits: dict[tuple[int | None, int], Hit] = {}
    latest_hit_by_target: dict[int, Hit] = {}
    for step in steps:
        if damage := view.find_damage(step):
            attacker = (
                None if damage.attacker_id is None else get_name_span(step, damage.attacker_id)
            )
            hit = hits.setdefault(
                (damage.attacker_id, damage.target_id),
                Hit([], get_name_span(step, damage.target_id), attacker, None),
            )
            hit.damage = dict(Counter(hit.damage) + Counter({damage.unit: damage.amount}))
            latest_hit_by_target[damage.target_id] = hit
        for old_card, new_card in iter_changed_cards(view, step):
            if new_card.down and not old_card.down:
                empty_hit = Hit([], get_name_span(step, new_card.id), None, None)
                (
                    latest_hit_by_target.get(new_card.id)
                    or hits.setdefault((None, new_card.id), empty_hit)
                ).downs_target = True
    return list(hits.values())


def _match_attempt_results(
    view: AnyView, original_steps: Sequence[Step], simulated_steps: Sequence[Step]
) -> dict[int, bool]:
    """Map the event number of each original attempt to whether it succeeds in the simulation.

    Attempts at the same action by the same character are paired in order.
    """
    simulated_results: dict[tuple[int, Text], list[bool]] = {}
    for new_outcome in filter(None, map(view.find_outcome, simulated_steps)):
        simulated_results.setdefault((new_outcome.character_id, new_outcome.attempt), []).append(
            new_outcome.success
        )
    successes = {}
    for step in original_steps:
        if (old_outcome := view.find_outcome(step)) and (
            matching_results := simulated_results.get(
                (old_outcome.character_id, old_outcome.attempt)
            )
        ):
            successes[step.event.n] = matching_results.pop(0)
    return successes
