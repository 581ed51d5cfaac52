"""A B-Grade character as a card, as detail rows, and as JSON."""

from collections.abc import Iterator
from typing import Any, get_args

from rollbook.domain.bgrade.health.armour import compute_remaining_protection
from rollbook.domain.bgrade.health.damage import list_wound_levels
from rollbook.domain.bgrade.model.actions import GuardAction
from rollbook.domain.bgrade.model.content import Reach
from rollbook.domain.bgrade.model.house_rules import SHOCK_DEFEAT
from rollbook.domain.bgrade.model.sheet import CORE_STATS, STATS, MiracleLock, Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Plan
from rollbook.domain.bgrade.penance import describe_remaining_penance, list_penance_kinds
from rollbook.domain.bgrade.rounds.rolling import build_declared_pool
from rollbook.domain.bgrade.threat import compute_resist, compute_threat
from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.core.names import format_list
from rollbook.projections.bgrade.phrases import describe_plan, format_title
from rollbook.projections.text.english import format_count
from rollbook.projections.text.possessions import list_condition_tags
from rollbook.projections.view import Card, Meter


def build_card(game: BGradeState, sheet: Sheet) -> Card:
    track = list_wound_levels(game, sheet.wound)
    level, max_level = track.index(sheet.wound), len(track) - 1
    body = sheet.get_stat("body")
    shock_limit = max(1, body + 1 if SHOCK_DEFEAT.get_value(game) == "exceed" else body)
    meters = [
        Meter(
            "Shock",
            min(sheet.shock, shock_limit),
            shock_limit,
            f"{sheet.shock}/{shock_limit}",
            rising=True,
        ),
        Meter(
            "Wound",
            level,
            max_level,
            format_title(sheet.wound),
            True,
            tuple(map(format_title, track)),
        ),
    ]
    if armour := game.find_armour(sheet):
        shock, wounds = compute_remaining_protection(game, sheet)
        text = (
            f"{shock} shock, {format_count(wounds, 'wound')}" if armour.wounds else f"{shock} shock"
        )
        meters.append(Meter("Armour", shock + wounds, max(1, armour.shock + armour.wounds), text))
    vigour = (
        0
        if sheet.is_down
        else (1 - level / max_level) * (1 - sheet.shock / max(shock_limit, sheet.shock + 1))
    )
    tags = (
        *_list_state_tags(game, sheet),
        *list_condition_tags(sheet),
        *_list_declaration_tags(game, sheet),
    )
    return Card(sheet.id, sheet.name, sheet.status, sheet.is_down, vigour, tuple(meters), tags)


def get_card_cache_key(game: BGradeState, sheet: Sheet) -> object:
    """Return everything that the card of `sheet` depends on.

    The key includes the other sheets only while the card shows a declaration, because a declaration
    may name other characters.
    """
    plan = _find_visible_plan(game, sheet)
    declaration_key = (plan, game.characters) if plan else None
    return sheet, game.rules, game.content, _is_declaring(game, sheet), declaration_key


def find_stale_card_ids(before: BGradeState, after: BGradeState) -> list[int] | None:
    """Return the ids whose `get_card_cache_key` may have changed, without computing each key.

    Return None if any of the keys may have changed.
    """
    if before.rules is not after.rules or before.content is not after.content:
        return None
    if before.round.rolled_at != after.round.rolled_at:
        return None
    old_plans, new_plans = before.round.plans, after.round.plans
    stale_ids = list_changed_ids(before.characters, after.characters)
    if stale_ids and after.round.rolled_at:
        stale_ids += [
            character_id
            for character_id, plan in new_plans.items()
            for action in plan.actions
            if isinstance(action, GuardAction)
        ]
    elif stale_ids:
        stale_ids += new_plans
    if old_plans is not new_plans:
        stale_ids += [
            character_id
            for character_id, plan in new_plans.items()
            if old_plans.get(character_id) is not plan
        ]
        stale_ids += old_plans.keys() - new_plans.keys()
    return stale_ids


def build_sheet_json(game: BGradeState, sheet: Sheet) -> dict[str, Any]:
    shock, wounds = compute_remaining_protection(game, sheet)
    return {
        "stats": {stat: sheet.get_stat(stat) for stat in _list_visible_stats(sheet)},
        "skills": sheet.skills,
        "template": sheet.template or None,
        "caster": sheet.caster,
        "hammer": sheet.hammer or None,
        "flaw": sheet.flaw or None,
        "religion": sheet.religion or None,
        "weapons": list(sheet.weapons),
        "ready": sheet.ready or None,
        "dropped": list(sheet.dropped),
        "wearing": sheet.armour or None,
        "armour": {"shock": shock, "wounds": wounds} if sheet.armour else None,
        "shock": sheet.shock,
        "wound": sheet.wound,
        "unassessed": sheet.unassessed,
        "prone": sheet.prone,
        "knockout": sheet.knockout,
        "cover": sheet.cover,
        "bonus_dice": sheet.bonus_dice,
        "fatigue": sheet.fatigue,
        "locked_miracles": [game.content.miracle[lock.miracle].name for lock in sheet.locks],
        "penances": [
            {
                "miracle": game.content.miracle[lock.miracle].name,
                "kind": penance.kind,
                "text": penance.text,
                "due": penance.due,
                "ready": not describe_remaining_penance(game, penance),
            }
            for lock in sheet.locks
            if (penance := lock.penance)
        ],
        "threat": _compute_threat_by_reach(game, sheet),
        "resist": compute_resist(game, sheet).value,
    }


def list_sheet_details(game: BGradeState, sheet: Sheet) -> list[tuple[str, str]]:
    weapon_suffixes = {sheet.ready: " (in hand)"} | dict.fromkeys(sheet.dropped, " (dropped)")
    rows = [
        (
            "Stats",
            ", ".join(
                f"{format_title(stat)} {sheet.get_stat(stat)}"
                for stat in _list_visible_stats(sheet)
            ),
        ),
        (
            "Skills",
            ", ".join(
                f"{format_title(skill)} {value}"
                for skill, value in sorted(sheet.skills.items())
                if value
            ),
        ),
        (
            "Threat",
            ", ".join(
                f"{reach} {value}" for reach, value in _compute_threat_by_reach(game, sheet).items()
            ),
        ),
        ("Resist", str(compute_resist(game, sheet).value)),
        (
            "Weapons",
            ", ".join(weapon + weapon_suffixes.get(weapon, "") for weapon in sheet.weapons),
        ),
        ("Wearing", sheet.armour),
        ("Template", sheet.template),
        ("Spells", "may cast" if sheet.caster else ""),
        ("Hammer Time", format_title(sheet.hammer)),
        ("Flaw", sheet.flaw),
        ("Religion", sheet.religion),
        ("Treat", "the wound is not yet assessed" if sheet.unassessed else ""),
        *(("Penance", _describe_penance(game, lock)) for lock in sheet.locks),
    ]
    return [(label, text) for label, text in rows if text]


def iter_ongoing_effects(game: BGradeState, sheet: Sheet) -> Iterator[str]:
    if sheet.dead:
        return
    if sheet.wound != "unharmed":
        wound = (
            "Out of Action"
            if sheet.wound == "out-of-action"
            else f"{format_title(sheet.wound)} wound"
        )
        yield f"{wound} (not yet treated)" if sheet.unassessed else wound
    if sheet.shock:
        yield f"{sheet.shock} shock" + (" (defeated)" if sheet.defeated else "")
    if sheet.fatigue:
        yield f"-{sheet.fatigue}d on spells"
    yield from (_describe_penance(game, lock) for lock in sheet.locks)
    yield from list_condition_tags(sheet)


def _list_visible_stats(sheet: Sheet) -> list[str]:
    return [stat for stat in STATS if stat in CORE_STATS or stat in sheet.stats]


def _compute_threat_by_reach(game: BGradeState, sheet: Sheet) -> dict[str, int]:
    return {reach: compute_threat(game, sheet, reach).value for reach in get_args(Reach)}


def _list_state_tags(game: BGradeState, sheet: Sheet) -> list[str]:
    bonus_round = "this" if _is_declaring(game, sheet) else "next"
    tags = (
        (sheet.knockout, f"out for {format_count(sheet.knockout, 'round')}"),
        (sheet.prone, "prone"),
        (sheet.dropped and not sheet.ready, "disarmed"),
        (sheet.armour_wear.degraded, "armour degraded"),
        (sheet.cover, f"cover {sheet.cover}"),
        (sheet.bonus_dice and not sheet.is_down, f"{sheet.bonus_dice:+}d {bonus_round} round"),
        (sheet.fatigue, f"-{sheet.fatigue}d on spells"),
        (sheet.is_fasting, "fasting"),
        *((True, f"{format_title(lock.miracle)} locked") for lock in sheet.locks),
    )
    return [] if sheet.dead else [text for applies, text in tags if applies]


def _is_declaring(game: BGradeState, sheet: Sheet) -> bool:
    return game.is_in_fight(sheet.id) and not game.round.rolled_at


def _find_visible_plan(game: BGradeState, sheet: Sheet) -> Plan | None:
    """Return the plan that the card shows, if any.

    A plan is shown until the round is rolled, or for the whole round if it includes a guard.
    """
    plan = game.round.plans.get(sheet.id)
    is_guarding = plan and any(isinstance(action, GuardAction) for action in plan.actions)
    return plan if is_guarding or not game.round.rolled_at else None


def _list_declaration_tags(game: BGradeState, sheet: Sheet) -> list[str]:
    if (plan := _find_visible_plan(game, sheet)) is None:
        return []
    pool = build_declared_pool(game, sheet.id)
    dice_text = f" ({pool.rolled_dice_count}d{', entered' if plan.faces else ''})" if pool else ""
    return [describe_plan(game, plan.actions, brief=True) + dice_text]


def _describe_penance(game: BGradeState, lock: MiracleLock) -> str:
    miracle = game.content.miracle[lock.miracle]
    if (penance := lock.penance) is None:
        return (
            f"{miracle.name} locked, and owes "
            f"{format_list(list_penance_kinds(miracle.focus), 'or')}"
        )
    if remaining_requirement := describe_remaining_penance(game, penance):
        progress = f"needs {remaining_requirement}"
    else:
        progress = "under way" if penance.kind == "quest" else "can be finished"
    text = f"{penance.kind} for {miracle.name} {progress}"
    return f"{text} ({penance.text})" if penance.text else text
