"""The open session's earlier rolls, looked up in a record's index."""

from collections.abc import Sequence

from rollbook.domain.core.state import RecordState
from rollbook.domain.session_rolls import SessionRolls
from rollbook.ledger.index import hash_key
from rollbook.ledger.record import Record


class SessionIndex(SessionRolls):
    def __init__(self, record: Record, state: RecordState) -> None:
        self._record, self._first_n = record, state.settled + 1

    def count_rolls_with_words(self, words: str) -> int | None:
        entries = self._record.query_index("words", hash_key(words), first=self._first_n)
        return entries[-1].value if entries else None

    def list_secret_rolls(self) -> Sequence[int]:
        return [entry.n for entry in self._record.query_index("secret", "", first=self._first_n)]
