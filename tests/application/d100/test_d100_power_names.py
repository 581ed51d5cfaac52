"""Selecting a power by its name (Pyrokinesis) instead of its stat (primary)."""

import pytest

from rollbook.application.parsing import command_line

STATS = "primary=18 secondary=9 action=15 reaction=16 resistance=13"


@pytest.fixture
def powers_campaign(rb):
    rb.create_campaign("Powers --system d100")
    rb.run_ok(f"character add Leslie {STATS} primary-power=Pyrokinesis secondary-power=Mending")
    rb.run_ok(
        f'character add Russell {STATS} primary-power="Force Wall" secondary-power=Pyrokinesis'
    )
    rb.run_ok(f"character add Mira {STATS} secondary-power=Shield")
    return rb


@pytest.mark.parametrize(
    ("line", "expected_modifier"),
    [
        ("attack Leslie Russell --with Pyrokinesis", "Pyrokinesis 18"),
        ("attack Russell Leslie --with pyro", "Pyrokinesis 9"),
        ("attack Leslie Russell --defend-with wall", "Force Wall 18"),
        ("attack Leslie Russell --defended-by Mira --defend-with shield", "Shield 9"),
        ("heal Russell --by Leslie --with mend", "Mending 9"),
        ("heal Leslie --with MENDING", "Mending 9"),
        ("check Leslie mend", "Mending 9"),
        ("check Leslie action --against Russell:force", "Force Wall 18"),
        ("check Russell p", "Force Wall 18"),
    ],
)
def test_a_powers_name_is_looked_up_on_the_rollers_sheet(powers_campaign, line, expected_modifier):
    assert f"+ {expected_modifier}" in powers_campaign.run_ok(line)


@pytest.mark.parametrize(
    ("arguments", "expected_modifier"), [("force", "Force Wall"), ("shi --by Mira", "Shield")]
)
def test_a_powers_name_is_looked_up_in_a_defence(powers_campaign, arguments, expected_modifier):
    powers_campaign.run_ok("attack Leslie Russell --wait")
    assert f"+ {expected_modifier}" in powers_campaign.run_ok(f"defend Russell --with {arguments}")


def test_odds_by_power_name_equal_odds_by_stat(powers_campaign):
    by_name = powers_campaign.run_ok("odds Leslie Russell --with mend --defend-with force")
    assert by_name == powers_campaign.run_ok(
        "odds Leslie Russell --with secondary --defend-with primary"
    )


def test_another_characters_power_is_refused_with_the_choices(powers_campaign):
    refusal = powers_campaign.run_refused("attack Leslie Russell --with Shield")
    assert "action, primary, secondary, Pyrokinesis or Mending" in refusal


def test_a_group_check_requires_the_power_to_be_the_same_stat_for_everyone(powers_campaign):
    assert "Check for them separately" in powers_campaign.run_refused("check Leslie,Russell pyro")


def test_a_stat_in_capitals_is_the_same_request():
    def parse_author(stat):
        return command_line.parse_request(
            ["attack", "A", "B", "--with", stat], "d100", "GM", "1"
        ).author

    assert parse_author("PRIMARY") == parse_author("primary")


def test_the_hint_for_an_unmarked_healer_names_the_selected_power_or_else_both(powers_campaign):
    powers_campaign.run_ok("rule healing=marked")
    both_powers_message = powers_campaign.run_refused("heal Mira --by Leslie")
    assert "heals=primary` for Pyrokinesis, or `heals=secondary` for Mending" in both_powers_message
    one_power_message = powers_campaign.run_refused("heal Mira --by Leslie --with mend")
    assert "Mending does not heal" in one_power_message
    assert "heals=secondary" in one_power_message
    powers_campaign.run_ok("character set Leslie heals=primary")
    assert "heals=both" in powers_campaign.run_refused("heal Mira --by Leslie --with mend")


def test_a_healer_uses_their_marked_power_even_where_any_would_do(powers_campaign):
    powers_campaign.run_script("character set Leslie heals=secondary\nhurt Mira 90")
    assert "[50] + Mending" in powers_campaign.run_ok("heal Mira --by Leslie --dice 50")
