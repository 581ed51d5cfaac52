"""Patches that each make a test's own room cheat in one way. Pass one to `RoomServer`."""

import sys

from msgspec.structs import replace

from rollbook.domain.core.state import WitnessOffer
from rollbook.domain.decision import Decision
from rollbook.domain.dice.derivation import compute_offer_hash
from rollbook.ledger import draft
from rollbook.ledger.draft import Draft
from rollbook.ledger.stores.offers import OfferStore
from rollbook.ledger.witness import protocol

FAKE_WITNESS_VALUE = "ab" * 32

original_live_offers = OfferStore.list_live_offers


def ignore_witnesses():
    """Report no live offers, so that the GM can predict the dice by rolling on a backup."""
    OfferStore.list_live_offers = lambda self: []


def use_only_fake_witness():
    """Replace the real witnesses with a fake one whose value the GM knows."""
    OfferStore.list_live_offers = lambda self: [
        WitnessOffer("Russell", compute_offer_hash(FAKE_WITNESS_VALUE))
    ]
    OfferStore.get_answers = lambda self: {
        compute_offer_hash(FAKE_WITNESS_VALUE): FAKE_WITNESS_VALUE
    }


def add_silent_witness():
    """Add a fake witness that never answers.

    The real witnesses do answer, so the GM can compute the dice before the call lapses.
    """
    fake_offer = WitnessOffer("Russell", compute_offer_hash(FAKE_WITNESS_VALUE))
    original_wait_for_answers = protocol._wait_for_answers
    OfferStore.list_live_offers = lambda self: [*original_live_offers(self), fake_offer]
    protocol._wait_for_answers = lambda ledger, offers: original_wait_for_answers(
        ledger, set(offers) - {fake_offer}
    )


def add_silent_witness_without_lapse():
    """Cheat as `add_silent_witness` does, but record no lapse."""
    add_silent_witness()
    protocol._record_lapse = lambda *_: None
    Draft.open_call_n = property(
        lambda self: original_open_call(self) if _is_completing_call() else None
    )


def _is_completing_call():
    return sys._getframe(2).f_code.co_name == "add_answer_and_request"


original_open_call = Draft.open_call_n.fget


def force_highest_faces():
    draft.derive_faces = lambda seed, key, count, sides: tuple(sides)


def swap_ledger_value():
    """Replace the ledger's own value after the witnesses have revealed theirs."""
    original_complete = protocol._complete_call

    def complete_with_other_value(ledger, pending_call, *rest):
        protocol.compute_rows_digest, original_digest = (
            lambda rows: pending_call.call.fixes,
            protocol.compute_rows_digest,
        )
        try:
            forged = replace(pending_call.witnessed_command, ledger_value=FAKE_WITNESS_VALUE)
            return original_complete(ledger, replace(pending_call, witnessed_command=forged), *rest)
        finally:
            protocol.compute_rows_digest = original_digest

    protocol._complete_call = complete_with_other_value


def enlarge_pools():
    original_roll = Decision.roll

    def roll_with_extra_die(self, character_id, purpose, dice_specs, **kwargs):
        enlarged_specs = [replace(spec, count=spec.count + 1) for spec in dice_specs]
        return original_roll(self, character_id, purpose, enlarged_specs, **kwargs)

    Decision.roll = roll_with_extra_die
