"""The narrative part of a recap: the passages that fit the word budget, under their headings."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from math import inf

from msgspec.structs import replace

from rollbook.projections.recap.document import Block, Heading, Text
from rollbook.projections.recap.edits import iter_sentence_passages
from rollbook.projections.recap.open_items import OngoingEffects
from rollbook.projections.recap.paragraphs import add_connectives, build_paragraphs, vary_wordings
from rollbook.projections.recap.parts import PlaySummary, SessionPart
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.posts import truncate_quote
from rollbook.projections.recap.phrases import (
    build_sentence,
    fill_template,
    format_series,
    spell_count,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.budget import select_passages
from rollbook.projections.recap.selection.emphasis import adjust_scores
from rollbook.projections.recap.session_summary import SessionSummary

_MIN_WORD_BUDGET, _MAX_WORD_BUDGET = 330, 620
_WORDS_PER_CANDIDATE = 2
"""The word budget grows by this much for each passage that could be told."""

_MAX_QUOTE_WORDS, _MAX_REVELATION_WORDS = 50, 80
_SCENE_HEADING_LEVEL, _SUBHEADING_LEVEL = 2, 3


def list_candidate_passages(
    session: SessionSummary, ongoing_effects: Sequence[OngoingEffects]
) -> list[Passage]:
    """Return all the passages of `session`, with scores adjusted for context.

    Passages that caused a player character's `ongoing_effects` score higher.
    """
    cause_events = {
        n
        for effects in ongoing_effects
        if effects.character.role == "hero"
        for n in effects.cause_events
    }
    return adjust_scores(session.passages, cause_events)


def select_story_passages(
    passages: Sequence[Passage], group_names: Collection[str], *, full: bool
) -> list[Passage]:
    """Return the passages to include, in their final wording.

    With `full`, there is no word budget, so only routine passages other than quotes are omitted.
    The GM's edits apply after the selection, so that an edit changes no other passage.
    """
    word_budget = min(_MAX_WORD_BUDGET, _MIN_WORD_BUDGET + _WORDS_PER_CANDIDATE * len(passages))
    selected = select_passages(
        [_fit_quote(passage, full=full) if passage.is_quote else passage for passage in passages],
        inf if full else word_budget,
        lambda passage: passage.word_count,
    )
    selected_by_key = {passage.key: passage for passage in selected}
    told = [
        passage if passage.edit == "pin" else selected_by_key[passage.key]
        for passage in passages
        if passage.edit == "pin" or (passage.key in selected_by_key and passage.edit != "drop")
    ]
    return [
        *add_connectives(vary_wordings(told, group_names)),
        *(sentence for passage in passages for sentence in iter_sentence_passages(passage)),
    ]


def describe_edits(passages: Sequence[Passage]) -> Text:
    """Return a sentence that counts the dropped and the pinned `passages`, if there are any."""
    clauses = [
        (f"{verb} {spell_count(count, 'passage')}",)
        for edit, verb in (("drop", "dropped"), ("pin", "pinned"))
        if (count := sum(passage.edit == edit for passage in passages))
    ]
    return build_sentence(fill_template("the GM {}", format_series(clauses))) if clauses else ()


def _fit_quote(passage: Passage, *, full: bool) -> Passage:
    if full or passage.score >= scores.MANDATORY_SCORE:
        return replace(passage, score=max(passage.score, scores.LOW_SCORE_THRESHOLD))
    is_revelation = passage.score >= scores.REVELATION_SCORE
    return truncate_quote(passage, _MAX_REVELATION_WORDS if is_revelation else _MAX_QUOTE_WORDS)


def list_story_blocks(session: PlaySummary, selected_passages: Sequence[Passage]) -> list[Block]:
    """Return the story's blocks. An empty scene's heading is omitted, unless it is starred."""
    return [
        block
        for block, next_block in pairwise([*_iter_part_blocks(session, selected_passages), None])
        if block
        if not (_is_scene_heading(block) and (next_block is None or _is_scene_heading(next_block)))
        or (isinstance(block, Heading) and block.subtitle)
    ]


def _iter_part_blocks(
    session: PlaySummary, selected_passages: Sequence[Passage]
) -> Iterator[Block]:
    """Yield the blocks of each part of `session` that has any of the `selected_passages`.

    Once a scene has begun, a fight's heading is a subheading of the scene's. Passages before the
    first scene get no heading if they directly follow the recap's title.
    """
    parts = [
        (part, part_passages)
        for part in session.parts
        if (part_passages := part.filter_own_passages(selected_passages))
    ]
    has_scenes = any(passage.kind == "scene" for passage in selected_passages)
    is_in_scene, is_under_heading = False, has_scenes and not parts[0][0].is_before_session
    for index, (part, passages) in enumerate(parts):
        blocks = list(build_paragraphs(passages))
        has_scene = any(map(_is_scene_heading, blocks))
        if not _is_scene_heading(blocks[0]) and (part.fight_summary or not is_under_heading):
            included_parts = [included_part for included_part, _ in parts]
            title = _build_part_title(session, included_parts, index, is_in_scene=is_in_scene)
            yield Heading(_SUBHEADING_LEVEL if is_in_scene else _SCENE_HEADING_LEVEL, title)
        yield from blocks
        if part.fight_summary:
            yield part.fight_summary.figure
        is_in_scene, is_under_heading = is_in_scene or has_scene, has_scene


def _is_scene_heading(block: Block | None) -> bool:
    return isinstance(block, Heading) and block.level == _SCENE_HEADING_LEVEL


def _build_part_title(
    session: PlaySummary, parts: Sequence[SessionPart], index: int, *, is_in_scene: bool
) -> Text:
    part, earlier_parts, later_parts = parts[index], parts[:index], parts[index + 1 :]
    if fight_summary := part.fight_summary:
        if part.is_before_session:
            suffix = ", between sessions"
        else:
            suffix = ", continued" if fight_summary.is_resumed else ""
        return fill_template(
            "Fight {}{}: {}", str(fight_summary.figure.fight), suffix, fight_summary.title
        )
    if part.is_before_session:
        return ("Before play" if session.is_first_session else "Since last time",)
    if is_in_scene or any(
        earlier_part.fight_summary and not earlier_part.is_before_session
        for earlier_part in earlier_parts
    ):
        if session.view.is_imported:  # The end of an imported fight is often only inferred.
            return ("Later",)
        is_between_fights = bool(later_parts and later_parts[0].fight_summary) and not is_in_scene
        return ("Between the fights" if is_between_fights else "Afterwards",)
    return ("The evening opens" if later_parts else "The evening",)
