"""What-ifs and corrections in a freeform campaign."""

from tests.application.freeform.meters import get_hp
from tests.support.terminal import filter_by_type


def run_and_list_roll_numbers(rb, script):
    return [roll["n"] for roll in filter_by_type(rb.run_script(script), "rolled")]


def list_what_if_differences(rb, roll_number, faces):
    differences = rb.run_json("audit", roll_number, "--what-if", faces)["what_if"]["differences"]
    return [
        (difference["who"], difference["key"], difference["actual"], difference["what_if"])
        for difference in differences
    ]


def test_overturning_a_hit_revives_its_downed_target(fight_campaign):
    (hit,) = filter_by_type(
        fight_campaign.run_script("attack Vera Goblin1 --damage axe --dice 15,9"), "hit"
    )
    fight_campaign.run_script(
        f"dispute {hit['n']} cocked\nruling {hit['n']} overturn yes --dice 2 --apply"
    )
    assert (
        get_hp(fight_campaign, "Goblin1"),
        fight_campaign.run_json("show Goblin1")["status"],
    ) == (7, "ok")


def test_a_hit_that_becomes_critical_keeps_its_die_and_rolls_one_more(d20_campaign):
    to_hit, _ = run_and_list_roll_numbers(d20_campaign, "attack Vera Ogre --damage axe --dice 15,9")
    assert list_what_if_differences(d20_campaign, to_hit, "20,4") == [("Ogre", "hp", "47", "43")]
    (extra,) = filter_by_type(
        d20_campaign.run_json(f"correct {to_hit} --dice 20 --reason typo")["events"], "rolled"
    )
    assert get_hp(d20_campaign, "Ogre") == 59 - 9 - 3 - extra["total"]


def test_the_damage_of_one_hit_is_not_given_to_another(d20_campaign):
    first, *_ = run_and_list_roll_numbers(d20_campaign, "attack Ogre Vera Mira --dice 2,15,1,1")
    assert list_what_if_differences(d20_campaign, first, "15,8,8") == [("Vera", "hp", "34", "14")]


def test_the_roll_for_damage_can_be_corrected_too(d20_campaign):
    _, damage = run_and_list_roll_numbers(
        d20_campaign, "attack Vera Ogre --damage axe --dice 15,9\nhurt Ogre 5"
    )
    d20_campaign.run_ok(f"correct {damage} --dice 6 --reason typo")
    assert get_hp(d20_campaign, "Ogre") == 59 - 9 - 5


def test_a_corrected_initiative_roll_changes_the_turn_order(d20_campaign):
    (roll,) = run_and_list_roll_numbers(
        d20_campaign, "fight start Duel Vera vs Ogre\ninitiative Ogre=10 --dice 2"
    )
    d20_campaign.run_ok(f"correct {roll} --dice 12 --reason typo")
    fight = d20_campaign.run_json("show")["fight"]
    assert ([slot["name"] for slot in fight["order"]], fight["awaited"]) == (
        ["Vera", "Ogre"],
        ["Vera"],
    )


def test_a_what_if_follows_a_roll_that_was_dealt_as_damage_outside_a_fight(d20_campaign):
    (roll,) = run_and_list_roll_numbers(d20_campaign, "roll 2d6 --dice 6,6")
    d20_campaign.run_ok("hurt Vera --from", roll)
    assert list_what_if_differences(d20_campaign, roll, "1,2") == [("Vera", "hp", "22", "31")]


def test_a_what_if_does_not_claim_that_nothing_would_have_changed(d20_campaign):
    (roll,) = run_and_list_roll_numbers(
        d20_campaign, 'roll 1d20 --by Vera --for "the leap" --dice 19'
    )
    assert "cannot know" in d20_campaign.run_ok("audit", roll, "--what-if", "1")
    d20_campaign.run_script(f"dispute {roll} no")
    assert "cannot know" in d20_campaign.run_ok(f"ruling {roll} overturn yes --dice 1")
