"""Events that a recap must reword, because the log's wording would be false or confusing there."""

import pytest

from tests.support.recap_output import HIT_COMMAND, contains_in_order

ROUND_SCRIPT = "declare Wolfman attack Ghoul\nround --auto --dice Wolfman=1234567\n"


def test_a_round_that_is_only_declared_is_neither_named_nor_counted(crypt_campaign):
    crypt_campaign.run_script(f"""
        fight start Crypt Wolfman vs Ghoul
        {ROUND_SCRIPT * 3}
        declare Wolfman attack Ghoul
        fight leave Ghoul --flee
        fight end
    """)
    recap = crypt_campaign.run_ok("recap")
    assert contains_in_order(recap, "Ghoul flees", "After three rounds")
    assert "fourth" not in recap


def test_a_last_round_with_no_dice_is_described_and_counted(crypt_campaign):
    crypt_campaign.run_script(f"""
        fight start Crypt Wolfman vs Ghoul
        {ROUND_SCRIPT * 3}
        declare Wolfman do "slams the door"
        round --auto
        fight end
    """)
    assert contains_in_order(
        crypt_campaign.run_ok("recap"), "Wolfman slams the door", "After four rounds"
    )
    assert "4 rounds." in crypt_campaign.run_ok("replay")


def test_a_condition_given_in_a_fight_is_described_before_its_end(duel_campaign):
    duel_campaign.run_script(
        f"{HIT_COMMAND}\ncondition add Leslie burning\nfight end\ncondition end Leslie burning"
    )
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "Leslie is now burning.", "no longer is."
    )


@pytest.mark.parametrize("duration_option", ["", "--lasts 1h"])
def test_the_end_of_a_condition_whose_start_was_omitted_mentions_the_condition(
    duel_campaign, duration_option
):
    duel_campaign.run_script(f"""
        session start
        condition add Leslie burning {duration_option}
        session end
        session start
        condition end Leslie burning
    """)
    assert "Leslie has been burning, but no longer is." in duel_campaign.run_ok("recap")


def test_the_dead_are_not_said_to_recover(duel_campaign):
    duel_campaign.run_script(
        f"{HIT_COMMAND}\ncondition add Leslie burning --rounds 3\nkill Leslie\nfight end"
    )
    assert "no longer" not in duel_campaign.run_ok("recap")


def test_healing_that_restores_nothing_has_no_amount(duel_campaign):
    duel_campaign.run_script("session start\nheal Leslie --by Russell --dice 30 --for luck")
    recap = duel_campaign.run_ok("recap")
    assert "Russell's healing restores nothing to Leslie (“luck”" in recap
    assert "for 0" not in recap


@pytest.mark.parametrize("downing_command", ["kill Ghoul", "hurt Ghoul --wounds 9"])
def test_a_downed_character_is_looted_and_not_described_as_giving(crypt_campaign, downing_command):
    crypt_campaign.run_script(f"""
        give Ghoul locket
        give Ghoul key
        {downing_command}
        give Wolfman locket --from Ghoul
        take Ghoul key
    """)
    expected_text = "Wolfman takes the locket from Ghoul. Ghoul no longer has the key."
    assert expected_text in crypt_campaign.run_ok("recap")
