"""`declare --again`, which repeats the previous round's attacks."""

import pytest

from tests.support.terminal import filter_by_type


@pytest.fixture
def second_round_campaign(mill_campaign):
    """Play round 1: Wolfman attacks Sentry 1,
    two sentries attack him with a bonus, Morgana defends.
    """
    mill_campaign.run_setup_script("""
        declare Wolfman attack Sentry1
        declare Morgana defend
        declare Sentry1-2 attack Wolfman --bonus 2 --for "the ambush"
        round --auto --dice Wolfman=1234567 --dice Sentry1=123456 --dice Sentry2=123456
    """)
    return mill_campaign


def test_everyone_who_is_left_without_a_declaration_is_named(second_round_campaign):
    second_round_campaign.run_ok("hurt Sentry1 --wounds 4")
    assert second_round_campaign.run_json("declare --again")["warnings"] == [
        "Nothing is declared for Wolfman, whose target has fallen or left. "
        "--retarget takes another foe.",
        "Nothing is declared for Morgana and Sentry 3, who did not attack last round. "
        "A spell or a stunt is not repeated.",
    ]


def test_no_warning_names_a_character_who_has_declared_or_was_not_selected(second_round_campaign):
    assert not second_round_campaign("declare Sentry1-2 --again").err
    second_round_campaign.run_ok("declare Morgana,Sentry3 defend")
    assert not second_round_campaign("declare --again").err


def test_a_warning_explains_why_an_attack_cannot_be_repeated(second_round_campaign):
    second_round_campaign.run_ok("unequip Wolfman sword")
    (warning,) = second_round_campaign.run_json("declare Wolfman --again")["warnings"]
    assert warning.startswith("Nothing is declared for Wolfman. Wolfman carries no sword.")


def test_neither_a_bonus_nor_a_purpose_is_repeated_even_on_another_target(second_round_campaign):
    second_round_campaign.run_ok("fight leave Wolfman --flee")
    declarations = filter_by_type(
        second_round_campaign.run_script("declare --again --retarget"), "declared"
    )
    assert [event["told"] for event in declarations] == [
        f"Sentry {n} declares: attacks Morgana with club   4d (Body 2 + Fight 2)" for n in (1, 2)
    ]
