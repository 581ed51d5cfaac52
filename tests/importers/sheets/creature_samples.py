"""Invented creatures in other programs' layouts, and a reader that returns their traits."""

import json

from rollbook.application.games import load_game_definition
from rollbook.importers.sheets.reader import parse_sheets


def read_sheets(document):
    sheet_format = load_game_definition("freeform").get_sheet_format()
    return parse_sheets(json.dumps(document), "creatures.json", sheet_format).sheets


def read_creature(document):
    """Return the traits of the one creature in `document`, and what was not mapped."""
    (sheet,) = read_sheets(document)
    return dict(sheet.traits), sheet.unmapped


def get_action(traits, key):
    prefix = f"action.{key}."
    return {name.removeprefix(prefix): text for name, text in traits.items() if prefix in name}


def build_item(name, kind, effects=(), **system):
    return {"_id": name, "name": name, "type": kind, "system": system, "effects": list(effects)}


def build_effect(name, changes, **fields):
    """`changes` has a value to add for each path."""
    entries = [{"key": f"system.{path}", "mode": 2, "value": v} for path, v in changes.items()]
    return {"_id": name, "name": name, "changes": entries, **fields}


def build_class(name, level, die, progression="none"):
    rolls = {"1": "max"} | {str(number): "avg" for number in range(2, level + 1)}
    return build_item(
        name,
        "class",
        levels=level,
        hitDice=die,
        spellcasting={"progression": progression},
        advancement=[{"type": "HitPoints", "value": rolls}],
    )


def build_dnd5e_actor(*items, name="Wren", kind="character", armour_class=None, **system):
    """The modifiers are +3 str, +4 dex, +2 con, -1 int, +1 wis and +3 cha."""
    scores = {"str": 16, "dex": 18, "con": 14, "int": 8, "wis": 12, "cha": 17}
    abilities = {key: {"value": score, "proficient": 0} for key, score in scores.items()}
    abilities["wis"]["proficient"] = 1
    attributes = {
        "ac": armour_class or {"calc": "default"},
        "hp": {"value": 9, "max": 12 if kind == "npc" else None},
        "spellcasting": "cha",
    }
    system = {"abilities": abilities, "attributes": attributes, **system}
    return {"_id": name, "name": name, "type": kind, "system": system, "items": list(items)}


def build_monster(name="Bog Lurker", actions=(), **fields):
    entries = [{"name": title, "desc": text} for title, text in actions]
    return {"name": name, "hit_points": 30, "armor_class": 13, "actions": entries, **fields}
