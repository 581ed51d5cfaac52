"""Sentences that are accurate one by one must not mislead when they are read together."""

from pathlib import Path

import pytest

from rollbook.projections.recap.phrases import build_sentence, quote_user_text
from rollbook.projections.recap.selection.novelty import find_banter, iter_novelties
from tests.support.recap_output import contains_in_order, find_table_row

SPEECHES = ("We ride at dawn.", "Who goes there?", "Bar the gate!", "Not my horse.", "Hold fast.")


@pytest.fixture
def street_campaign(rb):
    """Return a d100 campaign in a fight. Everyone has 200 Health, and is dying at -5."""
    rb.create_campaign("Street --system d100")
    sheet = "action=10 reaction=10 resistance=10"
    rb.run_setup_script(f"""
        character add Volt {sheet}
        character add Brick {sheet}
        character add Frost {sheet} --npc
        session start
        fight start Roof Volt Brick vs Frost
    """)
    return rb


@pytest.fixture
def barrow_campaign(rb):
    rb.create_campaign("Barrow --preset d20")
    rb.run_setup_script("""
        character add Hesk hp=30 ac=12 dex=2 hit=1d20+5 damage=1d8+2
        character add Arno hp=9 ac=13 action.shield.reaction=yes action.shield.modify=ac=+5
        character add King hp=60 ac=12 hit=1d20+5 damage=1d8+2 --npc
        session start
    """)
    return rb


def get_story(campaign, flags=""):
    return campaign.run_ok(f"recap {flags}").partition("## Still open")[0].partition("## Best")[0]


def test_a_side_with_only_dying_characters_loses(street_campaign):
    street_campaign.run_script("hurt Frost 205\nfight end")
    assert "Volt and Brick hold the field" in get_story(street_campaign)
    assert get_story(street_campaign, "--brief").endswith("Volt and Brick defeat Frost.\n")


def test_a_defeat_is_stated_with_its_dead_and_dying(street_campaign):
    street_campaign.run_script("hurt Volt 300\nhurt Brick 205\nfight end")
    assert "are defeated: Volt is dead and Brick is dying." in get_story(street_campaign)
    assert get_story(street_campaign, "--brief").endswith("are defeated by Frost.\n")


def test_a_foe_who_bleeds_off_stage_is_not_in_the_next_session(street_campaign):
    street_campaign.run_script("hurt Frost 205\nfight end\nsession end\nsession start")
    events = street_campaign.run_script("time 2h")
    assert "fell-unconscious" in {event["type"] for event in events}
    assert "Frost" not in street_campaign.run_ok("recap")


def test_three_step_ins_are_one_sentence(street_campaign):
    street_campaign.run_script(
        "attack Frost Volt --wait --dice 50\ndefend Volt --by Brick --dice 99\n" * 3
    )
    story = get_story(street_campaign)
    assert "Brick steps in three times in all to defend Volt." in story
    assert story.count("steps in") == 1


def test_a_sum_is_not_told_beside_its_own_part(street_campaign):
    street_campaign.run_script(
        "attack Frost Brick --dice 81,1,10\nattack Frost Brick --dice 37,1,10\nfight end"
    )
    story = get_story(street_campaign, "--full")
    assert ("71 damage" in story) != ("98 damage" in story)


def test_a_multiattack_is_one_sentence(barrow_campaign):
    barrow_campaign.run_script("attack Hesk King --times 2 --dice 15,15,3,3")
    assert "Hesk strikes King twice, for 10 damage in all" in get_story(barrow_campaign)


def test_a_reaction_is_not_told_if_the_same_multiattack_fells_its_user(barrow_campaign):
    barrow_campaign.run_script("attack King Arno --times 2 --dice 10,18,7,7\nreact Arno shield")
    assert "takes no damage" not in get_story(barrow_campaign)


def test_abbreviations_are_spelled_out_and_mass_nouns_have_no_plural(barrow_campaign):
    barrow_campaign.run_script("""
        roll dex --by Hesk --target 5 --for "through the gap" --dice 10
        give Hesk cash --count 50
    """)
    assert contains_in_order(
        get_story(barrow_campaign), "Dexterity roll “through the gap” succeeds", "50 cash."
    )


def test_treasure_displaces_trifles_which_the_search_still_finds(barrow_campaign, tmp_path):
    trifles = "\n".join(
        f'give {("Hesk", "Arno")[index % 2]} "mitten {letter}"'
        for index, letter in enumerate("abcdefghijklmnopqrstuvwxyz")
    )
    posts = "\n".join(f'post "{speech}" --by Arno' for speech in SPEECHES)
    barrow_campaign.run_script(f"""
        {trifles}
        give Hesk "ebony key"
        {posts}
        post "these dice hate me" --by Arno
        session end
    """)
    recap = barrow_campaign.run_ok("recap")
    assert "ebony key" in recap
    assert "mitten z" not in recap
    assert "hate me" not in recap
    barrow_campaign.run_ok("recap --site", tmp_path / "site")
    assert "mitten z" in (tmp_path / "site/search.html").read_text()
    pages = "".join(path.read_text() for path in (tmp_path / "site").glob("character-*"))
    assert "Bar the gate!" in pages
    assert "hate me" not in pages


def test_informal_posts_are_banter_only_from_a_speaker_who_writes_sentences():
    posts = [("Ann", speech) for speech in SPEECHES]
    posts += [("Ann", "nice!!"), ("Tom", "open the door"), ("Ann", "i killed him"), ("Tom", "brb")]
    assert find_banter(posts) == {5, 8}
    assert find_banter(posts[4:7]) == set()


@pytest.mark.parametrize(("text", "expected_end"), [("Who?", "”"), ("Her.", "”"), ("Her", ".")])
def test_a_quoted_stop_is_not_doubled(text, expected_end):
    assert build_sentence(quote_user_text(text))[-1] == expected_end


@pytest.mark.parametrize(
    ("command", "expected_synopsis"),
    [
        ("hurt Frost 300", "Volt and Brick defeat Frost, and Sleet flees."),
        ("fight leave Frost --flee", "Volt and Brick drive off Frost and Sleet."),
    ],
)
def test_a_foe_who_flees_is_not_called_defeated(street_campaign, command, expected_synopsis):
    street_campaign.run_script(f"""
        character add Sleet action=10 reaction=10 resistance=10 --npc
        fight join Sleet --with Frost
        {command}
        fight leave Sleet --flee
        fight end
        session end
    """)
    brief = get_story(street_campaign, "--brief")
    assert brief.endswith(f"{expected_synopsis}\n")
    assert brief.count("flee") == expected_synopsis.count("flee")
    street_campaign.run_ok("recap --site site")
    assert expected_synopsis.split()[3] in Path("site/timeline.html").read_text()


def test_dying_counts_as_a_fall_and_a_later_death_adds_none(street_campaign):
    for command in ("hurt Frost 205", "hurt Frost 100"):
        street_campaign.run_script(command)
        assert find_table_row(street_campaign.run_ok("recap"), "Damage", "Frost")[-1] == "1"


def test_a_hit_on_a_fallen_foe_is_no_highlight(barrow_campaign):
    barrow_campaign.run_script("""
        character add Rat hp=4 ac=5 --npc
        attack Hesk King --dice 15,1
        attack Hesk Rat --dice 15,3
        attack Hesk Rat --dice 20,8,8
    """)
    recap = barrow_campaign.run_ok("recap").partition("## Damage")[0]
    assert "Hesk hits Rat for 5 damage" in recap.partition("Hardest blow")[2]
    barrow_campaign.run_script("session end")
    barrow_campaign.run_ok("recap --site site")
    pages = [path.read_text() for path in Path("site").glob("character-*.html")]
    assert any("Best moments" in page for page in pages)
    assert not any("for 18 damage" in page for page in pages)


def test_a_fatal_death_save_is_not_told_as_a_single_failure(barrow_campaign):
    barrow_campaign.run_script("hurt Arno 9\nhurt Arno 1\nroll death-save --by Arno --dice 1")
    assert contains_in_order(get_story(barrow_campaign), "fails a final death save", "Arno dies")


def test_healing_for_one_purpose_names_everyone(barrow_campaign):
    barrow_campaign.run_script("""
        attack King Hesk --dice 15,6
        attack King Arno --dice 15,6
        heal Hesk,Arno 8 --for "a day in bed"
    """)
    assert "Hesk and Arno recover (“a day in bed”" in get_story(barrow_campaign, "--full")


def test_a_prediction_is_not_a_disclosure():
    novelties = iter_novelties(["That was never going to work.", "He was never ill."], set())
    assert [novelty.is_revealing for novelty in novelties] == [False, True]
