"""The values of a d100 sheet that `adjust` can edit."""

from collections.abc import Sequence

from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.d100.damage import compute_bleeding_start
from rollbook.domain.d100.sheet import (
    DEATH_HEALTH,
    FULL_HEALTH,
    RECOVERED_HEALTH,
    UNCONSCIOUS_HEALTH,
    WAKING_HEALTH,
    D100State,
    Sheet,
)
from rollbook.domain.system import Edit


def get_adjustable_values(sheet: Sheet) -> dict[str, str]:
    flags = {
        "unconscious": sheet.unconscious,
        "revived": sheet.revived,
        "bleeding": sheet.bleeding_since is not None,
    }
    return {"health": str(sheet.health)} | {
        key: "yes" if is_set else "no" for key, is_set in flags.items()
    }


def apply_edits(game: D100State, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
    """Return `sheet` with `edits` applied.

    The `health` edit is first because it also sets the status, which other edits may override.
    """
    for edit in sorted(edits, key=lambda edit: edit.key != "health"):
        if edit.key == "health":
            sheet = _set_health(
                game, sheet, edit.apply_to_integer(sheet.health, maximum=FULL_HEALTH)
            )
        elif edit.key == "bleeding":
            bleeding_since = (
                compute_bleeding_start(game, sheet, sheet.health) if edit.parse_boolean() else None
            )
            sheet = replace(sheet, bleeding_since=bleeding_since)
        else:
            sheet = replace(sheet, **{edit.key: edit.parse_boolean()})
    if sheet.health <= DEATH_HEALTH and not sheet.dead:
        raise Refused(f"Nobody is alive at {sheet.health} Health. Adjust health too.")
    if sheet.health <= UNCONSCIOUS_HEALTH and not (sheet.unconscious or sheet.dead):
        raise Refused(f"Nobody is awake at {sheet.health} Health. Adjust health too.")
    return sheet


def _set_health(game: D100State, sheet: Sheet, health: int) -> Sheet:
    """Return `sheet` with this `health`, and with the status and bleeding that follow from it."""
    sheet = replace(
        sheet,
        dead=health <= DEATH_HEALTH or (sheet.dead and sheet.health > DEATH_HEALTH),
        unconscious=health <= UNCONSCIOUS_HEALTH or (sheet.unconscious and health < WAKING_HEALTH),
        revived=sheet.revived and health < RECOVERED_HEALTH,
    )
    return replace(sheet, health=health, bleeding_since=compute_bleeding_start(game, sheet, health))
