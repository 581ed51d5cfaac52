"""The `play` console, through a pseudo-terminal."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.terminal import PROGRAM, filter_by_type

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


class Console:
    """A `play` process. It answers the prompt's cursor position requests, as a terminal would."""

    def __init__(self, *args):
        env = os.environ | {"TERM": "xterm", "XDG_CONFIG_HOME": str(Path("config").resolve())}
        self.child = pexpect.spawn(
            PROGRAM[0], [*PROGRAM[1:], "play", *args], env=env, encoding="utf-8",
            timeout=60, dimensions=(40, 160),
        )  # fmt: skip

    def wait_for_text(self, text):
        while self.child.expect_exact([text, "\x1b[6n"]):
            self.child.send("\x1b[10;1R")

    def wait_for_prompt(self):
        self.child.expect_exact("\x1b[6n")
        self.child.send("\x1b[10;1R")

    def send_keys(self, keys):
        self.child.send(keys)

    def exit_with_ctrl_d(self):
        self.wait_for_prompt()
        self.send_keys("\x04")
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0


@pytest.fixture
def start_console(rb):
    consoles = []

    def start(*args):
        consoles.append(Console(*args))
        consoles[-1].wait_for_prompt()
        return consoles[-1]

    yield start
    for console in consoles:
        console.child.close(force=True)


def test_tab_completes_and_neither_an_error_nor_ctrl_c_exits_the_console(
    duel_campaign, start_console
):
    gm = start_console()
    gm.send_keys("hurt Nobody 5\r")
    gm.wait_for_text("There is no character")
    gm.wait_for_prompt()
    gm.send_keys("half a line\x03")
    gm.wait_for_prompt()
    gm.send_keys("hurt Ru\t")
    gm.wait_for_text("ssell")
    gm.send_keys("5\r")
    gm.wait_for_text("Russell takes 5 damage")
    gm.exit_with_ctrl_d()


def test_history_persists_between_runs(duel_campaign, start_console):
    gm = start_console()
    gm.send_keys("hurt Leslie 5\r")
    gm.wait_for_text("now 195")
    gm.exit_with_ctrl_d()
    gm = start_console()
    gm.wait_for_text("No session")
    gm.send_keys("\x1b[A")
    gm.wait_for_text("hurt Leslie 5")
    gm.send_keys("\r")
    gm.wait_for_text("now 190")
    gm.exit_with_ctrl_d()


def test_the_console_shows_another_writers_attack_and_one_key_chooses_the_defence(
    duel_campaign, start_console
):
    gm = start_console()
    duel_campaign.run_ok("attack Russell Leslie --wait")
    gm.wait_for_text("Russell attacks Leslie")
    gm.wait_for_text("[2] primary")
    gm.send_keys("2")
    gm.wait_for_text("Leslie defends")
    gm.exit_with_ctrl_d()
    assert duel_campaign.run_json("log --type rolled")["events"][1]["parts"][0]["code"] == "primary"


def test_ask_mode_takes_physical_dice_and_ctrl_c_drops_only_that_command(
    duel_campaign, start_console
):
    gm = start_console("--dice", "ask")
    gm.send_keys("check Leslie action\r")
    gm.wait_for_text("Faces for Leslie's check roll")
    gm.send_keys("\x03")
    gm.wait_for_text("Interrupted")
    gm.wait_for_prompt()
    gm.send_keys("check Leslie action\r")
    gm.wait_for_text("Faces for Leslie's check roll")
    gm.send_keys("42\r")
    gm.wait_for_text("Leslie rolls Action: 57")
    gm.exit_with_ctrl_d()
    assert [
        roll["source"] for roll in filter_by_type(duel_campaign.run_json("log")["events"], "rolled")
    ] == ["table"]


def test_piped_lines_are_played_one_by_one(duel_campaign):
    duel_campaign.run_ok(
        "play", stdin="hurt Leslie 1\nnonsense\nhurt Leslie 2\nquit\nhurt Leslie 4\n"
    )
    assert duel_campaign.run_json("show Leslie")["health"] == 197


def test_bash_completion_lists_character_names(duel_campaign):
    duel_campaign.run_ok('character add "Lady Grey"')
    env = {
        "_ROLLBOOK_COMPLETE": "bash_complete",
        "COMP_WORDS": "rollbook attack l",
        "COMP_CWORD": "2",
    }
    process = subprocess.run(
        PROGRAM, env=os.environ | env, capture_output=True, text=True, check=True
    )
    assert process.stdout.split("\n")[:2] == ["plain,Leslie", "plain,'Lady Grey'"]


def test_a_deleted_ledger_is_reported_immediately(duel_campaign, start_console):
    gm = start_console()
    Path("campaign.rollbook").unlink()
    gm.wait_for_text("Every event has been rescued")
