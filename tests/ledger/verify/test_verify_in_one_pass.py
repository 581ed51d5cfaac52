"""`verify` buffers rolls until their seed is revealed.

Its report must not depend on the buffer size.
"""

import pytest
from msgspec.structs import replace

from benchmarks.play import SIMULATORS
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.rules.sessions import SessionEnded
from rollbook.ledger.chain import GENESIS_HASH, build_chained_row
from rollbook.ledger.codec import encode
from rollbook.ledger.export_file import ExportFile, encode_export_line
from rollbook.ledger.location import Location, create_ledger
from rollbook.ledger.record import Record
from rollbook.ledger.verify import dice, verify_record


@pytest.fixture(params=[5_000, 3], ids=["rolls wait", "too many to wait"], autouse=True)
def _max_buffered_rolls(request, monkeypatch):
    monkeypatch.setattr(dice, "_MAX_PENDING_ROLLS", request.param)


@pytest.fixture
def events(tmp_path):
    """Return the events of an ended session with ten rolls and an open session with seven."""

    def play_sessions(draft):
        for count in range(17):
            if count == 10:
                draft.execute(draft.build_end_session())
            draft.execute(Roll("d1000"))

    world = SIMULATORS["d100"](1).environment
    with create_ledger(
        Location(str(tmp_path / "ledger")), "Test", "freeform", environment=world
    ) as campaign:
        campaign.write(play_sessions)
        return list(campaign.iter_events(1, campaign.get_head()))


def verify_events(events, tmp_path):
    """Export `events` with a valid hash chain, whatever they contain,
    and return the verify report.
    """
    path, previous_hash = tmp_path / "export", GENESIS_HASH
    with path.open("wb") as file:
        for event in events:
            row = build_chained_row(previous_hash, event.n, event.privacy, encode(event))
            file.write(encode_export_line(row, withhold=False))
            previous_hash = row.hash
    with Record(ExportFile(path)) as record:
        return verify_record(record)


def test_an_ended_sessions_rolls_are_proven_and_an_open_ones_sealed(events, tmp_path):
    report = verify_events(events, tmp_path)
    assert report.ok
    assert (report.get_count("proven"), report.get_count("sealed")) == (10, 7)


@pytest.mark.parametrize("position", [0, 4, 9])
def test_a_changed_face_is_found_anywhere_in_its_session(events, tmp_path, position):
    roll = [event for event in events if isinstance(event, Rolled)][position]
    face = roll.total % 1000 + 1
    events[roll.n - 1] = replace(roll, dice=(replace(roll.dice[0], faces=(face,)),), total=face)
    report = verify_events(events, tmp_path)
    assert [problem.n for problem in report.problems] == [roll.n]
    assert report.get_count("proven") == 9


def test_rolls_before_a_corrupt_event_are_still_proven_by_the_seed_after_it(events, tmp_path):
    end = next(event for event in events if isinstance(event, SessionEnded))
    last_roll = events[end.n - 3]
    events[end.n - 3] = replace(last_roll, n=999)
    report = verify_events(events, tmp_path)
    assert [problem.n for problem in report.problems] == [last_roll.n]
    assert report.get_count("proven") == 9
