"""Looking up a game's `GameDefinition`."""

from functools import cache

from rollbook.application.game_definition import AnyGameDefinition
from rollbook.ledger.record import Record
from rollbook.projections.view import AnyView
lazy from rollbook.application import bgrade, d100, freeform


@cache
def load_game_definition(name: str) -> AnyGameDefinition:
    """Import and return the game `name`. Other games are not imported, to keep start-up fast."""
    match name:
        case "bgrade":
            return bgrade.GAME
        case "d100":
            return d100.GAME
        case "freeform":
            return freeform.GAME
    raise ValueError(f"Unknown game name: {name}")


def get_game_definition(record: Record) -> AnyGameDefinition:
    return load_game_definition(record.system.name)


def get_view(record: Record) -> AnyView:
    return get_game_definition(record).view
