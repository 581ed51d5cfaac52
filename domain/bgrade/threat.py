"""The thresholds that sets must reach: the three Threats, Resist, Focus and Difficulty."""

from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    CheckAction,
    Distance,
    MiracleAction,
    SpellAction,
)
from rollbook.domain.bgrade.model.content import Reach
from rollbook.domain.bgrade.model.house_rules import DIFFICULTY
from rollbook.domain.bgrade.model.sets import Threshold
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core.event import Part

THREAT_BY_DISTANCE: dict[Distance | None, int] = {"medium": 6, "long": 8}
DENOUNCE_FOCUS_INCREASE = 2


def compute_threat(
    game: BGradeState, sheet: Sheet, reach: Reach, distance: Distance | None = None
) -> Threshold:
    """Return the character's Threat. Outside melee, cover or distance replaces it if higher."""
    parts = _list_base_threat_parts(game, sheet, reach)
    value = sum(part.value for part in parts) // len(parts)
    if (armour := game.find_armour(sheet)) and armour.threat:
        parts.append(Part("armour", armour.threat, armour.name))
        value += armour.threat
    for part in sheet.list_modifiers("threat"):
        parts.append(part)
        value += part.value
    if sheet.prone:
        parts.append(Part("prone", -1))
        value -= 1
    if reach != "melee":
        for code, minimum in (
            ("cover", sheet.cover),
            ("distance", THREAT_BY_DISTANCE.get(distance, 0)),
        ):
            if minimum:
                parts.append(Part(code, minimum))
                value = max(value, minimum)
    return Threshold(
        "threat", max(0, value), tuple(parts), game.has_declared_guard(sheet.id, "defend")
    )


def compute_resist(game: BGradeState, sheet: Sheet, *, resisting: bool = False) -> Threshold:
    """Return the character's Resist: the average of Spirit and Spellcasting, plus modifiers."""
    parts = [_build_stat_part(sheet, "spirit"), _build_skill_part(sheet, "spellcasting")]
    value = sum(part.value for part in parts) // 2
    if (armour := game.find_armour(sheet)) and armour.resist:
        parts.append(Part("armour", armour.resist, armour.name))
        value += armour.resist
    for part in sheet.list_modifiers("resist"):
        parts.append(part)
        value += part.value
    return Threshold(
        "resist",
        max(0, value),
        tuple(parts),
        resisting or game.has_declared_guard(sheet.id, "resist"),
    )


def compute_focus(base_focus: int, *, denounced: bool) -> Threshold:
    """Return a miracle's Focus. If `denounced`, it is 2 higher and applies to every width."""
    if not denounced:
        return Threshold("focus", base_focus)
    return Threshold(
        "focus",
        base_focus + DENOUNCE_FOCUS_INCREASE,
        (Part("focus", base_focus), Part("denounced", DENOUNCE_FOCUS_INCREASE)),
        True,
    )


def build_difficulty(game: BGradeState, value: int) -> Threshold:
    return Threshold("difficulty", value, exceed=DIFFICULTY.get_value(game) == "exceed")


def compute_threshold(game: BGradeState, action: Action, target_id: int | None) -> Threshold | None:
    """Return the current threshold for a set of `action`, or None if any set succeeds."""
    if isinstance(action, AttackAction) and target_id is not None:
        reach = game.content.get_weapon(action.weapon).reach
        return compute_threat(game, game.characters[target_id], reach, action.distance)
    if isinstance(action, SpellAction) and target_id is not None:
        if game.content.spell[action.spell].offensive:
            return compute_resist(game, game.characters[target_id], resisting=action.resisted)
    elif isinstance(action, MiracleAction):
        denounced = action.denounced or (
            target_id is not None and game.has_declared_guard(target_id, "denounce")
        )
        return compute_focus(game.content.miracle[action.miracle].focus, denounced=denounced)
    elif isinstance(action, CheckAction) and action.difficulty is not None:
        return build_difficulty(game, action.difficulty)
    return None


def _list_base_threat_parts(game: BGradeState, sheet: Sheet, reach: Reach) -> list[Part]:
    """Return the parts that are averaged to give the Threat for `reach`."""
    if reach == "firearm":
        return [_build_stat_part(sheet, "body")]
    if reach == "projectile":
        return [_build_stat_part(sheet, "dex"), _build_skill_part(sheet, "dodge")]
    weapon = game.content.weapon.get(sheet.ready)
    skill = weapon.skill if weapon and weapon.reach == "melee" else sheet.unarmed_skill
    return [
        _build_stat_part(sheet, _select_melee_threat_stat(game, sheet)),
        _build_skill_part(sheet, skill),
    ]


def _select_melee_threat_stat(game: BGradeState, sheet: Sheet) -> str:
    """Return the stat for melee Threat: Body in bulky armour, and Dex with no armour.

    In other armour it is `sheet.threat_stat`, or else the higher of the two.
    """
    armour = game.find_armour(sheet)
    if armour is None:
        return "dex"
    return "body" if armour.bulky else sheet.threat_stat or max("dex", "body", key=sheet.get_stat)


def _build_stat_part(sheet: Sheet, stat: str) -> Part:
    return Part("stat", sheet.get_stat(stat), stat)


def _build_skill_part(sheet: Sheet, skill: str) -> Part:
    return Part("skill", sheet.get_skill(skill), skill)
