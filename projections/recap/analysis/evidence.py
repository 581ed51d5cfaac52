"""What an imported log corroborates: targets, opponents, and how complete its damage is.

A virtual tabletop attaches the selected tokens to every roll, so a target alone may be stale.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.participant import Participant
from rollbook.domain.step import Step
from rollbook.projections.odds.game_odds import list_causes

_MAX_RESPONSE_DELAY = timedelta(minutes=2)
_MAX_RESPONSE_DISTANCE = 40
_MIN_APPLIED_FRACTION = 0.6
_STATED_WEIGHT, _PLAYER_TARGET_WEIGHT, _GM_TARGET_WEIGHT = 6, 3, 1
"""The weights of evidence for opposition. A GM's one selection applies to all of their tokens."""
_ACTIONS_WITHOUT_CHANGE = ("Sleep", "Color Spray", "Deflect Attacks", "Deflect Missiles")
"""Actions whose roll is stored as damage or healing, but changes nobody's hit points."""


class EffectRoll(NamedTuple):
    """A roll for damage or healing, with the attack that led to it, if any."""

    step: Step
    roll: observed.DamageRollObserved
    actor: Participant
    attack: observed.AttackObserved | None


class LogEvidence:
    """The evidence in the `steps` of one segment.

    Attributes:
        active_ids: The characters who act, or whose hit points are reported.
        combatant_ids: The characters who have a turn or take part in an attack or a hit.
        rolls: The rolls for damage and healing, without those that follow a miss.
        applied_numbers: The event numbers of the `rolls` that changed someone's hit points.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self._events = [s.event for s in steps if isinstance(s.event, observed.Observation)]
        self._indexes = {event.n: index for index, event in enumerate(self._events)}
        subjects = filter(None, map(_get_subject, self._events))
        self.active_ids = {subject.character_id for subject in subjects}
        self.combatant_ids = {
            character_id
            for event in self._events
            if isinstance(event, observed.COMBAT_TYPES)
            for character_id in event.character_ids_involved
        }
        self.rolls = list(_iter_effect_rolls(steps))
        self.applied_numbers = {
            event.cause for event in self._events if isinstance(event, observed.HitPointChange)
        }

    def is_damage_tracked(self, *, by_party: bool) -> bool:
        """Return whether most of the damage that one side rolls is seen to be taken."""
        rolls = [
            roll
            for _, roll, actor, _ in self.rolls
            if not roll.is_healing and is_in_party(actor) == by_party
        ]
        applied_count = sum(roll.n in self.applied_numbers for roll in rolls)
        return applied_count >= _MIN_APPLIED_FRACTION * len(rolls)

    def has_later_report(self, n: int) -> bool:
        """Return whether the hit points that the event `n` reports may have changed afterwards."""
        change = self._events[self._indexes[n]]
        assert isinstance(change, observed.HitPointObservation)
        return any(
            event.target == change.target and event.after != change.after
            for event in self._events[self._indexes[n] :]
            if isinstance(event, observed.HitPointObservation)
        ) or any(
            roll.n > n
            and roll.n not in self.applied_numbers
            and (is_in_party(actor) == is_in_party(change.target)) == roll.is_healing
            and change.target in (roll.targets or change.targets)
            for _, roll, actor, _ in self.rolls
        )

    def find_rescue_roll(self, character_id: int, start: int, end: int) -> EffectRoll | None:
        """Return the healing between those events at whose total the character is next seen."""
        next_values = (
            event.before
            for event in self._events
            if isinstance(event, observed.HitPointChange)
            if event.n >= end and event.target.character_id == character_id
        )
        hit_points = next(next_values, None)
        rescues = (
            effect
            for effect in self.rolls
            if effect.roll.is_healing and effect.roll.n not in self.applied_numbers
            if start < effect.roll.n < end and effect.roll.amount == hit_points
        )
        return next(rescues, None)

    def list_roll_targets(self, effect: EffectRoll) -> Sequence[Participant]:
        """Return the corroborated targets.

        An attack's must be an opponent who is in the fight, and healing's an ally who is down.
        """
        step, roll, actor, attack = effect
        if roll.is_healing:
            return [
                target
                for target in roll.targets
                if is_in_party(target) == is_in_party(actor)
                and step.before.game.characters[target.character_id].is_down
                and not self._has_earlier_healing_roll(target, roll)
            ]
        if not (attack and attack.targets):
            return self.list_responding_targets(roll)
        return [
            target
            for target in attack.targets
            if target.character_id in self.active_ids
            and is_in_party(target) != is_in_party(actor)
            and roll.targets in ((), (target,))
        ]

    def _has_earlier_healing_roll(self, target: Participant, roll: observed.Observation) -> bool:
        """Return whether healing was rolled for `target` between their last event and `roll`."""
        for event in reversed(self._events[: self._indexes[roll.n]]):
            if _get_subject(event) == target:
                return False
            is_healing = isinstance(event, observed.DamageRollObserved) and event.is_healing
            if is_healing and target in event.targets:
                return True
        return False

    def list_responding_targets(self, action: observed.Observation) -> Sequence[Participant]:
        """Return the targets of a spell or a roll, as their saves or their hit points show them."""
        index = self._indexes[action.n]
        is_harmful = not isinstance(action, observed.SpellObserved) or action.is_feature
        if is_harmful and (savers := self._list_savers(index)):
            return savers
        responders = {
            _get_subject(event)
            for event in self._events[index : index + _MAX_RESPONSE_DISTANCE]
            if event.at - action.at <= _MAX_RESPONSE_DELAY
            if isinstance(event, observed.HitPointChange) or _is_save(event)
        }
        targets = [target for target in action.targets if target != action.actor]
        return targets if responders.issuperset(targets) else ()

    def _list_savers(self, index: int) -> list[Participant]:
        """Return the opponents who roll one kind of save after the card of the event `index`.

        Constitution saves by none of the stated targets may only be for concentration.
        """
        action, savers = self._events[index], dict[Participant, str]()
        while not isinstance(self._events[index], observed.SpellObserved):
            index -= 1
            if index < 0 or action.at - self._events[index].at > _MAX_RESPONSE_DELAY:
                return []
        card = self._events[index]
        if not (card.actor and (card.actor, card.action) == (action.actor, action.action)):
            return []
        for event in self._events[index + 1 : index + _MAX_RESPONSE_DISTANCE]:
            if event.at - card.at > _MAX_RESPONSE_DELAY:
                break
            if event.actor and _is_save(event):
                if is_in_party(event.actor) != is_in_party(card.actor):
                    savers.setdefault(event.actor, event.action)
            elif event.actor and (event.actor, event.action) != (card.actor, card.action):
                break
        abilities = set(savers.values())
        if abilities == {"Constitution"} and action.targets and not savers.keys() & action.targets:
            return []
        return list(savers) if len(abilities) == 1 else []

    def list_opponent_ids(self) -> list[int]:
        """Return the active characters who clearly fight the party, and not its other opponents."""
        weights = Counter[int]()
        for index, event in enumerate(self._events):
            is_blow = isinstance(event, observed.AttackObserved | observed.DamageObserved) or (
                isinstance(event, observed.DamageRollObserved) and not event.is_healing
            )
            if not (is_blow and (actor := event.actor)):
                continue
            is_stated = isinstance(event, observed.DamageObserved) or (
                isinstance(event, observed.AttackObserved)
                and event.outcome in ("success", "failure")
                and "outcome" not in event.inferred
            )
            selected = _PLAYER_TARGET_WEIGHT if is_in_party(actor) else _GM_TARGET_WEIGHT
            weight = _STATED_WEIGHT if is_stated else selected
            is_roll = isinstance(event, observed.DamageRollObserved)
            for target in (is_roll and self._list_savers(index)) or event.targets:
                if is_in_party(actor) != is_in_party(target):
                    weights[(target if is_in_party(actor) else actor).character_id] += weight
                elif not (is_in_party(actor) or is_stated):
                    weights[actor.character_id] -= 2 * weight
        return [n for n in sorted(self.active_ids) if weights[n] >= _STATED_WEIGHT]


def _is_save(event: observed.Observation) -> bool:
    return isinstance(event, observed.CheckObserved) and event.kind == "save"


def is_in_party(participant: Participant) -> bool:
    return participant.role in ("hero", "ally")


def _get_subject(event: observed.Observation) -> Participant | None:
    return event.target if isinstance(event, observed.HitPointObservation) else event.actor


def _iter_effect_rolls(steps: Sequence[Step]) -> Iterator[EffectRoll]:
    steps_by_number = {step.event.n: step for step in steps}
    for step in steps:
        roll = step.event
        if not (isinstance(roll, observed.DamageRollObserved) and roll.actor and roll.amount):
            continue
        causes = (cause.event for cause in list_causes(step, steps_by_number))
        attack = next((each for each in causes if isinstance(each, observed.AttackObserved)), None)
        if attack and attack.action and roll.action and attack.action != roll.action:
            attack = None
        if not (attack and attack.has_failed) and roll.action not in _ACTIONS_WITHOUT_CHANGE:
            yield EffectRoll(step, roll, roll.actor, attack)
