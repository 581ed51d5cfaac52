"""The declarations of this package, and which actions always have a button."""

from collections.abc import Mapping

from rollbook.application.actions import (
    campaign,
    characters,
    conditions,
    corrections,
    disputes,
    fights,
    imports,
    items,
    sessions,
    story,
    table,
    threads,
)
from rollbook.application.commands.declaration import Action, Declaration, collect_declarations

PLAY_DECLARATIONS = collect_declarations(
    *(campaign, sessions, characters, fights, conditions, items, table, story, threads),
    *(corrections, disputes, imports),
)


def list_button_actions(game_declarations: Mapping[str, Declaration]) -> list[Action]:
    """Return the game's actions and the common actions that have a `button_label`."""
    declarations = {**game_declarations, **PLAY_DECLARATIONS}.values()
    return [
        declaration
        for declaration in declarations
        if isinstance(declaration, Action) and declaration.button_label
    ]
