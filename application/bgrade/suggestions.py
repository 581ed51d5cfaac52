"""Completions for B-Grade's parameter types."""

from collections.abc import Iterable

from msgspec.structs import replace

from rollbook.application.commands.parameters import CompletionContext, suggest_character_names
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.model.content import UNARMED_STYLES
from rollbook.domain.bgrade.model.sheet import STATS
from rollbook.domain.bgrade.model.traits import NON_NUMERIC_KEYS, list_known_skills


def suggest_pools(context: CompletionContext) -> list[str]:
    stat, plus, _ = context.prefix.partition("+")
    if plus:
        return [f"{stat}+{skill}" for skill in list_known_skills(context.game)]
    return [f"{stat_key}+" for stat_key in STATS]


def suggest_opponents(context: CompletionContext) -> list[str]:
    name, colon, pool = context.prefix.rpartition(":")
    if colon:
        return [
            f"{name}:{completion}" for completion in suggest_pools(replace(context, prefix=pool))
        ]
    return [f"{character_name}:" for character_name in suggest_character_names(context)]


def suggest_weapons(context: CompletionContext) -> list[str]:
    """Return the named character's weapons, or every weapon if no character is named."""
    game, sheet = context.game, context.character
    return list(game.characters[sheet.id].weapons if sheet else game.content.weapon)


def suggest_attack_means(context: CompletionContext) -> list[str]:
    return [*suggest_weapons(context), *UNARMED_STYLES]


def suggest_benefits(context: CompletionContext) -> Iterable[str]:
    choice = context.game.round.choice
    return list_available_benefits(context.game, choice) if choice else ()


def suggest_declare_details(context: CompletionContext) -> Iterable[str]:
    """Return the completions that follow `declare NAME VERB`."""
    _, verb, *details = context.arguments
    match verb.lower(), details:
        case "cast", []:
            return list(context.game.content.spell)
        case "pray", []:
            return list(context.game.content.miracle)
        case (("attack" | "cast" | "pray"), _):
            return suggest_character_names(context)
        case "check", _:
            return suggest_pools(context)
        case "draw", _:
            return suggest_weapons(context)
    return ()


def suggest_traits(context: CompletionContext) -> list[str]:
    game = context.game
    key, equals, _ = context.prefix.partition("=")
    if not equals:
        return [
            f"{trait_key}=" for trait_key in (*STATS, *NON_NUMERIC_KEYS, *list_known_skills(game))
        ]
    values: dict[str, Iterable[str]] = {
        "template": game.content.template,
        "weapon": game.content.weapon,
        "armour": game.content.armour,
        "hammer": list_known_skills(game),
    }
    return [f"{key}={value}" for value in values.get(key, ())]
