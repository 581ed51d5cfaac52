"""The witnesses' current offers and their answers, in a table that every writer can read.

This data is not part of the record and may be lost: devices resend their offers within seconds.
"""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from threading import Event

from msgspec import Struct

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.state import WitnessOffer
from rollbook.domain.dice.derivation import compute_offer_hash
from rollbook.domain.rules.calls import MAX_OFFERS
from rollbook.ledger.stores.store import TransientTable

OFFER_TTL_SECONDS = 12
"""A device renews its offer three times within this period."""

MAX_DEVICES_PER_SEAT = 3
"""The maximum number of devices of one seat that a call includes."""

_INITIAL_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 5, 120
_MAX_UNRESPONSIVE_DEVICES = 3

SLOW_ANSWER_SECONDS = 1.0
_MAX_SLOW_ANSWERS = 3
"""A device is paused after this many consecutive slow answers, and after each further one."""


def get_pause_seconds(earlier_missed_call_count: int) -> int:
    """Return how long `OfferStore.pause_devices` excludes a device that has missed a call."""
    return min(_MAX_PAUSE_SECONDS, _INITIAL_PAUSE_SECONDS << earlier_missed_call_count)


class Heartbeat(Struct, frozen=True, forbid_unknown_fields=True):
    """A device's periodic message: its `offer`, and its `answer` to the last call it answered.

    `serial` increases with each new offer, so that a delayed heartbeat cannot restore an old one.
    An empty `offer` withdraws the device.
    """

    device: str
    serial: int
    offer: str
    answer: str = ""


class OfferStore:
    """One campaign's witness offers.

    Expiry times use the database's clock, because writers' clocks may differ.
    """

    def __init__(self, table: TransientTable, campaign: str) -> None:
        self._table, self._campaign = table, campaign
        self.changed = Event()
        self._slow_answer_counts: Counter[tuple[str, str]] = Counter()
        self._slow_pause_ends: dict[tuple[str, str], float] = {}

    def open(self) -> None:
        self._table.create()

    def close(self) -> None:
        """Discard the campaign's offers. Devices connected to another room will resend theirs."""
        with suppress(LedgerError):
            self._table.discard(self._campaign)

    def save_heartbeat(self, seat: str, heartbeat: Heartbeat) -> None:
        expiry_sql = f"{self._table.now_sql} + {OFFER_TTL_SECONDS}"
        self._table.write(
            f"INSERT INTO offers VALUES (?, ?, ?, ?, ?, ?, {expiry_sql}, 0, 0) "
            "ON CONFLICT (campaign, seat, device) DO UPDATE SET serial = excluded.serial, "
            "offer = excluded.offer, answer = excluded.answer, expires = excluded.expires "
            "WHERE excluded.serial > offers.serial OR excluded.offer = offers.offer",
            [
                (
                    self._campaign,
                    seat,
                    heartbeat.device,
                    heartbeat.serial,
                    heartbeat.offer,
                    heartbeat.answer,
                )
            ],
        )
        self.changed.set()

    def list_live_offers(self) -> list[WitnessOffer]:
        """Return the offers to call, with every seat's first device before any seat's second.

        A seat with `_MAX_UNRESPONSIVE_DEVICES` unresponsive devices is excluded temporarily, even
        if it connects new ones.
        """
        now_sql = self._table.now_sql
        rows = self._table.read(
            f"SELECT seat, offer, expires > {now_sql} AND paused_until < {now_sql}, silences "
            "FROM offers "
            f"WHERE campaign = ? AND expires > {now_sql} - {_MAX_PAUSE_SECONDS} "
            "ORDER BY expires DESC, device",
            [self._campaign],
        )
        unresponsive_counts = Counter(
            seat
            for seat, _, is_live, missed_call_count in rows
            if missed_call_count and not is_live
        )
        rank_and_seat_by_offer: dict[str, tuple[int, str]] = {}
        device_counts: Counter[str] = Counter()
        for seat, offer, is_live, _ in rows:
            if (
                offer
                and is_live
                and unresponsive_counts[seat] < _MAX_UNRESPONSIVE_DEVICES
                and offer not in rank_and_seat_by_offer
            ):
                device_counts[seat] += 1
                rank_and_seat_by_offer[offer] = device_counts[seat], seat
        ranked_offers = sorted(
            (*rank_and_seat, offer) for offer, rank_and_seat in rank_and_seat_by_offer.items()
        )
        selected_offers = [
            WitnessOffer(seat, offer)
            for rank, seat, offer in ranked_offers
            if rank <= MAX_DEVICES_PER_SEAT
        ]
        return selected_offers[:MAX_OFFERS]

    def get_answers(self) -> dict[str, str]:
        """Return the values that devices have sent, keyed by offer hash."""
        sql = "SELECT answer FROM offers WHERE campaign = ? AND answer <> ''"
        return {
            compute_offer_hash(value): value for (value,) in self._table.read(sql, [self._campaign])
        }

    def pause_devices(self, unanswered_offers: Collection[WitnessOffer]) -> None:
        """Exclude the devices of `unanswered_offers` from calls, with exponential backoff."""
        now_sql, pause_sql = self._table.now_sql, f"{_INITIAL_PAUSE_SECONDS} * (1 << silences)"
        with suppress(LedgerError):
            self._table.write(
                f"UPDATE offers SET offer = '', silences = silences + 1, paused_until = {now_sql} "
                f"+ CASE WHEN silences < 5 THEN {pause_sql} ELSE {_MAX_PAUSE_SECONDS} END WHERE "
                "campaign = ? AND offer = ?",
                [(self._campaign, offer.hash) for offer in unanswered_offers],
            )

    def pause_slow_devices(self, seconds_by_answer: Mapping[str, float]) -> None:
        """Count each device's consecutive slow answers, and exclude one that has too many.

        `seconds_by_answer` has the time that each value took to arrive. The counts are kept in this
        process, but a pause applies to every writer.
        """
        longest_seconds = max(seconds_by_answer.values(), default=0)
        if not self._slow_answer_counts and longest_seconds <= SLOW_ANSWER_SECONDS:
            return
        select_sql = "SELECT seat, device, answer FROM offers WHERE campaign = ?"
        with suppress(LedgerError):
            for seat, device, answer in self._table.read(select_sql, [self._campaign]):
                if answer in seconds_by_answer:
                    self._count_answer(seat, device, seconds_by_answer[answer])

    def _count_answer(self, seat: str, device: str, seconds: float) -> None:
        if seconds <= SLOW_ANSWER_SECONDS:
            del self._slow_answer_counts[seat, device]
            return
        self._slow_answer_counts[seat, device] += 1
        if self._slow_answer_counts[seat, device] >= _MAX_SLOW_ANSWERS:
            self._slow_pause_ends[seat, device] = time.monotonic() + _MAX_PAUSE_SECONDS
            self._table.write(
                f"UPDATE offers SET paused_until = {self._table.now_sql} + {_MAX_PAUSE_SECONDS} "
                "WHERE campaign = ? AND seat = ? AND device = ?",
                [(self._campaign, seat, device)],
            )

    def is_paused_as_slow(self, seat: str, device: str) -> bool:
        return time.monotonic() < self._slow_pause_ends.get((seat, device), float("-inf"))

    def delete_expired_offers(self) -> None:
        sql = f"DELETE FROM offers WHERE expires < {self._table.now_sql} - {_MAX_PAUSE_SECONDS}"
        self._table.write(sql, [()])
