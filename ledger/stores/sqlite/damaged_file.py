"""Read-only access to the surviving events of a ledger file that SQLite cannot open."""

from array import array
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from rollbook.ledger.chain import CorruptEventError, Row
from rollbook.ledger.row_source import RowSource
from rollbook.ledger.stores.sqlite.pages import PageReader

_MIN_EVENT_BYTES = 64
_PROBE_PAGE_COUNT = 64


class CorruptLedgerFile(RowSource):
    """A row source that scans the raw pages of a corrupt file.

    `get_head` returns the number of the first lost event. Reading up to the head therefore raises
    `CorruptEventError`, and the surviving events cannot be mistaken for the complete record.
    """

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._page_reader = PageReader(path)

    def contains_events(self) -> bool:
        """Return whether the first pages hold any events, regardless of the file's header."""
        return any(
            any(self._iter_page_events(page_number))
            for page_number in self._page_reader.page_numbers[:_PROBE_PAGE_COUNT]
        )

    def get_head(self) -> int:
        return self._page_numbers_by_event.index(0, 1)

    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        first_lost_n = self.get_head()
        page_rows: dict[int, Row] = {}
        for n in range(first, last + 1):
            if n >= first_lost_n:
                raise CorruptEventError(
                    first_lost_n,
                    f"the file is cut short or unreadable{_describe_position(first_lost_n - 1)}",
                )
            if n not in page_rows:
                page_rows = {
                    row.n: row for row in self._iter_page_events(self._page_numbers_by_event[n])
                }
            yield page_rows[n]

    def find_seed(self, commitment: str) -> str | None:
        expected_key = [b"main", commitment.encode()]
        rows = (
            row
            for page_number in self._page_reader.page_numbers
            for _, row in self._page_reader.iter_rows(page_number)
        )
        seeds = (row[2] for row in rows if len(row) == 3 and row[:2] == expected_key)
        return next((seed.decode(errors="replace") for seed in seeds), None)

    def close(self) -> None:
        self._page_reader.close()

    @cached_property
    def _page_numbers_by_event(self) -> array[int]:
        """The page number of each event, or 0 if it was not found. The last item is always 0."""
        max_event_count = (
            len(self._page_reader.page_numbers) * self._page_reader.page_size // _MIN_EVENT_BYTES
        )
        page_numbers = array("I", [0]) * (max_event_count + 2)
        for page_number in self._page_reader.page_numbers:
            for row in self._iter_page_events(page_number):
                if 0 < row.n <= max_event_count and not page_numbers[row.n]:
                    page_numbers[row.n] = page_number
        return page_numbers

    def _iter_page_events(self, page_number: int) -> Iterator[Row]:
        for n, columns in self._page_reader.iter_rows(page_number):
            if len(columns) == 4 and len(columns[2]) == 66 and columns[2][1:2] == b":":
                topic = columns[2].decode(errors="replace")
                yield Row(n, topic[:1], topic[2:], columns[3])


def _describe_position(last_valid_n: int) -> str:
    return (
        f" after #{last_valid_n}, its last sound event" if last_valid_n else " from its first event"
    )
