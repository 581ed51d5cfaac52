"""What a dnd5e activity spends: a spell slot, limited uses, or one of the actor's resources."""

from msgspec.structs import replace

from rollbook.importers.sheets.foundry.dnd5e.actor import Dnd5eActor, get_identifier, get_system
from rollbook.importers.sheets.foundry.dnd5e.legacy_items import get_uses
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import Refill, Resource, StatBlock

_REFILLS: dict[str, Refill] = {
    **dict.fromkeys(("turn", "turnStart", "turnEnd", "round"), "turn"),
    "sr": "short",
    **dict.fromkeys(("lr", "day", "dawn", "dusk"), "night"),
}
_RECHARGE_FACES = ("2", "3", "4", "5", "6")
_LEGENDARY_RESOURCES: dict[str, tuple[str, Refill]] = {
    "legact": ("legendary actions", "turn"),
    "legres": ("legendary resistances", "night"),
}


def get_casting_method(spell: JsonNode) -> str:
    return get_system(spell).get_text("method", "preparation.mode")


def read_costs(
    block: StatBlock, actor: Dnd5eActor, item: JsonNode, activity: JsonNode
) -> dict[str, int]:
    """Return the amount of each resource that `activity` spends, and add those to `block`."""
    costs = {}
    for target in activity.list_children("consumption.targets"):
        with block.report_errors(item.get_text("name")):
            name, resource = _read_resource(block, actor, item, activity, target)
            if (amount := actor.evaluate(target.get_text("value") or "1")) < 1:
                raise UnmappedError("it restores a resource")
            if resource.maximum > 0:
                block.resources[name] = resource
                costs[name] = amount
    level = get_system(item).get_integer("level") if item.get_text("type") == "spell" else 0
    needs_slot = get_casting_method(item) not in ("atwill", "innate", "ritual") and not costs
    if level > 0 and needs_slot and activity.get("consumption.spellSlot"):
        keys = (f"slot{slot_level}" for slot_level in range(level, 10))
        if key := next((key for key in keys if key in block.resources), None):
            return {key: 1}
        block.report_unmapped(item.get_text("name"), "the actor has no slot for it, so it is free")
    return costs


def _read_resource(
    block: StatBlock, actor: Dnd5eActor, item: JsonNode, activity: JsonNode, target: JsonNode
) -> tuple[str, Resource]:
    reference = target.get_text("target")
    match target.get_text("type"), reference.split("."):
        case "activityUses", _:
            name = f"{item.get_text('name')} {activity.get_text('name')}"
            return f"{name} uses", _read_uses(block, actor, name, activity)
        case "itemUses", _:
            owner = _find_item(actor, reference) if reference else item
            name = owner.get_text("name")
            return f"{name} uses", _read_uses(block, actor, name, get_system(owner))
        case "attribute", ["resources", key, "value"]:
            stored = actor.system.get(f"resources.{key}")
            refill: Refill = (
                "short" if stored.get("sr") else "night" if stored.get("lr") else "never"
            )
            name, refill = _LEGENDARY_RESOURCES.get(key, (stored.get_text("label") or key, refill))
            return name, _build_resource(stored, stored.get_integer("max"), refill)
    raise UnmappedError("its ammunition or other cost")


def _find_item(actor: Dnd5eActor, reference: str) -> JsonNode:
    """Return the item whose id, identifier or source in a compendium is `reference`."""
    for item in actor.items:
        source = item.get_text("_stats.compendiumSource", "flags.dnd5e.sourceId")
        if reference.rpartition(":")[2] in (item.get_text("_id"), get_identifier(item), source):
            return item
    raise UnmappedError("its cost, in an item that the actor lacks")


def _read_uses(block: StatBlock, actor: Dnd5eActor, name: str, owner: JsonNode) -> Resource:
    uses = get_uses(owner)
    if uses.get("autoDestroy") and uses.get_text("max") in ("", "1"):
        return Resource(count := owner.get_integer("quantity"), max(1, count), "never")
    full_periods, recharge = [], 0
    for recovery in uses.list_children("recovery"):
        if (period := recovery.get_text("period")) == "recharge":
            full_periods.append("sr")
            # Foundry takes an empty formula as 6.
            if (minimum_face := recovery.get_text("formula") or "6") in _RECHARGE_FACES:
                recharge = int(minimum_face)
            else:
                block.report_unmapped(name, "its recharge roll")
        elif recovery.get_text("type") in ("", "recoverAll"):
            full_periods.append(period)
        else:
            block.report_unmapped(name, "its partial refill")
    refill = next((refill for key, refill in _REFILLS.items() if key in full_periods), None)
    resource = _build_resource(uses, actor.evaluate(uses.get_text("max")), refill or "never")
    return replace(resource, recharge=recharge)


def _build_resource(stored: JsonNode, maximum: int, refill: Refill) -> Resource:
    spent = stored.find_integer("spent")
    value = stored.get_integer("value") if spent is None else maximum - spent
    return Resource(max(0, min(value, maximum)), maximum, refill)
