"""An amended stunt's original text is in no replay or recap, not even in its declaration."""

import pytest

from tests.support.recap_output import get_event_number, render_all_outputs


@pytest.fixture
def stunt_event_number(crypt_campaign):
    events = crypt_campaign.run_setup_script("""
        fight start Crypt Wolfman vs Ghoul
        declare Wolfman do "kicks the lamb" --for darkness
        declare Wolfman attack Ghoul --also
        round --auto --dice Wolfman=991234
    """)
    return get_event_number(events, "stunt-done")


@pytest.mark.parametrize(
    ("amendment", "expected_text"),
    [("kicks the lamp", "“kicks the lamp”"), ("--withdraw", "a stunt")],
)
def test_a_declaration_shows_the_latest_text_of_its_stunt(
    crypt_campaign, stunt_event_number, amendment, expected_text
):
    crypt_campaign.run_script("fight end\nsession end\nsession start")
    crypt_campaign.run_ok("amend", stunt_event_number, amendment)
    assert crypt_campaign.run_ok("replay").count(f"Wolfman declares: {expected_text}") == 2
    for name, text in render_all_outputs(crypt_campaign).items():
        assert "the lamb" not in text, name
    assert "the lamb" in crypt_campaign.run_ok("log")


def test_the_same_text_in_another_round_is_another_stunt(crypt_campaign, stunt_event_number):
    crypt_campaign.run_script('declare Wolfman do "kicks the lamb"\nround --auto')
    crypt_campaign.run_ok("amend", stunt_event_number, "kicks the lamp")
    assert "declares: “kicks the lamb”" in crypt_campaign.run_ok("replay").partition("Round 2")[2]
