"""The brief recap: the highest-scoring passages in one chat message, to be read aloud."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from rollbook.projections.recap.document import Document, Paragraph, Quote, Text, UserText
from rollbook.projections.recap.edits import iter_sentence_passages
from rollbook.projections.recap.formats.discord import measure_rendered_length
from rollbook.projections.recap.open_items import list_ongoing_effects
from rollbook.projections.recap.paragraphs import vary_wordings
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.posts import truncate_quote
from rollbook.projections.recap.phrases import (
    anonymise_group_members,
    build_sentence,
    fill_template,
    format_series,
    join_texts,
    quote_user_text,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.budget import select_passages
from rollbook.projections.recap.session_summary import SessionSummary
from rollbook.projections.recap.sitting_summary import SittingSummary
from rollbook.projections.recap.story import list_candidate_passages
from rollbook.projections.threads import Thread

MAX_BRIEF_LENGTH = 1_000

_MAX_QUOTE_WORDS = 40
_MAX_THREADS, _MAX_THREADS_LENGTH = 4, 250
_MIN_SCORE = 40
_MAX_SCORES_BY_KIND = {
    "opening": 12,
    "blow": 42,
    "attrition": 39,
    "outcome": 62,
    "tally": 39,
    "price": 39,
    "failure": 45,
    "rescue": 70,
    "thread": 39,
    "time": 39,
    "recovery": 39,
    "death-save": 39,
    "step-ins": 39,
}
"""A fight's opening is told only with something that happens in the fight."""

_OMITTED_KINDS = ("scene", "dispute", "course", "leader", "flight")
_CLIMAX_SCORE = 99
"""The score of the last fight's result, which only a hero's death exceeds."""
_RESOLUTION_SCORE = 92
"""The score of a closed thread or a named foe's fall, which outrank a hero's passing fall."""
_POST_SCORE_FACTOR, _MIN_SPEECH_WORDS = 0.7, 20
"""A character's short post scores less, because it lacks its context when read aloud."""


def build_brief(
    campaign_name: str, sessions: Sequence[SessionSummary | SittingSummary]
) -> Document:
    """Build the brief of `sessions`, without event numbers, disputes or overturned results.

    It starts with the open threads. Nothing from a fight is told without its result, if it had one.
    """
    last_session = sessions[-1]
    threads = last_session.open_threads if isinstance(last_session, SessionSummary) else ()
    opening = fill_template(
        "Previously, in {}{}:", UserText(campaign_name), _describe_open_threads(threads)
    )
    group_names = {group_name for session in sessions for group_name in session.group_names}
    passages = [passage for session in sessions for passage in _list_brief_candidates(session)]
    superseded_events = {passage.n for passage in passages if passage.kind == "outcome"}
    superseded_events.discard(max(superseded_events, default=0))
    passages = [
        passage
        for passage in passages
        if passage.starred_by
        or passage.edit
        or not (
            passage.kind == "outcome" and passage.n in superseded_events and not passage.synopsis
        )
        if passage.edit or passage.n not in {thread.n for thread in threads}
    ]

    def measure_passage(passage: Passage) -> int:
        variants = (replace(passage, content=wording) for wording in passage.alternative_wordings)
        spoken_texts = (
            anonymise_group_members(_format_for_reading_aloud(variant), group_names)
            for variant in (passage, *variants)
        )
        return 1 + max(map(measure_rendered_length, spoken_texts))

    selected = select_passages(
        passages,
        MAX_BRIEF_LENGTH - 1 - measure_rendered_length(opening),
        measure_passage,
        strict=True,
    )
    texts = [_format_for_reading_aloud(passage) for passage in vary_wordings(selected, group_names)]
    return (Paragraph(join_texts([opening, *(texts or [("nothing of note.",)])])),)


def _describe_open_threads(threads: Sequence[Thread]) -> Text:
    """List the newest of `threads` that fit `_MAX_THREADS_LENGTH`, or return () if none does."""
    titles = [quote_user_text(thread.title) for thread in threads[-_MAX_THREADS:]]
    while sum(map(measure_rendered_length, titles)) > _MAX_THREADS_LENGTH:
        del titles[0]
    return fill_template(" (still open: {})", format_series(titles)) if titles else ()


def _list_brief_candidates(session: SessionSummary | SittingSummary) -> list[Passage]:
    """Return the passages that reach `_MIN_SCORE`, and the passages that those require.

    If there are none, return all that reach `LOW_SCORE_THRESHOLD`.
    """
    all_passages = (
        session.list_candidate_passages()
        if isinstance(session, SittingSummary)
        else list_candidate_passages(session, list_ongoing_effects(session))
    )
    context_events = _map_events_to_fight_context(session)
    passages, told_threads = list[Passage](), set[Hashable]()
    for passage in filter(_can_be_read_aloud, sorted(all_passages, key=lambda passage: passage.n)):
        is_routine = False
        if passage.kind in ("fall", "rescue") and passage.thread_key:
            is_routine = (passage.kind, passage.thread_key) in told_threads
            told_threads.add((passage.kind, passage.thread_key))
        elif passage.kind == "fall":  # A fight's synopsis covers its nameless foes.
            is_routine = not session.view.is_imported
        passages.append(
            replace(
                truncate_quote(passage, _MAX_QUOTE_WORDS),
                score=_compute_brief_score(passage, is_routine=is_routine),
                required_events=passage.required_events + context_events.get(passage.n, ()),
            )
        )
    outcome_indexes = [index for index, passage in enumerate(passages) if passage.synopsis]
    for index in outcome_indexes:
        outcome = passages[index]
        score = max(outcome.score, _CLIMAX_SCORE * (index == outcome_indexes[-1]))
        passages[index] = replace(
            outcome, content=outcome.synopsis, score=score, required_events=(), anchor=0
        )
    passages += (
        replace(sentence, score=scores.MANDATORY_SCORE, event_numbers=())
        for passage in all_passages
        for sentence in iter_sentence_passages(passage)
    )
    # The first narration sets the scene, and the last says where the party was left.
    indexes = [index for index, passage in enumerate(passages) if passage.kind == "narration"]
    for index in indexes[:1] + indexes[-1:]:
        score = max(passages[index].score, scores.BEST_MOMENT_SCORE)
        passages[index] = replace(passages[index], score=score)
    high_scoring = [passage for passage in passages if passage.score >= _MIN_SCORE]
    required_events = {n for passage in high_scoring for n in passage.required_events}
    candidate_passages = [
        passage
        for passage in passages
        if passage.score >= _MIN_SCORE or not required_events.isdisjoint(passage.event_numbers)
    ]
    return candidate_passages or [
        passage for passage in passages if passage.score >= scores.LOW_SCORE_THRESHOLD
    ]


def _map_events_to_fight_context(
    session: SessionSummary | SittingSummary,
) -> dict[int, tuple[int, ...]]:
    """Map each event of a fight to that of its outcome if it has a synopsis, or of its opening."""
    return {
        passage.n: context.event_numbers[:1]
        for part in session.parts
        for context in sorted(part.passages, key=lambda passage: bool(passage.synopsis))
        if context.kind == "opening" or context.synopsis
        for passage in part.passages
        if not passage.is_quote
    }


def _can_be_read_aloud(passage: Passage) -> bool:
    if passage.edit:
        return passage.edit == "pin" and passage.kind != "scene"
    return passage.kind not in _OMITTED_KINDS and not passage.is_corrected


def _compute_brief_score(passage: Passage, *, is_routine: bool) -> float:
    """Return a score that puts deaths, resolutions and revelations first."""
    if passage.edit == "pin":
        return scores.MANDATORY_SCORE
    if passage.starred_by:
        return passage.score
    if is_routine and passage.score < scores.HERO_DEATH_SCORE:
        return _MIN_SCORE - 1
    if passage.kind == "resolution" or (
        passage.kind == "fall" and passage.score == scores.FOE_DOWN_SCORE
    ):
        return _RESOLUTION_SCORE
    if passage.kind in _MAX_SCORES_BY_KIND:
        return min(passage.score, _MAX_SCORES_BY_KIND[passage.kind])
    if passage.is_quote and passage.score >= scores.REVELATION_SCORE:
        return passage.score
    if passage.is_quote:
        is_remark = passage.kind == "post" and passage.word_count < _MIN_SPEECH_WORDS
        return passage.score * (_POST_SCORE_FACTOR if is_remark else 1)
    return passage.score * (1 if passage.score > scores.HERO_DOWN_SCORE else 0.9)


def _format_for_reading_aloud(passage: Passage) -> Text:
    content = passage.content
    if isinstance(content, Quote):
        quote_body = " ".join(filter(None, map(str.strip, content.lines)))
        if not content.label:
            return (UserText(quote_body),)
        has_quotation_marks = any(mark in quote_body for mark in '"“')
        return fill_template(
            "{}: {}",
            content.label,
            (UserText(quote_body),) if has_quotation_marks else quote_user_text(quote_body),
        )
    assert isinstance(content, tuple)
    return build_sentence(content, purpose=passage.purpose)
