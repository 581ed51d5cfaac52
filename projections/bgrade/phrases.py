"""Formats B-Grade's pools, sets, bars (target numbers) and actions as short phrases."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from string.templatelib import Template

from rollbook.domain.bgrade.magic import get_power
from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    CheckAction,
    DrawAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    StuntAction,
    list_targets,
)
from rollbook.domain.bgrade.model.content import UNARMED_STYLES
from rollbook.domain.bgrade.model.sets import Set, Threshold, is_success
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core.event import Part
from rollbook.projections.text.english import format_sum
from rollbook.projections.text.spans import (
    CharacterName,
    Phrase,
    build_text,
    format_text,
    join_as_list,
    join_phrases,
)

_PART_NAMES = {
    "gunpool": "Gunpool",
    "focus": "Focus",
    "bonus": "GM's",
    "actions": "extra actions",
    "targets": "extra targets",
    "hammer": "Hammer Time",
    "limit": "over the limit",
}
_GUARD_VERBS = {"defend": t"defends", "resist": t"resists", "denounce": t"denounces"}
_GUARDED_BAR_LABELS = {"threat": "defending", "resist": "resisting", "focus": "denounced"}
_MAX_BRIEF_STUNT_LENGTH = 60
_NUMBERED_NAME = re.compile(r"(.+ )([1-9][0-9]{0,8})")


@lru_cache(maxsize=1024)
def format_title(key: str) -> str:
    """Convert a hyphenated `key` to title case: `First Aid`, `Out of Action`."""
    return " ".join(word if word == "of" else word.capitalize() for word in key.split("-"))


def format_key(key: str) -> str:
    """Convert the hyphenated `key` of a weapon or an armour to words: `tommy gun`."""
    return key.replace("-", " ")


def get_part_name(part: Part) -> str:
    if part.code in ("stat", "skill"):
        return format_title(part.name)
    if part.code == "wound":
        return f"{format_title(part.name)} wound"
    if part.code == "armour":
        return "armour"
    return part.name or _PART_NAMES.get(part.code) or part.code.replace("-", " ")


def format_pool_parts(parts: Iterable[Part]) -> str:
    return format_sum((part.value, f"{get_part_name(part)} {abs(part.value)}") for part in parts)


@lru_cache(maxsize=1024)
def format_pool(parts: tuple[Part, ...], *, has_hammer: bool = False) -> str:
    """Format the dice to roll, then their `parts`: `7d (Dex 4 + Sword 3)`.

    With a Hammer Time die, the form is `6d + Hammer Time (...)`.
    """
    regular_parts = [part for part in parts if part.code != "hammer"]
    has_hammer = has_hammer or any(part.code == "hammer" for part in parts)
    size = sum(part.value for part in regular_parts)
    dice_text = f"{max(0, size - 1)}d + Hammer Time" if has_hammer else f"{max(0, size)}d"
    return f"{dice_text} ({format_pool_parts(regular_parts)})"


def group_equal_faces(faces: Iterable[int]) -> list[list[int]]:
    return [list(equal_faces) for _, equal_faces in groupby(sorted(faces))]


def format_pool_faces(faces: Iterable[int]) -> str:
    """Format `faces` in ascending order, with each set in brackets: `3 [5 5 5] 6 8 10`."""
    groups = (" ".join(map(str, group)) for group in group_equal_faces(faces))
    return " ".join(f"[{group}]" if " " in group else group for group in groups)


def format_sets(sets: Sequence[Set]) -> str:
    if len(sets) == 1:
        return f"{sets[0]}, area {sets[0].area}"
    return ", ".join(map(str, sets)) or "no set"


@lru_cache(maxsize=1024)
def format_bar(bar: Threshold) -> str:
    """Format `bar` with its derivation, such as `Threat 3 (average of Dex 4 and Sword 3)`."""
    base_terms = [
        f"{get_part_name(base_part)} {base_part.value}"
        for base_part in bar.parts
        if base_part.code in ("stat", "skill", "focus")
    ]
    explanations = [f"average of {' and '.join(base_terms)}"] if len(base_terms) > 1 else base_terms
    for part in bar.parts[len(base_terms) :]:
        sign = "" if part.code in ("cover", "distance") else "+"
        explanations.append(f"{get_part_name(part)} {part.value:{sign}}")
    if bar.guarded and bar.code != "focus":
        explanations.append(_GUARDED_BAR_LABELS[bar.code])
    return f"{bar.code.capitalize()} {bar.value}" + (
        f" ({'; '.join(explanations)})" if explanations else ""
    )


def explain_set_result(dice_set: Set | None, bar: Threshold | None) -> str:
    """Return a phrase that says why `dice_set` succeeded or failed against `bar`."""
    if dice_set is None or bar is None:
        return str(dice_set or "no set")
    if dice_set.width > 2 and not bar.guarded:
        return f"{dice_set}, and width {dice_set.width} ignores {bar.code.capitalize()} {bar.value}"
    success_verb, failure_verb = (
        ("is above", "is not above") if bar.exceed else ("meets", "is under")
    )
    return (
        f"{dice_set} {success_verb if is_success(dice_set, bar) else failure_verb} "
        f"{format_bar(bar)}"
    )


def get_character_name(game: BGradeState, character_id: int) -> str:
    sheet = game.characters.get(character_id)
    return sheet.name if sheet else f"character #{character_id}"


def _get_name_span(game: BGradeState, character_id: int) -> CharacterName:
    return CharacterName(character_id, get_character_name(game, character_id))


def format_character_names(game: BGradeState, character_ids: Iterable[int]) -> str:
    return format_text(build_text(_join_character_names(game, character_ids)))


def describe_action(game: BGradeState, action: Action, *, brief: bool = False) -> str:
    return format_text(build_text(build_action_phrase(game, action, brief=brief)))


def build_action_phrase(game: BGradeState, action: Action, *, brief: bool = False) -> Template:
    """Describe `action`, such as `attacks Sentry with sword`.

    If `brief` is set, omit the weapon, the range and the Difficulty.
    """
    match action:
        case AttackAction():
            verb = t"sprays" if action.mode == "spray" else t"attacks"
            method = "" if brief else _describe_attack_method(game, action)
            return t"{verb} {_join_character_names(game, action.targets)}{method}"
        case SpellAction() | MiracleAction():
            verb = t"casts" if isinstance(action, SpellAction) else t"prays for"
            phrase = t"{verb} {get_power(game, action).name}"
            if action.target:
                phrase += t" on {_join_character_names(game, list_targets(action))}"
            return phrase
        case CheckAction(stat=stat, skill=skill, rival=int(opponent_id)):
            opponent = _get_name_span(game, opponent_id)
            return t"tries {format_title(skill or stat)} against {opponent}"
        case CheckAction(stat=stat, skill=skill, difficulty=difficulty):
            bar = t"" if brief or difficulty is None else t" at Difficulty {difficulty}"
            return t"tries {format_title(skill or stat)}{bar}"
        case GuardAction(guard=guard):
            return _GUARD_VERBS[guard]
        case DrawAction(weapon=weapon):
            return t"draws {format_key(weapon)}"
        case StuntAction(text=text):
            return t"{format_stunt(text, brief=brief)}"
    return t"stands up"


def build_plan_phrase(
    game: BGradeState, actions: Iterable[Action], *, brief: bool = False
) -> Template:
    phrases = (build_action_phrase(game, action, brief=brief) for action in actions)
    return join_phrases(phrases, ", and ")


def format_stunt(text: str, *, brief: bool = False) -> str:
    """Return the player's `text` in quotes. If `brief` is set, truncate it to fit on a card."""
    normalized_text = " ".join(text.split())
    if brief and len(normalized_text) > _MAX_BRIEF_STUNT_LENGTH:
        normalized_text = normalized_text[:_MAX_BRIEF_STUNT_LENGTH].rstrip() + "…"
    return f"“{normalized_text}”" if normalized_text else "a stunt"


def describe_plan(game: BGradeState, actions: Iterable[Action], *, brief: bool = False) -> str:
    return format_text(build_text(build_plan_phrase(game, actions, brief=brief)))


def _describe_attack_method(game: BGradeState, attack: AttackAction) -> str:
    weapon = game.content.get_weapon(attack.weapon)
    text = " unarmed" if attack.weapon in UNARMED_STYLES else f" with {format_key(weapon.name)}"
    if attack.mode == "auto":
        text += " on full auto"
    if attack.distance in ("medium", "long") and weapon.reach != "melee":
        text += f" at {attack.distance} range"
    return text


def _join_character_names(game: BGradeState, character_ids: Iterable[int]) -> Template:
    """Join the names of `character_ids`, such as `Vera and Cultist 1-5`.

    Three or more consecutively numbered names are shortened to a range.
    """
    runs: list[list[CharacterName]] = []
    next_name = None
    for character_id in character_ids:
        name = _get_name_span(game, character_id)
        if name.text != next_name:
            runs.append([])
        runs[-1].append(name)
        numbered_name = _NUMBERED_NAME.fullmatch(name.text)
        next_name = numbered_name and f"{numbered_name[1]}{int(numbered_name[2]) + 1}"
    labels: list[Phrase] = []
    for run in runs:
        labels += run if len(run) < 3 else [t"{run[0]}-{run[-1].text.rpartition(' ')[2]}"]
    return join_as_list(labels)
