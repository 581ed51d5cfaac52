"""Free-text stunts, and the purpose that `--for` attaches to a command."""

import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.terminal import filter_by_type


def test_a_stunt_is_on_the_board_and_is_described_when_the_round_is_rolled(mill_campaign):
    assert "Wolfman declares: “kicks the lamp over”" in mill_campaign.run_ok(
        "declare Wolfman do kicks the lamp over"
    )
    assert "“kicks the lamp over”" in mill_campaign.run_ok("show")
    events = mill_campaign.run_json("round --auto")["events"]
    (stunt,) = filter_by_type(events, "stunt-done")
    assert filter_by_type(events, "rolled") == []
    for command in ("log", f"audit {stunt['n']}", "replay"):
        assert "Wolfman acts: “kicks the lamp over”" in mill_campaign.run_ok(command)
    assert mill_campaign.run_json("verify")["ok"]


def test_a_stunt_declared_with_an_attack_costs_a_die_and_happens_first(mill_campaign):
    mill_campaign.run_ok("declare Wolfman attack Sentry1")
    assert "6d (Dex 4 + Sword 3 - extra actions 1)" in mill_campaign.run_ok(
        "declare Wolfman do leaps --also"
    )
    output = mill_campaign.run_ok("round --auto --dice Wolfman=555123")
    assert output.index("Wolfman acts: “leaps”") < output.index("Wolfman attacks Sentry 1: 6d")


def test_with_no_rolled_action_there_is_time_for_one_stunt(mill_campaign):
    mill_campaign.run_ok("declare Wolfman do leaps")
    assert "time for only the first" in mill_campaign("declare Wolfman do ducks --also").err
    assert [
        event["text"] for event in filter_by_type(mill_campaign.run_script("round"), "stunt-done")
    ] == ["leaps"]


def test_a_stunt_requires_text_and_cannot_be_combined_with_a_defence(mill_campaign):
    assert "declare NAME do TEXT" in mill_campaign.run_refused("declare Wolfman do", status=2)
    assert "cannot be empty" in mill_campaign.run_refused("declare Wolfman do", " ")
    assert "control character" in mill_campaign.run_refused(
        "declare Wolfman do", "leaps\n#9 Sentry dies"
    )
    mill_campaign.run_ok("declare Wolfman defend")
    assert "takes the whole round" in mill_campaign.run_refused("declare Wolfman do leaps --also")


def test_a_card_shortens_a_long_stunt_and_the_log_keeps_it_whole(mill_campaign):
    stunt_text = "runs " + "and runs " * 30 + "away"
    mill_campaign.run_ok("declare Wolfman do", stunt_text)
    assert "…”" in mill_campaign.run_ok("show")
    assert stunt_text in mill_campaign.run_ok("log")


@pytest.mark.parametrize(
    ("setup_script", "line", "expected_event_type"),
    [
        ("", "declare Wolfman check dex+athletics", "declared"),
        ("declare Wolfman do leaps", "declare Wolfman attack Sentry1 --also", "declared"),
        ("", "declare Sentry attack Wolfman", "declared"),
        ("declare Sentry1 attack Wolfman\nround --auto --dice Sentry1=1234",
         "declare --again", "declared"),
        ("declare Wolfman draw dagger\ndeclare Sentry attack Wolfman", "round", "round-rolled"),
        ("", "round --auto", "round-rolled"),
        ("", "check Wolfman dex", "rolled"),
        ("", "check Wolfman dex --bonus -9", "sets-found"),
        ("fight end", "cast Morgana burst", "rolled"),
        ("fight end", "pray Morgana bless", "rolled"),
        ("fight end\nhurt Morgana --wounds 1", "treat Morgana", "rolled"),
        ("", "hurt Morgana --shock 1", "shocked"),
        ("", "hurt Wolfman --shock 1", "absorbed"),
        ("hurt Morgana --shock 1", "heal Morgana --shock 1", "shock-healed"),
    ],
)  # fmt: skip
def test_exactly_one_event_stores_and_describes_a_commands_purpose(
    mill_campaign, setup_script, line, expected_event_type
):
    if setup_script:
        mill_campaign.run_script(setup_script)
    _, *events = mill_campaign.run_json(line, "--for", "the crown")["events"]
    (event,) = [candidate for candidate in events if "for" in candidate]
    assert event["type"] == expected_event_type
    assert ", for “the crown”" in event["told"]


def get_controls_by_label():
    with open_record(Location()) as ledger:
        buttons = build_buttons(ledger, User(Seat("player", "Ann"), "GM"), 0)
    return {control.label: control for control in buttons.controls}


def has_purpose_field(control):
    return any(
        (field.label, field.key, field.optional) == ("What for", "for", True)
        for field in control.fields
    )


def test_a_player_has_a_button_for_a_stunt_and_may_say_what_an_attempt_is_for(mill_campaign):
    mill_campaign.run_ok("character set Morgana --player Ann")
    controls = get_controls_by_label()
    (text_field,) = controls["Stunt"].fields
    assert (controls["Stunt"].values["verb"], text_field.kind, text_field.optional) == (
        "do",
        "text",
        False,
    )
    assert all(has_purpose_field(controls[label]) for label in ("Attack", "Cast", "Pray", "Check"))
    mill_campaign.run_ok("fight end")
    controls = get_controls_by_label()
    assert all(has_purpose_field(controls[label]) for label in ("Cast", "Pray", "Check", "Contest"))
