"""A refused command leaves nothing in its draft, so the commands after it can go on."""

import pytest

from rollbook.domain.core.errors import MissingFacesError, NoSessionError, Refused
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.rules.story import Note
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, open_record
from tests.support.ledger_files import LEDGER_PATH, execute_sql

AUTHOR_WITH_ID = Author(id="tap", request="roll")


@pytest.fixture
def ledger(duel_campaign):
    """Yield the duel's ledger, which has six events and no session."""
    with open_record(Location()) as record:
        yield record


def list_event_types_after(ledger, n):
    return [event.type for event in ledger.iter_events(n + 1, ledger.get_head())]


@pytest.mark.parametrize(
    ("command", "author", "refusal"),
    [
        pytest.param(
            Roll("d6", dice=(7,)), AUTHOR_WITH_ID, Refused, id="a face that the die lacks"
        ),
        pytest.param(Roll("2d6", dice=(3,)), AUTHOR_WITH_ID, MissingFacesError, id="too few faces"),
        pytest.param(Roll("d6", dice=(3, 4)), AUTHOR_WITH_ID, Refused, id="too many faces"),
        pytest.param(
            Roll("d6", secret=1), AUTHOR_WITH_ID, Refused, id="a value that cannot be stored"
        ),
        pytest.param(Roll("d6"), Author("Ann", is_gm=False), NoSessionError, id="a player's roll"),
    ],
)
def test_a_refused_roll_leaves_no_session_seed_or_index_entry(ledger, command, author, refusal):
    index = execute_sql(LEDGER_PATH, "SELECT * FROM marks WHERE kind <> 'indexed'")
    before = ledger.state

    def run_commands(draft):
        with pytest.raises(refusal):
            draft.execute(command, author)
        assert (draft.get_head(), draft.state, draft.warnings) == (6, before, [])
        draft.execute(Note("Play goes on"))

    ledger.write(run_commands)
    assert list_event_types_after(ledger, 6) == ["command", "noted"]
    assert execute_sql(LEDGER_PATH, "SELECT * FROM seeds") == []
    assert execute_sql(LEDGER_PATH, "SELECT * FROM marks WHERE kind <> 'indexed'") == index


def test_the_roll_after_a_refused_one_opens_the_first_session(ledger, rb):
    def run_commands(draft):
        with pytest.raises(Refused):
            draft.execute(Roll("d6", dice=(7,)), AUTHOR_WITH_ID)
        assert (draft.find_earlier_result(AUTHOR_WITH_ID), draft.state.record.session) == (
            None,
            None,
        )
        return draft.execute(Roll("d6"), AUTHOR_WITH_ID)

    assert [event.n for event in ledger.write(run_commands)] == [9, 10]
    assert list_event_types_after(ledger, 6) == ["command", "session-started", "command", "rolled"]
    assert execute_sql(LEDGER_PATH, "SELECT commitment FROM seeds") == [
        (ledger.get_event(8).commitment,)
    ]
    rb.run_ok("session end")
    report = rb.run_json("verify")
    assert (report["ok"], report["proven"]) == (True, 1)


def test_a_refused_session_start_leaves_no_seed(ledger):
    def run_commands(draft):
        draft.execute(draft.build_start_session())
        with pytest.raises(Refused, match="still open"):
            draft.execute(draft.build_start_session())

    ledger.write(run_commands)
    assert execute_sql(LEDGER_PATH, "SELECT commitment FROM seeds") == [
        (ledger.get_event(8).commitment,)
    ]
