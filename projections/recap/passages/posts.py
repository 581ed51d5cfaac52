"""Passages for text that users wrote: posts, notes, scene titles and threads."""

import re
from collections.abc import Container, Iterator, Sequence

from msgspec.structs import replace

from rollbook.domain.assembly.state import ObservedGame
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.rules.threads import ThreadClosed, ThreadOpened
from rollbook.domain.step import Step
from rollbook.projections.recap.document import Heading, Quote, Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    capitalise_text,
    fill_template,
    format_author,
    get_name_span,
    quote_user_text,
)
from rollbook.projections.recap.selection import scores

_SENTENCE_END_PATTERN = re.compile(r"[.!?…。][\"”’*)]*(?=\s|$)")


def iter_post_passages(steps: Sequence[Step], starred_events: Container[int]) -> Iterator[Passage]:
    """Yield a passage for each scene title, note and post. An aside is included only if starred."""
    for step in steps:
        event, n = step.event, step.event.n
        if isinstance(event, SceneStarted):
            title = Heading(2, (UserText(event.text.strip()),))
            yield Passage(n, title, "scene", scores.MANDATORY_SCORE, (n,))
        elif isinstance(event, Noted):
            score = scores.MANDATORY_SCORE if event.blind else scores.NOTE_SCORE
            yield Passage(
                n, _build_quote(event.text, _build_note_label(step, event)), "note", score, (n,)
            )
        elif isinstance(event, ThreadOpened | ThreadClosed):
            kind = "thread" if isinstance(event, ThreadOpened) else "resolution"
            yield Passage(n, _describe_thread_change(event), kind, scores.THREAD_SCORE, (n,))
        elif isinstance(event, Posted) and (n in starred_events or not event.aside):
            yield _build_post_passage(step, event)


def truncate_quote(passage: Passage, max_words: int) -> Passage:
    """Truncate a quotation longer than `max_words`, at a sentence end if possible, and add `…`."""
    quote = passage.content
    if not isinstance(quote, Quote):
        return passage
    text = "\n".join(quote.lines)
    word_ends = [match.end() for match in re.finditer(r"\S{1,20}", text)]
    if len(word_ends) <= max_words:
        return passage
    prefix = text[: word_ends[max_words - 1] + 1]
    sentence_ends = [
        match.end() for match in _SENTENCE_END_PATTERN.finditer(prefix) if match.end() < len(prefix)
    ]
    truncated = prefix[: sentence_ends[-1]] if sentence_ends else prefix[:-1]
    return replace(passage, content=Quote(tuple(f"{truncated} …".split("\n")), quote.label))


def _describe_thread_change(event: ThreadOpened | ThreadClosed) -> Text:
    title, is_question = quote_user_text(event.title), event.title.endswith("?")
    if isinstance(event, ThreadOpened):
        template = "a question arises: {}" if is_question else "something new lies ahead: {}"
        return fill_template(template, title)
    outcome = fill_template(": {}", quote_user_text(event.outcome)) if event.outcome else ()
    template = "the question {} is closed{}" if is_question else "so ends {}{}"
    return fill_template(template, title, outcome)


def _build_post_passage(step: Step, post: Posted) -> Passage:
    label: Text = ()
    kind, score = "narration", scores.NARRATION_SCORE
    if post.aside:
        label = fill_template("{}, aside", format_author(post.by))
    elif post.character_id is not None:
        speaker = get_name_span(step, post.character_id)
        label, kind = (speaker,), "post"
        if isinstance(step.after.game, ObservedGame) and post.text.startswith(f"{speaker.text} "):
            label = ()  # An imported emote already names its speaker.
        score = scores.HERO_POST_SCORE if speaker.role == "hero" else scores.NPC_POST_SCORE
    return Passage(post.n, _build_quote(post.text, label), kind, score, (post.n,))


def _build_quote(text: str, label: Text) -> Quote:
    return Quote(tuple(text.strip().split("\n")), capitalise_text(label) if label else ())


def _build_note_label(step: Step, note: Noted) -> Text:
    if note.blind:
        return (
            fill_template("GM only, on {}", get_name_span(step, note.on))
            if note.on
            else ("GM only",)
        )
    return (
        format_author(step.command_event.author)
        if step.command_event and step.command_event.author != "GM"
        else ()
    )
