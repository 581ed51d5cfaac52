"""The values of a sheet that change in play, as `adjust` reads and writes them."""

from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from rollbook.domain.bgrade.health.armour import compute_degraded_wear
from rollbook.domain.bgrade.health.damage import list_wound_levels, shift_wound_level
from rollbook.domain.bgrade.model.sheet import (
    MAX_DICE,
    WOUND_LEVELS,
    ArmourWear,
    MiracleLock,
    Sheet,
    WoundLevel,
)
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.system import Edit


def get_adjustable_values(sheet: Sheet) -> dict[str, str]:
    """Return the values of `sheet` that `adjust` can edit, as text.

    `absorbed-shock` and `absorbed-wounds` are the damage that the armour has absorbed.
    """
    values: dict[str, object] = {
        "shock": sheet.shock,
        "wound": sheet.wound,
        "unassessed": "yes" if sheet.unassessed else "no",
        "prone": "yes" if sheet.prone else "no",
        "knockout": sheet.knockout,
        "cover": sheet.cover,
        "bonus-dice": sheet.bonus_dice,
        "fatigue": sheet.fatigue,
        "locked-miracles": ",".join(lock.miracle for lock in sheet.locks) or "none",
        "ready": sheet.ready or "none",
    }
    if sheet.armour:
        values["absorbed-shock"] = sheet.armour_wear.shock
        values["absorbed-wounds"] = sheet.armour_wear.wounds
        values["degraded"] = sheet.armour_wear.degraded
    return {key: str(value) for key, value in values.items()}


def apply_edits(game: BGradeState, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
    """Return `sheet` with `edits` applied.

    The `wound` edit is applied first: it also sets `unassessed`, which another edit may override.
    """
    for edit in sorted(edits, key=lambda edit: edit.key != "wound"):
        field_name = edit.key.replace("-", "_")
        if edit.key == "wound":
            sheet = _apply_wound_edit(game, sheet, edit)
        elif edit.key in ("unassessed", "prone"):
            sheet = replace(sheet, **{field_name: edit.parse_boolean()})
            if edit.key == "unassessed" and sheet.unassessed and sheet.wound == "unharmed":
                raise Refused(
                    f"{sheet.name} would be marked as unassessed with no wound. Adjust wound too."
                )
        elif edit.key == "locked-miracles":
            sheet = replace(sheet, locks=_compute_edited_locks(game, sheet, edit))
        elif edit.key == "ready":
            weapon = edit.parse_choice((*sheet.weapons, "none"))
            dropped = tuple(
                dropped_weapon for dropped_weapon in sheet.dropped if dropped_weapon != weapon
            )
            sheet = replace(sheet, ready="" if weapon == "none" else weapon, dropped=dropped)
        elif edit.key in ("absorbed-shock", "absorbed-wounds", "degraded"):
            sheet = replace(
                sheet, wear={**sheet.wear, sheet.armour: _compute_edited_wear(game, sheet, edit)}
            )
        else:
            value = edit.apply_to_integer(
                int(get_adjustable_values(sheet)[edit.key]), *_get_allowed_range(sheet, edit)
            )
            sheet = replace(sheet, **{field_name: value})
    return sheet


def _get_allowed_range(sheet: Sheet, edit: Edit) -> tuple[int, ...]:
    """Return the minimum, and the maximum if there is one, of the value that `edit` may produce.

    `-=` cannot turn bonus dice into a penalty, because the dice that it is meant to remove may have
    lapsed already. A penalty is set with `=`.
    """
    if edit.key == "bonus-dice":
        return (0 if edit.op == "-=" and sheet.bonus_dice >= 0 else -MAX_DICE, MAX_DICE)
    return (0, 10) if edit.key == "cover" else (0,)


def _apply_wound_edit(game: BGradeState, sheet: Sheet, edit: Edit) -> Sheet:
    """Return `sheet` with `edit` applied. `edit.value` is a level name or a number of levels."""
    if edit.op == "=" and not edit.value.strip().isdigit():
        wound = cast(WoundLevel, edit.parse_choice(list_wound_levels(game, sheet.wound)))
    else:
        wound = shift_wound_level(
            game, "unharmed" if edit.op == "=" else sheet.wound, edit.apply_to_integer(0)
        )
    is_worse = WOUND_LEVELS.index(wound) > WOUND_LEVELS.index(sheet.wound)
    unassessed = is_worse or (sheet.unassessed and wound != "unharmed")
    return replace(sheet, wound=wound, unassessed=unassessed)


def _compute_edited_locks(game: BGradeState, sheet: Sheet, edit: Edit) -> tuple[MiracleLock, ...]:
    typed_names = [
        name for name in edit.value.split(",") if names.make_key(name) not in ("", "none")
    ]
    edited_keys = [game.content.resolve_key("miracle", name) for name in typed_names]
    locked_keys = [lock.miracle for lock in sheet.locks]
    keys_by_operator = {
        "=": edited_keys,
        "+=": locked_keys + edited_keys,
        "-=": [key for key in locked_keys if key not in edited_keys],
    }
    return tuple(
        sheet.find_lock(key) or MiracleLock(0, key)
        for key in dict.fromkeys(keys_by_operator[edit.op])
    )


def _compute_edited_wear(game: BGradeState, sheet: Sheet, edit: Edit) -> ArmourWear:
    wear, armour = sheet.armour_wear, game.content.armour[sheet.armour]
    if edit.key == "absorbed-shock":
        return replace(wear, shock=edit.apply_to_integer(wear.shock, 0, armour.shock))
    if edit.key == "absorbed-wounds":
        return replace(wear, wounds=edit.apply_to_integer(wear.wounds, 0, armour.wounds))
    degradation_count = edit.apply_to_integer(wear.degraded, 0, 2)
    if degradation_count == wear.degraded:
        return wear
    return compute_degraded_wear(armour, wear, degradation_count)
