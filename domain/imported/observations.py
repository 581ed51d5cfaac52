"""Observations: what another program's log says happened, in a source-independent form.

The readers in `importers` build these events, and the ledger stores them. No rule runs on them, and
they change no sheet. A value that the source does not give is None or empty.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, Self

from msgspec.structs import replace

from rollbook.domain.core.event import Event, GameEvent, Privacy
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.imported.participant import Participant

ObservedOutcome = Literal["", "critical-success", "success", "failure", "critical-failure"]
ObservedStatus = Literal["", "up", "down", "dead"]
InferredField = Literal["cause", "actor", "targets", "outcome", "at", "after"]

Position = tuple[datetime, int]
"""A time in the source, and an `Observation.order` within that time."""

_UNSET_TIME = datetime.fromtimestamp(0, UTC)


class Observation(Event, frozen=True, kw_only=True):
    """The fields of every observation.

    Attributes:
        key: The observation's identity, which is the same in every import of its log.
        at: The time in the source. `order` sorts the observations that have the same time.
        actor: The character who acts.
        targets: The characters who are acted on.
        action: The name of the weapon, spell, ability or skill.
        roll_keys: The `Origin.key` of each roll that decided this observation.
        cause_key: The `key` of the observation that led to this one, if the source states it.
        inferred: The fields whose values were inferred. The source states all the others.
    """

    key: str = ""
    at: datetime = _UNSET_TIME
    order: int = 0
    actor: Participant | None = None
    targets: tuple[Participant, ...] = ()
    action: str = ""
    roll_keys: tuple[str, ...] = ()
    cause_key: str = ""
    inferred: tuple[InferredField, ...] = ()

    @property
    def survives_undo(self) -> bool:
        return True

    @property
    def privacy(self) -> Privacy:
        return "G" if self.blind else "P"

    @property
    def position(self) -> Position:
        return self.at, self.order

    @property
    def participants(self) -> tuple[Participant, ...]:
        return (self.actor, *self.targets) if self.actor else self.targets

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return tuple(
            participant.character_id
            for participant in self.participants
            if participant.character_id
        )

    def has_same_values(self, other: Observation) -> bool:
        """Return whether `other` reports the same numbers and text, whoever may see it."""
        common = {name: getattr(self, name) for name in Observation.__struct_fields__}
        return self == replace(other, **common | {"action": other.action})

    def map_participants(self, convert: Callable[[Participant], Participant]) -> Self:
        """Return a copy in which each participant is replaced by the result of `convert`."""
        actor = self.actor and convert(self.actor)
        return replace(self, actor=actor, targets=tuple(map(convert, self.targets)))


class FightStartObserved(Observation, GameEvent, frozen=True, tag="fight-start-observed"):
    """A fight began, and `targets` took part in it. No played fight has the same `number`."""

    number: int = 0
    title: str = ""

    def apply(self, game: AnyGameState) -> AnyGameState:
        return replace(game, fights=max(game.fights, self.number))


class FightEndObserved(Observation, frozen=True, tag="fight-end-observed"):
    number: int = 0


class InitiativeObserved(Observation, frozen=True, tag="initiative-observed"):
    total: int | None = None


class RoundObserved(Observation, frozen=True, tag="round-observed"):
    number: int


class TurnObserved(Observation, frozen=True, tag="turn-observed"):
    """The turn of `actor` began."""


class AttemptObservation(Observation, frozen=True):
    """An attempt by `actor`, whose `total` had to reach `target_number`."""

    total: int | None = None
    target_number: int | None = None
    outcome: ObservedOutcome = ""

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("failure", "critical-failure")


class AttackObserved(AttemptObservation, frozen=True, tag="attack-observed"):
    """An attack on at most one target. One roll against several targets gives several of these."""


class CheckObserved(AttemptObservation, frozen=True, tag="check-observed"):
    """A saving throw, a death save or another check. `action` is the ability or the skill."""

    kind: Literal["check", "save", "death-save"] = "check"


class DamageRollObserved(Observation, frozen=True, tag="damage-roll-observed"):
    """`actor` rolled `amount` of damage or healing, which may not have been applied to anyone."""

    amount: int
    damage_types: tuple[str, ...] = ()
    is_healing: bool = False


class HitPointObservation(Observation, frozen=True):
    """What the source shows of the hit points of the one character in `targets`.

    `before`, `after` and `maximum` exclude temporary hit points. `status` is set only if the source
    states it. `condition` is the source's own word for the character's health, such as `Bloodied`.
    """

    before: int | None = None
    after: int | None = None
    maximum: int | None = None
    temporary_before: int | None = None
    temporary_after: int | None = None
    status: ObservedStatus = ""
    condition: str = ""

    @property
    def target(self) -> Participant:
        return self.targets[0]

    @property
    def shows_target_down(self) -> bool:
        return self.status in ("down", "dead") or (self.after is not None and self.after <= 0)


class HitPointChange(HitPointObservation, frozen=True, kw_only=True):
    """A change of hit points by `amount`, which is never negative, caused by `actor`.

    `amount` is counted after resistances, and may exceed the hit points that were left.
    `rolled_amount` is the total before resistances and saves, if the source gives it.
    """

    amount: int
    rolled_amount: int | None = None
    damage_types: tuple[str, ...] = ()

    @property
    def expected_roll_total(self) -> int:
        return self.amount if self.rolled_amount is None else self.rolled_amount


class DamageObserved(HitPointChange, frozen=True, tag="damage-observed"):
    pass


class HealingObserved(HitPointChange, frozen=True, tag="healing-observed"):
    pass


class HealthObserved(HitPointObservation, frozen=True, tag="health-observed"):
    """A character's hit points or status, with no amount: a tracker line, a downing or a death."""


class SpellObserved(Observation, frozen=True, tag="spell-observed"):
    """`actor` cast the spell `action`. The `level` of a cantrip is 0.

    If `is_feature`, `action` is instead a creature's special ability, such as a breath weapon.
    """

    level: int | None = None
    is_feature: bool = False


class RestObserved(Observation, frozen=True, tag="rest-observed"):
    kind: Literal["", "short", "long"] = ""


class SceneObserved(Observation, frozen=True, tag="scene-observed"):
    """Play moved to the location `title`."""

    title: str


class PostObserved(Observation, frozen=True, tag="post-observed"):
    """The person `by` wrote `text` as `actor`, or as the narrator if there is no `actor`."""

    text: str
    by: str = ""


COMBAT_TYPES = (InitiativeObserved, TurnObserved, AttackObserved, HitPointChange)
"""The observations whose participants are combatants, if they occur during a fight."""

EVENTS = (
    *(FightStartObserved, FightEndObserved, InitiativeObserved, RoundObserved, TurnObserved),
    *(AttackObserved, CheckObserved, DamageRollObserved, SpellObserved),
    *(DamageObserved, HealingObserved, HealthObserved),
    *(RestObserved, SceneObserved, PostObserved),
)
