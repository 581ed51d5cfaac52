import pytest

from rollbook.domain.bgrade.cancellation import DeclarationLapsed, SetLost
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.magic import Pray
from rollbook.domain.bgrade.model.actions import DrawAction, GuardAction, MiracleAction, SpellAction
from rollbook.domain.bgrade.rounds.resolution import Hit
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.characters import Adjust, SetCharacter
from rollbook.domain.rules.fights import EndFight, JoinFight, LeaveFight
from rollbook.domain.rules.game_time import PassTime
from rollbook.domain.system import Edit
from tests.domain.bgrade.fight_table import filter_events, parse_pool, start_duel


@pytest.mark.parametrize("someone_has_declared", [False, True])
def test_a_knockout_of_one_round_costs_this_round_and_one_more(someone_has_declared):
    table = start_duel()
    if someone_has_declared:
        table.declare("Wolf", GuardAction("defend"))
    table.hurt("Sentry", knockout=1)
    table.play()
    assert table.get_sheet("Sentry").status == "knocked-out"
    table.play()
    assert table.get_sheet("Sentry").status == "ok"


def test_bonus_dice_lapse_though_their_winner_sits_the_next_round_out():
    table = start_duel()
    table.attack("Wolf", "Sentry")
    table.play(Wolf="5551234")
    assert table.get_sheet("Wolf").bonus_dice == 3
    table.execute_command(LeaveFight(table.get_ids("Wolf")))
    table.play()
    table.execute_command(JoinFight(table.get_ids("Wolf")))
    table.attack("Wolf", "Sentry")
    assert table.get_pool_size("Wolf") == 7


def test_bonus_dice_for_the_next_round_expire_when_a_day_passes():
    table = start_duel(wolf={"faith": 1})
    table.execute_command(EndFight())
    table.execute_command(
        Pray(table.get_id("Wolf"), MiracleAction("bless"), dice=parse_pool("555"))
    )
    assert table.get_sheet("Wolf").bonus_dice == 2
    table.execute_command(PassTime(24 * 60))
    assert table.get_sheet("Wolf").bonus_dice == 0


def test_a_dagger_is_drawn_for_free_even_by_someone_who_defends():
    table = start_duel(wolf={"weapon": "sword,dagger"})
    table.declare("Wolf", GuardAction("defend"))
    table.declare("Wolf", DrawAction("dagger"), also=True)
    table.attack("Sentry", "Wolf")
    assert not filter_events(table.play(Sentry="11123"), Hit)
    assert table.get_sheet("Wolf").ready == "dagger"


@pytest.mark.parametrize("rolled", [False, True])
@pytest.mark.parametrize("lost", ["caster", "faith", "miracle"])
def test_a_declared_power_is_lost_with_the_right_to_it(lost, rolled):
    table = start_duel(wolf={"faith": 1, "caster": "yes"})
    wolf = table.get_id("Wolf")
    spell = SpellAction("magic-missile", table.get_id("Sentry"))
    table.declare("Wolf", spell if lost == "caster" else MiracleAction("bless"))
    if rolled:
        table.roll(Wolf="9" * table.get_pool_size("Wolf"))
    losses = {
        "caster": SetCharacter((wolf,), (("caster", "no"),)),
        "faith": SetCharacter((wolf,), (("faith", "0"),)),
        "miracle": Adjust(wolf, (Edit("locked-miracles", "=", "bless"),), "blasphemy"),
    }
    events = filter_events(
        table.execute_command(losses[lost]), SetLost if rolled else DeclarationLapsed
    )
    assert [event.why for event in events] == ["powerless"]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("wound", "serious", "no wound"), ("unassessed", "yes", "assessed with no wound")],
)
def test_adjust_makes_no_wound_that_play_could_not(key, value, message):
    table = start_duel(track="four")
    with pytest.raises(Refused, match=message):
        table.execute_command(Adjust(table.get_id("Wolf"), (Edit(key, "=", value),), "slip"))


def test_claws_cannot_be_disarmed():
    table = start_duel(sentry={"weapon": "claws"})
    table.attack("Wolf", "Sentry")
    table.roll(Wolf="5555123")
    table.resolve()
    assert list_available_benefits(table.game, table.game.round.choice) == (
        "extra-wound",
        "maneuver",
    )


def test_a_hammer_time_die_may_take_a_face_that_joins_no_set():
    table = start_duel(wolf={"sword": 2, "hammer": "sword", "flaw": "Rash"})
    table.attack("Wolf", "Sentry")
    table.attack("Wolf", "Sentry", also=True)
    table.roll(Wolf="5599")
    table.pick("Wolf", "2x9", "2x5")
    assert table.list_move_order() == ["Wolf 2x9", "Wolf 2x5"]


def start_duel_with_final_hit(**options):
    """Return a rolled round in which Wolf's 3x5 will put Sentry out of action.

    Wolf has a spare 2x9, and Guard is still standing.
    """
    table = start_duel()
    table.add_character("Guard")
    table.execute_command(JoinFight(table.get_ids("Guard"), table.get_id("Sentry")))
    table.hurt("Sentry", wounds=3)
    table.attack("Wolf", "Sentry", **options)
    table.roll(Wolf="5559912")
    return table


def test_extra_attacks_turn_on_another_target_only_if_one_is_named():
    table = start_duel_with_final_hit()
    table.resolve()
    events = table.choose("extra-attacks")
    assert [lost.why for lost in filter_events(events, SetLost)] == ["target-out"]
    table = start_duel_with_final_hit()
    table.resolve()
    assert [hit.target for hit in filter_events(table.choose("extra-attacks", "Guard"), Hit)] == [
        table.get_id("Guard")
    ]


def test_a_preference_for_extra_attacks_is_not_spent_on_someone_who_is_out():
    table = start_duel_with_final_hit(prefer=("extra-attacks",))
    table.resolve(auto=True)
    assert table.get_sheet("Wolf").bonus_dice == 3


def test_extra_attacks_do_not_follow_someone_who_has_left():
    table = start_duel_with_final_hit()
    table.resolve()
    table.execute_command(LeaveFight(table.get_ids("Sentry"), "leave"))
    assert [lost.why for lost in filter_events(table.choose("extra-attacks"), SetLost)] == [
        "target-left"
    ]
