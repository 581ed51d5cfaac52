"""The House rules form offers each value of a rule once."""

from rollbook.application.controls.available import build_buttons
from rollbook.ledger.location import Location, open_record
from tests.web.test_forms import GM


def list_option_labels(rule_key):
    with open_record(Location()) as ledger:
        controls = build_buttons(ledger, GM, 0).running
    form = next(control for control in controls if control.action == "rule")
    field = next(field for field in form.fields if field.before == f"{rule_key}=")
    return [option.label for option in field.options]


def test_the_default_is_offered_once_before_and_after_a_rule_is_set(rb):
    rb.run_ok("init Test --preset d20")
    assert list_option_labels("sheet-changes") == ["As usual: at once", "When approved"]
    rb.run_ok("rule sheet-changes=when-approved")
    assert list_option_labels("sheet-changes") == ["When approved", "At once"]
