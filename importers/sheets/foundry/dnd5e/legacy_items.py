"""Converting an item from before dnd5e 4 to the activities and uses that later versions store."""

from typing import Any

from rollbook.importers.sheets.foundry.dnd5e.actor import get_system
from rollbook.importers.sheets.json_node import JsonNode

_ATTACK_TYPES = ("mwak", "rwak", "msak", "rsak")
_HEALING_TYPES = ("healing", "temphp")
_CONSUMPTION_TYPES = {"charges": "itemUses", "ammo": "material"}


def list_activities(item: JsonNode) -> list[JsonNode]:
    system = get_system(item)
    if "activities" in system.entries:
        return system.list_children("activities")
    if not system.get_text("activation.type", "actionType"):
        return []
    return [JsonNode(activity) for activity in _convert_to_activities(item)]


def get_uses(owner: JsonNode) -> JsonNode:
    """Return the `uses` of an item's system data or of an activity, with a `recovery` list."""
    uses = owner.get("uses")
    if "spent" in uses.entries:
        return uses
    if (minimum_face := owner.get_integer("recharge.value")) > 1:  # A 1 always recharges.
        recovery = {"period": "recharge", "formula": minimum_face}
        return JsonNode({"max": 1, "value": 1, "recovery": [recovery]})
    if not (period := uses.get_text("per")):
        return JsonNode()
    return JsonNode(uses.value | {"recovery": [{"period": period}]})


def _convert_to_activities(item: JsonNode) -> list[dict[str, Any]]:
    system = get_system(item)
    action_type, ability = system.get_text("actionType"), system.get_text("ability")
    parts = _convert_damage_parts(system)
    effects = [{"_id": effect.get_text("_id")} for effect in item.list_children("effects")]
    activity: dict[str, Any] = {
        "type": "damage" if parts else "utility",
        "ability": ability,
        "activation": system.get("activation").value,
        "consumption": {"targets": _list_consumption_targets(system), "spellSlot": True},
        "damage": {"parts": parts, "onSave": _find_damage_on_save(item)},
        "effects": effects,
    }
    save = _convert_save(item)
    if action_type in _ATTACK_TYPES:
        attack = {
            "ability": ability,
            "bonus": system.get_text("attack.bonus", "attackBonus"),
            "flat": bool(system.get("attack.flat")),
            "type": {
                "value": "melee" if action_type.startswith("m") else "ranged",
                "classification": "weapon" if action_type.endswith("wak") else "spell",
            },
        }
        if not save:
            return [activity | {"type": "attack", "attack": attack}]
        # By convention, the "other formula" of an attack is the damage of its save.
        save_parts = [{"custom": {"enabled": True, "formula": system.get_text("formula")}}]
        save_damage = activity["damage"] | {"parts": save_parts}
        return [
            activity | {"type": "attack", "attack": attack, "effects": []},
            activity | {"type": "save", "save": save, "damage": save_damage, "consumption": {}},
        ]
    if parts and (action_type == "heal" or parts[0]["types"][0] in _HEALING_TYPES):
        return [activity | {"type": "heal", "healing": parts[0]}]
    return [activity | {"type": "save", "save": save} if save else activity]


def _convert_damage_parts(system: JsonNode) -> list[dict[str, Any]]:
    pairs = [pair.value for pair in system.list_children("damage.parts")]
    parts: list[dict[str, Any]] = [
        {"custom": {"enabled": True, "formula": pair[0]}, "types": [pair[-1]]}
        for pair in pairs
        if isinstance(pair, list) and pair and pair[0]
    ]
    mode, formula = system.get_text("scaling.mode"), system.get_text("scaling.formula")
    if parts and mode in ("cantrip", "level"):
        number = int(mode == "cantrip" and not formula)
        parts[0]["scaling"] = {"mode": "whole", "formula": formula, "number": number}
    return parts


def _convert_save(item: JsonNode) -> dict[str, Any]:
    save = get_system(item).get("save")
    if not save.get("ability"):
        return {}
    scaling = save.get_text("scaling")
    calculation = {"flat": "", "spell": "spellcasting"}.get(scaling, scaling)
    dc = {"calculation": calculation, "formula": save.get_text("dc")}
    return {"ability": save.get_text("ability"), "dc": dc}


def _find_damage_on_save(item: JsonNode) -> str:
    """Return `half` or `none`, which only the description states, or "" if it is not in English."""
    description = get_system(item).get_text("description.value").lower()
    if get_system(item).find_integer("level") == 0:
        return "none"
    return "half" if "half" in description else "none" if "saving throw" in description else ""


def _list_consumption_targets(system: JsonNode) -> list[dict[str, Any]]:
    targets: list[dict[str, Any]] = [{"type": "itemUses"}] if get_uses(system).get("max") else []
    consume = system.get("consume")
    if (kind := consume.get_text("type")) and (target := consume.get_text("target")):
        kind = _CONSUMPTION_TYPES.get(kind, kind)
        targets.append({"type": kind, "target": target, "value": consume.get_text("amount")})
    return targets
