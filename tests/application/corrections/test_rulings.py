"""Disputes, rulings, and the remedies that follow an overturning."""

import pytest

from tests.support.terminal import filter_by_type


class TestDisputes:
    def test_a_dispute_is_on_the_board_until_its_ruling(self, duel_campaign, roll_numbers):
        dispute = duel_campaign.run_json("dispute", roll_numbers[2], "cocked", "--as", "Ann")[
            "events"
        ][-1]
        assert f"Ann disputes #{roll_numbers[2]}: cocked" in duel_campaign.run_ok("show")
        duel_campaign.run_ok("ruling", dispute["n"], "uphold", "it lay flat")
        assert duel_campaign.run_json("show")["disputes"] == []
        assert "no open dispute" in duel_campaign.run_refused(
            "ruling", roll_numbers[2], "uphold", "again"
        )

    @pytest.mark.parametrize(("options", "expected_health"), [(["--dice", "80"], 33), ([], 100)])
    def test_the_remedy_for_an_overturned_roll_corrects_the_sheet(
        self, duel_campaign, roll_numbers, options, expected_health
    ):
        duel_campaign.run_ok("dispute", roll_numbers[2], "cocked")
        ruling = duel_campaign.run_json("ruling", roll_numbers[2], "overturn", "it was", *options)
        assert duel_campaign.run_json("show Leslie")["health"] == 23
        duel_campaign.run_script("\n".join(ruling["remedy"]))
        assert duel_campaign.run_json("show Leslie")["health"] == expected_health

    @pytest.mark.parametrize("intervening_command", ["note the fight goes on", "fight end"])
    @pytest.mark.parametrize(("second_face", "expected_health"), [("80", 33), ("85", 28)])
    def test_a_second_ruling_allows_for_the_first_remedy(
        self, duel_campaign, roll_numbers, intervening_command, second_face, expected_health
    ):
        """Leslie has 23 Health after a face of 90,
        and each point less on that die is 1 less damage.
        """
        duel_campaign.run_ok(intervening_command)
        for faces in ("80", second_face):
            duel_campaign.run_ok("dispute", roll_numbers[2], "cocked")
            ruling = duel_campaign.run_json(
                "ruling", roll_numbers[2], "overturn", "it was", "--dice", faces
            )
            duel_campaign.run_script("\n".join(["note put right", *ruling["remedy"]]))
        assert duel_campaign.run_json("show Leslie")["health"] == expected_health

    def test_no_remedy_is_offered_that_would_be_refused(self, duel_campaign):
        (death,) = filter_by_type(duel_campaign.run_script("hurt Leslie 230"), "died")
        duel_campaign.run_ok("dispute", death["n"], "wrong")
        output = duel_campaign.run_ok("ruling", death["n"], "overturn", "yes")
        assert "has worn off since" in output
        assert "dead=no" not in output

    def test_undo_is_suggested_only_while_the_event_can_still_be_undone(
        self, duel_campaign, roll_numbers
    ):
        duel_campaign.run_script(f"dispute {roll_numbers[2]} one\ndispute {roll_numbers[4]} two")
        assert duel_campaign.run_json("ruling", roll_numbers[2], "overturn", "x")[
            "undo"
        ].startswith("undo --from")
        duel_campaign.run_ok("session end")
        assert duel_campaign.run_json("ruling", roll_numbers[4], "overturn", "x")["undo"] is None


@pytest.mark.parametrize(
    ("system", "overturned_command", "later_commands", "expected"),
    [
        ("bgrade", "hurt Al --shock 2", "rest Al", {"shock": 0}),
        ("bgrade", "hurt Al --shock 2", "rest Al\nhurt Al --shock 1", {"shock": 1}),
        ("bgrade", "hurt Al --shock 1", "rest Al\nhurt Al --shock 1", {"shock": 1}),
        ("bgrade", "hurt Al --shock 3", "heal Al --shock 1\nhurt Al --shock 1", {"shock": 1}),
        ("bgrade", "hurt Al --shock 1", "rest Al\nundo\nhurt Al --shock 2", {"shock": 2}),
        (
            "bgrade",
            "hurt Al --wounds 2",
            "heal Al --wounds 2\nhurt Al --wounds 1",
            {"wound": "superficial"},
        ),
        ("bgrade", "hurt Al --knockdown", "time 1m\nhurt Al --knockdown", {"prone": True}),
        (
            "bgrade",
            "pray Al bless --dice 123",
            "pray Al cure --dice 123",
            {"locked_miracles": ["Cure Disease"]},
        ),
        (
            "bgrade",
            "condition add Al cursed",
            "condition end Al cursed\ncondition add Al cursed",
            {"conditions": ["cursed"]},
        ),
        ("bgrade", "condition add -- Al -2", "time 1m", {"conditions": []}),
        ("d100", "hurt Al 77", "heal Al 50\nhurt Al 10", {"health": 190}),
        ("d100", "hurt Al 77", "heal Al 99\nhurt Al 80", {"health": 120}),
        ("d100", "hurt Al 210", "heal Al 5\nhurt Al 5", {"health": 195, "status": "ok"}),
    ],
)
def test_a_remedy_gives_the_sheet_that_would_exist_without_the_overturned_command(
    rb, system, overturned_command, later_commands, expected
):
    rb.run_ok(f"init Any --system {system}")
    rb.run_ok("character add Al", *["faith=1"] * (system == "bgrade"))
    command = filter_by_type(rb.run_script(f"session start\n{overturned_command}"), "command")[-1][
        "n"
    ]
    rb.run_script(f"{later_commands}\ndispute {command} wrong")
    if remedy := rb.run_json("ruling", command, "overturn", "yes")["remedy"]:
        rb.run_script("\n".join(remedy))
    sheet = rb.run_json("show Al")
    assert {key: sheet[key] for key in expected} == expected


def test_cancelling_a_longer_duration_restores_the_shorter_one(duel_campaign):
    duel_campaign.run_ok("condition add Leslie dazed --lasts 10m")
    longer = duel_campaign.run_script("condition add Leslie dazed --lasts 2h")[-1]["n"]
    duel_campaign.run_script(
        f"time 4m\ndispute {longer} wrong\nruling {longer} overturn yes --apply\ntime 5m"
    )
    assert duel_campaign.run_json("show Leslie")["conditions"] == ["dazed"]
    duel_campaign.run_ok("time 1m")
    assert duel_campaign.run_json("show Leslie")["conditions"] == []


def test_a_remedy_locks_a_miracle_again_beside_one_locked_since(rb):
    rb.run_ok("init Pulp --system bgrade")
    rb.run_script("character add Al faith=1\npray Al bless --dice 123")
    unlocking = rb.run_script("adjust Al locked-miracles=none --reason pardon")[0]["n"]
    rb.run_script(f"pray Al cure --dice 123\ndispute {unlocking} wrong")
    rb.run_script("\n".join(rb.run_json("ruling", unlocking, "overturn", "yes")["remedy"]))
    assert sorted(rb.run_json("show Al")["locked_miracles"]) == ["Bless", "Cure Disease"]


def test_a_remedy_wakes_nobody_whom_later_damage_keeps_unconscious(duel_campaign):
    hurt_event_number = duel_campaign.run_script("hurt Leslie 207\nhurt Leslie 3")[-2]["n"]
    duel_campaign.run_script(f"hurt Leslie 5\ndispute {hurt_event_number} wrong")
    duel_campaign.run_script(
        "\n".join(duel_campaign.run_json("ruling", hurt_event_number, "overturn", "yes")["remedy"])
    )
    leslie = duel_campaign.run_json("show Leslie")
    assert (leslie["health"], leslie["status"]) == (200 - 207 - 5, "unconscious")


class TestBGradeRemedies:
    ROUND = "declare Ada attack Bo\nround --dice Ada=888123\nresolve\nchoose {}\n"

    @pytest.fixture
    def disputed_roll_number(self, rb):
        rb.create_campaign("Pulp --system bgrade")
        events = rb.run_setup_script(
            "character add Ada dex=3 sword=3 weapon=sword\ncharacter add Bo --npc\n"
            "fight start Duel Ada vs Bo\n" + self.ROUND.format("knockdown") + "hurt Bo --wounds 1"
        )
        roll = filter_by_type(events, "rolled")[0]["n"]
        rb.run_ok("dispute", roll, "cocked")
        return roll

    def test_cancelling_one_wound_keeps_a_later_one(self, rb, disputed_roll_number):
        rb.run_script(
            "\n".join(rb.run_json("ruling", disputed_roll_number, "overturn", "x")["remedy"])
        )
        bo = rb.run_json("show Bo")
        assert (bo["wound"], bo["prone"]) == ("superficial", False)

    def test_a_what_if_describes_later_commands_and_why_it_stops(self, rb, disputed_roll_number):
        what_if = rb.run_json("audit", disputed_roll_number, "--what-if", "123456")["what_if"]
        assert "Ada misses Bo: no set" in what_if["told"]
        assert what_if["stopped"]["reason"] == "No hit is waiting for a benefit to be chosen."

    def test_a_what_if_on_kept_dice_points_to_the_roll_that_is_not_struck(
        self, rb, disputed_roll_number
    ):
        (kept,) = filter_by_type(
            rb.run_script(f"undo --from {disputed_roll_number}\nround --keep-dice"), "rolled"
        )
        assert f"Try #{kept['n']}" in rb.run_refused(
            "audit", disputed_roll_number, "--what-if", "123456"
        )
        assert rb.run_json("verify")["notable"]["kept"] == {"count": 1, "events": [kept["n"]]}

    def test_surplus_faces_are_refused_also_where_the_what_if_stops(self, rb, disputed_roll_number):
        assert "Give 6 faces" in rb.run_refused(
            "audit", disputed_roll_number, "--what-if", "88882345"
        )
