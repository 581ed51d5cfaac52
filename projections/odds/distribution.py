"""Computes the probability distribution of a dice formula's total."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import product

from icepool import Die, Pool
from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.dice import FATE_SIDES, Formula
from rollbook.domain.dice.evaluator import (
    FUNCTIONS,
    apply_operator,
    clamp_value,
    combine_values,
    count_net_successes,
)
from rollbook.domain.dice.modifiers import (
    CLAMP_KINDS,
    COUNT_KINDS,
    EXPLOSION_KINDS,
    FILTER_KINDS,
    RANK_KINDS,
    REROLL_KINDS,
    Modifier,
    filter_by_kind,
    has_kind,
)
from rollbook.domain.dice.tree import (
    DiceTerm,
    ExactNumber,
    FunctionCall,
    Group,
    Node,
    OperatorChain,
    iter_nodes,
    list_addends,
    list_dice_terms,
    list_modifiers,
    strip_label,
)

NEGLIGIBLE_PROBABILITY = 1e-12
"""The probability that may be ignored when a chain of explosions is truncated."""

_MAX_COST = 1_200_000
"""The limit on the estimated cost of one calculation: about one second of CPU time."""


class DistributionEstimate(Struct, frozen=True):
    """A distribution of `totals`, with explosion chains truncated at `NEGLIGIBLE_PROBABILITY`."""

    totals: Die[int]
    is_exact: bool


class _IntractableError(Exception):
    """The distribution would be too slow to compute, or this module has no algorithm for it."""


def compute_exact_distribution(formula: Formula) -> Die[int] | None:
    """Return the exact distribution of the total of `formula`.

    Return None if it cannot be exact, as when dice explode without limit, or would be too slow.
    """
    result = None if _has_unlimited_explosions(formula.root) else estimate_distribution(formula)
    return result.totals if result else None


def compute_totals_by_natural(formula: Formula) -> dict[int, tuple[Fraction, Die[int]]] | None:
    """Return, for each natural face, its chance and the distribution of the total given that face.

    Return None where `compute_exact_distribution` does, and if some roll of `formula` has no
    natural face.
    """
    first_term = next((term for term in list_dice_terms(formula.root) if term.count), None)
    if (
        first_term is None
        or _has_unlimited_explosions(formula.root)
        or not _has_natural_face(first_term, formula.root)
    ):
        return None
    face_modifiers = tuple(
        modifier
        for modifier in first_term.modifiers
        if modifier.kind not in (*CLAMP_KINDS, *COUNT_KINDS)
    )
    get_contribution = partial(_compute_contribution, modifiers=first_term.modifiers)
    try:
        calculator = _DistributionCalculator(formula.root)
        faces = calculator.compute_distribution(replace(first_term, modifiers=face_modifiers))
        totals_by_face = {}
        for face in faces:
            calculator.set_fixed_term(
                first_term, get_contribution(clamp_value(face, first_term.modifiers))
            )
            totals_by_face[face] = (
                faces.probability(face),
                calculator.compute_distribution(formula.root).map(math.floor),
            )
    except _IntractableError:
        return None
    return totals_by_face


@lru_cache(maxsize=64)
def estimate_distribution(formula: Formula, extra_depth: int = 0) -> DistributionEstimate | None:
    """Return the distribution of the total of `formula`, or None if it would be too slow.

    Explosion chains are followed for `extra_depth` more dice than usual.
    """
    try:
        totals = (
            _DistributionCalculator(formula.root, extra_depth)
            .compute_distribution(formula.root)
            .map(math.floor)
        )
    except _IntractableError:
        return None
    return DistributionEstimate(totals, is_exact=not _has_unlimited_explosions(formula.root))


def compute_threshold_chance(
    formula: Formula, comparison: str, threshold: int
) -> tuple[Fraction, bool] | None:
    """Return the chance that the total is `>=` or `<=` `threshold`, and whether it is exact.

    The chance is also exact for a sum with exploding dice, if longer explosion chains would not
    change it. Return None if it would be too slow to compute.
    """
    if (result := estimate_distribution(formula)) is None:
        return None
    probability = result.totals.probability(comparison, threshold)
    is_sum = all(not strip_label(node).children for _, node in list_addends(formula.root))
    if result.is_exact or not is_sum or not 0 < probability < 1:
        return probability, result.is_exact
    deeper_result = estimate_distribution(formula, extra_depth=1)
    return probability, deeper_result is not None and deeper_result.totals.probability(
        comparison, threshold
    ) == probability


def compute_tail_chances(formula: Formula, total: int) -> tuple[Fraction, Fraction] | None:
    """Return the chances of at most `total` and of at least `total`.

    Return None if they would be too slow to compute, or if `total` is not in the distribution.
    """
    if (result := estimate_distribution(formula)) is None or total not in result.totals:
        return None
    return result.totals.probability("<=", total), result.totals.probability(">=", total)


def _has_unlimited_explosions(root: Node) -> bool:
    explosions = filter_by_kind(list_modifiers(root), "explode", "compound", "penetrate")
    return any(explosion.max_uses is None for explosion in explosions)


def _has_natural_face(first_term: DiceTerm, root: Node) -> bool:
    pools = (node for node in iter_nodes(root) if isinstance(node, Group))
    selecting_pools = (
        pool for pool in pools if has_kind(pool.modifiers, *RANK_KINDS, *FILTER_KINDS)
    )
    if any(term is first_term for pool in selecting_pools for term in list_dice_terms(pool)):
        return False
    if first_term.sides == FATE_SIDES or has_kind(
        first_term.modifiers, *EXPLOSION_KINDS, *FILTER_KINDS
    ):
        return False
    return len(_compute_kept_indices(first_term.count, first_term.modifiers)) == 1


def _compute_kept_indices(count: int, modifiers: Sequence[Modifier]) -> range:
    """Return the indices that `modifiers` keep among `count` dice sorted in ascending order."""
    kept = range(count)
    for rank in filter_by_kind(modifiers, *RANK_KINDS):
        remaining_count = max(0, len(kept) - rank.amount)
        kept = {
            "keep-high": kept[remaining_count:],
            "keep-low": kept[: rank.amount],
            "drop-high": kept[:remaining_count],
            "drop-low": kept[rank.amount :],
        }[rank.kind]
    return kept


def _compute_contribution(value: ExactNumber, modifiers: Sequence[Modifier]) -> ExactNumber:
    """Return what a kept die with `value` adds to its term, after filters and success counting."""
    for modifier in filter_by_kind(modifiers, *FILTER_KINDS):
        if modifier.matches(value) == (modifier.kind == "drop-if"):
            return 0
    return count_net_successes(value, modifiers) if has_kind(modifiers, "success") else value


def _build_weighted_die(weighted_outcomes: Iterable[tuple[ExactNumber, int]]) -> Die[ExactNumber]:
    weights: Counter[ExactNumber] = Counter()
    for outcome, weight in weighted_outcomes:
        weights[outcome] += weight
    return Die(weights)


class _DistributionCalculator:
    """Computes the distribution of each node of a formula.

    It estimates the cost of each operation first, and raises `_IntractableError` before the total
    cost exceeds `_MAX_COST`.
    """

    def __init__(self, root: Node, extra_depth: int = 0) -> None:
        self._dice_count = sum(term.count for term in list_dice_terms(root))
        self._variable_term_count = sum(
            has_kind(term.modifiers, *REROLL_KINDS, *EXPLOSION_KINDS)
            for term in list_dice_terms(root)
        )
        self._extra_depth, self._cost = extra_depth, 0
        self._term_cache: dict[DiceTerm, Die[ExactNumber]] = {}
        self._fixed_term: tuple[DiceTerm, ExactNumber] | None = None

    def set_fixed_term(self, term: DiceTerm, value: ExactNumber) -> None:
        """Treat `term` as the constant `value` in later calculations."""
        self._fixed_term = term, value

    def compute_distribution(self, node: Node) -> Die[ExactNumber]:
        if self._fixed_term and node is self._fixed_term[0]:
            return Die([self._fixed_term[1]])
        if isinstance(node, DiceTerm):
            if node not in self._term_cache:
                self._term_cache[node] = self._compute_term(node)
            return self._term_cache[node]
        if isinstance(node, Group) and node.modifiers and node.is_dice_pool:
            return self._compute_dice_group(node)
        members = [self.compute_distribution(child) for child in node.children]
        if isinstance(node, OperatorChain):
            total = members[0]
            for operator, member in zip(node.operators, members[1:], strict=True):
                total = self._combine_dice(partial(apply_operator, operator), total, member)
            return total
        if isinstance(node, FunctionCall) and len(members) > 1:
            return reduce(partial(self._combine_dice, FUNCTIONS[node.function]), members)
        if isinstance(node, Group) and not has_kind(node.modifiers, *FILTER_KINDS):
            return self._compute_pool(members, node.modifiers)
        return self._combine_dice(lambda *values: combine_values(node, values), *members)

    def _add_cost(self, cost: int) -> None:
        self._cost += cost
        if self._cost > _MAX_COST:
            raise _IntractableError

    def _combine_dice(
        self, function: Callable[..., ExactNumber], *dice: Die[ExactNumber]
    ) -> Die[ExactNumber]:
        """Return the distribution of `function` applied to independent `dice`.

        The cost estimate allows for fractions being several times slower than integers, and slower
        still with large denominators.
        """
        sample = function(*(die.outcomes()[0] for die in dice))
        unit_cost = 2 if isinstance(sample, int) else 30 + sample.denominator.bit_length() // 10
        self._add_cost(math.prod(map(len, dice)) * unit_cost)
        result = _build_weighted_die(
            (
                function(*(value for value, _ in combination)),
                math.prod(weight for _, weight in combination),
            )
            for combination in product(*(die.items() for die in dice))
        )
        self._add_cost(10 * len(result))
        return result

    def _sum_dice(self, count: int, die: Die[ExactNumber]) -> Die[ExactNumber]:
        width = int(die.max_outcome() - die.min_outcome()) + 1
        self._add_cost(count * count * width * len(die) // 2)
        return count @ die

    def _compute_pool(
        self, dice: Sequence[Die[ExactNumber]], modifiers: Sequence[Modifier]
    ) -> Die[ExactNumber]:
        """Return the distribution of the pool `dice`.

        Filters are assumed to follow rank modifiers.
        """
        kept_indices = _compute_kept_indices(len(dice), modifiers)
        get_contribution = partial(_compute_contribution, modifiers=modifiers)
        if not kept_indices:
            return Die([0])
        if len(kept_indices) == len(dice):
            if all(die is dice[0] for die in dice) and len(dice) > 1:
                return self._sum_dice(len(dice), self._combine_dice(get_contribution, dice[0]))
            contributions = (self._combine_dice(get_contribution, die) for die in dice)
            return reduce(partial(self._combine_dice, partial(apply_operator, "+")), contributions)
        outcome_count = len({outcome for die in dice for outcome in die})
        identical_dice_counts = Counter(map(id, dice)).values()
        state_count = math.prod((count + 1) * (count + 2) // 2 for count in identical_dice_counts)
        self._add_cost(outcome_count * state_count * (outcome_count * len(kept_indices) + 20))
        pool = Pool(dice)[kept_indices.start : kept_indices.stop]
        if not has_kind(modifiers, *FILTER_KINDS, *COUNT_KINDS):
            return pool.sum()
        return pool.sum(map=get_contribution)

    def _compute_term(self, term: DiceTerm) -> Die[ExactNumber]:
        modifiers = term.modifiers
        if not term.count:
            return Die([0])
        adds_dice = has_kind(modifiers, "explode", "explode-once", "penetrate")
        if adds_dice and not has_kind(modifiers, *RANK_KINDS):
            chain = self._compute_explosion_chain(
                term, lambda value: _compute_contribution(clamp_value(value, modifiers), modifiers)
            )
            return self._sum_dice(term.count, chain)
        if adds_dice:
            return self._compute_exploding_pool(term)
        _check_modifier_order(modifiers)
        return self._compute_pool([self._compute_single_die(term)] * term.count, modifiers)

    def _compute_dice_group(self, group: Group) -> Die[ExactNumber]:
        """Return the distribution of `group`, whose modifiers apply to its individual dice."""
        group_terms, inner_modifiers = list_dice_terms(group), list_modifiers(group.members[0])
        if self._fixed_term and any(term is self._fixed_term[0] for term in group_terms):
            raise _IntractableError
        if len(group_terms) == 1:
            pools = [node for node in iter_nodes(group) if isinstance(node, DiceTerm | Group)]
            modifiers = tuple(modifier for pool in reversed(pools) for modifier in pool.modifiers)
            return self.compute_distribution(replace(group_terms[0], modifiers=modifiers))
        if not has_kind(group.modifiers, *RANK_KINDS) and not has_kind(
            inner_modifiers, *RANK_KINDS, *FILTER_KINDS
        ):
            distributions = (
                self.compute_distribution(replace(term, modifiers=term.modifiers + group.modifiers))
                for term in group_terms
            )
            return reduce(partial(self._combine_dice, partial(apply_operator, "+")), distributions)
        if has_kind(
            inner_modifiers, *RANK_KINDS, *FILTER_KINDS, "explode", "explode-once", "penetrate"
        ):
            raise _IntractableError
        _check_modifier_order(group.modifiers)
        dice = [
            die for term in group_terms for die in [self._compute_single_die(term)] * term.count
        ]
        return self._compute_pool(dice, group.modifiers)

    def _compute_exploding_pool(self, term: DiceTerm) -> Die[ExactNumber]:
        """Return the distribution of a term that both explodes and keeps by rank, like `4d6!kh3`.

        Each die is modelled as some number of highest faces, followed by one lower final face.
        """
        top_face = term.values[-1]
        rank, *other_ranks = filter_by_kind(term.modifiers, *RANK_KINDS)
        faces = self._compute_face_distribution(term)
        exploding_faces = {face for face in faces if self._is_exploding_face(term, face)}
        is_simple = exploding_faces == {top_face} and has_kind(term.modifiers, "explode")
        is_capped = any(modifier.max_uses is not None for modifier in term.modifiers)
        if (
            other_ranks
            or is_capped
            or not is_simple
            or has_kind(term.modifiers, *FILTER_KINDS, *CLAMP_KINDS)
        ):
            raise _IntractableError
        depth = self._compute_truncation_depth(term, faces.probability(top_face))
        explosions_per_die = Die([0])
        for _ in range(depth):
            explosions_per_die = Die(
                [0, explosions_per_die + 1],
                times=[faces.denominator() - faces[top_face], faces[top_face]],
            )
        final_face = faces.reroll([top_face], depth="inf")
        top_contribution = _compute_contribution(top_face, term.modifiers)
        explosion_counts, totals_by_count = self._sum_dice(term.count, explosions_per_die), {}
        final_face_totals: dict[range, Die[ExactNumber]] = {}
        for explosion_count in explosion_counts:
            kept_indices = _compute_kept_indices(term.count + explosion_count, [rank])
            final_face_indices = range(
                min(kept_indices.start, term.count), min(kept_indices.stop, term.count)
            )
            if final_face_indices not in final_face_totals:
                ranks = (
                    Modifier("keep-low", "kl", number=final_face_indices.stop),
                    Modifier("drop-low", "dl", number=final_face_indices.start),
                    *filter_by_kind(term.modifiers, *COUNT_KINDS),
                )
                final_face_totals[final_face_indices] = self._compute_pool(
                    [final_face] * term.count, ranks
                )
            self._add_cost(20 * len(final_face_totals[final_face_indices]))
            totals_by_count[explosion_count] = (
                final_face_totals[final_face_indices]
                + (len(kept_indices) - len(final_face_indices)) * top_contribution
            )
        return explosion_counts.map(totals_by_count)

    def _compute_single_die(self, term: DiceTerm) -> Die[ExactNumber]:
        """Return the distribution of one die of `term`, whose explosions, if any, must compound."""
        die = (
            self._compute_explosion_chain(term, int)
            if has_kind(term.modifiers, "compound")
            else self._compute_face_distribution(term)
        )
        return self._combine_dice(partial(clamp_value, modifiers=term.modifiers), die)

    def _compute_face_distribution(self, term: DiceTerm) -> Die[int]:
        """Return the distribution of the face that a die of `term` shows after all rerolls."""
        self._add_cost(20 * len(term.values))
        if any(modifier.max_uses is not None for modifier in term.modifiers) and term.count > 1:
            raise _IntractableError
        rerolls = [
            modifier
            for modifier in filter_by_kind(term.modifiers, *REROLL_KINDS)
            if modifier.max_uses != 0
        ]
        if len({modifier.kind for modifier in rerolls}) > 1:
            raise _IntractableError
        if any(modifier.max_uses is not None for modifier in rerolls) and has_kind(
            term.modifiers, *EXPLOSION_KINDS
        ):
            raise _IntractableError
        die = Die(term.values)
        rerolled_values = [
            value
            for value in term.values
            if any(modifier.matches(value, term.values) for modifier in rerolls)
        ]
        if not rerolled_values:
            return die
        if has_kind(rerolls, "reroll-once"):
            self._check_dice_limit(term, 0.5)
            return die.reroll(rerolled_values, depth=1)
        if caps := [reroll.max_uses for reroll in rerolls if reroll.max_uses is not None]:
            if len(rerolls) > 1:
                raise _IntractableError
            self._check_cap(caps[0])
            return die.reroll(rerolled_values, depth=caps[0])
        self._check_dice_limit(term, len(rerolled_values) / len(term.values))
        return die.reroll(rerolled_values, depth="inf")

    def _is_exploding_face(self, term: DiceTerm, face: int) -> bool:
        return any(
            modifier.matches(face, term.values)
            for modifier in filter_by_kind(term.modifiers, *EXPLOSION_KINDS)
        )

    def _compute_explosion_chain(
        self, term: DiceTerm, get_contribution: Callable[[int], ExactNumber]
    ) -> Die[ExactNumber]:
        """Return the distribution of one die of `term` plus the dice that its explosions add."""
        faces = self._compute_face_distribution(term)
        exploding_faces = {face for face in faces if self._is_exploding_face(term, face)}
        explosion_chance = sum((faces.probability(face) for face in exploding_faces), Fraction())
        depth = self._compute_chain_depth(term, explosion_chance)
        penetration_penalty = 1 if has_kind(term.modifiers, "penetrate") else 0
        tail: Die[ExactNumber] = Die([0])
        for chain_index in reversed(range(depth + 1)):
            penalty, denominator = penetration_penalty if chain_index else 0, tail.denominator()
            self._add_cost(10 * (len(faces) + len(exploding_faces) * len(tail)))
            tail = _build_weighted_die(
                (get_contribution(face - penalty) + tail_value, weight * tail_weight)
                for face, weight in faces.items()
                for tail_value, tail_weight in (
                    tail.items() if face in exploding_faces else [(0, denominator)]
                )
            )
        return tail

    def _compute_chain_depth(self, term: DiceTerm, explosion_chance: Fraction) -> int:
        """Return the number of consecutive explosions to follow for one die of `term`."""
        explosions = filter_by_kind(term.modifiers, *EXPLOSION_KINDS)
        caps = [explosion.max_uses for explosion in explosions if explosion.max_uses is not None]
        if has_kind(explosions, "explode-once") and 0 not in caps:
            return 1
        if not caps:
            return self._compute_truncation_depth(term, explosion_chance)
        if len(explosions) > 1:
            raise _IntractableError
        self._check_cap(caps[0])
        return caps[0]

    def _check_cap(self, cap: int) -> None:
        """Raise `_IntractableError` if `cap` extra dice per term could exceed `limits.MAX_DICE`."""
        if self._dice_count + cap * self._variable_term_count > limits.MAX_DICE:
            raise _IntractableError
        self._add_cost(cap * cap * 100)

    def _compute_truncation_depth(self, term: DiceTerm, explosion_chance: Fraction) -> int:
        """Return the explosion depth beyond which the remaining probability is negligible."""
        if not explosion_chance:
            return 0
        self._check_dice_limit(term, float(explosion_chance))
        return (
            math.ceil(
                math.log(NEGLIGIBLE_PROBABILITY / self._dice_count) / math.log(explosion_chance)
            )
            + self._extra_depth
        )

    def _check_dice_limit(self, term: DiceTerm, extra_die_chance: float) -> None:
        """Raise `_IntractableError` unless the chance that `term` reaches the limit is negligible.

        The limit is `limits.MAX_DICE`. `extra_die_chance` is the chance that one die causes another
        to be rolled.
        """
        max_dice = term.count + (limits.MAX_DICE - self._dice_count) // self._variable_term_count
        limit_chance = sum(
            math.comb(max_dice, finished_count)
            * (1 - extra_die_chance) ** finished_count
            * extra_die_chance ** (max_dice - finished_count)
            for finished_count in range(term.count)
        )
        if limit_chance > NEGLIGIBLE_PROBABILITY:
            raise _IntractableError


def _check_modifier_order(modifiers: Sequence[Modifier]) -> None:
    """Raise `_IntractableError` if a rank modifier follows a filter in `modifiers`.

    Such a modifier would select among an unknown number of dice.
    """
    selectors = filter_by_kind(modifiers, *RANK_KINDS, *FILTER_KINDS)
    if selectors != [
        *filter_by_kind(modifiers, *RANK_KINDS),
        *filter_by_kind(modifiers, *FILTER_KINDS),
    ]:
        raise _IntractableError
