"""The d20 preset's rests, the start of a fight, and the labels of resources."""

from pathlib import Path

from rollbook.application.freeform.controls.sheet_forms import iter_editing_actions
from rollbook.domain.rules.characters import Change
from rollbook.ledger.location import Location, open_record
from rollbook.projections.recap.passages.sheet_changes import describe_advancement
from rollbook.projections.text.spans import format_text
from tests.application.freeform.test_player_sheets import GM, get_controls
from tests.support.terminal import filter_by_type


def get_field(control_label, key):
    return next(field for field in get_controls(GM)[control_label].fields if field.key == key)


def take_rest(rb, kind):
    """Rest, and return the minutes that passed."""
    (passed,) = filter_by_type(rb.run_script(f"rest --all --kind {kind}"), "time-passed")
    return passed["minutes"]


def test_a_d20_short_rest_is_an_hour_and_there_is_no_meditation(d20_campaign):
    assert [take_rest(d20_campaign, kind) for kind in ("short", "night")] == [60, 480]
    labels = [option.label for option in get_field("Rest", "kind").options]
    assert labels == ["Short (1h)", "Night (8h)"]
    assert "no meditation" in d20_campaign.run_refused("rest --all --kind meditation")


def test_a_definition_with_no_rest_table_keeps_the_common_rests(d20_campaign):
    Path("game.toml").write_text("[meter.hp]\ndowns = true\n")
    d20_campaign.run_ok("define game.toml")
    assert [take_rest(d20_campaign, kind) for kind in ("short", "meditation")] == [10, 20]


def test_an_unclaimed_hero_is_preselected_for_a_fight(d20_campaign):
    d20_campaign.run_ok("character add Tam hp=9 ac=10")
    assert list(get_field("Start a fight", "names").chosen) == ["Vera", "Mira", "Tam"]


def test_resources_are_labelled_in_words(d20_campaign):
    d20_campaign.run_ok("character set Vera slot1=3/3 rage-uses=3/3 hit-dice=5/5")
    d20_campaign.run_ok("character action Vera mend cost=slot1 heal=1")
    d20_campaign.run_script("use Vera mend\nspend Vera rage-uses\nspend Vera hit-dice 2")
    text = d20_campaign.run_ok("log") + d20_campaign.run_ok("show Vera")
    for expected in ("a level 1 slot", "1 rage use,", "2 hit dice"):
        assert f"spends {expected}" in text
    assert "Level 1 slots" in text
    assert "cost a level 1 slot" in text


def test_the_action_form_asks_for_the_number_of_attacks(d20_campaign):
    with open_record(Location()) as record:
        game = record.state.game
    edits = iter_editing_actions(game, next(iter(game.characters.values())))
    form = next(edit for edit in edits if edit.label == "Add an action")
    assert {question.label: question.before for question in form.questions}["Attacks"] == "times="


def test_a_recap_names_the_level_of_a_slot():
    text = format_text(describe_advancement([Change("slot1", "2/2", "3/3")], ()))
    assert text == "raises level 1 slots from 2 to 3"
