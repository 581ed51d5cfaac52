"""A small run of the simulation in benchmarks/fairness.py."""

import pytest

from benchmarks.fairness import (
    SMALL_SAMPLE_SCENARIOS,
    LoadedDie,
    Scenario,
    build_favoured_face_weights,
    build_threshold_dice,
    measure_detection_rate,
    measure_false_positive_rate,
)


@pytest.mark.parametrize(
    "table",
    [Scenario(1, {6: 12}), Scenario(5, {10: 60}), Scenario(4, {4: 8, 6: 150, 20: 110})],
    ids=str,
)
def test_at_most_one_fair_campaign_in_twenty_gets_a_biased_verdict(table):
    assert 0 < measure_false_positive_rate(table, 1_000) <= 0.05


def test_a_d20_that_shows_twenty_twice_as_often_is_caught_in_a_thousand_rolls():
    assert (
        measure_detection_rate(
            Scenario(5, {20: 1_000}), LoadedDie(build_favoured_face_weights(20, 20, 0.1)), 100
        )
        >= 0.9
    )


def test_forty_d100s_that_are_all_fifty_or_under_are_always_caught():
    assert measure_detection_rate(*SMALL_SAMPLE_SCENARIOS["The same, among 5 players"], 100) == 1


@pytest.mark.parametrize(("sides", "rolls"), [(6, 120), (20, 300), (100, 600)])
def test_the_smallest_detectable_bias_is_caught_about_four_times_in_five(sides, rolls):
    table = Scenario(3, {sides: rolls})
    for loaded in build_threshold_dice(table):
        assert 0.72 <= measure_detection_rate(table, loaded, 300) <= 0.88
