"""The fairness page in Chromium, as a file and from the room."""

from pathlib import Path

import pytest

from rollbook.projections.fairness.page import render_fairness_page
from rollbook.projections.fairness.report import build_report
from tests.support.served_room import RoomServer

MARKUP = "<i>" + "W" * 30
LIST_OVERFLOWING_JS = """() => [...document.querySelectorAll("main *")].filter((each) => {
  const box = each.getBoundingClientRect();
  return box.width && (box.left < 0 || box.right > innerWidth);
}).map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture
def biased_campaign(rb):
    rb.create_campaign("Dice --system freeform")
    rb.run_ok("character add", MARKUP)
    for notation, face in (("40d100", 1), ("9d1000000", 1_000_000), ("20d20", 20)):
        faces = ",".join([str(face)] * int(notation.partition("d")[0]))
        rb.run_ok("roll", notation, "--by", MARKUP, "--dice", faces)
    rb.run_setup_script("roll 100d6\nroll 9d1\nroll 60dF")
    return rb


@pytest.mark.browser
def test_the_page_fits_a_small_phone_and_escapes_markup_in_a_name(biased_campaign, browser):
    biased_campaign.run_ok("fairness -o dice.html")
    page = browser.new_page(viewport={"width": 320, "height": 640})
    page.goto(Path("dice.html").resolve().as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    assert page.locator(".person .name").all_text_contents() == [MARKUP]
    assert page.locator(".accused svg.bars").count() >= 3
    assert page.evaluate(LIST_OVERFLOWING_JS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.browser
def test_the_room_serves_the_same_page_and_its_policy_allows_the_styles(biased_campaign, browser):
    biased_campaign.run_ok("fairness -o dice.html")
    with RoomServer() as room:
        response = room.create_client("GM").request_with_retry("GET", "/fairness")
    assert response.text == Path("dice.html").read_text("utf-8")
    page, console_messages = browser.new_page(), []
    page.on("console", lambda message: console_messages.append(message.text))
    policy = {"Content-Security-Policy": response.headers["Content-Security-Policy"]}
    page.route(
        "**/*",
        lambda route: route.fulfill(body=response.text, content_type="text/html", headers=policy),
    )
    page.goto("http://room.test/fairness")
    assert page.locator(".answer").evaluate("e => getComputedStyle(e).borderLeftWidth") == "5px"
    assert console_messages == []


def test_only_a_sites_page_has_a_generator_tag_and_navigation():
    standalone_page = render_fairness_page("Keep", build_report([]))
    site_page = render_fairness_page("Keep", build_report([]), generator_tag="Our site")
    for part in ('<meta name="generator" content="Our site">', 'href="index.html"'):
        assert (part in standalone_page, part in site_page) == (False, True)
