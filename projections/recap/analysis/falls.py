"""Puts each fall in context: whether it stood, whether it is a repeat, and who contributed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from rollbook.domain.imported import observations as observed
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.evidence import LogEvidence
from rollbook.projections.recap.analysis.recoveries import Recovery
from rollbook.projections.recap.analysis.results import Hit
from rollbook.projections.recap.document import UserText
from rollbook.projections.recap.phrases import format_source, get_name_span

_MAX_APPLICATION_GAP = timedelta(seconds=20)
"""The longest time between applying one roll's damage to one target and to the next."""

type HealthHistory = list[Hit | Recovery]
"""The hits on one character and their recoveries, in event order."""


def iter_health_histories(
    hits: Sequence[Hit], recoveries: Sequence[Recovery]
) -> Iterator[HealthHistory]:
    histories: defaultdict[object, HealthHistory] = defaultdict(list)
    changes: HealthHistory = [*hits, *recoveries]
    for change in sorted(changes, key=lambda change: change.events[0]):
        histories[change.target.page].append(change)
    return iter(histories.values())


def annotate_falls(hits: Sequence[Hit], recoveries: Sequence[Recovery]) -> None:
    """Set `earlier_fall_count` and `earlier_attackers` on each fall in `hits`.

    Also link each revival in `recoveries` to the fall that it ends.
    """
    for history in iter_health_histories(hits, recoveries):
        fall_count, attackers, last_fall = 0, list[UserText](), None
        for change in history:
            if isinstance(change, Hit) and change.is_fall:
                if not last_fall:
                    change.earlier_fall_count, change.earlier_attackers = fall_count, attackers
                attackers, last_fall = [], change
            elif isinstance(change, Hit):
                attackers += [change.attacker] if change.attacker else []
            elif change.revives and last_fall:
                change.downing_event, change.earlier_fall_count = last_fall.n, fall_count
                fall_count, last_fall = fall_count + 1, None


def reconcile_imported_falls(
    steps: Sequence[Step], hits: list[Hit], recoveries: list[Recovery]
) -> None:
    """Edit `hits` and `recoveries` so that each fall appears once, and only if it stood.

    A log shows the GM's slips and their corrections as falls and recoveries. It may also show one
    fall as damage followed by a separate change of status.
    """
    action_types = observed.AttemptObservation | observed.SpellObserved
    action_events = [step.event.n for step in steps if isinstance(step.event, action_types)]
    healing_events = {
        step.event.n for step in steps if isinstance(step.event, observed.HealingObserved)
    }
    for history in iter_health_histories(hits, recoveries):
        final_sheet = steps[-1].after.game.characters.get(history[0].target.character_id)
        is_hero = history[0].target.role == "hero" or (final_sheet and final_sheet.role == "ally")
        falls: list[Hit] = []
        for change in history:
            if isinstance(change, Hit):
                if change.downs_target:
                    _cancel_falls([] if is_hero else falls)
                    falls = []
                falls += [change] if change.is_fall else []
            elif change.revives and falls:
                first, last = (
                    bisect_left(action_events, n) for n in (falls[0].n, change.events[0])
                )
                is_explained = (
                    change.healer
                    or change.action
                    or (is_hero and change.events[0] in healing_events)
                )
                if not (is_explained or (is_hero and first < last)):
                    _cancel_falls(falls)
                    recoveries.remove(change)
                elif not (is_hero and (change.healer or change.action)):
                    _cancel_falls(falls[1:])
                    falls[0].new_status = "down"
                falls = []
        if not is_hero and final_sheet and not final_sheet.is_down:
            _cancel_falls(falls)
        elif len(falls) > 1 and not is_hero:
            falls[0].new_status = falls[-1].new_status
            _cancel_falls(falls[1:])
    evidence = LogEvidence(steps)
    for hit in hits:
        if hit.remaining_text and not hit.is_fall and evidence.has_later_report(hit.events[-1]):
            hit.remaining_text = ""  # Unlogged edits would make an earlier value look false.
    hits[:] = [hit for hit in hits if hit.damage or hit.is_fall]
    _attach_preceding_attacks(steps, hits)
    _group_hits_of_secret_rolls(steps, hits)


def _group_hits_of_secret_rolls(steps: Sequence[Step], hits: Sequence[Hit]) -> None:
    """Give the same `command_number` to the hits of one roll that the reader cannot see.

    They are consecutive, with one actor and action, other targets, and a full or halved amount.
    """
    hits_by_number = {hit.n: hit for hit in hits}
    run: list[observed.DamageObserved] = []
    for event in (step.event for step in steps):
        if isinstance(event, observed.DamageObserved) and event.action and not event.cause:
            is_same_roll = all(
                (event.actor, event.action) == (other.actor, other.action)
                and event.target != other.target
                and event.at - run[-1].at <= _MAX_APPLICATION_GAP
                and min(event.amount, other.amount)
                in (max(event.amount, other.amount), max(event.amount, other.amount) // 2)
                for other in run
            )
            run = [*run, event] if is_same_roll else [event]
            if hit := hits_by_number.get(event.n):
                hit.command_number = run[0].n
        elif isinstance(event, observed.AttackObserved | observed.TurnObserved):
            run = []


def _cancel_falls(falls: Sequence[Hit]) -> None:
    for hit in falls:
        hit.downs_target, hit.new_status, hit.remaining_text, hit.vigour_left = False, "", "", 1


def _attach_preceding_attacks(steps: Sequence[Step], hits: Sequence[Hit]) -> None:
    """Set `preceding_attack` on each unattributed fall of the last attack's target.

    A spell or a feature counts as an attack on whoever fails the save against it.
    """
    falls = {hit.n: hit for hit in hits if hit.downs_target and not hit.attacker}
    attack: observed.Observation | None = None
    events = (step.event for step in steps)
    spells = {event.key: event for event in events if isinstance(event, observed.SpellObserved)}
    for step in steps:
        match event := step.event:
            case observed.AttackObserved():
                attack = None if event.has_failed else event
            case observed.DamageRollObserved() if not (attack and attack.actor == event.actor):
                attack = None if event.is_healing or attack is None else event
            case observed.CheckObserved(kind="save", has_failed=True) if event.cause_key in spells:
                attack = replace(spells[event.cause_key], targets=event.participants)
            case observed.SpellObserved() | observed.TurnObserved():
                attack = None
        if (hit := falls.get(event.n)) and attack and attack.actor:
            target_pages = (
                get_name_span(step, target.character_id).page for target in attack.targets
            )
            if hit.target.page in target_pages:
                actor = get_name_span(step, attack.actor.character_id)
                hit.preceding_attack = format_source(actor, attack.action)
                hit.cause_events.add(attack.n)
