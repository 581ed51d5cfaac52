"""Adjusts each passage's score according to the rest of the session.

Rollbook cannot interpret a post's text. It goes by the words that a post adds, and by its position:
people write about what has just happened or is about to.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from rollbook.projections.recap.document import Quote, Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.novelty import Novelty, find_banter, iter_novelties

_MAJOR_SCORE_THRESHOLD = 70
_PROXIMITY_BONUSES = (12, 8, 4, 2)
"""The bonus for a quote that is 1, 2, 3 or 4 passages away from a major passage."""

_PERIOD_COUNT = 5
_PERIOD_DECAY_FACTOR, _SPEAKER_DECAY_FACTOR = 0.95, 0.85
"""A quote's score decays for each better one in its period, and in its speaker's run of posts."""

_MAX_QUOTES_WITH_FILLER, _MAX_FILLER_WORDS = 25, 6
_MAX_REVELATIONS = 5
_MIN_REVELATION_SCORE = 72
_REPEATABLE_KINDS = (
    "spell",
    "event",
    "roll",
    "check",
    "failure",
    "time",
    "leader",
    "condition",
    "reaction",
)
"""A passage of these kinds is a duplicate if an earlier one has the same wording."""

_AFTER_SUCCESS_BONUS = 8
"""The bonus for a quote that follows a success, since it probably says what was discovered."""

_MAX_REPLY_WORDS = 12
_ADJACENT_EVENT_DISTANCE = 2
"""The distance to a post that follows immediately: one event for its command, one for the post."""
_ATTEMPT_KINDS = ("success", "failure", "trial")


def adjust_scores(passages: Sequence[Passage], cause_events: Collection[int]) -> list[Passage]:
    """Return `passages` with their scores and required events adjusted for context.

    `cause_events` are the events that caused the player characters' ongoing effects.
    """
    quoted_words = set(re.findall(r"\w+", " ".join(map(_get_quote_text, passages)).lower()))
    rescored, seen_wordings = [], set()
    for passage in sorted(passages, key=lambda passage: passage.n):
        score = passage.score
        if score > scores.MINOR_SCORE_THRESHOLD and not quoted_words.isdisjoint(passage.item_nouns):
            score += scores.MENTIONED_ITEM_BONUS
        is_cause = not passage.anchor and any(n in cause_events for n in passage.event_numbers)
        if is_cause and scores.LOW_SCORE_THRESHOLD <= score < scores.BEST_MOMENT_SCORE:
            score = min(scores.BEST_MOMENT_SCORE - 1, score + scores.ONGOING_EFFECT_BONUS)
        if passage.kind in _REPEATABLE_KINDS and score < scores.MANDATORY_SCORE:
            if (passage.content, passage.purpose) in seen_wordings:
                score = min(score, scores.LOW_SCORE_THRESHOLD - 1)
            seen_wordings.add((passage.content, passage.purpose))
        rescored.append(replace(passage, score=score))
    best_keys = {passage.key for passage in find_best_moments(rescored).values()}
    rescored = [
        replace(passage, score=max(passage.score, scores.BEST_MOMENT_SCORE))
        if passage.actor and passage.key in best_keys
        else passage
        for passage in rescored
    ]
    rescored = list(_demote_banter(rescored))
    notable = [passage for passage in rescored if passage.score >= scores.MINOR_SCORE_THRESHOLD]
    minor = (passage for passage in rescored if passage.score < scores.MINOR_SCORE_THRESHOLD)
    return list(_add_thread_requirements([*_rescore_quotes(notable), *minor]))


def _demote_banter(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yield `passages`. A post that is banter gets `DUPLICATE_SCORE`, unless it is starred."""
    posts = [
        (passage.n, passage.content.label, _get_quote_text(passage))
        for passage in passages
        if passage.kind == "post" and isinstance(passage.content, Quote) and not passage.starred_by
    ]
    banter_events = {posts[index][0] for index in find_banter([post[1:] for post in posts])}
    for passage in passages:
        is_banter = passage.is_quote and passage.n in banter_events
        yield replace(passage, score=scores.DUPLICATE_SCORE) if is_banter else passage


def find_best_moments(passages: Sequence[Passage]) -> dict[int, Passage]:
    """Map each hero's id to the highest-scoring of `passages` that describes a deed of theirs."""
    return {
        passage.actor.character_id: passage
        for passage in sorted(passages, key=lambda passage: (passage.score, -passage.n))
        if passage.actor and passage.actor.role == "hero" and not passage.is_corrected
    }


def _add_thread_requirements(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Make each passage require the last of its thread.

    An item's passage also requires the first, so that a loss is not described without the gain.
    """
    threaded_passages = [
        passage for passage in sorted(passages, key=lambda passage: passage.n) if passage.thread_key
    ]
    first_by_thread = {passage.thread_key: passage for passage in reversed(threaded_passages)}
    last_by_thread = {passage.thread_key: passage for passage in threaded_passages}
    for passage in passages:
        endpoints = [last_by_thread[passage.thread_key]] if passage.thread_key else []
        if endpoints and passage.kind == "item":
            endpoints.append(first_by_thread[passage.thread_key])
        required_events = tuple(
            endpoint.event_numbers[0] for endpoint in endpoints if endpoint is not passage
        )
        yield replace(passage, required_events=passage.required_events + required_events)


def _rescore_quotes(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yield `passages`, scoring each quote by what it adds, and requiring its context."""
    quote_indexes = [index for index, passage in enumerate(passages) if passage.is_quote]
    quote_scores = _score_quotes(passages, quote_indexes)
    narration_indexes = [index for index in quote_indexes if passages[index].kind == "narration"]
    for index, passage in enumerate(passages):
        if index not in quote_scores:
            yield passage
            continue
        score = quote_scores[index]
        if index in narration_indexes[:1]:
            score = max(score, scores.FIRST_NARRATION_SCORE)
        required_passages = [
            neighbour
            for neighbour in passages[index - 1 : index]
            if _is_context_for(neighbour, passage)
            and quote_scores.get(index - 1) != scores.DUPLICATE_SCORE
        ]
        if scores.DUPLICATE_SCORE < score < scores.BEST_MOMENT_SCORE and any(
            neighbour.kind == "success" for neighbour in required_passages
        ):
            score = min(score + _AFTER_SUCCESS_BONUS, scores.BEST_MOMENT_SCORE - 1)
        if _is_question(passage) and quote_scores.get(index + 1) != scores.DUPLICATE_SCORE:
            required_passages += (
                neighbour for neighbour in passages[index + 1 : index + 2] if neighbour.is_quote
            )
        yield replace(
            passage,
            score=score,
            required_events=tuple(neighbour.event_numbers[0] for neighbour in required_passages),
        )


def _score_quotes(passages: Sequence[Passage], indexes: Sequence[int]) -> dict[int, float]:
    """Return the score of the quote at each of `indexes`, spread over periods and speakers."""
    quotes = [passages[index] for index in indexes]
    labels = [quote.content.label if isinstance(quote.content, Quote) else () for quote in quotes]
    known_names = {
        word
        for label in set(labels)
        for span in label
        if isinstance(span, UserText) and span.role == "hero"
        for word in span.text.lower().split()
    }
    novelties = list(iter_novelties([*map(_get_quote_text, quotes)], known_names))
    base_scores = [
        quote.score + novelty.bonus + _compute_proximity_bonus(passages, index)
        for index, quote, novelty in zip(indexes, quotes, novelties, strict=True)
    ]
    run_starts: list[int] = []
    for rank, label in enumerate(labels):
        is_same_run = rank and label == labels[rank - 1] and indexes[rank - 1] == indexes[rank] - 1
        run_starts.append(run_starts[-1] if is_same_run else rank)
    period_counts, run_counts = Counter[int](), Counter[int]()
    quote_scores, revelation_count = {}, 0
    for rank in sorted(range(len(quotes)), key=lambda rank: -base_scores[rank]):
        period, run = rank * _PERIOD_COUNT // len(quotes), run_starts[rank]
        score = base_scores[rank] * _PERIOD_DECAY_FACTOR ** period_counts[period]
        score *= _SPEAKER_DECAY_FACTOR ** run_counts[run]
        is_revelation = novelties[rank].is_revealing and score >= _MIN_REVELATION_SCORE
        if quotes[rank].score >= scores.MANDATORY_SCORE:
            score = quotes[rank].score
        elif novelties[rank].is_duplicate:
            score = scores.DUPLICATE_SCORE
        elif len(quotes) > _MAX_QUOTES_WITH_FILLER and _is_filler(labels[rank], novelties[rank]):
            score = min(score / 2, scores.MINOR_SCORE_THRESHOLD - 1)
        elif is_revelation and revelation_count < _MAX_REVELATIONS:
            score = scores.REVELATION_SCORE + 1 - revelation_count / _MAX_REVELATIONS
            revelation_count += 1
        else:
            score = max(scores.LOW_SCORE_THRESHOLD, min(score, scores.BEST_MOMENT_SCORE - 4))
        period_counts[period] += 1
        run_counts[run] += 1
        quote_scores[indexes[rank]] = score
    return quote_scores


def _is_filler(label: Text, novelty: Novelty) -> bool:
    """Return whether a quote with this `label` is a hero's line that adds only a few words."""
    is_by_hero = any(
        isinstance(span, UserText) and span.page and span.role == "hero" for span in label
    )
    return is_by_hero and not novelty.is_revealing and novelty.new_word_count <= _MAX_FILLER_WORDS


def _compute_proximity_bonus(passages: Sequence[Passage], index: int) -> int:
    """Return the bonus for the nearest major passage in the same scene as `passages[index]`."""
    best_bonus = 0
    for direction in (-1, 1):
        for distance, bonus in enumerate(_PROXIMITY_BONUSES, 1):
            if not 0 <= (other_index := index + direction * distance) < len(passages):
                break
            other = passages[other_index]
            if other.kind == "scene":
                break
            if other.score >= _MAJOR_SCORE_THRESHOLD and other.kind != "dispute":
                best_bonus = max(best_bonus, bonus)
    return best_bonus


def _is_context_for(earlier: Passage, quote: Passage) -> bool:
    """Return whether `quote` responds to the `earlier` passage.

    It does if it answers a question, is a short reply to a quote, or comments on an attempt.
    """
    if not earlier.is_quote:
        is_adjacent = quote.n - max(earlier.event_numbers, default=0) <= _ADJACENT_EVENT_DISTANCE
        return earlier.kind in _ATTEMPT_KINDS and (quote.kind == "narration" or is_adjacent)
    is_reply = quote.kind == "post" and len(_get_quote_text(quote).split()) <= _MAX_REPLY_WORDS
    return is_reply or _is_question(earlier)


def _is_question(passage: Passage) -> bool:
    return _get_quote_text(passage).rstrip('"” ').endswith("?")


def _get_quote_text(passage: Passage) -> str:
    return " ".join(passage.content.lines) if isinstance(passage.content, Quote) else ""
