"""A recap marks what a ruling or a correction overturned, and counts the corrected result."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.recap_output import HIT_COMMAND, MISS_COMMAND, find_table_row, get_event_number


@pytest.mark.parametrize(
    "later_commands", ["", "heal Leslie 40", "session end", "session end\nsession start"]
)
def test_a_hit_corrected_to_a_miss_is_marked_and_counts_as_a_miss(duel_campaign, later_commands):
    roll = get_event_number(
        duel_campaign.run_script(f"{HIT_COMMAND}\nfight end\n{later_commands}"), "rolled"
    )
    duel_campaign.run_ok(f"correct {roll} --dice 10 --reason typo")
    recap = duel_campaign.run_ok("recap 1")
    assert "Russell hits Leslie for 77 damage, though that is later overturned" in recap
    assert "## Damage" not in recap
    assert find_table_row(recap, "Luck", "Russell")[:2] == ["1", "0"]


def test_a_hit_corrected_to_less_damage_counts_the_corrected_damage(duel_campaign):
    roll = get_event_number(duel_campaign.run_script(HIT_COMMAND), "rolled")
    duel_campaign.run_ok(f"correct {roll} --dice 80 --reason typo")
    recap = duel_campaign.run_ok("recap")
    assert "though that is later corrected to 67 damage" in recap
    assert find_table_row(recap, "Damage", "Leslie") == ["–", "67 damage", "0"]
    assert find_table_row(recap, "Damage", "Russell") == ["67 damage", "–", "0"]
    assert find_table_row(recap, "Luck", "Russell")[:2] == ["1", "1"]


def test_a_miss_corrected_to_a_hit_counts_as_a_hit(duel_campaign):
    roll = get_event_number(duel_campaign.run_script(MISS_COMMAND), "rolled")
    duel_campaign.run_ok(f"correct {roll} --dice 95,20 --reason typo")
    recap = duel_campaign.run_ok("recap")
    assert "on Russell misses, though that is later overturned" in recap
    assert find_table_row(recap, "Luck", "Leslie")[:2] == ["1", "1"]
    assert find_table_row(recap, "Damage", "Russell") == ["–", "79 damage", "0"]


def test_a_roll_that_the_ledger_makes_for_a_correction_counts_too(duel_campaign):
    roll = get_event_number(
        duel_campaign.run_script("attack Leslie Russell --with primary --bonus 20 --dice 1,67"),
        "rolled",
    )
    duel_campaign.run_ok(f"correct {roll} --dice 100 --reason typo")
    health_lost = 200 - duel_campaign.run_json("show Russell")["health"]
    assert find_table_row(duel_campaign.run_ok("recap"), "Damage", "Russell") == [
        "–",
        f"{health_lost} damage",
        "0",
    ]


def test_two_corrections_of_one_exchange_count_together(duel_campaign):
    events = duel_campaign.run_script(HIT_COMMAND)
    duel_campaign.run_ok(f"correct {get_event_number(events, 'rolled')} --dice 80 --reason typo")
    duel_campaign.run_ok(f"correct {get_event_number(events, 'rolled', 2)} --dice 30 --reason typo")
    assert find_table_row(duel_campaign.run_ok("recap"), "Damage", "Leslie") == [
        "–",
        "57 damage",
        "0",
    ]


def test_an_attack_corrected_while_pending_is_described_as_it_was_resolved(duel_campaign):
    roll = get_event_number(
        duel_campaign.run_script("attack Russell Leslie --with primary --wait --dice 9"), "rolled"
    )
    duel_campaign.run_script(f"correct {roll} --dice 90 --reason typo\ndefend Leslie --dice 75,20")
    recap = duel_campaign.run_ok("recap")
    assert "though that is later" not in recap
    assert find_table_row(recap, "Damage", "Leslie") == ["–", "77 damage", "0"]


@pytest.mark.parametrize("apply", ["", "--apply"])
def test_a_killing_hit_that_is_overturned_downs_nobody(duel_campaign, apply):
    duel_campaign.run_ok("hurt Leslie 150")
    damage_event_number = get_event_number(duel_campaign.run_script(HIT_COMMAND), "damaged")
    duel_campaign.run_script(
        f"dispute {damage_event_number} cocked\nruling {damage_event_number} overturn agreed "
        f"{apply}"
    )
    recap = duel_campaign.run_ok("recap")
    assert f"though that is later overturned (#{damage_event_number})" in recap
    assert find_table_row(recap, "Damage", "Leslie") == ["–", "150 damage", "0"]
    assert "As it was played, after one exchange, " in recap


def test_a_fights_page_shows_a_correction_made_after_the_fight(duel_campaign):
    roll = get_event_number(duel_campaign.run_script(f"{HIT_COMMAND}\nfight end"), "rolled")
    duel_campaign.run_script(f"correct {roll} --dice 80 --reason typo")
    duel_campaign.run_ok("recap --site site")
    page = LexborHTMLParser(Path("site/fight-1.html").read_text("utf-8"))
    assert "later corrected to 67 damage" in page.body.text()
    assert "77" not in page.css("table")[-2].text()


def test_correcting_one_pool_leaves_the_rest_of_its_round_standing(crypt_campaign):
    events = crypt_campaign.run_script("""
        fight start Crypt Wolfman Morgana vs Cultist
        declare Wolfman attack Cultist1
        declare Morgana cast magic Cultist2
        round --auto --dice Wolfman=9991234 --dice Morgana=8812345
    """)
    crypt_campaign.run_ok(
        f"correct {get_event_number(events, 'rolled')} --dice 9871234 --reason typo"
    )
    recap = crypt_campaign.run_ok("recap")
    assert find_table_row(recap, "Damage", "Wolfman") == ["–", "–", "0"]
    assert find_table_row(recap, "Damage", "Two Cultists") == ["–", "1 shock", "0"]
    assert find_table_row(recap, "Luck", "Wolfman")[:2] == ["1", "0"]
    assert "Cultist 1 is unharmed instead of superficially wounded" in recap


@pytest.mark.parametrize(
    ("event_type", "subject"),
    [
        ("rolled", "Russell's attack roll of 90"),
        ("hit", "Russell's attack on Leslie"),
        ("damaged", "the 77 damage to Leslie from Russell"),
        ("condition-added", "the entry “Leslie is now prone”"),
        ("posted", "a post by the GM"),
    ],
)
def test_a_dispute_says_what_is_disputed(duel_campaign, event_type, subject):
    n = get_event_number(
        duel_campaign.run_script(f"{HIT_COMMAND}\ncondition add Leslie prone\npost Ouch"),
        event_type,
    )
    duel_campaign.run_script(f"dispute {n} why --as Ann\nruling {n} uphold fair")
    assert (
        f"Ann disputes {subject} (“why”), but the GM lets it stand (“fair”, #{n})."
    ) in duel_campaign.run_ok("recap")


def test_a_dispute_reveals_nothing_of_an_undone_event(duel_campaign):
    n = get_event_number(duel_campaign.run_script(f"session start\n{HIT_COMMAND}"), "damaged")
    duel_campaign.run_script(f"dispute {n} why --as Ann\nundo --from {n}")
    recap = duel_campaign.run_ok("recap")
    assert "Ann disputes something that was undone" in recap
    assert "77 damage" not in recap


def test_a_dispute_reveals_nothing_of_a_secret(duel_campaign):
    n = get_event_number(
        duel_campaign.run_script("check Russell action --target 9 --secret --for poison"), "rolled"
    )
    duel_campaign.run_script(f"session end\ndispute {n} why")
    assert "disputes an earlier moment" in duel_campaign.run_ok("recap")
    assert "poison" not in duel_campaign.run_ok("recap")
