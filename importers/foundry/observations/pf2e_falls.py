"""Inferring falls (drops to 0 hit points) that pf2e's messages imply but do not state.

Damage that is entered on a token is reported only up to the hit points that were left.
"""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttackObserved,
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HealthObserved,
    HitPointChange,
    HitPointObservation,
    Observation,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.observations.chat_log import ChatLog, EntryObservation, LogEntry

_CONDITION = re.compile(r'conditions/(dying|wounded)\.webp[^>]*>\s*<span class="name">[^<0-9]*(\d)')
_DEATH_ABILITY = re.compile(r"reduced to 0 Hit Points, [^.]{0,40}\bdies\b")
_MAX_ROLL_DELAY = timedelta(minutes=1)
_MAX_ABILITY_DELAY = timedelta(seconds=2)
_MAX_EVIDENCE_DELAY = timedelta(minutes=20)
_MAX_EVIDENCE_DISTANCE = 200


class Pf2eFallReader:
    """Reads the entries in order, after `Pf2eReader` has added their observations."""

    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._wounded_values: dict[str, int] = {}
        self._dying_identities: set[str] = set()
        """The characters who had Dying on their latest card, with no sign of recovery since."""
        self._readings: dict[str, EntryObservation] = {}
        """The latest reading of each character's hit points, unless they have changed since."""

    def read_entry(self, entry: LogEntry) -> None:
        if not entry.speaker or entry.message.get_flag("pf2e") is None:
            return
        if "participant-conditions" in entry.message.html[:100]:
            self._read_conditions(entry, entry.speaker)
        for observation in entry.observations:
            match observation.complete:
                case HealthObserved(after=int(after), target=target):
                    self._readings[target.identity] = observation
                    if after == 0:
                        self._locate_fall(entry, target, is_public=bool(observation.public))
                    else:
                        self._dying_identities.discard(target.identity)
                case DamageObserved() as damage:
                    self._read_exact_loss(observation, damage)
                    self._read_shortfall(entry, observation, damage)
                    self._read_death_ability(entry, observation)
                case HealingObserved(target=target):
                    self._readings.pop(target.identity, None)
                    self._dying_identities.discard(target.identity)

    def _read_exact_loss(self, observation: EntryObservation, damage: DamageObserved) -> None:
        """Mark a fall if `damage` equals the hit points in its target's latest reading."""
        match self._readings.pop(damage.target.identity, None):
            case EntryObservation(complete=HealthObserved(after=damage.amount), public=public):
                _mark_fall(observation, is_public=bool(public))

    def _read_shortfall(
        self, entry: LogEntry, observation: EntryObservation, damage: DamageObserved
    ) -> None:
        """Mark a fall if `damage` is less than its roll, and nothing else explains that."""
        is_reduced = 'class="iwr"' in entry.message.html or entry.message.get_flag(
            "pf2e", "appliedDamage", "shield"
        )
        if is_reduced or damage.after is not None:
            return
        for roll_entry, earlier in self._iter_history(entry, damage.target, step=-1):
            roll = earlier.complete
            if entry.at - roll_entry.at > _MAX_ROLL_DELAY or isinstance(roll, DamageObserved):
                return
            if isinstance(roll, DamageRollObserved) and roll.actor != entry.speaker:
                if (
                    not roll.is_healing
                    and roll.amount // 2 != damage.amount < roll.amount
                    and not self._is_fall_contradicted(entry, damage.target)
                ):
                    is_public = not roll_entry.message.is_secret
                    _mark_fall(observation, is_public=is_public, rolled_amount=roll.amount)
                return

    def _is_fall_contradicted(self, entry: LogEntry, target: Participant) -> bool:
        """Return whether later messages show that `target` had hit points left after `entry`."""
        hit_points = 0
        for _, later in self._iter_history(entry, target, step=1):
            match later.complete:
                case HealingObserved(amount=amount):
                    hit_points += amount
                case DamageObserved(amount=amount, before=before):
                    hit_points -= amount if before is None else before
                    if hit_points < 0:
                        return True
                case HealthObserved(after=int(after)):
                    return after > hit_points
                case AttackObserved(actor=actor) if actor == entry.speaker and not hit_points:
                    return True
        return False

    def _read_death_ability(self, entry: LogEntry, observation: EntryObservation) -> None:
        """Mark a fall if the damage triggers an ability that describes its owner's death."""
        for neighbor in self._log.iter_neighbors(entry, _MAX_ABILITY_DELAY):
            if neighbor.speaker == entry.speaker and _DEATH_ABILITY.search(neighbor.message.html):
                _mark_fall(observation, is_public=not neighbor.message.is_secret)

    def _read_conditions(self, entry: LogEntry, target: Participant) -> None:
        """Mark the fall that explains Dying, or a higher value of Wounded."""
        values = {name: int(value) for name, value in _CONDITION.findall(entry.message.html)}
        previous_value = self._wounded_values.get(target.identity, 0)
        self._wounded_values[target.identity] = values.get("wounded", 0)
        has_recovered = "wounded" in values and (
            "dying" not in values or values["wounded"] > previous_value
        )
        if has_recovered and target.identity in self._dying_identities:
            self._dying_identities.remove(target.identity)
            recovery = HealthObserved(targets=(target,), status="up", inferred=("at",))
            entry.add_observation("recovery", recovery)
        if "dying" in values:
            self._dying_identities.add(target.identity)
            self._locate_fall(entry, target, is_public=not entry.message.is_secret)
            entry.add_observation("dying", HealthObserved(targets=(target,), status="down"))
        elif values.get("wounded", 0) > previous_value:
            self._locate_healed_fall(entry, target)

    def _locate_fall(self, entry: LogEntry, target: Participant, *, is_public: bool) -> None:
        """Mark the latest damage to `target`, who is down at `entry`, as the fall.

        Damage that was rolled and then entered by hand has no message, so its roll dates the fall.
        """
        for earlier_entry, earlier in self._iter_history(entry, target, step=-1):
            match earlier.complete:
                case DamageObserved():
                    if not self._has_fallen(earlier_entry, target):
                        _mark_fall(earlier, is_public=is_public)
                case DamageRollObserved(is_healing=False):
                    fall = HealthObserved(targets=(target,), status="down", inferred=("at",))
                    public = fall if is_public and earlier.public else None
                    earlier_entry.add_observation_parts(f"fall:{target.identity}", fall, public)
                case AttackObserved(actor=actor) if actor != entry.speaker:
                    continue
            return

    def _has_fallen(self, entry: LogEntry, target: Participant) -> bool:
        """Return whether the last report on the hit points of `target` before `entry` is a fall."""
        history = (earlier.complete for _, earlier in self._iter_history(entry, target, step=-1))
        reports = (event for event in history if isinstance(event, HitPointObservation))
        return any(report.shows_target_down for report in islice(reports, 1))

    def _locate_healed_fall(self, entry: LogEntry, target: Participant) -> None:
        """Mark the damage before the latest healing, which ended Dying and caused Wounded."""
        reports = [
            (earlier, earlier.complete)
            for _, earlier in self._iter_history(entry, target, step=-1)
            if isinstance(earlier.complete, HitPointObservation)
        ]
        if any(report.shows_target_down for _, report in reports):
            return
        changes = [each for each, report in reports if isinstance(report, HitPointChange)]
        for change_type in (DamageObserved, HealingObserved):
            while changes and isinstance(changes[0].complete, change_type):
                changes.pop(0)
        if changes:
            _mark_fall(changes[0], is_public=not entry.message.is_secret)

    def _iter_history(
        self, entry: LogEntry, target: Participant, step: int
    ) -> Iterator[tuple[LogEntry, EntryObservation]]:
        """Yield the observations that target `target`, and the attacks that it makes.

        They follow `entry` if `step` is 1, and precede it, latest entry first, if `step` is -1.
        """
        entries = self._log.entries
        for index in range(entry.index + step, entry.index + step * _MAX_EVIDENCE_DISTANCE, step):
            if not 0 <= index < len(entries):
                return
            if abs(entries[index].at - entry.at) > _MAX_EVIDENCE_DELAY:
                return
            for observation in entries[index].observations:
                event = observation.complete
                subjects = event.participants if type(event) is AttackObserved else event.targets
                if any(subject.identity == target.identity for subject in subjects):
                    yield entries[index], observation


def _mark_fall(observation: EntryObservation, *, is_public: bool, **values: int) -> None:
    """Set the hit points after `observation` to 0. `is_public` is true if the evidence is."""

    def mark(event: Observation) -> Observation:
        if isinstance(event, HitPointObservation) and event.shows_target_down:
            return event
        return replace(event, after=0, inferred=(*event.inferred, "after"), **values)

    observation.complete = mark(observation.complete)
    if observation.public and is_public:
        observation.public = mark(observation.public)
