"""Undo strikes whole commands, and restores the exact earlier game state."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.domain.history import History
from rollbook.ledger import draft as draft_module
from rollbook.ledger import ledger as ledger_module
from rollbook.ledger import record as record_module
from rollbook.ledger.location import Location, create_ledger, open_record
from rollbook.ledger.verify import verify_record
from tests.support.terminal import filter_by_type


def get_leslie_health(rb):
    return rb.run_json("show Leslie")["health"]


def test_undo_goes_backwards_and_skips_disputes_and_other_undos(duel_campaign):
    duel_campaign.run_script("hurt Leslie 1\nhurt Leslie 2\nsession start\ndispute 8 why\nundo")
    assert get_leslie_health(duel_campaign) == 199
    duel_campaign.run_ok("undo")
    board = duel_campaign.run_json("show")
    assert (
        get_leslie_health(duel_campaign),
        board["session"]["number"],
        len(board["disputes"]),
    ) == (200, 1, 1)


def test_struck_events_stay_in_the_log_with_the_reason(duel_campaign):
    duel_campaign.run_script('hurt Leslie 1\nundo --reason "wrong target"')
    assert [event["struck"] for event in duel_campaign.run_json("log --last 4")["events"]] == [
        True,
        True,
        False,
        False,
    ]
    assert "struck by #10: wrong target" in duel_campaign.run_ok("log")


def test_undo_from_strikes_the_whole_command_that_holds_the_event(duel_campaign):
    events = duel_campaign.run_script(
        "hurt Leslie 1\nattack Russell Leslie --dice 90,1,1\nhurt Leslie 4"
    )
    duel_campaign.run_ok("undo --from", filter_by_type(events, "hit")[0]["n"])
    assert (get_leslie_health(duel_campaign), duel_campaign.run_json("show")["fight"]) == (
        199,
        None,
    )
    assert "already struck" in duel_campaign.run_refused("undo --from", events[-1]["n"])


def test_undoing_a_defence_restores_the_pending_attack(duel_campaign):
    duel_campaign.run_script(
        "attack Russell Leslie --wait --dice 90\ndefend Leslie --dice 1,1\nundo"
    )
    assert duel_campaign.run_json("show")["fight"]["pending"]["total"] == 102


def test_undo_never_rewinds_the_roll_index(duel_campaign):
    rolls = filter_by_type(duel_campaign.run_script("roll 1d6\nundo\nroll 1d6"), "rolled")
    assert [roll["index"] for roll in rolls] == [1, 2]


def test_undo_stops_at_the_last_session_end(duel_campaign):
    duel_campaign.run_script("roll 1d6\nhurt Leslie 1\nsession end")
    assert "nothing to undo" in duel_campaign.run_refused("undo")
    assert "`adjust`" in duel_campaign.run_refused("undo --from 11")


def test_the_campaigns_beginning_cannot_be_struck(rb):
    rb.run_ok("init X --system bgrade --rule track=four")
    assert "nothing to undo" in rb.run_refused("undo")


def test_undo_reaches_back_at_most_10000_events(duel_campaign):
    duel_campaign.run_ok("hurt Leslie 1")
    duel_campaign.run_ok("run -", stdin="note x\n" * 5_000)
    assert "at most 10,000" in duel_campaign.run_refused("undo --from 7")
    duel_campaign.run_ok("undo --from 9")
    assert (get_leslie_health(duel_campaign), duel_campaign.run_json("verify")["ok"]) == (199, True)


NAMES = st.sampled_from(["Ann", "Bo", "Cy"])
LINES = st.one_of(
    st.builds("character add {} primary=9 action=9 reaction=9 resistance=9".format, NAMES),
    st.builds("attack {} {} {}".format, NAMES, NAMES, st.sampled_from(["", "--wait"])),
    st.builds(
        "{} {}".format, st.sampled_from(["defend", "kill", "character retire", "rest"]), NAMES
    ),
    st.builds("{} {} {}".format, st.sampled_from(["hurt", "heal"]), NAMES, st.integers(1, 205)),
    st.builds("undo --from {}".format, st.integers(1, 80)),
    st.builds("dispute {} why".format, st.integers(1, 40)),
    st.sampled_from(
        ["time 7m", "fight end", "session end", "roll 2d6 --secret", "rule ties=attacker"]
    ),
    st.just("undo"),
)


@settings(max_examples=15)
@given(st.lists(LINES, min_size=15, max_size=45))
def test_live_state_and_state_from_a_snapshot_and_from_event_1_are_equal(tmp_path_factory, lines):

    location = Location(str(tmp_path_factory.mktemp("undo") / "c.rollbook"))
    with pytest.MonkeyPatch.context() as patch, create_ledger(location, "X", "d100") as live_ledger:
        for module in (ledger_module, draft_module, record_module):
            patch.setattr(module, "SNAPSHOT_INTERVAL", 7)
        game_by_head = {}
        for name in ("Ann", "Bo"):
            lines = [f"character add {name} action=9 reaction=9 resistance=9", *lines]
        for line in lines:
            game_by_head[live_ledger.get_head()] = live_ledger.state.game
            try:
                events = (
                    CampaignService(live_ledger).execute(User.for_owner(), Submission(line)).events
                )
            except Refused:
                continue
            last_event = live_ledger.get_event(events[-1])
            if last_event.type == "undone":
                expected_game = (
                    game_by_head.get(last_event.first - 1) or game_by_head[last_event.first - 3]
                )
                assert live_ledger.state.game == expected_game
            with open_record(location) as reopened_ledger:
                replayed = History(reopened_ledger.system.build_initial_state()).extend(
                    reopened_ledger.iter_events(1, last_event.n)
                )
                assert live_ledger.state == reopened_ledger.state == replayed.state
        assert live_ledger.store.list_snapshot_numbers() or live_ledger.get_head() < 7
        assert verify_record(live_ledger).problems == []
