"""Effects that expire when a fight ends, when time passes, or when a character rests."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.health.recovery import heal_shock
from rollbook.domain.bgrade.magic import FatigueEnded
from rollbook.domain.bgrade.model.sheet import ArmourWear, Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Round
from rollbook.domain.bgrade.penance import count_night_of_prayer
from rollbook.domain.bgrade.rounds.resolution import KnockoutCounted, StoodUp
from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.event import CharacterGameEvent, Event, GameEvent
from rollbook.domain.decision import Decision


class FightEffectsCleared(GameEvent, frozen=True, tag="regrouped"):
    """The fight is ending, and `character_ids` lose its effects, such as cover and being prone."""

    rounds: int
    character_ids: tuple[int, ...] = field(default=(), name="who")

    def apply(self, game: BGradeState) -> BGradeState:
        for character_id in self.character_ids:
            game = game.with_sheet(_remove_fight_effects(game.characters[character_id]))
        return replace(game, round=Round())


class BonusDiceLapsed(CharacterGameEvent, frozen=True, tag="dice-lapsed"):
    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, bonus_dice=0)


def clear_fight_effects(decision: Decision[BGradeState]) -> None:
    current_round = decision.game.round
    round_count = current_round.number if current_round.rolled_at else current_round.rounds_finished
    sheets = decision.game.characters.values()
    decision.emit(
        FightEffectsCleared(
            round_count, tuple(sheet.id for sheet in sheets if _has_fight_effects(sheet))
        )
    )


def expire_effects_outside_fight(decision: Decision[BGradeState], cause: Event) -> None:
    """Clear knockout, prone and bonus dice from the living characters who are not in a fight."""
    for character_id, sheet in decision.game.characters.items():
        if sheet.dead or decision.game.is_in_fight(character_id):
            continue
        if sheet.knockout:
            decision.emit(KnockoutCounted(character_id, 0), cause)
        if sheet.prone:
            decision.emit(StoodUp(character_id), cause)
        if sheet.bonus_dice:
            decision.emit(BonusDiceLapsed(character_id), cause)


def apply_rest(
    decision: Decision[BGradeState], character_id: int, kind: RestKind, cause: Event
) -> None:
    """Clear shock, and after meditation or a night also fatigue. No rest heals a wound."""
    sheet = decision.game.characters[character_id]
    heal_shock(decision, character_id, sheet.shock, None, cause)
    if sheet.fatigue and kind != "short":
        decision.emit(FatigueEnded(character_id), cause)
    if kind == "night":
        count_night_of_prayer(decision, character_id, cause)


def _has_fight_effects(sheet: Sheet) -> bool:
    effects = (sheet.prone, sheet.knockout, sheet.cover, sheet.bonus_dice, sheet.dropped)
    return any(effects) or any(wear.degraded for wear in sheet.wear.values())


def _remove_fight_effects(sheet: Sheet) -> Sheet:
    return replace(
        sheet,
        prone=False,
        knockout=0,
        cover=0,
        bonus_dice=0,
        dropped=(),
        ready=sheet.ready or next(iter(sheet.dropped), ""),
        wear={armour: ArmourWear(wear.shock, wear.wounds) for armour, wear in sheet.wear.items()},
    )


EVENTS = (FightEffectsCleared, BonusDiceLapsed)
