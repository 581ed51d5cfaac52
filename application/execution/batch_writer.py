"""Batching of concurrent requests into one transaction.

Most of a command's latency is the disk sync, so eight simultaneous rolls should cost one or two
syncs, not eight. While witnesses are connected, each roll needs its own witness call, so rolls are
stored one at a time. Between two calls, every queued request that needs no call is stored.
"""

from collections.abc import Callable, Sequence
from threading import Condition

from rollbook.application.execution.execution import Execution, Outcome
from rollbook.domain.core.errors import RollbookError
from rollbook.ledger.draft import Draft
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.witness.protocol import (
    CallRequiredError,
    apply_unless_rolling,
    write_witnessed,
)

_Outcomes = dict[Execution, Outcome | BaseException]


class BatchWriter:
    """A queue of executions for one ledger. One waiting thread at a time writes the whole queue.

    `on_stored` is called when there are new events that subscribers should receive.
    """

    def __init__(self, on_stored: Callable[[], None]) -> None:
        self._on_stored = on_stored
        self._condition = Condition()
        self._queue: list[Execution] = []
        self._outcomes: _Outcomes = {}
        self._is_writing = False
        self._is_call_next = False
        self._awaiting_call: set[Execution] = set()
        """The queued executions that are known to need a call, so that each is tried only once."""

    def write(self, ledger: Ledger, execution: Execution) -> Outcome:
        """Queue `execution`, and return its outcome once it is stored."""
        with self._condition:
            self._queue.append(execution)
        while batch := self._wait_for_batch(execution):
            self._write_batch(ledger, batch)
        outcome = self._outcomes.pop(execution)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _wait_for_batch(self, execution: Execution) -> list[Execution]:
        """Return the batch for this thread to write, or [] once `execution` has an outcome."""
        with self._condition:
            self._condition.wait_for(lambda: execution in self._outcomes or not self._is_writing)
            if execution in self._outcomes:
                return []
            self._is_writing = True
            return list(self._queue)

    def _write_batch(self, ledger: Ledger, batch: Sequence[Execution]) -> None:
        # Calls alternate with the other requests, so that neither kind can starve the other.
        is_call_next, self._is_call_next = self._is_call_next, False
        untried = [execution for execution in batch if execution not in self._awaiting_call]
        outcomes: _Outcomes
        try:
            if is_call_next or len(batch) == 1 or not untried:
                batch, first = batch[:1], batch[0]
                author_name = first.author.name
                outcomes = {
                    first: write_witnessed(ledger, first.apply_to, author_name, self._on_stored)
                }
            else:
                batch, has_witnesses = untried, bool(ledger.offers.list_live_offers())
                outcomes = ledger.write(lambda draft: _apply_batch(draft, batch, has_witnesses))
                self._awaiting_call.update(batch)
                self._is_call_next = len(outcomes) < len(self._awaiting_call)
        except BaseException as error:  # The thread of each execution in `batch` raises it again.
            outcomes = dict.fromkeys(batch, error)
        try:
            if len(outcomes) == len(self._queue):  # Otherwise the next batch sends these events.
                self._on_stored()
        finally:
            self._publish_outcomes(outcomes)

    def _publish_outcomes(self, outcomes: _Outcomes) -> None:
        with self._condition:
            self._queue = [execution for execution in self._queue if execution not in outcomes]
            self._awaiting_call -= outcomes.keys()
            self._outcomes |= outcomes
            self._is_writing = False
            self._condition.notify_all()


def _apply_batch(draft: Draft, batch: Sequence[Execution], has_witnesses: bool) -> _Outcomes:
    """Apply the executions that need no witness call, and return their outcomes.

    A refusal is returned, not raised, so that the rest of the batch is stored.
    """
    outcomes: _Outcomes = {}
    for execution in batch:
        try:
            outcomes[execution] = (
                apply_unless_rolling(draft, execution.apply_to)
                if has_witnesses
                else execution.apply_to(draft)
            )
        except RollbookError as refusal:
            outcomes[execution] = refusal
        except CallRequiredError:
            continue
    return outcomes
