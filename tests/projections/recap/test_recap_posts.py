"""Posts, scenes, stars and amendments in a recap."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.support.ledger_files import LEDGER_PATH
from tests.support.recap_output import (
    FORMATS,
    HIT_COMMAND,
    MISS_COMMAND,
    contains_in_order,
    get_event_number,
    list_headings,
    render_all_outputs,
)
from tests.support.terminal import ROOT


@pytest.fixture(params=["d100", "bgrade", "freeform"])
def any_system_campaign(rb, request):
    rb.create_campaign(f"Any --system {request.param}")
    rb.run_setup_script("character add Ana --player Ann\ncharacter add Rat --npc\nsession start")
    return rb


@pytest.mark.parametrize("output_format", FORMATS)
def test_posts_are_described_between_fights_and_within_them_but_asides_are_not(
    any_system_campaign, output_format
):
    any_system_campaign.run_script("""
        post "Rain falls."
        post "Who goes there?" --as Ann
        post "brb pizza" --aside --as Ann
        fight start Cellar Ana vs Rat
        post "Squeak." --by Rat
        fight end
        post "Silence."
    """)
    recap = any_system_campaign.run_ok(f"recap --format {output_format}")
    assert contains_in_order(
        recap, "Rain falls.", "Ana", "Who goes there?", "Cellar", "Squeak.", "Silence."
    )
    assert "pizza" not in recap


def test_a_post_keeps_its_lines_and_names_its_character(duel_campaign):
    duel_campaign.run_ok("post --by Leslie", "One\nTwo\n\nThree")
    duel_campaign.run_ok("session start")
    assert "> **Leslie:**  \n> One  \n> Two\n>\n> Three\n" in duel_campaign.run_ok("recap")


def test_a_post_of_markup_stays_text_in_every_format(duel_campaign):
    typed = "# Hi @everyone <@12>\n**b** [b]x[/b] </script><i>y</i>\n- z\n```\n" + "long " * 1980
    duel_campaign.run_script("fight start Duel Leslie vs Russell\nscene [url]<i>*")
    duel_campaign.run_ok("post --by Leslie", typed)
    for page in (
        MarkdownIt().render(duel_campaign.run_ok("recap --full")),
        duel_campaign.run_ok("recap --full --format html"),
    ):
        (post,) = LexborHTMLParser(page).css("blockquote")
        assert {node.tag for node in post.css("*")} <= {
            "blockquote",
            "p",
            "br",
            "strong",
            "cite",
            "bdi",
        }
        assert re.sub("[\\s\u200b]", "", post.text()).endswith("".join(typed.split()))
    messages = duel_campaign.run_json("recap --full --format discord")["messages"]
    assert max(map(len, messages)) <= 2000
    assert "".join(messages).count("long") == 1980
    assert not re.search(r"\[b\]x|\[url", duel_campaign.run_ok("recap --format bbcode"))
    for output_format in ("markdown", "discord", "bbcode", "text"):
        assert not re.search(r"@\w", duel_campaign.run_ok(f"recap --format {output_format}"))


def test_of_many_posts_that_are_alike_only_the_first_and_the_starred_are_included(duel_campaign):
    posts = [f"post line-{index}- of the long tale." for index in range(200)]
    events = duel_campaign.run_script("\n".join(["session start", *posts]))
    duel_campaign.run_ok("star", get_event_number(events, "posted", 100))
    recap = duel_campaign.run_ok("recap")
    assert re.findall(r"line-(\d+)-", recap) == ["0", "100"]
    assert f"{200 - recap.count('line-')} posts and notes are left out" in recap
    assert duel_campaign.run_ok("recap --full").count("line-") == 200


def test_a_long_post_is_truncated_after_a_sentence_unless_it_is_starred(duel_campaign):
    events = duel_campaign.run_script(
        "session start\npost " + "Six words make up this sentence. " * 20
    )
    assert "> " + "Six words make up this sentence. " * 8 + "…\n" in duel_campaign.run_ok("recap")
    duel_campaign.run_ok("star", get_event_number(events, "posted"))
    assert duel_campaign.run_ok("recap").count("Six words") == 20


def test_scenes_give_the_headings_and_fights_go_under_them(duel_campaign):
    duel_campaign.run_script(f"""
        session start
        post Prologue
        scene Door
        fight start Duel Leslie vs Russell
        {MISS_COMMAND}
        fight end
        post Quiet
        scene Empty
        scene Last
    """)
    recap = duel_campaign.run_ok("recap")
    assert list_headings(recap)[1:5] == [
        "## Door",
        "### Fight 1: Duel",
        "### Afterwards",
        "## Luck",
    ]


def test_a_scene_in_mid_fight_leaves_it_one_fight(duel_campaign):
    duel_campaign.run_script(
        f"fight start Duel Leslie vs Russell\n{MISS_COMMAND}\nscene Roof\n"
        f"{HIT_COMMAND}\nfight end\npost End"
    )
    recap = duel_campaign.run_ok("recap")
    assert list_headings(recap)[1:4] == ["## Fight 1: Duel", "## Roof", "## Still open"]
    assert contains_in_order(
        recap, "Leslie faces Russell", "## Roof", "77 damage", "two exchanges", "End"
    )


@pytest.mark.parametrize("event_type", ["command", "attacked", "rolled", "hit", "damaged"])
def test_a_star_on_any_event_of_a_hit_describes_that_hit(duel_campaign, event_type):
    weak_attack = "attack Russell Leslie --dice 60,10,50"
    duel_campaign.run_script(
        "fight start Duel Leslie vs Russell\n" + f"{HIT_COMMAND}\n{weak_attack}\n"
    )
    events = duel_campaign.run_script(weak_attack)
    duel_campaign.run_script(f"{weak_attack}\n{weak_attack}\nfight end\nsession end\nsession start")
    citation = f"(#{get_event_number(events, 'damaged')})"
    assert "★" not in duel_campaign.run_ok("recap 1")
    n = (
        get_event_number(events, "attacked") - 1
        if event_type == "command"
        else get_event_number(events, event_type)
    )
    duel_campaign.run_script(
        f"star {n} --as Ann\nstar {n} --as Joe\nstar {get_event_number(events, 'hit') - 1} --as Ann"
    )
    assert duel_campaign.run_ok("recap 1").count(f"{citation}. Starred by Ann and Joe.") == 1
    assert "Starred" not in duel_campaign.run_ok("recap 2")
    duel_campaign.run_ok("recap --site site")
    assert "Starred by" in Path("site/fight-1.html").read_text("utf-8")


def assert_each_star_is_shown(rb, event_numbers):
    """Star each of `event_numbers` alone, starting from the same ledger every time."""
    unstarred_ledger = LEDGER_PATH.read_bytes()
    for n in event_numbers:
        LEDGER_PATH.write_bytes(unstarred_ledger)
        rb.run_ok("star", n)
        assert rb.run_ok("recap").count("★") == 1, rb.run_ok("audit", n)


def test_every_starred_event_is_included(duel_campaign):
    events = duel_campaign.run_script(f"""
        session start
        character add Kim action=10 reaction=10 resistance=10
        scene Door
        note Noted
        post lol --aside
        give Kim rope
        condition add Kim cold --lasts 1h
        check Kim action --target 50
        roll d6
        fight start Duel Leslie vs Russell
        {MISS_COMMAND}
        {HIT_COMMAND}
        heal Leslie 5
        fight join Kim
        fight leave Kim --flee
        fight end
        rest Leslie --kind night
        character rename Kim Kay
        character retire Kay
        session end
    """)
    assert_each_star_is_shown(duel_campaign, range(events[0]["n"], events[-1]["n"] + 1))


def test_a_star_that_is_withdrawn_or_undone_marks_nothing(duel_campaign):
    post = get_event_number(duel_campaign.run_script("session start\npost Hello"), "posted")
    star = get_event_number(duel_campaign.run_script(f"star {post} --as Ann"), "starred")
    assert "Starred by Ann" in duel_campaign.run_ok("recap")
    duel_campaign.run_script(f"amend {star} --withdraw\nstar {post} --as Joe\nundo")
    assert "Starred" not in duel_campaign.run_ok("recap")


def test_a_star_on_an_amendment_is_for_the_post(duel_campaign):
    post = get_event_number(
        duel_campaign.run_script("session start\npost Helo\nsession end"), "posted"
    )
    duel_campaign.run_ok(
        "star", get_event_number(duel_campaign.run_script(f"amend {post} Hello"), "amended")
    )
    assert "★ Starred by the GM:**  \n> Hello" in duel_campaign.run_ok("recap")


@pytest.mark.parametrize("amendment", ["fresh", "--withdraw"])
def test_original_text_appears_nowhere_even_if_amended_in_a_later_session(duel_campaign, amendment):
    events = duel_campaign.run_script(f"""
        scene stale-scene
        note stale-note
        fight start Duel Leslie vs Russell
        post stale-post --by Leslie
        post stale-aside --aside
        scene stale-second
        {HIT_COMMAND} --for stale-blow
        roll d20 --for stale-roll
        give Leslie rope --for stale-gift
    """)
    text_event_numbers = [
        event["n"] for event in events if event["type"] != "command" and "stale" in event["told"]
    ]
    duel_campaign.run_script(
        f"amend {text_event_numbers[2]} stale-again\nfight end\nsession end\nsession start"
    )
    duel_campaign.run_script("\n".join(f"amend {n} {amendment}" for n in text_event_numbers))
    for flags in ("", "--gm"):
        for name, text in render_all_outputs(duel_campaign, flags).items():
            assert not re.search("stale|amends|withdraws", text), name
    recap = duel_campaign.run_ok("recap 1 --full")
    assert "Leslie for 77 damage" in recap
    assert recap.split("## Still open")[0].count("fresh") == (7 if amendment == "fresh" else 0)
    assert "fresh" not in duel_campaign.run_ok("recap 2")


def test_an_export_gives_the_same_recap(duel_campaign):
    post = get_event_number(
        duel_campaign.run_script("character add Imp --hidden\nscene Door\npost Helo\nsession end"),
        "posted",
    )
    duel_campaign.run_script(f"amend {post} Hello\nstar {post}")
    duel_campaign.run_ok("export -o copy.jsonl")
    assert duel_campaign.run_ok("recap --ledger copy.jsonl") == duel_campaign.run_ok("recap")


def test_every_kind_of_event_in_a_bgrade_session_can_be_starred(rb):
    rb.run_ok("init Mill --system bgrade")
    events = rb.run_json("run", ROOT / "examples/bgrade.txt")["events"]
    n_by_kind = {}
    for event in events:
        if event["type"] == "command":
            command_type = event["command"]["type"]
        n_by_kind[command_type, event["type"]] = event["n"]
    assert_each_star_is_shown(rb, n_by_kind.values())
