"""B-Grade's `GameDefinition`."""

from collections.abc import Iterable
from typing import cast

from rollbook.application.bgrade import (
    attempts,
    declare,
    define,
    odds,
    penances,
    rounds,
    suggestions,
    upkeep,
)
from rollbook.application.commands.declaration import collect_declarations
from rollbook.application.commands.forms import AvailableAction, Question
from rollbook.application.commands.parameters import CompletionContext
from rollbook.application.commands.users import User
from rollbook.application.game_definition import GameDefinition
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.ledger.record import Record
from rollbook.projections.bgrade import VIEW
lazy from rollbook.application.bgrade.controls import character_buttons, round_buttons, sheet_forms


class BGrade(GameDefinition[Sheet, BGradeState]):
    def list_character_actions(
        self, game: BGradeState, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        if game.is_in_fight(sheet.id):
            return round_buttons.iter_combatant_actions(game, user, sheet)
        return character_buttons.iter_out_of_fight_actions(game, user, sheet)

    def list_gm_actions(self, game: BGradeState) -> Iterable[AvailableAction]:
        yield from round_buttons.iter_gm_actions(game) if game.fight else ()
        yield from character_buttons.iter_gm_actions(game)
        yield from sheet_forms.iter_finish_penance_actions(game)

    def list_redo_actions(self, record: Record) -> Iterable[AvailableAction]:
        return round_buttons.iter_keep_dice_actions(record, cast(BGradeState, record.state.game))

    def list_sheet_actions(
        self, game: BGradeState, user: User, sheet: Sheet
    ) -> Iterable[AvailableAction]:
        return sheet_forms.iter_sheet_actions(game, sheet)

    def list_sheet_questions(self, game: BGradeState, sheet: Sheet | None) -> Iterable[Question]:
        return sheet_forms.iter_sheet_questions(game, sheet)

    def suggest_traits(self, context: CompletionContext) -> Iterable[str]:
        return suggestions.suggest_traits(context)


GAME = BGrade(VIEW, collect_declarations(declare, rounds, attempts, penances, upkeep, define, odds))
