"""Reading a monster from 5e-database, or from either version of Open5e's API."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.importers.sheets.bestiary.action_text import parse_action
from rollbook.importers.sheets.bestiary.multiattack import parse_multiattack
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import (
    ABILITY_NAMES,
    DAMAGE_TYPES,
    PHYSICAL_TYPES,
    Action,
    Defence,
    Resource,
    StatBlock,
    compute_ability_modifier,
    qualify_damage,
)

_DEFENCE_FIELDS: dict[Defence, str] = {
    "resist": "damage_resistances",
    "immune": "damage_immunities",
    "vulnerable": "damage_vulnerabilities",
}
_PHYSICAL = " ".join(PHYSICAL_TYPES)
_QUALIFIERS = {"nonmagical": "non-?magical", "nonsilvered": "silver", "nonadamantine": "adamantine"}
_QUALIFYING_PHRASE = re.compile(
    r"(from )?non-?magical( attacks| weapons)?|"
    r"(that aren.t|not made w(ith |/) ?) ?(silvered|adamantine)( weapons)?"
)
_MAGIC_WEAPONS = re.compile(r"weapon attacks are magical")
_ACTION_FIELDS = ("actions", "bonus_actions", "reactions", "legendary_actions")
_NAME_SUFFIX = re.compile(r" ?\(([^()]*)\)")
_OPTION_HEADING = re.compile(r"\n[-*_ ]{0,5}([A-Z][a-z]+ Breath)[*_.:]{1,5} ")


class _Entry(Struct, frozen=True):
    """An action as the source gives it. `usage` is its limit in words, such as `3/day`."""

    name: str
    description: str
    usage: str


def is_monster(document: JsonNode) -> bool:
    return bool(document.get("name") and document.get("hit_points", "armor_class"))


def read_monster(monster: JsonNode) -> StatBlock:
    block = StatBlock(monster.get_text("name"))
    with block.report_errors("hit points"):
        if (hit_points := monster.get_integer("hit_points")) < 1:
            raise UnmappedError("the file gives none")
        block.hit_points = Resource(hit_points, hit_points)
    with block.report_errors("AC"):
        block.stats["ac"] = _read_armour_class(monster)
    with block.report_errors("abilities, saves and skills"):
        block.stats.update(_iter_modifiers(monster))
    for defence, field_name in _DEFENCE_FIELDS.items():
        _add_defence(block, defence, _list_defence_clauses(monster, field_name))
    block.condition_immunities = _list_condition_immunities(monster)
    with block.report_errors("actions"):
        _add_actions(block, list(_iter_entries(monster)))
    with block.report_errors("traits"):
        for trait in monster.list_children("special_abilities", "traits"):
            if _MAGIC_WEAPONS.search(trait.get_text("desc")):
                block.actions = [
                    replace(action, damage=qualify_damage(action.damage, ["magical"]))
                    for action in block.actions
                ]
            else:
                block.report_unmapped(trait.get_text("name"))
            for level, slots in trait.get("spellcasting.slots").entries.items():
                if isinstance(slots.value, int) and slots.value > 0:
                    block.resources[f"slot{level}"] = Resource(slots.value, slots.value)
    return block


def _read_armour_class(monster: JsonNode) -> int:
    """5e-database lists the usual AC first, and then those of a spell or a condition."""
    entries = monster.list_children("armor_class")
    value = entries[0].find_integer("value") if entries else monster.find_integer("armor_class")
    if value is None:
        raise UnmappedError("the file gives none")
    return value


def _iter_modifiers(monster: JsonNode) -> Iterator[tuple[str, int | str]]:
    for key, name in ABILITY_NAMES.items():
        if (score := monster.find_integer(name, f"ability_scores.{name}")) is not None:
            yield key, compute_ability_modifier(score)
    for key, name in ABILITY_NAMES.items():
        if (bonus := monster.find_integer(f"{name}_save", f"saving_throws.{name}")) is not None:
            yield f"{key}-save", bonus
    skills = monster.get("skills", "skill_bonuses")
    for skill in monster.get("skills", "skill_bonuses").entries:
        yield names.make_key(skill), skills.get_integer(skill)
    for proficiency in monster.list_children("proficiencies"):
        index = proficiency.get_text("proficiency.index")
        key = re.sub(r"^saving-throw-(.*)", r"\1-save", index).removeprefix("skill-")
        yield key, proficiency.get_integer("value")
    if initiative := monster.find_integer("initiative_bonus"):
        yield "initiative", f"1d20{initiative:+}"


def _list_defence_clauses(monster: JsonNode, field_name: str) -> list[str]:
    """Return clauses such as `cold, fire` and `slashing from nonmagical attacks`."""
    nested_path = f"resistances_and_immunities.{field_name}"
    texts = monster.list_strings(field_name, f"{nested_path}_display") or [
        key for entry in monster.list_children(nested_path) for key in entry.list_strings("key")
    ]
    return [clause.strip() for text in texts for clause in text.lower().split(";")]


def _list_condition_immunities(monster: JsonNode) -> list[str]:
    """5e-database lists objects with an `index`, and Open5e has text or objects with a `key`."""
    entries = monster.list_children("condition_immunities")
    texts = [index for entry in entries for index in entry.list_strings("index")]
    clauses = texts or _list_defence_clauses(monster, "condition_immunities")
    return [name.strip() for clause in clauses for name in clause.split(",")]


def _add_defence(block: StatBlock, defence: Defence, clauses: list[str]) -> None:
    for clause in filter(None, clauses):
        qualifiers = [word for word, phrase in _QUALIFIERS.items() if re.search(phrase, clause)]
        words = re.findall(r"\w+", _QUALIFYING_PHRASE.sub("", clause).replace("b/p/s", _PHYSICAL))
        types = [word for word in words if word not in ("and", "damage")]
        if all(name in DAMAGE_TYPES for name in types):
            block.defences.setdefault(defence, []).extend(
                "-".join((*qualifiers, name)) if name in PHYSICAL_TYPES else name for name in types
            )
        else:
            block.report_unmapped(defence, clause)


def _iter_entries(monster: JsonNode) -> Iterator[_Entry]:
    for field_name in _ACTION_FIELDS:
        for action in monster.list_children(field_name):
            title = action.get_text("name")[: limits.MAX_NAME_LENGTH]
            usage = [
                *_NAME_SUFFIX.findall(title),
                action.get_text("usage.type", "usage_limits.type").replace("_", " "),
                action.get_text("usage.times", "usage.min_value", "usage_limits.param"),
            ]
            description = action.get_text("desc")[: limits.MAX_TEXT_LENGTH]
            yield _Entry(_NAME_SUFFIX.sub("", title), description, " ".join(usage).lower())


def _add_actions(block: StatBlock, entries: list[_Entry]) -> None:
    multiattacks = [entry for entry in entries if entry.name.lower() == "multiattack"]
    attack_names = []
    for entry in (entry for entry in entries if entry not in multiattacks):
        for name, description in _split_options(entry):
            with block.report_errors(name):
                parsed = parse_action(name, description)
                cost = _add_usage_resource(block, entry)
                block.actions += [replace(action, cost=cost) for action in parsed.actions]
                if parsed.actions[0].attack:
                    attack_names.append(name)
                if not parsed.is_complete:
                    block.report_unmapped(name, "in part")
    for entry in multiattacks:
        with block.report_errors(entry.name):
            sequence = parse_multiattack(entry.description, attack_names)
            block.actions.insert(0, Action(entry.name, sequence=sequence))


def _split_options(entry: _Entry) -> list[tuple[str, str]]:
    """Return the name and the text of each breath that `entry` offers, or else of `entry`."""
    _, *parts = _OPTION_HEADING.split(entry.description)
    return list(zip(parts[::2], parts[1::2], strict=True)) or [(entry.name, entry.description)]


def _add_usage_resource(block: StatBlock, entry: _Entry) -> tuple[tuple[str, int], ...]:
    """Add the resource that limits `entry`, if there is one, and return the cost of a use."""
    if "rest" in entry.usage:
        resource = Resource(1, 1, "night" if "after a long" in entry.usage else "short")
    elif match := re.search(r"([1-9][0-9]?)/day|per day ([1-9][0-9]?)", entry.usage):
        count = int(match[1] or match[2])
        resource = Resource(count, count)
    elif match := re.search(r"recharge\D*([2-6])", entry.usage):
        resource = Resource(1, 1, "short", int(match[1]))
    elif "recharge" in entry.usage:
        block.report_unmapped(entry.name, "its recharge roll")
        resource = Resource(1, 1, "short")
    else:
        return ()
    block.resources[name := f"{entry.name} uses"] = resource
    return ((name, 1),)
