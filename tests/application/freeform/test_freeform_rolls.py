"""Checks, outcome bands, attacks and their odds."""

from itertools import product

import pytest

from tests.application.freeform.meters import get_hp
from tests.support.terminal import filter_by_type


def run_check(rb, line):
    """Run `line`, and return `(total, success, band)` of its only check."""
    (event,) = filter_by_type(rb.run_script(line), "checked")
    return event["total"], event["success"], event.get("band", "")


@pytest.mark.parametrize(
    ("line", "total", "success"),
    [
        ("roll 1d20+2 --target 15 --dice 13", 15, True),
        ("roll 1d20+2 --target 15 --dice 12", 14, False),
        ("roll d100 --under 40 --dice 40", 40, True),
        ("roll d100 --under 40 --dice 41", 41, False),
        ("roll stealth --by Mira --against Goblin1:perception --dice 5", 9, True),
        ("roll stealth+1d4 --by Mira --against Goblin1:perc --dice 3,1", 8, False),
        ("roll stealth adv --by Mira --target 15 --dice 3,11", 15, True),
        ("roll stea+1 dis --by Mira --target 15 --dice 3,11", 8, False),
        ("roll 1d20 --by Vera --under ac --dice 16", 16, True),
        ("roll str --by Vera --target 30 --dice 20", 23, False),
    ],
)
def test_meeting_the_target_number_is_a_success(d20_campaign, line, total, success):
    assert run_check(d20_campaign, line) == (total, success, "")


def test_each_group_member_and_each_repetition_rolls_separately(d20_campaign):
    rolls = filter_by_type(
        d20_campaign.run_script("roll dex --by Goblin --times 2 --dice 1,2,3,4"), "rolled"
    )
    assert [(roll["who"][-1], roll["total"]) for roll in rolls] == [
        ("1", 3),
        ("1", 4),
        ("2", 5),
        ("2", 6),
    ]


@pytest.mark.parametrize(
    ("face", "band"),
    [
        *((1, "critical success"), (12, "extreme success"), (13, "hard success")),
        *((31, "hard success"), (32, "regular success"), (62, "regular success")),
        *((63, ""), (100, "fumble")),
    ],
)
def test_a_percentile_skill_has_its_fifth_and_its_half_rounded_down(rb, face, band):
    rb.run_ok("init Case --preset percentile")
    rb.run_ok("character add Ada spot-hidden=62")
    assert run_check(rb, f"roll spot --by Ada --dice {face}") == (face, face <= 62, band)


@pytest.mark.parametrize(
    ("preset", "stat", "dice", "band"),
    [
        ("2d6", 1, "2,3", "miss"),
        ("2d6", 1, "3,3", "weak hit"),
        ("2d6", -1, "5,5", "weak hit"),
        ("2d6", 1, "4,5", "strong hit"),
        ("pool", 2, "3,2", "failure"),
        ("pool", 2, "1,4", "partial success"),
        ("pool", 3, "1,6,5", "full success"),
        ("pool", 3, "6,1,6", "critical"),
        ("pool", 0, "6,6", "full success"),
        ("pool", 0, "6,2", "failure"),
    ],
)
def test_a_roll_falls_in_a_band(rb, preset, stat, dice, band):
    rb.run_ok("init Game --preset", preset)
    rb.run_ok(f"character add Ada cool={stat}")
    assert run_check(rb, f"roll cool --by Ada --dice {dice}")[2] == band


def test_bands_leave_other_kinds_of_roll_alone(rb):
    rb.run_ok("init Game --preset 2d6")
    assert not filter_by_type(rb.run_script("roll 1d8+3"), "checked")


@pytest.mark.parametrize(
    ("options", "expected_hp"),
    [
        ("--dice 6,7", 59 - 10),
        ("--dice 5", 59),
        ("--dice 5,7", 59),
        ("--dice 20,5,9", 59 - 17),
        ("--hit 1d20+30 --dice 1", 59),
        ("--hit 1d20-30 --dice 20,1,1", 59 - 5),
        ("--hit 2d20kh1 --dice 3,20,1,2", 59 - 6),
        ("--hit adv --dice 3,6,1", 59 - 4),
        ("--hit 2d20kl1 --dice 3,20", 59),
        ("--against dex --dice 2,1", 59 - 4),
    ],
)
def test_an_attack_must_meet_ac_unless_a_natural_face_overrides_it(
    d20_campaign, options, expected_hp
):
    d20_campaign.run_ok(f"attack Vera Ogre --damage axe {options}")
    assert get_hp(d20_campaign, "Ogre") == expected_hp


def test_without_a_preset_no_face_is_special(rb):
    rb.run_ok("init Any --system freeform")
    rb.run_script("character add Ada\ncharacter add Bo hp=30 ac=5")
    rb.run_script("attack Ada Bo --hit 1d20+4 --damage 1d6 --dice 1,2")
    rb.run_script("attack Ada Bo --hit 1d20+4 --damage 1d6 --dice 20,3")
    assert get_hp(rb, "Bo") == 25


def test_an_extreme_success_deals_maximum_damage(rb):
    rb.run_ok("init Case --preset percentile")
    rb.run_script("character add Ada firearms=45 revolver=1d10+1\ncharacter add Ghoul hp=13")
    rb.run_ok("attack Ada Ghoul --hit firearms --damage revolver --dice 9")
    assert get_hp(rb, "Ghoul") == 2


def test_a_group_distributes_its_targets_and_all_roll_to_hit_before_any_damage(d20_campaign):
    d20_campaign.run_ok("attack Goblin Vera Mira --dice 12,8,1,6")
    assert (get_hp(d20_campaign, "Vera"), get_hp(d20_campaign, "Mira")) == (34 - 3, 20 - 8)


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("attack Vera Ogre", "--damage"),
        ("attack Vera Vera --damage axe", "themselves"),
        ("attack Vera Ogre --damage 1d6+@luck", "luck"),
        ("attack Vera Ogre --damage axe --against dodge", "dodge"),
        ("attack Vera Ogre --damage axe --dice 19", "needs 1 face"),
        ("roll stealth", "--by"),
        ("roll 1d20 --target 5 --under 9", "one target number"),
        ("roll 1d20 --times 101", "100"),
    ],
)
def test_a_refusal_says_why_and_stores_nothing(d20_campaign, line, expected_message):
    before = d20_campaign.run_ok("export")
    assert expected_message in d20_campaign.run_refused(line)
    assert d20_campaign.run_ok("export") == before


def test_odds_of_bands_match_enumeration(rb):
    rb.run_ok("init Game --preset 2d6")
    rb.run_ok("character add Ada cool=1")
    totals = [
        first_face + second_face + 1 for first_face, second_face in product(range(1, 7), repeat=2)
    ]
    counts = {
        "miss": sum(total < 7 for total in totals),
        "weak hit": sum(7 <= total < 10 for total in totals),
        "strong hit": sum(total >= 10 for total in totals),
    }
    expected = {band: pytest.approx(count / 36) for band, count in counts.items()}
    assert rb.run_json("odds cool --by Ada")["bands"] == expected


def test_odds_of_a_pool_match_enumeration(rb):
    rb.run_ok("init Crew --preset pool")
    rb.run_ok("character add Ada prowl=3")
    outcomes = list(product(range(1, 7), repeat=3))
    counts = {
        "critical": sum(faces.count(6) > 1 for faces in outcomes),
        "full success": sum(faces.count(6) == 1 for faces in outcomes),
        "partial success": sum(max(faces) in (4, 5) for faces in outcomes),
        "failure": sum(max(faces) < 4 for faces in outcomes),
    }
    expected = {band: pytest.approx(count / 216) for band, count in counts.items()}
    assert rb.run_json("odds prowl --by Ada")["bands"] == expected


def test_the_audit_of_a_hit_allows_for_the_natural_20(d20_campaign):
    events = d20_campaign.run_script("attack Vera Ogre --hit 1d20-30 --damage 1 --dice 20")
    audit = d20_campaign.run_json("audit", filter_by_type(events, "hit")[0]["n"])
    assert audit["chance"] == pytest.approx(1 / 20)


def test_a_named_roll_says_how_its_notation_was_read(d20_campaign):
    assert "as often as" in d20_campaign.run_ok("attack Vera Ogre --damage 2d6r1 --dice 19,1,2,3")


def test_a_roll_for_ones_own_loss_is_not_called_damage(rb):
    rb.run_ok("init Lighthouse --preset percentile")
    rb.run_ok("character add Ruth hp=10 sanity=50")
    assert "Ruth rolls 1d6 for the harm they take: 4" in rb.run_ok(
        "hurt Ruth 1d6 --meter sanity --dice 4"
    )
