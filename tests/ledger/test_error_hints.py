"""A refusal's `message` names a command, and its rendering for a form names none."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import FORM
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.lookups.command_inputs import (
    build_undo_command,
    require_citable_event,
    require_citable_roll,
)
from rollbook.ledger.lookups.spans import get_fight_span, get_session_span


@pytest.mark.parametrize(
    ("look_up", "command", "expected_ending"),
    [
        (lambda record: record.get_event(99), "`log`", "the record runs from #1 to #10."),
        (
            lambda record: require_citable_event(record, 10),
            "`session end`",
            "until the session ends.",
        ),
        (
            lambda record: require_citable_roll(record, 4),
            "`log --type rolled`",
            "#4 is not a roll.",
        ),
        (lambda record: get_fight_span(record), "`fight start`", "There has been no fight yet."),
        (lambda record: get_session_span(record, 2), "`session list`", "the latest is 1."),
    ],
)
def test_the_message_for_a_form_names_no_command(duel_campaign, look_up, command, expected_ending):
    duel_campaign.run_ok("roll d6 --secret")
    with open_record(Location()) as record, pytest.raises(Refused) as refusal:
        look_up(record)
    assert command in refusal.value.message
    assert FORM.render(refusal.value.content).endswith(expected_ending)
    assert "`" not in FORM.render(refusal.value.content)


def test_nothing_to_undo_is_explained_without_a_command(duel_campaign):
    duel_campaign.run_script("session start\nsession end")
    with open_record(Location()) as record, pytest.raises(Refused) as refusal:
        build_undo_command(record)
    assert refusal.value.message.endswith("`session end`. Correct an older mistake with `adjust`.")
    assert FORM.render(refusal.value.content).endswith("and to the end of the last session.")
