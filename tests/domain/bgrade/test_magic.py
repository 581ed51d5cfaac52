import pytest

from rollbook.domain.bgrade.magic import Cast, Pray
from rollbook.domain.bgrade.model.actions import GuardAction, MiracleAction, SpellAction
from rollbook.domain.bgrade.penance import FinishPenance, StartPenance
from rollbook.domain.bgrade.pools import build_action_pool
from rollbook.domain.core.clock import MINUTES_PER_DAY
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.game_time import PassTime, Rest
from tests.domain.bgrade.fight_table import FightTable, list_event_types, parse_pool


@pytest.fixture
def table():
    """Mage and Priest roll 7 and 5 dice. Foe has Resist 6."""
    table = FightTable()
    table.add_character("Mage", knowledge=4, spellcasting=3, caster="yes")
    table.add_character("Priest", body=3, spirit=3, faith=2, religion="christian/anglican")
    table.add_character("Foe", body=4, spirit=6, spellcasting=6, faith=1, brawl=3)
    return table


def cast_spell(table, typed_faces, spell="magic missile", target="Foe", **options):
    """Make Mage cast `spell` with `typed_faces`, and return the types of the resulting events."""
    action = SpellAction(spell, target and table.get_id(target), **options)
    return list_event_types(
        table.execute_command(Cast(table.get_id("Mage"), action, dice=parse_pool(typed_faces)))
    )


def pray_for_miracle(table, typed_faces, miracle, target=None, **options):
    """Make Priest pray for `miracle` with `typed_faces`, and return the resulting event types."""
    action = MiracleAction(miracle, target and table.get_id(target), **options)
    return list_event_types(
        table.execute_command(Pray(table.get_id("Priest"), action, dice=parse_pool(typed_faces)))
    )


def get_pool_size(table, name, action):
    return build_action_pool(table.game, table.get_sheet(name), action).size


def test_each_failed_spell_costs_a_die_until_a_nights_rest(table):
    pools = [get_pool_size(table, "Mage", SpellAction("magic-missile"))]
    for typed_faces in ("1234567", "771234", "123456"):
        cast_spell(table, typed_faces)
        pools.append(get_pool_size(table, "Mage", SpellAction("magic-missile")))
    table.execute_command(Rest(table.get_ids("Mage"), "night"))
    assert [*pools, get_pool_size(table, "Mage", SpellAction("magic-missile"))] == [7, 6, 6, 5, 7]


@pytest.mark.parametrize(("kind", "fatigue"), [("short", 1), ("meditation", 0)])
def test_meditation_ends_fatigue_and_a_short_rest_does_not(table, kind, fatigue):
    cast_spell(table, "1234567")
    table.execute_command(Rest(table.get_ids("Mage"), kind))
    assert table.get_sheet("Mage").fatigue == fatigue


@pytest.mark.parametrize(
    ("typed_faces", "resisted", "works"),
    [
        ("6612345", False, True),
        ("5512346", False, False),
        ("1112345", False, True),
        ("5551234", True, False),
        ("6661234", True, True),
    ],
)
def test_a_pair_must_meet_resist_and_so_must_any_set_that_is_resisted(
    table, typed_faces, resisted, works
):
    assert ("spell-worked" in cast_spell(table, typed_faces, resisted=resisted)) is works
    assert table.get_sheet("Mage").fatigue == (not works)


def test_a_spell_that_is_not_against_a_foe_takes_any_set(table):
    assert "spell-worked" in cast_spell(table, "1123456", "burst", "Foe")


@pytest.mark.parametrize(
    ("typed_faces", "shock", "wound"),
    [
        ("7712345", 1, "unharmed"),
        ("7772345", 0, "superficial"),
        ("7777345", 0, "serious"),
        ("7777745", 0, "critical"),
        ("7777777", 0, "critical"),
    ],
)
def test_magic_missile_deals_by_width(table, typed_faces, shock, wound):
    cast_spell(table, typed_faces)
    assert (table.get_sheet("Foe").shock, table.get_sheet("Foe").wound) == (shock, wound)


def test_calm_and_ritual_add_up_but_nobody_is_calm_in_a_fight(table):
    calm = SpellAction("burst-of-light", calm=True, ritual=True)
    assert get_pool_size(table, "Mage", calm) == 10
    with pytest.raises(Refused, match="calm"):
        table.start_fight("Mage", "Foe").declare("Mage", calm)


def test_casting_needs_the_right_and_miracles_need_faith(table):
    with pytest.raises(Refused, match="is not a caster"):
        table.execute_command(Cast(table.get_id("Foe"), SpellAction("burst")))
    with pytest.raises(Refused, match="Faith 1"):
        table.execute_command(Pray(table.get_id("Mage"), MiracleAction("bless")))


@pytest.mark.parametrize(
    ("religion", "modifier"),
    [
        ("Christian/Anglican", 1),
        ("christian/pentecostal", 0),
        ("atheist", 0),
        ("", 0),
        ("taoist", -2),
    ],
)
def test_the_recipients_religion_modifies_a_miracles_pool(table, religion, modifier):
    recipient = table.add_character("Recipient", religion=religion)
    assert get_pool_size(table, "Priest", MiracleAction("bless", recipient)) == 5 + modifier
    assert get_pool_size(table, "Priest", MiracleAction("bless", recipient, faith="same")) == 6


def test_a_congregation_is_at_least_20_people(table):
    assert [
        get_pool_size(table, "Priest", MiracleAction("bless", congregation=n)) for n in (19, 20)
    ] == [5, 6]


def test_2x6_works_a_miracle_of_focus_6_but_not_of_focus_7(table):
    assert "miracle-worked" in pray_for_miracle(table, "66123", "faith healing")
    assert "miracle-failed" in pray_for_miracle(table, "66123", "cure disease")


def test_denouncing_adds_2_to_focus_and_applies_it_to_sets_of_any_width(table):
    assert "miracle-worked" in pray_for_miracle(table, "55123", "bless", "Foe", denounced=True)
    assert "miracle-failed" in pray_for_miracle(table, "44412", "bless", "Foe", denounced=True)
    with pytest.raises(Refused, match="Faith 1"):
        pray_for_miracle(table, "", "exorcise", "Mage", denounced=True)


@pytest.mark.parametrize(
    ("guard", "failed"),
    [("resist", ["spell-failed"]), ("denounce", ["miracle-failed"]), ("defend", [])],
)
def test_defend_resist_and_denounce_are_not_interchangeable(table, guard, failed):
    table.start_fight("Mage Priest", "Foe").declare("Foe", GuardAction(guard))
    table.declare("Mage", SpellAction("magic", table.get_id("Foe")))
    table.declare("Priest", MiracleAction("exorcise", table.get_id("Foe")))
    event_types = list_event_types(table.play(Mage="2221345", Priest="11123"))
    assert [event_type for event_type in event_types if event_type.endswith("failed")] == failed


def test_a_failed_miracle_is_locked_and_the_others_are_not(table):
    pray_for_miracle(table, "12345", "bless")
    table.execute_command(Rest(table.get_ids("Priest"), "night"))
    with pytest.raises(Refused, match="penance start"):
        pray_for_miracle(table, "99123", "bless")
    assert "miracle-worked" in pray_for_miracle(table, "99123", "faith healing")


def test_prayer_needs_a_nights_rest_after_it_is_begun(table):
    priest = table.get_id("Priest")
    pray_for_miracle(table, "12345", "bless")
    table.execute_command(StartPenance(priest, "bless"))
    table.execute_command(PassTime(MINUTES_PER_DAY))
    with pytest.raises(Refused, match="night's rest"):
        table.execute_command(FinishPenance(priest, "bless"))
    table.execute_command(Rest((priest,), "night"))
    table.execute_command(FinishPenance(priest, "bless"))
    assert table.get_sheet(priest).locks == ()


@pytest.mark.parametrize(
    ("miracle", "kind", "minutes", "body"),
    [
        ("bless", "meditation", 20, 3),
        ("faith", None, 7 * MINUTES_PER_DAY, 3),
        ("faith", "fast", 3 * MINUTES_PER_DAY, 2),
    ],
)
def test_a_penance_runs_by_the_game_clock_and_a_fast_costs_1_body(
    table, miracle, kind, minutes, body
):
    priest = table.get_id("Priest")
    pray_for_miracle(table, "12345", miracle, "Foe", denounced=True)
    table.execute_command(StartPenance(priest, miracle, kind))
    table.execute_command(PassTime(minutes - 1))
    assert table.get_sheet(priest).get_stat("body") == body
    with pytest.raises(Refused, match="1m more"):
        table.execute_command(FinishPenance(priest, miracle))
    table.execute_command(PassTime(1))
    table.execute_command(FinishPenance(priest, miracle))
    assert (table.get_sheet(priest).locks, table.get_sheet(priest).get_stat("body")) == ((), 3)


def test_focus_7_and_up_takes_a_quest_that_the_gm_ends(table):
    priest = table.get_id("Priest")
    pray_for_miracle(table, "12345", "cure")
    with pytest.raises(Refused, match="penance is quest"):
        table.execute_command(StartPenance(priest, "cure", "fast"))
    table.execute_command(StartPenance(priest, "cure", text="Find the relic"))
    assert list_event_types(table.execute_command(FinishPenance(priest, "cure"))) == [
        "penance-done"
    ]


def test_a_spell_broken_by_knock_die_fails_and_causes_fatigue(table):
    table.start_fight("Mage", "Foe").declare("Mage", SpellAction("magic", table.get_id("Foe")))
    table.attack("Foe", "Mage", prefer=("knock-die",))
    table.play(Mage="7712345", Foe="5555123")
    assert (table.get_sheet("Mage").fatigue, table.get_sheet("Foe").shock) == (1, 0)


def test_a_power_whose_set_is_lost_or_wasted_causes_no_fatigue_or_lock(table):
    table.start_fight("Mage Priest", "Foe").declare(
        "Mage", SpellAction("magic", table.get_id("Foe"))
    )
    table.declare("Priest", MiracleAction("bless"))
    table.roll(Mage="1123456", Priest="11234")
    table.hurt("Foe Priest", wounds=4)
    table.resolve()
    assert (table.get_sheet("Mage").fatigue, table.get_sheet("Priest").locks) == (0, ())


def test_healing_is_not_wasted_on_someone_who_is_out(table):
    table.start_fight("Mage Priest", "Foe").hurt("Mage", wounds=4)
    table.declare("Priest", MiracleAction("faith healing", table.get_id("Mage")))
    table.play(Priest="22213")
    assert table.get_sheet("Mage").wound == "critical"


def test_a_campaign_can_add_a_spell_with_every_kind_of_effect(table):
    table.define("""
        [spell.Sleep]
        offensive = true
        width2 = [{knockout = 1, knockdown = true, condition = "snoring"}, {dice = 2, on = "self"}]
    """)
    cast_spell(table, "7777123", "sleep")
    foe = table.get_sheet("Foe")
    assert (foe.status, foe.prone, foe.conditions) == ("knocked-out", True, ("snoring",))
    assert table.get_sheet("Mage").bonus_dice == 2
