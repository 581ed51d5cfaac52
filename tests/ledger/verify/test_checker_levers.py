"""`verify` and the browser's checker list the same levers."""

import shutil
from pathlib import Path

import pytest

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.pages.bundle import bundle_script
from tests.support.terminal import ROOT, filter_by_type

pytestmark = pytest.mark.browser

CHECKER_TOPICS = {
    "unwitnessed": "unwitnessed",
    "secret_rolls": "secret",
    "amendments": "amended",
    "restores": "restored",
    "refused_scripts": "script-refused",
}


@pytest.fixture
def list_levers(rb, browser):
    """Yield a function that asserts that both verifiers list the same levers, and returns them."""
    script = f"""async (text) => {{ {bundle_script("pages/checker/check.js")}
        const check = await modules["pages/checker/check.js"].checkExport(new Blob([text]));
        return [check.problems, check.eventsByTopic]; }}"""

    def list_agreed_levers():
        rb.run_ok("export -o players.jsonl")
        notable = rb.run_json("verify players.jsonl")["notable"]
        levers = {lever: notable.get(lever, {}).get("events", []) for lever in CHECKER_TOPICS}
        problems, events_by_topic = page.evaluate(script, rb.run_ok("export"))
        assert problems == []
        assert {key: events_by_topic[topic][:20] for key, topic in CHECKER_TOPICS.items()} == levers
        return levers

    with browser.new_page(offline=True) as page:
        yield list_agreed_levers


def send_from_seat(name, command, words):
    with open_record(Location()) as ledger:
        commitment = ledger.state.record.session.commitment
        submission = Submission(command, words=words, commitment=commitment)
        user = User(Seat("player", name))
        CampaignService(ledger).execute(user, submission)


def test_declared_words_count_only_if_a_players_seat_sent_them(rb, list_levers):
    rb.run_ok("init Duel --system bgrade")
    for name in ("Ada", "Bo"):
        rb.run_ok(f"character add {name} body=5 dex=3 sword=3 weapon=sword")
    rb.run_script("session start\nfight start Duel Ada vs Bo")
    send_from_seat("Ada", "declare Ada attack Bo", "otter")
    rb.run_ok("declare Bo attack Ada --words badger --as Bo")
    rolls = {roll["words"]: roll["n"] for roll in filter_by_type(rb.run_script("round"), "rolled")}

    assert list_levers()["unwitnessed"] == [rolls["badger"]]
    assert rb.run_json("audit", rolls["otter"])["levers"] == []
    assert rb.run_json("audit", rolls["badger"])["levers"][0]["lever"] == "unwitnessed"


def test_both_list_amendments_restores_and_refused_scripts(duel_campaign, list_levers):
    duel_campaign.run_script("roll d20 --for luck\namend last locks\npost Helo\namend last Hello")
    duel_campaign.run_ok("roll d20[poison] --secret --for poison --id poison")
    duel_campaign.run_refused("run -", stdin="roll d20\nhurt Nobody 1")
    duel_campaign.run_ok("backup saved.rollbook")
    Path("campaign.rollbook").rename("lost.rollbook")
    duel_campaign.run_ok("restore saved.rollbook")
    duel_campaign.run_ok("session end")
    counts = {lever: len(events) for lever, events in list_levers().items()}
    assert counts == dict.fromkeys(CHECKER_TOPICS, 1) | {"unwitnessed": 2}


def test_format_2_rolls_with_own_words_are_not_listed_as_unwitnessed(rb, list_levers):
    shutil.copy(ROOT / "tests/frozen/format-2/d100.rollbook", "campaign.rollbook")
    own_words_events = rb.run_json("verify")["notable"]["own_words"]["events"]
    assert set(own_words_events).isdisjoint(list_levers()["unwitnessed"])
