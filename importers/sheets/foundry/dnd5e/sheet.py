"""Reading a dnd5e actor's hit points, hit dice, AC, modifiers, defences and spell slots."""

import math
import re

from rollbook.domain.core import limits, names
from rollbook.importers.sheets.foundry.dnd5e.actions import add_item_actions
from rollbook.importers.sheets.foundry.dnd5e.actor import (
    Dnd5eActor,
    get_effect_name,
    get_system,
    is_magic_available,
    is_temporary,
)
from rollbook.importers.sheets.foundry.formulas import add_formulas
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import (
    ABILITY_NAMES,
    DAMAGE_TYPES,
    PHYSICAL_TYPES,
    Action,
    Defence,
    Resource,
    StatBlock,
)

_SKILL_NAMES = {
    "acr": "acrobatics", "ani": "animal-handling", "arc": "arcana", "ath": "athletics",
    "dec": "deception", "his": "history", "ins": "insight", "itm": "intimidation",
    "inv": "investigation", "med": "medicine", "nat": "nature", "prc": "perception",
    "prf": "performance", "per": "persuasion", "rel": "religion", "slt": "sleight-of-hand",
    "ste": "stealth", "sur": "survival",
}  # fmt: skip
_UNARMOURED_CLASSES = {
    "unarmored": (10, "dex"),
    "mage": (13, "dex"),
    "draconic": (13, "dex"),
    "unarmoredMonk": (10, "dex", "wis"),
    "unarmoredBarb": (10, "dex", "con"),
    "unarmoredBard": (10, "dex", "cha"),
}
_DEFENCE_TRAITS: dict[Defence, str] = {"resist": "dr", "immune": "di", "vulnerable": "dv"}
_BYPASS_WORDS = {"mgc": "nonmagical", "sil": "nonsilvered", "ada": "nonadamantine"}
_SLOT_CASTER_LEVELS = (
    *((1, 1, 2, 3), (3, 3, 4), (5, 5, 6), (7, 8, 9), (9, 10, 18)),
    *((11, 19), (13, 20), (15,), (17,)),
)
"""For each spell level, the caster level at which each of its slots is gained."""

_PACT_SLOT_LEVELS = (1, 2, 11, 17)
_CASTER_LEVEL_DIVISORS = {"full": 1, "half": 2, "artificer": 2, "third": 3}
_IRRELEVANT_PATH = re.compile(
    r"ATL\.|macro\.|flags\.tidy|attributes\.(movement|senses|encumbrance|attunement)|"
    r"traits\.(languages|size|armorProf)|tools\.|bonuses\.[mr][sw]ak\.|bonuses\.spell\."
)


def read_dnd5e_actor(document: JsonNode) -> StatBlock:
    actor = Dnd5eActor(document)
    block = StatBlock(document.get_text("name"), actor.is_npc)
    with block.report_errors("hit points"):
        block.hit_points = _read_hit_points(actor)
    with block.report_errors("AC"):
        block.stats["ac"] = _compute_armour_class(actor)
    with block.report_errors("abilities, saves and skills"):
        _add_modifiers(block, actor)
    with block.report_errors("resistances"):
        _add_defences(block, actor)
    with block.report_errors("spell slots"):
        _add_spell_slots(block, actor)
    add_item_actions(block, actor)
    with block.report_errors("hit dice"):
        _add_hit_dice(block, actor)
    with block.report_errors("effects"):
        _report_unapplied_effects(block, actor)
    return block


def _read_hit_points(actor: Dnd5eActor) -> Resource:
    stored_maximum = actor.system.find_integer("attributes.hp.max")
    base = _sum_class_hit_points(actor) if stored_maximum is None else stored_maximum
    if (maximum := actor.compute_integer("attributes.hp.max", base)) < 1:
        raise UnmappedError("the actor has none")
    value = actor.system.find_integer("attributes.hp.value")
    return Resource(maximum if value is None else max(0, min(value, maximum)), maximum)


def _sum_class_hit_points(actor: Dnd5eActor) -> int:
    total = actor.compute_integer("attributes.hp.bonuses.overall")
    total += actor.level * actor.compute_integer("attributes.hp.bonuses.level")
    for item in actor.classes:
        system = get_system(item)
        sides = _read_hit_die_sides(actor, item)
        advancements = system.list_children("advancement")
        tables = (entry for entry in advancements if entry.get_text("type") == "HitPoints")
        rolls = next(tables, JsonNode()).get("value")
        for level in map(str, range(1, system.get_integer("levels") + 1)):
            if not rolls.get(level):
                raise UnmappedError(f"{item.get_text('name')} has none for level {level}")
            named_rolls = {"max": sides, "avg": sides // 2 + 1}
            roll = named_rolls.get(rolls.get_text(level)) or rolls.get_integer(level)
            total += max(1, roll + actor.get_modifier("con"))
    return total


def _read_hit_die_sides(actor: Dnd5eActor, class_item: JsonNode) -> int:
    die = get_system(class_item).get_text("hd.denomination", "hitDice")
    return actor.evaluate(die.removeprefix("d"))


def _add_hit_dice(block: StatBlock, actor: Dnd5eActor) -> None:
    """Add a resource for each class's hit dice, and an action that spends one to heal."""
    for item in actor.classes:
        system, sides = get_system(item), _read_hit_die_sides(actor, item)
        if not (sides and (count := system.get_integer("levels"))):
            continue
        prefix = f"{item.get_text('name')} " if len(actor.classes) > 1 else ""
        remaining = max(0, count - system.get_integer("hd.spent", "hitDiceUsed"))
        block.resources[name := f"{prefix}hit dice"] = Resource(remaining, count)
        healing = add_formulas(f"1d{sides}", actor.get_modifier("con"))
        block.actions.append(Action(f"{prefix}hit die", healing=healing, cost=((name, 1),)))


def _compute_armour_class(actor: Dnd5eActor) -> int:
    stored = actor.system.get("attributes.ac")
    method = actor.get_formula("attributes.ac.calc").rpartition("+")[2]
    methods = actor.list_values("attributes.ac.calcs")
    if method == "flat":
        return actor.compute_integer("attributes.ac.flat")
    if override := actor.compute_integer("attributes.ac.override"):
        return override
    if not (method or methods) and stored.get("value"):  # Before version 1.4, it was typed in.
        return stored.get_integer("value")
    armour = _find_equipped(actor, "light", "medium", "heavy")
    shield = _find_equipped(actor, "shield")
    valid_methods = [
        name
        for name in methods
        if not (armour and name in _UNARMOURED_CLASSES) and not (shield and name == "unarmoredMonk")
    ]
    valid_methods += [method] if method else []
    formulas = [
        entry.get_text("formula")
        for entry in stored.list_children("formulas")
        if entry.get("armored").value in (None, bool(armour))
        if entry.get("shielded").value in (None, bool(shield))
    ]
    base = max(
        *(_compute_base_armour_class(actor, name, armour) for name in valid_methods or ["default"]),
        *map(actor.evaluate, formulas),
        0,
    )
    total = (
        base + _compute_armour_value(actor, shield) + actor.compute_integer("attributes.ac.bonus")
    )
    total = max(total, actor.compute_integer("attributes.ac.min"))
    return actor.compute_integer("attributes.ac.value", total)


def _compute_base_armour_class(actor: Dnd5eActor, method: str, armour: JsonNode) -> int:
    if method in _UNARMOURED_CLASSES:
        base, *abilities = _UNARMOURED_CLASSES[method]
        return int(base) + sum(actor.get_modifier(str(ability)) for ability in abilities)
    if method == "natural":
        return actor.compute_integer("attributes.ac.flat")
    value = _compute_armour_value(actor, armour) if armour else 10
    dexterity = actor.get_modifier("dex")
    if _get_armour_type(armour) == "heavy":
        dexterity = 0
    elif (limit := get_system(armour).find_integer("armor.dex")) is not None:
        dexterity = min(dexterity, limit)
    if method == "custom":
        formula = actor.get_formula("attributes.ac.formula")
        return actor.evaluate(formula, attributes_ac_armor=value, attributes_ac_dex=dexterity)
    if method not in ("default", "armored"):
        raise UnmappedError(f"the calculation {limits.quote_input(method)} is not known")
    return value + dexterity


def _find_equipped(actor: Dnd5eActor, *armour_types: str) -> JsonNode:
    matches = (
        item
        for item in actor.items
        if item.get_text("type") == "equipment" and get_system(item).get("equipped")
        if _get_armour_type(item) in armour_types
    )
    return next(matches, JsonNode())


def _get_armour_type(item: JsonNode) -> str:
    return get_system(item).get_text("type.value", "armor.type")


def _compute_armour_value(actor: Dnd5eActor, item: JsonNode) -> int:
    armour = get_system(item).get("armor")
    magical_bonus = armour.get_text("magicalBonus") if is_magic_available(item) else ""
    return armour.get_integer("value") + actor.evaluate(magical_bonus)


def _add_modifiers(block: StatBlock, actor: Dnd5eActor) -> None:
    """Add the abilities, and each save and skill whose bonus differs from its ability's."""
    modifiers = {ability: actor.get_modifier(ability) for ability in ABILITY_NAMES}
    block.stats |= modifiers
    untrained_multiplier = "0.5" if actor.has_flag("jackOfAllTrades") else "0"

    def add_bonus(key: str, ability: str, multiplier: str, *bonuses: int | str) -> None:
        modifier = actor.get_modifier(ability)
        total = add_formulas(modifier, actor.compute_proficiency(multiplier), *bonuses)
        if "d" in total:
            block.report_unmapped(key, "the dice in its bonus")
        if (constant := int(re.sub(r"[-+]?[0-9]*d[^-+]*", "", total) or 0)) != modifier:
            block.stats[key] = constant

    for ability in ABILITY_NAMES:
        multiplier = actor.get_formula(f"abilities.{ability}.proficient")
        bonus = actor.compute_sum(f"abilities.{ability}.bonuses.save", "bonuses.abilities.save")
        add_bonus(f"{ability}-save", ability, multiplier, bonus)
    for key, skill in actor.system.get("skills").entries.items():
        if (ability := skill.get_text("ability")) not in ABILITY_NAMES:
            continue
        multiplier = actor.get_formula(f"skills.{key}.value")
        bonus = actor.compute_sum(
            *(f"skills.{key}.bonuses.check", f"abilities.{ability}.bonuses.check"),
            *("bonuses.abilities.skill", "bonuses.abilities.check"),
        )
        multiplier = untrained_multiplier if multiplier in ("", "0") else multiplier
        add_bonus(_SKILL_NAMES.get(key, key), ability, multiplier, bonus)
    ability = actor.system.get_text("attributes.init.ability") or "dex"
    bonus = actor.compute_sum(
        "attributes.init.bonus", f"abilities.{ability}.bonuses.check", "bonuses.abilities.check"
    )
    if actor.has_flag("initiativeAlert") or untrained_multiplier != "0":
        block.report_unmapped("initiative", "Alert or Jack of All Trades, which vary by edition")
    total = add_formulas(modifiers.get(ability, 0), bonus)
    if total != str(modifiers["dex"]):
        block.stats["initiative"] = add_formulas("1d20", total)


def _add_defences(block: StatBlock, actor: Dnd5eActor) -> None:
    block.condition_immunities = list(actor.list_values("traits.ci.value"))
    for defence, trait in _DEFENCE_TRAITS.items():
        bypasses = actor.list_values(f"traits.{trait}.bypasses")
        qualifiers = [_BYPASS_WORDS[bypass] for bypass in bypasses if bypass in _BYPASS_WORDS]
        patterns = block.defences.setdefault(defence, [])
        for damage_type in map(names.make_key, actor.list_values(f"traits.{trait}.value")):
            if damage_type == "physical":
                patterns += [f"nonmagical-{physical_type}" for physical_type in PHYSICAL_TYPES]
            elif damage_type in PHYSICAL_TYPES:
                patterns.append("-".join((*qualifiers, damage_type)))
            elif damage_type in (*DAMAGE_TYPES, "all"):
                patterns.append(damage_type)
            else:
                block.report_unmapped(defence, damage_type)
        if custom_text := actor.system.get_text(f"traits.{trait}.custom"):
            block.report_unmapped(defence, custom_text)


def _add_spell_slots(block: StatBlock, actor: Dnd5eActor) -> None:
    """Pact slots become ordinary slots of their level, which a short rest refills."""
    caster_level, warlock_level = _compute_caster_levels(actor)
    for level, thresholds in enumerate(_SLOT_CASTER_LEVELS, 1):
        slot_count = sum(caster_level >= threshold for threshold in thresholds)
        if slots := _read_slots(actor, f"spell{level}", slot_count):
            block.resources[f"slot{level}"] = slots
    pact_count = sum(warlock_level >= threshold for threshold in _PACT_SLOT_LEVELS)
    if pact := _read_slots(actor, "pact", pact_count):
        key = f"slot{min(5, math.ceil(max(1, warlock_level) / 2))}"
        if slots := block.resources.get(key):
            block.resources[key] = Resource(slots.value + pact.value, slots.maximum + pact.maximum)
            block.report_unmapped("pact slots", f"they are added to {key}, which a night refills")
        else:
            block.resources[key] = Resource(pact.value, pact.maximum, "short")


def _compute_caster_levels(actor: Dnd5eActor) -> tuple[int, int]:
    """Return the level in the table of spell slots, and the level in that of pact slots."""
    progressions = [
        (progression, get_system(item).get_integer("levels"))
        for item in actor.classes
        if (progression := actor.get_spell_progression(item))
    ]
    casters = [entry for entry in progressions if entry[0] in _CASTER_LEVEL_DIVISORS]
    caster_level = 0
    for progression, level in casters:
        divisor = _CASTER_LEVEL_DIVISORS[progression]
        rounds_up = progression == "artificer" or (len(casters) == 1 and level >= divisor)
        caster_level += math.ceil(level / divisor) if rounds_up else level // divisor
    warlock_level = sum(level for progression, level in progressions if progression == "pact")
    return caster_level if progressions else actor.npc_caster_level, warlock_level


def _read_slots(actor: Dnd5eActor, key: str, derived_count: int) -> Resource | None:
    override = actor.system.find_integer(f"spells.{key}.override")
    maximum = derived_count if override is None else override
    value = actor.system.get_integer(f"spells.{key}.value")
    # With no slot in its table, Foundry still lets an actor spend what is stored.
    maximum = maximum or (value if override is None else 0)
    return Resource(max(0, min(value, maximum)), maximum) if maximum > 0 else None


def _report_unapplied_effects(block: StatBlock, actor: Dnd5eActor) -> None:
    for effect in filter(is_temporary, actor.active_effects):
        block.report_unmapped(get_effect_name(effect), "a temporary effect")
    for path, changes in actor.changes.items():
        if path not in actor.read_paths and not _IRRELEVANT_PATH.match(path):
            for change in changes:
                block.report_unmapped(change.source)
