"""A freeform sheet, and the order of turns in a fight."""

# ruff: noqa: RUF012 (msgspec gives each struct an empty dictionary of its own)

import re
from collections.abc import Iterator
from typing import Literal, Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.house_rule import HouseRule
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import Character, ConditionEffect, ConditionSource, GameState, Value
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.values.damage_types import DamagePart
from rollbook.domain.freeform.values.sheet_action import SheetAction

ROLL_KINDS = ("hit", "damage", "save", "check", "attacked")
"""The rolls that a condition can modify. `attacked` is every roll to hit its bearer."""

FOE_NUMBERS = HouseRule(
    "foe-numbers", ("as-defined", "open"), "Whether players see the numbers of the GM's characters"
)
SHEET_CHANGES = HouseRule(
    "sheet-changes", ("at-once", "when-approved"), "When a player's change to their sheet applies"
)

Status = Literal["ok", "down", "stable", "dead"]
Refill = RestKind | Literal["turn", "never"]
InitiativeScore = int | float
"""An initiative score. It is a float only if it has decimals, which break ties."""


class Meter(Value, frozen=True):
    """A meter. `refill` overrides the game's definition of what restores it.

    If `recharge` is not 0, a d6 of at least that number also restores it, once in each turn.
    """

    value: int
    maximum: int = field(name="most")
    refill: Refill | None = None
    recharge: int = 0


class DeathSaves(Value, frozen=True):
    successes: int = 0
    failures: int = 0
    stable: bool = False


class Vitals(Value, frozen=True):
    """Everything on a sheet that damage to one meter can change. `value` is that meter's."""

    value: int
    temporary: int = 0
    death_saves: DeathSaves = DeathSaves()
    dead: bool = False


class Sheet(Character, frozen=True, kw_only=True):
    """A freeform sheet. A key occurs in only one of `meters`, `stats` and `rolls` (notation).

    `resist`, `immune` and `vulnerable` hold patterns of damage types. `temporary` points are lost
    before those of the main meter. `concentration_dcs` maps the event number of each damage that
    awaits a concentration save to the number that the save must reach.
    """

    meters: dict[str, Meter] = {}
    stats: dict[str, int] = {}
    rolls: dict[str, str] = {}
    down: bool = False
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    condition_immunities: tuple[str, ...] = ()
    actions: dict[str, SheetAction] = {}
    temporary: int = 0
    death_saves: DeathSaves = DeathSaves()
    concentration_dcs: dict[int, int] = {}

    @property
    def status(self) -> Status:
        if self.dead:
            return "dead"
        return "stable" if self.death_saves.stable else "down" if self.down else "ok"

    @property
    def is_downed_npc(self) -> bool:
        """Whether this is an NPC who is down, and so is skipped when a group is hurt or rested."""
        return self.npc and self.down

    @property
    def numeric_values(self) -> dict[str, int]:
        """The value of each `@key`: a stat as conditions modify it, or a meter's current value."""
        values = {key: meter.value for key, meter in self.meters.items()} | self.stats
        for _, key, text in self.iter_modifiers() if self.condition_sources else ():
            if self.is_stat_modifier(key, text):
                values[key] += int(text)
        return values

    def has_key(self, key: str) -> bool:
        return key in self.stats or key in self.rolls or key in self.meters

    def is_immune_to(self, condition: str) -> bool:
        return names.make_key(condition) in self.condition_immunities

    def iter_effects(self) -> Iterator[tuple[str, ConditionEffect]]:
        for source in self.condition_sources:
            if source.effect:
                yield source.condition, source.effect

    def iter_modifiers(self) -> Iterator[tuple[str, str, str]]:
        """Yield each `(condition, key, text)`. Two sources of one condition do not add up."""
        latest_texts = {
            (condition, key): text
            for condition, effect in self.iter_effects()
            for key, text in effect.modifiers
        }
        return ((condition, key, text) for (condition, key), text in latest_texts.items())

    def is_stat_modifier(self, key: str, text: str) -> bool:
        """Return whether a modifier changes a stat itself, and not only the rolls of it."""
        return (
            key in self.stats and key not in ROLL_KINDS and bool(re.fullmatch("[-+][0-9]+", text))
        )

    def get_vitals(self, key: str) -> Vitals:
        return Vitals(self.meters[key].value, self.temporary, self.death_saves, self.dead)

    def with_value(self, key: str, value: int) -> Self:
        """Return a copy whose meter `key` is at `value`."""
        return replace(self, meters={**self.meters, key: replace(self.meters[key], value=value)})

    def check_can_act(self) -> None:
        if self.dead:
            raise Refused(f"{self.name} is dead, and cannot act.")
        if self.down:
            raise Refused(
                f"{self.name} is down, and cannot act.",
                Hint(
                    t"{CommandLine('heal')} brings them back up.", form="They must be healed first."
                ),
            )


class Strike(Value, frozen=True):
    """How the command at event `command` came to deal damage.

    `total` reached `goal`. The goal is None if no change to either could make the attack miss.
    `condition` is the name of the condition that the hit gave.
    """

    command: int
    total: int = 0
    goal: int | None = None
    critical: bool = False
    condition: str = ""

    @property
    def is_miss(self) -> bool:
        return self.goal is not None and self.total < self.goal

    def add(self, to_total: int, to_goal: int) -> Self:
        if self.goal is None:
            return self
        return replace(self, total=self.total + to_total, goal=self.goal + to_goal)


class TakenHit(Value, frozen=True):
    """The damage at event `n`. It has no `parts` once a reaction has made the attack miss."""

    n: int
    strike: Strike
    parts: tuple[DamagePart, ...]
    answered: bool = False


class LatestAttack(Value, frozen=True):
    """What one command of the character `by` did to a target, which a reaction can still change.

    `before` is None unless something hit. `lost_sources` are the conditions, with their bearers'
    ids, that ended with the target's concentration because the target went down.
    """

    command: int
    by: int
    meter: str = ""
    before: Vitals | None = None
    hits: tuple[TakenHit, ...] = ()
    lost_sources: tuple[tuple[int, ConditionSource], ...] = ()


class TurnSlot(Value, frozen=True):
    """One character's entry in the turn order.

    `roll` is the number of the event that gave `score` by `formula`. `ended` is the number of the
    event at which the character's last turn ended.
    """

    character_id: int = field(name="who")
    score: InitiativeScore
    roll: int = 0
    formula: str = ""
    ended: int = 0


class Turns(Value, frozen=True):
    """The turn order and its progress. `round` is 0 until round 1 begins.

    The turn of the character `current` began at event `since`. `acted` holds the ids of those whose
    turn in this round is over, even if they have since left the fight. `death_savers` have rolled
    a death save in this turn, and `recharge_keys` are the meters rolled for in it.
    """

    order: tuple[TurnSlot, ...] = ()
    round: int = 0
    current: int | None = None
    since: int = 0
    acted: tuple[int, ...] = ()
    death_savers: tuple[int, ...] = ()
    recharge_keys: tuple[str, ...] = ()

    def find_index(self, character_id: int | None) -> int | None:
        return next(
            (index for index, slot in enumerate(self.order) if slot.character_id == character_id),
            None,
        )

    def list_other_slots(self, character_id: int) -> tuple[TurnSlot, ...]:
        return tuple(slot for slot in self.order if slot.character_id != character_id)

    def end_current_turn(self) -> Self:
        """Return the state between two turns, with `current` added to `acted`."""
        if self.current is None:
            return self
        return replace(self, current=None, acted=(*self.acted, self.current))


class Proposal(Value, frozen=True):
    """The traits that await the GM's approval, as of event `n`."""

    n: int
    traits: tuple[tuple[str, str], ...]


class FreeformState(GameState[Sheet], frozen=True, kw_only=True):
    """`reacted_ids` have used a reaction since their last turn began.

    `is_player_view` is set only on a copy for display, and never in a stored state.
    """

    definition: Definition = Definition()
    turns: Turns = Turns()
    templates: dict[str, dict[str, str]] = {}
    latest_attacks: dict[int, LatestAttack] = {}
    reacted_ids: tuple[int, ...] = ()
    proposals: dict[int, Proposal] = {}
    is_player_view: bool = False

    @property
    def conceals_numbers(self) -> bool:
        return self.definition.conceals_foes and FOE_NUMBERS.get_value(self) != "open"

    def get_player_view(self) -> Self:
        if self.conceals_numbers == self.is_player_view:
            return self
        return replace(self, is_player_view=self.conceals_numbers)

    def is_concealed(self, character_id: int | None) -> bool:
        sheet = self.is_player_view and self.characters.get(character_id or 0)
        return bool(sheet and sheet.npc)

    def continue_attack(self, target_id: int, command_n: int, attacker_id: int) -> LatestAttack:
        """Return the latest attack on `target_id` if it has this source, or else a new one."""
        attack = self.latest_attacks.get(target_id)
        if attack and (attack.command, attack.by) == (command_n, attacker_id):
            return attack
        return LatestAttack(command_n, attacker_id)

    def with_latest_attack(self, target_id: int, attack: LatestAttack | None) -> Self:
        attacks = {key: other for key, other in self.latest_attacks.items() if key != target_id}
        return replace(self, latest_attacks=attacks | ({target_id: attack} if attack else {}))

    def with_reaction_used(self, character_id: int, *, is_used: bool = True) -> Self:
        """Return a copy with the character's reaction marked. Only a fight with turns counts it."""
        if is_used == (character_id in self.reacted_ids) or not self.turns.round:
            return self
        return replace(self, reacted_ids=tuple(sorted({*self.reacted_ids} ^ {character_id})))

    def compute_meter_value(self, sheet: Sheet, key: str, damage: int) -> int:
        """Return the value of the meter `key` after `damage`, between 0 and its maximum."""
        meter = sheet.meters[key]
        change = damage if self.definition.get_meter_kind(key).rising else -damage
        return max(0, min(meter.maximum, meter.value + change))

    def with_turns(self, **changes: object) -> Self:
        return replace(self, turns=replace(self.turns, **changes))

    def is_meter_exhausted(self, key: str, meter: Meter) -> bool:
        return (
            meter.value >= meter.maximum
            if self.definition.get_meter_kind(key).rising
            else meter.value <= 0
        )

    def should_be_down(self, sheet: Sheet) -> bool:
        """Return whether `sheet` has an exhausted meter of a kind that puts a character down."""
        vital_keys = (key for key in sheet.meters if self.definition.get_meter_kind(key).downs)
        return any(self.is_meter_exhausted(key, sheet.meters[key]) for key in vital_keys)

    def find_main_meter(self, sheet: Sheet) -> str | None:
        """Return the key of the default meter for damage, or None.

        This is the first defined meter that `sheet` has, or else the sheet's only meter.
        """
        keys = [kind.key for kind in self.definition.meters if kind.key in sheet.meters]
        return keys[0] if keys else next(iter(sheet.meters)) if len(sheet.meters) == 1 else None

    def list_awaiting_initiative(self) -> list[int]:
        """Return the ids of the living combatants who are not in the turn order."""
        ordered_ids = {slot.character_id for slot in self.turns.order}
        sides = self.fight.sides if self.fight else {}
        return [
            character_id
            for character_id in sides
            if character_id not in ordered_ids and not self.characters[character_id].dead
        ]
