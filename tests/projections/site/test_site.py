"""The static site that `recap --site` writes, and HTML recaps in a browser."""

from pathlib import Path
from unittest.mock import patch

import pytest
from selectolax.lexbor import LexborHTMLParser

from rollbook.projections.site import contents
from tests.support.terminal import ROOT, filter_by_type

SPECIAL_CHARACTERS_TEXT = "</script><b>x</b> **|[url]@everyone 🎲 שרה"


@pytest.fixture(params=["d100", "bgrade"])
def example_campaign(rb, request):
    rb.create_campaign(f"Example --system {request.param}")
    events = rb.run_json("run", ROOT / "examples" / f"{request.param}.txt")["events"]
    rb.run_ok(
        "character rename",
        filter_by_type(events, "character-added")[0]["sheet"]["name"],
        SPECIAL_CHARACTERS_TEXT,
    )
    rb.run_ok("import", ROOT / "examples" / "rolls.csv")
    rb.run_ok("session start", SPECIAL_CHARACTERS_TEXT)
    rb.run_ok("note", SPECIAL_CHARACTERS_TEXT)
    rb.run_setup_script("note --secret Butler\nroll 1d977977 --secret\nsession end")
    return rb


def read_files(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_every_page_is_reached_from_the_contents_and_no_link_is_broken(example_campaign):
    result = example_campaign.run_json("recap --site out/site")
    pages, visited, unvisited = read_files("out/site"), set(), {"index.html"}
    while unvisited:
        visited.add(name := unvisited.pop())
        page = LexborHTMLParser(pages[name].decode())
        assert not page.css("[style], [onclick], [src], main b:not(.replay b)")
        unvisited |= {link.attributes["href"].split("#")[0] for link in page.css("a[href]")} - {""}
        unvisited -= visited
    assert visited == set(pages) >= {"session-2.html", "fight-1.html", "sitting-1.html"}
    assert result["pages"] == len(pages)


def test_a_characters_page_adds_up_their_sessions(duel_campaign):
    duel_campaign.run_script(
        "session start\nhurt Leslie 30\nsession end\nsession start\nhurt Leslie 12"
    )
    duel_campaign.run_ok("recap --site site")
    page = LexborHTMLParser(
        read_files("site")[f"character-{duel_campaign.run_json('show Leslie')['id']}.html"]
    )
    damage_summaries = [node.text() for node in page.css("dd") if "took" in node.text()]
    assert damage_summaries == [f"Dealt nothing; took {amount} damage." for amount in (42, 30, 12)]


def test_the_players_site_replaces_the_gms_and_contains_no_secret(example_campaign):
    def find_leaked_secrets():
        return {
            word
            for word in (b"Butler", b"d977977")
            if word in b"".join(read_files("site").values())
        }

    example_campaign.run_ok("recap --site site --gm")
    assert len(find_leaked_secrets()) == 2
    example_campaign.run_ok("recap --site site")
    assert not find_leaked_secrets()


def test_writing_again_drops_stale_pages_and_keeps_other_files(duel_campaign):
    duel_campaign.run_ok("fight start Mistake Leslie vs Russell")
    duel_campaign.run_ok("recap --site site")
    Path("site/CNAME").write_text("mine")
    duel_campaign.run_ok("undo")
    duel_campaign.run_ok("recap --site site")
    duel_campaign.run_ok("recap --site fresh")
    assert read_files("site") == read_files("fresh") | {"CNAME": b"mine"}
    assert "fight-1.html" not in read_files("site")


@pytest.mark.parametrize("output_directory", [".", "campaign.rollbook", "mine", "theirs", "clash"])
def test_a_site_overwrites_nothing_but_itself(duel_campaign, output_directory):
    Path("mine").mkdir()
    Path("mine/index.html").write_text("mine")
    duel_campaign.run_ok("init Other --system freeform --ledger other.rollbook")
    duel_campaign.run_ok("recap --site theirs --ledger other.rollbook")
    duel_campaign.run_ok("recap --site clash")
    Path("clash/session-1.html").write_text("mine")
    duel_campaign.run_ok("session start")
    before = read_files(".")
    assert "nothing was written" in duel_campaign.run_refused("recap --site", output_directory)
    assert read_files(".") == before


@pytest.mark.parametrize("output_directory", ["old", "new/site"])
def test_a_failure_during_rendering_leaves_no_files(duel_campaign, output_directory):
    duel_campaign.run_ok("recap --site old")
    duel_campaign.run_ok("session start")
    before = read_files("."), sorted(Path().rglob("*"))
    with patch.object(
        contents, "build_contents_page", side_effect=OSError(28, "No space left on device")
    ):
        assert "No space left" in duel_campaign.run_refused("recap --site", output_directory)
    assert (read_files("."), sorted(Path().rglob("*"))) == before


@pytest.mark.parametrize("failing_call_number", [2, 6])
def test_a_failure_while_moving_pages_into_the_site_is_rolled_back(
    duel_campaign, failing_call_number
):
    duel_campaign.run_ok("recap --site site")
    duel_campaign.run_ok("session start")
    before, rename, calls = read_files("site"), Path.rename, []

    def rename_or_fail(source, target):
        calls.append(source)
        if len(calls) == failing_call_number:
            raise OSError(5, "Input/output error")
        return rename(source, target)

    with patch.object(Path, "rename", rename_or_fail):
        duel_campaign.run_refused("recap --site site")
    assert read_files("site") == before


def test_site_cannot_be_combined_with_a_session_number(duel_campaign):
    assert "--site writes everything" in duel_campaign.run_refused("recap 1 --site site", status=2)


@pytest.mark.browser
def test_a_page_works_offline_on_a_phone_and_prints_its_chart(example_campaign, browser, tmp_path):
    example_campaign.run_ok("recap 1-2 -o recap.html")
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))
    page.goto((tmp_path / "recap.html").as_uri())
    assert page.locator("blockquote").last.inner_text() == SPECIAL_CHARACTERS_TEXT
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not page.locator(".replay").is_visible()
    page.locator("a.cite").first.click()
    page.locator(".replay").wait_for(state="visible")
    page.emulate_media(media="print")
    assert page.locator(".course").is_visible()
    assert not page.locator(".replay").is_visible()
    assert problems == []
    page.close()
