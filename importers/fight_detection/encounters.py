"""Dividing a run of combat into encounters with different foes, and testing for a fight."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import timedelta

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import (
    FightEndObserved,
    FightStartObserved,
    InitiativeObserved,
    Observation,
    RoundObserved,
    TurnObserved,
)
from rollbook.importers.fight_detection.lineup import iter_lineup

_MIN_ENCOUNTER_GAP = timedelta(minutes=6)
"""A fight ends at a pause this long if only other kinds of foe take part afterwards."""

_MIN_STRAY_DELAY = timedelta(minutes=10)
"""A last attack or turn that involves no foe is not part of a fight after this pause."""

_MIN_UNANNOUNCED_ATTACKS = 4
"""The number of attacks by or on foes that make a fight without public initiative or turns."""

_ANNOUNCEMENT_TYPES = (FightStartObserved, InitiativeObserved, RoundObserved, TurnObserved)


class UnclassifiedRoll(Observation, frozen=True):
    """A roll in a log without attacks. It keeps a fight going, and is not stored."""


def is_action(event: Observation) -> bool:
    match event:
        case observed.DamageRollObserved():
            return not event.is_healing
        case observed.CheckObserved():
            return event.kind == "death-save"
    return isinstance(
        event, observed.AttackObserved | observed.DamageObserved | TurnObserved | UnclassifiedRoll
    )


def split_into_encounters(events: Sequence[Observation]) -> Iterator[Sequence[Observation]]:
    """Split `events` where no earlier kind of foe takes part any more, and omit a stray ending.

    The split is at a pause, or where initiative or turns follow attacks that had none.
    """
    if isinstance(events[0], FightStartObserved) or isinstance(events[-1], FightEndObserved):
        yield events
        return
    foe_names = {member.name for member in iter_lineup(events) if member.role == "foe"}
    last_indexes = {
        name: index
        for index, event in enumerate(events)
        if not isinstance(event, _ANNOUNCEMENT_TYPES)
        for name in foe_names.intersection(list_foe_names(event))
    }
    last_foe_index = max(last_indexes.values(), default=-1)
    attack_indexes = _list_indexes(events, observed.AttackObserved, UnclassifiedRoll)
    tracker_indexes = _list_indexes(events, RoundObserved, TurnObserved)
    start, foes_end, has_action, is_announced = 0, -1, False, False
    for index, event in enumerate(events):
        is_announcement = isinstance(event, _ANNOUNCEMENT_TYPES)
        if has_action and foes_end < index:
            pause = event.at - events[index - 1].at
            is_stray = last_foe_index < index and _count_from(attack_indexes, index) < 2
            if is_stray and pause >= _MIN_STRAY_DELAY:
                yield events[start:index]
                return
            has_new_foes = start <= foes_end and index <= last_foe_index
            if (is_announcement and not is_announced) or (
                pause >= _MIN_ENCOUNTER_GAP
                and has_new_foes
                and not _count_from(tracker_indexes, index)
            ):
                yield events[start:index]
                start, has_action, is_announced = index, False, False
        foes_end = max([foes_end, *(last_indexes.get(name, -1) for name in list_foe_names(event))])
        has_action |= is_action(event)
        is_announced |= is_announcement
    yield events[start:]


def _list_indexes(events: Sequence[Observation], *event_types: type[Observation]) -> list[int]:
    return [index for index, event in enumerate(events) if isinstance(event, event_types)]


def _count_from(sorted_indexes: Sequence[int], start: int) -> int:
    return len(sorted_indexes) - bisect_left(sorted_indexes, start)


def list_foe_names(event: Observation) -> list[str]:
    return [member.name for member in event.participants if member.role == "foe"]


def is_fight(events: Sequence[Observation]) -> bool:
    """Return whether `events` are a fight, and not a trap, a test or a lone attack."""
    announcement_types = [type(event) for event in events if isinstance(event, _ANNOUNCEMENT_TYPES)]
    is_stray_roll = announcement_types == [InitiativeObserved] and not any(
        map(list_foe_names, events)
    )
    if announcement_types and not is_stray_roll:
        return any(map(is_action, events))
    attackers = [
        event.actor
        for event in events
        if isinstance(event, observed.AttackObserved) and list_foe_names(event)
    ]
    return len(attackers) >= _MIN_UNANNOUNCED_ATTACKS and len(set(attackers)) > 1
