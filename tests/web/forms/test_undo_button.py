"""The Undo button is enabled only when there is a command to undo."""

from pathlib import Path

from rollbook.application.controls.available import build_buttons
from rollbook.ledger.location import Location, open_record
from tests.web.test_forms import GM


def get_unavailable_reason():
    with open_record(Location()) as ledger:
        controls = build_buttons(ledger, GM, 0).running
    return next(control.unavailable for control in controls if control.action == "undo")


def test_undo_is_judged_by_the_commands_before_a_long_import(rb):
    rb.run_ok("init Test --preset d20")
    rb.run_ok("time 1m")
    rows = (f"Ann,1d20,{index % 20 + 1}\n" for index in range(600))
    Path("rolls.csv").write_text("who,dice,faces\n" + "".join(rows))
    rb.run_ok("import rolls.csv")
    assert get_unavailable_reason() == ""
    rb.run_ok("undo")
    assert "nothing to undo" in rb.run_refused("undo")
    assert get_unavailable_reason() == "Nothing to undo"
