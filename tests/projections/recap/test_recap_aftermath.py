"""Events outside any session still appear in a recap."""

from pathlib import Path

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def unlikely_roll_number(duel_campaign):
    """Return the event number of a roll that passed a 1-in-20 check,
    in a session that has ended.
    """
    events = duel_campaign.run_script("check Leslie action --target 111 --dice 99\nsession end")
    return filter_by_type(events, "rolled")[0]["n"]


def test_a_dispute_raised_after_the_session_is_in_its_recap_and_still_open(
    duel_campaign, unlikely_roll_number
):
    receipt = duel_campaign.run_json("verify")["receipt"]
    duel_campaign.run_ok("dispute", unlikely_roll_number, "cocked", "--as", "Ann")
    recap = duel_campaign.run_ok("recap")
    assert f"Ann disputes Leslie's roll of 99 (“cocked”, #{unlikely_roll_number})." in recap
    assert (
        f"Ann awaits a ruling on Leslie's roll of 99 (“cocked”, #{unlikely_roll_number})." in recap
    )
    assert receipt in recap


def test_a_roll_overturned_after_the_session_is_no_best_moment(duel_campaign, unlikely_roll_number):
    assert "Longest shot" in duel_campaign.run_ok("recap")
    duel_campaign.run_script(
        f"dispute {unlikely_roll_number} cocked\nruling {unlikely_roll_number} overturn agreed"
    )
    recap = duel_campaign.run_ok("recap")
    assert f"overturns Leslie's roll of 99 (“agreed”, #{unlikely_roll_number})" in recap
    assert "Longest shot" not in recap
    assert "awaits" not in recap


def test_a_ruling_in_the_next_session_does_not_change_the_recap(
    duel_campaign, unlikely_roll_number
):
    duel_campaign.run_ok("dispute", unlikely_roll_number, "cocked")
    before = duel_campaign.run_ok("recap 1")
    duel_campaign.run_script(f"session start\nruling {unlikely_roll_number} uphold flat")
    assert duel_campaign.run_ok("recap 1") == before


def test_imported_rolls_with_no_time_have_a_recap(duel_campaign):
    Path("old.txt").write_text("4\n17\n20\n")
    duel_campaign.run_ok("import old.txt --sides 20 --by Leslie")
    recap = duel_campaign.run_json("recap --format text")
    assert (recap["sitting"], recap["sessions"]) == (0, [])
    assert "Leslie makes three rolls" in recap["text"]
    duel_campaign.run_ok("roll d6")
    assert duel_campaign.run_json("recap --format text --sitting 0") == recap
