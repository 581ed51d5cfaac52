"""Scores from 0 to 100 for a passage's importance to the players. A recap selects the highest."""

from collections.abc import Sequence
from fractions import Fraction

from rollbook.projections.recap.analysis.recoveries import Recovery
from rollbook.projections.recap.analysis.results import Attempt, Hit
from rollbook.projections.recap.document import Role, UserText

MANDATORY_SCORE = 1_000.0
"""The score of a passage that is included regardless of the word budget.

Examples are a starred passage, a secret in the GM's copy, and a fight's opening and outcome.
"""

ESSENTIAL_SCORE = 85
"""A passage that scores this much is in a recap regardless of the budget, but not in a brief."""

LOW_SCORE_THRESHOLD = 10.0
"""A passage that scores less is included only if the story is almost empty."""

MINOR_SCORE_THRESHOLD = 32.0
"""A passage that scores less is included only if the story would otherwise be short."""

SURPRISE_THRESHOLD = Fraction(7, 10)
"""A result is surprising if the opposite result had at least this probability."""

HERO_DEATH_SCORE, HERO_DOWN_SCORE, HERO_RESCUE_SCORE = 100, 90, 88
FOE_DOWN_SCORE, REVELATION_SCORE, REPEATED_FALL_SCORE = 87, 86, 60
BEST_MOMENT_SCORE = 84
"""The highest score of a passage that must fit the budget. It is exempt from repeat decay."""
SHAPE_SCORES = {"course": 80, "leader": 76, "tally": 78, "cost": 82}
DUPLICATE_SCORE, RESOURCE_SCORE = 1, 12
OVERTURNED_SCORE, UPHELD_SCORE, DISPUTED_SCORE = 72, 36, 25
STEP_IN_SCORE, FAILURE_PRICE_SCORE = 70, 70
NOTE_SCORE = 60
FIRST_NARRATION_SCORE = 70
NARRATION_SCORE = 58
NPC_POST_SCORE = 56
HERO_POST_SCORE = 52
STUNT_SCORE, PENANCE_SCORE = 50, 42
THREAD_SCORE, STABILISED_SCORE = 86, 70
HERO_RETIREMENT_SCORE, HERO_ARRIVAL_SCORE, HERO_ADVANCEMENT_SCORE, RENAME_SCORE = 66, 62, 60, 76
HOUSE_RULE_SCORE = 35
IMPORT_SCORE = 30
ADJUSTMENT_SCORE = 20
EFFECT_SCORE = 26
ONGOING_EFFECT_SCORE = 8
PURPOSE_BONUS = 14
"""The bonus for an action whose player stated its purpose."""

MENTIONED_ITEM_BONUS = 16
"""The bonus for the gain or loss of an item that a post or a note mentions."""

ONGOING_EFFECT_BONUS = 12
"""The bonus for the cause of an effect that a player character still has when the session ends."""

ENTRANCE_SCORES: dict[Role, float] = {"hero": 20, "named": 58, "nameless": 32}
EXIT_SCORES: dict[Role, float] = {"hero": 75, "named": 74, "nameless": 64}
CONDITION_SCORES: dict[Role, float] = {"hero": 40, "named": 20, "nameless": 6}
NATURAL_20_DEATH_SAVE_SCORES: dict[Role, float] = {"hero": 95, "named": 60, "nameless": 32}
REST_SCORE = 40
FEATURE_SCORE = 78
"""The score of an imported foe's special ability that calls for a save."""
NATURAL_CHECK_SCORES: dict[int, float] = {20: 40, 1: 31}
"""The scores of a hero's imported check, by the face of its d20."""
MIN_HIGH_CHECK_TOTAL = 20


def score_attrition(hits: Sequence[Hit]) -> float:
    """Return the score of the sum of `hits` on one character, who is still standing."""
    if hits[-1].vigour_left <= 0.15:
        return 80
    vigour_lost = min(1, sum(hit.vigour_lost for hit in hits))
    return min(74, 8 + 45 * vigour_lost + 4 * len(hits))


def score_death_saves(role: Role, failure_count: int, *, is_first_sign: bool) -> float:
    """Return the score of a series of saves. `is_first_sign` means that no fall is recorded."""
    if role != "hero":
        return 40 if role == "named" else 6
    return HERO_DOWN_SCORE if is_first_sign else min(ESSENTIAL_SCORE, 45 + 20 * failure_count)


def score_attempt(attempt: Attempt, *, is_in_fight: bool) -> float:
    """Return the score of `attempt`.

    Outside a fight, a roll with a purpose scores high, because it decides what is discovered.
    """
    if attempt.is_secret:
        return MANDATORY_SCORE
    if attempt.actor.role != "hero":
        return 24 if attempt.purpose else 2
    score = 4.0 if is_in_fight else 16.0
    if attempt.purpose:
        score = 64 if attempt.success else 48 if is_in_fight else 40
    if attempt.purpose and attempt.is_attack:
        return 31  # An attack that dealt damage is scored as a hit instead.
    if attempt.surprise >= SURPRISE_THRESHOLD and not attempt.is_attack:
        score += (30 if attempt.success else 10) * float(attempt.surprise)
    return min(ESSENTIAL_SCORE - 1, score)


def score_recovery(recovery: Recovery, *, is_in_fight: bool) -> float:
    """Return the score of `recovery`. Healing matters most in a fight, and when it is needed."""
    role, healer = recovery.target.role, recovery.healer
    if recovery.revives and role == "hero":
        if recovery.earlier_fall_count > 1:
            return REPEATED_FALL_SCORE
        return HERO_RESCUE_SCORE if healer else 55
    if role != "hero":
        if role == "named" and healer and (recovery.revives or healer.role == "hero"):
            return ESSENTIAL_SCORE if recovery.vigour_before < 0.25 else 60
        return 45 if recovery.revives and role == "named" else 8
    urgency = (
        25 * (recovery.vigour_before < 0.25 <= 2 * recovery.vigour_gained) if is_in_fight else -12
    )
    return min(70, (24 if healer else 9) + 50 * recovery.vigour_gained + urgency)


def score_spell(level: int | None) -> float:
    """Return the score of an imported spell. A cantrip, at level 0, is routine."""
    return 6 if level == 0 else min(80, 28 + 10 * (level or 1))


def score_transfer(
    *, involves_hero: bool, is_lost: bool, is_unique: bool, has_purpose: bool
) -> float:
    """Return the score of an item transfer. A unique item, such as a key, outscores coins."""
    if not involves_hero:
        return 6
    score = (30 if is_lost else 40) if is_unique else (14 if is_lost else 30)
    return score + PURPOSE_BONUS * has_purpose


def get_max_role_score(scores_by_role: dict[Role, float], characters: list[UserText]) -> float:
    return max(scores_by_role[character.role] for character in characters)
