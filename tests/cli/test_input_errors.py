"""Input mistakes produce a message that says how to fix them, and are never silently accepted."""

import json
import os
import re
from pathlib import Path

import pytest

import rollbook
from tests.support.terminal import filter_by_type


@pytest.mark.parametrize(
    "line",
    [
        "audit 0",
        "show --at 0",
        "undo --from 0",
        "dispute #0 why",
        "hurt Leslie --from 0",
        "adjust Leslie health=1 --reason why --because 0",
    ],
)
def test_there_is_no_event_0(duel_campaign, line):
    assert "no event #0" in duel_campaign.run_refused(line)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("note lost --ledger", 2),
        ("note anonymous --as", 2),
        ("verify", 1),
        ("verify --receipts", 1),
        ("export -o", 1),
        ("show", 1),
        ("roll d6 --by", 1),
        ("heal Leslie 1 --by", 1),
        ("check Leslie action --against", 2),
    ],
)
def test_an_empty_value_is_not_treated_as_an_omitted_one(duel_campaign, line, status):
    duel_campaign.run_refused(line, "", status=status)
    assert duel_campaign.run_json("show")["n"] == 6


@pytest.mark.parametrize("line", ["verify", "export -o"])
@pytest.mark.parametrize("path", ["~no-such-user/x", "x" * 5000, "a\0b"], ids=["~", "long", "nul"])
def test_an_impossible_path_is_a_bad_file(duel_campaign, line, path):
    duel_campaign.run_refused(line, path)


@pytest.mark.parametrize("line", ["export", "export --format csv", "recap", "replay"])
def test_no_view_is_written_over_the_export_that_it_reads(duel_campaign, line):
    duel_campaign.run_ok("attack Leslie Russell")
    duel_campaign.run_ok("export -o proof.jsonl")
    proof = Path("proof.jsonl").read_bytes()
    assert "being read" in duel_campaign.run_refused(
        f"{line} -o ./proof.jsonl --ledger proof.jsonl"
    )
    assert Path("proof.jsonl").read_bytes() == proof
    duel_campaign.run_ok("export -o proof.jsonl")


def test_a_huge_word_is_not_repeated_in_full(duel_campaign):
    assert len(duel_campaign.run_refused("hurt Leslie", "x" * 20_000, status=2)) < 250


@pytest.mark.parametrize(
    ("line", "expected_hint", "status"),
    [
        ("character add action=3 reaction=3 resistance=3", "name first", 2),
        ("fight start Leslie vs Russell", "title first", 2),
        ("adjust Leslie action=3 --reason why", "`character set`", 1),
        ("character set Leslie health=3", "`adjust`", 1),
        ("character set Leslie dead=yes", "`kill`", 1),
        ("odds Leslie action", "--target", 2),
        ("odds Leslie action --against Leslie:action", "someone else", 1),
        ("odds Leslie action --target 5 --against Russell:action", "one of them", 1),
    ],
)
def test_a_nearly_correct_command_gets_a_hint(duel_campaign, line, expected_hint, status):
    assert expected_hint in duel_campaign.run_refused(line, status=status)


def test_a_character_name_used_as_the_fight_title_produces_a_warning(duel_campaign):
    duel_campaign.run_ok("character add Ann")
    assert "Ann is taken as the title" in duel_campaign("fight start Ann Leslie vs Russell").err
    duel_campaign.run_ok("fight end")
    assert not duel_campaign("fight start Russell Leslie vs Russell").err


def test_invisible_characters_do_not_make_a_name_distinct(duel_campaign):
    assert duel_campaign.run_json("show", "\u200eLes\u200blie")["name"] == "Leslie"
    assert "already in play" in duel_campaign.run_refused("character add", "Les\u200blie")
    assert "invisible" in duel_campaign.run_refused("character add", "\u200b")


@pytest.mark.parametrize("line", ["--help", "attack -h", "session --help", "--version"])
def test_help_is_json_too(duel_campaign, line):
    assert duel_campaign.run_json(line) == {"text": duel_campaign.run_ok(line)}


def test_json_after_two_dashes_is_only_text(duel_campaign):
    assert "no character" in duel_campaign.run_refused("kill -- --json")


def test_the_console_gives_its_own_errors_as_json(duel_campaign):
    lines = duel_campaign.run_ok("play --json", stdin='note "open\nnote shut\n').splitlines()
    keys = [set(json.loads(line)) for line in lines]
    assert keys == [{"error"}, {"events", "receipt", "warnings"}]


@pytest.mark.parametrize("system", ["d100", "freeform"])
def test_odds_for_a_pool_size_work_in_every_campaign(rb, system):
    rb.run_ok(f"init Any --system {system}")
    assert rb.run_json("odds --pool 7 --threat 6")["success"] == pytest.approx(0.70579)
    assert rb.run_json("odds --pool=2 --difficulty 4")["success"] == pytest.approx(0.06)


def test_the_log_finds_a_group_and_someone_renamed_and_retired(duel_campaign):
    duel_campaign.run_script(
        """character add Thug --count 3
        character rename Leslie Zoe
        character retire Zoe"""
    )
    assert len(duel_campaign.run_json("log --who Thug")["events"]) == 3
    assert len(duel_campaign.run_json("log --who Thug2-3")["events"]) == 2
    types = [event["type"] for event in duel_campaign.run_json("log --who Zoe")["events"]]
    assert types == ["character-added", "renamed", "retired"]


def test_a_ruling_suggests_no_undo_for_an_event_that_undo_skips(duel_campaign):
    duel_campaign.run_ok("dispute 2 why")
    assert duel_campaign.run_json("ruling 2 overturn why")["undo"] is None


def test_a_remedy_runs_for_a_name_like_an_option(duel_campaign):
    duel_campaign.run_ok("character rename -- Leslie --all")
    (damage_event,) = filter_by_type(duel_campaign.run_script("hurt -- --all 50"), "damaged")
    duel_campaign.run_ok(f"dispute {damage_event['n']} why")
    duel_campaign.run_script(
        "\n".join(duel_campaign.run_json(f"ruling {damage_event['n']} overturn why")["remedy"])
    )
    assert duel_campaign.run_json("show")["characters"][0]["health"] == 200


def test_audit_claims_no_more_for_mixed_words_than_they_prove(duel_campaign):
    events = duel_campaign.run_script("session start\nsession mix herring\nroll d6")
    text = duel_campaign.run_ok("audit", filter_by_type(events, "rolled")[0]["n"])
    assert "If a player chose them" in text
    assert "could foresee it" in text


def test_audit_says_whether_a_withheld_event_will_ever_be_shown(duel_campaign):
    roll, note = (
        duel_campaign.run_script(line)[-1]["n"] for line in ("roll d6 --secret", "note x --secret")
    )
    assert "until its session ends" in duel_campaign.run_ok("audit --players", roll)
    assert "GM alone" in duel_campaign.run_ok("audit --players", note)
    assert "withheld" in duel_campaign.run_refused("audit --players --what-if 3", roll)


def test_healing_that_does_not_wake_says_so(duel_campaign):
    duel_campaign.run_ok("hurt Leslie 210")
    assert "now 0 Health and still unconscious" in duel_campaign.run_ok("heal Leslie 10")
    assert "unconscious" not in duel_campaign.run_ok("heal Leslie 1")


def test_a_miss_that_is_ruled_a_hit_suggests_a_working_correct_command(duel_campaign):
    roll = filter_by_type(duel_campaign.run_script("attack Leslie Russell --dice 1,50"), "rolled")[
        0
    ]["n"]
    duel_campaign.run_script(f"session end\ndispute {roll} misread")
    output = duel_campaign.run_ok(f"ruling {roll} overturn misread --dice 99")
    (command,) = re.findall(r"`(correct \d+)`", output)
    (resistance,) = filter_by_type(duel_campaign.run_json(command)["events"], "rolled")
    # The damage is 99 + Action 15, less the die and Resistance 14.
    assert duel_campaign.run_json("show Russell")["health"] == 200 - (100 - resistance["total"])


def test_the_api_takes_a_number_for_a_word_and_one_receipt_for_a_list(duel_campaign):
    with rollbook.open() as campaign:
        receipt = campaign.execute(["hurt", "Leslie", 77])["receipt"]
        assert campaign.state("Leslie")["health"] == 123
        assert campaign.verify(receipt)["receipts"] == 1


def test_a_reformatted_export_is_reported_as_reformatted(duel_campaign):
    lines = [json.dumps(json.loads(line)) for line in duel_campaign.run_ok("export").splitlines()]
    Path("spaced.jsonl").write_text("\n".join(lines))
    assert "has been reformatted" in duel_campaign.run_refused(
        "show --ledger spaced.jsonl", status=3
    )


@pytest.mark.parametrize("edits", ["dead=no", "dead=no unconscious=yes", "health=-20 dead=no"])
def test_adjust_cannot_revive_a_character_at_lethal_health(duel_campaign, edits):
    duel_campaign.run_ok("hurt Leslie 290")
    assert "Nobody is alive" in duel_campaign.run_refused(f"adjust Leslie {edits} --reason mistake")
    duel_campaign.run_ok("adjust Leslie health=-19 dead=no --reason mistake")
    assert duel_campaign.run_json("show Leslie")["status"] == "unconscious"


@pytest.mark.parametrize("line", ["recap", "replay", "export --format csv"])
def test_only_an_export_replaces_an_export(duel_campaign, line):
    duel_campaign.run_ok("attack Leslie Russell")
    duel_campaign.run_ok("export -o proof.jsonl")
    assert "is an export" in duel_campaign.run_refused(f"{line} -o proof.jsonl")
    assert duel_campaign.run_json("verify proof.jsonl")["ok"]


def test_an_export_named_csv_is_csv(duel_campaign):
    duel_campaign.run_ok("roll d6")
    duel_campaign.run_ok("export -o Rolls.CSV")
    duel_campaign.run_ok("export --format csv -o rolls.txt")
    assert Path("Rolls.CSV").read_bytes() == Path("rolls.txt").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
@pytest.mark.parametrize(
    "line", ["export -o secrets", "recap -o secrets", "replay -o secrets", "recap --site secrets"]
)
def test_only_its_owner_reads_a_file_of_the_gms(duel_campaign, line):
    duel_campaign.run_script("session start\nattack Leslie Russell --with primary --dice 61,67")
    duel_campaign.run_ok(f"{line} --gm")
    files = list(Path("secrets").iterdir()) if "--site" in line else [Path("secrets")]
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


@pytest.mark.parametrize("view", ["log", "audit 10", "export", "recap"])
def test_gm_and_players_mean_the_same_on_every_view(duel_campaign, view):
    duel_campaign.run_script("session start\nnote butler --secret")
    assert "butler" in duel_campaign.run_ok(view, "--gm")
    assert "butler" not in duel_campaign.run_ok(view, "--players")


@pytest.mark.parametrize("line", ["help", "recap --session 1", "backup -o copy"])
def test_no_dissimilar_name_is_suggested(duel_campaign, line):
    assert not re.search("Did you mean|dash", duel_campaign.run_refused(line, status=2))


def test_a_misspelt_option_still_gets_a_suggestion(duel_campaign):
    assert "--format" in duel_campaign.run_refused("recap --fromat text", status=2)


def test_undo_says_that_it_leaves_an_import(duel_campaign):
    Path("old.txt").write_text("4\n17\n")
    duel_campaign.run_ok("import old.txt --sides 20")
    assert "The import at #7 stays" in duel_campaign.run_ok("undo")


def test_importing_several_sheets_prints_the_command_to_undo_it(duel_campaign):
    Path("cast.csv").write_text("name,action,reaction,resistance\nAnn,1,2,3\nBo,4,5,6\n")
    duel_campaign.run_ok(
        re.search("`(undo .*)`", duel_campaign.run_ok("character import cast.csv"))[1]
    )
    assert [sheet["name"] for sheet in duel_campaign.run_json("show")["characters"]] == [
        "Leslie",
        "Russell",
    ]


def test_a_closed_campaign_raises_ledger_error(duel_campaign):
    with rollbook.open() as campaign:
        events = campaign.events()
        next(events)
    for call in (campaign.state, campaign.verify, campaign.events, lambda: next(events)):
        with pytest.raises(rollbook.LedgerError, match="closed"):
            call()
    campaign.close()
