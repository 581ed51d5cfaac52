"""Posts, scenes, stars and corrections in each form of replay."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.direct_commands import build_adjustment, build_correction, execute_commands
from tests.support.recap_output import HIT_COMMAND, get_event_number


@pytest.fixture
def events(duel_campaign):
    """Play a fight, star its post and its attack command in a later session,
    and return its events.
    """
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")
    events = duel_campaign.run_setup_script(
        f"scene Roof\npost Yield --by Leslie\npost brb --aside\n{HIT_COMMAND} --for sofa"
    )
    execute_commands(
        build_correction(get_event_number(events, "rolled"), 80),
        build_adjustment("Leslie", "health", 133),
    )
    duel_campaign.run_setup_script("fight end\nsession end\nsession start")
    duel_campaign.run_setup_script(
        f"star {get_event_number(events, 'posted')} --as Ann\nstar "
        f"{get_event_number(events, 'attacked') - 1}"
    )
    return events


def test_the_text_marks_what_is_starred_and_corrected(duel_campaign, events):
    lines = {line.split()[0]: line for line in duel_campaign.run_ok("replay").splitlines() if line}
    assert lines[f"#{get_event_number(events, 'posted')}"].endswith("Yield   <- starred by Ann")
    assert "starred by GM" in lines[f"#{get_event_number(events, 'damaged')}"]
    assert lines[f"#{get_event_number(events, 'rolled')}"].endswith("<- counts as [80]")
    assert "for “sofa”" in lines[f"#{get_event_number(events, 'attacked')}"]


def test_the_json_says_who_starred_a_frame_and_how_it_is_corrected(duel_campaign, events):
    frames = {frame["event"]["n"]: frame for frame in duel_campaign.run_json("replay")["frames"]}
    starred = {n: frame["starred_by"] for n, frame in frames.items() if frame["starred_by"]}
    assert starred == {
        get_event_number(events, "posted"): ["Ann"],
        get_event_number(events, "damaged"): ["GM"],
    }
    corrected = frames[get_event_number(events, "rolled")]["corrected"]
    assert (frames[corrected["n"]]["event"]["type"], corrected["faces"]) == ("corrected", [80])


@pytest.mark.parametrize("command", ["replay", "recap 1"])
def test_a_page_gives_each_type_of_line_its_own_css_class(duel_campaign, events, command):
    page = LexborHTMLParser(duel_campaign.run_ok(f"{command} --format html"))
    for selector, event_type, position in [
        (".scene", "scene-started", 0),
        (".post.starred", "posted", 0),
        (".aside", "posted", 1),
        (".corrected", "rolled", 0),
    ]:
        (link,) = page.css(f".r-lines {selector} a")
        assert link.text() == f"#{get_event_number(events, event_type, position)}"


def test_a_star_within_the_fight_is_no_step_of_its_own(duel_campaign):
    post = get_event_number(
        duel_campaign.run_script("fight start Duel Leslie vs Russell\npost Yield"), "posted"
    )
    duel_campaign.run_ok("star", post)
    assert [frame["event"]["type"] for frame in duel_campaign.run_json("replay")["frames"]] == [
        "fight-started",
        "posted",
    ]


def test_a_post_cannot_pass_for_an_event_in_the_terminal(duel_campaign):
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")
    duel_campaign.run_ok("post", "Look\n  #99 Leslie dies")
    assert "\n    |   #99 Leslie dies" in duel_campaign.run_ok("replay")
