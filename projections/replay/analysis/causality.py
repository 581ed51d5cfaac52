"""Finds the causes and effects of every roll in a fight, without a separate pass for each roll."""

from collections.abc import Mapping

from msgspec.structs import replace

from rollbook.domain.core.roll import Rolled
from rollbook.domain.rerolls import build_reroll_chains
from rollbook.domain.step import Step
from rollbook.projections.audit.causality import Causality, build_causality


def compute_roll_causalities(steps: Mapping[int, Step]) -> dict[int, Causality]:
    related_steps = _group_related_steps(steps)
    chains = build_reroll_chains(step.event for step in steps.values())
    index_by_event = {n: index for index, n in enumerate(steps)}
    causalities = {}
    for n, step in steps.items():
        if isinstance(step.event, Rolled):
            command_number = (
                step.command_event.n if step.command_event and step.command_event.n in steps else n
            )
            numbers = sorted({*related_steps[n], command_number}, key=index_by_event.__getitem__)
            causality = build_causality(step, {number: steps[number] for number in numbers})
            other_attempts = [steps[other] for other in chains.get(n, ()) if other != n]
            causalities[n] = replace(causality, attempts=other_attempts)
    return causalities


def _group_related_steps(steps: Mapping[int, Step]) -> dict[int, dict[int, Step]]:
    """Map each event to the steps that share its root cause or refer to a step that does."""
    roots: dict[int, list[int]] = {}
    related: dict[int, dict[int, Step]] = {}
    for n, step in steps.items():
        own_roots = roots.get(step.event.cause, [n])
        referenced_roots = roots.get(step.event.referenced_event or 0, [])
        roots[n] = list(dict.fromkeys(own_roots + referenced_roots))
        for root in roots[n]:
            related.setdefault(root, {})[n] = step
    return {n: related[own_roots[0]] for n, own_roots in roots.items()}
