"""One slow phone must not slow the table."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.offers import Heartbeat
from rollbook.ledger.witness import protocol
from tests.support.witnesses import compute_offer_hash, wait_until


class Phone:
    """A witness that answers only when the test says so."""

    def __init__(self, ledger, name):
        self._ledger, self._name, self._serial, self._value = ledger, name, -1, ""
        self.answer()

    def answer(self):
        """Reveal the current value, offer a new one, and return the revealed value."""
        answer, self._value, self._serial = self._value, os.urandom(32).hex(), self._serial + 1
        heartbeat = Heartbeat("ab" * 8, self._serial, compute_offer_hash(self._value), answer)
        self._ledger.offers.save_heartbeat(self._name, heartbeat)
        return answer

    def wait_for_call(self):
        def is_called():
            call = self._ledger.state.record.call
            return call and compute_offer_hash(self._value) in {offer.hash for offer in call.offers}

        wait_until(is_called)


@pytest.fixture
def ledger(duel_campaign, monkeypatch):
    monkeypatch.setattr(protocol, "ANSWER_TIMEOUT_SECONDS", 30)
    duel_campaign.run_ok("session start")
    with open_record(Location()) as ledger, closing(ledger.offers):
        yield ledger
    assert duel_campaign.run_json("verify")["ok"]


def test_only_three_slow_answers_in_a_row_pause_a_device(ledger):
    ann, bob = Phone(ledger, "Ann"), Phone(ledger, "Bob")
    called_seats = []
    for seconds in (2.5, 2.5, 0.1, 2.5, 2.5, 2.5):
        ledger.offers.pause_slow_devices({ann.answer(): seconds, bob.answer(): 0.9})
        called_seats.append([offer.seat for offer in ledger.offers.list_live_offers()])
    assert called_seats == [["Ann", "Bob"]] * 5 + [["Bob"]]
    assert [ledger.offers.is_paused_as_slow(name, "ab" * 8) for name in ("Ann", "Bob")] == [
        True,
        False,
    ]


def test_a_post_overtakes_queued_rolls_and_the_fourth_roll_leaves_the_slow_phone_out(
    ledger, monkeypatch
):
    monkeypatch.setattr("rollbook.ledger.stores.offers.SLOW_ANSWER_SECONDS", 0)
    service, phone = CampaignService(ledger), Phone(ledger, "Ann")
    with ThreadPoolExecutor(6) as pool:
        futures = []
        for line in ["roll d6"] * 5 + ["post Hello"]:
            futures.append(pool.submit(service.execute, User.for_owner(), Submission(line)))
            wait_until(lambda: len(service._writer._queue) == len(futures))
            phone.wait_for_call()
        *rolls, post = futures
        phone.answer()
        post.result(timeout=10)
        assert not any(roll.done() for roll in rolls[1:])
        for _ in range(2):
            phone.wait_for_call()
            phone.answer()
        is_witnessed = [bool(roll.result().steps[-1].event.call) for roll in rolls]
    assert is_witnessed == [True, True, True, False, False]
