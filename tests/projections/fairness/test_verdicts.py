"""Each person has one verdict, and it is the same wherever it is given."""

import re
from random import Random

import pytest
from selectolax.lexbor import LexborHTMLParser
lazy from scipy import stats

from rollbook.projections.fairness.chart import compute_count_interval
from rollbook.projections.fairness.json_report import serialize_fairness_report
from rollbook.projections.fairness.page import render_fairness_page
from rollbook.projections.fairness.prose import format_frequency
from rollbook.projections.fairness.report import build_report
from rollbook.projections.fairness.tally import Tally
from rollbook.projections.fairness.text import iter_sections

VERDICTS_BY_LABEL = {
    "Biased": "biased",
    "No evidence of bias": "no-evidence",
    "Too few dice to tell": "too-few",
}


def build_tally(roller_name, face_counts, source="ledger"):
    """Return a tally in which face `i` came up `face_counts[i - 1]` times."""
    tally = Tally(len(face_counts), source, roller_name)
    tally.add_roll([face for face, count in enumerate(face_counts, 1) for _ in range(count)])
    return tally


def iter_random_tallies(random):
    for roller_name in ("Ada", "Bo", "Cy", None):
        for sides, source in ((6, "ledger"), (6, "table"), (20, "ledger"), (2, "imported")):
            if random.random() < 0.5:
                weights = [random.choice([1] * 6 + [sides]), *[1] * (sides - 1)]
                tally = Tally(sides, source, roller_name)
                tally.add_roll(
                    random.choices(range(1, sides + 1), weights, k=random.choice([2, 40, 200]))
                )
                yield tally


def get_summary(*tallies):
    return serialize_fairness_report(build_report(tallies))["summary"]


def test_headline_row_and_section_agree_in_text_json_and_page():
    verdicts_seen = set()
    for seed in range(60):
        fairness_report = build_report(iter_random_tallies(Random(seed)))
        data = serialize_fairness_report(fairness_report)
        page = LexborHTMLParser(render_fairness_page("Keep", fairness_report))
        verdicts = {person["who"]: person["verdict"] for person in data["people"]}
        rows = (
            re.split(r"  +", row.strip())
            for row in dict(iter_sections(fairness_report))["By character"]
        )
        assert {row[0]: VERDICTS_BY_LABEL[row[1]] for row in rows} == verdicts
        people = {node.css_first(".name").text(): node for node in page.css(".person")}
        assert {
            roller_name: VERDICTS_BY_LABEL[node.css_first(".verdict").text()]
            for roller_name, node in people.items()
        } == verdicts
        for roller_name, verdict in verdicts.items():
            own_entries = [entry for entry in data["dice"] if entry["who"] == roller_name]
            parts = [part for entry in own_entries for part in entry["sources"].values()]
            is_biased = verdict == "biased"
            assert (f"{roller_name}'s" in data["summary"]) == is_biased
            assert (f"{roller_name}'s" in page.css_first(".answer").text()) == is_biased
            assert any(entry["verdict"] == "biased" for entry in own_entries) == is_biased
            assert is_biased or all(part["verdict"] != "biased" for part in parts)
            assert not is_biased or "no evidence" not in people[roller_name].text().lower()
            assert (
                serialize_fairness_report(fairness_report.filter_by_people({roller_name}))[
                    "verdict"
                ]
                == verdict
            )
        assert len(page.css(".accused svg.bars")) == len(data["accused"])
        verdicts_seen |= set(verdicts.values())
    assert verdicts_seen == set(VERDICTS_BY_LABEL.values())


def test_a_loaded_physical_die_among_many_ledger_dice_is_reported_in_every_format():
    loaded = [2] * 9 + [22]
    fairness_report = build_report(
        [build_tally("Ada", [60] * 10), build_tally("Ada", loaded, "table")]
    )
    data = serialize_fairness_report(fairness_report)
    assert stats.chisquare([60 + count for count in loaded]).pvalue > 0.5
    assert data["summary"].startswith("Biased: Ada's physical d10 rolls high.")
    assert [entry["verdict"] for entry in data["dice"]] == ["biased", "biased"]
    assert data["dice"][1]["sources"]["ledger"]["verdict"] == "no-evidence"
    chart = LexborHTMLParser(render_fairness_page("Keep", fairness_report)).css_first(".accused")
    assert [int(node.text()) for node in chart.css(".bars .count")] == loaded
    assert [node.text() for node in chart.css("rect.stands-out")] == ["10: 22"]


def test_one_rollers_bias_is_not_attributed_to_everyone():
    text = get_summary(build_tally("Ada", [10, 10, 200, 10, 10, 10]), build_tally("Bo", [20] * 6))
    assert text.startswith("Biased: Ada's d6 is uneven.")


def test_a_bias_that_shows_only_in_everyones_dice_accuses_nobody():
    fairness_report = build_report(
        build_tally(f"P{n}", [24, 22, 21, 19, 18, 16]) for n in range(12)
    )
    assert serialize_fairness_report(fairness_report)["summary"].startswith(
        "Biased: everyone's d6 rolls low."
    )
    assert {person.verdict for person in fairness_report.people} == {"no-evidence"}


def test_biased_dice_with_no_roller_are_reported_separately():
    text = get_summary(build_tally("Ada", [500] * 6), build_tally(None, [30, 1, 1, 1, 1, 1]))
    assert text.startswith("Biased: the d6 with no named roller rolls low.")


def test_a_face_that_never_comes_up_is_the_one_named():
    (accused,) = serialize_fairness_report(
        build_report([build_tally("Ada", [60, 60, 0, 60, 60, 60])])
    )["accused"]
    assert "3, never came up, where a fair share is about 50." in accused["text"]


def test_an_uneven_d100_is_drawn_face_by_face():
    page = LexborHTMLParser(
        render_fairness_page("Keep", build_report([build_tally("Ada", [0, 12] * 50)]))
    )
    assert [node.text() for node in page.css(".accused .bar")][:2] == ["1: 0", "2: 12"]


def test_rollers_with_too_few_dice_are_collapsed_and_still_named():
    fairness_report = build_report(
        [build_tally("Ada", [50] * 6), *(build_tally(f"Rat {n}", [1] * 6) for n in range(20))]
    )
    first, *rest = dict(iter_sections(fairness_report))["By character"]
    assert first.split()[0] == "Ada"
    assert (len(rest) < 5, " ".join(rest).count("Rat")) == (True, 20)
    assert (
        len(LexborHTMLParser(render_fairness_page("Keep", fairness_report)).css(".crowd .person"))
        == 20
    )


def test_many_rollers_with_few_dice_do_not_mask_a_loaded_die():
    face_counts = [45, 50, 32, 77, 46, 50]
    crowd = [build_tally(f"Rat {n}", [1, 1, 0, 0, 1, 1]) for n in range(90)]
    assert stats.chisquare(face_counts).pvalue * 2 * len(crowd) > 0.04
    assert get_summary(build_tally("Ada", face_counts), *crowd).startswith(
        "Biased: Ada's d6 is uneven."
    )


@pytest.mark.parametrize(
    ("count", "share"), [(1, 0.5), (40, 0.1), (40, 0.01), (600, 0.05), (1_000_000, 1 / 6)]
)
def test_the_band_on_a_chart_is_the_middle_95_percent(count, share):
    assert compute_count_interval(count, share) == stats.binom.interval(0.95, count, share)


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (0.9, "more often than not"),
        (0.25, "about 1 time in 4"),
        (0.000445, "about 1 time in 2,200"),
        (0.0, "less than 1 time in a million"),
    ],
)
def test_a_chance_is_given_in_words(p, words):
    assert format_frequency(p) == words


def test_a_die_that_leans_low_is_charted_in_quarters_where_no_one_face_stands_out():
    fairness_report = build_report([build_tally("Ada", [5] * 10 + [1] * 10, "table")])
    chart = LexborHTMLParser(render_fairness_page("Keep", fairness_report)).css_first(".accused")
    standing_out = [node.text() for node in chart.css("rect.stands-out")]
    assert standing_out == ["1-5: 25", "6-10: 25", "11-15: 5", "16-20: 5"]
