"""Calling for witnesses: a call, and then its answers or its lapse. See `docs/format.md`."""

from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import LatestCall, RecordState, WitnessOffer
from rollbook.domain.decision import AnyDecision
from rollbook.domain.dice.derivation import compute_offer_hash, is_32_byte_hex
from rollbook.domain.system import Rules

MAX_OFFERS = 64


class CallCommand(Command, frozen=True):
    @property
    def survives_undo(self) -> bool:
        return True


class Call(CallCommand, frozen=True, tag="call"):
    """Call for witnesses to the dice of the command that will be stored as event `through`.

    `fixes` is a digest of the events from after the answers up to that command. `action` is the
    command's type, if it is public.
    """

    offers: tuple[WitnessOffer, ...]
    through: int
    fixes: str
    action: str = ""

    def apply_to_record(self, record: RecordState, n: int) -> RecordState:
        """Count the call as a lapse until it is answered, so that no abandoned call is missed."""
        call = LatestCall(n, self.through, self.offers)
        return replace(record, call=call, lapses=record.lapses + 1)


class Answer(CallCommand, frozen=True, tag="answers"):
    """The witnesses' `values`, in the order of their offers. `hash` is the call's chain hash."""

    call: int
    hash: str
    values: tuple[str, ...]

    def apply_to_record(self, record: RecordState, n: int) -> RecordState:
        call = record.call and replace(record.call, values=self.values, hash=self.hash)
        return replace(record, call=call, lapses=record.lapses - 1)


class Lapse(CallCommand, frozen=True, tag="lapse"):
    """Abandon a call. If no seat was `silent`, the writer failed or the command was refused."""

    call: int
    silent: tuple[str, ...] = ()


class Lapsed(Event, frozen=True, tag="lapsed"):
    call: int
    silent: tuple[str, ...] = ()

    @property
    def survives_undo(self) -> bool:
        return True


def validate_call(decision: AnyDecision, command: Call) -> None:
    hashes = {offer.hash for offer in command.offers}
    if not 1 <= len(hashes) == len(command.offers) <= MAX_OFFERS:
        raise Refused(f"A call has 1 to {MAX_OFFERS} offers, all different.")
    if not all(map(is_32_byte_hex, (*hashes, command.fixes))):
        raise Refused("A call's hashes are each 64 hex digits.")
    if command.through < decision.command_event.n + 2:
        raise Refused("A call is for a command that comes after its answers.")


def validate_answer(decision: AnyDecision, command: Answer) -> None:
    offer_hashes = [offer.hash for offer in _require_preceding_call(decision, command.call).offers]
    if (
        not all(map(is_32_byte_hex, command.values))
        or list(map(compute_offer_hash, command.values)) != offer_hashes
    ):
        raise Refused("These are not the values that the witnesses offered.")


def record_lapse(decision: AnyDecision, command: Lapse) -> None:
    if not set(command.silent) <= set(_require_preceding_call(decision, command.call).seats):
        raise Refused("Only a seat that was called can be listed as not answering.")
    decision.emit(Lapsed(command.call, command.silent))


def check_witnessed(decision: AnyDecision) -> None:
    """Raise `Refused` unless the command has its own answered call, and rolled that call's dice."""
    command_event, latest_call = decision.command_event, decision.record.call
    if not (
        latest_call
        and latest_call.values
        and (latest_call.n, latest_call.through) == (command_event.call, command_event.n)
    ):
        raise Refused(f"#{command_event.call} is not an answered call for this command.")
    if command_event.privacy == "G" or not is_32_byte_hex(command_event.value):
        raise Refused("A witnessed command is never the GM's alone, and has the ledger's value.")
    if not any(type(event) is Rolled and event.call for event in decision.events):
        raise Refused("This command rolls none of the dice that were called for.")


def _require_preceding_call(decision: AnyDecision, n: int) -> LatestCall:
    latest_call = decision.record.call
    if latest_call is None or not latest_call.n == n == decision.command_event.n - 1:
        raise Refused(f"#{n} is not a call that comes directly before this.")
    return latest_call


RULES: Rules = {Call: validate_call, Answer: validate_answer, Lapse: record_lapse}
EVENTS = (Lapsed,)
