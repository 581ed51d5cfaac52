"""Sums what an action did to each character."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.imported.observations import DamageObserved
from rollbook.domain.step import Step
from rollbook.projections.actions.grouping import Action, Attempt
from rollbook.projections.view import AnyView


class Impact(Struct):
    """What one `attempt`, or an action apart from its attempts, did to the character `target_id`.

    `source_steps` are all the steps of that attempt or action, and `steps` are those that damaged
    the character or changed their sheet. `damage` is the total of each unit, and may be empty.
    `attacker_id` is None unless a character dealt the damage.
    """

    target_id: int
    attempt: Attempt | None
    source_steps: Sequence[Step]
    steps: list[Step] = []
    damage: dict[str, int] = {}
    attacker_id: int | None = None


def iter_impacts(view: AnyView, action: Action) -> Iterator[Impact]:
    """Yield the impacts of `action`, including the effects of its attempts in later actions.

    Steps that an undo struck form separate impacts, so that no total mixes them with the others.
    """
    for attempt in (None, *action.attempts):
        steps = [attempt.step, *attempt.effects] if attempt else action.direct_steps
        if view.is_imported:
            yield from _iter_imported_impacts(view, attempt, steps)
            continue
        yield from _sum_impacts(view, attempt, [step for step in steps if not step.struck])
        yield from _sum_impacts(view, attempt, [step for step in steps if step.struck])


def _iter_imported_impacts(
    view: AnyView, attempt: Attempt | None, steps: Sequence[Step]
) -> Iterator[Impact]:
    """Yield separate impacts for each source of damage in `steps`.

    The link from a damage roll to `attempt` may be inferred, so damage is not attributed to
    `attempt` if its `action` differs from that of the first damage event.
    """
    steps_by_source: dict[object, list[Step]] = {}
    source, first_action = None, None
    for step in steps:
        if isinstance(event := step.event, DamageObserved):
            first_action = event.action if first_action is None else first_action
            source = event.cause or event.n, event.actor, event.action, step.before.game.round
        steps_by_source.setdefault(source, []).append(step)
    for source_steps in steps_by_source.values():
        event = source_steps[0].event
        is_other_action = isinstance(event, DamageObserved) and event.action != first_action
        yield from _sum_impacts(view, None if is_other_action else attempt, source_steps)


def _sum_impacts(view: AnyView, attempt: Attempt | None, steps: Sequence[Step]) -> list[Impact]:
    impacts: dict[int, Impact] = {}
    for step in steps:
        damage = view.find_damage(step)
        changed_ids = list_changed_ids(step.before.game.characters, step.after.game.characters)
        for target_id in dict.fromkeys([damage.target_id, *changed_ids] if damage else changed_ids):
            impacts.setdefault(target_id, Impact(target_id, attempt, steps)).steps.append(step)
        if damage:
            impact = impacts[damage.target_id]
            impact.damage[damage.unit] = impact.damage.get(damage.unit, 0) + damage.amount
            impact.attacker_id = damage.attacker_id or impact.attacker_id
        prevented = view.find_prevented_damage(step)
        if prevented and (earlier := impacts.get(prevented.target_id)):
            earlier.damage = dict(
                Counter(earlier.damage) - Counter({prevented.unit: prevented.amount})
            )
    return list(impacts.values())
