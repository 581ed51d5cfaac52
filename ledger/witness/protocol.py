"""Writing a request with witnessed dice: store a call, wait for answers, then complete or lapse.

The request is decided three times. A trial run finds any refusal, and the command that rolls. A dry
run produces the exact bytes up to that command, which the call commits to. Only the final run, with
the witnesses' values, is stored.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from hashlib import shake_256
from itertools import count
from typing import Any

from msgspec import Struct

from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.event import CommandRecorded, Event, RollingCommand
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import WitnessOffer
from rollbook.domain.dice.derivation import SEED_BYTES, compute_offer_hash
from rollbook.domain.rules.calls import Answer, Call, Lapse
from rollbook.ledger.chain import GENESIS_HASH, compute_rows_digest
from rollbook.ledger.draft import Author, Draft, Environment, WitnessedCommand
from rollbook.ledger.ledger import Ledger

ANSWER_TIMEOUT_SECONDS = 3.0
MAX_CALLS_PER_REQUEST = 3
"""After this many lapses, the request is rolled without witnesses."""

_POLL_INTERVAL_SECONDS = 0.01


class _CompletedRequest[T](Struct, frozen=True):
    result: T


class _PendingCall(Struct, frozen=True):
    """A stored call. `secret` and `timestamp` let the request reproduce its dry run's bytes."""

    call: Call
    witnessed_command: WitnessedCommand
    secret: bytes
    timestamp: datetime


class _RollbackError(Exception):
    """Raised inside a savepoint to roll back a dry run."""


class CallRequiredError(Exception):
    """The command in `rolling_event` draws dice to which witnesses should contribute."""

    def __init__(self, rolling_event: CommandRecorded[Any]) -> None:
        super().__init__()
        self.rolling_event = rolling_event


def apply_unless_rolling[T](draft: Draft, action: Callable[[Draft], T]) -> T:
    """Run `action` on `draft`. If it needs a call, roll it back and raise `CallRequiredError`."""
    first_n = draft.get_head() + 1
    with draft.begin_savepoint():
        result = action(draft)
        if rolling_event := _find_command_to_witness(draft.iter_events(first_n, draft.get_head())):
            raise CallRequiredError(rolling_event)
    return result


def write_witnessed[T](
    ledger: Ledger,
    action: Callable[[Draft], T],
    author_name: str,
    on_stored: Callable[[], None] = lambda: None,
) -> T:
    """Run `Ledger.write`, with every live witness contributing to the dice.

    `on_stored` is called after a call or a lapse is stored, so that witnesses can be notified
    without delay.
    """
    unanswered_hashes: set[str] = set()
    for _ in range(MAX_CALLS_PER_REQUEST):
        if not ledger.offers.list_live_offers():
            break
        outcome = ledger.write(
            lambda draft: _add_call_or_request(
                ledger, draft, action, Author(author_name), unanswered_hashes
            )
        )
        if isinstance(outcome, _CompletedRequest):
            return outcome.result
        on_stored()
        values = _wait_for_answers(ledger, outcome.call.offers)
        unanswered_offers = [offer for offer in outcome.call.offers if offer.hash not in values]
        if unanswered_offers:
            ledger.offers.pause_devices(unanswered_offers)
            unanswered_hashes.update(offer.hash for offer in unanswered_offers)
            _record_lapse(ledger, outcome, Author(author_name), unanswered_offers)
            on_stored()
        elif completed := _complete_call(ledger, outcome, values, action, Author(author_name)):
            return completed.result
    return ledger.write(action)


def _add_call_or_request[T](
    ledger: Ledger,
    draft: Draft,
    action: Callable[[Draft], T],
    author: Author,
    unanswered_hashes: set[str],
) -> _CompletedRequest[T] | _PendingCall:
    """Add a call to `draft`, or the request itself if there is no roll to witness or no witness."""
    call_n, environment = draft.get_head() + 1, ledger.environment
    offers = tuple(
        offer for offer in ledger.offers.list_live_offers() if offer.hash not in unanswered_hashes
    )
    try:
        return _CompletedRequest(apply_unless_rolling(draft, action) if offers else action(draft))
    except CallRequiredError as error:
        rolling_event = error.rolling_event
    witnessed_command = WitnessedCommand(
        call_n, rolling_event.n + 2, environment.random_bytes(SEED_BYTES).hex()
    )
    secret, timestamp = environment.random_bytes(SEED_BYTES), environment.now()
    with (
        _begin_dry_run(draft, witnessed_command, author),
        draft.use_witnessed_dice(
            witnessed_command, _build_deterministic_environment(secret, timestamp)
        ),
    ):
        action(draft)
        committed_digest = compute_rows_digest(
            draft.source.iter_rows(call_n + 2, witnessed_command.command_n)
        )
    call = Call(
        offers,
        witnessed_command.command_n,
        committed_digest,
        "" if rolling_event.blind else rolling_event.command.type,
    )
    draft.execute(call, author)
    return _PendingCall(call, witnessed_command, secret, timestamp)


def _find_command_to_witness(events: Iterator[Event]) -> CommandRecorded[Any] | None:
    """Return the first command in `events` that draws ledger dice, if it can be witnessed.

    A GM-only command cannot be witnessed. Nor can a command that takes a sequence of typed faces:
    the number of faces required can depend on the ledger's dice, and no user can be prompted during
    a call. Pools typed for a round are allowed, since they are complete before anything is rolled.
    """
    command_event, has_drawn = None, False
    for event in events:
        if isinstance(event, CommandRecorded):
            if has_drawn:
                break
            command_event = event
        elif isinstance(event, Rolled) and event.dice and not event.kept:
            has_drawn |= event.source == "ledger"
    if command_event is None or command_event.privacy == "G" or not has_drawn:
        return None
    command = command_event.command
    return (
        None
        if isinstance(command, RollingCommand) and (command.has_faces or command.ask)
        else command_event
    )


@contextmanager
def _begin_dry_run(
    draft: Draft, witnessed_command: WitnessedCommand, author: Author
) -> Iterator[None]:
    """Add a placeholder call and answer to `draft`, run the block, and roll everything back."""
    value = witnessed_command.ledger_value
    with suppress(_RollbackError), draft.begin_savepoint():
        draft.execute(
            Call(
                (WitnessOffer("", compute_offer_hash(value)),),
                witnessed_command.command_n,
                GENESIS_HASH,
            ),
            author,
        )
        draft.execute(Answer(witnessed_command.call_n, GENESIS_HASH, (value,)), author)
        yield
        raise _RollbackError


def _build_deterministic_environment(secret: bytes, timestamp: datetime) -> Environment:
    counter = count()
    return Environment(
        lambda: timestamp, lambda size: shake_256(secret + b"%d" % next(counter)).digest(size)
    )


def _wait_for_answers(ledger: Ledger, offers: Sequence[WitnessOffer]) -> dict[str, str]:
    """Return the values that arrive in time, by offer hash, and pause devices that are slow."""
    start_time, expected_hashes = time.monotonic(), {offer.hash for offer in offers}
    seconds_by_answer: dict[str, float] = {}
    while True:
        ledger.offers.changed.clear()
        values, seconds = ledger.offers.get_answers(), time.monotonic() - start_time
        for offer_hash in expected_hashes & values.keys():
            seconds_by_answer.setdefault(values[offer_hash], seconds)
        if expected_hashes <= values.keys() or seconds > ANSWER_TIMEOUT_SECONDS:
            ledger.offers.pause_slow_devices(seconds_by_answer)
            return values
        # The timeout makes this a poll, because other processes cannot set `changed`.
        ledger.offers.changed.wait(_POLL_INTERVAL_SECONDS)


def _complete_call[T](
    ledger: Ledger,
    pending_call: _PendingCall,
    values: dict[str, str],
    action: Callable[[Draft], T],
    author: Author,
) -> _CompletedRequest[T] | None:
    """Store the answers and the request. Return None if another writer has closed the call."""
    call, witnessed_command = pending_call.call, pending_call.witnessed_command

    def add_answer_and_request(draft: Draft) -> _CompletedRequest[T] | None:
        if draft.open_call_n != witnessed_command.call_n:
            return None
        ordered_values = tuple(values[offer.hash] for offer in call.offers)
        draft.execute(
            Answer(
                witnessed_command.call_n, draft.get_hash(witnessed_command.call_n), ordered_values
            ),
            author,
        )
        with draft.use_witnessed_dice(
            witnessed_command,
            _build_deterministic_environment(pending_call.secret, pending_call.timestamp),
        ):
            result = action(draft)
        committed_rows = draft.source.iter_rows(witnessed_command.call_n + 2, call.through)
        assert compute_rows_digest(committed_rows) == call.fixes, (
            "the rows differ from those of the dry run"
        )
        return _CompletedRequest(result)

    try:
        return ledger.write(add_answer_and_request, own_call_n=witnessed_command.call_n)
    except Exception:
        with suppress(RollbookError):
            _record_lapse(ledger, pending_call, author, ())
        raise


def _record_lapse(
    ledger: Ledger,
    pending_call: _PendingCall,
    author: Author,
    unanswered_offers: Sequence[WitnessOffer],
) -> None:
    call_n = pending_call.witnessed_command.call_n
    seats = tuple(dict.fromkeys(offer.seat for offer in unanswered_offers))

    def add_lapse(draft: Draft) -> None:
        if draft.open_call_n == call_n:
            draft.execute(Lapse(call_n, seats), author)

    ledger.write(add_lapse, own_call_n=call_n)
