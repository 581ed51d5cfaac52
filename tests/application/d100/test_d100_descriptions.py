"""How a command's purpose, its targets and its what-if outcomes are recorded and described."""

import pytest

from rollbook.ledger.location import Location, open_record
from rollbook.projections.d100 import VIEW
from tests.support.terminal import filter_by_type


@pytest.mark.parametrize(
    ("setup_command", "line", "expected_text"),
    [
        ("", "attack Leslie Russell", "Leslie attacks Russell, for"),
        ("", "check Leslie action --dice 50", "Leslie rolls Action: 65, for"),
        ("hurt Leslie 201", "check Leslie action --dice 90,50", "Leslie rolls Action: 65, for"),
        ("hurt Leslie 201", "check Leslie action --dice 5", "Leslie strains to act: 18, for"),
        ("attack Russell Leslie --wait --dice 1", "defend Leslie --dice 50", "Leslie defends: 66,"),
        ("attack Russell Leslie --wait", "defend Leslie --by Mira", "Mira steps in to defend"),
        ("", "hurt Leslie 50 --resist --dice 7", "Leslie takes 30 damage"),
        ("hurt Leslie 9", "heal Leslie 5", "Leslie is healed for 5"),
        ("hurt Mira 201", "heal Leslie --by Mira --dice 90,6", "Mira rolls to heal: 20, for"),
        ("hurt Mira 201", "heal Leslie --by Mira --dice 6", "Mira strains to act: 18, for"),
        ("", "character roll Zed --powers 0 --witness Sam", "Zed rolls 4d20 for stats"),
    ],
)
def test_the_purpose_is_stored_on_the_commands_main_event(
    party_campaign, setup_command, line, expected_text
):
    if setup_command:
        party_campaign.run_ok(setup_command)
    (purpose_event,) = [
        event
        for event in party_campaign.run_json(line, "--for", "<b>why")["events"]
        if "for" in event
    ]
    assert purpose_event["told"].startswith(expected_text)
    assert "for “<b>why”" in purpose_event["told"]


def test_a_rolls_breakdown_includes_its_bonus_or_penalty(party_campaign):
    assert "70   [50] + Action 15 + bonus 5" in party_campaign.run_ok(
        "check Leslie action --bonus 5 --dice 50"
    )
    assert "60   [50] + Action 15 - penalty 5" in party_campaign.run_ok(
        "check Leslie action --bonus -5 --dice 50"
    )


def test_a_what_if_keeps_the_bonus_and_the_ally(party_campaign):
    events = party_campaign.run_script(
        "attack Russell Leslie --bonus 8 --defended-by Mira --dice 90,75,20"
    )
    what_if = party_campaign.run_ok(
        "audit", filter_by_type(events, "rolled")[0]["n"], "--what-if", 80
    )
    assert "Russell hits Mira instead: 100 beats 94" in what_if
    assert "Mira: health 132, not 122" in what_if


def list_event_targets(party, script):
    """Run `script`, and return `(roll purpose or event type, target name)`
    for each event's targets.
    """
    events = party.run_script(script)
    with open_record(Location()) as ledger:
        return [
            (getattr(step.event, "purpose", step.event.type), step.get_character_name(character_id))
            for step in ledger.iter_steps(events[0]["n"], events[-1]["n"])
            for character_id in VIEW.list_target_ids(step)
        ]


def test_an_attack_is_against_its_target_until_an_ally_takes_it(party_campaign):
    script = "attack Russell Leslie --wait --dice 90\ndefend Leslie --by Mira --dice 1,1"
    assert list_event_targets(party_campaign, script) == [
        *(("attacked", "Leslie"), ("attack", "Leslie"), ("defence-awaited", "Leslie")),
        *(("hit", "Mira"), ("damaged", "Mira")),
    ]
    assert list_event_targets(party_campaign, "attack Russell Leslie --dice 1,99")[-1] == (
        "missed",
        "Leslie",
    )


def test_only_an_opposed_check_has_a_target(party_campaign):
    script = "check Russell action --against Leslie:reaction\ncheck Russell action --target 5"
    assert list_event_targets(party_campaign, script) == [
        ("check", "Leslie"),
        ("contested", "Leslie"),
    ]
