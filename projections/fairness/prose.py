"""The sentences of a report, written for players. The text, JSON and HTML renderers share them."""

from collections.abc import Sequence
from math import floor, log10

from rollbook.domain.core.event import DiceSource
from rollbook.domain.core.names import format_list
from rollbook.projections.fairness.finding import BiasKind, Finding, HypothesisTest, Verdict
from rollbook.projections.fairness.report import BiasFinding, Entry, Person, Report
from rollbook.projections.fairness.sample import Sample
from rollbook.projections.text.english import format_count

VERDICT_LABELS: dict[Verdict, str] = {
    "biased": "Biased",
    "no-evidence": "No evidence of bias",
    "too-few": "Too few dice to tell",
}

_SOURCE_LABELS: dict[DiceSource, str] = {
    "ledger": "ledger",
    "table": "physical",
    "imported": "imported",
}
_BIAS_PHRASES: dict[BiasKind | None, str] = {
    "low": "rolls low",
    "high": "rolls high",
    "uneven": "is uneven",
}
_UNUSUAL_P_VALUE = 0.05


def build_headline(report: Report) -> list[str]:
    """Return the sentence with the overall verdict of `report`, followed by its caveats."""
    if not report.entries:
        return ["There are no dice to test."]
    if report.verdict == "too-few":
        return ["Too few dice to tell: even a badly loaded die could pass."]
    if report.verdict == "no-evidence":
        possessive_names = format_list([f"{person.name}'s" for person in report.people])
        subject = "any die is" if report.pooled_entries else f"{possessive_names} dice are"
        lines = [f"No evidence that {subject} biased."]
        if report.people and all(person.verdict == "too-few" for person in report.people):
            lines.append(
                "That is of everyone's dice together. Nobody alone has rolled enough to tell."
            )
        return lines
    lines = [
        _describe_biases(report.biases),
        "If all the dice are fair, at most 1 report in 20 accuses any of them.",
    ]
    if any(_is_pooled(bias) for bias in report.biases) and report.people:
        lines.append("A die named as everyone's shows its bias only when all its rolls are pooled.")
    if any(_is_imported_and_biased(entry) for entry in report.primary_entries):
        lines.append("A log that leaves out some rolls, such as dropped dice, looks biased too.")
    return lines


def should_suggest_by_player(report: Report) -> bool:
    return not report.by_player and any(
        person.name in report.characters_sharing_player for person in report.people
    )


def format_entry_title(entry: Entry) -> str:
    return f"{entry.roller_name or 'Everyone'}'s {entry.finding.sample.die_name}"


def format_bias_title(bias: BiasFinding) -> str:
    if bias.is_unattributed:
        return f"The {_format_biased_die(bias)} with no named roller"
    return f"{bias.roller_name or 'Everyone'}'s {_format_biased_die(bias)}"


def format_verdict_label(entry: Entry) -> str:
    """Return the verdict label of a pooled `entry`.

    One roller's bias is not attributed to everyone.
    """
    if entry.biases and not any(map(_is_pooled, entry.biases)):
        return "Includes a biased die"
    return VERDICT_LABELS[entry.finding.verdict]


def format_dice_count(count: int) -> str:
    return format_count(count, "die", "dice")


def summarize_person(person: Person) -> str:
    """Return the text beside the verdict of `person`: biases, or else the main die's average."""
    if person.biases:
        return "; ".join(
            _format_bias(bias, omitted_name=person.name)
            + f", in {format_count(bias.finding.sample.count, 'throw')}"
            for bias in person.biases
        )
    finding = person.entries[0].finding
    sample, average_test = finding.sample, finding.average_test
    average_text = (
        f"averaging {format_number(sample.average)} (fair is {format_number(sample.fair_average)})"
    )
    if (
        average_test
        and average_test.p_value < _UNUSUAL_P_VALUE
        and finding.verdict == "no-evidence"
    ):
        average_text += ", which is unusual, but within luck"
    return f"{sample.count:,} × {sample.die_name}, {average_text}"


def describe_characters(person: Person) -> str:
    """Return a sentence listing the characters of `person`, or "" if it only repeats the name."""
    if person.characters in ((), (person.name,)):
        return ""
    return f"Rolled as {format_list(person.characters, max_items=6)}."


def describe_evidence(finding: Finding) -> list[str]:
    """Return a paragraph for each significant test of `finding`, with its deviation and p-value."""
    sample, paragraphs = finding.sample, []
    if finding.average_test and finding.average_test.is_significant:
        paragraphs.append(
            f"{_describe_average(sample)} {_describe_average_p_value(finding.average_test)}"
        )
    if finding.uniformity_test.is_significant:
        paragraphs.append(
            f"{_describe_most_deviant_face(sample)} "
            f"{_describe_uniformity_p_value(finding.uniformity_test)}"
        )
    return paragraphs


def describe_entry(entry: Entry, test_count: int) -> list[str]:
    """Return the paragraphs that describe `entry`.

    They state the verdict only if it is `biased`.
    """
    if not entry.biases:
        return describe_observations(entry.finding, test_count) + _describe_sources(entry)
    lines = [_describe_biases(entry.biases)]
    if is_wholly_biased(entry):
        return lines + describe_evidence(entry.finding) + _describe_sources(entry)
    lines += _describe_sources(entry) or [_describe_average(entry.finding.sample)]
    if all(bias.source for bias in entry.biases):
        unbiased_sources = [
            _SOURCE_LABELS[source]
            for source, finding in entry.findings_by_source.items()
            if finding.verdict != "biased"
        ]
        if unbiased_sources:
            lines.append(f"The {format_list(unbiased_sources)} dice are not accused.")
    return lines


def is_wholly_biased(entry: Entry) -> bool:
    """Return whether one bias finding covers all the dice of `entry`, and not only a subgroup."""
    count = entry.finding.sample.count
    return any(bias.finding.sample.count == count for bias in entry.biases)


def describe_observations(finding: Finding, test_count: int) -> list[str]:
    """Return the paragraphs for a `finding` without bias.

    They give the results, and the bias that could go undetected.
    """
    sample = finding.sample
    uniformity_test = finding.uniformity_test
    average_test = finding.average_test
    if sample.sides == 1:
        return ["A die with one side has nothing to test."]
    if finding.verdict == "too-few":
        return [
            f"{_describe_average(sample)} With so few dice, even a badly loaded one could pass."
        ]
    paragraphs = [
        _describe_insignificant_result(
            min(uniformity_test.p_value, average_test.p_value if average_test else 1), test_count
        )
    ]
    if average_test:
        paragraphs.append(f"{_describe_average(sample)} {_describe_average_p_value(average_test)}")
    if sample.count >= sample.sides or uniformity_test.p_value < _UNUSUAL_P_VALUE:
        paragraphs.append(
            f"{_describe_most_deviant_face(sample)} {_describe_uniformity_p_value(uniformity_test)}"
        )
    return [*paragraphs, _describe_undetectable_bias(sample, uniformity_test, average_test)]


def format_frequency(p_value: float) -> str:
    """Return `p_value` as a frequency, such as `about 1 time in 40`."""
    if p_value > 0.55:
        return "more often than not"
    if p_value < 1e-6:
        return "less than 1 time in a million"
    trial_count = round(1 / p_value)
    return f"about 1 time in {round(trial_count, 2 - len(str(trial_count))):,}"


def format_number(value: float) -> str:
    """Return `value` with up to two decimals, or up to one if its magnitude is 20 or more."""
    decimal_count = 2 if abs(value) < 20 else 1
    text = f"{value:,.{decimal_count}f}".rstrip("0").rstrip(".")
    return "0" if text == "-0" else text


def _is_imported_and_biased(entry: Entry) -> bool:
    return (
        "imported" in entry.findings_by_source
        and entry.findings_by_source["imported"].verdict == "biased"
    )


def _is_pooled(bias: BiasFinding) -> bool:
    return bias.roller_name is None and not bias.is_unattributed


def _describe_biases(biases: Sequence[BiasFinding]) -> str:
    return f"Biased: {format_list([_format_bias(bias) for bias in biases])}."


def _format_bias(bias: BiasFinding, omitted_name: str | None = None) -> str:
    """Format `bias` as a clause, which does not name its roller if that is `omitted_name`."""
    die = _format_biased_die(bias)
    if bias.is_unattributed:
        subject = f"the {die} with no named roller"
    elif bias.roller_name is None:
        subject = f"everyone's {die}"
    else:
        subject = die if bias.roller_name == omitted_name else f"{bias.roller_name}'s {die}"
    return f"{subject} {_BIAS_PHRASES[bias.finding.bias_kind]}"


def _describe_average(sample: Sample) -> str:
    fair_average_text = format_number(sample.fair_average)
    return (
        f"The average is {format_number(sample.average)}, where a fair {sample.die_name} averages "
        f"{fair_average_text}."
    )


def _describe_most_deviant_face(sample: Sample) -> str:
    face = sample.format_face(sample.most_deviant_bar.first)
    observed_count = sample.most_deviant_bar.count
    observed_text = (
        f"came up {format_count(observed_count, 'time')}" if observed_count else "never came up"
    )
    expected_count = sample.count / sample.sides
    expected_text = f"about {round(expected_count):,}" if expected_count >= 1 else "less than 1"
    superlative = "rarest" if observed_count < expected_count else "commonest"
    return (
        f"The {superlative} face, {face}, {observed_text}, where a fair share is {expected_text}."
    )


def _describe_sources(entry: Entry) -> list[str]:
    if len(entry.findings_by_source) == 1:
        return []
    parts = []
    for source, finding in entry.findings_by_source.items():
        dice_count_text = format_count(
            finding.sample.count, f"{_SOURCE_LABELS[source]} die", f"{_SOURCE_LABELS[source]} dice"
        )
        parts.append(f"{format_number(finding.sample.average)} for {dice_count_text}")
    return [f"By source, the average is {format_list(parts)}."]


def _describe_average_p_value(result: HypothesisTest) -> str:
    return f"Luck alone gives an average this far off {format_frequency(result.p_value)}."


def _describe_uniformity_p_value(result: HypothesisTest) -> str:
    return f"Luck alone gives faces this uneven {format_frequency(result.p_value)}."


def _describe_insignificant_result(min_p_value: float, test_count: int) -> str:
    if min_p_value >= _UNUSUAL_P_VALUE:
        return "This looks like ordinary luck."
    if test_count == 1:
        return "This is unusual, but not enough to accuse the die."
    return (
        "This is unusual, but not enough to accuse the die: "
        f"the whole report makes {test_count:,} tests, and luck gets a chance at each."
    )


def _describe_undetectable_bias(
    sample: Sample, uniformity_test: HypothesisTest, average_test: HypothesisTest | None
) -> str:
    biases = []
    if average_test and average_test.detectable_bias:
        biases.append(f"an average up to {format_number(average_test.detectable_bias)} off")
    if uniformity_test.detectable_bias:
        biases.append(
            "one face coming up as much as "
            f"{_format_percent(uniformity_test.detectable_bias)} of the time "
            f"instead of {_format_percent(1 / sample.sides)}"
        )
    return f"This many dice could still hide a bias: {', or '.join(biases)}."


def _format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage with two significant figures."""
    decimal_count = max(0, 1 - floor(log10(100 * fraction)))
    return f"{100 * fraction:.{decimal_count}f}".removesuffix(".0") + "%"


def _format_biased_die(bias: BiasFinding) -> str:
    die = bias.finding.sample.die_name
    return f"{_SOURCE_LABELS[bias.source]} {die}" if bias.source else die
