"""Rendering a fairness report for a terminal.

The sections are, in order: the biased dice, the main die, the people, and the other dice.
"""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from rollbook.domain.core.names import format_list
from rollbook.projections.board import align_columns
from rollbook.projections.fairness import prose
from rollbook.projections.fairness.report import Entry, Report
from rollbook.projections.fairness.sample import Sample

_BAR_WIDTH = 40
_LINE_WIDTH = 80

Section = tuple[str, list[str]]
"""A heading and its body lines."""


def iter_sections(report: Report) -> Iterator[Section]:
    """Yield the sections of `report` that follow the headline."""
    for bias in report.biases:
        sample = bias.finding.sample
        lines = [
            *_wrap_paragraphs(prose.describe_evidence(bias.finding)),
            "",
            *_format_histogram(sample),
        ]
        yield f"{prose.format_bias_title(bias)}: {prose.format_dice_count(sample.count)}", lines
    yield from _iter_die_sections(report.primary_entries[:1], report.test_count)
    if report.people:
        yield "By player" if report.by_player else "By character", _format_people(report)
    yield from _iter_die_sections(report.primary_entries[1:], report.test_count)


def _iter_die_sections(entries: Iterable[Entry], test_count: int) -> Iterator[Section]:
    """Yield a section for each of `entries` that is not already shown in full as a bias finding."""
    for entry in entries:
        if prose.is_wholly_biased(entry):
            continue
        sample = entry.finding.sample
        lines = _wrap_paragraphs(prose.describe_entry(entry, test_count))
        if entry.finding.verdict == "no-evidence":
            lines += ["", *_format_histogram(sample)]
        yield f"{prose.format_entry_title(entry)}: {prose.format_dice_count(sample.count)}", lines


def _format_people(report: Report) -> list[str]:
    rows = [
        ("", person.name, prose.VERDICT_LABELS[person.verdict], prose.summarize_person(person))
        for person in report.listed_people
    ]
    lines = align_columns(rows)
    if names := [person.name for person in report.collapsed_people]:
        lines += _wrap_paragraphs(
            [f"{prose.VERDICT_LABELS['too-few']}: {format_list(names, max_items=len(names))}."]
        )
    if not report.pooled_entries:
        lines += _wrap_paragraphs(map(prose.describe_characters, report.people))
    return lines


def _wrap_paragraphs(paragraphs: Iterable[str]) -> list[str]:
    return [
        line
        for paragraph in paragraphs
        for line in wrap(paragraph, _LINE_WIDTH, initial_indent="  ", subsequent_indent="  ")
    ]


def _format_histogram(sample: Sample) -> list[str]:
    scale = _BAR_WIDTH / max(bar.count_per_face for bar in sample.histogram)
    expected_column = max(1, round(sample.count / sample.sides * scale))
    label_width = max(len(sample.format_bar_label(bar)) for bar in sample.histogram)
    rows = []
    for bar in sample.histogram:
        bar_text = ("█" * round(bar.count_per_face * scale)).ljust(_BAR_WIDTH)
        count_text = f"{bar.count:,}".rjust(len(f"{sample.count:,}"))
        rows.append(
            f"  {sample.format_bar_label(bar).rjust(label_width)} "
            f"{bar_text[:expected_column]}|{bar_text[expected_column:]} {count_text}"
        )
    return [*rows, " " * (label_width + 3 + expected_column) + "^ a fair share"]
