"""Rendering a fairness report as JSON."""

from typing import Any

from msgspec import to_builtins

from rollbook.domain.core.names import make_character_key
from rollbook.projections.fairness import pearson, prose
from rollbook.projections.fairness.finding import Finding
from rollbook.projections.fairness.report import BiasFinding, Entry, Person, Report
from rollbook.projections.fairness.sample import Sample


def serialize_fairness_report(report: Report) -> dict[str, Any]:
    return {
        "summary": " ".join(prose.build_headline(report)),
        "verdict": report.verdict,
        "main_die": report.primary_entries[0].finding.sample.die_name
        if report.primary_entries
        else None,
        "accused": [_serialize_bias(bias) for bias in report.biases],
        "people": [_serialize_person(person) for person in report.people],
        "dice": [
            _serialize_entry(entry, report.test_count)
            for entry in sorted(report.entries, key=_get_entry_sort_key)
        ],
        "tests": report.test_count,
    }


def _get_entry_sort_key(entry: Entry) -> tuple[int, bool, str]:
    return (
        entry.finding.sample.sides,
        entry.finding.sample.fate,
        make_character_key(entry.roller_name or ""),
    )


def _serialize_person(person: Person) -> dict[str, Any]:
    return {
        "who": person.name,
        "verdict": person.verdict,
        "count": person.dice_count,
        "characters": list(person.characters),
    }


def _serialize_bias(bias: BiasFinding) -> dict[str, Any]:
    finding = bias.finding
    return {
        "who": bias.roller_name,
        **_serialize_die(finding.sample),
        "source": bias.source,
        "title": prose.format_bias_title(bias),
        "fault": finding.bias_kind,
        **_serialize_finding(finding, prose.describe_evidence(finding)),
    }


def _serialize_entry(entry: Entry, test_count: int) -> dict[str, Any]:
    sentences = prose.describe_entry(entry, test_count)
    sources = {}
    for source, finding in entry.findings_by_source.items():
        if finding.verdict == "biased":
            sources[source] = _serialize_finding(finding, sentences)
        else:
            sources[source] = _serialize_finding(
                finding, prose.describe_observations(finding, test_count)
            )
    return {
        "who": entry.roller_name,
        **_serialize_die(entry.finding.sample),
        **_serialize_finding(entry.finding, sentences),
        "sources": sources,
    }


def _serialize_die(sample: Sample) -> dict[str, Any]:
    return {"sides": sample.sides, "fate": True} if sample.fate else {"sides": sample.sides}


def _serialize_finding(finding: Finding, sentences: list[str]) -> dict[str, Any]:
    sample, average_test = finding.sample, finding.average_test
    if finding.verdict != "biased":
        sentences = [f"{prose.VERDICT_LABELS[finding.verdict]}.", *sentences]
    return {
        "count": sample.count,
        "verdict": finding.verdict,
        "text": " ".join(sentences),
        "chi2": pearson.compute_chi_square(sample.count, sample.sides, sample.match_count),
        "p": finding.uniformity_test.p_value,
        "p_adjusted": finding.uniformity_test.adjusted_p_value,
        "method": pearson.select_method(sample.count, sample.sides),
        "could_miss": finding.uniformity_test.detectable_bias,
        "average": {
            "value": sample.average,
            "fair": sample.fair_average,
            "p": average_test.p_value if average_test else None,
            "p_adjusted": average_test.adjusted_p_value if average_test else None,
            "could_miss": average_test.detectable_bias if average_test else None,
        },
        "histogram": to_builtins(sample.histogram),
    }
