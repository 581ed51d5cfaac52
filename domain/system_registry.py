"""The games that Rollbook plays, by the names that their campaigns store."""

from rollbook.domain.core import names
from rollbook.domain.system import AnyGameSystem
lazy from rollbook.domain import bgrade, d100, freeform

SYSTEM_NAMES = ("bgrade", "d100", "freeform")


def load_system(name: str) -> AnyGameSystem:
    """Import and return the game `name`. The others are not imported, to keep start-up fast."""
    match names.resolve_exact_name(name, SYSTEM_NAMES, "game"):
        case "bgrade":
            return bgrade.SYSTEM
        case "d100":
            return d100.SYSTEM
        case _:
            return freeform.SYSTEM
