"""Lays out an `Audit` as lines for a terminal, or as an outline for a page."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from rollbook.projections.audit.report import Audit, AuditEntry
from rollbook.projections.log import indent_continuation_lines
from rollbook.projections.text.spans import Digest, Text, format_text

_ENTRY_INDENT = 2
_REMARK_INDENT = 6
_DETAIL_INDENT = 8


class OutlineLine(Struct, frozen=True, array_like=True):
    """One line of an audit, for a page.

    `pieces` is the text after the event number `n`. A piece at an odd index is a hash or a seed.
    """

    kind: Literal["heading", "event", "remark"]
    n: int | None
    pieces: tuple[str, ...]


class CollapsibleOutline(NamedTuple):
    """An audit for a small screen, which shows `explanation` and collapses `evidence`."""

    explanation: list[OutlineLine]
    evidence: list[OutlineLine]


class _Line(NamedTuple):
    """A line that begins with `#n` if `n` is set. It is a heading if `indent` is 0."""

    indent: int
    text: Text
    n: int | None = None


def format_audit(audit: Audit) -> list[str]:
    """Return the lines that `audit` prints."""
    return [_format_line(line) for line in _iter_full_layout(audit)]


def build_outline(audit: Audit) -> list[OutlineLine]:
    """Return one `OutlineLine` for each line of `format_audit`."""
    return [_build_outline_line(line) for line in _iter_full_layout(audit)]


def build_collapsible_outline(audit: Audit) -> CollapsibleOutline:
    """Return the outline with the effects first, and the time, commands and hashes set apart."""
    subject, shown_remarks = audit.subject, set[Text]()
    causes = [entry for entry in audit.causes if not entry.is_command]
    explanation = [
        _Line(0, subject.text, subject.n),
        *_iter_new_remarks(subject.remarks, _ENTRY_INDENT, shown_remarks),
        *_iter_section("It led to", audit.effects, shown_remarks),
        *_iter_section("Because", causes, shown_remarks),
        *_iter_attempts_and_levers(audit),
    ]
    evidence = [
        *(_Line(_ENTRY_INDENT, text) for text in audit.context),
        *(_Line(_ENTRY_INDENT, entry.text, entry.n) for entry in audit.causes if entry.is_command),
        *(_Line(_DETAIL_INDENT, text) for text in audit.derivation),
    ]
    return CollapsibleOutline(
        [_build_outline_line(line) for line in explanation],
        [_build_outline_line(line) for line in evidence],
    )


def _iter_full_layout(audit: Audit) -> Iterator[_Line]:
    subject, shown_remarks = audit.subject, set[Text]()
    yield _Line(0, subject.text, subject.n)
    yield from (_Line(_ENTRY_INDENT, text) for text in audit.context)
    # Only a roll has a derivation, which follows the roll's first remark: its proof.
    yield from _iter_new_remarks(subject.remarks[:1], _ENTRY_INDENT, shown_remarks)
    yield from (_Line(_DETAIL_INDENT, text) for text in audit.derivation)
    yield from _iter_new_remarks(subject.remarks[1:], _ENTRY_INDENT, shown_remarks)
    yield from _iter_attempts_and_levers(audit)
    yield from _iter_section("Because", audit.causes, shown_remarks)
    yield from _iter_section("It led to", audit.effects, shown_remarks)


def _iter_attempts_and_levers(audit: Audit) -> Iterator[_Line]:
    yield from _iter_section(
        "This roll was made more than once, with an undo between", audit.attempts
    )
    yield from _iter_section("Choices that bear on it", audit.levers)


def _iter_section(
    title: str, entries: Sequence[AuditEntry], shown_remarks: set[Text] | None = None
) -> Iterator[_Line]:
    """Yield `entries` under `title`. If `shown_remarks` is given, no remark is repeated."""
    if entries:
        yield from (_Line(0, ()), _Line(0, (title,)))
    for entry in entries:
        yield _Line(_ENTRY_INDENT, entry.text, entry.n)
        omitted_remarks = set() if shown_remarks is None else shown_remarks
        yield from _iter_new_remarks(entry.remarks, _REMARK_INDENT, omitted_remarks)
        yield from (_Line(_DETAIL_INDENT, text) for text in entry.departures)


def _iter_new_remarks(
    remarks: Iterable[Text], indent: int, shown_remarks: set[Text]
) -> Iterator[_Line]:
    """Yield a line for each of `remarks` that is new, and add the remark to `shown_remarks`."""
    for remark in remarks:
        if remark not in shown_remarks:
            shown_remarks.add(remark)
            yield _Line(indent, remark)


def _format_line(line: _Line) -> str:
    number = "" if line.n is None else f"#{line.n} "
    return " " * line.indent + number + indent_continuation_lines(format_text(line.text))


@lru_cache(maxsize=512)  # The audits of a replay repeat most of their lines.
def _build_outline_line(line: _Line) -> OutlineLine:
    pieces = ["" if line.n is None else " "]
    for span in line.text:
        if isinstance(span, Digest):
            pieces += [span.text, ""]
        else:
            pieces[-1] += span if isinstance(span, str) else indent_continuation_lines(span.text)
    if line.indent == 0:
        return OutlineLine("heading", line.n, tuple(pieces))
    return OutlineLine("remark" if line.n is None else "event", line.n, tuple(pieces))
