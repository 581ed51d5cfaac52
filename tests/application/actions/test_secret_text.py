"""The free text of a secret command is never revealed to the players, but the GM can read it."""

import json
import shutil

import pytest

from tests.support.terminal import ROOT, filter_by_type

SHEETS = {
    "d100": "primary=18 action=15 reaction=16 resistance=13",
    "bgrade": "body=5 dex=3",
    "freeform": "wits=3 sleight-of-hand=1d20+4",
}
SECRET_COMMANDS = [
    ("d100", "roll d20 --for Zanzibar"),
    ("d100", "roll d20 to Zanzibar adv"),
    ("d100", 'roll "2d6+1 # Zanzibar"'),
    ("d100", "roll 2d6[Zanzibar]+1"),
    ("d100", "check Ada action --target 50 --for Zanzibar"),
    ("bgrade", "roll 3d6! Zanzibar"),
    ("bgrade", "check Ada body --for Zanzibar"),
    ("freeform", "roll d20 --for Zanzibar"),
    ("freeform", "roll d20 Zanzibar --target 10"),
    ("freeform", "roll d20 Zanzibar --for listening --times 2"),
    ("freeform", 'roll "wits # Zanzibar" --by Ada'),
    ("freeform", "roll sleight of hand+1d4 Zanzibar --by Ada"),
    ("freeform", "roll sleight of hand+1d4[Zanzibar] --by Ada"),
]


def start_campaign(rb, game):
    rb.create_campaign(f"Hush --system {game}")
    rb.run_setup_script(f"character add Ada {SHEETS[game]}")


@pytest.mark.parametrize("afterwards", ["", "undo"], ids=["standing", "undone"])
@pytest.mark.parametrize(("game", "command"), SECRET_COMMANDS)
def test_session_end_reveals_the_dice_and_no_text(rb, game, command, afterwards):
    start_campaign(rb, game)
    roll = filter_by_type(rb.run_json(f"{command} --secret")["events"], "rolled")[0]
    rb.run_script(f"{afterwards}\nsession end")

    export = rb.run_ok("export")
    assert "zanzibar" not in (export + rb.run_ok("log --players --json")).lower()
    assert json.loads(export.splitlines()[roll["n"] - 1])["event"]["dice"] == roll["dice"]
    rb.run_ok("export -o players.jsonl")
    assert rb.run_json("verify players.jsonl")["proven"] >= 1
    assert rb.run_json("verify")["ok"]
    assert "Zanzibar" in rb.run_ok("log")
    assert "Zanzibar" in rb.run_ok("audit", roll["n"])


def test_the_gm_reads_the_text_in_a_recap_and_in_an_archive(duel_campaign):
    duel_campaign.run_script("roll d20 --secret --for Zanzibar\nsession end")
    duel_campaign.run_ok("export --gm -o gm.jsonl")
    for view in ("recap --gm", "export --gm --format csv", "log --ledger gm.jsonl"):
        assert "Zanzibar" in duel_campaign.run_ok(view)


def test_an_id_stays_private_and_still_recognises_a_retry(duel_campaign):
    duel_campaign.run_ok("session start")
    first, retry = (duel_campaign.run_json("roll d20 --secret --id Zanzibar") for _ in range(2))
    assert retry == first
    assert "another command" in duel_campaign.run_refused("roll d6 --secret --id Zanzibar")
    duel_campaign.run_ok("session end")
    assert "Zanzibar" not in duel_campaign.run_ok("export")
    assert '"request"' not in duel_campaign.run_ok(
        "export"
    )  # Its digest would confirm a guess at the text.


@pytest.mark.parametrize("setup_command", ["", "session end"], ids=["sealed", "revealed"])
def test_an_amendment_of_a_secret_roll_stays_private(duel_campaign, setup_command):
    (roll,) = filter_by_type(
        duel_campaign.run_script(f"roll d20 --secret --for Zanzibar\n{setup_command}"), "rolled"
    )
    assert duel_campaign.run_json("amend last Quagmire")["events"][-1]["event"] == roll["n"]
    duel_campaign.run_script("note later" if setup_command else "session end")
    assert "Quagmire" in duel_campaign.run_ok("recap --gm")
    for view in ("export", "export --format csv", f"audit {roll['n']} --players --json"):
        assert "Quagmire" not in duel_campaign.run_ok(view)
    assert "amended" not in duel_campaign.run_ok("log --players")


@pytest.mark.parametrize(
    "secret_command", ["roll d20 --secret --for poison", "note poison --secret"]
)
def test_an_undo_of_secrets_alone_takes_no_reason_since_that_would_be_public(
    duel_campaign, secret_command
):
    secret_event_number = duel_campaign.run_script(f"roll d6\n{secret_command}")[-1]["n"]
    assert "reason would be public" in duel_campaign.run_refused("undo --reason Zanzibar")
    duel_campaign.run_script(f"note Hello\nundo --from {secret_event_number} --reason misclick")
    assert "misclick" in duel_campaign.run_ok("export")


def test_text_that_format_2_revealed_is_amended_in_public(rb):
    shutil.copy(ROOT / "tests/frozen/format-2/d100.rollbook", "campaign.rollbook")
    rolls = rb.run_json("log --players --type rolled --session 1")["events"]
    revealed = next(roll for roll in rolls if roll["class"] == "S" and not roll["struck"])
    rb.run_ok("amend", revealed["n"], "Quagmire")
    assert "Quagmire" in rb.run_ok("export")
