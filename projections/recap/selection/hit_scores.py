"""Scores hits by how much they stand out from the others in the same segment."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from rollbook.projections.recap.analysis.results import Hit
from rollbook.projections.recap.document import UserText
from rollbook.projections.recap.selection import scores

_MAJOR_FOE_DAMAGE_SHARE = 0.3
"""A nameless foe who takes this share of all damage to NPCs, in several hits, counts as named."""
_MIN_HITS_ON_MAJOR_FOE = 4
_MAX_FALLS_TOLD_SINGLY = 4
_DECISIVE_RELATIVE_WEIGHT = 0.6
_HEAVY_VIGOUR_LOSS = 0.35
_HEAVY_HIT_COUNT = 3
"""In a long fight, this many of the heaviest hits are never routine."""
_EXTRA_TARGET_BONUS = 12


class HitScorer:
    """In a fight, a routine hit scores too low to be selected, because it is summed instead."""

    def __init__(self, hits: Sequence[Hit], *, is_in_fight: bool) -> None:
        self._is_in_fight = is_in_fight
        self._hit_counts = Counter(hit.target for hit in hits)
        self._npc_weights: Counter[UserText] = Counter()
        for hit in hits:
            self._npc_weights[hit.target] += hit.weight * (hit.target.role != "hero")
        hits = [hit for hit in hits if not hit.is_overkill]
        by_weight = sorted(hits, key=lambda hit: (hit.weight, -hit.n))
        self._max_weight = max(1, by_weight[-1].weight) if hits else 1
        self._heavy_weight = (
            by_weight[-_HEAVY_HIT_COUNT - 1].weight if len(hits) > 4 * _HEAVY_HIT_COUNT else inf
        )
        heaviest_by_attacker = {
            hit.attacker if hit.target.role != "hero" else None: hit.n for hit in by_weight
        }
        self._heaviest_events = set(heaviest_by_attacker.values())
        self._last_falls = {hit.target: hit.n for hit in hits if hit.is_fall}

    def score_hits(self, hits: Sequence[Hit]) -> float:
        """Return the score of one passage for `hits`, which are simultaneous."""
        score = max(map(self._score_hit, hits))
        if len(hits) > 1:
            fall_count = sum(hit.is_fall for hit in hits)
            bonus = _EXTRA_TARGET_BONUS * (len(hits) - 1 + fall_count)
            return max(score, min(scores.ESSENTIAL_SCORE, score + bonus * self._get_size(hits)))
        return score / 10 if self._is_routine(hits[0]) else score

    def _get_size(self, hits: Sequence[Hit]) -> float:
        """Return the total weight of `hits` as a fraction of the heaviest hit's, at most 1."""
        return min(1, sum(hit.weight for hit in hits) / self._max_weight)

    def _is_routine(self, hit: Hit) -> bool:
        if hit.new_status or hit.is_fall or hit.is_critical or hit.purpose or hit.is_ambush:
            return False
        is_heavy = hit.weight > self._heavy_weight or (
            hit.target.role == "hero" and hit.vigour_lost >= _HEAVY_VIGOUR_LOSS
        )
        if (is_heavy and hit.attacker) or hit.n in self._heaviest_events or not self._is_in_fight:
            return False
        return self._hit_counts[hit.target] > 1 or self._get_size([hit]) < _DECISIVE_RELATIVE_WEIGHT

    def _score_hit(self, hit: Hit) -> float:
        if hit.is_overkill:
            return 0
        role, size = hit.target.role, self._get_size([hit])
        if hit.is_fall:
            score = self._score_fall(hit)
        elif role == "hero" and hit.new_status == "stable":
            score = scores.STABILISED_SCORE
        elif role == "hero":
            wound_score = 58 if "wound" in hit.damage else 0
            score = min(80, max(14 + 95 * hit.vigour_lost, wound_score, 50 * size))
        elif role == "named":
            score = max(18 + 80 * min(hit.vigour_lost, 0.6), 55 * size)
        else:
            score = 4 + 8 * hit.vigour_lost + 24 * size
        attempt = hit.attempt
        is_surprising = attempt and attempt.surprise >= scores.SURPRISE_THRESHOLD
        bonus = 18 * hit.is_ambush + 2 * scores.PURPOSE_BONUS * bool(hit.purpose)
        bonus += 18 * hit.is_critical + 20 * bool(is_surprising and hit.target.role != "hero")
        is_decisive = size >= _DECISIVE_RELATIVE_WEIGHT or hit.is_fall
        if (
            hit.is_critical
            and is_decisive
            and (role != "nameless" or (hit.attacker and hit.attacker.role == "hero"))
        ):
            return max(score, scores.ESSENTIAL_SCORE)
        return max(score, min(scores.ESSENTIAL_SCORE - 1, score + bonus))

    def _score_fall(self, hit: Hit) -> float:
        role = hit.target.role
        if role == "hero":
            if hit.new_status == "dead":
                return scores.HERO_DEATH_SCORE
            is_interim = hit.earlier_fall_count > 1 and self._last_falls[hit.target] != hit.n
            return scores.REPEATED_FALL_SCORE if is_interim else scores.HERO_DOWN_SCORE
        is_major = (
            self._hit_counts[hit.target] >= _MIN_HITS_ON_MAJOR_FOE
            and self._npc_weights[hit.target] >= _MAJOR_FOE_DAMAGE_SHARE * self._npc_weights.total()
        )
        if role == "named" or is_major:
            return scores.FOE_DOWN_SCORE
        if hit.n == max(self._last_falls.values()):
            return 70
        return 54 if len(self._last_falls) <= _MAX_FALLS_TOLD_SINGLY else 35
