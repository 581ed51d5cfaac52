"""`fairness` tests the faces that were actually rolled, not mistyped or preselected ones."""

from pathlib import Path

import pytest

from rollbook.domain.core.roll import Dice, Origin, Rolled
from rollbook.projections.fairness.tally import count_faces
from tests.importers.foundry_messages import build_d20_roll, build_message, encode_nedb
from tests.support.terminal import filter_by_type


@pytest.fixture
def campaign(rb):
    rb.create_campaign("Dice --system freeform")
    rb.run_setup_script("character add Ada\nsession start")
    return rb


def make_roll(campaign, arguments):
    (roll,) = filter_by_type(campaign.run_json(f"roll {arguments} --by Ada")["events"], "rolled")
    return roll


def get_counted_faces(campaign):
    """Return the sorted faces of everyone's dice, by number of sides."""
    return {
        entry["sides"]: [bar["first"] for bar in entry["histogram"] for _ in range(bar["count"])]
        for entry in campaign.run_json("fairness")["dice"]
        if entry["who"] is None
    }


@pytest.mark.parametrize(
    ("formula", "typed", "corrected", "expected_faces"),
    [
        ("2d6+1d8", "6,6,8", "1,2,3", {6: [1, 2], 8: [3]}),
        ("1d6!+1d8", "6,2,8", "5,7", {6: [5], 8: [7]}),
        ("1d6!", "5", "6,2", {6: [2, 6]}),
    ],
)
def test_corrected_faces_replace_the_typed_ones(
    campaign, formula, typed, corrected, expected_faces
):
    roll = make_roll(campaign, f"{formula} --dice {typed}")
    campaign.run_ok(f"correct {roll['n']} --dice {corrected} --reason typo")
    assert get_counted_faces(campaign) == expected_faces


def test_the_latest_correction_that_is_not_undone_counts(campaign):
    number = make_roll(campaign, "1d6 --dice 6")["n"]
    for face in (1, 2):
        campaign.run_ok(f"correct {number} --dice {face} --reason typo")
    assert get_counted_faces(campaign) == {6: [2]}
    campaign.run_ok("undo")
    assert get_counted_faces(campaign) == {6: [1]}
    campaign.run_ok(f"undo --from {number}")
    assert get_counted_faces(campaign) == {6: [1]}


def test_an_overturned_ledger_roll_counts_as_it_was_rolled(campaign):
    roll = make_roll(campaign, "1d6")
    (face,) = roll["dice"][0]["faces"]
    campaign.run_ok(f"dispute {roll['n']} unfair")
    campaign.run_ok(f"ruling {roll['n']} overturn mercy --dice {face % 6 + 1} --apply")
    assert get_counted_faces(campaign) == {6: [face]}


@pytest.mark.parametrize(
    "marker",
    [{"flags": {"core": {"RollTable": "t"}}}, {"content": '<div class="table-draw">Omen</div>'}],
)
def test_a_draw_from_a_foundry_table_is_imported_but_not_tested(campaign, marker):
    Path("messages.db").write_text(
        encode_nedb(
            build_message("a", build_d20_roll(1), **marker), build_message("b", build_d20_roll(9))
        )
    )
    assert campaign.run_json("import messages.db")["imported"] == 2
    assert get_counted_faces(campaign) == {20: [9]}


@pytest.mark.parametrize(
    ("source_format", "formula", "label", "is_counted"),
    [
        ("foundry", "1d10", "Draws a result from the Omens table", False),
        ("foundry-text", "1d10", "Draws 2 results from the Omens table.", False),
        ("foundry", "1d10", "Draws a sword", True),
        *(("discord", f"1d10 {m}", "", False) for m in ("rx1", "irx6", "i", "cpr", "wit", "+1 t6")),
        *(("discord", f"1d10{m}", "", True) for m in (" t6 + 1", " ie10", "mi2", " + 2 [wit]")),
    ],
)
def test_selected_faces_are_recognized_without_the_flag(source_format, formula, label, is_counted):
    origin = Origin("log", source_format, "key", formula=formula)
    roll = Rolled("Ada", "imported", (Dice(10, (5,)),), "imported", label=label, origin=origin)
    assert bool(count_faces([roll]).tallies) == is_counted
