"""Conversion between a sheet and its traits, which are KEY=VALUE pairs."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from rollbook.domain.bgrade.model.sheet import CORE_STATS, MAX_DICE, STATS, Sheet, canonicalize_key
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.rules.characters import parse_boolean
from rollbook.domain.system import Traits

NON_NUMERIC_KEYS = (
    "template",
    "caster",
    "hammer",
    "flaw",
    "religion",
    "threat",
    "weapon",
    "armour",
)
RULEBOOK_SKILLS = (
    *("brawl", "dodge", "faith", "fight"),
    *("first-aid", "martial-arts", "spellcasting", "vigor"),
)
_KEYS_CHANGED_IN_PLAY = (
    "shock",
    "wound",
    "wounds",
    "fatigue",
    "cover",
    "prone",
    "knockout",
    "bonus-dice",
)
_TYPO_SIMILARITY_CUTOFF = 0.74

WarningCallback = Callable[[str], object]


def apply_traits(decision: Decision[BGradeState], sheet: Sheet, typed_traits: Traits) -> Sheet:
    """Return `sheet` with `typed_traits` applied.

    The template is applied first, so that the other keys override its values.
    """
    traits: dict[str, str] = {}
    for key, value in typed_traits.items():
        if traits.setdefault(canonicalize_key(key), value) != value:
            raise Refused(
                f"{canonicalize_key(key)} is given twice, in two spellings. Give it once."
            )
    if "template" in traits:
        sheet = _apply_template(decision, sheet, traits.pop("template"))
    for key in sorted(traits, key=lambda key: key == "hammer"):
        sheet = _apply_trait(decision, sheet, key, traits[key].strip())
    if sheet.hammer and not sheet.flaw:
        raise Refused(
            "A Hammer Time die always comes with a flaw.",
            Hint("Add flaw=TEXT.", form="Give the character one."),
        )
    return sheet


def get_traits(sheet: Sheet) -> dict[str, str]:
    """Return the traits from which `apply_traits` would rebuild `sheet`.

    If the sheet has a template, empty values are included, so that they override the template's.
    """
    stats = [stat for stat in STATS if stat in CORE_STATS or stat in sheet.stats]
    numbers = {stat: sheet.get_base_stat(stat) for stat in stats} | sheet.skills
    texts = {
        "template": sheet.template,
        "caster": "yes" if sheet.caster else "",
        "hammer": sheet.hammer,
        "flaw": sheet.flaw,
        "religion": sheet.religion,
        "weapon": ",".join(sorted(sheet.weapons, key=lambda weapon: weapon != sheet.ready)),
        "armour": sheet.armour,
    }
    texts = {key: value for key, value in texts.items() if value or sheet.template}
    threat_trait = {"threat": sheet.threat_stat} if sheet.threat_stat else {}
    return {key: str(value) for key, value in numbers.items()} | texts | threat_trait


def list_known_skills(game: BGradeState) -> list[str]:
    """Return every skill named by the rulebook, a weapon, a template or a sheet, sorted."""
    return sorted(set(_iter_known_skills(game)))


def _iter_known_skills(game: BGradeState) -> Iterator[str]:
    """Yield the known skills, with duplicates.

    This is lazy so that adding a large group does not read every sheet for each member.
    """
    yield from RULEBOOK_SKILLS
    yield from (weapon.skill for weapon in game.content.weapon.values())
    for template in game.content.template.values():
        yield from (
            key for key, _ in template.traits if key not in NON_NUMERIC_KEYS and key not in STATS
        )
    for sheet in reversed(list(game.characters.values())):
        yield from sheet.skills


def parse_stat(name: str) -> str:
    key = canonicalize_key(names.make_key(name))
    return (
        key
        if key in STATS
        else canonicalize_key(names.resolve_name(key, (*STATS, "coordination"), "stat"))
    )


def parse_skill(game: BGradeState, sheet: Sheet, name: str) -> str:
    """Return the skill key for `name`.

    The key is that of a known skill, of a skill on `sheet` that `name` abbreviates, or of a new
    skill.
    """
    key = canonicalize_key(names.make_key(limits.normalize_name(name, "A skill's name")))
    if key in sheet.skills or key in RULEBOOK_SKILLS:
        return key
    if key in STATS:
        raise Refused(
            f"{key} is a stat, not a skill.",
            Hint(
                "A pool is STAT+SKILL, like dex+dodge.",
                form="A pool is one stat and one skill, such as Dex and Dodge.",
            ),
        )
    if key in _iter_known_skills(game) or not any(skill.startswith(key) for skill in sheet.skills):
        return key
    return names.resolve_name(key, sheet.skills, "skill")


def warn_if_skill_misspelt(
    game: BGradeState, sheet: Sheet, skill: str, warn: WarningCallback
) -> None:
    """Call `warn` if `skill` is new and closely resembles a known skill, stat or key."""
    if not skill or skill in sheet.skills or skill in _iter_known_skills(game):
        return
    if suggestion := names.find_similar_name(
        skill, [*list_known_skills(game), *STATS, *NON_NUMERIC_KEYS], _TYPO_SIMILARITY_CUTOFF
    ):
        warn(f"{skill} is a new skill. Did you mean {suggestion}?")


def _apply_template(decision: Decision[BGradeState], sheet: Sheet, template_name: str) -> Sheet:
    """Return `sheet` with the template applied.

    No stat or skill is lowered, and no non-numeric trait that is already set is replaced.
    """
    if _is_blank(template_name):
        return replace(sheet, template="")
    template = decision.game.content.template[
        decision.game.content.resolve_key("template", template_name)
    ]
    existing_traits, existing_levels = get_traits(sheet), sheet.stats | sheet.skills
    for key, value in template.traits:
        should_apply = (
            not existing_traits.get(key)
            if key in NON_NUMERIC_KEYS
            else int(value) >= existing_levels.get(key, 0)
        )
        if should_apply:
            sheet = _apply_trait(decision, sheet, key, value)
    return replace(sheet, template=template.key)


def _apply_trait(decision: Decision[BGradeState], sheet: Sheet, key: str, value: str) -> Sheet:
    game, is_blank = decision.game, _is_blank(value)
    match key:
        case "caster":
            return replace(sheet, caster=not is_blank and parse_boolean(key, value))
        case "hammer":
            skill = "" if is_blank else parse_skill(game, sheet, value)
            warn_if_skill_misspelt(game, sheet, skill, decision.warn)
            return replace(sheet, hammer=skill)
        case "flaw":
            return replace(sheet, flaw="" if is_blank else value)
        case "religion":
            return replace(sheet, religion=value and limits.normalize_name(value, "A religion"))
        case "threat":
            stat = names.resolve_name(
                canonicalize_key(value) or "best", ("body", "dex", "best"), "threat"
            )
            return replace(sheet, threat_stat="" if stat == "best" else stat)
        case "weapon":
            weapon_names = [] if is_blank else [name for name in value.split(",") if name.strip()]
            weapons = tuple(
                dict.fromkeys(game.content.resolve_key("weapon", name) for name in weapon_names)
            )
            return replace(sheet, weapons=weapons, ready=weapons[0] if weapons else "", dropped=())
        case "armour":
            return replace(
                sheet, armour="" if is_blank else game.content.resolve_key("armour", value)
            )
    return _apply_stat_or_skill(decision, sheet, key, value)


def _apply_stat_or_skill(
    decision: Decision[BGradeState], sheet: Sheet, key: str, value: str
) -> Sheet:
    if key in STATS:
        return replace(
            sheet, stats={**sheet.stats, key: limits.parse_integer(value, key, 0, MAX_DICE)}
        )
    if key in _KEYS_CHANGED_IN_PLAY:
        raise Refused(
            f"{key} changes in play, and cannot be set as a skill.",
            Hint(
                t"Use {CommandLine('hurt')}, {CommandLine('cover')} or {CommandLine('adjust')}.",
                form="The GM can change it once the sheet is written.",
            ),
        )
    if not re.fullmatch(r"[-+−]?[0-9]*", value):
        suggestion = names.find_similar_name(
            key, (*NON_NUMERIC_KEYS, "player", "npc", "dice"), _TYPO_SIMILARITY_CUTOFF
        )
        hint = (
            f"Did you mean {suggestion}?"
            if suggestion
            else f"The other keys are {names.format_list(NON_NUMERIC_KEYS)}."
        )
        raise Refused(
            f"{key} would be a skill, which takes a number, not {limits.quote_input(value)}. "
            f"{hint}",
            code="bad-value",
        )
    if "+" in key or ":" in key:
        raise Refused(f"A skill's name cannot hold + or :, as {key} does. Choose another.")
    warn_if_skill_misspelt(decision.game, sheet, key, decision.warn)
    return replace(
        sheet, skills={**sheet.skills, key: limits.parse_integer(value or 0, key, 0, MAX_DICE)}
    )


def _is_blank(value: str) -> bool:
    return names.make_key(value) in ("", "none")
