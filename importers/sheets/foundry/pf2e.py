"""Reading a pf2e actor. An NPC stores its totals, and a player's character only their parts."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from rollbook.importers.sheets.foundry.formulas import add_formulas, combine_damage
from rollbook.importers.sheets.foundry.pf2e_character import Pf2eCharacter, read_attribute
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import (
    ABILITY_NAMES,
    DAMAGE_TYPES,
    Action,
    DamagePart,
    Resource,
    Save,
    StatBlock,
)

_SAVE_ATTRIBUTES = {"fortitude": "con", "reflex": "dex", "will": "wis"}
_SKILLS_BY_ATTRIBUTE = {
    "str": ("athletics",),
    "dex": ("acrobatics", "stealth", "thievery"),
    "int": ("arcana", "crafting", "occultism", "society"),
    "wis": ("medicine", "nature", "religion", "survival"),
    "cha": ("deception", "diplomacy", "intimidation", "performance"),
}
_DAMAGE_TYPE_NAMES = {"electricity": "lightning", "sonic": "thunder", "mental": "psychic"}
"""The d20 preset's names for the types that Pathfinder names differently."""

type _SpellAttackReader = Callable[[JsonNode], tuple[int, int]]
"""Returns the attack bonus and the DC of a spellcasting entry."""


def read_pf2e_actor(document: JsonNode) -> StatBlock:
    block = StatBlock(document.get_text("name"), document.get_text("type") == "npc")
    with block.report_errors("the rest of the sheet"):
        (_read_npc if block.is_npc else _read_character)(block, document)
        attributes = document.get("system.attributes")
        for immunity in attributes.list_children("immunities"):
            if (damage_type := _rename_type(immunity.get_text("type"))) in DAMAGE_TYPES:
                block.defences.setdefault("immune", []).append(damage_type)
        for group in ("resistances", "weaknesses"):
            if types := [entry.get_text("type") for entry in attributes.list_children(group)]:
                block.report_unmapped(group, ", ".join(types))
    if perception := block.stats.get("perception"):
        block.stats["initiative"] = add_formulas("1d20", perception)
    return block


def _read_npc(block: StatBlock, document: JsonNode) -> None:
    system = document.get("system")
    if adjustment := system.get_text("attributes.adjustment"):
        block.report_unmapped(f"the {adjustment} adjustment")
    _set_hit_points(block, system, system.get_integer("attributes.hp.max"))
    block.stats["ac"] = system.get_integer("attributes.ac.value")
    block.stats |= {key: read_attribute(system.get(f"abilities.{key}")) for key in ABILITY_NAMES}
    block.stats |= {key: system.get_integer(f"saves.{key}.value") for key in _SAVE_ATTRIBUTES}
    block.stats["perception"] = system.get_integer("perception.mod", "attributes.perception.value")
    block.stats |= {
        key: node.get_integer("base") for key, node in system.get("skills").entries.items()
    }
    for item in document.list_children("items"):
        with block.report_errors(name := item.get_text("name")):
            if item.get_text("type") == "melee":
                block.actions.append(_read_npc_strike(block, item))
            elif item.get_text("type") == "lore":
                block.stats[name] = item.get_integer("system.mod.value")
            elif item.get_text("type") == "action":
                block.report_unmapped(name)
    _add_spells(
        block,
        document,
        lambda entry: (entry.get_integer("spelldc.value"), entry.get_integer("spelldc.dc")),
    )


def _read_npc_strike(block: StatBlock, item: JsonNode) -> Action:
    name, parts = item.get_text("name"), []
    for roll in item.list_children("system.damageRolls"):
        if (category := roll.get_text("category")) in ("persistent", "splash"):
            block.report_unmapped(name, f"its {category} damage")
        else:
            parts.append(
                DamagePart(roll.get_text("damage"), _rename_type(roll.get_text("damageType")))
            )
    bonus = item.get_integer("system.bonus.value")
    return Action(name, attack=str(bonus), damage=combine_damage(parts, ()))


def _read_character(block: StatBlock, document: JsonNode) -> None:
    character = Pf2eCharacter(document, block)
    modifiers, armour = character.modifiers, character.find_item("armor")
    if not (character_class := character.find_item("class")):
        raise UnmappedError("the character has no class")
    per_level = character_class.get_integer("hp") + modifiers["con"]
    per_level += character.compute_bonus("hp-per-level")
    maximum = character.find_item("ancestry").get_integer("hp") + character.compute_bonus("hp")
    _set_hit_points(block, character.system, maximum + per_level * character.level)
    dexterity_cap = armour.find_integer("dexCap")
    armour_bonus = armour.get_integer("acBonus") + armour.get_integer("runes.potency")
    block.stats["ac"] = (
        10
        + (modifiers["dex"] if dexterity_cap is None else min(modifiers["dex"], dexterity_cap))
        + character.compute_proficiency(armour.get_text("category") or "unarmored")
        + character.compute_bonus("ac", item_bonus=armour_bonus)
    )
    block.stats |= modifiers

    def compute_total(key: str, attribute: str, group: str, item_bonus: int = 0) -> int:
        bonus = character.compute_bonus(key, group, item_bonus=item_bonus)
        return modifiers[attribute] + character.compute_proficiency(key) + bonus

    resilience = armour.get_integer("runes.resilient")
    for key, attribute in _SAVE_ATTRIBUTES.items():
        block.stats[key] = compute_total(key, attribute, "saving-throw", resilience)
    block.stats["perception"] = compute_total("perception", "wis", "perception")
    is_too_weak = modifiers["str"] < armour.get_integer("strength")
    for attribute, skills in _SKILLS_BY_ATTRIBUTE.items():
        is_hindered = is_too_weak and attribute in ("str", "dex")
        penalty = armour.get_integer("checkPenalty") if is_hindered else 0
        for skill in filter(character.get_rank, skills):
            block.stats[skill] = compute_total(skill, attribute, "skill-check") + penalty
    for item in character.items:
        if item.get_text("type") == "weapon":
            with block.report_errors(item.get_text("name")):
                block.actions.append(_read_weapon(block, character, item))

    def compute_spell_attack(entry: JsonNode) -> tuple[int, int]:
        modifier = modifiers.get(entry.get_text("ability.value"), modifiers["cha"])
        rank = max(1, character.get_rank("spellcasting"), entry.get_integer("proficiency.value"))
        return (bonus := modifier + character.level + 2 * rank), 10 + bonus

    _add_spells(block, document, compute_spell_attack)
    character.report_unevaluated_rules()


def _read_weapon(block: StatBlock, character: Pf2eCharacter, item: JsonNode) -> Action:
    name, weapon = item.get_text("name"), item.get("system")
    traits, is_ranged = weapon.list_strings("traits.value"), bool(weapon.get("range"))
    strength, dexterity = character.modifiers["str"], character.modifiers["dex"]
    modifier = (
        dexterity if is_ranged else max(strength, dexterity) if "finesse" in traits else strength
    )
    keys = (weapon.get_text("category"), f"weapon-base-{weapon.get_text('baseItem')}")
    item_bonus = max(weapon.get_integer("runes.potency"), weapon.get_integer("bonus.value"))
    if not (proficiency := character.compute_proficiency(*keys)):
        block.report_unmapped(name, "no proficiency with it was found")
    bonus = character.compute_bonus("attack", "strike-attack-roll", item_bonus=item_bonus)
    damage_bonus = strength
    if is_ranged and ("splash" in traits or not any(t.startswith("thrown") for t in traits)):
        damage_bonus = min(strength, strength // 2) if "propulsive" in traits else 0
    damage_bonus += character.compute_bonus("damage", "strike-damage")
    dice_count = weapon.get_integer("damage.dice") + weapon.get_integer("runes.striking")
    formula = add_formulas(f"{dice_count}{weapon.get_text('damage.die')}", damage_bonus)
    if any(map(weapon.get, ("runes.property", "splashDamage.value", "damage.persistent"))):
        block.report_unmapped(name, "in part")
    damage = DamagePart(formula, _rename_type(weapon.get_text("damage.damageType")))
    return Action(name, attack=str(modifier + proficiency + bonus), damage=(damage,))


def _add_spells(block: StatBlock, document: JsonNode, read_attack: _SpellAttackReader) -> None:
    items = document.list_children("items")
    entries = {
        item.get_text("_id"): item.get("system")
        for item in items
        if item.get_text("type") == "spellcastingEntry"
    }
    for entry in entries.values():
        _add_slots(block, entry)
    top_rank = max(1, math.ceil(document.get_integer("system.details.level.value") / 2))
    for item in (item for item in items if item.get_text("type") == "spell"):
        with block.report_errors(item.get_text("name")):
            if not (entry := entries.get(item.get_text("system.location.value"), JsonNode())):
                raise UnmappedError
            block.actions.append(_read_spell(block, item, read_attack(entry), top_rank))


def _add_slots(block: StatBlock, entry: JsonNode) -> None:
    for key, slots in entry.get("slots").entries.items():
        if key == "slot0" or (maximum := slots.get_integer("max")) < 1:
            continue
        value = slots.get_integer("value")
        if entry.get_text("prepared.value") == "prepared":
            value = maximum - sum(bool(s.get("expended")) for s in slots.list_children("prepared"))
        total = block.resources.get(key, Resource(0, 0))
        value = max(0, min(value, maximum))
        block.resources[key] = Resource(total.value + value, total.maximum + maximum)


def _read_spell(
    block: StatBlock, item: JsonNode, attack_and_dc: tuple[int, int], top_rank: int
) -> Action:
    """Cantrips and focus spells are heightened to `top_rank`."""
    name, spell = item.get_text("name"), item.get("system")
    traits, base_rank = spell.list_strings("traits.value"), spell.get_integer("level.value")
    is_automatic = "cantrip" in traits or "focus" in traits
    rank = top_rank if is_automatic else spell.get_integer("location.heightenedLevel") or base_rank
    interval = spell.get_integer("heightening.interval")
    step_count = min(10, (rank - base_rank) // interval) if interval > 0 else 0
    parts, increments = [], []
    for key, roll in spell.get("damage").entries.items():
        if roll.get("category") or roll.get("applyMod") or not roll.get("formula"):
            raise UnmappedError
        increment = spell.get_text(f"heightening.damage.{key}")
        damage_type = "" if "healing" in traits else _rename_type(roll.get_text("type"))
        formula = "+".join([roll.get_text("formula"), *[increment] * step_count])
        parts.append(DamagePart(formula, damage_type))
        increments.append(DamagePart(increment, damage_type))
    damage, has_slot = combine_damage(parts, ()), f"slot{rank}" in block.resources
    cost = ((f"slot{rank}", 1),) if has_slot and not is_automatic else ()
    per_slot = combine_damage(increments, ()) if cost and interval == 1 else ()
    action = Action(name, damage=damage, cost=cost, per_slot=per_slot)
    save_key = spell.get_text("defense.save.statistic")
    is_exact = bool(damage) and not spell.get("overlays") and not spell.get("heightening.levels")
    if "healing" in traits and damage:
        action = replace(action, damage=(), healing=damage[0].formula)
    elif "attack" in traits:
        action = replace(action, attack=str(attack_and_dc[0]))
    elif save_key in _SAVE_ATTRIBUTES:
        action = replace(action, damage=(), save=Save(save_key, attack_and_dc[1], damage, True))
        is_exact = is_exact and bool(spell.get("defense.save.basic"))
    elif not (damage or cost):
        raise UnmappedError
    if not is_exact or not (cost or "cantrip" in traits):
        block.report_unmapped(name, "in part" if action.has_effect else "only its cost")
    return action


def _set_hit_points(block: StatBlock, system: JsonNode, maximum: int) -> None:
    if maximum < 1:
        block.report_unmapped("hit points", "the actor has none")
    else:
        value = system.get_integer("attributes.hp.value")
        block.hit_points = Resource(max(0, min(value, maximum)), maximum)


def _rename_type(damage_type: str) -> str:
    return _DAMAGE_TYPE_NAMES.get(damage_type, damage_type)
