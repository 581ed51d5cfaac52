"""What the readers of other programs' creatures produce, before it becomes a sheet's keys."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct, field

from rollbook.importers.sheets.json_node import UnmappedError

ABILITY_NAMES = {
    "str": "strength",
    "dex": "dexterity",
    "con": "constitution",
    "int": "intelligence",
    "wis": "wisdom",
    "cha": "charisma",
}
DAMAGE_TYPES = (
    *("acid", "bludgeoning", "cold", "fire", "force", "lightning", "necrotic", "piercing"),
    *("poison", "psychic", "radiant", "slashing", "thunder"),
)
PHYSICAL_TYPES = ("bludgeoning", "piercing", "slashing")

type Refill = Literal["turn", "short", "night", "never"]
type Defence = Literal["resist", "immune", "vulnerable"]


class DamagePart(Struct, frozen=True):
    """Notation such as `2d6+3`, with its damage type if it has one."""

    formula: str
    type: str = ""


class Condition(Struct, frozen=True):
    """`until` is such as `start:self` or `end:target`. `modifiers` has notation for each key."""

    name: str
    until: str = ""
    rounds: int = 0
    resist: tuple[str, ...] = ()
    modifiers: tuple[tuple[str, str], ...] = ()


class Save(Struct, frozen=True):
    """A saving throw. `damage` is what a failure deals, apart from any attack's own damage."""

    key: str
    dc: int
    damage: tuple[DamagePart, ...] = ()
    halves_damage: bool = False


class Action(Struct, frozen=True):
    """`attack` is the notation added to the d20. `per_slot` is added for each higher slot level.

    With a `save`, the `condition` applies only to a target who fails it.
    """

    name: str
    attack: str = ""
    damage: tuple[DamagePart, ...] = ()
    save: Save | None = None
    healing: str = ""
    is_healing_temporary: bool = False
    per_slot: tuple[DamagePart, ...] = ()
    condition: Condition | None = None
    times: int = 1
    times_per_slot: int = 0
    cost: tuple[tuple[str, int], ...] = ()
    needs_concentration: bool = False
    is_reaction: bool = False
    halves_hit: bool = False
    sequence: tuple[str, ...] = ()
    """The names of the other actions that a multiattack takes, with repetitions."""

    @property
    def has_effect(self) -> bool:
        """Whether using the action does more than spend its cost."""
        rolls = (self.attack, self.damage, self.save, self.healing)
        return any(rolls) or bool(self.condition) or self.halves_hit


class Resource(Struct, frozen=True):
    """`recharge` is the lowest face of a d6 that refills it, or 0."""

    value: int
    maximum: int
    refill: Refill = "night"
    recharge: int = 0


class StatBlock(Struct):
    """A creature. `stats` has numbers or notation, and `unmapped` names what was left out."""

    name: str
    is_npc: bool = True
    hit_points: Resource | None = None
    stats: dict[str, int | str] = field(default_factory=dict)
    defences: dict[Defence, list[str]] = field(default_factory=dict)
    condition_immunities: list[str] = field(default_factory=list)
    resources: dict[str, Resource] = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)
    unmapped: list[str] = field(default_factory=list)

    def report_unmapped(self, subject: str, reason: str = "") -> None:
        self.unmapped.append(f"{subject} ({reason})" if reason else subject)

    @contextmanager
    def report_errors(self, subject: str) -> Iterator[None]:
        """Report `subject` as unmapped if the block raises `UnmappedError`, and continue."""
        try:
            yield
        except UnmappedError as error:
            self.report_unmapped(subject, str(error))


def qualify_damage(parts: Iterable[DamagePart], words: Iterable[str]) -> tuple[DamagePart, ...]:
    """Add `words` such as `magical` to the physical parts, whose resistances they may overcome."""
    prefix = "".join(f"{word} " for word in dict.fromkeys(words))
    return tuple(
        DamagePart(part.formula, prefix + part.type) if part.type in PHYSICAL_TYPES else part
        for part in parts
    )


def compute_ability_modifier(score: int) -> int:
    return (score - 10) // 2
