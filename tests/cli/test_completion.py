from contextlib import closing

import pytest

from rollbook.cli.command_registry import rollbook
from rollbook.cli.completion import list_completions
from rollbook.cli.invocation import Invocation


def run_completion(line):
    *words, prefix = line.split(" ")
    with closing(Invocation()) as invocation:
        return list_completions(rollbook, invocation, words, prefix)


@pytest.fixture
def pending_choice_campaign(rb):
    rb.create_campaign("Crypt --system bgrade")
    rb.run_setup_script(
        "character add Wolfman dex=4 sword=3 lockpicking=1 weapon=sword,dagger\n"
        "character add Cultist --npc --count 2\nfight start Crypt Wolfman vs Cultist\n"
        "declare Wolfman attack Cultist1\nround --dice Wolfman=3555680\nresolve"
    )


@pytest.mark.parametrize(
    ("line", "expected_completions"),
    [
        ("dec", ["declare"]),
        ("fight j", ["join"]),
        ("penance ", ["start", "done"]),
        ("declare w", ["Wolfman"]),
        ("declare Wolfman de", ["defend", "denounce"]),
        ("declare Wolfman attack Cultist1 cultist2", ["Cultist 2"]),
        ("declare Wolfman attack Cultist1 --with d", ["dagger"]),
        ("declare Wolfman attack Cultist1 --mode s", ["single", "spray"]),
        ("declare Wolfman cast ma", ["magic-missile"]),
        ("declare Wolfman cast magic w", ["Wolfman"]),
        ("declare Wolfman draw ", ["sword", "dagger"]),
        ("declare Wolfman check kn", ["knowledge+"]),
        ("pray Wolfman ex", ["exorcise"]),
        ("check Wolfman dex+lock", ["dex+lockpicking"]),
        ("choose ", ["maneuver", "knockdown"]),
        ("character add Vera weapon=tom", ["weapon=tommy-gun"]),
        ("rule track", ["track=five", "track=four"]),
        ("undo --f", ["--from"]),
        ("nonsense ", []),
    ],
)
def test_completions_depend_on_the_preceding_words(
    pending_choice_campaign, line, expected_completions
):
    assert run_completion(line) == expected_completions


def test_with_no_campaign_commands_still_complete(rb):
    assert (run_completion("ini"), run_completion("show L")) == (["init", "initiative"], [])
