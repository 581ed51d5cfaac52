"""The d100 game's `GameDefinition`."""

from collections.abc import Iterable

from rollbook.application.commands.declaration import collect_declarations
from rollbook.application.commands.forms import AvailableAction, Question
from rollbook.application.commands.parameters import CompletionContext
from rollbook.application.commands.users import User
from rollbook.application.d100 import attacks, checks, health, odds, stats
from rollbook.application.game_definition import GameDefinition
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.sheet import POWERS, D100State, Sheet
from rollbook.domain.d100.stats import POWERS_BY_HEALS_VALUE, TRAIT_KEYS
from rollbook.projections.d100 import VIEW
lazy from rollbook.application.d100 import controls, sheet_forms
lazy from rollbook.application.d100.bios import BIO_FORMAT
lazy from rollbook.importers.sheets.file_sheet import SheetFormat


class D100(GameDefinition[Sheet, D100State]):
    players_write_sheets = False

    def can_player_write_trait(self, key: str) -> bool:
        return key in {f"{power}-power" for power in POWERS}

    def list_character_actions(
        self, game: D100State, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        return controls.iter_character_actions(game, user, sheet)

    def find_character_creation_action(self, game: D100State, user: User) -> AvailableAction | None:
        return controls.build_roll_stats_action(user, None) if user.witness else None

    def list_gm_actions(self, game: D100State) -> Iterable[AvailableAction]:
        return controls.iter_gm_actions()

    def list_roll_actions(self, game: D100State, roll: Rolled) -> Iterable[AvailableAction]:
        return controls.iter_roll_actions(roll)

    def list_sheet_actions(
        self, game: D100State, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        return () if user.seat.is_gm else sheet_forms.iter_name_power_actions(sheet)

    def list_sheet_edits(
        self, game: D100State, sheet: Sheet
    ) -> Iterable[tuple[str, str | Question]]:
        return sheet_forms.iter_healing_edits(sheet)

    def list_sheet_questions(self, game: D100State, sheet: Sheet | None) -> Iterable[Question]:
        return sheet_forms.iter_sheet_questions(sheet)

    def suggest_traits(self, context: CompletionContext) -> Iterable[str]:
        return [
            *(f"{key}=" for key in TRAIT_KEYS if key != "heals"),
            *(f"heals={mark}" for mark in POWERS_BY_HEALS_VALUE),
        ]

    def get_sheet_format(self) -> SheetFormat:
        return BIO_FORMAT


GAME = D100(VIEW, collect_declarations(stats, checks, attacks, health, odds))
