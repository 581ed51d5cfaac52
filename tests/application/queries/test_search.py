"""Finding past events with the filters of `log`."""

import pytest

STATS = "action=15 reaction=15 resistance=15"


@pytest.fixture
def history_campaign(rb):
    """Play two fights against two characters named Ghoul.

    Each hits Vera, and the first also hits Dan.
    """
    rb.create_campaign("Past --system d100")
    rb.run_setup_script(
        "\n".join(f"character add {name} {STATS}" for name in ("Vera", "Dan", "Daniel", "Ghoul"))
        + '\nfight start "The old crypt" Vera Dan vs Ghoul\nattack Ghoul Vera --dice 50,1,40'
        "\nattack Ghoul Dan --dice 60,1,40\nattack Vera Ghoul --dice 70,1,40\nfight end"
        f"\ncharacter retire Ghoul Dan\ncharacter add Ghoul {STATS}\ncharacter rename Vera Sister"
        "\nfight start Mill Sister vs Ghoul\nattack Ghoul Sister --dice 80,1,40"
        "\ncharacter add Mistake\nundo"
    )
    return rb


@pytest.mark.parametrize(
    ("filters", "expected_amounts"),
    [
        ("--fight CRYPT --who Ghoul --against Vera", [10]),
        ("--fight mill", [40]),
        ("--fight 1 --against Ghoul", [30]),
        ("--who Ghoul --against Sister", [10, 40]),
        ("--who Dan", [20]),
        ("--who Daniel", []),
        ("--who Dan --who Vera --fight crypt", [10, 20, 30]),
        ("--against Dan,Ghoul", [20, 30]),
    ],
)
def test_filters_select_the_matching_damage_events(history_campaign, filters, expected_amounts):
    events = history_campaign.run_json(f"log --type damaged {filters}")["events"]
    assert [event["amount"] for event in events] == expected_amounts


def test_a_character_who_was_undone_is_found(history_campaign):
    assert "New character: Mistake" in history_campaign.run_ok("log --who mist")


def test_an_unknown_fight_name_lists_the_existing_fights(history_campaign):
    assert "The old crypt or Mill" in history_campaign.run_refused("log --fight harbour")


def test_damaged_finds_shock_and_wounds_in_bgrade(rb):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script("character add Vera body=5\nhurt Vera --shock 1\nhurt Vera --wounds 1\ntime 1m")
    events = rb.run_json("log --type damaged --against Vera")["events"]
    assert [event["type"] for event in events] == ["shocked", "wounded"]
