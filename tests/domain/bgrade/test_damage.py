import pytest

from rollbook.domain.bgrade.health.armour import Repair, compute_remaining_protection
from rollbook.domain.bgrade.health.recovery import Heal, Treat
from rollbook.domain.bgrade.model.actions import CheckAction
from rollbook.domain.bgrade.pools import build_action_pool
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.fights import EndFight
from rollbook.domain.rules.game_time import PassTime, Rest
from tests.domain.bgrade.fight_table import FightTable, parse_pool, start_duel


def create_table_with_character(rules=(), **traits):
    table = FightTable(**dict(rules))
    table.add_character("A", **{"body": 3, **traits})
    return table


def get_remaining_protection(table, name):
    return compute_remaining_protection(table.game, table.get_sheet(name))


@pytest.mark.parametrize(
    ("typed_faces", "wound"),
    [("5551234", "superficial"), ("5555123", "critical"), ("5555512", "out-of-action")],
)
def test_the_wound_example_under_blow_by_width_and_track_four(typed_faces, wound):
    table = start_duel(blow="by-width", track="four")
    table.attack("Wolf", "Sentry")
    table.play(Wolf=typed_faces)
    assert table.get_sheet("Sentry").wound == wound


def test_wounds_add_up_one_level_each_and_nobody_dies():
    table, wound_levels = create_table_with_character(), []
    for _ in range(5):
        table.hurt("A", wounds=1)
        wound_levels.append(table.get_sheet("A").wound)
    assert wound_levels == ["superficial", "serious", "critical", "out-of-action", "out-of-action"]
    assert not table.get_sheet("A").dead


@pytest.mark.parametrize(("rule", "max_shock_without_defeat"), [("reach", 2), ("exceed", 3)])
def test_shock_defeats_at_body_or_by_house_rule_past_it(rule, max_shock_without_defeat):
    table = create_table_with_character({"shock": rule})
    table.hurt("A", shock=max_shock_without_defeat)
    assert table.get_sheet("A").status == "ok"
    table.hurt("A", shock=1)
    assert table.get_sheet("A").status == "defeated"


def test_shock_never_turns_into_wounds():
    table = create_table_with_character()
    table.hurt("A", shock=50)
    assert table.get_sheet("A").wound == "unharmed"


@pytest.mark.parametrize(
    ("wounds", "skill", "rules", "dice"),
    [
        (1, 3, {}, 6),
        (2, 3, {}, 4),
        (2, 0, {}, 2),
        (3, 3, {}, 2),
        (3, 1, {}, 1),
        (3, 5, {"critical-penalty": 4}, 1),
    ],
)
def test_wounds_take_from_the_stat_and_the_skill_neither_below_0(wounds, skill, rules, dice):
    table = create_table_with_character(rules, brawl=skill)
    table.hurt("A", wounds=wounds)
    assert (
        build_action_pool(table.game, table.get_sheet("A"), CheckAction("body", "brawl")).size
        == dice
    )


def test_armour_absorbs_shock_and_wounds_separately_and_the_excess_reaches_the_wearer():
    table = create_table_with_character(armour="hard")
    table.hurt("A", shock=11)
    assert (get_remaining_protection(table, "A"), table.get_sheet("A").shock) == ((0, 2), 1)
    table.hurt("A", wounds=3)
    assert (get_remaining_protection(table, "A"), table.get_sheet("A").wound) == (
        (0, 0),
        "superficial",
    )
    table.execute_command(Repair(table.get_ids("A")))
    assert get_remaining_protection(table, "A") == (10, 2)


def test_the_gm_can_hurt_past_armour():
    table = create_table_with_character(armour="light")
    table.hurt("A", shock=1, ignore_armour=True)
    assert (get_remaining_protection(table, "A"), table.get_sheet("A").shock) == ((5, 0), 1)


def test_armour_has_modifiers_of_its_own():
    table = create_table_with_character(armour="plate", stealth=3)
    assert (
        build_action_pool(table.game, table.get_sheet("A"), CheckAction("dex", "stealth")).size == 3
    )


def test_degrading_lasts_until_the_fight_ends_and_what_was_absorbed_until_repair():
    table, protection_by_round = start_duel(sentry={"armour": "plate"}), []
    for _ in range(2):
        table.attack("Wolf", "Sentry", prefer=("degrade",))
        table.play(Wolf="5555123")
        protection_by_round.append(get_remaining_protection(table, "Sentry"))
    table.execute_command(EndFight())
    assert [*protection_by_round, get_remaining_protection(table, "Sentry")] == [
        (5, 1),
        (0, 0),
        (10, 1),
    ]


def test_degraded_light_armour_absorbs_nothing():
    table = start_duel(sentry={"armour": "light"})
    table.attack("Wolf", "Sentry", prefer=("degrade",))
    table.play(Wolf="5555123")
    assert get_remaining_protection(table, "Sentry") == (0, 0)


def test_a_knockout_lasts_the_rest_of_the_round_plus_the_given_rounds():
    table, statuses = start_duel(), []
    table.attack("Sentry", "Wolf")
    table.roll(Sentry="99123")
    table.hurt("Sentry", knockout=2)
    assert table.list_move_order() == []
    table.resolve()
    for _ in range(3):
        statuses.append(table.get_sheet("Sentry").status)
        table.play()
    assert statuses == ["knocked-out", "knocked-out", "ok"]


def test_outside_a_fight_time_ends_a_knockout():
    table = create_table_with_character()
    table.hurt("A", knockout=3, knockdown=True)
    table.execute_command(PassTime(1))
    assert (table.get_sheet("A").status, table.get_sheet("A").prone) == ("ok", False)


@pytest.mark.parametrize(
    ("typed_faces", "wound"),
    [("12345", "critical"), ("11345", "serious"), ("11145", "serious"), ("11115", "superficial")],
)
def test_first_aid_assesses_a_wound_only_once(typed_faces, wound):
    table = create_table_with_character()
    doctor = table.add_character("Doc", first_aid=3)
    table.hurt("A", wounds=3)
    table.execute_command(Treat(table.get_id("A"), doctor, dice=parse_pool(typed_faces)))
    assert table.get_sheet("A").wound == wound
    with pytest.raises(Refused, match="has been assessed"):
        table.execute_command(Treat(table.get_id("A")))
    table.hurt("A", wounds=1)
    assert table.get_sheet("A").unassessed


def test_the_wounded_roll_body_and_vigor_for_themselves():
    table = create_table_with_character(vigor=1)
    table.hurt("A", wounds=1)
    table.execute_command(Treat(table.get_id("A"), dice=parse_pool("7712")))
    assert table.get_sheet("A").wound == "unharmed"


def test_any_rest_clears_shock_and_defeat_but_no_wound():
    table = create_table_with_character()
    table.hurt("A", shock=3, wounds=1)
    table.execute_command(Rest(table.get_ids("A"), "short"))
    sheet = table.get_sheet("A")
    assert (sheet.shock, sheet.status, sheet.wound) == (0, "ok", "superficial")


def test_healing_shock_rallies_the_defeated():
    table = create_table_with_character()
    table.hurt("A", shock=3, wounds=2)
    table.execute_command(Heal(table.get_ids("A"), shock=1, wounds=1))
    assert (table.get_sheet("A").status, table.get_sheet("A").wound) == ("ok", "superficial")


def test_nobody_rests_or_is_treated_during_a_fight():
    table = start_duel()
    table.hurt("Wolf", wounds=1)
    for command in (Rest(table.get_ids("Wolf"), "short"), Treat(table.get_id("Wolf"))):
        with pytest.raises(Refused, match="fight end"):
            table.execute_command(command)
