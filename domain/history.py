"""Folding events into state. An undo restores an earlier game state; other events are applied."""

from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from operator import itemgetter
from typing import Self

from rollbook.domain.core import limits
from rollbook.domain.core.event import CommandRecorded, Event, GameEvent, RecordEvent, Withheld
from rollbook.domain.core.hidden_characters import apply_hidden_event
from rollbook.domain.core.state import AnyGameState, AnyState, State
from rollbook.domain.decision import AnyDecision
from rollbook.domain.imported.revisions import ImportWithdrawn
from rollbook.domain.rules.corrections import Undone

_PRUNE_THRESHOLD_EVENTS = limits.MAX_UNDO_EVENTS * 6 // 5

_get_event_number = itemgetter(0)


class UndoOutOfRangeError(Exception):
    """An undo strikes event `first`, which precedes this history. Fold from an earlier state."""

    def __init__(self, first: int) -> None:
        self.first = first


class History:
    """The current state, and a checkpoint of the game before each recent command not yet undone.

    States share their unchanged parts, so checkpoints use little memory.
    """

    def __init__(self, state: AnyState) -> None:
        self.n, self.record = state.n, state.record
        self.game: AnyGameState = state.game
        self.start_n = state.n
        self._checkpoints: list[tuple[int, AnyGameState]] = []
        self._surviving_events: list[GameEvent] = []

    @property
    def state(self) -> AnyState:
        return State(self.n, self.record, self.game)

    def fork(self) -> Self:
        """Return a copy that can be extended without changing this history."""
        fork = copy(self)
        fork._checkpoints, fork._surviving_events = (
            list(self._checkpoints),
            list(self._surviving_events),
        )
        return fork

    def extend(self, events: Iterable[Event]) -> Self:
        for event in events:
            if isinstance(event, GameEvent):
                game = self.game
                self.game = apply_hidden_event(event, game) if event.hidden else event.apply(game)
                if event.survives_undo:
                    self._surviving_events.append(event)
                    if type(event) is ImportWithdrawn:
                        self.record = event.close_disputes(self.record)
            elif isinstance(event, RecordEvent):
                self.record = event.apply(self.record)
                if type(event) is CommandRecorded and not event.command.survives_undo:
                    self._save_checkpoint(event.n)
            elif type(event) is Undone:
                self._restore_checkpoint(event.first)
            elif type(event) is Withheld:
                self._save_checkpoint(event.n)
            self.n = event.n
        return self

    def append_decision(self, decision: AnyDecision) -> None:
        """Append a `decision` that was made in the current state, reusing its resulting state.

        If the command `survives_undo`, its events are folded again instead: only such a command can
        emit an undo, or events that must be reapplied after one.
        """
        if decision.command_event.command.survives_undo:
            self.extend((decision.command_event, *decision.events))
        else:
            self._save_checkpoint(decision.command_event.n)
            self.n, self.record, self.game = decision.next_n - 1, decision.record, decision.game

    def _save_checkpoint(self, n: int) -> None:
        """Save the game state from before command `n`. Discard checkpoints that no undo can use."""
        self._checkpoints.append((n, self.game))
        oldest = self._checkpoints[0][0]
        if oldest < self.record.settled or n - oldest > _PRUNE_THRESHOLD_EVENTS:
            undo_limit = max(n - limits.MAX_UNDO_EVENTS - 2, self.record.settled)
            del self._checkpoints[
                : bisect_left(self._checkpoints, undo_limit, key=_get_event_number)
            ]
            self._surviving_events = [
                event for event in self._surviving_events if event.n > undo_limit
            ]

    def _restore_checkpoint(self, first: int) -> None:
        if 0 < first <= self.start_n:
            raise UndoOutOfRangeError(first)
        index = bisect_left(self._checkpoints, first, key=_get_event_number)
        if index == len(self._checkpoints) or self._checkpoints[index][0] != first:
            raise LookupError(f"#{first} is not a command that has an undo checkpoint")
        self.game = self._checkpoints[index][1]
        del self._checkpoints[index:]
        for event in self._surviving_events:
            if event.n > first:
                self.game = event.apply(self.game)
