"""Turning selected passages into prose: varied wordings, connectives and paragraphs."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from math import ceil

from msgspec.structs import replace

from rollbook.projections.recap.document import (
    Block,
    Heading,
    Paragraph,
    Quote,
    Text,
)
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    anonymise_group_members,
    build_sentence,
    fill_template,
    format_author,
    format_series,
    join_texts,
)
from rollbook.projections.recap.selection.scores import ESSENTIAL_SCORE

_MAX_SENTENCES_PER_PARAGRAPH = 4
_TIMED_KINDS = ("blow", "fall", "spell", "casting", "step-in", "damage-roll")
_CONTINUATION_KINDS = (
    "price",
    "effect",
    "rescue",
    "natural-20",
    "death-save",
    "leader",
    "tally",
    "cost",
    "outcome",
)
"""Passages of these kinds always stay in the same paragraph as the preceding sentence."""


def vary_wordings(passages: Iterable[Passage], group_names: Container[str]) -> Iterator[Passage]:
    """Yield `passages` in event order, each in its final wording.

    Passages of one kind cycle through their wordings. Except in a dispute, a member of one of
    `group_names` is anonymised: `a Cultist`.
    """
    kind_counts: Counter[str] = Counter()
    fallen_groups: set[str] = set()
    for passage in sorted(passages, key=lambda passage: passage.position):
        if passage.kind in ("opening", "outcome"):
            fallen_groups.clear()
        if not isinstance(passage.content, tuple):
            yield passage
            continue
        wordings = (passage.content, *passage.alternative_wordings)
        wording = wordings[kind_counts[passage.kind] % len(wordings)]
        kind_counts[passage.kind] += 1
        if passage.kind != "dispute":
            repeated_group = passage.fallen_group if passage.fallen_group in fallen_groups else ""
            wording = anonymise_group_members(wording, group_names, repeated_group)
        fallen_groups.add(passage.fallen_group)
        yield replace(passage, content=wording, alternative_wordings=())


def add_connectives(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield `passages`, which are in their final order, with words that link them.

    A rescue that directly follows its fall begins with "but". The first main moment of a round
    names the round, unless the previous sentence has a connective.
    """
    previous: Passage | None = None
    last_round, has_prefix = 0, False
    for passage in passages:
        prefix = ""
        if passage.kind == "opening":
            last_round = 0
        elif (
            passage.kind in ("rescue", "natural-20")
            and previous
            and previous.kind in ("fall", "death-save")
        ):
            fall_events = {*previous.event_numbers, *previous.required_events}
            is_sequel = fall_events.intersection(passage.required_events[:1])
            prefix = "but" if is_sequel and passage.round_number == previous.round_number else ""
        elif (
            passage.kind in _TIMED_KINDS
            and passage.score >= ESSENTIAL_SCORE
            and passage.round_number > last_round
            and not has_prefix
        ):
            prefix, last_round = f"in round {passage.round_number},", passage.round_number
        previous, has_prefix = passage, bool(prefix)
        yield passage.wrap_in_template("{} {}", (prefix,)) if prefix else passage


def build_paragraphs(passages: Iterable[Passage]) -> Iterator[Block]:
    """Group `passages` into paragraphs of at most `_MAX_SENTENCES_PER_PARAGRAPH` sentences.

    A quotation, a scene title or a starred passage is a separate block, and ends the paragraph.
    The sum of a fight starts a paragraph.
    """
    rendered_passages: list[Text | Block | None] = []
    for passage in sorted(passages, key=lambda passage: passage.position):
        rendered = _render_passage(passage)
        if passage.kind == "course":
            rendered_passages.append(None)
        previous = rendered_passages[-1] if rendered_passages else None
        if (
            passage.kind in _CONTINUATION_KINDS
            and isinstance(rendered, tuple)
            and isinstance(previous, tuple)
        ):
            rendered_passages[-1] = join_texts([previous, rendered])
        else:
            rendered_passages.append(rendered)
    for _, group in groupby(rendered_passages, type):
        run = list(group)
        yield from (block for block in run if block and not isinstance(block, tuple))
        sentences = [text for text in run if isinstance(text, tuple)]
        paragraph_count = ceil(len(sentences) / _MAX_SENTENCES_PER_PARAGRAPH)
        for index in range(paragraph_count):
            start, end = (
                len(sentences) * boundary // paragraph_count for boundary in (index, index + 1)
            )
            yield Paragraph(join_texts(sentences[start:end]))


def _render_passage(passage: Passage) -> Text | Block:
    """Return `passage` as a sentence or a block, with a note of who starred it."""
    content = passage.content
    starred_by = format_series([format_author(name) for name in passage.starred_by])
    if isinstance(content, tuple):
        prose = build_sentence(content, passage.cited_event, passage.purpose, passage.degree)
        return (
            Paragraph(fill_template("★ {} Starred by {}.", prose, starred_by))
            if starred_by
            else prose
        )
    if not starred_by:
        return content
    star_label = fill_template("★ Starred by {}", starred_by)
    if isinstance(content, Quote):
        return Quote(content.lines, join_texts([content.label, star_label], " · "))
    return Heading(content.level, content.text, star_label)
