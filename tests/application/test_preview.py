from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat


def preview_lines(line):
    with open_record(Location()) as ledger:
        return CampaignService(ledger).preview(User(Seat("gm", "GM"), "GM"), Submission(line)).lines


def test_previews_say_what_an_undo_strikes_and_what_ending_a_session_does(rb):
    rb.create_campaign("Swamp --system bgrade")
    rb.run_script("session start\ntime 10m")
    assert "undone afterwards" in preview_lines("session end")[-1]
    heading = preview_lines("undo")[0]
    rb.run_script("undo")
    with open_record(Location()) as ledger:
        undo = ledger.get_event(ledger.get_head())
    assert heading == f"This strikes #{undo.first} to #{undo.last}:"
