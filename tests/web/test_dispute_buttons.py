"""When the GM has a button to rule on a dispute, and a button to apply the ruling."""

import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons, list_event_controls
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.terminal import filter_by_type

GM = User(Seat("gm", "GM"), "GM")


@pytest.fixture
def disputed_roll_n(duel_campaign):
    events = duel_campaign.run_json("attack Russell Leslie --dice 90,75,20")["events"]
    n = filter_by_type(events, "rolled")[0]["n"]
    duel_campaign.run_ok(f"dispute {n} cocked --as Leslie")
    return n


def list_gm_controls(action):
    with open_record(Location()) as ledger:
        return [
            control for control in build_buttons(ledger, GM, 0).running if control.action == action
        ]


@pytest.mark.parametrize(
    "lines",
    [
        "ruling {n} uphold flat",
        "ruling {n} overturn same --dice 90",
        "ruling {n} overturn cocked --dice 10 --apply",
        "ruling {n} overturn cocked --dice 10\ncorrect {n} --dice 11 --reason really",
        "ruling {n} overturn cocked --dice 10\nundo --from {n}",
    ],
)
def test_there_is_no_apply_button_when_nothing_is_left_to_apply(
    duel_campaign, disputed_roll_n, lines
):
    duel_campaign.run_script(lines.format(n=disputed_roll_n))
    assert list_gm_controls("correct") == []


def test_only_the_latest_ruling_on_an_event_has_an_apply_button(duel_campaign, disputed_roll_n):
    duel_campaign.run_script(
        f"ruling {disputed_roll_n} overturn cocked --dice 10\ndispute {disputed_roll_n} again"
    )
    latest_ruling_n = duel_campaign.run_json(f"ruling {disputed_roll_n} overturn void")["events"][
        -1
    ]["n"]
    assert [control.values for control in list_gm_controls("correct")] == [
        {"event": str(latest_ruling_n)}
    ]


def test_the_ruling_form_has_no_apply_field_for_an_undone_roll(duel_campaign, disputed_roll_n):
    assert list_gm_controls("ruling")[0].fields[-1].value == "apply"
    duel_campaign.run_ok(f"undo --from {disputed_roll_n}")
    keys = [field.key for field in list_gm_controls("ruling")[0].fields]
    assert keys == ["verdict", "roll", "dice", "reason"]


def test_a_roll_and_its_dispute_have_the_same_prompts_and_other_events_have_none(
    duel_campaign, disputed_roll_n
):
    def list_prompted_actions():
        with open_record(Location()) as ledger:
            steps = (next(ledger.iter_steps(n, n)) for n in (2, disputed_roll_n, dispute_n))
            controls_by_step = (list_event_controls(ledger, GM, step) for step in steps)
            return [
                [control.action for control in controls if control.prompt]
                for controls in controls_by_step
            ]

    dispute_n = duel_campaign.run_json("log --type disputed")["events"][0]["n"]
    assert list_prompted_actions() == [[], ["ruling"], ["ruling"]]
    duel_campaign.run_ok(f"ruling {disputed_roll_n} overturn cocked --dice 10")
    assert list_prompted_actions() == [[], ["correct"], ["correct"]]


def test_the_form_for_a_disputed_round_lists_each_of_its_rolls(rb):
    rb.run_ok("init Crypt --system bgrade")
    events = rb.run_script(
        "character add Vera dex=3 pistol=2 weapon=pistol\n"
        "character add Kit dex=3 pistol=2 weapon=pistol\nfight start Crypt Vera vs Kit\n"
        "declare Vera attack Kit\ndeclare Kit attack Vera\nround --auto"
    )
    rb.run_ok("dispute", filter_by_type(events, "command")[-1]["n"], "wrong")
    (field,) = (field for field in list_gm_controls("ruling")[0].fields if field.key == "roll")
    expected = [str(roll["n"]) for roll in filter_by_type(events, "rolled")]
    assert ([option.value for option in field.options], field.value) == (expected, expected[0])
