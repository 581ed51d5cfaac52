"""The open session's earlier rolls, for a reader that sees every event in order."""

from collections.abc import Sequence

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.sessions import SessionClosed
from rollbook.domain.session_rolls import SessionRolls


class SessionRollTracker(SessionRolls):
    def __init__(self) -> None:
        self._roll_counts_by_words: dict[str, int] = {}
        self._secret_rolls: list[int] = []

    def track_event(self, event: Event) -> None:
        if type(event) is CommandRecorded:
            if event.own_words:
                self._roll_counts_by_words[event.own_words] = 0
        elif type(event) is Rolled:
            if event.words:
                self._roll_counts_by_words[event.words] = event.count
            if event.privacy == "S":
                self._secret_rolls.append(event.n)
        elif isinstance(event, SessionClosed):
            self._roll_counts_by_words, self._secret_rolls = {}, []

    def count_rolls_with_words(self, words: str) -> int | None:
        return self._roll_counts_by_words.get(words)

    def list_secret_rolls(self) -> Sequence[int]:
        return self._secret_rolls
