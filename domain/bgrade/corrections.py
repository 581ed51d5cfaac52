"""The B-Grade hooks for correcting a roll."""

from rollbook.domain.bgrade.expiry import FightEffectsCleared
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.benefits import select_preferred_benefit
from rollbook.domain.bgrade.rounds.resolution import Choose, Resolve, RoundEnded
from rollbook.domain.bgrade.rounds.rolling import RoundRolled, reassign_sets
from rollbook.domain.core.event import Event
from rollbook.domain.decision import Decision
from rollbook.domain.rules.game_time import Rested, TimePassed

_KEYS_CLEARED_BY_TIME = ("prone", "knockout", "bonus-dice")


def get_continuation_command(game: BGradeState) -> Choose | Resolve:
    """Return the command that advances the rolled round by one step, as `--auto` would."""
    if hit := game.round.choice:
        return Choose(
            hit.character_id,
            game.paused_at,
            select_preferred_benefit(game, hit, list_available_benefits(game, hit)),
        )
    return Resolve(game.paused_at)


def list_cleared_keys(game: BGradeState, event: Event, character_id: int) -> tuple[str, ...]:
    """Return the keys of the character's adjustable values that `event` resets in `game`."""
    match event:
        case Rested() if event.character_id == character_id:
            return ("shock",) if event.kind == "short" else ("shock", "fatigue")
        case FightEffectsCleared():
            return (*_KEYS_CLEARED_BY_TIME, "cover")
        case TimePassed() if not game.is_in_fight(character_id):
            return _KEYS_CLEARED_BY_TIME
        case RoundRolled():
            return ("bonus-dice",)
        case RoundEnded():
            return ("knockout",)
    return ()


def apply_corrected_roll(
    decision: Decision[BGradeState],
    character_id: int,
    roll_n: int,
    faces: tuple[int, ...],
    cause: Event,
) -> None:
    """Reassign the character's sets from the corrected `faces`.

    Do nothing unless the sets came from the roll `roll_n` and no set has been played this round.
    """
    current_round = decision.game.round
    if (
        current_round.can_pick_sets
        and character_id in current_round.rolled_sets
        and current_round.rolled_sets[character_id].roll == roll_n
    ):
        reassign_sets(decision, character_id, faces, cause)
