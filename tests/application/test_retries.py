"""A command resent with the same `--id` is a retry,
even if the action's parameters have changed.
"""

import click
import pytest

from rollbook.application.actions import table


@pytest.fixture
def original_receipt(duel_campaign):
    return duel_campaign.run_json("roll 2d6 --for luck --id tap")["receipt"]


def add_roll_parameter(monkeypatch, parameter):
    original_resolve = table.roll_dice.resolve
    monkeypatch.setattr(table.roll_dice, "params", [*table.roll_dice.params, parameter])
    monkeypatch.setattr(
        table.roll_dice,
        "resolve",
        lambda draft, times, **original_arguments: original_resolve(draft, **original_arguments),
    )


def test_a_retry_is_recognised_after_a_parameter_is_renamed(
    duel_campaign, original_receipt, monkeypatch
):
    def resolve_renamed(draft, formula, purpose, **other_arguments):
        raise AssertionError("a retry must not call resolve again")

    by_name = {parameter.name: parameter for parameter in table.roll_dice.params}
    monkeypatch.setattr(by_name["notation"], "name", "formula")
    monkeypatch.setattr(by_name["label"], "name", "purpose")
    monkeypatch.setattr(table.roll_dice, "resolve", resolve_renamed)
    assert duel_campaign.run_json("roll 2d6 --for luck --id tap")["receipt"] == original_receipt


def test_a_new_option_counts_only_when_it_is_given(duel_campaign, original_receipt, monkeypatch):
    add_roll_parameter(monkeypatch, click.Option(["--times"], default=1))
    assert duel_campaign.run_json("roll 2d6 --for luck --id tap")["receipt"] == original_receipt
    assert "used for another command" in duel_campaign.run_refused(
        "roll 2d6 --for luck --times 2 --id tap"
    )
    times_2_receipt = duel_campaign.run_json("roll 2d6 --times 2 --id other")["receipt"]
    assert duel_campaign.run_json("roll --times=2 2d6 --id other")["receipt"] == times_2_receipt
    assert "used for another command" in duel_campaign.run_refused("roll 2d6 --times 3 --id other")
