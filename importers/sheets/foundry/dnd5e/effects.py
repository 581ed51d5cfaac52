"""The condition that a dnd5e activity applies, from its item's active effects."""

from rollbook.importers.sheets.foundry.dnd5e.actor import (
    Dnd5eActor,
    get_identifier,
    get_system,
    is_temporary,
    iter_changes,
)
from rollbook.importers.sheets.foundry.formulas import add_formulas
from rollbook.importers.sheets.json_node import JsonNode
from rollbook.importers.sheets.stat_block import DAMAGE_TYPES, PHYSICAL_TYPES, Condition, StatBlock

_MODIFIER_KEYS = {
    "attributes.ac.bonus": "ac",
    "bonuses.abilities.save": "save",
    "bonuses.abilities.check": "check",
    "bonuses.All-Attacks": "hit",
    "rolls.attack.bonus": "hit",
    **{f"bonuses.{kind}.attack": "hit" for kind in ("mwak", "rwak", "msak", "rsak")},
    **{f"bonuses.{kind}.damage": "damage" for kind in ("mwak", "rwak", "msak", "rsak")},
}
_ATTACK_KIND_COUNT = 4
_ROUNDS_PER_UNIT = {"round": 1, "minute": 10, "hour": 600}


def read_condition(
    block: StatBlock, actor: Dnd5eActor, item: JsonNode, activity: JsonNode
) -> Condition | None:
    return _read_stored_condition(block, actor, item, activity) or _find_standard_condition(
        actor, item
    )


def _find_standard_condition(actor: Dnd5eActor, item: JsonNode) -> Condition | None:
    """Return the rules' condition for a feature whose effect many worlds leave to a module."""
    match item.get_text("type"), get_identifier(item):
        case "feat", "rage" if level := actor.find_class_level("barbarian"):
            bonus = 2 + (level >= 9) + (level >= 16)
            modifiers = (("damage", str(bonus)),)
            return Condition("raging", rounds=10, resist=PHYSICAL_TYPES, modifiers=modifiers)
        case "spell", "shield":
            return Condition("shield", until="start:self", modifiers=(("ac", "5"),))
        case "spell", "bless":
            return Condition("blessed", rounds=10, modifiers=(("hit", "1d4"), ("save", "1d4")))
    return None


def _read_stored_condition(
    block: StatBlock, actor: Dnd5eActor, item: JsonNode, activity: JsonNode
) -> Condition | None:
    name, system = item.get_text("name"), get_system(item)
    effect_ids = [entry.get_text("_id") for entry in activity.list_children("effects")]
    effects = [
        effect
        for effect in item.list_children("effects")
        if effect.get_text("_id") in effect_ids
        if is_temporary(effect) or effect.get("disabled") or not effect.get("transfer")
    ]
    if len(effects) != 1:
        if effects:
            block.report_unmapped(name, "its choice of effects")
        return None
    resist, modifiers, partial_counts = [], {}, dict[str, int]()
    for change in iter_changes(effects[0]):
        if change.path == "traits.dr.value" and change.value in DAMAGE_TYPES:
            resist.append(change.value)
        elif (key := _MODIFIER_KEYS.get(change.path)) and change.mode in ("add", "custom"):
            modifiers[key] = add_formulas(actor.substitute(change.value))
            if "ak." in change.path:
                partial_counts[key] = partial_counts.get(key, 0) + 1
        else:
            block.report_unmapped(name, "in part")
    if any(count < _ATTACK_KIND_COUNT for count in partial_counts.values()):
        block.report_unmapped(name, "its bonus applies to every kind of attack")
    statuses = effects[0].list_strings("statuses", "flags.core.statusId")
    is_marker = item.get_text("type") == "spell" and not _find_standard_condition(actor, item)
    if not (resist or modifiers or statuses or is_marker):
        return None
    owner = activity if activity.get("duration.value") else system
    length = owner.get_text("duration.value")
    rounds_per_unit = _ROUNDS_PER_UNIT.get(owner.get_text("duration.units"), 0)
    rounds = int(length) * rounds_per_unit if length.isdecimal() else 0
    return Condition(
        next(iter(statuses), name),
        until="start:self" if rounds == 1 else "",
        rounds=0 if rounds == 1 else rounds,
        resist=tuple(resist),
        modifiers=tuple(modifiers.items()),
    )
