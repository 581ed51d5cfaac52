"""Auditing and what-ifs."""

import hashlib
import hmac
from fractions import Fraction
from itertools import product

import pytest

from tests.support.terminal import filter_by_type


def get_differences(what_if):
    return {
        (difference["who"], difference["key"]): (difference["actual"], difference["what_if"])
        for difference in what_if["differences"]
    }


def test_a_roll_shows_what_it_led_to_and_how_likely_that_was(duel_campaign, roll_numbers):
    audit = duel_campaign.run_json("audit", roll_numbers[2])
    assert [event["type"] for event in audit["led_to"]] == ["rolled", "hit", "rolled", "damaged"]
    hit_count = sum(attack + 20 > dodge + 16 for attack, dodge in product(range(1, 101), repeat=2))
    assert audit["chance"] == pytest.approx(hit_count / 10_000)


def test_a_free_roll_shows_the_chance_of_a_total_at_least_as_extreme(duel_campaign):
    roll = duel_campaign.run_json("roll 4d6kh3+1 --dice 6,6,5,1")["events"][-1]
    at_least_as_high_count = sum(
        sum(sorted(faces)[1:]) >= 17 for faces in product(range(1, 7), repeat=4)
    )
    assert duel_campaign.run_json("audit", roll["n"])["chance"] == pytest.approx(
        Fraction(at_least_as_high_count, 6**4)
    )


def test_causes_are_followed_across_commands(duel_campaign):
    events = duel_campaign.run_script(
        "attack Russell Leslie --wait --dice 90\nnote x\ndefend Leslie --dice 1,1"
    )
    attack, damage = filter_by_type(events, "rolled")[0], events[-1]
    assert damage in duel_campaign.run_json("audit", attack["n"])["led_to"]
    assert attack in duel_campaign.run_json("audit", damage["n"])["because"]


def test_a_house_rule_is_named_where_it_decided(duel_campaign):
    miss = duel_campaign.run_json("attack Leslie Russell --dice 52,50")["events"][-1]
    assert "House rule: Who wins when two totals are equal: ties=defender" in duel_campaign.run_ok(
        "audit", miss["n"]
    )


def test_the_derivation_is_enough_to_recompute_the_die(duel_campaign):
    events = duel_campaign.run_script("session start\nsession mix herring\nroll 1d16\nsession end")
    audit = duel_campaign.run_json("audit", filter_by_type(events, "rolled")[0]["n"])
    parts = audit["derivation"]
    seed = bytes.fromhex(parts["seed"])
    block = hmac.digest(seed, f"{parts['key']}:{parts['count']}:0".encode(), "sha256")
    assert hashlib.sha256(seed).hexdigest() == parts["commitment"]
    assert audit["event"]["dice"][0]["faces"] == [block[3] % 16 + 1]


def test_a_reroll_after_an_undo_is_reported_with_both_results(duel_campaign):
    events = duel_campaign.run_script(
        "check Leslie action --dice 3\nundo\ncheck Leslie action --dice 98"
    )
    first, second = filter_by_type(events, "rolled")
    assert [roll["total"] for roll in duel_campaign.run_json("audit", second["n"])["rerolls"]] == [
        18
    ]
    assert [roll["total"] for roll in duel_campaign.run_json("audit", first["n"])["rerolls"]] == [
        113
    ]
    assert duel_campaign.run_json("verify")["notable"]["rerolls"]["events"] == [second["n"]]


class TestWhatIf:
    def test_it_plays_the_rest_of_the_fight_and_stores_nothing(self, duel_campaign, roll_numbers):
        before = duel_campaign.run_ok("export")
        what_if = duel_campaign.run_json("audit", roll_numbers[2], "--what-if", "10")["what_if"]
        assert get_differences(what_if) == {("Leslie", "health"): ("23", "100")}
        assert (what_if["stopped"], duel_campaign.run_ok("export")) == (None, before)

    def test_it_describes_only_events_that_differ_from_the_actual_ones(
        self, duel_campaign, roll_numbers
    ):
        descriptions = duel_campaign.run_json("audit", roll_numbers[4], "--what-if", "50")[
            "what_if"
        ]["told"]
        assert [line.split(",")[0].split("   ")[0] for line in descriptions] == [
            "Leslie resists: 63",
            "Leslie takes 47 damage (attack 110 - Resistance 63)",
            "Leslie takes 100 damage",
        ]

    def test_it_stops_at_a_roll_that_was_never_made_unless_given_its_faces(
        self, duel_campaign, roll_numbers
    ):
        stopped = duel_campaign.run_json("audit", roll_numbers[0], "--what-if", "99")["what_if"][
            "stopped"
        ]
        assert "Russell's resistance roll" in stopped["reason"]
        what_if = duel_campaign.run_json("audit", roll_numbers[0], "--what-if", "99,50")["what_if"]
        assert get_differences(what_if) == {("Russell", "health"): ("200", str(200 - (117 - 64)))}

    def test_it_stops_at_a_later_command_that_is_no_longer_valid(self, duel_campaign, roll_numbers):
        later_events = duel_campaign.run_script("hurt Leslie 20\nattack Leslie Russell --dice 1,99")
        what_if = duel_campaign.run_json("audit", roll_numbers[4], "--what-if", "1")["what_if"]
        assert what_if["stopped"]["n"] == later_events[2]["n"]
        assert "unconscious" in what_if["stopped"]["reason"]

    def test_damage_dealt_from_the_roll_changes_with_it(self, duel_campaign, roll_numbers):
        duel_campaign.run_ok("hurt Russell --from", roll_numbers[1])
        what_if = duel_campaign.run_json("audit", roll_numbers[1], "--what-if", "77")["what_if"]
        assert get_differences(what_if) == {("Russell", "health"): ("116", "106")}

    @pytest.mark.parametrize("faces", ["101", "10,10"])
    def test_faces_that_do_not_fit_are_refused(self, duel_campaign, roll_numbers, faces):
        assert "face" in duel_campaign.run_refused("audit", roll_numbers[2], "--what-if", faces)
