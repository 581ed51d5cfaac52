"""Reading one activity of a dnd5e item: its roll to hit, save, damage or healing."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from rollbook.importers.sheets.foundry.dnd5e.actor import (
    Dnd5eActor,
    get_identifier,
    get_system,
    is_magic_available,
)
from rollbook.importers.sheets.foundry.dnd5e.costs import read_costs
from rollbook.importers.sheets.foundry.dnd5e.effects import read_condition
from rollbook.importers.sheets.foundry.formulas import (
    add_formulas,
    combine_damage,
    subtract_formulas,
)
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import (
    ABILITY_NAMES,
    DAMAGE_TYPES,
    Action,
    DamagePart,
    Save,
    StatBlock,
    qualify_damage,
)

_PROPERTY_WORDS = {"mgc": "magical", "sil": "silvered", "ada": "adamantine"}
_CANTRIP_LEVELS = (5, 11, 17)
_THREE_PROJECTILE_SPELLS = ("magic-missile", "scorching-ray")
"""Foundry stores the roll of one projectile. Each slot level above the spell's adds one."""


class ActivityReader:
    """Reads one `activity` of `item`, with the bonuses that Foundry would add to its rolls."""

    def __init__(
        self, block: StatBlock, actor: Dnd5eActor, item: JsonNode, activity: JsonNode
    ) -> None:
        self.block, self.actor, self.item, self.activity = block, actor, item, activity
        self.system = get_system(item)
        self.kind = activity.get_text("type")
        self.is_spell = item.get_text("type") == "spell"
        self.is_weapon = item.get_text("type") == "weapon"
        self.is_natural = self.system.get_text("type.value", "weaponType") == "natural"
        self.has_base_damage = self.is_weapon and all(
            (activity.get("damage.includeBase"), _format_part(self.system.get("damage.base")))
        )
        self.properties = self.system.list_strings("properties")
        self.costs = read_costs(block, actor, item, activity)
        self.spell_level = self.system.get_integer("level") if self.is_spell else 0
        slot_levels = (int(key[4:]) for key in self.costs if re.fullmatch("slot[1-9]", key))
        self.slot_level = next(slot_levels, self.spell_level)

    def iter_actions(self, name: str) -> Iterator[Action]:
        activation = self.activity.get_text("activation.type")
        if self.is_spell and not self.activity.get("activation.override"):
            activation = self.system.get_text("activation.type")
        action = Action(
            name,
            cost=tuple(self.costs.items()),
            condition=read_condition(self.block, self.actor, self.item, self.activity),
            halves_hit=get_identifier(self.item) == "uncanny-dodge",
            is_reaction=activation.startswith("reaction"),
            needs_concentration="concentration" in self.properties
            or bool(self.system.get("components.concentration")),
        )
        parts = self.activity.list_children("damage.parts")
        if self.kind == "heal":
            yield self._add_healing(action)
        elif self.kind == "attack":
            yield from self._iter_attacks(replace(action, attack=self._compute_attack()), parts)
        elif self.kind == "save":
            action = self._add_damage(action, parts)
            yield replace(action, damage=(), save=self._read_save(action.damage))
        else:
            yield self._add_damage(action, parts if self.kind == "damage" else [])

    @cached_property
    def attack_kind(self) -> str:
        """The key of the actor's bonuses, such as `mwak` for a melee weapon attack."""
        is_ranged_weapon = self.system.get_text("type.value", "weaponType").endswith("R")
        reach = self.activity.get_text("attack.type.value") or ("r" if is_ranged_weapon else "m")
        classification = self.activity.get_text("attack.type.classification")
        is_spell = classification == "spell" if classification else self.is_spell
        return f"{reach[0]}{'s' if is_spell else 'w'}ak"

    @cached_property
    def modifier(self) -> int:
        """The value of `@mod`."""
        ability = self.activity.get_text("attack.ability", "save.dc.calculation", "ability")
        if "activities" not in self.system.entries:
            ability = self.system.get_text("ability")
        if ability == "none":
            return 0
        if ability in ABILITY_NAMES:
            return self.actor.get_modifier(ability)
        if self.is_spell or ability == "spellcasting" or self.attack_kind.endswith("sak"):
            return self.actor.get_modifier(self._get_spellcasting_ability())
        if self.kind != "attack" and not self.is_weapon:
            return 0
        abilities = ["dex" if self.attack_kind == "rwak" else "str"]
        if "fin" in self.properties or self.is_natural:
            abilities = ["str", "dex"]
        return max(map(self.actor.get_modifier, abilities))

    @cached_property
    def scaling_increase(self) -> int:
        """The steps by which a cantrip scales with its caster's level, or a spell with its slot."""
        if not self.is_spell or self.spell_level:
            return self.slot_level - self.spell_level
        return sum(self.actor.cantrip_level >= level for level in _CANTRIP_LEVELS)

    @cached_property
    def magical_bonus(self) -> str:
        is_available = self.is_weapon and is_magic_available(self.item)
        return self.system.get_text("magicalBonus") if is_available else ""

    def _get_spellcasting_ability(self) -> str:
        own_ability = self.system.get_text("ability") if self.is_spell else ""
        if own_ability in ABILITY_NAMES:
            return own_ability
        return self.actor.get_spellcasting_ability(self.item)

    def _substitute(self, formula: str, extra_levels: int = 0) -> str:
        increase = self.scaling_increase + extra_levels
        return self.actor.substitute(
            formula,
            mod=self.modifier,
            item_level=self.slot_level + extra_levels,
            scaling=increase + 1,
            scaling_increase=increase,
        )

    def _compute_attack(self) -> str:
        bonus = self._substitute(self.activity.get_text("attack.bonus"))
        if self.activity.get("attack.flat"):
            return add_formulas(bonus)
        return add_formulas(
            self.modifier,
            self.actor.compute_proficiency(self._get_proficiency_multiplier()),
            bonus,
            self._substitute(self.magical_bonus),
            self.actor.compute_sum("rolls.attack.bonus", f"bonuses.{self.attack_kind}.attack"),
        )

    def _get_proficiency_multiplier(self) -> str:
        if (stored := self.system.get("proficient").value) is not None:
            return str(int(stored) if isinstance(stored, bool) else stored)
        weapon_type = self.system.get_text("type.value", "weaponType")
        if not self.is_weapon or self.actor.is_npc or self.is_natural:
            return "1"
        keys = {weapon_type[:3], self.system.get_text("type.baseItem", "baseItem")}
        return str(int(not keys.isdisjoint(self.actor.list_values("traits.weaponProf.value"))))

    def _iter_attacks(self, action: Action, parts: list[JsonNode]) -> Iterator[Action]:
        """Yield the attack, and for a versatile weapon the same attack with two hands."""
        base, versatile = self.system.get("damage.base"), self.system.get("damage.versatile")
        if self.has_base_damage:
            parts = [base, *parts]
        yield (attack := self._add_damage(action, parts))
        if not (self.is_weapon and "ver" in self.properties and parts and versatile):
            return
        fields: dict[str, object]
        if isinstance(versatile.value, str):
            fields = {"custom": {"enabled": True, "formula": versatile.value}}
        else:
            larger_die = {"number": 1, "denomination": base.get_integer("denomination") + 2}
            stored_fields = {key: node.value for key, node in versatile.entries.items() if node}
            fields = {**larger_die, **stored_fields}
        two_handed = JsonNode(fields | {"types": parts[0].list_strings("types")})
        variant = self._add_damage(action, [two_handed, *parts[1:]])
        if variant != attack:
            yield replace(variant, name=f"{action.name} two-handed")

    def _add_damage(self, action: Action, parts: list[JsonNode]) -> Action:
        if not parts:
            return action
        damage = [self._read_part(part) for part in parts]
        if self.kind == "attack":
            bonuses = [
                self.magical_bonus,
                self.actor.get_formula(f"bonuses.{self.attack_kind}.damage"),
            ]
            if self._adds_modifier(parts[0]):
                bonuses.append("@mod")
            damage += [DamagePart(self._substitute(bonus), damage[0].type) for bonus in bonuses]
        per_slot = [self._read_increment(part) for part in parts]
        words = [word for key, word in _PROPERTY_WORDS.items() if key in self.properties]
        if self.is_spell or self.magical_bonus not in ("", "0"):
            words.append("magical")
        if not all(part.type for part in combine_damage(damage, DAMAGE_TYPES)):
            self.block.report_unmapped(self.item.get_text("name"), "its damage has no known type")
        identifier = get_identifier(self.item)
        if identifier in _THREE_PROJECTILE_SPELLS and damage[0].formula[:3] in ("1d4", "2d6"):
            action = replace(action, times=3 + self.scaling_increase, times_per_slot=1)
            damage[0], per_slot = self._read_part(parts[0], -self.scaling_increase), []
        elif identifier == "eldritch-blast":
            action = replace(action, times=1 + self.scaling_increase)
            damage[0] = self._read_part(parts[0], -self.scaling_increase)
        return replace(
            action,
            damage=qualify_damage(combine_damage(damage, DAMAGE_TYPES), words),
            per_slot=qualify_damage(combine_damage(per_slot, DAMAGE_TYPES), words),
        )

    def _adds_modifier(self, part: JsonNode) -> bool:
        """Since version 4, a weapon's base damage implies `@mod`, unless it has no dice."""
        if not self.has_base_damage or (self.is_natural and self.attack_kind.endswith("sak")):
            return False
        formula = _format_part(part)
        return "@mod" not in formula and "d" in add_formulas(self._substitute(formula))

    def _add_healing(self, action: Action) -> Action:
        part = self.activity.get("healing")
        healing = add_formulas(self._read_part(part).formula)
        increment = self._read_increment(part).formula
        return replace(
            action,
            healing="" if healing == "0" else healing,
            is_healing_temporary="temphp" in part.list_strings("types"),
            per_slot=() if increment == "0" else (DamagePart(increment),),
        )

    def _read_part(self, part: JsonNode, extra_levels: int = 0) -> DamagePart:
        """Return `part` as it is rolled with a slot that is `extra_levels` above `slot_level`."""
        types = [name for name in part.list_strings("types") if name in DAMAGE_TYPES]
        if len(types) > 1:
            self.block.report_unmapped(self.item.get_text("name"), f"any type but {types[0]}")
        formula, increase = _format_part(part), self.scaling_increase + extra_levels
        step_count = {"whole": increase, "half": increase // 2}.get(
            part.get_text("scaling.mode"), 0
        )
        die = re.search(r"(?<![a-z])d[0-9]+", formula)
        dice = f"{count}{die[0]}" if die and (count := part.get_integer("scaling.number")) else ""
        formula += f"+{dice}+{part.get_text('scaling.formula')}" * step_count
        return DamagePart(self._substitute(formula, extra_levels), types[0] if types else "")

    def _read_increment(self, part: JsonNode) -> DamagePart:
        """Return what each higher slot level adds to `part`, if each adds the same."""
        if not self.spell_level:
            return DamagePart("0")
        base, higher, highest = (self._read_part(part, extra).formula for extra in range(3))
        if (increment := subtract_formulas(higher, base)) != subtract_formulas(highest, higher):
            self.block.report_unmapped(self.item.get_text("name"), "what a higher slot adds")
            increment = "0"
        return replace(self._read_part(part), formula=increment)

    def _read_save(self, damage: tuple[DamagePart, ...]) -> Save:
        save, name = self.activity.get("save"), self.item.get_text("name")
        key, *other_keys = save.list_strings("ability") or [""]
        if key not in ABILITY_NAMES:
            raise UnmappedError("its save has no ability")
        if other_keys:
            self.block.report_unmapped(name, f"any save but {key}")
        if not (calculation := save.get_text("dc.calculation")):
            dc = self.actor.evaluate(self._substitute(save.get_text("dc.formula")))
        elif calculation in ABILITY_NAMES:
            dc = self.actor.compute_save_dc(calculation)
        else:
            dc = self.actor.compute_save_dc(self._get_spellcasting_ability())
        on_save = self.activity.get_text("damage.onSave")
        if dc < 1 or (damage and on_save == "full"):
            raise UnmappedError("its save has no DC, or no effect on its damage")
        if damage and not on_save:
            self.block.report_unmapped(name, "a save is assumed to halve its damage")
        return Save(key, dc, damage, halves_damage=on_save != "none")


def _format_part(part: JsonNode) -> str:
    """Return the formula of a damage part, before its scaling."""
    if part.get("custom.enabled"):
        return part.get_text("custom.formula")
    count, sides = part.get_integer("number"), part.get_integer("denomination")
    dice = f"{count}d{sides}{''.join(part.list_strings('modifiers'))}" if count and sides else ""
    return "+".join(filter(None, (dice, part.get_text("bonus"))))
