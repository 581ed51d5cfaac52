"""A player's replica of a record that is still being written, verified incrementally."""

from collections.abc import Collection, Sequence

from rollbook.domain.rules.sessions import SessionClosed
from rollbook.ledger.chain import CorruptEventError, Receipt
from rollbook.ledger.export_file import parse_export_line
from rollbook.ledger.index import iter_index_entries
from rollbook.ledger.record import Record
from rollbook.ledger.row_source import ExtendedSource, RowSource
from rollbook.ledger.verify import build_verifier
from rollbook.ledger.verify.report import Report


class ReplicaRecord(Record):
    """An export plus the lines received since. `report` covers both."""

    def __init__(self, export: RowSource, receipts: Collection[Receipt]) -> None:
        self._extended_source = ExtendedSource(export, export.get_head())
        super().__init__(self._extended_source)
        self._verifier = build_verifier(self, self.get_head())
        if self._verifier.check_new_events(self.get_head()):
            self._verifier.finish(receipts)

    @property
    def report(self) -> Report:
        return self._verifier.report

    def extend(self, lines: Sequence[bytes]) -> bool:
        """Append and verify `lines`, which must be complete commands. Return whether they verify.

        If they close a session, append nothing and return False: the session's secrets must then be
        revealed, and only a new export contains them.
        """
        try:
            rows = [parse_export_line(n, line) for n, line in enumerate(lines, self.get_head() + 1)]
            events = list(self.codec.decode_rows(rows))
        except CorruptEventError as error:
            self.report.add_problem(error.n, f"The room sent something else: {error.reason}.")
            return False
        if any(isinstance(event, SessionClosed) for event in events):
            return False
        self._index.add(iter_index_entries(events))
        self._extended_source.appended_rows += rows
        if self._verifier.check_new_events(self.get_head()):
            self._verifier.finish(())
        return self.report.ok

    def close(self) -> None:
        self._extended_source.source.close()
