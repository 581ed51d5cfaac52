"""Applies the GM's edits to passages, and lists the passages for the recap's editor."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.projections.recap.document import Heading, Quote, to_plain_text
from rollbook.projections.recap.paragraphs import vary_wordings
from rollbook.projections.recap.passage import Passage, PassageKey
from rollbook.projections.recap.phrases import build_sentence

type PassageStatus = Literal["told", "left-out", "dropped", "pinned", "added"]

_STATUS_BY_EDIT: dict[str, PassageStatus] = {"drop": "dropped", "pin": "pinned", "add": "added"}


class PassageEntry(Struct, frozen=True):
    """A passage as the editor lists it. `key` is as the GM types it, and `text` is plain."""

    key: str
    status: PassageStatus
    text: str
    is_heading: bool


def apply_edits(
    passages: Sequence[Passage],
    edits: Iterable[RecapEdited],
    get_position: Callable[[int], int] = lambda n: n,
) -> list[Passage]:
    """Return `passages` in the same order, marked with `edits`, of which the latest prevails.

    `get_position` converts an event number to the numbering of `passages`. A sentence whose passage
    no longer exists follows the nearest earlier passage, and any other such edit is ignored.
    """
    edited = list(passages)
    for edit in edits if passages else ():
        key = PassageKey(edit.category, get_position(edit.event))
        index = find_passage_index(passages, key)
        if edit.kind == "add":
            index = _find_preceding_index(passages, key.n) if index is None else index
            sentences = (*edited[index].added_sentences, (edit.n, edit.text))
            edited[index] = replace(edited[index], added_sentences=sentences)
        elif edit.sentence:
            edited = [_remove_sentence(passage, edit.sentence) for passage in edited]
        elif index is not None:
            edited[index] = replace(edited[index], edit="" if edit.kind == "reset" else edit.kind)
    return edited


def find_passage_index(passages: Sequence[Passage], key: PassageKey) -> int | None:
    """Return the index of the passage with `key`, or else of the one that tells `key`'s event.

    A later import can merge an event's passage into another, as when a roll becomes an attack.
    """
    matches = [index for index, passage in enumerate(passages) if passage.key == key]
    if not matches and key.category == "event":
        matches = [
            index
            for index, passage in enumerate(passages)
            if key.n in passage.event_numbers and not passage.anchor
        ]
    return next(iter(matches), None)


def _find_preceding_index(passages: Sequence[Passage], n: int) -> int:
    indexes = sorted(range(len(passages)), key=lambda index: passages[index].position)
    return next((index for index in reversed(indexes) if passages[index].n <= n), indexes[0])


def _remove_sentence(passage: Passage, n: int) -> Passage:
    if not passage.added_sentences:
        return passage
    return replace(
        passage, added_sentences=tuple(pair for pair in passage.added_sentences if pair[0] != n)
    )


def iter_sentence_passages(passage: Passage) -> Iterator[Passage]:
    """Yield the GM's sentences after `passage`. Sharing its `n` and `kind` sorts them there."""
    for n, text in passage.added_sentences:
        quote = Quote((text,), ("The GM adds",))
        yield Passage(passage.n, quote, passage.kind, passage.score, (n,), edit="add")


def iter_passage_entries(
    candidates: Sequence[Passage],
    told: Sequence[Passage],
    group_names: Collection[str],
    get_key: Callable[[Passage], PassageKey],
) -> Iterator[PassageEntry]:
    """Yield an entry for each of `candidates` and each added sentence, in the story's order."""
    told_by_key = {passage.key: passage for passage in told if passage.edit != "add"}
    for passage in sorted(candidates, key=lambda passage: passage.position):
        told_passage = told_by_key.get(passage.key)
        yield PassageEntry(
            str(get_key(passage)),
            _STATUS_BY_EDIT.get(passage.edit, "told" if told_passage else "left-out"),
            _format_plain_text(told_passage or next(vary_wordings([passage], group_names))),
            isinstance(passage.content, Heading),
        )
        for n, text in passage.added_sentences:
            yield PassageEntry(str(n), "added", text, is_heading=False)


def _format_plain_text(passage: Passage) -> str:
    match passage.content:
        case Heading(text=text):
            return to_plain_text(text)
        case Quote(lines=lines, label=label):
            speaker = f"{to_plain_text(label)}: " if label else ""
            return f"{speaker}“{' '.join(filter(None, lines))}”"
        case clause:
            return to_plain_text(build_sentence(clause, 0, passage.purpose, passage.degree))
