"""The replay page in Chromium, always under a strict content security policy."""

import re
from base64 import b64encode
from hashlib import sha256

import pytest

from rollbook.application.queries.replay import build_fight_timeline
from rollbook.ledger.location import Location, open_record
from rollbook.projections.d100 import VIEW
from rollbook.projections.replay.page import render_replay_assets, render_replay_viewer
from tests.support.terminal import ROOT, filter_by_type

pytestmark = pytest.mark.browser

READ_DISPLAY_JS = """() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const texts = (root, selector) => all(root, selector).map((each) => each.textContent);
  const cards = all(document, ".r-card").map((card) => ({
    name: texts(card, ".r-name")[0],
    status: texts(card, ".r-status")[0],
    meters: texts(card, ".r-meter > :not(.r-gauge)"),
    tags: texts(card, ".r-tags li:not(.gone)"),
    gone: texts(card, ".gone"),
    pips: all(card, ".r-gauge").map((gauge) => all(gauge, ".on").length),
    bar: card.querySelector(".r-gauge b")?.style.width,
  }));
  const order = all(document, ".r-order li").map((slot) => [
    ...texts(slot, ":not(.unseen)"),
    slot.matches(".done"),
  ]);
  return [Number(document.querySelector(".replay").dataset.n), cards, order];
}"""
READ_STEPS_JS = f"""(length) => Array.from({{ length }}, () => {{
  const display = ({READ_DISPLAY_JS})();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key: "ArrowRight", bubbles: true }}));
  return display;
}})"""
WOUND_LEVELS = ("unharmed", "superficial", "serious", "critical", "out-of-action")


@pytest.fixture
def open_page(browser, tmp_path):
    """Yield a function that opens HTML from a file.

    The page must log nothing and request nothing else.
    """
    context, errors = browser.new_context(offline=True, reduced_motion="reduce"), []
    context.set_default_timeout(60_000)

    def open_html(html, fragment="", width=1280):
        inline_sources = re.findall(
            r'<(?:style|script type="module")>(.*?)</(?:style|script)>', html, re.S
        )
        hashes = " ".join(
            f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
            for source in inline_sources
        )
        policy = f"default-src 'none'; img-src data:; script-src {hashes}; style-src {hashes}"
        meta = f'<head><meta http-equiv="Content-Security-Policy" content="{policy}">'
        path = tmp_path / "replay.html"
        path.write_bytes(html.replace("<head>", meta, 1).encode())
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on(
            "request",
            lambda request: request.url.startswith(path.as_uri()) or errors.append(request.url),
        )
        page.goto(path.as_uri() + fragment)
        return page

    yield open_html
    context.close()
    assert errors == []


@pytest.fixture
def d100_fight(duel_campaign):
    """Play a d100 fight over two sessions, in which a character joins and leaves, with an undo."""
    duel_campaign.run_script(
        "character add Kim action=10 reaction=10 resistance=10\n"
        "fight start Brawl Leslie vs Russell\nattack Leslie Russell --with primary --dice 61,67"
    )
    join_n = duel_campaign.run_script(
        "fight join Kim --with Russell\nattack Kim Leslie --dice 99,1,1"
    )[0]["n"]
    duel_campaign.run_script(
        f"""
        dispute {join_n} "Kim is not here"
        undo --from {join_n}
        attack Russell Leslie --with primary --dice 90,75,20
        session end
        fight join Kim --with Leslie
        condition add Kim blinded
        attack Kim Russell
        hurt Leslie 128
        fight leave Kim --flee
        character rename Russell Rusty
        fight end
        """
    )
    return duel_campaign


@pytest.fixture
def bgrade_fight(rb):
    """Play the B-Grade example, with a hit that is undone in its second round."""
    rb.run_ok("init Mill --system bgrade")
    script = (ROOT / "examples/bgrade.txt").read_text("utf-8")
    rb.run_script(
        script.replace("declare --again", "hurt Morgana --wounds 2\nundo\ndeclare --again")
    )
    return rb


def render_replay_html(rb):
    return rb.run_ok("replay --format html")


def get_current_n(page):
    return int(page.locator(".replay").first.get_attribute("data-n"))


def list_event_numbers(rb, event_type):
    """Return the numbers of the unstruck events of `event_type` in fight 1."""
    return [
        event["n"]
        for event in filter_by_type(rb.run_json("log --fight 1")["events"], event_type)
        if not event["struck"]
    ]


def read_steps(page, step_count):
    """Return the cards and turn order at each of the first `step_count` steps, by event number."""
    page.keyboard.press("Home")
    return {n: display for n, *display in page.evaluate(READ_STEPS_JS, step_count)}


def assert_card_matches_sheet(card, sheet, rows):
    row = " ".join([card["name"], card["status"], *card["meters"], ", ".join(card["tags"])])
    assert row.split() in [line.split() for line in rows]
    if "health" in sheet:
        assert abs(float(card["bar"][:-1]) - max(0, sheet["health"]) / 2) <= 0.5
    else:
        armour = [sum(sheet["armour"].values())] if sheet["armour"] else []
        assert card["pips"] == [sheet["shock"], WOUND_LEVELS.index(sheet["wound"]), *armour]


@pytest.mark.parametrize("fixture_name", ["d100_fight", "bgrade_fight"])
def test_the_cards_match_the_show_command_at_every_step(request, open_page, fixture_name):
    rb = request.getfixturevalue(fixture_name)
    unstruck_numbers, all_numbers = (
        [frame["event"]["n"] for frame in rb.run_json(line)["frames"]]
        for line in ("replay", "replay --struck")
    )
    page = open_page(render_replay_html(rb))
    without_struck = read_steps(page, len(unstruck_numbers))
    page.check(".r-struck")
    with_struck = read_steps(page, len(all_numbers))
    assert (list(without_struck), list(with_struck)) == (unstruck_numbers, all_numbers)
    assert without_struck == {n: with_struck[n] for n in unstruck_numbers} != with_struck
    for n, (cards, order) in with_struck.items():
        board, rows = rb.run_json("show --at", n), rb.run_ok("show --at", n).splitlines()
        sheets = {sheet["name"]: sheet for sheet in board["characters"]}
        for card in cards:
            assert_card_matches_sheet(card, sheets[card["name"]], rows)
        if fight := board["fight"]:
            fighter_names = [card["name"] for card in cards if not card["gone"]]
            assert fighter_names == [name for side in fight["sides"] for name in side]
            assert order == [[slot["who"], slot["text"], slot["done"]] for slot in fight["order"]]


def test_buttons_keys_and_the_scrubber_move_through_the_fight(open_page, d100_fight):
    page = open_page(render_replay_html(d100_fight))
    attacks = list_event_numbers(d100_fight, "attacked")
    (start,) = list_event_numbers(d100_fight, "fight-started")
    (end,) = list_event_numbers(d100_fight, "fight-ended")
    for label, n in [
        ("Step back", start),
        ("Next round", attacks[0]),
        ("Next round", attacks[1]),
        ("Step forward", attacks[1] + 1),
        ("Previous round", attacks[1]),
    ]:
        page.get_by_role("button", name=label).click()
        assert get_current_n(page) == n, label
    for key, n in [("End", end), ("Shift+ArrowLeft", attacks[2]), ("Home", start)]:
        page.keyboard.press(key)
        assert get_current_n(page) == n, key
    page.get_by_label("Go to").select_option(label="Exchange 2")
    assert get_current_n(page) == attacks[1]
    page.get_by_role("slider").fill("1")
    assert get_current_n(page) == attacks[0]
    page.locator(".r-plot svg").click(position={"x": 2, "y": 60})
    assert get_current_n(page) == start


def test_play_runs_at_the_chosen_speed_until_paused_or_ended(open_page, d100_fight):
    page = open_page(render_replay_html(d100_fight))
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.keyboard.press("Space")
    page.clock.run_for(4000)
    page.get_by_role("button", name="Pause").click()
    paused_n = get_current_n(page)
    assert (
        list_event_numbers(d100_fight, "attacked")[0]
        < paused_n
        <= list_event_numbers(d100_fight, "attacked")[1]
    )
    page.clock.run_for(4000)
    assert get_current_n(page) == paused_n
    page.get_by_label("Speed").select_option("8")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(8000)
    assert [get_current_n(page)] == list_event_numbers(d100_fight, "fight-ended")
    assert page.get_by_role("button", name="Play").is_visible()


def test_a_link_opens_any_event_and_the_url_follows_the_replay(open_page, d100_fight):
    attack_n = list_event_numbers(d100_fight, "attacked")[1]
    page = open_page(
        render_replay_html(d100_fight), f"#{attack_n - 1}"
    )  # The attack's command event.
    assert get_current_n(page) == attack_n
    assert page.locator(".r-lines .struck:visible").count() == 0
    page.keyboard.press("ArrowRight")
    page.wait_for_url(f"**#{attack_n + 1}")
    struck_n = filter_by_type(d100_fight.run_json("log")["events"], "damaged")[0]["n"]
    page.evaluate("n => { location.hash = n }", struck_n)
    assert "Leslie takes" in page.locator(".r-caption s").text_content()
    line = page.locator("[aria-current] span")
    assert line.evaluate("e => getComputedStyle(e).textDecorationLine") == "line-through"


def test_dropped_and_rerolled_dice_are_marked_and_fate_dice_show_signs(open_page, duel_campaign):
    events = duel_campaign.run_script(
        "fight start Duel Leslie vs Russell\nroll 3d6ro1kh2+2dF --by Leslie --dice 1,2,6,5,+,-"
    )
    page = open_page(
        render_replay_html(duel_campaign), f"#{filter_by_type(events, 'rolled')[0]['n']}"
    )
    assert page.locator(".r-tray .r-die").all_text_contents() == ["1", "2", "6", "5", "+", "-"]
    assert page.locator(".r-tray .rerolled").all_text_contents() == ["1"]
    assert page.locator(".r-tray .dropped").all_text_contents() == ["2"]


def test_a_pool_shows_its_sets_and_a_click_opens_its_audit(open_page, bgrade_fight):
    n = list_event_numbers(bgrade_fight, "rolled")[0]
    page = open_page(render_replay_html(bgrade_fight), f"#{n}")
    assert page.locator(".r-tray .set").all_text_contents() == ["555"]
    page.click(".r-tray button")
    audit = page.get_by_role("dialog")
    initial_text = audit.inner_text()
    assert "It led to" in initial_text
    assert not re.search("[0-9a-f]{64}|GM gives|When:", initial_text)
    audit.get_by_text("How to check it").click()
    paragraphs = audit.locator("p").all_inner_texts()
    assert sorted(" ".join(paragraphs).split()) == sorted(bgrade_fight.run_ok("audit", n).split())
    page.keyboard.press("Escape")
    assert audit.is_hidden()
    page.wait_for_function("() => history.state === null")
    page.click(".r-tray button")
    page.go_back()
    audit.wait_for(state="hidden")
    assert page.url.endswith(f"replay.html#{n}")


@pytest.mark.parametrize(
    "name", ["</script><b id=x>", "'><img src=x> {{7*7}}", "🐺 مرحبا", "W" * 80]
)
def test_a_name_is_escaped_and_fits_a_phone(open_page, duel_campaign, name):
    duel_campaign.run_ok("character rename Leslie", name)
    duel_campaign.run_ok("fight start", name, name, "vs", "Russell")
    duel_campaign.run_ok("condition add", name, name)
    duel_campaign.run_ok("note", f"<!--<script>\n{name}")
    duel_campaign.run_ok("attack", name, "Russell", "--dice", "99,1,1")
    page = open_page(render_replay_html(duel_campaign), width=360)
    page.keyboard.press("End")
    assert page.locator(".r-name").first.text_content() == page.text_content("h1") == name
    page.click(".r-card button")
    assert name in page.get_by_role("dialog").inner_text()
    assert page.locator("#x, img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_several_replays_on_one_page_handle_only_their_own_links(open_page, d100_fight):
    damage_n = d100_fight.run_script("fight start Again Kim vs Rusty\nhurt Kim 21")[-1]["n"]
    with open_record(Location("campaign.rollbook", "")) as record:
        viewers = [
            render_replay_viewer(VIEW, build_fight_timeline(record, fight_number, gm=False))
            for fight_number in (1, 2)
        ]
    body = "".join(f"<details>{viewer}</details>" for viewer in viewers)
    page = open_page(
        f"<!doctype html><head><meta charset=utf-8>{render_replay_assets()}</head>{body}",
        f"#{damage_n}",
    )
    assert [get_current_n(page)] == list_event_numbers(d100_fight, "fight-started")
    assert "Kim takes 21" in page.locator(".r-caption:visible").text_content()


def test_the_caption_separates_a_rolls_breakdown_but_does_not_split_a_note(
    open_page, duel_campaign
):
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")
    duel_campaign.run_ok("roll 2d6 --by Leslie --dice 3,4")
    duel_campaign.run_ok("note", "wide   gap")
    page = open_page(render_replay_html(duel_campaign))
    caption = page.locator(".r-told, .r-working")
    page.keyboard.press("End")
    assert caption.all_text_contents() == ["Note: wide   gap", ""]
    page.keyboard.press("ArrowLeft")
    assert caption.all_text_contents() == ["Leslie rolls 2d6: 7", "[3 4] · typed"]


@pytest.fixture
def large_fight(rb):
    """Play a B-Grade fight of ten that the foes begin. Hero 5 deals Orc 1 two wounds in one hit."""
    rb.run_ok("init Melee --system bgrade")
    rb.run_script(
        """
        character add Hero body=4 dex=3 sword=2 weapon=sword hammer=sword flaw=Proud --count 5
        character add Orc body=3 fight=2 weapon=axe --npc --count 5
        fight start Ford Orc vs Hero
        post "Hold the ford!" --by Hero1
        declare Hero5 attack Orc1
        declare Orc5 attack Hero4
        round --dice Hero5=9999 --dice Orc5=77123
        resolve
        choose extra-wound
        """
    )
    return rb


IS_IN_VIEWPORT_JS = """(element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const points = [[left + 8, top + 2], [right - 8, bottom - 2]];
  return points.every(([x, y]) => element.contains(document.elementFromPoint(x, y)));
}"""


def test_on_a_phone_a_recaps_link_shows_the_whole_hit_and_both_parties(open_page, large_fight):
    wounds = list_event_numbers(large_fight, "wounded")
    (shock,) = list_event_numbers(large_fight, "shocked")
    html = large_fight.run_ok("recap --format html")
    link = f'<a id="link" href="#{wounds[0]}">the blow</a></main>'
    page = open_page(html.replace("</main>", link), width=320)
    parties = page.locator(".r-party")
    page.click("#link")
    page.wait_for_selector(f".replay[data-n='{wounds[1]}']")
    assert page.text_content(".r-told") == "Orc 1 takes 2 wounds in all"
    assert parties.locator("bdi").all_text_contents() == ["Hero 5", "Orc 1"]
    assert page.locator(".r-party.side-1 bdi").text_content() == "Hero 5"
    assert page.locator(".r-tray .set, .r-tray .free").all_text_contents() == ["9999", "9"]
    assert page.text_content(".r-said").endswith("Hold the ford!")
    assert all(party.evaluate(IS_IN_VIEWPORT_JS) for party in parties.all())
    page.click("#link")  # The URL already has this fragment.
    assert all(party.evaluate(IS_IN_VIEWPORT_JS) for party in parties.all())
    while get_current_n(page) < shock:
        page.keyboard.press("ArrowRight")
    page.wait_for_url(f"**#{shock}")
    page.evaluate("() => scrollBy(0, 400)")
    assert parties.locator("bdi").all_text_contents() == ["Orc 5", "Hero 4"]
    assert all(party.evaluate(IS_IN_VIEWPORT_JS) for party in parties.all())
    has_no_overflow_js = "(all) => all.every((each) => each.scrollWidth <= each.clientWidth)"
    assert page.locator("html, .r-now, .r-meters, .r-controls").evaluate_all(has_no_overflow_js)


def test_on_a_laptop_the_chart_is_visible_a_link_is_copied_and_space_plays(open_page, large_fight):
    page = open_page(render_replay_html(large_fight))
    for selector in (".r-now", ".r-chart", ".r-controls"):
        assert page.locator(selector).evaluate(IS_IN_VIEWPORT_JS), selector
    page.get_by_role("button", name="Step forward").click()
    page.evaluate("() => { navigator.clipboard.writeText = async (t) => { window.copied = t } }")
    page.get_by_role("button", name="Copy link").click()
    (post,) = list_event_numbers(large_fight, "posted")
    assert page.evaluate("() => window.copied").endswith(f"replay.html#{post}")
    page.keyboard.press("Space")
    page.get_by_role("button", name="Pause").click()
    page.evaluate("() => { navigator.clipboard.writeText = undefined }")
    page.get_by_role("button", name="Copy link").click()
    assert page.input_value(".r-link:focus").endswith(f"replay.html#{get_current_n(page)}")


def test_the_turning_point_has_a_button_and_an_overturned_roll_a_mark(open_page, duel_campaign):
    duel_campaign.run_script(
        "fight start Duel Leslie vs Russell\nhurt Leslie 100\nhurt Russell 210"
    )
    (roll,) = filter_by_type(duel_campaign.run_script("roll d6 --by Leslie"), "rolled")
    duel_campaign.run_script(f"dispute {roll['n']} Cocked\nruling {roll['n']} overturn Cocked")
    page = open_page(render_replay_html(duel_campaign), f"#{roll['n']}")
    assert page.locator(".r-caption mark").all_text_contents() == ["Overturned"]
    page.get_by_role("button", name="Turning point").click()
    assert get_current_n(page) == list_event_numbers(duel_campaign, "damaged")[1]


def test_the_log_can_be_read_without_javascript(browser, d100_fight):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(render_replay_html(d100_fight))
    assert "Leslie takes 77 damage" in page.inner_text("body")
    assert page.get_by_role("button").count() == 0
    page.close()


def test_a_long_starred_post_is_a_caption_that_fits_a_phone(duel_campaign, open_page):
    post_text = "<b>Yield</b>   </script>\nor else " + "x" * 9000
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")
    duel_campaign.run_ok("post --by Leslie", post_text)
    (post,) = list_event_numbers(duel_campaign, "posted")
    duel_campaign.run_ok("star", post, "--as", "Ann")
    page = open_page(render_replay_html(duel_campaign), f"#{post}", width=360)
    assert page.locator(".r-told.post").text_content().endswith(post_text)
    assert page.locator(".r-caption mark").all_text_contents() == ["★"]
    assert page.locator(".r-working").text_content() == "starred by Ann"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
