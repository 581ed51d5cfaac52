"""Finds the characters who are healed or revived in a sequence of steps, and their healers."""

from collections.abc import Sequence

from msgspec import Struct

from rollbook.domain.imported.observations import HealingObserved, Observation
from rollbook.domain.rules.characters import SheetEvent
from rollbook.domain.rules.fights import EndFight
from rollbook.domain.rules.game_time import Rest
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.results import (
    Attempt,
    Results,
    find_changed_meter,
    iter_changed_cards,
)
from rollbook.projections.recap.document import UserText
from rollbook.projections.recap.phrases import get_name_span
from rollbook.projections.view import AnyView, Card


class Recovery(Struct):
    """Everything that one command restored to one character.

    `revives` is true if `target` was down or dying and no longer is. `downing_event` is then the
    event that downed them, or 0 if unknown. `change_text` is like `from 10 to 40 Health`.
    `action` is the spell or item, if an imported log names it. `earlier_fall_count` is the number
    of the target's falls before the one that this ends.
    """

    events: list[int]
    target: UserText
    healer: UserText | None
    attempt: Attempt | None
    command_number: int
    downing_event: int = 0
    vigour_gained: float = 0
    revives: bool = False
    change_text: str = ""
    action: str = ""
    vigour_before: float = 1
    earlier_fall_count: int = 0
    is_healer_unknown: bool = False


def find_recoveries(view: AnyView, steps: Sequence[Step], results: Results) -> list[Recovery]:
    attempts = {attempt.n: attempt for attempt in results.attempts}
    recoveries: dict[tuple[int, int], Recovery] = {}
    reaction_commands = {step.command_number for step in steps if view.find_prevented_damage(step)}
    for step in steps:
        if step.command_number in reaction_commands:
            continue
        event = step.event
        for old_card, new_card in iter_changed_cards(view, step):
            if not (
                _has_improved(old_card, new_card)
                and _is_reportable_recovery(step, old_card, new_card)
            ):
                continue
            key = step.command_number, new_card.id
            if key not in recoveries:
                recoveries[key] = _create_recovery(
                    step, new_card.id, attempts.get(event.n) or attempts.get(event.cause)
                )
            _add_step_to_recovery(recoveries[key], step, old_card, new_card)
    return list(recoveries.values())


def _create_recovery(step: Step, target_id: int, attempt: Attempt | None) -> Recovery:
    target = get_name_span(step, target_id)
    involved_names = (
        get_name_span(step, character_id) for character_id in step.event.character_ids_involved
    )
    if isinstance(step.event, Observation) and not isinstance(step.event, HealingObserved):
        return Recovery([], target, None, None, step.command_number)
    possible_healers = [attempt.actor] if attempt else involved_names
    healer = next((name for name in possible_healers if name.page != target.page), None)
    action = step.event.action if isinstance(step.event, Observation) else ""
    recovery = Recovery([], target, healer, attempt, step.command_number, action=action)
    recovery.is_healer_unknown = isinstance(step.event, Observation) and not step.event.actor
    return recovery


def _has_improved(old_card: Card, new_card: Card) -> bool:
    """Return whether `new_card` shows better health than `old_card`.

    A death never does, although it resets vigour to 0 after a lethal hit made it negative.
    """
    if new_card.status == "dead" or (new_card.down and not old_card.down):
        return False
    meter_improvements = (
        new.value < old.value if new.rising or new.levels else new.value > old.value
        for old, new in zip(old_card.meters, new_card.meters, strict=False)
    )
    return (
        (old_card.down and not new_card.down)
        or new_card.vigour > old_card.vigour
        or (new_card.down and any(meter_improvements))
    )


def _is_reportable_recovery(step: Step, old_card: Card, new_card: Card) -> bool:
    """Return False for a sheet edit, the end of a fight, and a rest that revives nobody.

    In imported history, only healing and a return from being down count. Any other improvement may
    only be a change in what is known.
    """
    if isinstance(step.event, Observation):
        return isinstance(step.event, HealingObserved) or (old_card.down and not new_card.down)
    command = step.command_event and step.command_event.command
    if isinstance(step.event, SheetEvent) or isinstance(command, EndFight):
        return False
    return not isinstance(command, Rest) or (old_card.down and not new_card.down)


def _add_step_to_recovery(recovery: Recovery, step: Step, old_card: Card, new_card: Card) -> None:
    recovery.events.append(step.event.n)
    recovery.vigour_before = min(recovery.vigour_before, old_card.vigour)
    recovery.vigour_gained += new_card.vigour - old_card.vigour
    recovery.revives |= (old_card.down or old_card.status == "dying") and not (
        new_card.down or new_card.status == "dying"
    )
    if (meter := find_changed_meter(old_card, new_card)) and not (meter.rising or meter.levels):
        old_values = (f"from {old.value} " for old in old_card.meters if old.label == meter.label)
        recovery.change_text = f"{next(old_values, '')}to {meter.value} {meter.label}"
    if isinstance(step.event, HealingObserved) and step.event.after is None:
        recovery.change_text = f"restoring {step.event.amount} HP"
