"""An ally who steps in is described once, with the outcome."""

import pytest

from tests.support.recap_output import get_event_number

STEP_IN_TEXT = "Mira steps in to defend Leslie from Russell's attack"


@pytest.fixture
def pending_attack_campaign(duel_campaign):
    duel_campaign.run_setup_script("""
        character add Mira action=10 reaction=19 resistance=12
        fight start Duel Leslie Mira vs Russell
        attack Russell Leslie --wait --dice 80
    """)
    return duel_campaign


@pytest.mark.parametrize(
    ("dice", "expected_outcome"),
    [("50,20", "takes 60 damage"), ("99", "stops it"), ("50,99", "takes the blow unhurt")],
)
def test_a_step_in_is_described_with_its_outcome(pending_attack_campaign, dice, expected_outcome):
    pending_attack_campaign.run_ok(f"defend Leslie --by Mira --dice {dice}")
    story = pending_attack_campaign.run_ok("recap").partition("## Best")[0]
    assert f"{STEP_IN_TEXT}, and {expected_outcome} (#" in story
    assert "first blood" not in story
    assert "fails" not in story


@pytest.mark.parametrize("event_type", ["stepped-in", "hit", "damaged"])
def test_a_star_on_any_event_of_a_step_in_marks_the_whole_passage(
    pending_attack_campaign, event_type
):
    events = pending_attack_campaign.run_script("defend Leslie --by Mira --dice 50,20 --for love")
    pending_attack_campaign.run_ok("star", get_event_number(events, event_type))
    recap = pending_attack_campaign.run_ok("recap")
    (starred,) = (line for line in recap.splitlines() if "★" in line)
    assert f"{STEP_IN_TEXT}, and takes 60 damage (“love”, #" in starred
    assert (recap.count("steps in"), recap.count("love")) == (1, 1)


def test_an_ally_who_fails_to_exert_leaves_the_attack_to_its_target(pending_attack_campaign):
    pending_attack_campaign.run_script("""
        rule exertion=below-25
        hurt Mira 190
        defend Leslie --by Mira --dice 1
        defend Leslie --dice 1,1
    """)
    recap = pending_attack_campaign.run_ok("recap")
    assert "Mira tries to step in for Leslie, but lacks the strength" in recap
    assert "steps in" not in recap
