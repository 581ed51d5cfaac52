"""Turns, conditions and notation that were played under revision 2 keep their results."""

import pytest

from rollbook.domain.dice.revision import IS_LEGACY_NOTATION
from tests.support.terminal import filter_by_type

SCRIPT = """
character add Ash hp=20 ac=10 dex=2 hit=1d20+5 init=1d20+@dex*1.01 --player Kit
character add Bry hp=90 ac=10 --npc
character add Cor hp=20 ac=10 --player Ann
fight start Ford Ash Cor vs Bry
initiative Bry=12 Cor=10 --dice 18
condition add Cor blinded
condition add Cor blinded --rounds 1
attack Ash Bry --damage 2d10kh1+3 --dice 20,9,8,2,3
next
initiative Bry=3
next
roll 1d8x3=8 --dice 8
roll 3d6r2<3 --dice 1,3,6
roll {3d20+5}>21 --dice 16,15,20
roll 3d6kh2x --target 5 --dice 6,1,2,5
roll "1d10 x 10" --dice 7
"""


@pytest.fixture
def revision_2_events(rb, monkeypatch):
    with monkeypatch.context() as patch, IS_LEGACY_NOTATION.set(True):
        patch.setattr("rollbook.ledger.draft.CURRENT_REVISION", 2)
        rb.run_ok("init Ford --system freeform --preset d20")
        return rb.run_script(SCRIPT)


def test_the_old_results_verify_and_are_audited(rb, revision_2_events):
    rolls = filter_by_type(revision_2_events, "rolled")
    assert [roll["total"] for roll in rolls] == [20, 25, 20, 1, 2, 1, 11, 7]
    assert [event["score"] for event in filter_by_type(revision_2_events, "initiative-set")] == [
        12,
        10,
        20,
        3,
    ]
    assert [event["number"] for event in filter_by_type(revision_2_events, "round-began")] == [1, 2]
    assert len(filter_by_type(revision_2_events, "condition-ended")) == 1
    assert rb.run_json("verify")["ok"]
    assert "count[8*]" in rb.run_ok("audit", rolls[3]["n"])
    assert "succeeds" in rb.run_ok("audit", filter_by_type(revision_2_events, "checked")[0]["n"])


def test_a_fight_goes_on_under_the_new_rules_and_undo_restores_who_has_acted(rb, revision_2_events):
    rb.run_script("next\ninitiative Ash=0.5 Bry=14.02\nnext")
    rb.run_ok("undo")
    rb.run_ok("next")
    fight = rb.run_json("show")["fight"]
    assert (fight["round"], fight["awaited"]) == (2, ["Bry"])
    assert [slot["text"] for slot in fight["order"]] == ["14.02, now", "10", "0.5"]
    rb.run_ok("next")
    assert rb.run_json("show")["fight"]["round"] == 3
    assert rb.run_json("verify")["ok"]
