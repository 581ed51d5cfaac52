"""Linking each observation to its cause: damage to its roll, and that roll to its attack.

A link that the source does not state is inferred only if it has exactly one candidate. Links are
found when a view is built, from the events that its viewer may see, so none can reveal a secret.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttackObserved,
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HitPointChange,
    InferredField,
    Observation,
    SpellObserved,
)

MAX_LINK_DELAY = timedelta(minutes=3)

_MAX_CANDIDATES = 20
"""Bounds the search in a log whose events all have the same time."""


class Linker:
    """Links observations, which must be given in order and have a `character_id` for everyone."""

    def __init__(self) -> None:
        self._by_key: dict[str, Observation] = {}
        self._latest_spells: dict[int, SpellObserved] = {}
        self._unanswered_attacks: defaultdict[int, deque[AttackObserved]] = defaultdict(
            lambda: deque(maxlen=_MAX_CANDIDATES)
        )
        self._damage_rolls: deque[DamageRollObserved] = deque(maxlen=_MAX_CANDIDATES)
        self._applied_rolls: set[tuple[int, int]] = set()
        """Pairs of a damage roll's event number and the id of a character who has taken it."""

    def link_observation(self, event: Observation) -> Observation:
        """Return `event` with its `cause`, and with the actor and action that this implies."""
        if event.cause_key:
            if cause := self._by_key.get(event.cause_key):
                event = _attach_cause(event, cause, is_inferred=False)
        else:
            event = self._infer_cause(event)
        self._remember(event)
        return event

    def _infer_cause(self, event: Observation) -> Observation:
        candidates: Sequence[Observation] = ()
        if isinstance(event, HitPointChange):
            candidates = self._list_damage_rolls(event)
        if not candidates and _is_damage(event):
            candidates = self._list_attacks(event)
        if not candidates and isinstance(event, AttackObserved | DamageRollObserved):
            candidates = self._list_spells(event)
        if len(candidates) == 1:
            return _attach_cause(event, candidates[0], is_inferred=True)
        actors = {candidate.actor for candidate in candidates}
        if event.actor is None and len(actors) == 1 and None not in actors:
            return replace(event, actor=actors.pop(), inferred=(*event.inferred, "actor"))
        return event

    def _list_damage_rolls(self, change: HitPointChange) -> list[DamageRollObserved]:
        """Return the rolls that `change` may have come from.

        A roll with an equal total is preferred, and then one that names the target. A halved or
        doubled total counts only if the source names the roll's target or its actor, and does not
        state what was rolled.
        """
        rolls = [roll for roll in self._damage_rolls if self._is_compatible(roll, change)]
        equal_rolls = [roll for roll in rolls if roll.amount == change.expected_roll_total]
        return (
            [roll for roll in equal_rolls if roll.targets]
            or equal_rolls
            or [
                roll
                for roll in rolls
                if (roll.targets or change.actor)
                and change.rolled_amount is None
                and change.amount in (roll.amount // 2, roll.amount * 2)
            ]
        )

    def _is_compatible(self, roll: DamageRollObserved, change: HitPointChange) -> bool:
        """A roll's target may be a stale selection, so an equal total by the same actor wins.

        That excludes a change to the actor, whose own token is often selected by mistake.
        """
        has_other_actor = change.actor not in (None, change.target)
        is_same_total = has_other_actor and roll.amount == change.expected_roll_total
        return (
            change.at - roll.at <= MAX_LINK_DELAY
            and roll.is_healing == isinstance(change, HealingObserved)
            and (roll.n, change.target.character_id) not in self._applied_rolls
            and change.actor in (None, roll.actor)
            and (is_same_total or _may_overlap(roll.targets, change.targets))
            and _may_overlap(roll.damage_types, change.damage_types)
        )

    def _list_attacks(self, damage: Observation) -> list[AttackObserved]:
        """Return the attacks that the actor of `damage` has made since their previous damage."""
        attacks = self._unanswered_attacks[damage.actor.character_id] if damage.actor else ()
        return [
            attack
            for attack in attacks
            if damage.at - attack.at <= MAX_LINK_DELAY
            and not attack.has_failed
            and (attack.action == damage.action or not (attack.action and damage.action))
            and _may_overlap(attack.targets, damage.targets)
        ]

    def _list_spells(self, event: Observation) -> list[SpellObserved]:
        spell = self._latest_spells.get(event.actor.character_id) if event.actor else None
        is_cause = spell and spell.action == event.action and event.at - spell.at <= MAX_LINK_DELAY
        return [spell] if spell and is_cause else []

    def _remember(self, event: Observation) -> None:
        self._by_key[event.key] = event
        if isinstance(event, DamageRollObserved):
            self._damage_rolls.append(event)
        elif isinstance(event, HitPointChange):
            self._applied_rolls.add((event.cause, event.target.character_id))
        if event.actor is None or "actor" in event.inferred:
            return
        if isinstance(event, SpellObserved):
            self._latest_spells[event.actor.character_id] = event
        elif isinstance(event, AttackObserved):
            self._unanswered_attacks[event.actor.character_id].append(event)
        elif _is_damage(event):
            self._unanswered_attacks[event.actor.character_id].clear()


def _attach_cause(event: Observation, cause: Observation, *, is_inferred: bool) -> Observation:
    """Return `event` as an effect of `cause`.

    Damage and healing inherit any missing actor or action from `cause`.
    """
    inferred: list[InferredField] = ["cause"] if is_inferred else []
    event = replace(event, cause=cause.n)
    if isinstance(event, HitPointChange | DamageRollObserved) and isinstance(
        cause, AttackObserved | DamageRollObserved | SpellObserved
    ):
        event = replace(event, action=event.action or cause.action)
        if cause.actor and not event.actor:
            event = replace(event, actor=cause.actor)
            inferred += ["actor"] if is_inferred or "actor" in cause.inferred else []
    return replace(event, inferred=(*event.inferred, *inferred))


def _is_damage(event: Observation) -> bool:
    if isinstance(event, DamageRollObserved):
        return not event.is_healing
    return isinstance(event, DamageObserved)


def _may_overlap[T](left: Sequence[T], right: Sequence[T]) -> bool:
    """Return whether `left` and `right` share an item, or either is empty (meaning unknown)."""
    return not (left and right) or any(item in right for item in left)
