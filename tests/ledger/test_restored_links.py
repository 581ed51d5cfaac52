"""Which of a backup's links work after a restore."""

import pytest

from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat, SeatStore


@pytest.fixture
def backup(duel_campaign):
    """Back up links for the GM, Ann and Bob and accounts for Cy and Dee. Revoke Bob and Dee."""
    with open_record(Location()) as ledger:
        seats = SeatStore(ledger.store)
        for seat in (Seat("gm", "GM"), Seat("player", "Ann"), Seat("player", "Bob")):
            seats.issue_token(seat)
        for name in ("Cy", "Dee"):
            seats.assign_seat(f"chat:{name}", Seat("player", name))
        duel_campaign.run_ok("backup copy.rollbook")
        for name in ("Bob", "Dee"):
            seats.revoke_tokens(Seat("player", name))


def restore_and_list_names(rb):
    rb.run_ok("restore copy.rollbook --ledger again.rollbook")
    with open_record(Location("again.rollbook")) as ledger:
        return [seat.name for seat in SeatStore(ledger.store).get_seats_by_digest().values()]


def test_a_link_that_was_revoked_after_the_backup_stays_revoked(rb, backup):
    assert restore_and_list_names(rb) == ["Ann", "Cy"]


def test_another_computer_restores_no_link(rb, backup, monkeypatch, tmp_path):
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)
    assert restore_and_list_names(rb) == []
