"""Finds the causes and the effects of an event."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from rollbook.domain.levers import Lever
from rollbook.domain.step import Proof, Step
from rollbook.projections.odds.game_odds import list_causes

_PROOFS_BY_STRENGTH: tuple[Proof, ...] = (
    "failed",
    "unproven",
    "imported",
    "table",
    "sealed",
    "proven",
    "witnessed",
)


class Causality(Struct, frozen=True):
    """The audited event, `subject`, with its causes and its effects.

    `attempts` are the other times that the same roll was made, before or after an undo. `levers`
    are the GM's actions that may have affected the event. `is_reverted` is true for an imported
    report on hit points that the log's later events contradict.
    """

    subject: Step
    causes: Sequence[Step]
    effects: Sequence[Step]
    attempts: Sequence[Step] = ()
    levers: Sequence[tuple[Lever, Step]] = ()
    is_reverted: bool = False

    @property
    def steps_by_number(self) -> dict[int, Step]:
        return {step.event.n: step for step in (*self.causes, self.subject, *self.effects)}

    @property
    def proof(self) -> Proof | None:
        """The subject's proof if it is a roll, or else the weakest proof among its causes."""
        proofs = {step.proof for step in self.causes}
        return self.subject.proof or next(
            (proof for proof in _PROOFS_BY_STRENGTH if proof in proofs), None
        )


def build_causality(step: Step, steps: Mapping[int, Step]) -> Causality:
    """Find the causes and effects of `step` in `steps`.

    `steps` is keyed by event number, and is in the order in which the events happened.
    """
    causes = {cause.event.n: cause for cause in list_causes(step, steps)}
    if (
        step.command_event
        and step.command_event.n in steps
        and step.command_event is not step.event
    ):
        causes[step.command_event.n] = steps[step.command_event.n]
    reached_numbers, effects = {step.event.n}, []
    for n, other_step in steps.items():
        if n != step.event.n and (
            other_step.event.cause in reached_numbers
            or other_step.event.referenced_event in reached_numbers
        ):
            reached_numbers.add(n)
            effects.append(other_step)
    return Causality(step, [cause for n, cause in steps.items() if n in causes], effects)
