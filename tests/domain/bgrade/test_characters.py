import pytest

from rollbook.domain.bgrade.gear import Equip, TakeCover, Unequip
from rollbook.domain.bgrade.threat import compute_resist, compute_threat
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.characters import Adjust, SetCharacter
from rollbook.domain.rules.corrections import Undo
from rollbook.domain.system import Edit
from tests.domain.bgrade.fight_table import FightTable


def list_threats(table, name="A", distance=None):
    """Return the Threat of `name` against melee, projectile and firearm attacks, in that order."""
    reaches = ("melee", "projectile", "firearm")
    return [
        compute_threat(table.game, table.get_sheet(name), reach, distance).value
        for reach in reaches
    ]


def create_table_with_character(**traits):
    table = FightTable()
    table.add_character("A", **traits)
    return table


def test_the_three_threats_and_resist_round_down():
    table = create_table_with_character(
        body=5, dex=4, sword=3, dodge=1, spirit=3, spellcasting=4, weapon="sword"
    )
    assert list_threats(table) == [3, 2, 5]
    assert compute_resist(table.game, table.get_sheet("A")).value == 3


@pytest.mark.parametrize(
    ("traits", "melee"),
    [
        ({"body": 6, "dex": 2}, 1),
        ({"body": 2, "dex": 6, "armour": "heavy"}, 1),
        ({"body": 6, "dex": 2, "armour": "light"}, 3),
        ({"body": 2, "dex": 6, "armour": "light"}, 3),
        ({"body": 2, "dex": 6, "armour": "light", "threat": "body"}, 1),
    ],
)
def test_threat_uses_body_in_bulky_armour_dex_in_none_and_the_better_in_light(traits, melee):
    assert list_threats(create_table_with_character(**traits))[0] == melee


def test_with_no_melee_weapon_ready_threat_uses_the_better_of_brawl_and_martial_arts():
    table = create_table_with_character(
        dex=2, brawl=2, martial_arts=4, pistol=8, sword=8, weapon="pistol,sword"
    )
    assert list_threats(table)[0] == 3


def test_threat_is_the_highest_of_base_cover_and_distance_which_do_nothing_in_melee():
    table = create_table_with_character(body=6, dex=2)
    table.execute_command(TakeCover(table.get_ids("A"), 5))
    assert list_threats(table) == [1, 5, 6]
    assert list_threats(table, distance="medium") == [1, 6, 6]
    assert list_threats(table, distance="long") == [1, 8, 8]


def test_lying_down_takes_1_from_the_base_but_not_from_cover():
    table = create_table_with_character(body=6, dex=4)
    table.execute_command(TakeCover(table.get_ids("A"), 3))
    table.hurt("A", knockdown=True)
    assert list_threats(table) == [1, 3, 5]


def test_wounds_leave_threat_as_it_is():
    table = create_table_with_character(body=4, dex=4)
    table.hurt("A", wounds=3)
    assert list_threats(table) == [2, 2, 4]


def test_a_template_grants_skills_casting_and_a_hammer_time_die_with_its_flaw():
    sheet = create_table_with_character(template="vampire", brawl=1).get_sheet("A")
    assert (sheet.caster, sheet.hammer, sheet.get_skill("dodge")) == (True, "brawl", 3)
    assert sheet.flaw
    assert sheet.get_skill("brawl") == 1


def test_a_later_template_lowers_nothing():
    table = create_table_with_character(faith=5, weapon="sword")
    table.execute_command(SetCharacter(table.get_ids("A"), (("template", "priest"),)))
    sheet = table.get_sheet("A")
    assert (sheet.get_skill("faith"), sheet.get_skill("first-aid"), sheet.ready) == (5, 2, "sword")


def test_a_sheet_round_trips_through_its_traits():
    table = create_table_with_character(
        template="monster-hunter", armour="none", bow=0, charm=4, threat="dex"
    )
    table.add_character("B", **table.system.get_traits(table.get_sheet("A")))
    assert table.system.get_traits(table.get_sheet("B")) == table.system.get_traits(
        table.get_sheet("A")
    )
    assert not table.get_sheet("B").armour


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"hammer": "sword"}, "always comes with a flaw"),
        ({"wepon": "sword"}, "Did you mean weapon"),
        ({"weapon": "swrod"}, "Did you mean sword"),
        ({"body": -1}, "from 0 to 100"),
        ({"dex": 3, "coordination": 4}, "given twice"),
        ({"shock": 1}, "adjust"),
    ],
)
def test_an_invalid_sheet_is_refused(traits, message):
    with pytest.raises(Refused, match=message):
        create_table_with_character(**traits)


def test_a_new_skill_that_resembles_a_known_one_gets_a_warning():
    assert create_table_with_character(dodeg=2).warnings == [
        "dodeg is a new skill. Did you mean dodge?"
    ]
    assert create_table_with_character(juggling=2).warnings == []


def test_taking_armour_off_and_on_repairs_nothing():
    table = create_table_with_character(armour="light")
    table.hurt("A", shock=4)
    table.execute_command(Unequip(table.get_ids("A"), "light"))
    table.execute_command(Equip(table.get_ids("A"), "light"))
    table.hurt("A", shock=2)
    assert table.get_sheet("A").shock == 1


def test_adjusting_shock_brings_defeat_and_takes_it_away():
    table = create_table_with_character(body=3)
    table.execute_command(
        Adjust(table.get_id("A"), (Edit("shock", "=", "3"), Edit("wound", "+=", "2")), "why")
    )
    assert (table.get_sheet("A").status, table.get_sheet("A").wound) == ("defeated", "serious")
    table.execute_command(Adjust(table.get_id("A"), (Edit("shock", "-=", "1"),), "why"))
    assert table.get_sheet("A").status == "ok"


def test_a_definition_is_replaced_from_then_on_and_undo_brings_the_old_one_back():
    table = create_table_with_character(armour="light")
    first = table.history.n + 1
    table.define("[armour.Light]\nshock = 1\nthreat = 2")
    assert list_threats(table) == [3, 3, 4]
    table.execute_command(Undo(first, table.history.n))
    assert list_threats(table) == [1, 1, 2]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[wepon.axe]", "Did you mean weapon"),
        ('[weapon.axe]\nstlye = "fight"', r"In \[weapon.axe\].*Did you mean style"),
        ("[weapon.axe]", "style is missing"),
        ("[spell.Zap]\nwidth2 = {shok = 1}", r"spell.Zap.width2.*Did you mean shock"),
        ('[spell.Zap]\nwidth2 = {shock = "lots"}', "whole number"),
        ("[spell.Zap]\nwidth2 = {shock = true}", "whole number"),
        ('[miracle.Rain]\nwidth2 = "It rains"', "focus is missing"),
        ('[template.t]\nweapon = ["swrod"]', r"template.t.*Did you mean sword"),
        ('[template.t]\nhammer = "brawl"', "flaw"),
        ('[weapon.light]\nstyle = "fight"', "cannot share a name"),
        ('[weapon.w]\nstyle = "fight"\noptions.disarm = {width = 2}', "Rename"),
        ("weapon = 3", "must be a table"),
        ("", "defines nothing"),
    ],
)
def test_an_error_in_a_definition_is_reported_with_its_location(toml, message):
    with pytest.raises(Refused, match=message):
        FightTable().define(toml)
