"""Sources of a record's rows: a database, an export, or a draft on top of either."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from msgspec import Struct

from rollbook.ledger.chain import Row


class Snapshot(Struct, frozen=True):
    """The cached state just after event `n`, as JSON."""

    n: int
    version: int
    checksum: str
    body: bytes


class RowSource(ABC):
    name: str
    """The display name, for messages. It never contains a password."""

    @abstractmethod
    def get_head(self) -> int:
        """Return the number of the newest event, which is always the last event of a command."""

    @abstractmethod
    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        """Yield rows `first` to `last`, reading in pages. A gap raises `CorruptEventError`."""

    def find_snapshot(self, max_n: int) -> Snapshot | None:
        """Return the newest snapshot at or before event `max_n`, if any."""
        return None

    def close(self) -> None:  # noqa: B027
        """Close the source's files and connections."""


class ExtendedSource(RowSource):
    """The rows of `source` up to event `base_n`, followed by the in-memory `appended_rows`."""

    def __init__(self, source: RowSource, base_n: int) -> None:
        self.source, self.base_n, self.name = source, base_n, source.name
        self.appended_rows: list[Row] = []

    def get_head(self) -> int:
        return self.base_n + len(self.appended_rows)

    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        yield from self.source.iter_rows(first, min(last, self.base_n))
        yield from self.appended_rows[max(0, first - self.base_n - 1) : max(0, last - self.base_n)]

    def find_snapshot(self, max_n: int) -> Snapshot | None:
        return self.source.find_snapshot(min(max_n, self.base_n))
