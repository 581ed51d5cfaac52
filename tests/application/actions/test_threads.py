"""Opening, closing and listing threads."""

from unittest.mock import patch

from rollbook.application.actions import threads
from rollbook.application.controls.table_buttons import _iter_thread_actions
from rollbook.application.threads import list_threads
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.record import Record
from tests.support.ledger_files import LEDGER_PATH


def list_statuses(rb):
    listing = rb.run_json("thread")["threads"]
    return [(thread["title"], bool(thread["closed"]), thread["outcome"]) for thread in listing]


def test_a_thread_is_opened_closed_undone_and_opened_again(duel_campaign):
    rb = duel_campaign
    rb.run_script("thread open Find the children\nthread open Find the bell")
    assert "already open" in rb.run_refused("thread open find  the CHILDREN")
    assert "could be" in rb.run_refused("thread close Find")
    assert "no open thread" in rb.run_refused("thread close dragon")
    rb.run_ok("thread close children --outcome Home")
    assert list_statuses(rb) == [("Find the children", True, "Home"), ("Find the bell", False, "")]
    assert "was closed" in rb.run_refused("thread close Find the children")
    rb.run_ok("undo")
    assert list_statuses(rb)[0] == ("Find the children", False, "")
    rb.run_script("thread close children\nthread open Find the children")
    assert [closed for _, closed, _ in list_statuses(rb)] == [True, False, False]
    rb.run_ok("verify")


def test_only_the_gm_sees_a_secret_thread_even_once_it_is_closed(duel_campaign):
    duel_campaign.run_script("""
        session start
        thread open Butler --secret
        thread open Bell
        thread open Cook --secret
        thread close Butler --outcome Poison
        session end
    """)
    export = duel_campaign.run_ok("export")
    assert [word in export for word in ("Bell", "Butler", "Poison")] == [True, False, False]
    with open_record(Location(str(LEDGER_PATH))) as record:
        assert [thread.title for thread in list_threads(record, gm=False)] == ["Bell"]
        _, close_button = _iter_thread_actions(record)
    assert close_button.action is threads.close_thread
    assert [option.value for option in close_button.questions[0].options] == ["Bell", "Cook"]


def test_ten_times_as_many_threads_cost_at_most_twelve_times_as_many_reads(duel_campaign):
    def count_reads(numbers):
        with patch.object(
            Record, "decode_row", autospec=True, side_effect=Record.decode_row
        ) as read:
            duel_campaign.run_script("\n".join(f"thread open Quest {n}" for n in numbers))
            duel_campaign.run_ok("thread")
        return read.call_count

    few_reads = count_reads(range(10))
    assert few_reads < count_reads(range(10, 100)) <= 11 * few_reads
