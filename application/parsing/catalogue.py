"""Looking up declared actions and queries by name."""

from collections.abc import Sequence

from rollbook.application import passages
from rollbook.application.actions.declarations import PLAY_DECLARATIONS
from rollbook.application.commands.declaration import Declaration, collect_declarations
from rollbook.application.games import load_game_definition
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, HelpCommand, Hint
from rollbook.domain.system_registry import SYSTEM_NAMES
lazy from rollbook.application.commands import formula_odds

COMMON_DECLARATIONS = PLAY_DECLARATIONS | collect_declarations(passages)

REPLACEABLE_ACTIONS = ("roll", "condition add")
"""The common actions that a game may override, provided that it accepts all their parameters."""


def build_catalogue(system: str) -> dict[str, Declaration]:
    """Return every declaration that is available in the game `system`, by name."""
    return {**COMMON_DECLARATIONS, **load_game_definition(system).declarations}


def find_cross_game_query(
    name: str, args: Sequence[str], systems: Sequence[str]
) -> Declaration | None:
    """Return the `odds` query for a bare pool or for dice notation, if `args` ask for one.

    These work in any campaign, and without one. `systems` has the campaign's game or, with no
    campaign, every game. Freeform's own `odds` already accepts notation.
    """
    if name != "odds":
        return None
    if any(arg.partition("=")[0] == "--pool" for arg in args):
        return load_game_definition("bgrade").declarations[name]
    if tuple(systems) == ("freeform",):
        return None
    return formula_odds.compute_odds if formula_odds.is_notation_query(args) else None


def check_not_in_other_game(name: str, system: str) -> None:
    """Raise `Refused` if the command `name`, which `system` lacks, belongs to another game."""
    if declaring_systems := [
        other_system
        for other_system in SYSTEM_NAMES
        if name in load_game_definition(other_system).declarations
    ]:
        raise Refused(
            t"{CommandLine(name)} is a command of {names.format_list(declaring_systems)}, and this "
            t"campaign plays {system}.",
            Hint(t"{HelpCommand()} lists its commands."),
            code="other-game",
        )
