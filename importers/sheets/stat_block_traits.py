"""Writing a stat block as the keys of a freeform sheet, as `character add` takes them."""

import re
from collections.abc import Iterator

from rollbook.domain.core import names
from rollbook.domain.rules.characters import TraitPairs
from rollbook.importers.sheets.stat_block import Action, DamagePart, Resource, StatBlock

_MAX_KEY_LENGTH = 50
_MAX_ACTIONS = 200


def list_traits(block: StatBlock) -> TraitPairs:
    traits = {"npc": "yes" if block.is_npc else "no"}
    if block.hit_points:
        traits["hp"] = _format_resource(block.hit_points)
    traits |= {_make_key(name): str(value) for name, value in block.stats.items()}
    traits |= {
        key: ",".join(dict.fromkeys(types)) for key, types in block.defences.items() if types
    }
    if conditions := [name for name in block.condition_immunities if name.isalpha()]:
        traits["condition-immune"] = ",".join(conditions)
    spent_names = {name for action in block.actions for name, _ in action.cost}
    traits |= {
        _make_key(name): _format_resource(resource)
        for name, resource in block.resources.items()
        if name in spent_names or name.startswith("slot")
    }
    actions: dict[str, Action] = {}
    for action in block.actions:
        key = _make_key(action.name)
        if actions.get(key, action) != action:
            block.report_unmapped(action.name, "a second action of this name")
        elif len(actions) < _MAX_ACTIONS or key in actions:
            actions[key] = action
        else:
            block.report_unmapped(action.name, f"a sheet has at most {_MAX_ACTIONS} actions")
    for key, action in actions.items():
        traits |= {
            f"action.{key}.{name}": str(value) for name, value in _iter_fields(action) if value
        }
    return tuple(traits.items())


def _iter_fields(action: Action) -> Iterator[tuple[str, str | int]]:
    """Yield each field of `action`. One that is not set has an empty or zero value."""
    yield "cost", ",".join(f"{amount} {_make_key(name)}" for name, amount in action.cost)
    yield "actions", ",".join(map(_make_key, action.sequence))
    yield "hit", action.attack and "1d20" + _add_sign(action.attack)
    yield "times", action.times if action.times > 1 else 0
    yield "damage", _format_damage(action.damage)
    if save := action.save:
        yield "save", save.key
        yield "dc", save.dc
        yield "save-damage" if action.attack else "damage", _format_damage(save.damage)
        yield "on-save", "none" if save.damage and not save.halves_damage else ""
    yield "temp" if action.is_healing_temporary else "heal", action.healing
    yield "upcast", _format_damage(action.per_slot)
    yield "upcast-times", action.times_per_slot
    if condition := action.condition:
        yield "condition", condition.name[:_MAX_KEY_LENGTH]
        yield "until", condition.until
        yield "rounds", condition.rounds
        yield "resist", ",".join(condition.resist)
        yield "modify", ",".join(f"{key}={_add_sign(value)}" for key, value in condition.modifiers)
    yield "concentration", "yes" if action.needs_concentration else ""
    yield "halve", "yes" if action.halves_hit else ""
    yield "reaction", "yes" if action.is_reaction else ""


def _make_key(name: str) -> str:
    """Return a valid key for any name: `+1 Hunter's Bow` is `hunters-bow-1`."""
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", names.make_key(name)))
    first_index = next(
        (i for i, word in enumerate(words) if re.match(r"(?!d[0-9f])\D", word)), None
    )
    words = ["item", *words] if first_index is None else words[first_index:] + words[:first_index]
    return "-".join(words)[:_MAX_KEY_LENGTH].rstrip("-")


def _format_resource(resource: Resource) -> str:
    refill = "" if resource.refill == "night" else f"/{resource.refill}"
    if resource.recharge:
        refill = f"/recharge{resource.recharge}"
    return f"{resource.value}/{resource.maximum}{refill}"


def _format_damage(parts: tuple[DamagePart, ...]) -> str:
    terms = (_add_sign(part.formula) + (part.type and f"[{part.type}]") for part in parts)
    return "".join(terms).removeprefix("+")


def _add_sign(formula: str) -> str:
    return formula if formula.startswith("-") else f"+{formula}"
