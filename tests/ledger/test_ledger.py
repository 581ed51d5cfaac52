"""A ledger keeps its snapshots usable."""

from rollbook.ledger import codec, ledger, record
from rollbook.ledger.location import Location, open_record


def test_reading_the_past_replaces_the_snapshots_of_an_older_version(rb, monkeypatch):
    for module in (ledger, record):
        monkeypatch.setattr(module, "SNAPSHOT_INTERVAL", 10)
    rb.run_ok("init Upgraded --system d100")
    rb.run_ok("run -", stdin="roll d6\n" * 20)
    with open_record(Location()) as old_ledger:
        old_ledger.rebuild_caches()
    monkeypatch.setattr(codec, "SNAPSHOT_VERSION", codec.SNAPSHOT_VERSION + 1)
    with open_record(Location()) as upgraded_ledger:
        assert upgraded_ledger.find_snapshot_state(0, 40) is None
        upgraded_ledger.get_state_at(25)
        assert upgraded_ledger.find_snapshot_state(0, 40).n == 20
        upgraded_ledger.get_current_history()
        assert upgraded_ledger.find_snapshot_state(0, 40).n == 40
