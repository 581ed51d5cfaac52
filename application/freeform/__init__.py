"""The freeform game's `GameDefinition`."""

from collections.abc import Iterable, Mapping

from rollbook.application.commands.declaration import collect_declarations
from rollbook.application.commands.forms import AvailableAction, Question
from rollbook.application.commands.parameters import CompletionContext
from rollbook.application.commands.users import User
from rollbook.application.freeform import (
    actions,
    conditions,
    define,
    health,
    odds,
    rolls,
    sheets,
    turns,
)
from rollbook.application.game_definition import GameDefinition
from rollbook.domain.core import names
from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Rolled
from rollbook.domain.freeform.sheets.templates import (
    DefineTemplates,
    expand_template,
    parse_template,
)
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.rules.characters import (
    AddCharacter,
    CharacterChanged,
    SetCharacter,
    TraitPairs,
)
from rollbook.projections.freeform import VIEW
lazy from rollbook.application.freeform.columns import SPREADSHEET_FORMAT
lazy from rollbook.application.freeform.controls import panel, sheet_forms
lazy from rollbook.importers.sheets.file_sheet import SheetFormat


class Freeform(GameDefinition[Sheet, FreeformState]):
    players_edit_sheets = True

    def list_character_actions(
        self, game: FreeformState, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        return panel.iter_character_actions(game, user, sheet)

    def list_gm_actions(self, game: FreeformState) -> Iterable[AvailableAction]:
        return panel.iter_gm_actions(game)

    def list_sheet_actions(
        self, game: FreeformState, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        return sheet_forms.iter_editing_actions(game, sheet)

    def list_change_actions(
        self, game: FreeformState, event: CharacterChanged[Sheet]
    ) -> Iterable[AvailableAction]:
        return sheet_forms.iter_revert_actions(game, event)

    def can_player_write_trait(self, key: str) -> bool:
        return key not in sheets.GM_TRAIT_KEYS

    def list_roll_actions(self, game: FreeformState, roll: Rolled) -> Iterable[AvailableAction]:
        return panel.iter_roll_actions(game, roll)

    def list_sheet_questions(self, game: FreeformState, sheet: Sheet | None) -> Iterable[Question]:
        return sheet_forms.iter_sheet_questions(game, sheet)

    def get_ready_made_script_name(self, game: FreeformState) -> str:
        return f"ready-made-{game.definition.name.lower() or 'd20'}.txt"

    def suggest_traits(self, context: CompletionContext) -> Iterable[str]:
        """Return the game's meters and defence stat, and the keys that existing sheets have."""
        game: FreeformState = context.game
        used_keys = (
            key
            for sheet in game.characters.values()
            for key in (*sheet.numeric_values, *sheet.rolls)
        )
        keys = (*(kind.key for kind in game.definition.meters), game.definition.defence, *used_keys)
        return [f"{key}=" for key in dict.fromkeys(keys) if key]

    def get_sheet_format(self) -> SheetFormat:
        return SPREADSHEET_FORMAT

    def build_templates_command(
        self, game: FreeformState, templates: Mapping[str, TraitPairs]
    ) -> Command | None:
        changed = tuple(
            (name, traits)
            for name, traits in templates.items()
            if parse_template(game, name, traits) != game.templates.get(names.make_key(name))
        )
        return DefineTemplates(changed, hidden=True) if changed else None

    def expand_template(self, game: FreeformState, command: Command) -> Command:
        if isinstance(command, AddCharacter | SetCharacter):
            return expand_template(game, command)
        return command


GAME = Freeform(
    VIEW, collect_declarations(rolls, actions, health, conditions, turns, define, odds, sheets)
)
