"""The notation and results that players of well-known games expect."""

from fractions import Fraction
from itertools import product

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def percentile_campaign(rb):
    rb.create_campaign("Case --preset percentile")
    rb.run_setup_script(
        "character add Ada hp=11 sanity=55/60 spot=60 dodge=25 firearms=45 db=1d4 knife=1d4+@db\n"
        "character add Ghoul hp=30 fighting=40 --npc"
    )
    return rb


def run_and_list_outcomes(rb, line):
    """Run `line`, and return `(total, band)` for each check."""
    return [
        (event["total"], event.get("band", ""))
        for event in filter_by_type(rb.run_script(line), "checked")
    ]


def run_and_list_damage(rb, line):
    return [event["amount"] for event in filter_by_type(rb.run_script(line), "damaged")]


@pytest.mark.parametrize(
    ("roll", "total", "band"),
    [
        ("spot bonus --dice 85,60", 65, ""),
        ("spot bonus --dice 85,00", 5, "extreme success"),
        ("spot bonus --dice 41,00", 1, "critical success"),
        ("spot bonus --dice 00,30", 30, "hard success"),
        ("spot bonus --dice 30,00", 30, "hard success"),
        ("spot penalty --dice 30,00", 100, "fumble"),
        ("spot penalty --dice 1,40", 41, "regular success"),
        ("spot+10 2 penalty --dice 24,60,10", 64, "regular success"),
    ],
)
def test_an_extra_tens_die_is_read_like_physical_percentile_dice(
    percentile_campaign, roll, total, band
):
    assert run_and_list_outcomes(percentile_campaign, f"roll {roll} --by Ada") == [(total, band)]
    assert percentile_campaign.run_json("verify")["ok"]


def test_the_odds_of_a_bonus_die_are_those_of_three_ten_sided_dice(percentile_campaign):
    totals = [
        min(10 * first_tens + units or 100, 10 * second_tens + units or 100)
        for first_tens, second_tens, units in product(range(10), repeat=3)
    ]
    odds = percentile_campaign.run_json("odds spot bonus --by Ada")
    assert odds["success"] == float(Fraction(sum(total <= 60 for total in totals), 1000))
    assert odds["bands"]["critical success"] == totals.count(1) / 1000
    assert odds["bands"]["fumble"] == totals.count(100) / 1000


def test_a_key_that_ends_in_bonus_is_still_that_key(d20_campaign):
    d20_campaign.run_ok("character set Vera axe-bonus=1d4")
    (roll,) = filter_by_type(d20_campaign.run_script("roll axe bonus --by Vera --dice 3"), "rolled")
    assert roll["total"] == 3


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("roll dodge --by Ada --against Ghoul:fighting", "roll for each of them"),
        ("attack Ghoul Ada --hit fighting --damage 1d6 --against dodge", "roll for each of them"),
        ("hurt Ada 1/1d6 --meter sanity", "Give the one that applies"),
        ("hurt Ada 1d4/1d10 --meter sanity", "Give the one that applies"),
        ("roll bonus(1d100,1d10)", "one more for each extra tens die"),
    ],
)
def test_ambiguous_input_is_refused(percentile_campaign, line, expected_message):
    assert expected_message in percentile_campaign.run_refused(line)


def test_one_named_roll_can_be_added_to_another(percentile_campaign):
    assert run_and_list_damage(percentile_campaign, "hurt Ghoul knife --by Ada --dice 2,3") == [5]
    assert run_and_list_damage(
        percentile_campaign, "hurt Ghoul knife+db-1 --by Ada --dice 2,3,4"
    ) == [8]
    assert run_and_list_damage(
        percentile_campaign, "hurt Ghoul 1d6-knife+dodge --by Ada --dice 6,4,4"
    ) == [23]


def test_a_key_in_a_label_or_a_comment_is_not_substituted(percentile_campaign):
    line = "roll 1d6[non-db]+dodge quick-dodge # +db --by Ada --dice 2"
    (roll,) = filter_by_type(percentile_campaign.run_script(line), "rolled")
    assert (roll["total"], roll["label"]) == (27, "quick-dodge +db")


def test_each_victim_of_one_roll_saves_for_half(d20_campaign):
    """The goblins have dex 2 and the ogre -1, so only the first goblin meets 15."""
    line = "hurt Goblin,Ogre 3d6 --by Mira --save dex --dc 15 --dice 4,4,5,13,12,15"
    assert run_and_list_damage(d20_campaign, line) == [6, 13, 13]


def test_correcting_a_save_corrects_the_damage(d20_campaign):
    events = d20_campaign.run_script("hurt Ogre 3d6 --by Mira --save dex --dc 15 --dice 4,4,5,2")
    save = filter_by_type(events, "rolled")[1]["n"]
    d20_campaign.run_ok(f"correct {save} --dice 19 --reason misread")
    assert d20_campaign.run_json("show Ogre")["meters"]["hp"]["value"] == 59 - 6


def test_correcting_a_check_warns_that_manual_consequences_are_unchanged(d20_campaign):
    (roll,) = filter_by_type(
        d20_campaign.run_script("roll dex --by Ogre --target 15 --dice 2"), "rolled"
    )
    assert "cannot know" in d20_campaign(f"correct {roll['n']} --dice 19 --reason misread").err


def test_a_save_needs_a_number(d20_campaign):
    assert "--dc" in d20_campaign.run_refused("hurt Ogre 3d6 --save dex")


def test_a_comparison_or_a_count_has_no_band(rb):
    rb.run_ok("init Road --preset 2d6")
    assert run_and_list_outcomes(rb, "roll 2d6+1>=7 --dice 6,5\nroll 2d6>4 --dice 6,5") == []
    assert "72.2%" in rb.run_ok("odds 2d6+1>=7")


@pytest.mark.parametrize("roll", ["2d6+hard go aggro", "hard # go aggro"])
def test_words_after_a_check_are_described_once_as_its_purpose(rb, roll):
    rb.run_ok("init Road --preset 2d6")
    rb.run_ok("character add Keeler hard=1")
    assert rb.run_ok(f"roll {roll} --by Keeler --dice 5,5").count("go aggro") == 1
    assert "for “go aggro” succeeds (strong hit," in " ".join(rb.run_ok("recap").split())


def test_a_pool_takes_an_extra_die_and_a_plain_die_is_no_pool(rb):
    rb.run_ok("init Score --preset pool")
    rb.run_ok("character add Arcy prowl=1 stress=4/9")
    assert run_and_list_outcomes(rb, "roll prowl+1d --by Arcy --dice 2,5") == [
        (5, "partial success")
    ]
    assert run_and_list_outcomes(rb, "roll 1d6 --dice 2") == []
    assert "and 2 more than it holds" in rb.run_ok("hurt Arcy 7 --meter stress")
    assert "succeeds (partial success," in rb.run_ok("recap")


@pytest.mark.parametrize("line", ["/r 2d6+1", "!roll 2d6+1", "2d6+1"])
def test_a_roll_may_be_typed_as_in_a_chat(d20_campaign, line):
    (roll,) = filter_by_type(d20_campaign.run_script(f"{line} --dice 3,4"), "rolled")
    assert roll["total"] == 8


@pytest.mark.parametrize(
    ("bands", "expected_message"),
    [
        ("[band.ok]\nfrom=10\n[band.great]\nfrom=15", "Put the narrower band first"),
        ("[band.great]\nnatural=18", "For a total, use from and to"),
    ],
)
def test_an_unreachable_band_is_refused(d20_campaign, tmp_path, bands, expected_message):
    (tmp_path / "game.toml").write_text(f'[check]\nroll="3d6+@stat"\n{bands}')
    assert expected_message in d20_campaign.run_refused("define", str(tmp_path / "game.toml"))


def test_a_recap_counts_downed_foes_and_does_not_count_spent_slots_as_damage(fight_campaign):
    fight_campaign.run_script(
        "character set Mira slots=2/2\nhurt Mira 1 --meter slots\n"
        "character add Rat hp=1 ac=5 --npc --count 5\nfight join Rat --with Goblin1\n"
        "hurt Rat1-3 1 --by Vera\nhurt Goblin1 3 --by Vera\nhurt Goblin1 4 --by Vera\n"
        "heal Goblin1 2\nhurt Mira 9\nhurt Rat4-5 1 --by Vera"
    )
    recap = " ".join(fight_campaign.run_ok("recap").split())
    assert "Vera fells six foes" in recap
    assert "slots damage" not in recap
