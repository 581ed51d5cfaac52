"""B-Grade's `View`, which delegates to the modules of this package."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rollbook.domain.bgrade import SYSTEM
from rollbook.domain.bgrade.checks import Attempted, Checked, Opposed, SetsFound
from rollbook.domain.bgrade.health.recovery import WoundAssessed
from rollbook.domain.bgrade.magic import PowerEvent
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.declaration import Declared
from rollbook.domain.bgrade.rounds.resolution import Hit, Missed
from rollbook.domain.bgrade.rounds.rolling import RoundRolled, SetsAssigned
from rollbook.domain.bgrade.rounds.set_selection import SetsPicked
from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.projections.bgrade import cards, phrases
from rollbook.projections.bgrade.narration import NARRATOR
from rollbook.projections.bgrade.narration.attempts import is_pool
from rollbook.projections.bgrade.orders import iter_initiative_orders
from rollbook.projections.bgrade.targets import list_event_target_ids
from rollbook.projections.bgrade.waiting import build_turn_status
from rollbook.projections.view import (
    Card,
    FightPart,
    FreeDieChoice,
    InitiativeSlot,
    RecapNote,
    TurnStatus,
    View,
)
lazy from rollbook.projections.bgrade import stunts
lazy from rollbook.projections.bgrade.odds import ODDS
lazy from rollbook.projections.bgrade.recap_notes import find_recap_note
lazy from rollbook.projections.odds.game_odds import Odds

_SetOutcome = Hit | Missed | Checked | Attempted | Opposed | PowerEvent | WoundAssessed


class BGradeView(View[Sheet, BGradeState]):
    narrator = NARRATOR

    @property
    def odds(self) -> Odds[BGradeState]:
        return ODDS

    def group_pool_faces(self, roll: Rolled) -> Sequence[Sequence[int]] | None:
        return phrases.group_equal_faces(roll.faces) if is_pool(roll) else None

    def has_free_die(self, roll: Rolled) -> bool:
        return is_pool(roll) and any(part.code == "hammer" for part in roll.parts)

    def find_free_die_choice(self, step: Step) -> FreeDieChoice | None:
        match event := step.event:
            case SetsFound() | SetsAssigned() if event.hammer:
                return FreeDieChoice(event.cause, event.hammer)
            case SetsPicked() if event.hammer:
                return FreeDieChoice(
                    step.after.game.round.rolled_sets[event.character_id].roll, event.hammer
                )
        return None

    def list_used_faces(self, step: Step) -> tuple[int, ...] | None:
        if isinstance(event := step.event, _SetOutcome):
            return (event.set.height,) * event.set.width if event.set else ()
        return None

    def build_card(self, game: BGradeState, sheet: Sheet) -> Card:
        return cards.build_card(game, sheet)

    def get_card_cache_key(self, game: BGradeState, sheet: Sheet) -> object:
        return cards.get_card_cache_key(game, sheet)

    def find_stale_card_ids(
        self, before: BGradeState, after: BGradeState
    ) -> Collection[int] | None:
        return cards.find_stale_card_ids(before, after)

    def build_sheet_json(self, game: BGradeState, sheet: Sheet) -> dict[str, Any]:
        return cards.build_sheet_json(game, sheet)

    def list_sheet_details(self, game: BGradeState, sheet: Sheet) -> Sequence[tuple[str, str]]:
        return cards.list_sheet_details(game, sheet)

    def summarize_character(self, game: BGradeState, sheet: Sheet) -> str:
        return phrases.format_title(sheet.template)

    def list_ongoing_effects(self, game: BGradeState, sheet: Sheet) -> Sequence[str]:
        return tuple(cards.iter_ongoing_effects(game, sheet))

    def list_impairments(self, game: BGradeState, sheet: Sheet) -> Sequence[str]:
        impairments = {"prone": sheet.prone, "disarmed": sheet.dropped and not sheet.ready}
        return () if sheet.dead else [name for name, applies in impairments.items() if applies]

    def build_turn_status(self, game: BGradeState) -> TurnStatus:
        return build_turn_status(game)

    def iter_initiative_orders(
        self, games: Iterable[BGradeState]
    ) -> Iterable[tuple[InitiativeSlot, ...]]:
        return iter_initiative_orders(games)

    def list_target_ids(self, step: Step) -> Collection[int]:
        return list_event_target_ids(step)

    def find_recap_note(self, step: Step) -> RecapNote | None:
        return find_recap_note(step)

    def apply_amendments(self, steps: Iterable[Step]) -> Iterable[Step]:
        return stunts.apply_stunt_amendments(steps)

    def find_fight_part(self, step: Step) -> FightPart | None:
        """A round begins at its first declaration, or at its roll if nobody declared."""
        current_round = step.before.game.round
        starts_round = isinstance(step.event, Declared | RoundRolled) and not current_round.plans
        return FightPart("round", current_round.number) if starts_round else None


VIEW = BGradeView(SYSTEM)
