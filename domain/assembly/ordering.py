"""Selecting the imported events that a viewer may see, and sorting them by the source's time."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.domain.assembly.links import MAX_LINK_DELAY
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import (
    DamageRollObserved,
    HealthObserved,
    HitPointChange,
    Observation,
    Position,
)

_BEFORE_EVERY_OBSERVATION = -2

_MAX_TIMESTAMP_SKEW = timedelta(seconds=5)
"""How long after a change of hit points the roll that caused it may be dated."""

_MAX_SOLE_ROLL_SKEW = timedelta(seconds=15)
"""Replaces `_MAX_TIMESTAMP_SKEW` if no recent earlier roll has the total of the change."""

_MAX_LOOKAHEAD_EVENTS = 50


class PositionedEvent(NamedTuple):
    position: Position
    event: Rolled | Observation

    @property
    def at(self) -> datetime:
        return self.position[0]


def sort_by_source_time(events: Iterable[Event], *, gm: bool) -> list[PositionedEvent]:
    """Return the visible observations and dated rolls in `events`, which are in stored order.

    A roll comes just before the first observation that it decided. Any other roll follows the roll
    that was stored before it with the same time, because some logs give a whole evening one time.
    """
    rolls: list[Rolled] = []
    observations: dict[str, Observation] = {}
    secret_observations: list[Observation] = []
    for event in events:
        if isinstance(event, Rolled) and (gm or not event.is_secret):
            rolls.append(event)
        elif isinstance(event, Observation) and not event.blind:
            observations[event.key] = event
        elif isinstance(event, Observation) and gm:
            secret_observations.append(event)
    for secret in secret_observations:
        observations[secret.key] = _combine_versions(observations.get(secret.key), secret)

    ordered = sorted(observations.values(), key=lambda event: (event.position, event.n))
    owners = {key: event for event in reversed(ordered) for key in event.roll_keys}
    sortable: list[tuple[Position, int, int, Rolled | Observation]] = [
        (late_roll.position, late_roll.n, 3, event)
        if late_roll
        else (event.position, event.n, 1, event)
        for event, late_roll in _iter_with_late_rolls(ordered)
    ]
    previous_owner = None
    for roll in rolls:
        if not (roll.origin and roll.origin.at):
            continue
        if owner := owners.get(roll.origin.key):
            sortable.append((owner.position, owner.n, 0, roll))
            previous_owner = owner
        elif previous_owner and previous_owner.at == roll.origin.at:
            sortable.append((previous_owner.position, previous_owner.n, 2, roll))
        else:
            sortable.append(((roll.origin.at, _BEFORE_EVERY_OBSERVATION), 0, 0, roll))
    sortable.sort(key=lambda item: item[:3])
    return [PositionedEvent(position, event) for position, _, _, event in sortable]


def _iter_with_late_rolls(
    ordered: Sequence[Observation],
) -> Iterator[tuple[Observation, DamageRollObserved | None]]:
    """Yield each observation with the later-dated roll that it must follow, if there is one.

    A status is sorted after the change of hit points that caused it.
    """
    late_rolls: dict[str, DamageRollObserved | None] = {}
    for index, event in enumerate(ordered):
        late_roll = _find_late_roll(event, ordered, index)
        if isinstance(event, HitPointChange):
            late_rolls[event.target.identity] = late_roll
        elif isinstance(event, HealthObserved) and (roll := late_rolls.get(event.target.identity)):
            late_roll = roll if roll.position >= event.position else None
        yield event, late_roll


def _find_late_roll(
    event: Observation, ordered: Sequence[Observation], index: int
) -> DamageRollObserved | None:
    """Return the damage roll that caused `event`, at `index`, but is dated just after it.

    A program that updates a roll's message after applying its damage gives the roll the later time.
    """
    if not isinstance(event, HitPointChange) or event.cause_key:
        return None
    has_earlier_roll = any(
        isinstance(earlier, DamageRollObserved)
        and earlier.amount == event.expected_roll_total
        and event.at - earlier.at <= MAX_LINK_DELAY
        for earlier in ordered[max(0, index - _MAX_LOOKAHEAD_EVENTS) : index]
    )
    max_skew = _MAX_TIMESTAMP_SKEW if has_earlier_roll else _MAX_SOLE_ROLL_SKEW
    for later in ordered[index + 1 : index + _MAX_LOOKAHEAD_EVENTS]:
        if later.at - event.at > max_skew:
            break
        if (
            isinstance(later, DamageRollObserved)
            and later.at > event.at
            and later.amount == event.expected_roll_total
        ):
            return later
    return None


def _combine_versions(public: Observation | None, secret: Observation) -> Observation:
    """Return the GM's version of an observation, under the event number that the players know."""
    if public is None:
        return secret
    blind = "" if public.has_same_values(secret) else secret.blind
    return replace(secret, n=public.n, cause=public.cause, order=public.order, blind=blind)
