import pytest
from msgspec.structs import replace

from rollbook.ledger import codec, draft
from tests.simulation.simulation import FAULTS, GROUPS, Simulation

COMMON_EVENT_TYPES = {
    *("posted", "scene-started", "starred", "amended", "character-revealed", "item-given"),
    *("item-taken", "condition-ended", "corrected", "adjusted"),
}
EVENT_TYPES_BY_GAME = {
    "bgrade": {"stunt-done", "condition-counted"},
    "d100": {"stepped-in", "condition-counted"},
    "freeform": {"went-down", "got-up", "moved", "order-left", "condition-counted"},
}


@pytest.mark.parametrize("game", GROUPS)
def test_state_equals_replay_after_every_fault(game, tmp_path):
    required = {"undo", *FAULTS, *COMMON_EVENT_TYPES, *EVENT_TYPES_BY_GAME[game]}
    Simulation(game, 1, tmp_path, session_length=400).run(1_500, required)


def test_a_seed_gives_the_same_record_every_time_and_another_seed_does_not(tmp_path_factory):
    def simulate_session(game, seed):
        return Simulation(game, seed, tmp_path_factory.mktemp(game), session_length=100).run(1)

    receipts = {game: simulate_session(game, 1) for game in GROUPS}
    assert receipts == {game: simulate_session(game, 1) for game in GROUPS}
    assert receipts["d100"] != simulate_session("d100", 2)


def test_the_simulation_detects_a_snapshot_that_omits_a_field(tmp_path, monkeypatch):
    def build_incomplete_snapshot(state, chain_hash):
        return codec.build_snapshot(
            replace(state, record=replace(state.record, name="")), chain_hash
        )

    monkeypatch.setattr(draft, "build_snapshot", build_incomplete_snapshot)
    with pytest.raises(AssertionError, match="differs"):
        Simulation("d100", 1, tmp_path, session_length=400).run(2_000)
