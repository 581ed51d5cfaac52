"""A refused script that drew dice stores a public event, because the refusal can depend on them."""

import pytest


def test_a_script_refused_after_drawing_dice_stores_only_a_trace(duel_campaign):
    head = duel_campaign.run_json("session start")["events"][-1]["n"]
    message = duel_campaign.run_refused("run -", stdin="roll d20\nhurt Nobody 1")
    assert "line 2" in message
    assert f"which #{head + 2} records" in message
    added = duel_campaign.run_json("log --players")["events"][head:]
    assert [event["type"] for event in added] == ["command", "script-refused"]

    roll = duel_campaign.run_json("roll d20")["events"][-1]
    assert roll["index"] == 1
    assert "refused script" in duel_campaign.run_ok("audit", roll["n"])
    assert duel_campaign.run_json("verify")["notable"]["refused_scripts"]["events"] == [head + 2]


@pytest.mark.parametrize(
    "script", ["roll d20 --dice 3", "note Hello", "session end\nsession start\nroll d20"]
)
def test_a_script_that_drew_nothing_from_the_open_session_leaves_no_trace(duel_campaign, script):
    duel_campaign.run_ok("session start")
    before = duel_campaign.run_ok("export --gm")
    duel_campaign.run_refused("run -", stdin=f"{script}\nhurt Nobody 1")
    assert duel_campaign.run_ok("export --gm") == before
