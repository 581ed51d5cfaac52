"""The baseline for replay: unmodified ("stock") eventsourcing."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from rollbook.ledger.atomic_file import create_file_atomically
from rollbook.ledger.record import Record

_LIBRARY_MANAGED_FIELDS = ("n", "type", "at")


class StockAggregate(Aggregate):
    """An aggregate without rules: applying an event is one assignment."""

    @staticmethod
    def create_id() -> UUID:
        return UUID(int=1)

    @event("Happened")
    def record_fields(self, fields: dict[str, Any]) -> None:
        self.latest = fields


def write_stock_copy(record: Record, path: Path) -> None:
    """Write one stock event to `path` for each event of `record`, with the same fields."""
    with (
        create_file_atomically(path) as temporary_path,
        closing(_open_application(temporary_path)) as application,
    ):
        aggregate = StockAggregate()
        for row in record.source.iter_rows(2, record.get_head()):
            fields = json.loads(row.body)
            aggregate.record_fields(
                {key: fields[key] for key in fields if key not in _LIBRARY_MANAGED_FIELDS}
            )
            if row.n % 10_000 == 0:
                application.save(aggregate)
        application.save(aggregate)


def replay_stock_copy(path: Path) -> int:
    with closing(_open_application(path)) as application:
        aggregate: StockAggregate = application.repository.get(StockAggregate.create_id())
    return aggregate.version


def _open_application(path: Path) -> Application[UUID]:
    return Application({"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)})
