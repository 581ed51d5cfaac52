"""The interface between the application and one game."""

from collections.abc import Iterable, Mapping
from typing import Any

from rollbook.application.commands.declaration import Declaration
from rollbook.application.commands.forms import AvailableAction, Question
from rollbook.application.commands.parameters import CompletionContext
from rollbook.application.commands.users import User
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.rules.characters import CharacterChanged, TraitPairs
from rollbook.ledger.record import Record
from rollbook.projections.view import View
lazy from rollbook.importers.sheets.file_sheet import SheetFormat


class GameDefinition[C: Character, G: AnyGameState]:
    """A game's rules (`system`), its wording (`view`), and its own actions and queries.

    The default methods describe a game with no rules. Each `application/<game>` package has an
    instance named `GAME`.
    """

    players_write_sheets = True
    """Whether a player may set traits on a new character, instead of adding a blank sheet."""

    players_edit_sheets = False
    """Whether a player may go on changing their sheet after it has been played."""

    def __init__(self, view: View[C, G], declarations: Mapping[str, Declaration]) -> None:
        self.system, self.view, self.declarations = view.system, view, declarations

    def can_player_write_trait(self, key: str) -> bool:
        """Return whether a player may set the trait `key` on a sheet that they make."""
        return self.players_write_sheets

    def list_character_actions(self, game: G, user: User, sheet: C) -> Iterable[AvailableAction]:
        """Return the actions that the character `sheet` can take in the current state."""
        return ()

    def find_character_creation_action(self, game: G, user: User) -> AvailableAction | None:
        """Return the action by which a player creates a character, or None for the sheet form."""
        return None

    def list_gm_actions(self, game: G) -> Iterable[AvailableAction]:
        """Return the game-specific actions of the GM's panel."""
        return ()

    def list_redo_actions(self, record: Record) -> Iterable[AvailableAction]:
        """Return the GM's actions that reuse what an undo has struck from `record`."""
        return ()

    def list_sheet_actions(self, game: G, user: User, sheet: C) -> Iterable[AvailableAction]:
        """Return the game-specific actions that are displayed on `sheet`."""
        return ()

    def list_sheet_edits(self, game: G, sheet: C) -> Iterable[tuple[str, str | Question]]:
        """Return the GM's shortcuts for editing `sheet`.

        Each is a label, paired with either a `KEY=VALUE` trait or a question.
        """
        return ()

    def list_roll_actions(self, game: G, roll: Rolled) -> Iterable[AvailableAction]:
        """Return the GM's actions that use the total of `roll`, which had no effect of its own."""
        return ()

    def list_change_actions(self, game: G, event: CharacterChanged[C]) -> Iterable[AvailableAction]:
        """Return the GM's actions on the change to a sheet that `event` records."""
        return ()

    def list_sheet_questions(self, game: G, sheet: C | None) -> Iterable[Question]:
        """Return the form for editing `sheet` or, if it is None, for a new character.

        Each question comes from `build_trait_question`, or has the kind `pairs`.
        """
        return ()

    def get_ready_made_script_name(self, game: G) -> str:
        """Return the name of the script, in the game's package, that adds ready-made characters."""
        return "ready-made.txt"

    def suggest_traits(self, context: CompletionContext) -> Iterable[str]:
        """Return the completions for a sheet's traits, as `KEY=` or `KEY=VALUE`."""
        return ()

    def get_sheet_format(self) -> SheetFormat | None:
        """Return the game's own format for `character import`, in addition to TOML and CSV."""
        return None

    def build_templates_command(
        self, game: G, templates: Mapping[str, TraitPairs]
    ) -> Command | None:
        """Return the command that stores `templates`, or None if none of them is new."""
        raise Refused("This game has no templates.")

    def expand_template(self, game: G, command: Command) -> Command:
        """Return `command` with the traits of any GM-only template that it names."""
        return command


AnyGameDefinition = GameDefinition[Any, Any]
