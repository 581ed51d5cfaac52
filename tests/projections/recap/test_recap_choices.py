"""A recap includes the important events and their causes, however many other events there are."""

import pytest

from tests.support.recap_output import HIT_COMMAND, contains_in_order, find_table_row

FILLER_POSTS = "\n".join(
    f"post Idle line number {n} about the weather --by Russell" for n in range(90)
)


def test_the_healer_who_brings_a_hero_back_is_described_with_the_fall(duel_campaign):
    duel_campaign.run_script(f"""
        session start
        {FILLER_POSTS}
        hurt Leslie 215 --for "the roof"
        heal Leslie --by Russell --dice 80
        {FILLER_POSTS}
    """)
    recap = duel_campaign.run_ok("recap")
    assert contains_in_order(
        recap, "Leslie takes 215 damage", "Russell brings Leslie back, from -15 to 85 Health"
    )


def test_a_killing_hit_is_followed_by_no_recovery(duel_campaign):
    duel_campaign.run_script("session start\nhurt Leslie 190\nattack Russell Leslie --dice 100,1,1")
    assert contains_in_order(story := duel_campaign.run_ok("recap"), "Russell kills Leslie")
    assert "recovers" not in story


def test_a_failed_miracle_comes_before_its_penance(crypt_campaign):
    crypt_campaign.run_script(
        "pray Brown faith --dice 1234567\npenance start Brown faith --kind fast"
    )
    assert contains_in_order(
        crypt_campaign.run_ok("recap"),
        "Brown's Faith Healing",
        "Brown must do penance before trying Faith Healing again.",
        "Brown begins a fast to win back Faith Healing.",
    )


def test_an_ambush_is_described_as_one(duel_campaign):
    duel_campaign.run_script("""
        character add Lurker action=19 reaction=9 resistance=9 --hidden
        fight start Duel Leslie vs Russell
        attack Lurker Leslie --dice 90,10,10
    """)
    assert "Lurker appears, and at once hits Leslie for 86 damage" in duel_campaign.run_ok("recap")


def test_skills_and_gear_from_between_sessions_open_the_next(crypt_campaign):
    crypt_campaign.run_script(
        "session end\ncharacter set Wolfman sword=4\ngive Wolfman lantern\nsession start"
    )
    expected_text = "Wolfman raises Sword from 3 to 4. Wolfman gets the lantern."
    assert contains_in_order(crypt_campaign.run_ok("recap"), "## Since last time", expected_text)


def test_a_blast_and_its_saves_are_one_sentence(rb):
    rb.run_ok("init Cave --preset d20")
    rb.run_script("""
        character add Mira hp=9
        character add Goblin hp=7 dex=0 --npc --count 3
        fight start Cave Mira vs Goblin
        hurt Goblin 2d6 --by Mira --save dex --dc 12 --dice 4,4,3,19,5
    """)
    expected_text = "Mira strikes three at once: two Goblins go down, and a Goblin takes 4 damage"
    assert expected_text in rb.run_ok("recap")


def test_posts_near_a_death_are_selected_before_filler_posts(duel_campaign):
    duel_campaign.run_script(f"""
        session start
        {FILLER_POSTS}
        post Tell my mother --by Leslie
        kill Leslie
        {FILLER_POSTS}
    """)
    assert contains_in_order(duel_campaign.run_ok("recap"), "Tell my mother", "Leslie dies")


def test_someone_who_only_rests_was_not_at_the_table(duel_campaign):
    duel_campaign.run_script("session start\npost Hello --by Leslie\nrest --all --kind night")
    assert "At the table: Leslie.\n" in duel_campaign.run_ok("recap")


def test_a_session_with_only_secret_rolls_reports_no_public_rolls(duel_campaign):
    duel_campaign.run_script("roll d6 --secret\nsession end")
    assert "No dice were rolled in the open." in duel_campaign.run_ok("recap")


def test_a_dead_character_is_not_described_as_facing_anyone(duel_campaign):
    duel_campaign.run_script(f"{HIT_COMMAND}\nkill Leslie\nsession end\nsession start\nfight end")
    assert "face" not in duel_campaign.run_ok("recap")


def test_newcomers_to_two_sides_do_not_join_together(duel_campaign):
    duel_campaign.run_script("""
        character add Jack action=9 reaction=9 resistance=9
        character add Lurker action=9 reaction=9 resistance=9 --npc
        character set Russell --npc
        fight start Duel Leslie vs Russell
        fight join Jack Lurker
    """)
    assert contains_in_order(duel_campaign.run_ok("recap"), "Jack joins in.", "Lurker joins in.")


def test_what_is_open_from_an_earlier_session_says_so(duel_campaign):
    duel_campaign.run_script(f"{HIT_COMMAND}\nfight end\nsession end\nsession start")
    assert "**Leslie:** 123 Health (from before this session)." in duel_campaign.run_ok("recap")


def test_the_brief_is_one_message_whatever_is_starred_or_escaped(duel_campaign):
    events = duel_campaign.run_script(
        "session start\n" + f"post {'*_@x ' * 60}\n" * 9 + HIT_COMMAND
    )
    duel_campaign.run_script(
        "\n".join(f"star {event['n']}" for event in events if event["type"] == "posted")
    )
    (message,) = duel_campaign.run_json("recap --brief --format discord")["messages"]
    assert message.startswith("Previously, in Duel:")
    assert len(message) <= 1000
    assert "--full" in duel_campaign.run_refused("recap --brief --full", status=2)


def test_weakening_a_foe_beforehand_is_no_damage(duel_campaign):
    duel_campaign.run_script(
        f"character set Russell --npc\nsession start\nhurt Russell 150\n{HIT_COMMAND}"
    )
    assert find_table_row(duel_campaign.run_ok("recap"), "Damage", "Russell") == [
        "77 damage",
        "–",
        "0",
    ]


def test_characters_who_die_together_are_all_mentioned(crypt_campaign):
    crypt_campaign.run_ok("kill Cultist")
    assert "Two Cultists die" in crypt_campaign.run_ok("recap")


@pytest.mark.parametrize(
    ("opponent_faces", "verb"), [("112", "wins"), ("773", "draws"), ("993", "loses")]
)
def test_a_contest_is_won_drawn_or_lost(crypt_campaign, opponent_faces, verb):
    dice = f"--dice Wolfman=771 --dice Ghoul={opponent_faces}"
    crypt_campaign.run_ok(f'check Wolfman body --against Ghoul:body --for "the door" {dice}')
    assert f"Wolfman {verb} a contest with Ghoul for “the door” (#" in crypt_campaign.run_ok(
        "recap"
    )


def test_an_item_with_a_proper_name_in_it_still_takes_an_article(crypt_campaign):
    crypt_campaign.run_script('give Wolfman "Orlov egg"\ngive Morgana Excalibur')
    assert "Wolfman gets the Orlov egg. Morgana gets Excalibur." in crypt_campaign.run_ok("recap")


def test_selecting_a_foes_reply_also_selects_the_roll_that_it_answers(duel_campaign):
    duel_campaign.run_script(f"""
        session start
        {FILLER_POSTS}
        check Leslie action --target 50 --for "pleading" --dice 60
        post Very well. Keep the house, and I shall never come back to it, nor write. --by Russell
        kill Leslie
    """)
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "Leslie succeeds at “pleading”", "Very well."
    )


@pytest.mark.parametrize(
    ("first_command", "follow_up_command", "expected_text"),
    [
        ("condition add Leslie cursed", "condition end Leslie cursed", "is no longer cursed"),
        ("give Leslie relic --for luck", "take Leslie relic", "parts with the relic"),
        (
            'check Leslie action --target 60 --dice 1 --for "cutting the fuel"',
            'check Leslie action --target 60 --dice 90 --for "cutting the fuel again"',
            "“cutting the fuel again”",
        ),
    ],
)
def test_a_selected_event_is_described_with_its_follow_up(
    duel_campaign, first_command, follow_up_command, expected_text
):
    last_event_number = duel_campaign.run_script(f"session start\n{first_command}")[-1]["n"]
    duel_campaign.run_script(f"star {last_event_number}\n{FILLER_POSTS}\n{follow_up_command}")
    assert expected_text in duel_campaign.run_ok("recap")


def test_a_condition_that_is_no_adjective_still_reads_as_a_sentence(duel_campaign):
    duel_campaign.run_script(
        'session start\ncondition add Leslie migraine\ncondition add Leslie "on fire"'
    )
    recap = duel_campaign.run_ok("recap")
    assert contains_in_order(recap, "Leslie is now affected by “migraine”", "Leslie is now on fire")


def test_a_hit_that_is_wholly_resisted_is_not_described_as_a_success(duel_campaign):
    duel_campaign.run_script("session start\nattack Leslie Russell --for feint --dice 50,1,100")
    assert "Leslie's attack on Russell lands, but does no harm (“feint”" in duel_campaign.run_ok(
        "recap"
    )


def test_a_drawn_contest_is_not_called_a_failure_even_as_the_worst_luck(crypt_campaign):
    crypt_campaign.run_ok("character set Wolfman body=5 brawl=4")
    crypt_campaign.run_ok(
        "check Wolfman body+brawl --against Ghoul:body --dice Wolfman=771234568 --dice Ghoul=773"
    )
    assert "contest with Ghoul is only a draw, despite a chance of" in crypt_campaign.run_ok(
        "recap"
    )


def test_a_new_meter_is_no_gain(rb):
    rb.run_ok("init Heist --system freeform")
    rb.run_script("character add Vesper\nsession start\ncharacter set Vesper harm=0/4")
    assert "gains" not in rb.run_ok("recap")
