"""Opening or creating the record that `--ledger` names: a SQLite file, an export or a URL."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.draft import Author, Environment
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.record import Record
from rollbook.ledger.row_source import RowSource
from rollbook.ledger.stores import sqlite
from rollbook.ledger.stores.store import Store
lazy from rollbook.ledger.export_file import ExportFile
lazy from rollbook.ledger.stores.postgres import PostgresServer
lazy from rollbook.ledger.stores.sqlite.damaged_file import CorruptLedgerFile

DEFAULT_LEDGER_PATH = "campaign.rollbook"

_DATABASE_URL_PATTERN = re.compile(
    r"\s*([a-z][a-z0-9+.:-]+://|postgres(ql)?:)|.*\bpassword\s*=", re.IGNORECASE
)


class Location(Struct, frozen=True):
    """A file path or PostgreSQL URL, in `ledger`.

    `campaign` selects one of the campaigns in a PostgreSQL database. A file holds only one.
    """

    ledger: str = DEFAULT_LEDGER_PATH
    campaign: str = ""

    @property
    def is_url(self) -> bool:
        """Whether `ledger` resembles a database URL, even a malformed one.

        Such text may contain a password, so it must never be displayed.
        """
        return _DATABASE_URL_PATTERN.match(self.ledger) is not None

    @property
    def path(self) -> Path:
        # `Path.expanduser` would raise for an unknown user, as in `~nobody`.
        return Path(os.path.expanduser(self.ledger))  # noqa: PTH111

    @property
    def is_missing_file(self) -> bool:
        """Whether `ledger` is a path at which nothing exists."""
        return not (self.is_url or os.path.lexists(self.path))

    def fill_default_campaign(self, name: str) -> Location:
        """Return a copy whose `campaign` is `name`, unless `campaign` is already set."""
        return replace(self, campaign=self.campaign or name)


def open_record(location: Location, environment: Environment = Environment()) -> Record:
    """Open `location` as a `Ledger`, or as a read-only `Record` if it is an export or corrupt."""
    source = _open_source(location)
    record = Ledger(source, environment) if isinstance(source, Store) else Record(source)
    record.reopen = partial(open_record, location)
    return record


def iter_records(location: Location) -> Iterator[tuple[str, Record]]:
    """Yield the `--campaign` name and the record of each campaign at `location`.

    Finish using each record before advancing the iterator.
    """
    if location.is_url:
        yield from (
            (name, Ledger(store)) for name, store in _get_postgres_server(location).iter_stores()
        )
    else:
        with open_record(location) as record:
            yield "", record


def require_writable(record: Record) -> Ledger:
    """Return `record` as a `Ledger`, or raise `LedgerError` if it is read-only."""
    if isinstance(record, Ledger):
        return record
    if not isinstance(record.source, ExportFile):
        record.get_current_history()  # The file is corrupt: this raises with the event number.
    raise LedgerError(
        f"{record.source.name} is an export, which is read-only. Ask the GM to record this, or "
        "use the live room.",
        Hint(t"{CommandLine('restore')} makes a ledger of a GM's export."),
        code="read-only",
    )


def create_store(location: Location) -> AbstractContextManager[Store]:
    """Yield an empty store, which is committed only if the block exits without error."""
    if location.is_url:
        return _get_postgres_server(location).create_store(location.campaign)
    return sqlite.create_sqlite_store(location.path)


def create_ledger(
    location: Location,
    name: str,
    system: str,
    rules: Sequence[tuple[str, str]] = (),
    author: Author = Author(),
    environment: Environment = Environment(),
    *,
    preset: str = "",
) -> Ledger:
    location = location.fill_default_campaign(name)
    with create_store(location) as store:
        Ledger(store, environment).initialize_campaign(name, system, rules, author, preset)
    return require_writable(open_record(location, environment))


def _open_source(location: Location) -> RowSource:
    if location.is_url:
        return _get_postgres_server(location).open_store(location.campaign)
    try:
        return _open_file(location.path)
    except OSError as error:
        raise LedgerError(f"{location.path} cannot be opened: {error.strerror}.") from None


def _open_file(path: Path) -> RowSource:
    if not path.is_file():
        problem = "is a folder, not a ledger" if path.is_dir() else "does not exist"
        raise LedgerError(
            f"{path} {problem}.",
            Hint(
                t"Start a campaign with {CommandLine('rollbook init NAME --system GAME')}, or "
                t"name its ledger with {Flag('--ledger')}."
            ),
            code="missing",
        )
    if not path.stat().st_size:
        raise LedgerError(
            f"{path} is empty.",
            Hint(
                t"Use a backup, or delete it and start again with {CommandLine('rollbook init')}."
            ),
            code="foreign",
        )
    try:
        return sqlite.open_sqlite_store(path) or ExportFile(path)
    except LedgerError as error:
        if error.code not in (CorruptEventError.code, "foreign"):
            raise
        # `CorruptLedgerFile` is imported lazily, to reduce start-up time.
        with closing(CorruptLedgerFile(path)) as corrupt_file:
            if error.code == "foreign" and not corrupt_file.contains_events():
                raise
        return CorruptLedgerFile(path)


def _get_postgres_server(location: Location) -> PostgresServer:
    if not re.match(r"\s*postgres(ql)?://", location.ledger, re.IGNORECASE):
        raise LedgerError(
            "The ledger's address is not one that Rollbook can use. Name a file, or a database "
            "as postgresql://USER:PASSWORD@HOST/DATABASE.",
            code="bad-url",
        )
    try:
        from rollbook.ledger.stores.postgres import (
            PostgresServer,  # The PostgreSQL driver is an optional extra.
        )
    except ImportError:
        raise LedgerError(
            "A ledger in PostgreSQL needs Rollbook's extra `postgres`, which is not installed. "
            "In Rollbook's source directory, run `uv tool install --python 3.15 '.[postgres]'`.",
            code="missing-extra",
        ) from None
    return PostgresServer(location.ledger)
