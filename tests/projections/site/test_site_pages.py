"""The site's contents page and character pages, and which characters they omit."""

import shutil
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.direct_commands import get_character_ids
from tests.support.ledger_files import read_files
from tests.support.recap_output import HIT_COMMAND, get_event_number


def parse_page(name):
    return LexborHTMLParser(Path(f"site/{name}.html").read_text("utf-8"))


def parse_character_page(name):
    return parse_page(f"character-{get_character_ids()[name]}")


def list_field_values(document, label):
    """Return the text of each `<dd>` in `document` whose `<dt>` is `label`."""
    rows = document.css("dl > div")
    return [row.css_first("dd").text() for row in rows if row.css_first("dt").text() == label]


def test_the_players_site_has_nothing_of_a_foe_whom_they_never_met(crypt_campaign):
    crypt_campaign.run_script("""
        character set Ghoul dex=5
        give Ghoul key
        note "It stirs" --on Ghoul
        check Ghoul body --secret
        rest --all --kind night
        fight start Mistake Wolfman vs Ghoul
    """)
    crypt_campaign.run_ok(
        "undo --from",
        get_event_number(crypt_campaign.run_json("log")["events"], "fight-started") - 1,
    )
    crypt_campaign.run_script("fight start Crypt Wolfman vs Cultist1\nsession end")
    crypt_campaign.run_ok("recap --site site")
    assert list_field_values(parse_page("index"), "Nameless") == ["Cultist 1"]
    site = read_files("site")
    for name in ("Ghoul", "Cultist 2"):
        assert f"character-{get_character_ids()[name]}.html" not in site
        assert f"character-{get_character_ids()[name]}.html".encode() not in b"".join(site.values())
    assert b"Cultist 2" not in site["session-1.html"].partition(b"</html>")[2]
    shutil.rmtree("site")
    crypt_campaign.run_ok("recap --site site --gm")
    assert list_field_values(parse_page("index"), "The GM's") == ["Ghoul"]
    assert list_field_values(parse_page("index"), "Nameless") == ["Two Cultists"]


@pytest.mark.parametrize(
    "line",
    [
        "fight start Crypt Wolfman vs Ghoul",
        "check Ghoul body",
        "post Grr --by Ghoul",
        "hurt Ghoul --wounds 1",
        "give Ghoul key\ngive Wolfman key --from Ghoul",
    ],
)
def test_a_foe_whom_they_met_has_a_page(crypt_campaign, line):
    crypt_campaign.run_script(line)
    crypt_campaign.run_ok("recap --site site")
    assert list_field_values(parse_page("index"), "The GM's") == ["Ghoul"]


def test_the_players_see_only_the_visible_state_of_the_gms_characters(crypt_campaign):
    crypt_campaign.run_script("give Ghoul amulet\nhurt Ghoul --wounds 1")
    ghoul_page_name = f"character-{get_character_ids()['Ghoul']}"
    crypt_campaign.run_script("character retire Ghoul\nsession end")
    crypt_campaign.run_ok("recap --site site --gm")
    assert (
        list_field_values(parse_page(ghoul_page_name), "Items")
        == list_field_values(parse_page(ghoul_page_name), "Got")
        == ["amulet"]
    )
    gm_labels = {label.text() for label in parse_page(ghoul_page_name).css("dl")[-1].css("dt")}
    crypt_campaign.run_ok("recap --site site")
    player_labels = {label.text() for label in parse_page(ghoul_page_name).css("dl")[-1].css("dt")}
    assert player_labels == {"Status", "Shock", "Wound", "Armour"} < gm_labels
    assert "amulet" not in parse_page(ghoul_page_name).html
    digest = read_files("site")["session-1.html"].partition(b"</html>")[2]
    assert b"amulet" not in digest.partition(b'"paragraphs"')[0]


def test_an_event_number_on_a_characters_page_links_to_its_replay_or_else_its_session(
    duel_campaign,
):
    attack_roll = get_event_number(
        duel_campaign.run_script(f"{HIT_COMMAND} --bonus -15\nfight end\nsession end"), "rolled"
    )
    check_roll = get_event_number(
        duel_campaign.run_script("session start\ncheck Russell action --target 99 --dice 95"),
        "rolled",
    )
    duel_campaign.run_ok("recap --site site")
    links = {
        link.text(): link.attributes.get("href")
        for link in parse_character_page("Russell").css(".cite")
    }
    assert links[f"#{attack_roll}"] == f"fight-1.html#{attack_roll}"
    assert links[f"#{check_roll}"] == "session-2.html"


def test_an_event_number_in_a_recap_links_to_the_replay_of_an_earlier_fight(duel_campaign):
    roll = get_event_number(
        duel_campaign.run_script(f"session start\n{HIT_COMMAND}\nfight end\nsession end"), "rolled"
    )
    duel_campaign.run_script(f"session start\ndispute {roll} cocked")
    duel_campaign.run_ok("recap --site site")
    assert parse_page("session-2").css(f'a[href="fight-1.html#{roll}"]')


def test_the_contents_sum_up_the_whole_of_a_fight_that_spans_sessions(crypt_campaign):
    rounds = "declare Wolfman attack Ghoul\nround --dice Wolfman=1234567 --auto\n" * 2
    crypt_campaign.run_script(f"fight start Crypt Wolfman vs Ghoul\n{rounds}session end")
    crypt_campaign.run_script(f"session start\n{rounds}fight end")
    crypt_campaign.run_ok("recap --site site")
    assert list_field_values(parse_page("index"), "Crypt")[0].startswith("After four rounds, ")


def test_the_contents_list_a_fight_that_belongs_to_no_session(duel_campaign):
    duel_campaign.run_script("fight start Scuffle Leslie vs Russell\nfight end")
    duel_campaign.run_ok("recap --site site")
    assert parse_page("index").css('a[href="fight-1.html"]')


@pytest.mark.parametrize("later_commands", ["", "session end", "session end\nsession start"])
@pytest.mark.parametrize(
    ("verdict", "expected_damage"),
    [
        ("dispute {wound} cocked\nruling {wound} overturn agreed", 5),
        ("dispute {wound} cocked\nruling {wound} overturn agreed --apply", 5),
        ("dispute {roll} cocked\nruling {roll} overturn agreed", 5),
        ("dispute {roll} misread\nruling {roll} overturn agreed --dice 80", 5 + 67),
        ("correct {roll} --dice 80 --reason typo", 5 + 67),
        ("dispute {wound} cocked\nruling {wound} uphold fair", 5 + 77),
    ],
)
def test_totals_count_damage_as_it_was_last_ruled(
    duel_campaign, later_commands, verdict, expected_damage
):
    events = duel_campaign.run_script(f"{HIT_COMMAND}\nfight end\nhurt Leslie 5\n{later_commands}")
    duel_campaign.run_script(
        verdict.format(
            wound=get_event_number(events, "damaged"), roll=get_event_number(events, "rolled")
        )
    )
    duel_campaign.run_ok("recap --site site")
    assert (
        list_field_values(parse_character_page("Leslie"), "Damage")
        == [f"Dealt nothing; took {expected_damage} damage."] * 2
    )


@pytest.mark.parametrize(
    ("verdict", "expected_values"),
    [
        ("", ["Two opponents.", "Rat 1.", "Rat 2."]),
        ("correct {roll} --dice 95 --reason typo", ["Two opponents.", "Rat 1.", "Rat 2."]),
        ("correct {roll} --dice 2 --reason typo", ["One opponent.", "Rat 2."]),
    ],
)
def test_a_characters_page_says_how_many_they_felled(duel_campaign, verdict, expected_values):
    duel_campaign.run_script("character add Rat action=1 reaction=1 resistance=1 --npc --count 2")
    session_template = (
        "session start\nhurt {rat} 150\nattack Russell {rat} --with primary --dice 90,75,20"
    )
    roll = get_event_number(
        duel_campaign.run_script(session_template.format(rat="Rat1") + "\nsession end"), "rolled"
    )
    duel_campaign.run_script(f"{session_template.format(rat='Rat2')}\n{verdict.format(roll=roll)}")
    duel_campaign.run_ok("recap --site site")
    assert list_field_values(parse_character_page("Russell"), "Felled") == expected_values
    assert list_field_values(parse_character_page("Leslie"), "Felled") == []
