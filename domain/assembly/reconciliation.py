"""Removing from a segment what its later events contradict.

A GM undoes damage, applies a card again and restores hit points by hand, and none of that leaves a
message. Only the next report on the same character shows it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from msgspec.structs import replace

from rollbook.domain.assembly.ordering import PositionedEvent
from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HealthObserved,
    HitPointChange,
    HitPointObservation,
    Observation,
    RestObserved,
)

_MAX_REVERSAL_DELAY = timedelta(hours=1)
"""After a longer time, hit points may have been restored without a message."""

_MAX_UNDO_DELAY = timedelta(minutes=2)
"""A character who is up again this soon, with no healing, is not taken to have fallen."""

type _Replacements = dict[str, Observation | None]
"""The new version of each observation, by key. None removes the observation."""


def reconcile_events(events: Sequence[PositionedEvent]) -> list[PositionedEvent]:
    """Return `events` without reverted changes, undone falls and attacks on oneself."""
    reconciled = list(events)
    finders = _find_self_targeting, _find_manual_undos, _find_reversals, _find_contradicted_falls
    for find_replacements in finders:
        observations = [event for _, event in reconciled if isinstance(event, Observation)]
        reconciled = list(_apply_replacements(reconciled, find_replacements(observations)))
    return reconciled


def _apply_replacements(
    events: Sequence[PositionedEvent], replacements: _Replacements
) -> Iterator[PositionedEvent]:
    for position, event in events:
        if not (isinstance(event, Observation) and event.key in replacements):
            yield PositionedEvent(position, event)
        elif replacement := replacements[event.key]:
            yield PositionedEvent(position, replacement)


def _find_self_targeting(events: Sequence[Observation]) -> _Replacements:
    """Remove the target of an attack on its own actor, whose token was left selected."""
    replacements: _Replacements = {}
    for event in events:
        if not event.actor or [target.identity for target in event.targets] != [
            event.actor.identity
        ]:
            continue
        if isinstance(event, AttackObserved):
            outcome = event.outcome if event.outcome.startswith("critical") else ""
            replacements[event.key] = replace(
                event, targets=(), target_number=None, outcome=outcome
            )
        elif isinstance(event, DamageRollObserved) and not event.is_healing:
            replacements[event.key] = replace(event, targets=())
    return replacements


def _find_manual_undos(events: Sequence[Observation]) -> _Replacements:
    """Remove damage that is healed at once by the same amount, with no healer, and that healing."""
    return {
        change.key: None
        for damage, healing in pairwise(events)
        if isinstance(damage, DamageObserved) and isinstance(healing, HealingObserved)
        if damage.target.identity == healing.target.identity
        and damage.amount == healing.amount == healing.expected_roll_total
        and not (healing.actor or healing.action or healing.cause_key)
        and healing.at - damage.at <= _MAX_UNDO_DELAY
        for change in (damage, healing)
    }


def _find_reversals(events: Sequence[Observation]) -> _Replacements:
    """Remove each change whose target's next change starts from the old value, with its statuses.

    A rest or a roll for healing between the two explains that value, so damage then stands.
    """
    pending: dict[str, tuple[HitPointChange, list[Observation]]] = {}
    replacements: _Replacements = {}
    for event in events:
        if isinstance(event, RestObserved):
            pending.clear()
        elif isinstance(event, DamageRollObserved) and event.is_healing:
            for identity in [target.identity for target in event.targets] or list(pending):
                if identity in pending and isinstance(pending[identity][0], DamageObserved):
                    del pending[identity]
        elif isinstance(event, CheckObserved) and event.kind == "death-save" and event.actor:
            pending.pop(event.actor.identity, None)
        elif isinstance(event, HealthObserved) and event.after is None:
            if event.target.identity in pending:
                pending[event.target.identity][1].append(event)
        elif isinstance(event, HitPointObservation):
            change, statuses = pending.pop(event.target.identity, (None, []))
            if (
                change
                and isinstance(event, HitPointChange)
                and event.before == change.before
                and event.at - change.at <= _MAX_REVERSAL_DELAY
            ):
                replacements |= dict.fromkeys(report.key for report in (change, *statuses))
            if isinstance(event, HitPointChange) and event.before and event.after != event.before:
                pending[event.target.identity] = event, []
    return replacements


def _find_contradicted_falls(events: Sequence[Observation]) -> _Replacements:
    """Remove each fall that was undone, and reduce each death that was not final to a fall."""
    falls: defaultdict[str, list[HitPointObservation]] = defaultdict(list)
    confirmed_identities: set[str] = set()
    replacements: _Replacements = {}
    for event in events:
        subject = event.target if isinstance(event, HitPointObservation) else event.actor
        if subject is None:
            continue
        identity = subject.identity
        if _shows_character_up(event) and (reports := falls.pop(identity, None)):
            is_undone = identity not in confirmed_identities and _is_fall_undone(reports, event)
            confirmed_identities.discard(identity)
            for report in reports:
                is_void = is_undone and _may_be_reverted(report, event)
                replacements[report.key] = (
                    None if is_void else _weaken_report(report, is_undone=is_undone)
                )
        if isinstance(event, HitPointObservation) and event.shows_target_down:
            falls[identity].append(event)
        elif isinstance(event, CheckObserved) and event.kind == "death-save" and identity in falls:
            confirmed_identities.add(identity)
    return replacements


def _shows_character_up(event: Observation) -> bool:
    """Return whether the target of a report on hit points, or an attacker, is up at `event`."""
    if not isinstance(event, HitPointObservation):
        return isinstance(event, AttackObserved)
    is_healed = isinstance(event, HealingObserved) and event.amount > 0
    return is_healed or event.status == "up" or max(event.before or 0, event.after or 0) > 0


def _is_fall_undone(reports: Sequence[HitPointObservation], recovery: Observation) -> bool:
    """Return whether `recovery` shows that the fall in `reports` never took effect.

    Many abilities leave their owner on 1 hit point instead of 0. A status that was given to a foe
    by name alone may have belonged to another token. A delay of 0 means that the log has no times.
    """
    if isinstance(recovery, HealingObserved) and not recovery.before:
        return False
    return (
        timedelta(0) < recovery.at - reports[0].at <= _MAX_UNDO_DELAY
        or (isinstance(recovery, HitPointChange) and recovery.before == 1)
        or (isinstance(recovery, HealthObserved) and recovery.after == 1)
        or all("targets" in report.inferred and report.target.role == "foe" for report in reports)
    )


def _may_be_reverted(report: HitPointObservation, recovery: Observation) -> bool:
    """Return whether `report` states 0 hit points, and `recovery` is only a removed status."""
    return report.after == 0 and isinstance(recovery, HealthObserved) and recovery.after is None


def _weaken_report(report: HitPointObservation, *, is_undone: bool) -> Observation | None:
    if not is_undone:
        return replace(report, status="down", condition="") if report.status == "dead" else report
    if isinstance(report, HealthObserved):
        return None
    return replace(report, before=report.before or None, after=None, status="", condition="")
