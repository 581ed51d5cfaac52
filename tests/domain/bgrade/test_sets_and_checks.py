from itertools import product

import pytest

from rollbook.domain.bgrade.checks import Check, Checked, Contested, SetsFound
from rollbook.domain.bgrade.model.actions import CheckAction
from rollbook.domain.bgrade.model.sets import (
    Set,
    Threshold,
    choose_hammer_face,
    find_best_set,
    find_sets,
    is_success,
)
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import GameEvent
from rollbook.domain.core.roll import Rolled
from tests.domain.bgrade.fight_table import FightTable, list_event_types, parse_pool
from tests.support.game_table import get_only_event


def run_check(table, typed_faces, stat="body", skill="brawl", **options):
    return table.execute_command(
        Check(
            table.get_id("Wolf"), CheckAction(stat, skill, **options), dice=parse_pool(typed_faces)
        )
    )


def create_table_with_wolf(rules=(), **traits):
    table = FightTable(**dict(rules))
    table.add_character("Wolf", **{"body": 3, "brawl": 2, **traits})
    return table


def test_the_seven_dice_make_3x5_with_area_15():
    (found_set,) = find_sets((3, 5, 5, 5, 6, 8, 10))
    assert (str(found_set), found_set.area) == ("3x5", 15)


@pytest.mark.parametrize(
    ("typed_faces", "succeeds_check"),
    [("44123", False), ("55123", True), ("11123", True), ("12345", False)],
)
def test_difficulty_4_needs_a_pair_of_5_or_any_wider_set(typed_faces, succeeds_check):
    assert (
        get_only_event(
            run_check(create_table_with_wolf(), typed_faces, difficulty=4), Checked
        ).success
        is succeeds_check
    )


def test_under_difficulty_meet_a_pair_of_4_passes_difficulty_4():
    assert get_only_event(
        run_check(create_table_with_wolf({"difficulty": "meet"}), "44123", difficulty=4), Checked
    ).success


def test_width_2_is_minimal_3_adequate_and_4_and_beyond_spectacular():
    degrees = [Set(width, 1).degree for width in (2, 3, 4, 5)]
    assert degrees == ["minimal", "adequate", "spectacular", "spectacular"]


def test_the_default_is_the_widest_set_that_succeeds_then_the_tallest():
    sets = find_sets(parse_pool("2227799"))
    assert find_best_set(sets, Threshold("threat", 5)) == Set(3, 2)
    assert find_best_set(sets, Threshold("threat", 5, guarded=True)) == Set(2, 9)


def test_a_typed_0_is_a_10():
    table = create_table_with_wolf()
    events = table.execute_command(Check(table.get_id("Wolf"), CheckAction("body"), dice=(0, 0, 1)))
    assert get_only_event(events, Checked).set == Set(2, 10)


def test_a_pool_can_pass_ten_dice():
    assert get_only_event(
        run_check(create_table_with_wolf(body=6, brawl=6), "123456789011"), Checked
    ).set == Set(3, 1)


def test_a_pool_of_more_than_100_dice_is_refused():
    with pytest.raises(Refused, match="at most 100 dice"):
        run_check(create_table_with_wolf(body=60, brawl=41), "")


def test_a_pool_of_one_die_or_none_fails():
    assert not get_only_event(run_check(create_table_with_wolf(), "7", bonus=-4), Checked).success
    events = run_check(create_table_with_wolf(), "", bonus=-9)
    assert list_event_types(events) == ["sets-found", "checked"]
    assert not events[-1].success


def test_stats_are_2_and_skills_0_unless_given_and_dex_is_also_coordination():
    roll = get_only_event(
        run_check(create_table_with_wolf(), "12", "Coordination", "Tap Dancing"), Rolled
    )
    assert [(part.name, part.value) for part in roll.parts] == [("dex", 2), ("tap-dancing", 0)]


def test_a_hammer_time_die_is_not_rolled_and_takes_the_best_face():
    sets_found = get_only_event(
        run_check(create_table_with_wolf(hammer="brawl", flaw="Vain"), "3390"), SetsFound
    )
    assert (sets_found.hammer, sets_found.sets) == (3, (Set(3, 3),))


def test_a_hammer_time_die_serves_only_its_own_skill():
    assert not get_only_event(
        run_check(create_table_with_wolf(hammer="brawl", flaw="Vain"), "123", skill=""), SetsFound
    ).hammer


def test_a_hammer_time_die_is_the_last_die_lost():
    events = run_check(create_table_with_wolf(hammer="brawl", flaw="Vain"), "8", bonus=-3)
    assert get_only_event(events, Checked).set == Set(2, 8)


def test_no_other_face_of_a_hammer_time_die_beats_the_default():
    bar = Threshold("threat", 3, guarded=True)

    def find_best_set(rolled, face):
        return max(
            (candidate for candidate in find_sets(rolled, face) if is_success(candidate, bar)),
            default=Set(0, 0),
        )

    for rolled in product(range(1, 6), repeat=4):
        best = max(find_best_set(rolled, face) for face in range(1, 11))
        assert find_best_set(rolled, choose_hammer_face(rolled, [bar])) == best


@pytest.mark.parametrize(
    ("wolf_faces", "ogre_faces", "outcome"),
    [
        ("111", "009", "won"),
        ("551", "661", "lost"),
        ("551", "552", "tie"),
        ("123", "112", "lost"),
        ("123", "456", "tie"),
    ],
)
def test_opposed_checks_compare_width_then_height(wolf_faces, ogre_faces, outcome):
    table = create_table_with_wolf()
    against = (table.add_character("Ogre", body=3), CheckAction("body"))
    events = table.execute_command(
        Check(
            table.get_id("Wolf"),
            CheckAction("body"),
            against,
            dice=parse_pool(wolf_faces + ogre_faces),
        )
    )
    assert get_only_event(events, Contested).outcome == outcome


def test_a_check_changes_no_game_state_so_it_may_be_secret():
    assert not any(
        isinstance(event, GameEvent) for event in run_check(create_table_with_wolf(), "11234")
    )


def test_a_wrong_count_of_dice_is_refused_with_the_pool():
    with pytest.raises(Refused, match=r"5d10 \(body 3, brawl 2\)"):
        run_check(create_table_with_wolf(), "123")
