"""The state's size does not grow with the length of a session. `benchmarks/` measures speed."""

import tracemalloc

import pytest

from rollbook.ledger.location import Location, open_record
from tests.support.ledger_files import LEDGER_PATH, execute_sql
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.terminal import filter_by_type


@pytest.mark.parametrize("line", ["roll d20 --words {:032}", "roll d20 --secret --for {}"])
def test_a_snapshot_does_not_grow_with_the_rolls_of_its_session(duel_campaign, line):
    duel_campaign.run_script("\n".join(["session start", *map(line.format, range(760))]))
    first, *_, last = (
        size for (size,) in execute_sql(LEDGER_PATH, "SELECT length(state) FROM snapshots")
    )
    assert last - first < 10  # The last snapshot's counters have more digits.


def test_a_change_to_one_of_many_sheets_does_not_copy_the_others(duel_campaign):
    duel_campaign.run_script(
        "\n".join(f"character add Zombie{number} npc=yes" for number in range(600))
    )
    first = duel_campaign.run_script("hurt Leslie 1\nheal Leslie 1\n" * 150)[0]["n"]
    with open_record(Location()) as record:
        record.get_current_history()
        tracemalloc.start()
        steps = list(record.iter_steps(first, record.get_head()))
        allocated_bytes, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    # One copy of a dictionary takes at least 24 bytes for each entry.
    assert len(steps) >= 600
    assert allocated_bytes < 300 * 600 * 24 / 2


def test_words_work_once_in_a_session_even_if_the_caches_are_lost(any_ledger, duel_campaign):  # noqa: F811
    duel_campaign.run_script(
        "session start\nroll d20 --words otter\nundo\n" + "note filler\n" * 300
    )
    for statement in ("DELETE FROM snapshots", "DROP TABLE marks"):
        execute_sql(any_ledger, statement)
        assert "work only once" in duel_campaign.run_refused("roll d6 --words otter")
    duel_campaign.run_script("session end\nsession start\nroll d20 --words otter")
    assert duel_campaign.run_json("verify")["ok"]


def test_the_end_of_a_session_reveals_its_own_secret_rolls_alone(any_ledger, duel_campaign):  # noqa: F811
    duel_campaign.run_script("roll d6 --secret\nsession end")
    events = duel_campaign.run_script("roll d8 --secret\nroll d10\nroll d12 --secret\nundo")
    secret = [
        roll["n"] for roll in filter_by_type(events, "rolled") if roll["dice"][0]["sides"] != 10
    ]
    execute_sql(any_ledger, "DROP TABLE marks")
    (ended,) = filter_by_type(duel_campaign.run_json("session end")["events"], "session-ended")
    assert ended["revealed"] == secret


def test_reading_the_whole_index_seeks_to_each_page_without_rescanning(duel_campaign, monkeypatch):
    with open_record(Location()) as campaign:
        queries = []
        with monkeypatch.context() as patch:
            patch.setattr(campaign.store, "query", lambda *query: queries.append(query))
            list(campaign.store.iter_all_index_entries())
        ((statement, params),) = queries
        ((*_, plan),) = campaign.store.query(f"EXPLAIN QUERY PLAN {statement}", params)
    assert "(kind,key,n)>" in plan
