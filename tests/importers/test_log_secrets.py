"""Rolls that were secret in another program's log do not reach the players."""

import json
from pathlib import Path

import pytest

from rollbook.importers import parsed_rolls
from tests.importers import test_fantasy_grounds as fantasy_grounds
from tests.importers import test_roll20 as roll20
from tests.importers.discord.test_discord import REPLY, build_discord_message
from tests.importers.foundry_messages import (
    build_d20_roll,
    build_message,
    encode_nedb,
    parse_messages,
    render_roll_html,
    wrap_in_div,
)

PLAYERS_VIEWS = ("log --players", "recap", "session list", "fairness --json")
PUBLIC = build_message("a", build_d20_roll(7))
SECRET = build_message(
    "b", build_d20_roll(20), speaker={"alias": "Doppelganger"}, flavor="As the duke"
)
DELETION = {"_id": "b", "$$deleted": True}
UNMARKED_LOGS = {
    "foundry.txt": "[1/2/2025, 7:30:05 PM] Ada\n1d20 = 14 = 14",
    "direct.json": json.dumps(
        {"channel": {"type": "DirectTextChat"}, "messages": [build_discord_message("Avrae", REPLY)]}
    ),
}


@pytest.fixture
def campaign(rb):
    rb.create_campaign("Old --system freeform")
    return rb


def import_messages(campaign, *messages, file="messages.db"):
    Path(file).write_text(encode_nedb(*messages))
    return campaign.run_json(f"import {file}")


def test_a_deleted_roll_is_for_the_gm_alone(campaign):
    assert import_messages(campaign, PUBLIC, SECRET, DELETION)["characters"] == ["Ann"]
    for view in (*PLAYERS_VIEWS, "export", "show"):
        output = campaign.run_ok(view)
        assert "Doppelganger" not in output, view
        assert "duke" not in output, view
    assert "As the duke" in campaign.run_ok("log --gm")
    assert campaign.run_json("verify")["ok"]


def test_a_deleted_roll_stored_as_public_is_left_out_of_the_players_views(campaign, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parsed_rolls, "generate_blind", str)
        import_messages(campaign, PUBLIC, SECRET | {"speaker": PUBLIC["speaker"]}, DELETION)
    for view in PLAYERS_VIEWS:
        assert "duke" not in campaign.run_ok(view), view
    assert campaign.run_json("fairness")["dice"][0]["count"] == 1
    assert campaign.run_json("fairness --gm")["dice"][0]["count"] == 2
    assert campaign.run_json("import messages.db")["imported"] == 0
    campaign.run_ok("export -o players.jsonl")
    assert campaign.run_json("--ledger players.jsonl verify")["ok"]


def test_a_hidden_characters_rolls_do_not_put_the_name_on_the_board(campaign):
    campaign.run_ok("character add doppelganger --hidden")
    assert import_messages(campaign, PUBLIC, SECRET)["secret"] == 1
    assert "doppelganger" not in campaign.run_ok("export").lower()


def test_a_file_of_secret_rolls_is_not_named_to_the_players(campaign):
    import_messages(campaign, SECRET | {"blind": True}, file="false-duke.db")
    assert "duke" not in campaign.run_ok("export")
    assert "false-duke.db" in campaign.run_ok("log --gm")


@pytest.mark.parametrize("file", UNMARKED_LOGS)
@pytest.mark.parametrize(("visibility", "secret_count"), [("gm", 1), ("public", 0)])
def test_a_log_that_does_not_mark_secrets_needs_a_visibility(
    campaign, file, visibility, secret_count
):
    Path(file).write_text(UNMARKED_LOGS[file])
    assert "--visibility" in campaign.run_refused(f"import {file}")
    report = campaign.run_json(f"import {file} --visibility {visibility}")
    assert (report["imported"], report["secret"]) == (1, secret_count)
    assert campaign.run_json(f"import {file}")["imported"] == 0


def test_a_stored_roll_that_a_card_shows_only_to_the_gm_is_secret():
    content = wrap_in_div("gm-only", render_roll_html("1d20", 7, 20, 7)) + render_roll_html(
        "1d20", 9, 20, 9
    )
    rolls = parse_messages(
        build_message("a", build_d20_roll(7), build_d20_roll(9), content=content)
    ).rolls
    assert [(roll.faces, roll.privacy) for roll in rolls] == [((7,), "G"), ((9,), "P")]


@pytest.mark.parametrize(("outer_class", "expected_label"), [("secret", ""), ("card", "Poison")])
def test_a_title_inside_a_gm_only_element_is_left_out(outer_class, expected_label):
    content = wrap_in_div(
        outer_class, wrap_in_div("card-title", "Poison") + wrap_in_div("secret", "DC 15")
    )
    assert (
        parse_messages(build_message("a", build_d20_roll(7), content=content)).rolls[0].label
        == expected_label
    )


@pytest.mark.parametrize(
    ("message_class", "line"),
    [("rollresult", "(To GM)rolling"), ("rollresult hidden-message", "rolling")],
)
def test_a_roll20_roll_to_the_gm_is_secret_and_keeps_its_formula(message_class, line):
    body = roll20.render_roll("1d20+4", 15, ("d20", 11)).replace("rolling", line)
    (roll,) = roll20.parse_archive(roll20.render_message("a", body, "Ann", message_class)).rolls
    assert (roll.privacy, roll.origin.formula, roll.label, roll.total) == ("G", "1d20+4", "", 15)


@pytest.mark.parametrize("speaker", ["Ada [GM]", "Ada -&gt; GM"])
def test_a_fantasy_grounds_speaker_can_mark_a_roll_as_secret(speaker):
    log = fantasy_grounds.build_session_log("2025-01-02", ("[SKILL] Stealth", "[d20 = 14]"))
    log = log.replace("Ada", speaker)
    assert fantasy_grounds.parse_chat_log(log).rolls[0].privacy == "G"
