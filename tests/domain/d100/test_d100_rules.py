"""One test for each rule and ruling of the d100 game, named after it."""

import pytest

from rollbook.domain.core.errors import Refused, Stale
from rollbook.domain.d100.attacks import Attack, DefenceAwaited, Defend, Hit, Missed
from rollbook.domain.d100.checks import Check, Checked, Contested
from rollbook.domain.d100.damage import Bled, Damaged, Hurt
from rollbook.domain.d100.recovery import Heal, Healed
from rollbook.domain.d100.rolls import Exerted
from rollbook.domain.d100.sheet import AttackLapsed
from rollbook.domain.d100.stats import AssignStats, RollStats
from rollbook.domain.rules.characters import Adjust, SetCharacter
from rollbook.domain.rules.conditions import Died, Kill
from rollbook.domain.rules.fights import EndFight, LeaveFight
from rollbook.domain.rules.game_time import PassTime, Rest
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.system import Edit
from tests.domain.d100.scene import (
    LESLIE,
    RUSSELL,
    get_health_and_status,
    list_roll_purposes,
    reduce_leslie_to,
    set_house_rule,
)
from tests.support.game_table import get_only_event


def assign_stats(table, character_id, **stats):
    return table.execute_command(
        AssignStats(character_id, tuple((key, str(value)) for key, value in stats.items()))
    )


class TestStats:
    def test_one_extra_stat_die_is_rolled_and_the_lowest_is_dropped(self, table):
        table.execute_command(RollStats(1, "Sam", name="Ann", dice=(16, 18, 4, 15, 13)))
        assert (table.get_sheet("Ann").scores, table.get_sheet("Ann").witness) == (
            (18, 16, 15, 13),
            "Sam",
        )

    def test_six_dice_are_rolled_under_the_house_rule(self, table):
        set_house_rule(table, "stat-dice", "six")
        table.execute_command(RollStats(0, "Sam", name="Ann", dice=(1, 20, 2, 19, 3, 18)))
        assert table.get_sheet("Ann").scores == (20, 19, 18)

    def test_stats_are_rolled_once(self, table):
        table.execute_command(RollStats(0, "Sam", name="Ann"))
        for character_id in (table.get_sheet("Ann").id, LESLIE):
            with pytest.raises(Refused, match="only once"):
                table.execute_command(RollStats(0, "Sam", character_id))

    def test_exactly_the_kept_scores_are_assigned(self, table):
        table.execute_command(RollStats(1, "Sam", name="Ann", dice=(16, 18, 4, 15, 13)))
        ann = table.get_sheet("Ann").id
        with pytest.raises(Refused, match="kept 18, 16, 15 and 13"):
            assign_stats(table, ann, primary=18, action=18, reaction=16, resistance=13)
        with pytest.raises(Refused, match="one each to primary"):
            assign_stats(table, ann, secondary=18, action=15, reaction=16, resistance=13)
        assign_stats(table, ann, primary=18, action=15, reaction=16, resistance=13)
        assert (table.get_sheet(ann).action, table.get_sheet(ann).witness) == (15, "Sam")

    def test_a_stat_written_later_makes_the_sheet_ready_made(self, table):
        table.execute_command(RollStats(0, "Sam", name="Ann", dice=(5, 5, 5, 5)))
        ann = table.get_sheet("Ann").id
        assign_stats(table, ann, action=5, reaction=5, resistance=5)
        table.execute_command(SetCharacter((ann,), (("action", "20"),)))
        assert table.get_sheet(ann).witness == ""

    def test_a_secondary_power_above_the_primary_gets_a_warning(self, table):
        table.add_character("Ann", primary=5, secondary=6, action=1, reaction=1, resistance=1)
        assert "secondary power is above" in table.warnings[0]

    @pytest.mark.parametrize("action", [0, 21])
    def test_ready_made_stats_run_from_1_to_20(self, table, action):
        with pytest.raises(Refused, match="from 1 to 20"):
            table.add_character("Ann", action=action, reaction=1, resistance=1)

    def test_a_power_that_is_lacking_cannot_be_rolled(self, table):
        with pytest.raises(Refused, match="no secondary power"):
            table.execute_command(Check(LESLIE, "secondary"))


class TestChecks:
    @pytest.mark.parametrize(("face", "success"), [(44, False), (45, True)])
    def test_an_uncontested_roll_succeeds_when_it_meets_its_target(self, table, face, success):
        assert (
            get_only_event(
                table.execute_command(Check(LESLIE, "action", 60, dice=(face,))), Checked
            ).success
            is success
        )

    @pytest.mark.parametrize(("ties", "success"), [("defender", False), ("attacker", True)])
    def test_a_tie_goes_by_the_house_rule(self, table, ties, success):
        set_house_rule(table, "ties", ties)
        check = Check(LESLIE, "action", against=(RUSSELL, "reaction"), dice=(52, 50))
        assert get_only_event(table.execute_command(check), Contested).success is success
        events = table.execute_command(Attack(LESLIE, RUSSELL, dice=(52, 50, 1)[: 2 + success]))
        assert any(isinstance(event, Hit) for event in events) is success


class TestAttacks:
    def test_russell_dodges_the_flame_bolt_with_84_against_79(self, table):
        missed = get_only_event(
            table.execute_command(Attack(LESLIE, RUSSELL, "primary", dice=(61, 67))), Missed
        )
        assert (missed.total, missed.opposing, get_health_and_status(table, RUSSELL)) == (
            79,
            84,
            (200, "ok"),
        )

    def test_the_shove_deals_77_and_leaves_123(self, table):
        damaged = get_only_event(
            table.execute_command(Attack(RUSSELL, LESLIE, "primary", dice=(90, 75, 20))), Damaged
        )
        assert (damaged.amount, damaged.health) == (77, 123)

    def test_damage_is_never_negative(self, table):
        assert (
            get_only_event(
                table.execute_command(Attack(RUSSELL, LESLIE, dice=(10, 1, 99))), Damaged
            ).amount
            == 0
        )

    def test_a_power_can_be_used_to_defend(self, table):
        events = table.execute_command(Attack(LESLIE, RUSSELL, defence="primary", dice=(50, 46)))
        assert get_only_event(events, Missed).opposing == 66

    def test_a_target_who_declines_to_defend_still_resists(self, table):
        events = table.execute_command(Attack(LESLIE, RUSSELL, defence="none", dice=(50, 10)))
        assert (list_roll_purposes(events), get_only_event(events, Damaged).amount) == (
            ["attack", "resistance"],
            41,
        )

    def test_the_defender_may_answer_later(self, table):
        waiting = get_only_event(
            table.execute_command(Attack(RUSSELL, LESLIE, "primary", wait=True, dice=(90,))),
            DefenceAwaited,
        )
        with pytest.raises(Stale):
            table.execute_command(Defend(LESLIE, waiting.n - 1))
        table.execute_command(Defend(LESLIE, waiting.n, dice=(75, 20)))
        assert (get_health_and_status(table), table.game.pending_attacks) == ((123, "ok"), ())

    def test_an_attack_waits_for_a_defender_with_physical_dice(self, table):
        table.execute_command(SetCharacter((LESLIE,), (("dice", "table"),)))
        assert list_roll_purposes(table.execute_command(Attack(RUSSELL, LESLIE))) == ["attack"]
        with pytest.raises(Refused, match="from the table"):
            table.execute_command(Defend(LESLIE, table.game.pending_attacks[0].n))

    @pytest.mark.parametrize("ending", [EndFight(), Kill((LESLIE,)), LeaveFight((RUSSELL,))])
    def test_a_waiting_attack_lapses_when_it_cannot_land(self, table, ending):
        table.execute_command(Attack(RUSSELL, LESLIE, wait=True))
        assert get_only_event(table.execute_command(ending), AttackLapsed).target == LESLIE
        assert table.game.pending_attacks == ()

    def test_an_attack_starts_a_fight_and_a_newcomer_joins_against_their_opponent(self, table):
        ann = table.add_character("Ann", action=1, reaction=1, resistance=1)
        table.execute_command(Attack(LESLIE, RUSSELL))
        table.execute_command(Attack(ann, RUSSELL))
        assert table.game.fight.sides == {LESLIE: 1, RUSSELL: 2, ann: 1}

    def test_any_rolls_total_can_be_dealt_as_damage(self, table):
        (dodge,) = table.execute_command(Check(RUSSELL, "reaction", dice=(67,)))
        table.execute_command(Hurt((LESLIE,), dodge.build_citation(), resist=True, dice=(20,)))
        assert get_health_and_status(table) == (200 - (84 - 33), "ok")
        (fall,) = table.execute_command(Roll("1d6-9"))
        assert (
            get_only_event(
                table.execute_command(Hurt((LESLIE,), fall.build_citation())), Damaged
            ).amount
            == 0
        )


class TestHealth:
    @pytest.mark.parametrize(
        ("health", "status"),
        [
            (0, "ok"),
            (-1, "dying"),
            (-9, "dying"),
            (-10, "unconscious"),
            (-19, "unconscious"),
            (-20, "dead"),
        ],
    )
    def test_status_follows_the_health_thresholds(self, table, health, status):
        reduce_leslie_to(table, health)
        assert get_health_and_status(table) == (health, status)

    def test_leslie_bleeds_into_unconsciousness_in_25_minutes(self, table):
        reduce_leslie_to(table, -5)
        table.execute_command(PassTime(24))
        assert get_health_and_status(table) == (-9, "dying")
        table.execute_command(PassTime(1))
        assert get_health_and_status(table) == (-10, "unconscious")

    def test_bleeding_never_kills(self, table):
        reduce_leslie_to(table, -1)
        assert get_only_event(table.execute_command(PassTime(100_000)), Bled).amount == 9
        table.execute_command(PassTime(100_000))
        assert get_health_and_status(table) == (-10, "unconscious")

    def test_the_remainder_is_carried_over_even_past_more_damage(self, table):
        reduce_leslie_to(table, -1)
        table.execute_command(PassTime(3))
        table.execute_command(Hurt((LESLIE,), 1))
        table.execute_command(PassTime(2))
        assert get_health_and_status(table) == (-3, "dying")

    def test_bleeding_goes_on_until_healing_reaches_0_health(self, table):
        reduce_leslie_to(table, -5)
        table.execute_command(PassTime(3))
        table.execute_command(Heal((LESLIE,), 2))
        table.execute_command(PassTime(2))
        assert get_health_and_status(table) == (-4, "dying")
        table.execute_command(Heal((LESLIE,), 4))
        table.execute_command(PassTime(60))
        assert get_health_and_status(table) == (0, "ok")

    def test_any_healing_stopped_the_bleeding_in_revision_2(self, table, monkeypatch):
        monkeypatch.setattr("tests.support.game_table.CURRENT_REVISION", 2)
        reduce_leslie_to(table, -5)
        table.execute_command(Heal((LESLIE,), 1))
        table.execute_command(PassTime(60))
        assert get_health_and_status(table) == (-4, "dying")
        table.execute_command(Hurt((LESLIE,), 1))
        table.execute_command(PassTime(5))
        assert get_health_and_status(table) == (-6, "dying")

    def test_the_dying_have_no_reaction_but_resist(self, table):
        reduce_leslie_to(table, -1)
        assert list_roll_purposes(table.execute_command(Attack(RUSSELL, LESLIE, dice=(5, 90)))) == [
            "attack",
            "resistance",
        ]
        with pytest.raises(Refused, match="no Reaction"):
            table.execute_command(Check(LESLIE, "reaction"))

    def test_the_unconscious_roll_neither_reaction_nor_resistance(self, table):
        reduce_leslie_to(table, -10)
        events = table.execute_command(Attack(RUSSELL, LESLIE, dice=(1,)))
        assert (list_roll_purposes(events), get_only_event(events, Died).character_id) == (
            ["attack"],
            LESLIE,
        )

    def test_the_unconscious_wake_at_1_health(self, table):
        reduce_leslie_to(table, -10)
        table.execute_command(Heal((LESLIE,), 10))
        assert get_health_and_status(table) == (0, "unconscious")
        table.execute_command(Heal((LESLIE,), 1))
        assert get_health_and_status(table) == (1, "ok")

    @pytest.mark.parametrize(
        "command", [Check(LESLIE, "resistance"), Heal((LESLIE,), 5), Attack(RUSSELL, LESLIE)]
    )
    def test_the_dead_neither_act_nor_heal(self, table, command):
        reduce_leslie_to(table, -20)
        with pytest.raises(Refused, match="dead"):
            table.execute_command(command)

    def test_a_power_heals_its_total_up_to_200(self, table):
        reduce_leslie_to(table, 100)
        table.execute_command(Heal((LESLIE,), by=RUSSELL, dice=(40,)))
        assert get_health_and_status(table) == (160, "ok")
        assert (
            get_only_event(
                table.execute_command(Heal((LESLIE,), by=RUSSELL, dice=(40,))), Healed
            ).amount
            == 40
        )

    def test_healing_of_a_type_not_suffered_is_refused(self, table):
        table.execute_command(Hurt((LESLIE,), 30, damage_type="Fire"))
        with pytest.raises(Refused, match="no impact damage, only fire"):
            table.execute_command(Heal((LESLIE,), 5, damage_type="impact"))
        table.execute_command(Heal((LESLIE,), 5, damage_type="FIRE"))
        assert get_health_and_status(table) == (175, "ok")

    def test_only_a_night_heals_and_only_by_the_house_rule(self, table):
        reduce_leslie_to(table, 100)
        table.execute_command(Rest((LESLIE,), "night"))
        set_house_rule(table, "rest-heal", "30")
        table.execute_command(Rest((LESLIE,), "short"))
        assert get_health_and_status(table) == (100, "ok")
        table.execute_command(Rest((LESLIE, RUSSELL), "night"))
        assert (get_health_and_status(table), table.game.clock) == ((130, "ok"), 970)

    def test_rest_does_nothing_for_the_dying_who_bleed_through_it(self, table):
        set_house_rule(table, "rest-heal", "30")
        reduce_leslie_to(table, -1)
        table.execute_command(Rest((LESLIE,), "night"))
        assert get_health_and_status(table) == (-10, "unconscious")

    def test_adjusting_health_brings_the_condition_that_goes_with_it(self, table):
        reduce_leslie_to(table, -25)
        table.execute_command(Adjust(LESLIE, (Edit("health", "+=", "77"),), "a misread die"))
        assert get_health_and_status(table) == (52, "ok")


class TestExertion:
    @pytest.mark.parametrize(
        "action",
        [
            Attack(LESLIE, RUSSELL, dice=(46,)),
            Check(LESLIE, "primary", dice=(46,)),
            Heal((LESLIE,), 9, LESLIE, dice=(46,)),
        ],
    )
    def test_the_dying_lose_the_action_on_a_total_under_60(self, table, action):
        reduce_leslie_to(table, -1)
        events = table.execute_command(action)
        assert (list_roll_purposes(events), events[-1].success) == (["exertion"], False)
        assert get_health_and_status(table) == (-1, "dying")

    def test_a_contest_that_lacks_physical_dice_is_refused_whatever_the_exertion_roll(self, table):
        reduce_leslie_to(table, -1)
        table.execute_command(SetCharacter((RUSSELL,), (("dice", "table"),)))
        for _ in range(10):
            table.execute_command(Roll("1d6"))
            with pytest.raises(Refused, match="physical dice"):
                table.execute_command(Check(LESLIE, "action", against=(RUSSELL, "action")))

    def test_a_total_of_60_lets_them_act(self, table):
        reduce_leslie_to(table, -1)
        events = table.execute_command(Check(LESLIE, "action", dice=(47, 1)))
        assert (list_roll_purposes(events), get_only_event(events, Exerted).total) == (
            ["exertion", "check"],
            60,
        )

    def test_the_revived_need_an_exertion_roll_only_until_they_reach_25_health(self, table):
        reduce_leslie_to(table, -10)
        table.execute_command(Heal((LESLIE,), 34))
        assert list_roll_purposes(table.execute_command(Check(LESLIE, "action")))[0] == "exertion"
        assert list_roll_purposes(table.execute_command(Check(LESLIE, "reaction"))) == ["check"]
        table.execute_command(Heal((LESLIE,), 1))
        reduce_leslie_to(table, 5)
        assert list_roll_purposes(table.execute_command(Check(LESLIE, "action"))) == ["check"]

    def test_under_the_house_rule_everyone_below_25_health_needs_an_exertion_roll(self, table):
        set_house_rule(table, "exertion", "below-25")
        reduce_leslie_to(table, 25)
        assert list_roll_purposes(table.execute_command(Check(LESLIE, "action"))) == ["check"]
        reduce_leslie_to(table, 24)
        assert list_roll_purposes(table.execute_command(Check(LESLIE, "action")))[0] == "exertion"
