"""Applies rulings and corrections to results: which remain valid, and what replaces the others."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.rules.corrections import Corrected, Ruled
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.recalculation import Recalculation, recalculate_round
from rollbook.projections.recap.analysis.remedies import find_remedies
from rollbook.projections.recap.analysis.results import Attempt, Hit, Results
from rollbook.projections.recap.document import Page
from rollbook.projections.recap.phrases import format_damage_amounts
from rollbook.projections.view import AnyView
from rollbook.projections.what_if.verdicts import (
    FinalVerdicts,
    Verdict,
    merge_verdicts,
    read_verdict,
)

OVERTURNED, CORRECTED = "overturned", "corrected"


class RetroactiveChanges(Struct, frozen=True):
    """The effects of rulings and corrections on earlier events.

    `voided_events` maps the number of each invalidated event to `OVERTURNED` or `CORRECTED`.
    """

    voided_events: Mapping[int, str] = {}
    recalculations: Sequence[Recalculation] = ()

    def __or__(self, other: RetroactiveChanges) -> RetroactiveChanges:
        return RetroactiveChanges(
            {**self.voided_events, **other.voided_events},
            (*self.recalculations, *other.recalculations),
        )


class CorrectedResults(Struct, frozen=True):
    """The attempts and hits that are in effect after rulings and corrections.

    `correction_notes` maps each changed result's event number to a note, such as "overturned".
    """

    attempts: list[Attempt]
    hits: list[Hit]
    correction_notes: dict[int, str]


def compute_retroactive_changes(
    view: AnyView, steps: Sequence[Step], later_steps: Sequence[Step] = ()
) -> RetroactiveChanges:
    """Compute how the rulings and corrections in `steps` and `later_steps` affect `steps`."""
    all_steps = [*steps, *later_steps]
    remedies_by_correction = find_remedies(all_steps)
    verdicts = _merge_verdicts(steps, all_steps, remedies_by_correction)
    faces, cancelled = verdicts.faces, _include_effects(steps, verdicts.cancelled)
    correction_events = {
        step.event.n for remedy in remedies_by_correction.values() for step in remedy
    }
    correction_events |= {
        n
        for step in all_steps
        if step.event.n in remedies_by_correction
        for n in (step.event.n, step.event.cause)
    }
    voided_events, recalculations = dict.fromkeys(cancelled, OVERTURNED), list[Recalculation]()
    for step in steps:
        n = step.event.n
        if (
            n not in faces
            or n in cancelled
            or any(n in earlier.events for earlier in recalculations)
        ):
            continue
        recalculation = recalculate_round(view, steps, step, faces, cancelled, correction_events)
        if recalculation:
            recalculations.append(recalculation)
            voided_events |= dict.fromkeys(recalculation.removed_events, OVERTURNED)
        else:
            voided_events = dict.fromkeys(_include_effects(steps, {n}), CORRECTED) | voided_events
    return RetroactiveChanges(voided_events, recalculations)


def correct_results(
    view: AnyView, changes: RetroactiveChanges, results: Results, steps: Mapping[int, Step]
) -> CorrectedResults:
    """Apply `changes` to `results`, which must have been extracted from `steps`."""
    correction_notes = {n: note for n, note in changes.voided_events.items() if n in steps}
    recalculations = {
        n: recalculation
        for recalculation in changes.recalculations
        for n in recalculation.events
        if n in steps
    }
    attempts, hits = [], []
    for attempt in results.attempts:
        if recalculation := recalculations.get(attempt.n):
            correction_notes.pop(attempt.n, None)
            success = recalculation.successes.get(attempt.n)
        else:
            success = None if attempt.n in correction_notes else attempt.success
        if success is not None:
            attempts.append(replace(attempt, success=success))
        if success != attempt.success:
            correction_notes.setdefault(attempt.n, OVERTURNED)
    for hit in results.hits:
        if recalculation := recalculations.get(hit.n):
            original_hits = [
                other_hit for other_hit in results.hits if other_hit.n in recalculation.events
            ]
            note = _describe_correction(
                _filter_same_parties(hit, original_hits),
                _filter_same_parties(hit, recalculation.hits),
            )
        else:
            remaining_hits = _compute_remaining_hits(
                view, hit, [steps[n] for n in hit.events if n not in correction_notes]
            )
            hits += remaining_hits
            note = (
                _describe_correction([hit], remaining_hits)
                if remaining_hits
                else correction_notes[hit.n]
            )
        for n in hit.events:
            correction_notes.pop(n, None)
        if note:
            correction_notes[hit.n] = note
    hits += [
        hit
        for recalculation in changes.recalculations
        if recalculation.first_result_event in steps
        for hit in recalculation.hits
    ]
    return CorrectedResults(attempts, hits, correction_notes)


def _merge_verdicts(
    steps: Sequence[Step],
    all_steps: Sequence[Step],
    remedies_by_correction: Mapping[int, Sequence[Step]],
) -> FinalVerdicts:
    """Merge the rulings and corrections in `all_steps` whose target is also in `all_steps`."""
    events = {step.event.n: step.event for step in all_steps}
    verdicts = []
    for step in all_steps:
        match step.event:
            case Ruled(verdict="overturn") as ruled if (n := ruled.roll or ruled.event) in events:
                verdicts.append(Verdict(events[n], ruled.faces))
            case Corrected() as corrected if step.command_event and corrected.event in events:
                request = [
                    step.command_event,
                    *(remedy_step.event for remedy_step in remedies_by_correction[corrected.n]),
                ]
                verdicts.append(read_verdict(events[corrected.event], request))
    return merge_verdicts(verdicts, lambda event: _include_effects(steps, {event.n}))


def _include_effects(steps: Sequence[Step], events: Iterable[int]) -> set[int]:
    """Return `events` and all that they caused in `steps`, except events that survive an undo."""
    event_numbers = set(events)
    for step in steps:
        if (
            step.event.cause in event_numbers or step.command_number in event_numbers
        ) and not step.event.survives_undo:
            event_numbers.add(step.event.n)
    return event_numbers


def _compute_remaining_hits(view: AnyView, hit: Hit, valid_steps: Sequence[Step]) -> list[Hit]:
    """Return `hit` reduced to the damage in `valid_steps`, or [] if none remains."""
    if len(valid_steps) == len(hit.events):
        return [hit]
    total_damage: Counter[str] = Counter()
    for damage in filter(None, map(view.find_damage, valid_steps)):
        total_damage[damage.unit] += damage.amount
    remaining_hit = replace(hit, damage=dict(total_damage), downs_target=False, new_status="")
    return [remaining_hit] if total_damage else []


def _filter_same_parties(hit: Hit, hits: Iterable[Hit]) -> list[Hit]:
    """Return the `hits` that have the same attacker and target as `hit`."""
    return [other_hit for other_hit in hits if _get_parties(other_hit) == _get_parties(hit)]


def _get_parties(hit: Hit) -> tuple[Page | None, Page | None]:
    return hit.attacker.page if hit.attacker else None, hit.target.page


def _describe_correction(original_hits: Sequence[Hit], corrected_hits: Sequence[Hit]) -> str:
    """Describe how `corrected_hits` differ from `original_hits`, or return "" if they do not."""
    original_damage, corrected_damage = (
        sum((Counter(hit.damage) for hit in hits), Counter[str]())
        for hits in (original_hits, corrected_hits)
    )
    if original_damage == corrected_damage:
        is_same = any(hit.downs_target for hit in original_hits) == any(
            hit.downs_target for hit in corrected_hits
        )
        return "" if is_same else CORRECTED
    if not corrected_damage:
        return OVERTURNED
    return (
        f"{CORRECTED} to {format_damage_amounts(corrected_damage)}"
        if len(original_hits) == 1
        else CORRECTED
    )
