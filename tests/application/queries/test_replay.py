import io
import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.terminal import PROGRAM, ROOT, filter_by_type

REPLAY_COMMANDS = ("replay", "replay --struck", "replay --json", "replay --format html")


@pytest.fixture
def finished_fight_campaign(duel_campaign):
    """Play the rulebook's fight, with one `hurt` command undone."""
    duel_campaign.run_setup_script(
        """
        fight start "The living room" Leslie vs Russell
        attack Leslie Russell --with primary --dice 61,67
        hurt Russell 199
        undo --reason Slip
        attack Russell Leslie --with primary --dice 90,75,20
        fight end
        """
    )
    return duel_campaign


def test_the_timeline_goes_by_exchange_and_ends_with_the_outcome(finished_fight_campaign):
    text = finished_fight_campaign.run_ok("replay")
    fragments = ("Fight 1: The living room", "\nExchange 1\n", "Leslie misses", "\nExchange 2\n")
    fragments += ("takes 77 damage", "63%  Leslie", "2 exchanges.")
    positions = [text.index(fragment) for fragment in (*fragments, "Health 123/200")]
    assert positions == sorted(positions)


def test_what_was_undone_is_left_out_unless_asked_for(finished_fight_campaign):
    assert "199" not in finished_fight_campaign.run_ok("replay")
    assert "--struck shows them" in finished_fight_campaign.run_ok("replay")
    (line,) = [
        output_line
        for output_line in finished_fight_campaign.run_ok("replay --struck").splitlines()
        if "takes 199" in output_line
    ]
    assert "struck by" in line


@pytest.mark.parametrize("option", ["", "--struck"])
def test_the_changed_sheets_of_the_json_add_up_to_show_at(finished_fight_campaign, option):
    replay, sheets = finished_fight_campaign.run_json(f"replay {option}"), {}
    assert replay["sides"] == [["Leslie"], ["Russell"]]
    assert any(frame["event"]["struck"] for frame in replay["frames"]) == bool(option)
    for frame in replay["frames"]:
        sheets |= {sheet["id"]: sheet for sheet in frame["changed"]}
        assert (
            list(sheets.values())
            == finished_fight_campaign.run_json("show --at", frame["event"]["n"])["characters"]
        )


@pytest.mark.parametrize("is_session_ended", [False, True])
def test_secrets_are_in_no_form_of_replay_without_gm(duel_campaign, is_session_ended):
    duel_campaign.run_script(
        "fight start Duel Leslie vs Russell\nnote Butler --secret\n"
        "roll 1d999983 --for Poison --dice 987654 --secret\nhurt Leslie 5"
        + "\nsession end"
        * is_session_ended
    )
    for command in REPLAY_COMMANDS:
        players_output = duel_campaign.run_ok(command)
        gm_output = duel_campaign.run_ok(command, "--gm")
        for secret in ("Butler", "Poison", "987654", "999983"):
            assert (secret in players_output, secret in gm_output) == (False, True), (
                command,
                secret,
            )


def test_a_players_export_replays_as_the_ledger_does(finished_fight_campaign):
    finished_fight_campaign.run_script(
        "fight start Again Leslie vs Russell\nroll d6 --secret\nattack Leslie Russell"
    )
    finished_fight_campaign.run_ok("export -o players.jsonl")
    for command in REPLAY_COMMANDS:
        assert finished_fight_campaign.run_ok(
            command, "--ledger", "players.jsonl"
        ) == finished_fight_campaign.run_ok(command)


def test_a_file_gets_what_would_be_printed_and_its_name_can_choose_html(finished_fight_campaign):
    assert "to Fight.HTML" in finished_fight_campaign.run_ok("replay -o Fight.HTML")
    assert Path("Fight.HTML").read_text("utf-8") == finished_fight_campaign.run_ok(
        "replay --format html"
    )
    assert finished_fight_campaign.run_json("replay --format html")[
        "html"
    ] == finished_fight_campaign.run_ok("replay --format html")
    finished_fight_campaign.run_ok("replay -o fight.txt")
    assert Path("fight.txt").read_text("utf-8") == finished_fight_campaign.run_ok("replay")
    assert finished_fight_campaign.run_json("replay -o fight.json") == {
        "fight": 1,
        "file": "fight.json",
    }
    assert json.loads(Path("fight.json").read_bytes()) == finished_fight_campaign.run_json("replay")


def test_a_replay_that_cannot_be_made_says_why(finished_fight_campaign):
    assert "never overwritten" in finished_fight_campaign.run_refused(
        "replay --format html -o campaign.rollbook"
    )
    assert "the latest is 1" in finished_fight_campaign.run_refused("replay 2 -o two.html")
    assert not Path("two.html").exists()
    assert "--step is for the terminal" in finished_fight_campaign.run_refused(
        "replay --step --format html", status=2
    )


@pytest.fixture
def comeback_campaign(finished_fight_campaign):
    """Extend the finished fight so that Leslie comes back to win."""
    finished_fight_campaign.run_setup_script("undo\nhurt Russell 210\nfight end")
    return finished_fight_campaign


def test_the_turning_point_is_marked_and_described_at_the_end(comeback_campaign):
    damage_event_number = filter_by_type(comeback_campaign.run_json("log")["events"], "damaged")[
        -1
    ]["n"]
    assert comeback_campaign.run_json("replay")["turning_point"] == {
        "n": damage_event_number,
        "comeback": True,
    }
    assert "now -10 Health   <- the turning point" in comeback_campaign.run_ok("replay")
    assert f"Turning point: #{damage_event_number} Russell takes 210" in comeback_campaign.run_ok(
        "replay"
    )


def test_step_moves_in_both_directions_and_shows_the_board(comeback_campaign):
    events = comeback_campaign.run_json("log")["events"]
    start, end = (
        filter_by_type(events, event_type)[-1]["n"]
        for event_type in ("fight-started", "fight-ended")
    )
    first_attack, second_attack = (event["n"] for event in filter_by_type(events, "attacked"))
    earlier_damage, last_damage = (event["n"] for event in filter_by_type(events, "damaged")[-2:])
    inputs = ("b", "", "n", "t", "b", "p", "what?", "e", "", f"#{first_attack - 1}", "q", "e")
    text = comeback_campaign.run_ok("replay --step", stdin="\n".join(inputs))
    visited = [int(line.split()[1][1:]) for line in text.splitlines() if line.startswith(">")]
    assert visited == [
        start,
        start,
        first_attack,
        second_attack,
        last_damage,
        earlier_damage,
        second_attack,
        end,
        end,
        first_attack,
    ]
    assert comeback_campaign.run_ok("show --at", last_damage) in text
    assert "Russell -> Leslie" in text


@pytest.mark.skipif(sys.platform == "win32", reason="pexpect needs a pseudo-terminal")
def test_step_answers_single_keys_in_a_terminal(comeback_campaign):
    import pexpect

    environment = os.environ | {
        "TERM": "xterm",
        "PYTHONPATH": str(ROOT),
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }
    arguments = [*PROGRAM[1:], "replay", "--step"]
    child = pexpect.spawn(PROGRAM[0], arguments, env=environment, encoding="utf-8", timeout=60)
    child.logfile_read = io.StringIO()
    child.expect("Opening")
    child.send("\x1b[C")
    child.expect("attacks")
    child.send("t")
    child.expect("turning")
    child.send("q")
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 0, child.logfile_read.getvalue()


def test_twenty_combatants_for_thirty_rounds_make_a_page_under_2_mb(rb):
    """Every character attacks in every round, and is then healed so that none is defeated."""
    rb.run_ok("init War --system bgrade")
    reds, blues = ([f"{side}{k}" for k in range(1, 11)] for side in ("Red", "Blue"))
    lines = [
        f"character add {side} body=5 dex=4 sword=3 weapon=sword armour=light --count 10"
        for side in ("Red", "Blue")
    ]
    lines.append("fight start Melee Red vs Blue")
    for round_index in range(30):
        for index, (red, blue) in enumerate(zip(reds, blues, strict=True)):
            opponent_index = (index + round_index) % 10
            lines += [
                f"declare {red} attack {blues[opponent_index]}",
                f"declare {blue} attack {reds[opponent_index]}",
            ]
        lines.append("round --auto")
        lines += [
            f"adjust {character_name} wound=unharmed shock=0 --reason Patched"
            for character_name in reds + blues
        ]
    assert len(filter_by_type(rb.run_script("\n".join(lines)), "rolled")) == 600
    rb.run_ok("replay -o war.html")
    assert Path("war.html").stat().st_size < 2_000_000
