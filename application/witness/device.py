"""A player's witness: its secret value, and its classification of each event. It does no I/O."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from rollbook.application.witness.attendance import Attendance
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice.derivation import SEED_BYTES, compute_offer_hash
from rollbook.domain.rules.calls import Answer, Call
from rollbook.domain.rules.campaign import Restored
from rollbook.domain.rules.corrections import Corrected, Undone
from rollbook.domain.step import Step
from rollbook.ledger.chain import Receipt
from rollbook.ledger.record import Record
from rollbook.ledger.stores.offers import Heartbeat

Finding = Literal["yours", "without-you", "away", "thrown-away", "replaced"]


class Witness:
    """A device that contributes a secret value to each call.

    `save_receipt` stores the receipt of a call durably, before the call is answered.

    `is_call_open` asks the room whether the call with that number is still the last event. A
    stalled connection can deliver a call after it has lapsed, and an answer to that call would look
    like a roll that the GM discarded.
    """

    def __init__(
        self,
        answered_receipts: Iterable[Receipt],
        save_receipt: Callable[[Receipt], None],
        is_call_open: Callable[[int], bool],
    ) -> None:
        self.attendance = Attendance()
        self._is_call_open = is_call_open
        self.answered_calls = {receipt.n for receipt in answered_receipts}
        self._save_receipt = save_receipt
        self._value = _generate_value()
        self.heartbeat = Heartbeat(os.urandom(8).hex(), 0, compute_offer_hash(self._value))

    def withdraw(self) -> Heartbeat:
        """Return the heartbeat that withdraws the offer. The next `heartbeat` renews it."""
        heartbeat = self.heartbeat
        self.heartbeat = replace(heartbeat, serial=heartbeat.serial + 2)
        return replace(heartbeat, serial=heartbeat.serial + 1, offer="")

    def process_events(self, record: Record, first: int) -> bool:
        """Process the verified events from `first` on, and return whether `heartbeat` has changed.

        A value is used for one call only, and is revealed only if that call is still the last
        event.
        """
        head, heartbeat = record.get_head(), self.heartbeat
        call_numbers = [
            event.n
            for event in record.iter_events(first, head)
            if _is_call_with_offer(event, heartbeat.offer)
        ]
        if not call_numbers:
            return False
        answer = heartbeat.answer
        if call_numbers == [head] and self._is_call_open(head):
            self._save_receipt(record.get_receipt(head))
            self.answered_calls.add(head)
            answer = self._value
        else:
            self.attendance.record_missed_call(call_numbers[0])
        self._value = _generate_value()
        self.heartbeat = Heartbeat(
            heartbeat.device, heartbeat.serial + 1, compute_offer_hash(self._value), answer
        )
        return True

    def iter_findings(self, steps: Iterable[Step]) -> Iterator[tuple[Finding, Step]]:
        for step in steps:
            event, call = step.event, step.before.record.call
            if isinstance(event, Rolled) and event.dice and not event.origin:
                yield self._classify_roll(event), step
            elif isinstance(event, Undone | Corrected):
                yield "replaced", step
            elif call and call.n == event.n - 1 and call.n in self.answered_calls:
                call_after = step.after.record.call
                if not (call_after and call_after.values):
                    yield "thrown-away", step

    def _classify_roll(self, roll: Rolled) -> Finding:
        """Classify `roll`.

        A witnessed roll is classified by its call, which fixed its witnesses.
        """
        if roll.call in self.answered_calls:
            return "yours"
        return "without-you" if self.attendance.was_offering(roll.call or roll.n) else "away"


def has_receipt_gap(record: Record, seat_name: str, last_receipt_number: int) -> bool:
    """Return whether the seat may hold later receipts elsewhere.

    That is so if, after `last_receipt_number`, the seat answered a call or the ledger was restored.
    """
    called_seats: set[str] = set()
    for event in record.iter_events(last_receipt_number + 1, record.get_head()):
        match event:
            case Restored():
                return True
            case CommandRecorded(command=Call(offers=offers)):
                called_seats = {offer.seat for offer in offers}
            case CommandRecorded(command=Answer()) if seat_name in called_seats:
                return True
    return False


def _is_call_with_offer(event: Event, offer_hash: str) -> bool:
    if isinstance(event, CommandRecorded) and isinstance(event.command, Call):
        return any(called_offer.hash == offer_hash for called_offer in event.command.offers)
    return False


def _generate_value() -> str:
    return os.urandom(SEED_BYTES).hex()
