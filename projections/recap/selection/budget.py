"""Selects the passages that fit a size budget."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.selection.scores import (
    BEST_MOMENT_SCORE,
    DUPLICATE_SCORE,
    ESSENTIAL_SCORE,
    LOW_SCORE_THRESHOLD,
    MINOR_SCORE_THRESHOLD,
)

_REPEAT_DECAY_FACTOR = 0.94
"""A passage's score is multiplied by this once for each higher-ranked passage of its kind."""

_REPEAT_DECAY_FACTORS_BY_KIND = {
    "post": 0.99,
    "narration": 0.99,
    "time": 0.8,
    "recovery": 0.85,
    "check": 0.9,
    "item": 0.9,
    "failure": 0.9,
    "course": 0.3,
    "leader": 0.3,
    "tally": 0.6,
}
_MAX_QUOTE_FRACTION = 0.75
_MAX_USED_FRACTION_FOR_MINOR = 0.3
"""Minor passages are added only while at most this fraction of the budget is used."""
_MAX_USED_SIZE_FOR_LOW_SCORE = 40


def select_passages(
    passages: Sequence[Passage],
    size_budget: float,
    measure_size: Callable[[Passage], int],
    *,
    strict: bool = False,
) -> list[Passage]:
    """Return the highest-scoring `passages` that fit `size_budget`, in their original order.

    Each is selected together with the passages for its `required_events`. A passage with
    `ESSENTIAL_SCORE` may exceed the budget, unless `strict` is true. Of a sum and the hits in its
    `exclusive_events`, only the higher-ranked is selected, but a tally of foes is never excluded.
    """
    index_by_event = {
        n: index
        for index, passage in enumerate(passages)
        if passage.kind == "opening" or not passage.anchor
        for n in passage.event_numbers
    }
    selected_indexes: set[int] = set()
    summed_events, told_events = set[int](), set[int]()
    used_size = total_quote_size = 0
    for index, score in _rank_passages(passages):
        if score < LOW_SCORE_THRESHOLD and used_size > _MAX_USED_SIZE_FOR_LOW_SCORE:
            break
        if score < MINOR_SCORE_THRESHOLD and used_size > size_budget * _MAX_USED_FRACTION_FOR_MINOR:
            break
        passage = passages[index]
        if score == DUPLICATE_SCORE and passage.is_quote:
            continue
        own_events = () if passage.anchor else passage.event_numbers
        if score < ESSENTIAL_SCORE and (
            summed_events.intersection(own_events)
            or (passage.kind != "tally" and told_events.intersection(passage.exclusive_events))
        ):
            continue
        new_indexes = _find_required_indexes(passages, index, index_by_event) - selected_indexes
        added_size = sum(measure_size(passages[new_index]) for new_index in new_indexes)
        quote_size = added_size if passage.is_quote else 0
        fits = used_size + added_size <= size_budget and (
            score >= ESSENTIAL_SCORE
            or total_quote_size + quote_size <= size_budget * _MAX_QUOTE_FRACTION
        )
        if fits or (score >= ESSENTIAL_SCORE and not strict):
            selected_indexes |= new_indexes
            summed_events.update(passage.exclusive_events)
            told_events.update(own_events)
            used_size, total_quote_size = used_size + added_size, total_quote_size + quote_size
    return [passages[index] for index in sorted(selected_indexes)]


def _find_required_indexes(
    passages: Sequence[Passage], index: int, index_by_event: Mapping[int, int]
) -> set[int]:
    """Return `index` and the indexes of the passages that it requires, to a depth of two.

    The depth limit prevents one post from pulling in a whole conversation.
    """
    indexes = {index}
    for _ in range(2):
        indexes |= {
            index_by_event[n]
            for dependent_index in indexes
            for n in passages[dependent_index].required_events
            if n in index_by_event
        }
    return indexes


def _rank_passages(passages: Sequence[Passage]) -> Iterable[tuple[int, float]]:
    """Return `(index, score)` pairs for `passages`, highest score first.

    For variety, the scores of repeated kinds decay. The earlier passage wins a tie.
    """
    kind_counts: Counter[str] = Counter()
    decayed_scores = []
    for index in sorted(range(len(passages)), key=lambda index: -passages[index].score):
        score, kind = passages[index].score, passages[index].kind
        if LOW_SCORE_THRESHOLD <= score < BEST_MOMENT_SCORE:
            score = max(
                LOW_SCORE_THRESHOLD,
                score
                * _REPEAT_DECAY_FACTORS_BY_KIND.get(kind, _REPEAT_DECAY_FACTOR)
                ** kind_counts[kind],
            )
            kind_counts[kind] += 1
        decayed_scores.append((index, score))
    return sorted(decayed_scores, key=lambda pair: -pair[1])
