"""Items, and conditions that expire."""

import pytest


def get_items_by_character(rb):
    return {sheet["name"]: sheet["items"] for sheet in rb.run_json("show")["characters"]}


def get_leslie_conditions(rb):
    return rb.run_json("show Leslie")["conditions"]


class TestItems:
    def test_they_are_given_passed_on_and_taken(self, duel_campaign):
        duel_campaign.run_script(
            "give Leslie,Russell crowns --count 30\ngive Russell Silver Locket\n"
            "give Leslie CROWNS --count 5 --from Russell\ngive Leslie locket --from Russell\n"
            "take Russell crown --count 25"
        )
        assert get_items_by_character(duel_campaign) == {
            "Leslie": {"crowns": 35, "Silver Locket": 1},
            "Russell": {},
        }
        assert "35 crowns, Silver Locket" in duel_campaign.run_ok("show Leslie")
        duel_campaign.run_ok("undo")
        assert get_items_by_character(duel_campaign)["Russell"] == {"crowns": 25}

    def test_each_of_a_group_gets_the_count_out_of_what_the_giver_has(self, duel_campaign):
        duel_campaign.run_script(
            "character add Rat --count 3\ngive Leslie cheese --count 7\n"
            "give Rat cheese --count 2 --from Leslie"
        )
        assert [
            inventory.get("cheese") for inventory in get_items_by_character(duel_campaign).values()
        ] == [1, None, 2, 2, 2]

    @pytest.mark.parametrize(
        ("line", "expected_message"),
        [
            ("take Leslie arrows --count 4", "only 3 of arrows, not 4"),
            ("take Leslie bolts", "no item of Leslie's called 'bolts'"),
            ("take Russell arrows", "Russell carries nothing"),
            ("give Russell arrows --count 4 --from Leslie", "only 3 of arrows"),
            ("give Leslie arrows --from Leslie", "cannot give to themselves"),
            ("give Leslie arrows --count 0", "--count must be from 1"),
            ("give Leslie arrows --count 1000000000", "count of arrows must be"),
        ],
    )
    def test_a_refusal_changes_nothing(self, duel_campaign, line, expected_message):
        duel_campaign.run_ok("give Leslie arrows --count 3")
        assert expected_message in duel_campaign.run_refused(line)
        assert get_items_by_character(duel_campaign) == {"Leslie": {"arrows": 3}, "Russell": {}}

    def test_a_similar_item_name_produces_a_warning(self, duel_campaign):
        duel_campaign.run_ok("give Leslie crowns --count 3")
        assert "also has crowns" in duel_campaign("give Leslie crown").err


class TestConditions:
    def test_one_ends_when_its_time_has_passed_and_not_before(self, duel_campaign):
        duel_campaign.run_script("time 1h\ncondition add Leslie poisoned --lasts 30m\ntime 29m")
        assert "poisoned (until day 1, 01:30)" in duel_campaign.run_ok("show")
        assert "Leslie is no longer poisoned" in duel_campaign.run_ok("rest Leslie")
        assert get_leslie_conditions(duel_campaign) == []
        duel_campaign.run_ok("undo")
        assert get_leslie_conditions(duel_campaign) == ["poisoned"]

    def test_giving_it_again_renews_it(self, duel_campaign):
        duel_campaign.run_script(
            "condition add Leslie Poisoned --lasts 30m\ntime 20m\n"
            "condition add Leslie poisoned --lasts 30m\ntime 20m"
        )
        assert duel_campaign.run_json("show Leslie")["terms"] == {
            "Poisoned": {"rounds": None, "until": 50}
        }

    def test_one_that_was_ended_by_hand_does_not_end_a_later_one(self, duel_campaign):
        duel_campaign.run_script(
            "condition add Leslie wet --lasts 5m\ncondition end Leslie wet\n"
            "condition add Leslie wet\ntime 1h"
        )
        assert get_leslie_conditions(duel_campaign) == ["wet"]

    @pytest.mark.parametrize(
        ("later_commands", "expected_conditions"),
        [("time 1m", []), ("fight start A Leslie vs Russell\ntime 1m", ["dazed"])],
    )
    def test_rounds_pass_with_time_outside_a_fight_or_with_its_end(
        self, duel_campaign, later_commands, expected_conditions
    ):
        duel_campaign.run_script(f"condition add Leslie dazed --rounds 3\n{later_commands}")
        assert get_leslie_conditions(duel_campaign) == expected_conditions
        duel_campaign("fight end")
        assert get_leslie_conditions(duel_campaign) == []

    @pytest.mark.parametrize(
        "duration_options", ["--rounds 0", "--lasts soon", "--rounds 1 --lasts 1m"]
    )
    def test_an_invalid_duration_is_refused(self, duel_campaign, duration_options):
        assert duel_campaign(f"condition add Leslie dazed {duration_options}").status != 0
        assert get_leslie_conditions(duel_campaign) == []
