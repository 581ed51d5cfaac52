"""Simulation of the false positive rate of `fairness`, and of its power to detect a loaded die.

Run `python benchmarks/fairness.py`, or name one part: `alarms`, `power` or `blind-spots`. It fails
if over 5% of the fair campaigns of any kind get a `biased` verdict. It is seeded, so every run
gives the figures of docs/statistics.md.
"""

import sys
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from rollbook.projections.fairness.report import Person, Report, build_report
from rollbook.projections.fairness.tally import Tally

MAX_FALSE_POSITIVE_RATE = 0.05
FAIR_CAMPAIGN_COUNT, LOADED_CAMPAIGN_COUNT = 4_000, 1_000

Weights = Sequence[float]
"""The relative probability of each face of a die, starting from face 1."""


class Scenario(NamedTuple):
    """The dice that each player rolls. Even-numbered players roll physical dice."""

    player_count: int
    roll_counts_by_sides: dict[int, int]


class LoadedDie(NamedTuple):
    """The first player's loaded die.

    If `extra_roll_count` is 0, it replaces that player's dice. Otherwise it is a physical die,
    rolled that many times in addition to them.
    """

    weights: Weights
    extra_roll_count: int = 0


def build_favoured_face_weights(face: int, sides: int, probability: float) -> Weights:
    other_probability = (1 - probability) / (sides - 1)
    return [
        probability if other_face == face else other_probability
        for other_face in range(1, sides + 1)
    ]


def build_sloped_weights(sides: int, mean_reduction: float) -> Weights:
    """Return linearly decreasing weights that lower the die's mean by `mean_reduction`."""
    fair_mean, variance = (sides + 1) / 2, (sides * sides - 1) / 12
    return [1 - mean_reduction * (face - fair_mean) / variance for face in range(1, sides + 1)]


FAIR_SCENARIOS = {
    "One coin, 103 tosses": Scenario(1, {2: 103}),
    "One d6, 12 rolls": Scenario(1, {6: 12}),
    "One d20, 101 rolls": Scenario(1, {20: 101}),
    "One d100, 150 rolls": Scenario(1, {100: 150}),
    "An evening: 5 players, 60 d10 each": Scenario(5, {10: 60}),
    "A d100 campaign: 5 players, 120 d100 each": Scenario(5, {100: 120}),
    "Mixed dice: 6 players, 5 kinds": Scenario(6, {4: 8, 6: 150, 8: 30, 12: 5, 20: 200}),
    "Bit parts: 30 characters, 3 d20 and 4 d6 each": Scenario(30, {20: 3, 6: 4}),
    "A crowd: 40 characters, 105 d20 each": Scenario(40, {20: 105}),
}

LOADED_WEIGHTS = {
    "d6, top face 25% of the time": build_favoured_face_weights(6, 6, 0.25),
    "d10, top face 20% of the time": build_favoured_face_weights(10, 10, 0.2),
    "d20, top face 10% of the time": build_favoured_face_weights(20, 20, 0.1),
    "d100, top face 5% of the time": build_favoured_face_weights(100, 100, 0.05),
    "d20 that averages 9.5": build_sloped_weights(20, 1),
    "d100 that averages 45.5": build_sloped_weights(100, 5),
}
ROLL_COUNTS = (100, 300, 1_000)

LOWER_HALF_DIE = LoadedDie([1] * 50 + [0] * 50)
SMALL_SAMPLE_SCENARIOS = {
    "40 d100s, all 50 or under, alone": (Scenario(1, {100: 40}), LOWER_HALF_DIE),
    "The same, among 5 players": (Scenario(5, {100: 40}), LOWER_HALF_DIE),
    "40 physical d10s, half of them 10s, beside 600 ledger d10s": (
        Scenario(1, {10: 600}),
        LoadedDie(build_favoured_face_weights(10, 10, 0.5), extra_roll_count=40),
    ),
    "The same, with 3 in 10 of them 10s": (
        Scenario(1, {10: 600}),
        LoadedDie(build_favoured_face_weights(10, 10, 0.3), extra_roll_count=40),
    ),
}


def simulate_campaign(
    random: Random, scenario: Scenario, loaded_die: LoadedDie | None = None
) -> Report:
    return build_report(_simulate_tallies(random, scenario, loaded_die))


def measure_false_positive_rate(scenario: Scenario, campaign_count: int) -> float:
    """Return the fraction of fair campaigns with a `biased` verdict anywhere in their report."""
    random = Random(1)
    return (
        sum(simulate_campaign(random, scenario).verdict == "biased" for _ in range(campaign_count))
        / campaign_count
    )


def measure_detection_rate(scenario: Scenario, loaded_die: LoadedDie, campaign_count: int) -> float:
    """Return the fraction of campaigns in which the player with `loaded_die` is called `biased`."""
    random = Random(2)
    first_players = (
        get_first_player(simulate_campaign(random, scenario, loaded_die))
        for _ in range(campaign_count)
    )
    return sum(person.verdict == "biased" for person in first_players) / campaign_count


def get_first_player(fairness_report: Report) -> Person:
    return next(person for person in fairness_report.people if person.name == "Player 1")


def build_threshold_dice(scenario: Scenario) -> tuple[LoadedDie, LoadedDie]:
    """Return two dice with the largest bias that the report says it could miss.

    The first favours a middle face, and the second has a lower mean.
    """
    finding = get_first_player(simulate_campaign(Random(3), scenario)).entries[0].finding
    sides = finding.sample.sides
    return (
        LoadedDie(
            build_favoured_face_weights(sides // 2, sides, finding.uniformity_test.detectable_bias)
        ),
        LoadedDie(build_sloped_weights(sides, finding.average_test.detectable_bias)),
    )


def _simulate_tallies(
    random: Random, scenario: Scenario, loaded_die: LoadedDie | None
) -> Iterator[Tally]:
    def roll_tally(
        player: int, source: str, sides: int, count: int, weights: Weights | None
    ) -> Tally:
        tally = Tally(sides, source, f"Player {player}")
        tally.add_roll(random.choices(range(1, sides + 1), weights, k=count))
        return tally

    for player in range(1, scenario.player_count + 1):
        for sides, count in scenario.roll_counts_by_sides.items():
            weights = (
                loaded_die.weights
                if loaded_die and player == 1 and not loaded_die.extra_roll_count
                else None
            )
            yield roll_tally(player, "ledger" if player % 2 else "table", sides, count, weights)
    if loaded_die and loaded_die.extra_roll_count:
        yield roll_tally(
            1, "table", len(loaded_die.weights), loaded_die.extra_roll_count, loaded_die.weights
        )


def _print_rates(name: str, rates: Sequence[float]) -> None:
    print(f"  {name:<60}" + "".join(f"{rate:7.1%}" for rate in rates), flush=True)


def _run_false_positive_part() -> bool:
    print(f"Fair campaigns with any biased verdict, of {FAIR_CAMPAIGN_COUNT:,}")
    rates = []
    for name, scenario in FAIR_SCENARIOS.items():
        rates.append(measure_false_positive_rate(scenario, FAIR_CAMPAIGN_COUNT))
        _print_rates(name, rates[-1:])
    return max(rates) <= MAX_FALSE_POSITIVE_RATE


def _run_power_part() -> None:
    print(f"Loaded dice caught in few rolls, of {LOADED_CAMPAIGN_COUNT:,}")
    for name, (scenario, loaded_die) in SMALL_SAMPLE_SCENARIOS.items():
        _print_rates(name, [measure_detection_rate(scenario, loaded_die, LOADED_CAMPAIGN_COUNT)])
    print(
        f"Loaded dice caught among 5 players, of {LOADED_CAMPAIGN_COUNT:,}, by rolls each: "
        f"{ROLL_COUNTS}"
    )
    for name, weights in LOADED_WEIGHTS.items():
        scenarios = (Scenario(5, {len(weights): roll_count}) for roll_count in ROLL_COUNTS)
        _print_rates(
            name,
            [
                measure_detection_rate(scenario, LoadedDie(weights), LOADED_CAMPAIGN_COUNT)
                for scenario in scenarios
            ],
        )


def _run_blind_spot_part() -> None:
    print("Dice caught that are loaded by just what could hide: one face, the average (aim: 80%)")
    for sides in (6, 20, 100):
        for roll_count in (100, 1_000):
            scenario = Scenario(5, {sides: roll_count})
            rates = [
                measure_detection_rate(scenario, loaded_die, LOADED_CAMPAIGN_COUNT)
                for loaded_die in build_threshold_dice(scenario)
            ]
            _print_rates(f"d{sides}, {roll_count:,} rolls", rates)


def main(parts: Sequence[str]) -> int:
    all_parts = ("alarms", "power", "blind-spots")
    if not set(parts) <= set(all_parts):
        sys.exit(f"The parts are {', '.join(all_parts)}.")
    parts = parts or all_parts
    is_target_met = "alarms" not in parts or _run_false_positive_part()
    if "power" in parts:
        _run_power_part()
    if "blind-spots" in parts:
        _run_blind_spot_part()
    return 0 if is_target_met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
