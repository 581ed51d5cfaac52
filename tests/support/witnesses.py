"""Witnesses for tests: an independent implementation of docs/format.md, and `rollbook witness`."""

import json
import os
import signal
import threading
import time
from contextlib import contextmanager, suppress
from hashlib import sha256

import httpx

from rollbook.ledger.location import Location, open_record
from tests.support.forked_program import ForkedProgram
from tests.support.served_room import TIMEOUT_SECONDS


def compute_offer_hash(value):
    return sha256(f"offer:{value}".encode()).hexdigest()


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_offers(count):
    """Wait until the current ledger has exactly `count` live offers."""
    location = Location(os.environ.get("ROLLBOOK_LEDGER") or "campaign.rollbook")
    with open_record(location) as ledger:
        wait_until(lambda: len(ledger.offers.list_live_offers()) == count)


def wait_until_witnessing(phone):
    """Wait until `phone` expects to witness every roll, and would warn if it were left out."""
    phone.page.locator('#connection[data-witnessing="true"]').wait_for()


def set_visibility(phone, state):
    """Tell the page that it is `hidden` or `visible`, as locking or unlocking a phone does."""
    phone.page.evaluate(
        """(state) => {
          Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        state,
    )


class FakeWitness:
    """A witness that answers every call that includes its offer, unless `is_asleep` is set."""

    def __init__(self, room, name):
        self._client, self._id = room.create_client(name), os.urandom(8).hex()
        self.serial, self.revealed_values, self.is_asleep = -1, [], False
        self.send_new_offer()

    def send_new_offer(self, answer=""):
        self.value, self.serial = os.urandom(32).hex(), self.serial + 1
        return self.send_heartbeat(
            serial=self.serial, offer=compute_offer_hash(self.value), answer=answer
        )

    def send_heartbeat(self, **heartbeat_fields):
        return self._client.request_with_retry(
            "POST", "/api/witness", json={"device": self._id} | heartbeat_fields
        )

    def answer_calls(self, stream):
        with suppress(httpx.HTTPError, RuntimeError, AssertionError):
            for message in stream:
                last_event = json.loads(message.get("lines", ["{}"])[-1]).get("event", {})
                offer_hashes = [
                    offer["hash"] for offer in last_event.get("command", {}).get("offers", ())
                ]
                if compute_offer_hash(self.value) in offer_hashes and not self.is_asleep:
                    self.revealed_values.append(self.value)
                    self.send_new_offer(self.value)


@contextmanager
def run_fake_witness(room, name):
    device = FakeWitness(room, name)
    with room.create_client(name).open_stream() as stream:
        threading.Thread(target=device.answer_calls, args=[stream], daemon=True).start()
        yield device
        device.is_asleep = True


def _disable_proxies():
    os.environ["no_proxy"] = "*"


class WitnessProcess:
    """A `rollbook witness` process, whose findings are read as it prints them."""

    def __init__(self, link, *, should_await_startup=True):
        self._should_await_startup = should_await_startup
        self._process = ForkedProgram(
            ["witness", link, "--json", "--folder", "phone"], patches=[_disable_proxies]
        )

    def __enter__(self):
        self._timer = threading.Timer(TIMEOUT_SECONDS, self._process.kill)
        self._timer.start()
        self.warnings = []
        while self._should_await_startup and "Witnessing" not in (
            line := self._process.stderr.readline()
        ):
            assert line, self.warnings
            self.warnings.append(line)
        return self

    def __exit__(self, *_):
        self._timer.cancel()
        self._process.kill()
        self._process.wait(TIMEOUT_SECONDS)
        self._process.stdout.close()
        self._process.stderr.close()

    def read_message(self):
        """Return the next JSON line: a finding, or the final report."""
        return json.loads(self._process.stdout.readline())

    def interrupt(self):
        """Send SIGINT, and return the final report."""
        self._process.send_signal(signal.SIGINT)
        return self.read_message()

    @property
    def exit_status(self):
        return self._process.wait(TIMEOUT_SECONDS)
