"""Reading a dnd5e actor's weapons, spells and features as actions."""

import re

from msgspec.structs import replace

from rollbook.importers.files.html import parse_html
from rollbook.importers.sheets.bestiary.multiattack import parse_multiattack
from rollbook.importers.sheets.foundry.dnd5e.activity import ActivityReader
from rollbook.importers.sheets.foundry.dnd5e.actor import (
    Dnd5eActor,
    get_identifier,
    get_system,
)
from rollbook.importers.sheets.foundry.dnd5e.costs import get_casting_method
from rollbook.importers.sheets.foundry.dnd5e.legacy_items import list_activities
from rollbook.importers.sheets.json_node import JsonNode
from rollbook.importers.sheets.stat_block import (
    Action,
    Save,
    StatBlock,
)

_REPORTED_TYPES = ("spell", "feat", "weapon")
_EXTRA_ATTACK_FEATURE = re.compile(r"(?:(two|three)-)?extra-attacks?(?:-.*)?")
_ATTACK_COUNTS = {None: 2, "two": 3, "three": 4}
_FIGHTER_ATTACK_LEVELS = (1, 5, 11, 20)
"""The level at which a fighter gains each attack. One feature may stand for all of them."""

_ITEM_LINK = re.compile(r"\[\[/item \.?([^\]]{1,80})\]\](?:\{[^}]{0,80}\})?")


def add_item_actions(block: StatBlock, actor: Dnd5eActor) -> None:
    spells = [item for item in actor.items if item.get("type").value == "spell"]
    unprepared = [spell for spell in spells if not actor.is_npc and _is_unprepared(spell)]
    # A caster who prepares nothing, such as a sorcerer, often has no spell marked as prepared.
    if len(unprepared) == sum(map(_needs_preparation, spells)):
        unprepared = []
    if unprepared:
        block.report_unmapped("spells that are not prepared", str(len(unprepared)))
    attack_count = 1
    with block.report_errors("Extra Attack"):
        attack_count = _count_attacks(actor)
    for item in sorted(actor.items, key=_get_button_rank):
        with block.report_errors(name := str(item.get("name").value)):
            is_skipped = name.lower() == "multiattack" or _match_extra_attack(item)
            if not (is_skipped or any(item is spell for spell in unprepared)):
                _add_activities(block, actor, item, attack_count)
    for item in actor.items:
        if str(item.get("name").value).lower() == "multiattack":
            with block.report_errors("Multiattack"):
                block.actions.insert(0, _read_multiattack(block, actor, item))


def _match_extra_attack(item: JsonNode) -> re.Match[str] | None:
    is_feature = item.get("type").value == "feat"
    return _EXTRA_ATTACK_FEATURE.fullmatch(get_identifier(item)) if is_feature else None


def _count_attacks(actor: Dnd5eActor) -> int:
    """Return the number of attacks in the Attack action. A Multiattack counts its own."""
    if any(str(item.get("name").value).lower() == "multiattack" for item in actor.items):
        return 1
    fighter_level = actor.find_class_level("fighter")
    features = filter(None, map(_match_extra_attack, actor.items))
    return max(
        1,
        sum(fighter_level >= level for level in _FIGHTER_ATTACK_LEVELS),
        *(_ATTACK_COUNTS[feature[1]] for feature in features),
    )


def _allows_extra_attack(actor: Dnd5eActor, item: JsonNode, activity: JsonNode) -> bool:
    """Return whether `activity` is a weapon's Attack action that no Loading property limits."""
    is_loading = "lod" in get_system(item).list_strings("properties")
    return (
        item.get_text("type") == "weapon"
        and activity.get_text("activation.type") in ("", "action", "attack")
        and (not is_loading or "crossbow-expert" in map(get_identifier, actor.items))
    )


def _get_button_rank(item: JsonNode) -> int:
    """Return the sort key that orders equipped weapons, other weapons, features, spells, gear."""
    kind = item.get("type").value
    if kind == "weapon":
        return 0 if get_system(item).get("equipped") else 1
    return 2 if kind == "feat" else 3 if kind == "spell" else 4


def _needs_preparation(spell: JsonNode) -> bool:
    is_cantrip = not get_system(spell).get("level")
    return not is_cantrip and get_casting_method(spell) in ("prepared", "spell")


def _is_unprepared(spell: JsonNode) -> bool:
    is_prepared = get_system(spell).get("prepared", "preparation.prepared")
    return _needs_preparation(spell) and not is_prepared


def _add_activities(block: StatBlock, actor: Dnd5eActor, item: JsonNode, attack_count: int) -> None:
    """Add an action for each activity that rolls or applies something, or else spends something."""
    name, kind = item.get_text("name"), item.get_text("type")
    actions: list[Action] = []
    earlier_note_count = len(block.unmapped)
    for activity in list_activities(item):
        if activity.get("midiProperties.automationOnly") or activity.get_text("type") == "cast":
            continue  # The spell that a `cast` activity casts is among the actor's items.
        is_ammunition = get_system(item).get_text("type.value", "consumableType") == "ammo"
        if is_ammunition or (
            kind not in _REPORTED_TYPES and activity.get_text("type") == "utility"
        ):
            continue
        suffix = activity.get_text("name") or activity.get_text("type")
        with block.report_errors(action_name := f"{name} {suffix}" if actions else name):
            reader = ActivityReader(block, actor, item, activity)
            times = attack_count if _allows_extra_attack(actor, item, activity) else 1
            actions += (
                replace(action, times=times)
                if times > 1 and action.attack and not action.cost
                else action
                for action in reader.iter_actions(action_name)
                if action.has_effect or (action.cost and not actions)
            )
    if actions and kind not in _REPORTED_TYPES and not any(map(_changes_target, actions)):
        block.report_unmapped(name)  # Such as a rope, whose button and meter would be clutter.
        return
    block.actions += _merge_save_into_attacks(actions) if kind == "weapon" else actions
    if any(a.save and not (a.save.damage or a.condition) for a in actions):
        block.report_unmapped(name, "what a failed save does")
    has_permanent_effect = any(effect.get("transfer") for effect in item.list_children("effects"))
    is_reported = len(block.unmapped) > earlier_note_count
    if actions and not any(action.has_effect for action in actions):
        block.report_unmapped(name, "only its cost")
    elif kind in _REPORTED_TYPES and not (actions or has_permanent_effect or is_reported):
        block.report_unmapped(name)


def _changes_target(action: Action) -> bool:
    save_damage = action.save and action.save.damage
    return bool(action.attack or action.damage or save_damage or action.healing or action.condition)


def _merge_save_into_attacks(actions: list[Action]) -> list[Action]:
    """Make a weapon's one save follow each of its hits, unless that save has a cost of its own."""
    attacks = [action for action in actions if action.attack and not action.condition]
    match [action for action in actions if action not in attacks]:
        case [Action(save=Save() as save, cost=(), condition=condition)] if attacks:
            return [replace(attack, save=save, condition=condition) for attack in attacks]
    return actions


def _read_multiattack(block: StatBlock, actor: Dnd5eActor, item: JsonNode) -> Action:
    names_by_id = {other.get_text("_id"): other.get_text("name") for other in actor.items}
    text = parse_html(get_system(item).get_text("description.value")).text()
    text = _ITEM_LINK.sub(lambda link: names_by_id.get(link[1], link[1]), text)
    attack_names = [action.name for action in block.actions if action.attack]
    return Action("Multiattack", sequence=parse_multiattack(text, attack_names))
