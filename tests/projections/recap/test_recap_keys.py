"""A recap never prints the raw key of a sheet value or of a house rule."""

import pytest

from rollbook.domain import bgrade, d100
from rollbook.domain.bgrade.model.house_rules import HOUSE_RULES as BGRADE_RULES
from rollbook.domain.d100.house_rules import HOUSE_RULES as D100_RULES
from rollbook.domain.rules.campaign import RuleSet
from rollbook.domain.rules.characters import Change, get_all_adjustable_values
from rollbook.projections.recap.document import UserText, to_plain_text
from rollbook.projections.recap.house_rules import build_house_rule_clause
from rollbook.projections.recap.passages.sheet_changes import describe_sheet_changes
from tests.support.direct_commands import open_writable_ledger


@pytest.mark.parametrize("rule", [*D100_RULES, *BGRADE_RULES], ids=lambda rule: rule.key)
def test_every_setting_of_a_house_rule_has_words_of_its_own(rule):
    for value in rule.values:
        clause = build_house_rule_clause(RuleSet(key=rule.key, value=value, was=""))
        assert all(span.text.isdigit() for span in clause if isinstance(span, UserText))


def test_a_house_rule_is_described_as_a_statement(duel_campaign):
    duel_campaign.run_script("session start\nrule healing=marked")
    assert "house rule that only the powers that the GM names can heal." in duel_campaign.run_ok(
        "recap"
    )


@pytest.mark.parametrize(
    ("name", "game", "sheet"), [("d100", d100, ""), ("bgrade", bgrade, "armour=light")]
)
def test_every_value_of_a_sheet_has_words_of_its_own(rb, name, game, sheet):
    rb.run_ok(f"init Keys --system {name}")
    rb.run_ok(f"character add Ana {sheet}")
    with open_writable_ledger() as record:
        (ana,) = record.state.game.characters.values()
    for key, value in get_all_adjustable_values(game.SYSTEM, ana).items():
        spans = describe_sheet_changes([Change(key, value, value)])
        assert not any(isinstance(span, UserText) for span in spans), key


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (("unassessed", "no", "yes"), "has a wound to be treated"),
        (("bonus-dice", "3", "1"), "has 1 bonus die instead of 3"),
        (("absorbed-shock", "1", "0"), "has armour that has stopped 0 shock instead of 1"),
        (("wound", "out-of-action", "serious"), "is seriously wounded instead of out of action"),
        (("locked-miracles", "none", "faith-healing"), "owes a penance for Faith Healing"),
    ],
)
def test_a_change_is_described_in_the_games_terms(change, expected):
    assert to_plain_text(describe_sheet_changes([Change(*change)])) == expected
