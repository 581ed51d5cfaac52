"""The GM's commands on a hidden character, and how the character is revealed."""

from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def lair_campaign(duel_campaign):
    duel_campaign.run_ok("character add Lurker action=12 reaction=13 resistance=14 --hidden")
    return duel_campaign


def list_character_names(board):
    return [sheet["name"] for sheet in board["characters"]]


def verify_ledger_and_export(rb):
    """Return whether both the ledger and a new players' export, `players.jsonl`, pass `verify`."""
    rb.run_ok("export -o players.jsonl")
    return rb.run_json("verify")["ok"] and rb.run_json("verify players.jsonl")["ok"]


def test_only_the_gm_sees_a_hidden_character(lair_campaign):
    assert [
        (sheet["hidden"], sheet["npc"]) for sheet in lair_campaign.run_json("show")["characters"]
    ][-1] == (True, True)
    assert "Hidden from the players\n  Lurker" in lair_campaign.run_ok("show")
    assert list_character_names(lair_campaign.run_json("show --players")) == ["Leslie", "Russell"]


def test_a_hidden_character_is_edited_in_secret_and_revealed_with_the_current_sheet(lair_campaign):
    lair_campaign.run_script(
        "character set Lurker action=19\ngive Lurker key\ncondition add Lurker hungry\n"
        "adjust Lurker health=150 --reason old\ncharacter rename Lurker Stalker\n"
        "roll 1d20 --by Stalker\nnote Zanzibar --on Stalker\nsession end"
    )
    assert {event["class"] for event in lair_campaign.run_json("log --who Stalker")["events"]} == {
        "G"
    }
    assert lair_campaign.run_json("verify")["proven"] == 1
    lair_campaign.run_ok("character reveal Stalker")
    assert verify_ledger_and_export(lair_campaign)
    public_sheet = lair_campaign.run_json("show Stalker --ledger players.jsonl")
    assert (public_sheet["health"], public_sheet["items"], public_sheet["conditions"]) == (
        150,
        {"key": 1},
        ["hungry"],
    )
    assert lair_campaign.run_json("show Stalker") == public_sheet | {
        "notes": lair_campaign.run_json("show Stalker")["notes"]
    }
    assert not any(word in Path("players.jsonl").read_text() for word in ("Lurker", "Zanzibar"))


@pytest.mark.parametrize(
    "revealing_commands",
    ["fight start Lair Leslie vs Lurker", "attack Leslie Russell\nfight join Lurker"],
)
def test_joining_a_fight_reveals_them_and_one_undo_hides_them_again(
    lair_campaign, revealing_commands
):
    assert (
        len(filter_by_type(lair_campaign.run_script(revealing_commands), "character-revealed")) == 1
    )
    assert "Lurker" in list_character_names(lair_campaign.run_json("show --players"))
    lair_campaign.run_ok("undo")
    assert lair_campaign.run_json("show Lurker")["hidden"]
    assert verify_ledger_and_export(lair_campaign)


def test_a_fight_that_is_refused_reveals_nobody(lair_campaign):
    before = lair_campaign.run_ok("export --gm")
    lair_campaign.run_refused("fight start Lair Lurker vs Nobody")
    assert lair_campaign.run_ok("export --gm") == before


def test_a_retry_with_the_same_id_reveals_a_character_once(lair_campaign):
    first, retry = (
        lair_campaign.run_json("fight start Lair Leslie vs Lurker --id a") for _ in range(2)
    )
    assert first["events"] == retry["events"]
    assert filter_by_type(first["events"], "fight-started")


def test_rest_all_skips_hidden_characters(lair_campaign):
    assert len(filter_by_type(lair_campaign.run_json("rest --all")["events"], "rested")) == 2


@pytest.mark.parametrize(
    "line",
    ["rest Lurker", "post Boo --by Lurker", "give Leslie key --from Lurker", "kill Lurker,Leslie"],
)
def test_a_command_that_would_expose_a_hidden_character_is_refused(lair_campaign, line):
    lair_campaign.run_ok("give Lurker key")
    assert "character reveal" in lair_campaign.run_refused(line)


def test_a_group_means_its_members_in_play_if_it_has_any(lair_campaign):
    lair_campaign.run_script(
        "character add Rat --count 2 --npc\ncharacter add Rat --count 2 --hidden"
    )
    assert len(filter_by_type(lair_campaign.run_json("kill Rat")["events"], "died")) == 2
    lair_campaign.run_ok("character reveal Rat")
    assert list_character_names(lair_campaign.run_json("show --players"))[-2:] == ["Rat 3", "Rat 4"]


def test_a_name_that_was_taken_meanwhile_gets_the_next_number(lair_campaign):
    assert "already a hidden character" in lair_campaign.run_refused("character add Lurker")
    lair_campaign.run_script("character add Rat --count 1 --hidden\ncharacter add Rat --count 1")
    assert "Rat 2 is revealed" in lair_campaign.run_ok("character reveal Rat")
    assert verify_ledger_and_export(lair_campaign)


def test_only_a_hidden_character_can_be_revealed(lair_campaign):
    assert "no hidden character 'Leslie'" in lair_campaign.run_refused("character reveal Leslie")


def test_a_file_adds_hidden_characters_and_updates_them_in_secret(lair_campaign):
    Path("foes.csv").write_text("Name,Action,Reaction,Resistance\nLurker,20,9,9\nWight,9,9,9\n")
    assert lair_campaign.run_json("character import foes.csv --hidden")["added"] == ["Wight"]
    assert lair_campaign.run_json("character import foes.csv")["unchanged"] == ["Lurker", "Wight"]
    assert list_character_names(lair_campaign.run_json("show --players")) == ["Leslie", "Russell"]


def test_a_note_on_anyone_is_kept_with_their_sheet_for_the_gm(lair_campaign):
    note = lair_campaign.run_json("note Is a spy --on Russell")["events"][-1]["n"]
    lair_campaign.run_ok("amend", note, "Is a double agent")
    assert lair_campaign.run_json("show Russell")["notes"] == [
        {"n": note, "text": "Is a double agent"}
    ]
    assert "double agent" in lair_campaign.run_ok("show Russell")
    assert "agent" not in lair_campaign.run_ok("show Russell --players") + lair_campaign.run_ok(
        "export"
    )
    lair_campaign.run_ok("amend", note, "--withdraw")
    assert "notes" not in lair_campaign.run_json("show Russell")


@pytest.mark.parametrize("revealing_commands", ["character reveal Lurker", "attack Leslie Lurker"])
def test_a_condition_that_expired_while_hidden_is_never_made_public(
    lair_campaign, revealing_commands
):
    lair_campaign.run_script("condition add Lurker asleep --lasts 1h\ntime 59m")
    assert lair_campaign.run_json("show Lurker")["conditions"] == ["asleep"]
    lair_campaign.run_ok("time 1m")
    assert lair_campaign.run_json("show Lurker")["conditions"] == []
    lair_campaign.run_ok(revealing_commands)
    assert verify_ledger_and_export(lair_campaign)
    assert "asleep" not in Path("players.jsonl").read_text()


def test_the_end_of_a_session_counts_hidden_rolls_for_the_gm_alone(duel_campaign):
    duel_campaign.run_ok("character add Spy action=5 reaction=5 resistance=5 --hidden")
    duel_campaign.run_script(
        "roll d6\nroll d6 --by Spy\ncheck Spy action\nroll d6 --by Spy --dice 3\ntime 1m"
    )
    output = duel_campaign.run_ok("session end")
    assert "Hidden characters made 2 ledger rolls, which the players cannot see" in output
    players_log = duel_campaign.run_ok("log --players")
    assert "after 1 ledger roll." in players_log
    assert "Hidden" not in players_log
    duel_campaign.run_ok("roll d6")
    assert duel_campaign.run_json("session end")["hidden_rolls"] == 0
