"""Rolls, sessions, secrets, scripts, the log and exports, through the CLI."""

import csv
import json
from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type


def run_and_list_rolls(rb, line, *arguments, **run_options):
    return filter_by_type(rb.run_json(line, *arguments, **run_options)["events"], "rolled")


class TestRolls:
    @pytest.mark.parametrize(
        ("line", "total"),
        [
            ("2d6+1d4-1 --dice 3,5,2", 9),
            ('4d6kh3 --dice "1 6 4 2"', 12),
            ("2d20kl1 --dice 17,4", 4),
            ("d% --dice 00", 100),
            ("1d20 - 1d4 --dice 9,3", 6),
            ("3d10 --dice 507", 22),
        ],
    )
    def test_notation_is_totalled(self, duel_campaign, line, total):
        (roll,) = run_and_list_rolls(duel_campaign, f"roll {line}")
        assert (roll["total"], roll["source"], roll["who"]) == (total, "table", None)

    @pytest.mark.parametrize(
        ("line", "expected_message"),
        [
            ("roll 9999999d6", "from 1 to 1,000"),
            ("roll 1d9999999", "from 1 to 1,000,000"),
            ("roll 1d6 --dice 7", "A d6 cannot show 7"),
            ("roll 2d6 --dice 1", "needs 2 faces"),
            ("roll 1d6 --by Lesley", "Did you mean Leslie?"),
            ("attack Leslie Russell --dice 0,5", "A d100 cannot show 0"),
            ("attack Leslie Russell --dice 1,99,5", "gave 3 faces, but it takes 2"),
            ("attack Leslie Russell --dice 99,1", "Russell's resistance roll of 1d100"),
            ("hurt Leslie 2000000000", "1,000,000,000"),
            ("time soon", "not a duration"),
            ("note \x1b[2J", "U+001B"),
            ("character add LESLIE", "already in play"),
            (f"character add {'x' * 81}", "at most 80"),
            ("character add Ann primry=3", "Did you mean primary?"),
            ("rule ties=nobody", "defender or attacker"),
            ("declare Leslie defend", "a command of bgrade"),
            ("audit 999", "no event #999"),
        ],
    )
    def test_bad_input_says_why_and_changes_nothing(self, duel_campaign, line, expected_message):
        before = duel_campaign.run_ok("export")
        assert expected_message in duel_campaign.run_refused(line)
        assert duel_campaign.run_ok("export") == before

    @pytest.mark.parametrize(
        "line", ["rol 1d6", "roll", "attack Leslie", "show --at x", "hurt Leslie"]
    )
    def test_wrong_usage_is_status_2_also_in_json(self, duel_campaign, line):
        result = duel_campaign(line, "--json")
        assert (result.status, json.loads(result.out)["error"]["code"]) == (2, "usage")

    def test_a_refused_command_uses_up_no_dice(self, duel_campaign):
        duel_campaign.run_ok("roll 1d6")
        duel_campaign.run_refused("run -", stdin="roll 1d6\nroll 1d0")
        assert run_and_list_rolls(duel_campaign, "roll 1d6")[0]["index"] == 2

    def test_common_options_work_before_and_after_the_command(self, duel_campaign):
        Path("campaign.rollbook").rename("other.rollbook")
        before = json.loads(
            duel_campaign.run_ok("--json --as Ann --ledger other.rollbook check Leslie action")
        )
        after = duel_campaign.run_json("check Leslie action --ledger other.rollbook --as Ann")
        assert {result["events"][0]["author"] for result in (before, after)} == {"Ann"}

    def test_ask_prompts_for_players_dice_only_and_again_after_invalid_input(self, duel_campaign):
        duel_campaign.run_ok("character set Russell --npc")
        result = duel_campaign(
            "check Leslie action --against Russell:action --dice ask --json", stdin="101\n42\n"
        )
        player_roll, npc_roll = filter_by_type(json.loads(result.out)["events"], "rolled")
        assert (player_roll["dice"][0]["faces"], player_roll["source"], npc_roll["source"]) == (
            [42],
            "table",
            "ledger",
        )
        assert result.err.count("Faces for Leslie's check roll") == 2

    def test_no_answer_to_a_prompt_records_nothing(self, duel_campaign):
        assert "nothing was recorded" in duel_campaign.run_refused("check Leslie action --dice ask")


class TestSessions:
    def test_a_roll_opens_a_session_as_a_public_command_of_its_own(self, duel_campaign):
        events = duel_campaign.run_json("roll 1d6 --secret")["events"]
        kinds = [(event["type"], event["class"]) for event in events]
        assert kinds == [
            ("command", "P"),
            ("session-started", "P"),
            ("command", "S"),
            ("rolled", "S"),
        ]

    def test_a_roll_is_sealed_and_then_proven(self, duel_campaign):
        (roll,) = run_and_list_rolls(duel_campaign, "roll 3d6")
        assert duel_campaign.run_json("audit", roll["n"])["proof"] == "sealed"
        duel_campaign.run_ok("session end")
        assert duel_campaign.run_json("audit", roll["n"])["proof"] == "proven"

    def test_the_mix_closes_at_the_first_ledger_roll(self, duel_campaign):
        duel_campaign.run_script("session start\nsession mix red herring\nroll 1d6")
        assert "mix is fixed" in duel_campaign.run_refused("session mix late")

    def test_own_words_need_a_session_work_once_and_are_not_for_the_gm(self, duel_campaign):
        assert "need an open session" in duel_campaign.run_refused("roll 1d6 --words a")
        duel_campaign.run_script(
            "session start\ncharacter set Russell --npc\nroll 1d6 --words a\nundo"
        )
        assert "work only once" in duel_campaign.run_refused("roll 1d6 --words a")
        assert "GM's character" in duel_campaign.run_refused("check Russell action --words b")
        duel_campaign.run_script("session end\nsession start\nroll 1d6 --words a")

    def test_no_public_command_cites_a_secret_until_the_session_reveals_it(self, duel_campaign):
        (roll,) = run_and_list_rolls(duel_campaign, "roll 1d6 --secret")
        for line in (
            "hurt Leslie --from {}",
            "dispute {} why",
            "adjust Leslie health=1 --reason x --because {}",
        ):
            assert "is secret" in duel_campaign.run_refused(line.format(roll["n"]))
        assert f"now public: #{roll['n']}" in duel_campaign.run_ok("session end")
        duel_campaign.run_ok("hurt Leslie --from", roll["n"])
        assert duel_campaign.run_json("verify")["ok"]


class TestScripts:
    def test_an_error_shows_the_file_the_line_and_the_text_and_stores_nothing(self, duel_campaign):
        Path("evening.txt").write_text("# first\nhurt Leslie 5\n\nhurt Lesly 5\n")
        assert "evening.txt, line 4:\n    hurt Lesly 5\n" in duel_campaign.run_refused(
            "run evening.txt"
        )
        assert duel_campaign.run_json("show Leslie")["health"] == 200

    def test_only_double_quotes_group_words(self, duel_campaign):
        duel_campaign.run_script(
            'character add O\'Hara\ncharacter add “Big Jim”\ncharacter add "The ""Kid"""'
        )
        names = [sheet["name"] for sheet in duel_campaign.run_json("show")["characters"]]
        assert names[2:] == ["O'Hara", "Big Jim", 'The "Kid"']

    @pytest.mark.parametrize(
        "line",
        [
            "show",
            "run other.txt",
            "import a.csv",
            "init X --system d100",
            "roll 1d6 --ledger x",
            'note "open',
            "roll --help",
            "--version",
            "attack -h",
            "fight",
        ],
    )
    def test_a_script_takes_recording_commands_only(self, duel_campaign, line):
        result = duel_campaign("run -", stdin=line)
        assert (result.status, result.out) == (1, "")
        assert "line 1" in result.err

    def test_a_script_sees_its_own_events(self, duel_campaign):
        duel_campaign.run_script("roll 2d6 --dice 3,4\nhurt Leslie --from 10\nhurt Leslie 50\nundo")
        assert duel_campaign.run_json("show Leslie")["health"] == 193

    def test_a_script_sent_twice_under_one_id_happens_once(self, duel_campaign):
        for _ in range(2):
            duel_campaign.run_ok("run - --id night-1", stdin="hurt Leslie 5\nhurt Leslie 5")
        assert duel_campaign.run_json("show Leslie")["health"] == 190

    def test_a_notes_lines_cannot_be_mistaken_for_a_receipt(self, duel_campaign):
        lines = duel_campaign.run_ok("note", "one\nreceipt 1:abc").splitlines()
        assert [line.startswith("receipt") for line in lines] == [False, False, True]


class TestLog:
    @pytest.fixture
    def played(self, duel_campaign):
        duel_campaign.run_setup_script(
            "roll 1d6 --by Leslie --for Lockpick\nattack Leslie Russell --dice 1,99\nfight end\n"
            "session end\nroll 1d8 --by Russell\nundo\ncharacter rename Leslie Les"
        )
        return duel_campaign

    @pytest.mark.parametrize(
        ("filters", "expected_sides"),
        [
            ("", [6, 100, 100, 8]),
            ("--session 2", [8]),
            ("--fight 1", [100, 100]),
            ("--who Les", [6, 100]),
            ("--last 2", [100, 8]),
            ("--grep lockPICK", [6]),
            ("--until 2001-01-01", []),
            ("--since 2001-01-01 --session 1 --who Russell", [100]),
        ],
    )
    def test_filters_combine(self, played, filters, expected_sides):
        events = played.run_json(f"log --type rolled {filters}")["events"]
        assert [event["dice"][0]["sides"] for event in events] == expected_sides

    def test_a_retired_character_can_still_be_looked_up(self, played):
        played.run_ok("character retire Russell")
        assert len(played.run_json("log --type rolled --who russell")["events"]) == 2

    def test_sessions_and_fights_are_listed(self, played):
        assert [session["status"] for session in played.run_json("session list")["sessions"]] == [
            "ended",
            "open",
        ]
        assert played.run_json("fight list")["fights"][0]["sides"] == [["Leslie"], ["Russell"]]


class TestExport:
    def test_an_export_serves_every_view_but_takes_no_command(self, duel_campaign):
        duel_campaign.run_script(
            "attack Russell Leslie --with primary --dice 90,75,20\nnote hidden --secret"
        )
        duel_campaign.run_ok("export -o out.jsonl")
        assert duel_campaign.run_json("show --ledger out.jsonl") == duel_campaign.run_json("show")
        assert duel_campaign.run_json("verify out.jsonl")["withheld"] == 2
        assert "read-only" in duel_campaign.run_refused("roll 1d6 --ledger out.jsonl", status=3)

    def test_output_never_overwrites_a_ledger(self, duel_campaign):
        assert "never overwritten" in duel_campaign.run_refused("export -o campaign.rollbook")
        assert duel_campaign.run_json("verify")["ok"]

    def test_a_gm_export_warns_of_an_open_session(self, duel_campaign):
        duel_campaign.run_ok("roll 1d6")
        assert "no export holds its seed" in duel_campaign("export --gm").err

    def test_the_csv_has_every_die_and_no_formula(self, duel_campaign):

        duel_campaign.run_ok("character add =cmd")
        duel_campaign.run_ok("roll 2d6-1d4 --by =cmd --dice 3,5,2 --for", '@SUM(A1),"x"')
        (row,) = csv.DictReader(
            duel_campaign.run_ok("export --format csv").removeprefix("\ufeff").splitlines()
        )
        assert (row["character"], row["for"]) == ("'=cmd", '\'@SUM(A1),"x"')
        assert (row["faces"], row["total"], row["proof"]) == ("[3 5] [2]", "6", "table")
