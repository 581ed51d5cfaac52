"""The remedy for an overturned event: the commands that correct the current state."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from rollbook.application.corrections.reversal import Divergence, Fix, iter_fixes
from rollbook.application.corrections.suppositions import CorrectionHistory
from rollbook.domain.core import limits
from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.ledger.lookups.spans import get_fight_span
from rollbook.ledger.record import Record
from rollbook.projections.what_if.dice import MissingRollError
from rollbook.projections.what_if.outcome import simulate_correction
from rollbook.projections.what_if.simulation import SimulationStop, WhatIfResult, check_no_spares
from rollbook.projections.what_if.verdicts import Faces


class Remedy(Struct, frozen=True):
    """The `fixes` for an overturned `subject`, and the replay from which they were derived.

    `result` is the replay in which `subject` has `faces` or, if that is empty, is cancelled.
    `changes_sheets` is whether the mistake ever changed a sheet. `is_in_play` means that the roll's
    round or exchange is unfinished, so that nothing can be computed yet. `unreplayed_from` is the
    first event beyond the replay limit, if any.
    """

    subject: Step
    faces: Faces = ()
    fixes: Sequence[Fix] = ()
    result: WhatIfResult | None = None
    changes_sheets: bool = False
    is_in_play: bool = False
    unreplayed_from: int | None = None

    @property
    def stop(self) -> SimulationStop | None:
        return self.result.stop if self.result else None

    @property
    def missing_roll(self) -> MissingRollError | None:
        """A roll that was never made, and that the subject's corrected outcome requires."""
        return self.stop.missing_roll if self.stop and self.faces else None


def compute_remedy(record: Record, n: int, faces: Faces, reason: str) -> Remedy:
    """Return the remedy that gives event `n` these `faces` or, with none, cancels it.

    It is the difference between the real game and a replay that has every final verdict and no
    earlier remedy, so it does not depend on the order of the corrections. `reason` goes on each
    command.
    """
    (subject,) = record.iter_steps(record.require_event_number(n), n)
    if subject.struck or subject.event.survives_undo:
        return Remedy(subject)
    history = CorrectionHistory(record, subject, faces)
    starts = history.list_starts()
    replay_steps = list(_iter_replay_steps(record, history.origin, starts[0]))
    last = replay_steps[-1].event.n
    for first in starts:
        steps = replay_steps[first - starts[0] :]
        result = simulate_correction(
            record.system, steps, history.build_roll_override(first, last), faces
        )
        if result is None:
            if faces and isinstance(subject.event, Rolled):
                check_no_spares(subject.event, faces)
            return Remedy(subject, faces, is_in_play=True)
        # If a command no longer fits, a later start gives the subject's own chain its outcome.
        is_own_chain = first >= history.chain_start
        if is_own_chain and (unfinished := Remedy(subject, faces, result=result)).missing_roll:
            return unfinished
        if not result.stop or (is_own_chain and result.last_event_n >= history.origin.event.n):
            break
    assert result is not None
    override = history.build_roll_override(first, result.last_event_n)
    later_steps = record.iter_steps(result.last_event_n + 1, record.get_head())
    reverted_remedies = _build_reversals(
        [step for step in later_steps if override.should_skip(step.command_event)]
    )
    divergences = [
        *reverted_remedies,
        Divergence(result.last_event_n, result.actual_game, result.simulated_game),
    ]
    differs = any(
        (wrong.characters, wrong.rules) != (right.characters, right.rules)
        for _, wrong, right in divergences
    )
    return Remedy(
        subject,
        faces,
        list(iter_fixes(record, divergences, reason, n)),
        result,
        changes_sheets=differs,
        unreplayed_from=last + 1 if last < record.get_head() else None,
    )


def _iter_replay_steps(record: Record, subject: Step, first: int) -> Iterator[Step]:
    """Yield the steps of whole commands, from event `first` up to the replay limit.

    The limit is `limits.MAX_UNDO_EVENTS` events after the fight of `subject` or, outside a fight,
    after `subject`.
    """
    fight = subject.after.game.fight
    end = get_fight_span(record, fight.number).last if fight else subject.event.n
    for _, group in groupby(
        record.iter_steps(first, record.get_head()), lambda step: step.command_event
    ):
        command_steps = list(group)
        if command_steps[0].event.n > end + limits.MAX_UNDO_EVENTS:
            return
        yield from command_steps


def _build_reversals(steps: Sequence[Step]) -> list[Divergence]:
    """Return the divergences that revert `steps`, latest first."""
    effective_steps = (
        step for step in steps[::-1] if not (step.struck or step.event.survives_undo)
    )
    return [Divergence(step.event.n, step.after.game, step.before.game) for step in effective_steps]
