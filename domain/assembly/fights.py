"""Imported fights, and the division of imported events into fights and the segments between."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.assembly.ordering import PositionedEvent
from rollbook.domain.imported.observations import (
    DamageObserved,
    DamageRollObserved,
    FightEndObserved,
    FightStartObserved,
    HealingObserved,
    HitPointObservation,
    Observation,
    SpellObserved,
)
from rollbook.domain.imported.participant import Participant, Role

MAX_FINAL_DAMAGE_DELAY = timedelta(minutes=3)
_MAX_CARD_DELAY = timedelta(minutes=1)
_NAME_NUMBER = re.compile(r" [0-9]+$")

_SIDE_ROLES: tuple[tuple[Role, ...], ...] = (("hero", "ally"), ("foe",), ("unknown",))


class ImportedFight(Struct, frozen=True):
    """An imported fight. `sitting` is the number of the sitting in which it began, if any."""

    start_event: FightStartObserved
    end_event: FightEndObserved
    sitting: int | None = None

    @property
    def number(self) -> int:
        return self.start_event.number

    @property
    def title(self) -> str:
        """The fight's title or location in the source, or else the name of its first foe."""
        foes = (target for target in self.start_event.targets if target.role == "foe")
        titles = (f"Against {_NAME_NUMBER.sub('', foe.name)}" for foe in foes)
        return self.start_event.title or next(titles, "A fight")

    @property
    def start(self) -> datetime:
        return self.start_event.at

    @property
    def end(self) -> datetime:
        return self.end_event.at

    @property
    def first(self) -> int:
        return self.start_event.n

    @property
    def last(self) -> int:
        return self.end_event.n

    @property
    def is_end_stated(self) -> bool:
        return "at" not in self.end_event.inferred

    @property
    def sides(self) -> list[list[str]]:
        """The names on each side, as the players know them. Several foes may share a name."""
        members = {each.character_id or each.identity: each for each in self.start_event.targets}
        sides = group_by_side(members.values())
        return [[participant.name for participant in side] for side in sides]

    def with_number(self, number: int) -> ImportedFight:
        return ImportedFight(
            replace(self.start_event, number=number), replace(self.end_event, number=number)
        )


class Segment(NamedTuple):
    """The events of `fight`, or those between two fights if it is None."""

    events: Sequence[PositionedEvent]
    fight: ImportedFight | None = None


def group_by_side(participants: Iterable[Participant]) -> list[list[Participant]]:
    """Return the heroes' side, the foes' side and those of unknown role, omitting empty sides."""
    members = list(participants)
    sides = ([member for member in members if member.role in roles] for roles in _SIDE_ROLES)
    return [side for side in sides if side]


def iter_segments(
    events: Sequence[PositionedEvent], fights: Iterable[ImportedFight]
) -> Iterator[Segment]:
    """Split the sorted `events` at the boundaries of `fights`."""
    index = 0
    for fight in sorted(fights, key=lambda fight: fight.start_event.position):
        start_index = index
        while index < len(events) and events[index].position < fight.start_event.position:
            index += 1
        yield Segment(events[start_index:index])
        start_index = index
        while index < len(events) and events[index].position <= fight.end_event.position:
            index += 1
        if not fight.is_end_stated:
            index = _skip_final_changes(events, index, fight.end + MAX_FINAL_DAMAGE_DELAY)
        yield Segment(events[start_index:index], fight)
    yield Segment(events[index:])


def _skip_final_changes(events: Sequence[PositionedEvent], index: int, deadline: datetime) -> int:
    """Return the index after the run of damage, falls and healing at `index`, up to `deadline`.

    A fight's end is inferred from public events, so the last hit's secret damage is dated after
    that end. So may be the card of the last spell, which Midi-QOL updates after its rolls.
    Healing directly after the last attack is the fight's, since it may be a rescue.
    """
    end_index = index
    earlier_events = (events[earlier].event for earlier in reversed(range(index)))
    last_roll = next(
        (event for event in earlier_events if isinstance(event, DamageRollObserved)), None
    )
    while index < len(events) and events[index].at <= deadline:
        event = events[index].event
        index += 1
        if (
            isinstance(event, DamageObserved | HealingObserved)
            or (isinstance(event, DamageRollObserved) and event.is_healing)
            or (isinstance(event, HitPointObservation) and event.shows_target_down)
            or (last_roll and is_late_card(event, last_roll))
        ):
            end_index = index
        elif isinstance(event, Observation) and not (
            event.blind or isinstance(event, HitPointObservation | SpellObserved)
        ):
            break
    return end_index


def is_late_card(event: object, roll: DamageRollObserved) -> bool:
    """Return whether `event` is the card of the spell of `roll`, dated just after it."""
    return (
        isinstance(event, SpellObserved)
        and (event.actor, event.action) == (roll.actor, roll.action)
        and timedelta(0) < event.at - roll.at <= _MAX_CARD_DELAY
    )
