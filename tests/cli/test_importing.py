import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser_users import open_room_with_users
from tests.support.terminal import ROOT, filter_by_type


@pytest.fixture
def campaign(rb):
    shutil.copytree(ROOT / "examples", "examples")
    rb.create_campaign("Old --system d100")
    return rb


def count_events(rb):
    return rb.run_json("verify")["events"]


def test_imported_rolls_are_marked_create_their_characters_and_change_nothing_else(campaign):
    campaign.run_ok("character add mirela action=1 reaction=2 resistance=3")
    before = campaign.run_json("show mirela")
    result = campaign.run_json("import examples/rolls.csv")
    rolls = filter_by_type(result["events"], "rolled")
    assert [roll["dice"][0]["faces"] for roll in rolls[:4]] == [[14], [20], [9], [3, 5]]
    assert {(roll["source"], roll["who"]) for roll in rolls} == {
        ("imported", "mirela"),
        ("imported", "Osric"),
    }
    assert (result["imported"], result["characters"]) == (8, ["Osric"])
    assert [(skipped["line"], skipped["excerpt"]) for skipped in result["skipped"]] == [
        (6, "Unknown")
    ]
    assert campaign.run_json("show mirela") == before
    assert campaign.run_json("verify")["ok"]


def test_a_file_imported_again_adds_only_what_is_new(campaign):
    campaign.run_ok("import examples/rolls.csv")
    event_count = count_events(campaign)
    text = Path("examples/rolls.csv").read_text()
    Path("renamed.txt").write_text(text.replace(",", ";"), encoding="utf-16", newline="\r\n")
    repeat_result = campaign.run_json("import renamed.txt")
    assert (
        repeat_result["imported"],
        repeat_result["repeats"],
        repeat_result["events"],
        count_events(campaign),
    ) == (0, 8, [], event_count)
    extended_result = campaign.run_json("import -", stdin=text + text.splitlines()[-1])
    assert (extended_result["imported"], extended_result["repeats"]) == (1, 8)


def test_a_dry_run_gives_the_same_report_and_stores_nothing(campaign):
    event_count = count_events(campaign)
    dry_run_lines = campaign.run_ok("import examples/foundry-messages.db --dry-run").splitlines()
    assert "Would add: Marisol and Teague" in campaign.run_ok(
        "character import examples/d100-bios.txt --dry-run"
    )
    assert count_events(campaign) == event_count
    assert (
        dry_run_lines[1:-2]
        == campaign.run_ok("import examples/foundry-messages.db").splitlines()[1:-2]
    )


def test_an_import_that_is_refused_part_way_stores_nothing(campaign):
    event_count = count_events(campaign)
    oversized_csv = "Name,Face\n" + "".join(f"Extra {n},1\n" for n in range(2001))
    assert "2,000 characters" in campaign.run_refused("import - --sides 6", stdin=oversized_csv)
    sheets = "Name,Action,Reaction,Resistance\nAnn,1,2,3\nBob,21,2,3\n"
    assert "line 3" in campaign.run_refused("character import -", stdin=sheets)
    assert count_events(campaign) == event_count


def test_a_file_with_no_valid_roll_is_refused_with_the_reasons(campaign):
    refusal = campaign.run_refused("import - --sides 6", stdin="Date,Roll\nSession 1,3\n")
    assert "line 2" in refusal
    assert "--column date=" in refusal
    assert campaign.run_json("import - --sides 6 --column date=", stdin="Date,Roll\nSession 1,3\n")[
        "events"
    ]


def test_undo_skips_an_import(campaign):
    campaign.run_ok("note before")
    campaign.run_ok("import examples/rolls.csv")
    campaign.run_ok("undo")
    assert [character["name"] for character in campaign.run_json("show")["characters"]] == [
        "Mirela",
        "Osric",
    ]


def test_a_whispered_roll_stays_out_of_the_players_export_after_any_session(campaign):
    campaign.run_ok("session start")
    campaign.run_ok("import examples/foundry-messages.db")
    campaign.run_ok("session end")
    assert "Lurker" in campaign.run_ok("export --gm")
    assert "Lurker" not in campaign.run_ok("export") + campaign.run_ok("show")


def test_sheets_update_the_characters_that_an_import_created_only_once(campaign):
    campaign.run_ok("import examples/rolls.csv")
    assert campaign.run_json("character import examples/d100-sheets.csv")["changed"] == [
        "Mirela",
        "Osric",
    ]
    repeat_result = campaign.run_json("character import examples/d100-sheets.csv")
    assert (repeat_result["unchanged"], repeat_result["events"]) == (["Mirela", "Osric"], [])


def test_the_toml_output_of_show_can_be_imported_into_another_campaign(campaign):
    for name in ("d100-bios.txt", "d100-sheets.toml"):
        campaign.run_ok(f"character import examples/{name}")
    toml = campaign.run_ok("show --format toml")
    assert "[Marisol]\nprimary = 17\nsecondary = 9\naction = 12\nreaction = 15\n" in toml
    campaign.run_ok("init New --system d100 --ledger new.rollbook")
    campaign.run_ok("character import - --ledger new.rollbook", stdin=toml)
    assert campaign.run_ok("show --format toml --ledger new.rollbook") == toml


def test_a_count_makes_a_group(campaign):
    text = "[Guard]\nnpc = true\ncount = 2\n"
    assert campaign.run_json("character import -", stdin=text)["added"] == ["Guard 1", "Guard 2"]
    assert campaign.run_json("character import -", stdin=text)["added"] == []


@pytest.mark.parametrize("system", ["freeform", "d100", "bgrade"])
def test_an_unknown_column_is_refused_with_a_hint_to_use_ignore(rb, system):
    rb.run_ok("init Old --system", system)
    assert "--ignore KEY" in rb.run_refused("character import -", stdin="Name,Hair\nAnn,2 plaits\n")


def test_a_name_that_contains_key_does_not_trigger_the_ignore_hint(campaign):
    refusal = campaign.run_refused("character import -", stdin="Name,NPC,Player\nMickey,yes,Ann\n")
    assert "Mickey cannot be both" in refusal
    assert "--ignore" not in refusal


@pytest.mark.parametrize(
    ("file", "missed_faces"),
    [
        ("messages.db", [[3], [4, 2], [5], [7], [8], [11]]),
        ("roll20.html", [[1, 3], [11]]),
        ("rolls.csv", [[3, 4], [77]]),
    ],
)
def test_a_file_that_the_first_release_imported_gains_only_the_dice_that_it_missed(
    rb, file, missed_faces
):
    shutil.copytree(ROOT / "tests/frozen/imported-1", ".", dirs_exist_ok=True)
    added = filter_by_type(rb.run_json("import", file)["events"], "rolled")
    assert (
        sorted([face for dice in roll["dice"] for face in dice["faces"]] for roll in added)
        == missed_faces
    )
    assert rb.run_json("import", file)["imported"] == 0
    assert rb.run_json("verify")["ok"]


def test_a_foundry_world_directory_gives_a_fairness_page_and_a_recap_without_options(campaign):
    assert campaign.run_json("import examples/foundry-world")["characters"] == ["Mirela", "Osric"]
    assert (
        "Mirela rolls 1d20 + 5 for Attack: 21   [16] + 5   (rolled by Ana; 2025-03-2"
        in campaign.run_ok("log")
    )
    campaign.run_ok("fairness -o dice.html")
    assert "Osric" in Path("dice.html").read_text("utf-8")
    assert "Mirela and Osric make four rolls in 35 minutes" in campaign.run_ok("recap")


def test_a_recap_omits_the_pace_of_rolls_that_have_only_a_session_timestamp(campaign):
    rolls = '<font color="#660066">Ada: </font> [d20 = 4]<br />\n' * 6
    log = "".join(f"<b>Session started at 2025-01-02 / {hour}:30</b>\n{rolls}" for hour in (19, 21))
    campaign.run_ok("import - --visibility public", stdin=log)
    recap = campaign.run_ok("recap")
    assert "Ada makes 12 rolls." in recap
    assert "fastest" not in recap


def test_a_session_recap_of_only_imported_rolls_suggests_the_sitting_option(campaign):
    campaign.run_ok("import examples/rolls.csv")
    assert "`recap --sitting N`" in campaign.run_refused("recap 2")


def test_the_rarest_roll_says_so_if_others_are_as_rare(campaign):
    campaign.run_ok("import -", stdin="Name,d20\nAnn,20\nBob,20\nBob,1\n")
    recap = campaign.run_ok("recap")
    assert "high with a chance of 5%. It is the first of 2 rolls as rare." in recap
    assert recap.count("as rare") == 1


def test_a_sheet_with_many_missing_faces_warns_that_the_rest_may_look_biased(campaign):
    assert "will look biased" in campaign.run_ok(
        "import -", stdin="Name,d20\nAnn,20\nAnn,Unknown\n"
    )


@pytest.mark.browser
def test_in_the_room_imported_rolls_are_found_individually_and_their_sitting_has_a_recap(
    campaign, browser
):
    campaign.run_ok("import examples/foundry-world")
    with open_room_with_users(browser, "GM") as (_, gm):
        gm.click_buttons("header", "Find")
        gm.page.get_by_label("Words to find").fill("saving")
        expect(gm.page.locator("dialog .feed > li")).to_have_count(2)
        gm.click_buttons("dialog[open]", "Close")
        for label, expected_text in (("Sitting 1", "make four rolls"), ("cursed", "By player")):
            gm.click_buttons("header", "Past")
            with gm.page.expect_popup() as popup_info:
                gm.click_buttons("dialog[open]", label)
            expect(popup_info.value.locator("body")).to_contain_text(expected_text)
            gm.click_buttons("dialog[open]", "Close")
