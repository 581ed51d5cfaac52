from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import factorial, perm, prod

import pytest

from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.model.actions import AttackAction, CheckAction, GuardAction
from rollbook.domain.bgrade.model.sets import (
    Threshold,
    assign_sets,
    choose_hammer_face,
    find_sets,
    is_success,
)
from rollbook.domain.bgrade.rounds.declaration import Declare
from rollbook.domain.step import iter_steps
from rollbook.projections.bgrade import VIEW
from rollbook.projections.bgrade.odds import (
    ODDS,
    compute_contest_chances,
    compute_later_action_chance,
    compute_success_chance,
    compute_width_chances,
)
from rollbook.projections.odds.game_odds import list_causes
from tests.domain.bgrade.fight_table import start_duel


def iter_best_sets(rolled, hammer, needed=0, guarded=False):
    """Yield the best successful set of every possible roll, trying each Hammer Time face too."""
    for faces in product(range(1, 11), repeat=rolled):
        pools = [(*faces, face) for face in range(1, 11)] if hammer else [faces]
        sets = [(width, face) for pool in pools for face, width in Counter(pool).items()]
        successful_sets = (
            candidate
            for candidate in sets
            if candidate[0] > 1 and (candidate[1] >= needed or (candidate[0] > 2 and not guarded))
        )
        yield max(successful_sets, default=(0, 0))


def test_seven_dice_have_the_known_chances_of_a_set_and_of_passing_threat_6():
    assert (
        compute_success_chance((7, False), None)
        == 1 - Fraction(perm(10, 7), 10**7)
        == Fraction("0.93952")
    )
    assert round(float(compute_success_chance((7, False), Threshold("threat", 6))), 5) == 0.70579


@pytest.mark.parametrize(("rolled", "hammer"), [(0, True), (1, False), (4, False), (3, True)])
@pytest.mark.parametrize(("guarded", "exceed"), [(False, False), (True, False), (False, True)])
def test_the_chance_of_each_width_is_that_of_brute_force(rolled, hammer, guarded, exceed):
    widths = Counter(
        width for width, _ in iter_best_sets(rolled, hammer, 6 + exceed, guarded) if width
    )
    expected = {width: Fraction(ways, 10**rolled) for width, ways in widths.items()}
    assert (
        compute_width_chances((rolled, hammer), Threshold("threat", 6, (), guarded, exceed))
        == expected
    )


def test_the_chances_of_a_contest_are_those_of_brute_force():
    ours, theirs = Counter(iter_best_sets(4, False)), Counter(iter_best_sets(2, True))
    pairs = [(a, b, Fraction(ours[a] * theirs[b], 10**6)) for a in ours for b in theirs]
    wins, tie = sum(p for a, b, p in pairs if a > b), sum(p for a, b, p in pairs if a == b)
    assert compute_contest_chances((4, False), (2, True)) == (wins, tie)


@pytest.mark.parametrize("typed_faces", ["1234567", "6612345", "1112345"])
def test_an_attack_has_the_same_odds_before_it_is_declared_and_whatever_came_of_it(typed_faces):
    table = start_duel(sentry={"dex": 9})
    declare = Declare(table.get_ids("Wolf"), AttackAction(table.get_ids("Sentry")))
    before = ODDS.compute_command_chance(table.game, declare)
    table.execute_command(declare)
    table.play(Wolf=typed_faces)
    steps_by_n = {
        step.event.n: step for step in iter_steps(table.system.build_initial_state(), table.events)
    }
    (step,) = [step for step in steps_by_n.values() if VIEW.find_outcome(step)]
    assert ODDS.compute_prior_chance(step, list_causes(step, steps_by_n)) == before
    assert round(float(before), 5) == 0.70579


@pytest.mark.parametrize("hammer", [False, True])
@pytest.mark.parametrize("threats", [(8, 3), (2, 7), (5, 9, 2)])
def test_the_chance_of_a_later_action_is_that_of_sharing_out_every_roll(threats, hammer):
    bars, ways = [Threshold("threat", threat) for threat in threats], 0
    for faces in combinations_with_replacement(range(1, 11), 6):
        sets = find_sets(faces, choose_hammer_face(faces, bars) if hammer else 0)
        if is_success(assign_sets(sets, bars)[-1], bars[-1]):
            ways += factorial(6) // prod(map(factorial, Counter(faces).values()))
    assert compute_later_action_chance((6, hammer), len(bars), bars[-1]) == Fraction(ways, 10**6)


@pytest.mark.parametrize("typed_faces", ["1234", "9912", "9988"])
@pytest.mark.parametrize("defending", [False, True])
def test_a_second_attack_has_odds_unless_its_target_defends(typed_faces, defending):
    """Four dice make two pairs of 4 or more in 21 * 6 ways."""
    table = start_duel(wolf={"sword": 1}, sentry={"body": 4})
    table.attack("Wolf", "Sentry")
    table.attack("Wolf", "Sentry", also=True)
    table.declare("Sentry", GuardAction("defend") if defending else CheckAction("body"))
    table.play(Wolf=typed_faces)
    steps_by_n = {
        step.event.n: step for step in iter_steps(table.system.build_initial_state(), table.events)
    }
    (step,) = [step for step in steps_by_n.values() if getattr(step.event, "slot", 0) == 2]
    expected = None if defending else Fraction(21 * 6, 10**4)
    assert ODDS.compute_prior_chance(step, list_causes(step, steps_by_n)) == expected


def test_a_check_of_two_dice_succeeds_one_time_in_ten():
    table = start_duel()
    assert ODDS.compute_command_chance(
        table.game, Check(table.get_id("Sentry"), CheckAction("body"))
    ) == Fraction(1, 10)
