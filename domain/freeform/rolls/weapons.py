"""Classifying a sheet's entries as rolls to hit or as damage, and pairing them into weapons."""

import re

from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.rolls.outcomes import CheckDice
from rollbook.domain.freeform.state import Sheet

_LARGEST_DAMAGE_DIE = 12


def has_test_die(definition: Definition) -> bool:
    """Return whether the game's checks use a die that damage does not, such as a d20 or a d100."""
    dice = CheckDice.from_definition(definition)
    return dice is not None and dice.sides > _LARGEST_DAMAGE_DIE


def is_test_roll(definition: Definition, sheet: Sheet, key: str) -> bool:
    """Return whether the named roll `key` is a check or a roll to hit, rather than an amount."""
    if "hit" in key.split("-"):
        return True
    dice = CheckDice.from_definition(definition)
    if dice is None or not has_test_die(definition):
        return False
    return re.search(rf"d{dice.sides}(?![0-9])", sheet.rolls[key]) is not None


def is_damage_stat(sheet: Sheet, key: str) -> bool:
    """Return whether the stat `key` is a weapon's fixed damage."""
    return "damage" in key.split("-") or get_own_hit_key(sheet, key) is not None


def get_hit_key(sheet: Sheet, damage_key: str) -> str | None:
    """Return the key that rolls to hit with the weapon `damage_key`: its own, or else `hit`."""
    return get_own_hit_key(sheet, damage_key) or _find_key(sheet, "hit")


def get_damage_key(sheet: Sheet, hit_key: str) -> str | None:
    """Return the key of the damage that follows `hit_key`: its weapon's, or else `damage`."""
    return get_own_damage_key(sheet, hit_key) or _find_key(sheet, "damage")


def get_own_hit_key(sheet: Sheet, damage_key: str) -> str | None:
    """Return `axe-hit` for `axe` or `axe-damage`, if the sheet has it."""
    return _find_key(sheet, f"{damage_key.removesuffix('-damage')}-hit")


def get_own_damage_key(sheet: Sheet, hit_key: str) -> str | None:
    """Return `axe-damage` or `axe` for `axe-hit`, if the sheet has either."""
    weapon = hit_key.removesuffix("-hit")
    return None if weapon == hit_key else _find_key(sheet, f"{weapon}-damage", weapon)


def _find_key(sheet: Sheet, *keys: str) -> str | None:
    return next((key for key in keys if key in sheet.rolls or key in sheet.stats), None)
