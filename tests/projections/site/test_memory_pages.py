"""What a site remembers across sessions: words, mentions, groups, totals, timeline and search."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.conftest import skip_unavailable
from tests.support.direct_commands import get_character_ids
from tests.support.terminal import ROOT

AXE_SCRIPT_PATH = ROOT / "node_modules/axe-core/axe.min.js"
SCRIPT = """
    character add Vera hp=30 hit=1d20 axe=1d12 --player Kit
    character add "Father Brown" hp=20 --player Kit
    character add "Abbot Crâne" hp=40 --npc
    character add Cultist hp=5 ac=11 --npc --count 2
    thread open Find the children
    thread open Zanzibar --secret
    session start Chapel
    scene Stairs
    post "The orders came from Crâne."
    post "Brown, the cultists are here! </script><b>" --by Vera
    post "My father wore a hat. Father!" --by Vera
    post "Pizza for Father Brown?" --aside
    note "Father Brown serves Zanzibar" --secret
    fight start Crypt Vera Father vs Cultist
    attack Vera Cultist1 --damage axe --dice 15,7
    attack Vera Cultist2 --damage axe --dice 12,3
    hurt Vera 9 --by Cultist2
    fight end
    heal Vera 4
    thread close children --outcome Home
    session end
    session start Bell
    post "You are late." --by Abbot
    hurt Father 25 --by Abbot
    thread open Silence the bell
    session end
"""


@pytest.fixture
def pages(rb):
    """Build a site, and return a function that parses the page of a character or of a name."""
    rb.create_campaign("Mill --system freeform")
    rb.run_script(SCRIPT)
    rb.run_ok("recap --site site")
    file_stems = {name: f"character-{n}" for name, n in get_character_ids().items()}
    return lambda name: LexborHTMLParser(
        Path(f"site/{file_stems.get(name, name)}.html").read_text()
    )


def list_section_texts(page, title, selector):
    """Return the text of each match of `selector` between the heading `title` and the next."""
    texts, heading = [], None
    for block in page.css("main > *"):
        if node := block.css_first("h2"):
            heading = node.text()
        elif heading == title:
            texts += (node.text(separator=" ").split() for node in block.css(selector))
    return [" ".join(words) for words in texts]


def test_a_characters_page_has_their_words_mentions_and_best_moment(pages):
    warning = "Brown, the cultists are here! </script><b>"
    assert list_section_texts(pages("Vera"), "In their own words", "p")[0] == warning
    assert "Cultist" in list_section_texts(pages("Vera"), "Best moments", "dd")[0]
    assert list_section_texts(pages("Father Brown"), "Mentions", "p") == [warning]
    assert list_section_texts(pages("Abbot Crâne"), "Mentions", "p") == [
        "The orders came from Crâne."
    ]
    assert list_section_texts(pages("Cultist 1"), "Mentions", "p") == [warning]


def test_nameless_foes_share_a_page(pages):
    assert list_section_texts(pages("index"), "Characters", "dd")[1:] == [
        "Abbot Crâne",
        "Two Cultists",
    ]
    assert list_section_texts(pages("Cultist 1"), "In all", "dd")[0].startswith(
        "Dealt 9 damage; took 10 "
    )
    assert not Path(f"site/character-{get_character_ids()['Cultist 2']}.html").exists()


def test_the_party_page_sums_by_character_and_by_session(pages):
    def list_rows(title):
        return list_section_texts(pages("party"), title, "tbody tr")

    assert list_rows("Damage dealt") == ["Vera 10"]
    assert list_rows("Damage taken") == ["Father Brown 25", "Vera 9"]
    assert list_rows("Healing received: HP") == ["Vera 4"]
    assert (list_rows("Falls"), list_rows("Foes felled")) == (["Father Brown 1"], ["Vera 1"])
    # Both attacks hit, and each had a chance of 10 in 20.
    assert list_rows("By session") == ["Session 1 10 9 4 HP – 1 +1.0", "Session 2 – 25 – 1 – –"]


def test_the_timeline_and_the_contents_follow_the_threads(pages):
    assert list_section_texts(pages("timeline"), "Session 1: Chapel", "dt") == [
        *("First seen", "Thread opened", "Scene", "Fight 1", "Thread closed")
    ]
    assert list_section_texts(pages("index"), "Open threads", "p") == ["Silence the bell"]


def test_the_dice_are_also_reported_by_player(pages):
    assert [node.text() for node in pages("dice-by-player").css(".person .name")] == ["Kit"]


@pytest.mark.browser
def test_the_search_works_from_a_file_and_the_pages_pass_axe(pages, browser):
    if not AXE_SCRIPT_PATH.exists():
        skip_unavailable("axe-core is not installed: it needs npm")
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))
    vera_page = f"character-{get_character_ids()['Vera']}"
    for name in ("timeline", "party", "dice-by-player", vera_page, "search"):
        page.goto(Path(f"site/{name}.html").resolve().as_uri())
        if name == "search":
            page.fill("#query", "zanzibar")
            assert page.inner_text("#status") == "No results."
            page.fill("#query", "<b> CULTISTS")
            assert page.locator("#results mark").all_inner_texts() == ["cultists", "<b>"]
            page.fill("#query", "crane orders")
            assert page.locator("#results a").get_attribute("href") == "session-1.html"
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.evaluate(AXE_SCRIPT_PATH.read_text())
        for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
            page.emulate_media(color_scheme=scheme)
            violations = page.evaluate("async (o) => (await axe.run(o)).violations", options)
            problems += ((name, scheme, violation["id"]) for violation in violations)
    page.close()
    assert problems == []
