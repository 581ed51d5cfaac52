"""Detection of rolls that were repeated after an undo."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from rollbook.domain.core import limits
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.sessions import SessionClosed

_MIN_TURNS_APART = 2
"""An attack this many turns after another is separated from it by a whole turn."""


class _Attempt(NamedTuple):
    """A roll, the other characters in its cause, and the number of turns begun before the roll."""

    roll: Rolled
    opponent_ids: frozenset[int]
    turn_count: int

    def is_unrelated_to(self, undone: _Attempt) -> bool:
        """Return whether this is against another opponent than `undone`, and in a later turn.

        Neither alone is enough, because a GM could disguise a reroll by changing either one.
        """
        return (
            bool(self.opponent_ids and undone.opponent_ids)
            and self.opponent_ids.isdisjoint(undone.opponent_ids)
            and self.turn_count - undone.turn_count >= _MIN_TURNS_APART
        )


class RerollDetector:
    """Pairs each undone roll with that character's next roll for that purpose in the session.

    An unrelated roll is skipped, and the undone roll can still be paired with a later one.
    """

    def __init__(self) -> None:
        self._active: deque[_Attempt] = deque(maxlen=limits.MAX_UNDO_EVENTS)
        self._struck: defaultdict[tuple[int | None, str], deque[_Attempt]] = defaultdict(deque)
        self._turn_starts: list[int] = []
        self._command_events: dict[int, Event] = {}

    def track_event(self, event: Event) -> Rolled | None:
        """Process the next `event`. If it repeats an undone roll, return that roll."""
        if type(event) is Rolled and event.dice and not event.survives_undo:
            undone_roll = self._pair_roll(event)
            return None if event.kept else undone_roll
        if isinstance(event, CommandRecorded):
            self._command_events.clear()
        elif type(event) is Undone:
            self._strike_from(event.first)
        elif isinstance(event, SessionClosed):
            self._active.clear()
            self._struck.clear()
            self._turn_starts.clear()
        else:
            self._command_events[event.n] = event
            if event.begins_turn:
                self._turn_starts.append(event.n)
        return None

    def _pair_roll(self, roll: Rolled) -> Rolled | None:
        cause = self._command_events.get(roll.cause)
        opponent_ids = frozenset(cause.character_ids_involved if cause else ()) - {roll.character}
        attempt = _Attempt(roll, opponent_ids, len(self._turn_starts))
        self._active.append(attempt)
        unpaired = self._struck[roll.character, roll.purpose]
        for undone in unpaired:
            if not attempt.is_unrelated_to(undone):
                unpaired.remove(undone)
                return undone.roll
        return None

    def _strike_from(self, first: int) -> None:
        del self._turn_starts[bisect_left(self._turn_starts, first) :]
        while self._active and self._active[-1].roll.n >= first:
            attempt = self._active.pop()
            self._struck[attempt.roll.character, attempt.roll.purpose].appendleft(attempt)


def build_reroll_chains(events: Iterable[Event]) -> dict[int, list[int]]:
    """Map each undone and repeated roll to the event numbers of all its attempts, in order."""
    detector = RerollDetector()
    chains: dict[int, list[int]] = {}
    for event in events:
        if struck := detector.track_event(event):
            chains[event.n] = chains.setdefault(struck.n, [struck.n])
            chains[event.n].append(event.n)
    return chains
