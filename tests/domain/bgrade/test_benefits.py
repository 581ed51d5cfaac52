import pytest

from rollbook.domain.bgrade.model.actions import DrawAction
from rollbook.domain.bgrade.rounds.resolution import ChoiceAwaited, Hit
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.fights import JoinFight
from tests.domain.bgrade.fight_table import filter_events, list_event_types, start_duel
from tests.support.game_table import get_only_event


def start_duel_with_hit(wolf_faces, sentry_faces="12345", wolf=(), sentry=(), **house_rules):
    """Return a duel in which Wolf has hit and must choose one of the benefits in `table.menu`."""
    table = start_duel(wolf, sentry, **house_rules)
    table.attack("Wolf", "Sentry")
    table.attack("Sentry", "Wolf")
    table.roll(Wolf=wolf_faces, Sentry=sentry_faces)
    table.menu = " ".join(get_only_event(table.resolve(), ChoiceAwaited).menu)
    return table


@pytest.mark.parametrize(
    ("wolf_faces", "menu"),
    [
        ("9912345", "shock maneuver"),
        ("9991123", "maneuver knockdown extra-attacks"),
        ("9999123", "extra-wound disarm knock-die maneuver degrade"),
        ("9999923", "extra-wound disarm knock-die maneuver degrade"),
    ],
)
def test_each_width_offers_its_own_menu(wolf_faces, menu):
    assert start_duel_with_hit(wolf_faces, "11234", sentry={"armour": "light"}).menu == menu


def test_a_menu_leaves_out_what_cannot_apply():
    assert start_duel_with_hit("9991234").menu == "maneuver knockdown"
    assert (
        start_duel_with_hit("9999123", sentry={"weapon": "", "brawl": 3}).menu
        == "extra-wound maneuver"
    )


@pytest.mark.parametrize(
    ("blow", "wolf_faces", "wound"),
    [("two", "9999123", "serious"), ("two", "9999923", "serious")],
)
def test_under_blow_two_a_wide_set_deals_2_wounds_and_offers_no_third(blow, wolf_faces, wound):
    table = start_duel_with_hit(wolf_faces, blow=blow)
    assert (table.menu, table.get_sheet("Sentry").wound) == ("disarm maneuver", wound)


@pytest.mark.parametrize(("wolf_faces", "dice"), [("9912345", 2), ("9991234", 3), ("9999123", 5)])
def test_a_maneuver_wins_dice_by_width(wolf_faces, dice):
    table = start_duel_with_hit(wolf_faces)
    table.choose("maneuver")
    assert table.get_sheet("Wolf").bonus_dice == dice


def test_a_glancing_hit_wins_a_die_as_well_as_dealing_shock():
    table = start_duel_with_hit("9912345")
    table.choose("shock")
    assert (table.get_sheet("Wolf").bonus_dice, table.get_sheet("Sentry").shock) == (1, 1)


def test_the_damage_lands_before_the_benefit_which_may_be_a_second_wound():
    table = start_duel_with_hit("9999123")
    assert table.get_sheet("Sentry").wound == "superficial"
    table.choose("extra-wound")
    assert table.get_sheet("Sentry").wound == "serious"


def test_the_benefit_is_granted_even_when_armour_takes_the_damage():
    table = start_duel_with_hit("9991234", sentry={"armour": "hard"})
    table.choose("knockdown")
    assert (table.get_sheet("Sentry").wound, table.get_sheet("Sentry").prone) == ("unharmed", True)


def test_each_extra_attack_hits_separately_and_grants_no_further_extra_attacks():
    table = start_duel_with_hit("8881199")
    events = table.choose("extra-attacks")
    assert str(get_only_event(events, Hit).set) == "2x9"
    assert "missed" in list_event_types(table.choose("shock"))
    table = start_duel_with_hit("8889991")
    assert get_only_event(table.choose("extra-attacks"), ChoiceAwaited).menu == (
        "maneuver",
        "knockdown",
    )


def test_extra_attacks_can_turn_on_another_target():
    table = start_duel_with_hit("8881299")
    table.execute_command(JoinFight((table.add_character("Third"),), table.get_id("Sentry")))
    assert get_only_event(table.choose("extra-attacks", "Third"), Hit).target == table.get_id(
        "Third"
    )


@pytest.mark.parametrize(
    ("sentry_faces", "expected_hits"),
    [("88123", []), ("22213", []), ("88812", ["2x8"]), ("22221", ["3x2"])],
)
def test_knock_die_breaks_a_pair_and_narrows_a_wider_set_which_may_now_miss(
    sentry_faces, expected_hits
):
    events = start_duel_with_hit("9999123", sentry_faces).choose("knock-die")
    assert [str(event.set) for event in filter_events(events, Hit)] == expected_hits


def test_knock_die_can_target_only_an_unresolved_set():
    with pytest.raises(Refused, match="unresolved sets: 2x8"):
        start_duel_with_hit("9999123", "88123").choose("knock-die", aim="2x7")


def test_disarm_drops_the_weapon_and_its_attacks_until_it_is_drawn_again():
    table = start_duel_with_hit("9999123", "88123")
    assert "set-lost" in list_event_types(table.choose("disarm"))
    with pytest.raises(Refused, match="on the floor"):
        table.attack("Sentry", "Wolf", weapon="club")
    table.declare("Sentry", DrawAction())
    table.play()
    assert table.get_sheet("Sentry").ready == "club"


def test_a_man_catcher_can_grab_at_width_3_only():
    catcher = {"weapon": "man-catcher", "fight": 4}
    assert "grab" not in start_duel_with_hit("9999123", wolf=catcher).menu
    table = start_duel_with_hit("9991234", wolf=catcher)
    table.choose("grab")
    assert table.get_sheet("Sentry").conditions == ("held",)


def test_a_weapon_option_can_cause_a_knockout():
    table = start_duel_with_hit("9991234", "88123", wolf={"weapon": "blackjack", "fight": 4})
    table.choose("cosh")
    assert (table.get_sheet("Sentry").status, table.get_sheet("Wolf").shock) == ("knocked-out", 0)


def test_a_benefit_off_the_menu_is_refused_with_the_menu():
    with pytest.raises(Refused, match="Choose shock or maneuver"):
        start_duel_with_hit("9912345").choose("disarm")


@pytest.mark.parametrize(("ask_npcs", "asked"), [(False, False), (True, True)])
def test_the_gms_characters_take_their_first_preference_unless_asked(ask_npcs, asked):
    table = start_duel(sentry={"npc": "yes"})
    table.attack("Sentry", "Wolf", prefer=("disarm", "knockdown"))
    table.roll(Sentry="55512")
    table.resolve(ask_npcs=ask_npcs)
    assert (table.game.round.choice is not None, table.get_sheet("Wolf").prone) == (
        asked,
        not asked,
    )
