"""Formats a freeform game's keys and its definition as text."""

import re
from collections.abc import Iterable, Iterator

from rollbook.domain.core.names import format_list
from rollbook.domain.freeform.definition import Band, Definition, DyingRules, MeterKind
from rollbook.domain.freeform.state import DeathSaves
from rollbook.domain.freeform.values.sheet_action import (
    ACTION_PREFIX,
    SheetAction,
    iter_action_fields,
)
from rollbook.domain.rules.characters import Change
from rollbook.projections.text.english import expand_slot_key, format_count

REFILL_PHRASES = {
    "night": "after a night's rest",
    "short": "after a short rest",
    "turn": "each turn",
    "never": "never",
}
_SINGULAR_NOUNS = {"dice": "die"} | {
    f"{noun}s": noun for noun in ("slot", "use", "point", "charge", "action", "resistance")
}
_CRITICAL_DAMAGE_PHRASES = {
    "double-dice": "rolls twice the dice of damage",
    "double": "does double damage",
    "maximum": "does the most damage",
}


def format_key(key: str) -> str:
    """Format `key` for use in a sentence: `spot hidden`.

    A key of one or two letters is treated as an abbreviation: `HP`, `AC`.
    """
    return key.upper() if len(key) < 3 else expand_slot_key(key).replace("-", " ")


def format_label(key: str) -> str:
    text = format_key(key)
    return text[:1].upper() + text[1:]


def format_resource_amount(amount: int, key: str) -> str:
    """Format `amount` of the resource `key`: `a level 1 slot`, `1 rage use`, `2 ki`."""
    noun = format_key(key)
    if amount != 1:
        return f"{amount:,} {noun}"
    *qualifiers, last_word = noun.split(" ")
    article = "1" if expand_slot_key(key) == key else "a"
    return " ".join((article, *qualifiers, _SINGULAR_NOUNS.get(last_word, last_word)))


def format_cost(action: SheetAction) -> str:
    return " and ".join(format_resource_amount(amount, key) for key, amount in action.cost)


def is_action_change(change: Change) -> bool:
    return change.key.startswith(ACTION_PREFIX)


def format_sheet_changes(changes: Iterable[Change]) -> str:
    """Format `changes` with an action's fields together: `ac from 15 to 16, dagger (hit +5)`."""
    phrases: list[str] = []
    phrases_by_action: dict[str, list[str]] = {}
    for change in changes:
        value = f"from {change.old} to {change.new or 'nothing'}" if change.old else change.new
        if is_action_change(change):
            _, key, field = change.key.split(".")
            phrases_by_action.setdefault(key, []).append(f"{field} {value}")
        else:
            key = expand_slot_key(change.key)
            phrases.append(f"{key} {value}" if change.old else f"{key} now {value}")
    phrases += [
        f"{format_key(key)} ({', '.join(fields)})" for key, fields in phrases_by_action.items()
    ]
    return ", ".join(phrases) or "with no difference"


def summarize_action(action: SheetAction) -> str:
    """Return the main fields of `action` in a few words, such as `+7 to hit, 1d12+4 slashing`."""
    fields = dict(iter_action_fields(action)) | {
        "hit": re.sub(r"^1d20(?=[-+])", "", action.hit),
        "damage": re.sub(r"\[([^\]]*)\]", r" \1", action.damage.replace("]+", "] + ")),
        "actions": ", ".join(map(format_key, action.actions)),
        "save": action.save and f"DC {action.dc} {format_key(action.save)}",
        "modify": ", ".join(f"{format_key(key)} {value}" for key, value in action.modify),
        "cost": format_cost(action),
    }
    formats = {
        "actions": "{}",
        "hit": "{} to hit",
        "damage": "{}",
        "times": "{} times",
        "save": "{} save",
        "heal": "heals {}",
        "temp": "{} temporary points",
        "condition": "{}",
        "modify": "{}",
        "concentration": "concentration",
        "cost": "costs {}",
    }
    return ", ".join(text.format(fields[key]) for key, text in formats.items() if fields.get(key))


def describe_band(band: Band) -> str:
    """Describe when `band` applies and what it does.

    For example: `a natural 20, in an attack; it succeeds, and a hit rolls twice the dice of
    damage`.
    """
    condition_text = " and ".join(_iter_band_conditions(band)) or "any other roll"
    effects = [] if band.success is None else ["it succeeds" if band.success else "it fails"]
    effects += [f"a hit {_CRITICAL_DAMAGE_PHRASES[band.damage]}"] if band.damage else []
    attack_text = ", in an attack" if band.attacks_only else ""
    return f"{condition_text}{attack_text}" + (f"; {', and '.join(effects)}" if effects else "")


def describe_dying(rules: DyingRules) -> str:
    clauses = [
        f"{rules.roll} succeeds on {rules.target} or more",
        f"{rules.count} successes stabilize, and {rules.count} failures kill",
        "damage while down is a failure, or two if it is critical",
    ]
    if rules.revives_on:
        clauses.append(f"a natural {rules.revives_on} restores 1 point")
    if rules.fails_twice_on:
        clauses.append(f"a natural {rules.fails_twice_on} is two failures")
    if rules.massive_damage:
        clauses.append("excess damage of the meter's maximum kills")
    return "; ".join(clauses)


def format_death_saves(saves: DeathSaves) -> str:
    successes = format_count(saves.successes, "success", "successes")
    return f"{successes}, {format_count(saves.failures, 'failure')}"


def iter_definition_rows(definition: Definition) -> Iterator[tuple[str, str]]:
    yield "Game", definition.name or "no name"
    yield from (("Meter", _describe_meter_kind(kind)) for kind in definition.meters)
    if definition.pool:
        empty_pool_text = f", or {definition.empty_pool} with none" if definition.empty_pool else ""
        yield "A stat", f"so many {definition.pool}{empty_pool_text}"
    else:
        yield "A stat", definition.check + (", at or under it" if definition.under else "")
    yield from (("Band", f"{band.name}: {describe_band(band)}") for band in definition.bands)
    defence = format_key(definition.defence)
    yield "Attack", f"against the target's {defence}" if defence else "as its own roll comes out"
    stat = f", with {format_key(definition.initiative_stat)}" if definition.initiative_stat else ""
    extreme = "lowest" if definition.lowest_first else "highest"
    yield "Initiative", f"{definition.initiative}{stat}, the {extreme} first"
    yield from _iter_mechanism_rows(definition)


def _iter_mechanism_rows(definition: Definition) -> Iterator[tuple[str, str]]:
    if definition.damage_types:
        yield "Damage", ", ".join(definition.damage_types)
    if definition.resources_restored_by:
        yield "Resources", f"restored by a rest ({definition.resources_restored_by})"
    if definition.short_rest_minutes:
        yield "Short rest", format_count(definition.short_rest_minutes, "minute")
    if definition.dying:
        yield "Dying", describe_dying(definition.dying)
    if rules := definition.concentration:
        yield (
            "Concentration",
            f"a {rules.save} save against half the damage, at least {rules.minimum_dc}",
        )
    switches = {
        "temporary points": definition.temporary_points,
        "stats for saves": definition.save_stats,
        "reactions": definition.reactions,
        "surprise": definition.surprise,
        "concealed foes": definition.conceals_foes,
    }
    if enabled := [name for name, is_on in switches.items() if is_on]:
        yield "Also", ", ".join(enabled)


def _iter_band_conditions(band: Band) -> Iterator[str]:
    if band.natural:
        yield f"a natural {format_list([str(face) for face in band.natural], 'or')}"
    if band.min_total is not None:
        yield (
            f"{band.min_total} or more"
            if band.max_total is None
            else f"{band.min_total} to {band.max_total}"
        )
    elif band.max_total is not None:
        yield f"{band.max_total} or less"
    if band.top_faces:
        yield f"{band.top_faces} dice on their highest face"
    if band.share:
        yield f"at most 1/{band.share} of the skill that is rolled under"
    if band.goal_below:
        yield f"the number to reach is below {band.goal_below}"
    if band.met is not None:
        yield f"the number is {'reached' if band.met else 'not reached'}"


def _describe_meter_kind(kind: MeterKind) -> str:
    traits = ["fills with harm" if kind.rising else "empties with harm"]
    if kind.downs:
        traits.append(f"downs when {'full' if kind.rising else 'empty'}")
    if kind.restored_by:
        traits.append(f"restored by a rest ({kind.restored_by})")
    return f"{format_key(kind.key)}: {', '.join(traits)}"
