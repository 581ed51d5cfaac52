"""Items, timed conditions, hidden characters and corrections in a recap."""

import re
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from rollbook.domain.rules.conditions import EndCondition
from rollbook.domain.rules.corrections import Correct, GiveRuling
from rollbook.domain.rules.items import Give
from tests.support.direct_commands import (
    build_adjustment,
    build_correction,
    execute_commands,
    get_character_ids,
)
from tests.support.recap_output import (
    HIT_COMMAND,
    MISS_COMMAND,
    contains_in_order,
    get_event_number,
    render_all_outputs,
)

UNLIKELY_CHECK = "check Leslie action --target 111 --dice 99"


def test_a_groups_loot_is_one_sentence(duel_campaign):
    duel_campaign.run_script("""
        session start
        give Leslie,Russell crowns --count 30
        give Leslie,Russell rope
        give Leslie silver locket
        give Russell locket --from Leslie
        take Russell crowns --count 5
        take Russell crowns --count 5
    """)
    assert (
        "Leslie and Russell each get 30 crowns and one rope. Leslie gets the silver locket. "
        "Leslie gives Russell the silver locket. Russell parts with 5 crowns twice."
    ) in duel_campaign.run_ok("recap")


def test_of_many_items_the_starred_one_is_included(duel_campaign):
    gifts = (f"give {name} thing{index}" for index in range(60) for name in ("Leslie", "Russell"))
    events = duel_campaign.run_script("\n".join(["session start", *gifts]))
    duel_campaign.run_ok("star", get_event_number(events, "item-given", -1))
    recap = duel_campaign.run_ok("recap")
    assert "★ Russell gets the thing59" in recap
    assert recap.count("gets the thing") < 90


def test_items_between_sessions_are_in_both_recaps_and_once_on_the_characters_page(duel_campaign):
    duel_campaign.run_script("session start\nsession end\ngive Leslie experience --count 50")
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "## After the session", "Leslie gets 50 experience."
    )
    duel_campaign.run_script(
        "session start\nsession end\ngive Russell experience --count 7 --from Leslie"
    )
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "## Since last time", "Leslie gets 50 experience."
    )
    duel_campaign.run_ok("recap --site site")
    page = Path(f"site/character-{get_character_ids()['Leslie']}.html").read_text("utf-8")
    text = LexborHTMLParser(page).body.text()
    assert contains_in_order(
        text, "Session 2", "Got50 ", "Since the last", "Parted with7 ", "43 experience"
    )
    assert text.count("50 experience") == 1


def test_a_timed_condition_is_described_with_its_end(duel_campaign):
    duel_campaign.run_script(f"""
        fight start Duel Leslie vs Russell
        condition add Leslie,Russell dazed --rounds 2
        {MISS_COMMAND}
        fight end
        condition add Leslie drunk --lasts 2h
        rest Leslie --kind night
        condition add Russell warded --lasts 1h
    """)
    recap = duel_campaign.run_ok("recap")
    assert contains_in_order(
        recap,
        "Leslie and Russell are dazed for two rounds.",
        "Leslie and Russell are no longer dazed.",
        "Leslie is drunk for two hours.",
        "Leslie is no longer drunk.",
        "**Russell:** warded (until day 1, 09:00)",
    )
    assert recap.count("drunk") == 2


@pytest.mark.parametrize("flags", ["", "--gm"])
def test_nothing_of_a_hidden_character_is_anywhere(duel_campaign, flags):
    duel_campaign.run_script(f"""
        character add Countess action=19 reaction=19 resistance=19 --npc --hidden
        fight start Duel Leslie vs Russell
        give Countess bloodstone
        {HIT_COMMAND}
        roll d12 --by Countess --for bloodlust
        note bloodline --on Countess
        condition add Countess bloodied
        undo
        character set Countess action=18
    """)
    for name, text in render_all_outputs(duel_campaign, flags).items():
        assert not re.search("Countess|blood(stone|lust|line|ied)|d12\\b(?![0-9a-f])", text), name
    assert (
        "three rolls were typed in from physical dice."
        in duel_campaign.run_ok(f"recap {flags}").lower()
    )
    assert "can be proven" not in duel_campaign.run_ok(f"recap {flags}")


def test_a_secret_note_on_a_character_is_gm_only(duel_campaign):
    duel_campaign.run_script("session start\nnote traitor --on Russell")
    assert "**GM only, on Russell:**  \n> traitor" in duel_campaign.run_ok("recap --gm")
    assert not re.search("traitor|Russell", duel_campaign.run_ok("recap"))


def test_a_revealed_character_is_described_as_appearing(duel_campaign):
    duel_campaign.run_script("""
        character add Imp --count 3 --npc --hidden
        character add Lurker action=19 reaction=9 resistance=9 --npc --hidden
        session start
        character reveal Imp1-3
        fight start Duel Leslie vs Russell
        fight join Lurker
    """)
    recap = duel_campaign.run_ok("recap")
    assert contains_in_order(recap, "Three Imps appear.", "Lurker appears")
    assert not re.search("revealed|Action", recap)


def test_a_correction_is_described_once_with_all_that_it_changed(duel_campaign):
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")
    roll = get_event_number(
        duel_campaign.run_script(f"{HIT_COMMAND}\ncondition add Leslie prone"), "rolled"
    )
    leslie = (get_character_ids()["Leslie"],)
    changes = (
        build_adjustment("Leslie", "health", 200),
        EndCondition(leslie, "prone"),
        Give(leslie, "pie"),
    )
    execute_commands(build_correction(roll, 9), *changes)
    recap = duel_campaign.run_ok("recap")
    assert (
        "The GM corrects Russell's attack roll from 90 to 9 (“typo”), so Leslie has 200 Health "
        f"instead of 123, Leslie is no longer prone and Leslie gets pie (#{roll})."
    ) in recap
    assert (recap.count("typo"), recap.count("pie")) == (1, 1)


def test_a_correction_that_reverses_a_fight_is_neither_a_turning_point_nor_a_hit(duel_campaign):
    roll = get_event_number(
        duel_campaign.run_script(f"fight start Duel Leslie vs Russell\n{HIT_COMMAND}"), "rolled"
    )
    execute_commands(build_correction(roll, 9), build_adjustment("Russell", "health", -15))
    recap = duel_campaign.run_ok("recap")
    assert not re.search("adjusted|turns|turning", recap)
    assert "Russell has -15 Health instead of 200" in recap


def test_a_ruling_on_a_hit_overturns_its_roll_and_its_reason_is_given_once(duel_campaign):
    events = duel_campaign.run_script(UNLIKELY_CHECK)
    roll, result = get_event_number(events, "rolled"), get_event_number(events, "checked")
    duel_campaign.run_ok("dispute", result, "why")
    ruled = execute_commands(GiveRuling(result, "overturn", "cocked", (9,), roll))[-1]
    execute_commands(build_correction(roll, 9, reason="cocked", ruling=ruled.n))
    recap = duel_campaign.run_ok("recap")
    assert f"(“cocked”): the roll behind it counts as 9, not 99 (#{result})." in recap
    assert "Longest shot" not in recap


def test_the_roll_of_a_ruling_overturns_every_result_of_it(duel_campaign):
    events = duel_campaign.run_script(f"{HIT_COMMAND} --bonus -15")
    damage_event_number = get_event_number(events, "damaged")
    duel_campaign.run_ok("dispute", damage_event_number, "why")
    assert "Longest shot" in duel_campaign.run_ok("recap")
    execute_commands(
        GiveRuling(
            damage_event_number, "overturn", "cocked", (9,), get_event_number(events, "rolled")
        )
    )
    assert "Longest shot" not in duel_campaign.run_ok("recap")


def test_a_cancelled_hit_and_a_corrected_free_roll_are_no_best_moments(duel_campaign):
    events = duel_campaign.run_script(
        "session start\nhurt Leslie 90\nhurt Leslie 2\nhurt Leslie 1\nroll d20 --dice 20"
    )
    execute_commands(
        Correct(damage_event_number := get_event_number(events, "damaged"), "wrong target")
    )
    execute_commands(build_correction(get_event_number(events, "rolled"), 12))
    recap = duel_campaign.run_ok("recap")
    assert (
        f"The GM cancels the 90 damage to Leslie (“wrong target”, #{damage_event_number})." in recap
    )
    assert "**Leslie:** 107 Health" in recap
    assert "Rarest high roll" not in recap


@pytest.mark.parametrize(
    ("later_commands", "expected_health"), [("", "190 Health"), ("session start", "123 Health")]
)
def test_a_later_correction_is_described_after_the_session(
    duel_campaign, later_commands, expected_health
):
    roll = get_event_number(
        duel_campaign.run_script(f"{HIT_COMMAND}\nsession end\n{later_commands}"), "rolled"
    )
    before = duel_campaign.run_ok("recap 1")
    execute_commands(build_correction(roll, 9), build_adjustment("Leslie", "health", 190))
    recap = duel_campaign.run_ok("recap 1")
    assert contains_in_order(
        recap, "## After the session", "from 90 to 9", "## Still open", expected_health
    )
    duel_campaign.run_ok("undo")
    assert duel_campaign.run_ok("recap 1") == before
