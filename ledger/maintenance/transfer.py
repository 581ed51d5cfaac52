"""Copying a campaign, with every hash preserved, to an export, a new ledger or a backup."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.rules.campaign import Restore, RestoreSource
from rollbook.domain.rules.sessions import matches_commitment
from rollbook.ledger.chain import (
    GENESIS_HASH,
    CorruptEventError,
    Receipt,
    Row,
    iter_hash_checked_rows,
)
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.export_file import encode_export_line
from rollbook.ledger.index import IndexEntry
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, create_store
from rollbook.ledger.progress import ProgressCallback, ignore_progress, iter_with_progress
from rollbook.ledger.record import Record
from rollbook.ledger.row_source import RowSource
from rollbook.ledger.stores.seats import copy_seats
from rollbook.ledger.stores.sqlite import SqliteStore
from rollbook.ledger.stores.sqlite.damaged_file import CorruptLedgerFile
from rollbook.ledger.stores.store import Batch, Store

_ROWS_PER_BATCH = 5_000


class RestoreResult(Struct, frozen=True):
    """The result of `restore_into`. `receipt` is for the last event copied.

    `appended_range` holds the numbers of the events that record the restore. `ended_session_number`
    is the session that was open in the source, if its seed was copied too. `link_count` is the
    number of the live room's links that were copied.
    """

    location: Location
    receipt: Receipt
    appended_range: range
    ended_session_number: int | None
    link_count: int


class PrefixSource(RowSource):
    """The rows of `full_source` up to event `last`, without its caches."""

    def __init__(self, source: RowSource, last: int) -> None:
        self.full_source, self.last, self.name = source, last, source.name

    def get_head(self) -> int:
        return self.last

    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        return self.full_source.iter_rows(first, last)


def iter_export_lines(record: Record, *, is_gm: bool, after: int = 0) -> Iterator[bytes]:
    """Yield the export lines of the events that follow event `after`.

    Unless `is_gm`, withhold GM-only events and the open session's secret rolls. No event is
    decoded, so that a player can receive a corrupt record and detect the corruption.
    """
    head = record.get_head()
    last_close_n = _get_last_session_close_n(record, head)
    for row in record.source.iter_rows(after + 1, head):
        is_secret = row.privacy == "G" or (row.privacy == "S" and row.n > last_close_n)
        yield encode_export_line(row, withhold=is_secret and not is_gm)


def _get_last_session_close_n(record: Record, head: int) -> int:
    """Return the number of the last event that closed a session, or 0.

    The index is keyed by session number, so successive ranges of numbers are queried.
    """
    entries: list[IndexEntry] = []
    while page := record.query_index(
        "session-end", *range(len(entries) + 1, len(entries) + 500), last=head
    ):
        entries += page
    return entries[-1].n if entries else 0


def restore_into(
    location: Location,
    events: PrefixSource,
    source: RestoreSource,
    author: Author,
    progress: ProgressCallback = ignore_progress,
) -> RestoreResult:
    """Create a ledger of `events`, and record in that ledger a restore from `source`.

    An open session is ended, since the original ledger may have rolled further dice from the
    session's seed, or revealed the seed. Play continues in a new session. If the seed is missing,
    the open session is abandoned instead.

    A link that was revoked after a backup was made is not copied, and nor is a backup's GM link.
    """
    location = location.fill_default_campaign(
        Record(events).get_state_at(min(2, events.last)).record.name
    )

    def append_restore(draft: Draft) -> int | None:
        ended_session_number = None
        if session := draft.state.record.session:
            draft.execute(end_command := draft.build_end_session(), author)
            if end_command.seed:
                draft.execute(draft.build_start_session(session.title), author)
                ended_session_number = session.number
        # This comes last, so that `audit` lists it for the rolls of the new session.
        draft.execute(Restore(source, events.last), author)
        return ended_session_number

    with create_store(location) as store:
        campaign = _fill_store(store, events, progress)
        link_count = 0
        if isinstance(events.full_source, Store):
            link_count = copy_seats(events.full_source, store, is_backup=source == "backup")
        ended_session_number = campaign.write(append_restore)
        appended_range = range(events.last + 1, campaign.get_head() + 1)
        return RestoreResult(
            location,
            campaign.get_receipt(events.last),
            appended_range,
            ended_session_number,
            link_count,
        )


def back_up_ledger(
    campaign: Ledger, path: Path, progress: ProgressCallback = ignore_progress
) -> Receipt:
    """Write a consistent copy of `campaign` to the SQLite file `path`, and return its receipt.

    Raise `CorruptEventError` if the hash chain is broken.
    """
    if not isinstance(campaign.store, SqliteStore):
        events = PrefixSource(campaign.store, campaign.get_head())
        with create_store(Location(str(path))) as target:
            copy_seats(campaign.store, target)
            return _fill_store(target, events, progress).get_receipt(events.last)
    with campaign.store.create_copy(path) as store:
        backup_record = Record(store)
        if error := find_first_corruption(store, progress):
            raise error
        return backup_record.get_receipt(backup_record.get_head())


def find_first_corruption(
    source: RowSource, progress: ProgressCallback = ignore_progress
) -> CorruptEventError | None:
    """Return the error for the first row of `source` that breaks the hash chain, if any."""
    try:
        for _ in iter_hash_checked_rows(
            GENESIS_HASH, iter_with_progress(source.iter_rows(1, source.get_head()), progress)
        ):
            pass
    except CorruptEventError as error:
        return error
    return None


def _fill_store(store: Store, events: PrefixSource, progress: ProgressCallback) -> Ledger:
    """Copy `events` and the open session's seed into an empty `store`."""
    _copy_rows(events, store, lambda event_count: progress(event_count // 2))
    campaign = Ledger(store)
    campaign.rebuild_caches(lambda event_count: progress((events.last + event_count) // 2))
    if session := campaign.state.record.session:
        seed = _find_seed(events.full_source, session.commitment)
        if seed and matches_commitment(seed, session.commitment):
            store.save_seed(session.commitment, seed)
    return campaign


def _copy_rows(events: PrefixSource, store: Store, progress: ProgressCallback) -> None:
    for first in range(1, events.last + 1, _ROWS_PER_BATCH):
        rows = list(events.iter_rows(first, min(events.last, first + _ROWS_PER_BATCH - 1)))
        if withheld_row := next((row for row in rows if row.withheld_digest), None):
            raise Refused(
                f"This is a players' export: #{withheld_row.n} is withheld.",
                Hint(t"Restore from one made with {CommandLine('export --gm')}."),
                code="withheld",
            )
        store.append(Batch(rows, ()))
        progress(rows[-1].n)


def _find_seed(source: RowSource, commitment: str) -> str | None:
    return source.find_seed(commitment) if isinstance(source, Store | CorruptLedgerFile) else None
