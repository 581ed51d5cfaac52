"""Posts, scenes, stars, purposes and amendments, in the log and in the players' copy."""

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def story_campaign(rb):
    rb.create_campaign("Tale --system d100")
    rb.run_setup_script(
        "character add Leslie action=15 reaction=16 resistance=13 --player Ann\n"
        "character add Mira action=9 reaction=12 resistance=11 --player Bo\n"
        "character add Russell action=12 reaction=17 resistance=14 --npc"
    )
    return rb


def run_and_get_last_event(rb, line, *arguments):
    return rb.run_json(line, *arguments)["events"][-1]


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("post Rain.", "GM narrates: Rain."),
        ("post Halt! --by Russell", "Russell (GM): Halt!"),
        ("post Who? --as Ann", "Leslie (Ann): Who?"),
        ("post Pizza? --aside --as Ann", "Ann, aside: Pizza?"),
        ("scene The flat", "Scene: The flat"),
        ("star 4 --as Bo", "Bo stars #4"),
    ],
)
def test_each_story_event_is_described_verifies_from_the_export_and_can_be_undone(
    story_campaign, line, expected_text
):
    event = run_and_get_last_event(story_campaign, line)
    assert event["told"] == expected_text
    story_campaign.run_ok("export -o players.jsonl")
    assert expected_text in story_campaign.run_ok("audit", event["n"], "--ledger", "players.jsonl")
    assert story_campaign.run_json("verify players.jsonl")["ok"]
    story_campaign.run_ok("undo")
    assert story_campaign.run_json("audit", event["n"])["struck"]


def test_a_player_posts_only_as_their_own_character(story_campaign):
    assert "not Ann's character" in story_campaign.run_refused("post Ha --by Russell --as Ann")
    story_campaign.run_ok("character set Mira player=Ann")
    assert "Name one with --by" in story_campaign.run_refused("post Ha --as Ann")


def test_no_line_of_a_post_can_be_mistaken_for_an_event(story_campaign):
    story_campaign.run_ok("post", "I duck.\r\n#99 Russell dies", "--as", "Ann")
    assert story_campaign.run_ok("log --last 1").splitlines()[1] == "    | #99 Russell dies"


def test_a_scene_opens_a_session_and_a_post_does_not(story_campaign):
    story_campaign.run_ok("post See you on Thursday --aside")
    assert story_campaign.run_json("show")["session"] is None
    story_campaign.run_ok("scene The flat")
    assert story_campaign.run_json("show")["session"]["number"] == 1


def test_one_person_stars_a_moment_once(story_campaign):
    star = run_and_get_last_event(story_campaign, "star 4 --as Ann")["n"]
    assert "already starred" in story_campaign.run_refused("star 4 --as Ann")
    story_campaign.run_script(f"star 4 --as Bo\namend {star} --withdraw --as Ann\nstar 4 --as Ann")


class TestAmending:
    def test_the_old_text_stays_in_the_log(self, story_campaign):
        post = run_and_get_last_event(story_campaign, "post I dcuk. --as Ann")["n"]
        amended = run_and_get_last_event(story_campaign, "amend", post, "I duck.", "--as", "Ann")[
            "n"
        ]
        log = story_campaign.run_ok("log")
        assert f"#{post} Leslie (Ann): I dcuk.   (amended by #{amended})" in log
        assert f"Ann amends #{post} to read: I duck." in log
        story_campaign.run_ok("undo")
        assert "amended by" not in story_campaign.run_ok("log")

    def test_only_the_author_or_the_gm_may_amend(self, story_campaign):
        post = run_and_get_last_event(story_campaign, "post Mine. --as Ann")["n"]
        assert "is Ann's" in story_campaign.run_refused("amend", post, "Not yours.", "--as", "Bo")
        story_campaign.run_ok("amend", post, "--withdraw")
        assert "withdrawn by" in story_campaign.run_ok("audit", post)

    def test_any_event_of_a_command_finds_what_it_was_for(self, story_campaign):
        events = story_campaign.run_json("check Leslie action --target 50 --for climbing")["events"]
        (roll,) = filter_by_type(events, "rolled")
        assert "for “climbing”" in roll["told"]
        assert (
            run_and_get_last_event(story_campaign, "amend", events[-1]["n"], "jumping")["event"]
            == roll["n"]
        )
        assert '"jumping"' in story_campaign.run_ok("export --format csv")

    @pytest.mark.parametrize("line", ["note Zanzibar --secret", "roll d6 --for Zanzibar --secret"])
    def test_an_amendment_is_as_secret_as_what_it_amends(self, story_campaign, line):
        secret = run_and_get_last_event(story_campaign, line)["n"]
        story_campaign.run_ok("amend", secret, "Quagmire")
        story_campaign.run_ok("export -o players.jsonl")
        assert "Quagmire" not in story_campaign.run_ok("export") + story_campaign.run_ok(
            "log --players"
        )
        assert story_campaign.run_json("verify players.jsonl")["ok"]
        assert "is secret" in story_campaign.run_refused("amend", secret, "Peek", "--as", "Ann")

    @pytest.mark.parametrize(
        ("arguments", "expected_message"),
        [("4 Other", "no text to amend"), ("4", "one of the two"), ("999 x", "no event #999")],
    )
    def test_what_cannot_be_amended_is_refused(self, story_campaign, arguments, expected_message):
        assert expected_message in story_campaign(f"amend {arguments}").err

    def test_a_title_has_one_line(self, story_campaign):
        scene = run_and_get_last_event(story_campaign, "scene The flat")["n"]
        assert "control character" in story_campaign.run_refused("amend", scene, "The\nroof")


@pytest.mark.parametrize("item", ["candles", "torch"])
def test_a_count_of_one_is_formatted_the_same_for_any_item_name(duel_campaign, item):
    single_item_text = f"{item} \N{MULTIPLICATION SIGN}1"
    duel_campaign.run_ok(f"give Leslie {item} --count 3")
    assert f"Leslie parts with {single_item_text} (2 left)" in duel_campaign.run_ok(
        f"take Leslie {item}"
    )
    assert f"Leslie gets {single_item_text} (Leslie now has 3)" in duel_campaign.run_ok(
        f"give Leslie {item}"
    )
