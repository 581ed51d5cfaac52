"""The interface through which rules query the open session's earlier rolls.

This data grows with every roll, so it is kept out of state, which is copied for each event. A
ledger implements it with its index, and `verify` with the events that it has read.
"""

from collections.abc import Sequence


class SessionRolls:
    """The open session's rolls. This base class represents a session with none."""

    def count_rolls_with_words(self, words: str) -> int | None:
        """Return the number of rolls made with a player's own `words`.

        Return None if `words` have not been used in this session.
        """
        return None

    def list_secret_rolls(self) -> Sequence[int]:
        """Return the event numbers of the rolls that will be revealed when the session ends."""
        return ()
