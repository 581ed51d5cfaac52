"""Listing, opening and creating the campaigns of one PostgreSQL database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import psycopg

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.ledger.codec import UnsupportedVersionError
from rollbook.ledger.stores.postgres.address import DatabaseAddress
from rollbook.ledger.stores.postgres.database import Database
from rollbook.ledger.stores.postgres.recorder import BYTES_TYPE, SCHEMA, Recorder
from rollbook.ledger.stores.postgres.store import PostgresStore
from rollbook.ledger.stores.tables import APPEND_ONLY_MESSAGE, TABLES, build_table_ddl

_SCHEMA_CREATION_LOCK_ID = int.from_bytes(b"rollbook")

_CREATE_CAMPAIGNS_SQL = """CREATE TABLE campaigns (
    campaign TEXT PRIMARY KEY, name TEXT NOT NULL, format INTEGER NOT NULL)"""

_APPEND_ONLY_TRIGGER_SQL = f"""
    CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE EXCEPTION '{APPEND_ONLY_MESSAGE}'; END $$;
    CREATE TRIGGER events_refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON stored_events
        EXECUTE FUNCTION refuse_change()"""

_SELECT_TYPE_NAMES_SQL = f"""SELECT typname FROM pg_type
    JOIN pg_namespace ON pg_namespace.oid = typnamespace
    WHERE nspname = '{SCHEMA}'"""
"""Selects the schema's type names, which include one for each of its tables."""


class _CampaignRow(NamedTuple):
    """A row of `campaigns`. `key` is the normalised form of `name`."""

    key: str
    name: str
    format: int


class PostgresServer:
    def __init__(self, url: str) -> None:
        self._address = DatabaseAddress(url)

    def open_store(self, name: str) -> PostgresStore:
        """Open the campaign called `name` or, if `name` is empty, the only campaign."""
        campaign = self._select_supported_campaign(name)
        return PostgresStore(Database(self._address), campaign.key, campaign.name)

    def iter_stores(self) -> Iterator[tuple[str, PostgresStore]]:
        """Yield the name and the store of each campaign. The stores share one connection pool."""
        campaigns = self._list_campaigns()
        with closing(Database(self._address)) as database:
            yield from (
                (campaign.name, PostgresStore(database, campaign.key, campaign.name))
                for campaign in campaigns
            )

    @contextmanager
    def create_store(self, name: str) -> Iterator[PostgresStore]:
        """Yield a new campaign's store, which is committed only if the block does not raise."""
        name = limits.normalize_name(name, "A campaign's name")
        key = names.make_key(name)
        self._address.connect().close()
        with closing(Database(self._address)) as database:
            _create_tables(database)
            with database.begin_transaction() as cursor:
                insert_sql = "INSERT INTO campaigns VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
                if not cursor.execute(insert_sql, [key, name, CURRENT_FORMAT]).rowcount:
                    raise Refused(
                        f"{self._address.display_url} already has a campaign "
                        f"{limits.quote_input(name)}, and Rollbook never overwrites one.",
                        Hint(t"Choose another name with {Flag('--campaign')}."),
                        code="exists",
                    )
                yield PostgresStore(database, key, name)

    def _list_campaigns(self) -> list[_CampaignRow]:
        with self._address.connect() as connection:
            try:
                sql = f"SELECT campaign, name, format FROM {SCHEMA}.campaigns ORDER BY campaign"
                return [_CampaignRow(*row) for row in connection.execute(sql)]
            except psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn:
                return []
            except psycopg.Error as error:
                raise self._address.translate_error(error) from None

    def _select_supported_campaign(self, name: str) -> _CampaignRow:
        campaign = self._select_campaign(name)
        if campaign.format > CURRENT_FORMAT:
            raise UnsupportedVersionError(f"format {campaign.format}")
        return campaign

    def _select_campaign(self, name: str) -> _CampaignRow:
        """Return the campaign called `name` or, if `name` is empty, the only campaign.

        The full name is required, since a prefix could later match another group's campaign.
        """
        campaigns, display_url = self._list_campaigns(), self._address.display_url
        if not campaigns:
            raise LedgerError(
                f"{display_url} holds no campaign.",
                Hint(
                    t"Start one with {CommandLine('rollbook init NAME --system GAME')}, or bring "
                    t"one with {CommandLine('rollbook restore')}."
                ),
                code="missing",
            )
        matches = [
            campaign for campaign in campaigns if not name or campaign.key == names.make_key(name)
        ]
        if len(matches) == 1:
            return matches[0]
        known_names = [campaign.name for campaign in campaigns]
        if name:
            refusal = names.build_unknown_name_refusal(name, known_names, "campaign")
            raise LedgerError(
                refusal.content,
                Hint(t"{CommandLine('rollbook campaigns')} lists them."),
                code="missing",
            )
        raise LedgerError(
            f"{display_url} holds {names.format_list(known_names)}.",
            Hint(t"Name one with {Flag('--campaign')}, or in ROLLBOOK_CAMPAIGN."),
            code="which-campaign",
        )


class PooledServer(PostgresServer):
    """Keeps many campaigns open on one connection pool, which only `close` closes."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._database = Database(self._address)

    def open_pooled_store(self, name: str) -> PostgresStore:
        campaign = self._select_supported_campaign(name)
        return _PooledStore(self._database, campaign.key, campaign.name)

    def close(self) -> None:
        self._database.close()


class _PooledStore(PostgresStore):
    def close(self) -> None:
        """Leave the pool open for the other campaigns."""


def _create_tables(database: Database) -> None:
    """Create all the tables atomically, unless they exist.

    An advisory lock is held, since concurrent creation of the same table would fail.
    """
    recorder = database.run_read(lambda: Recorder(database.datastore))
    with database.begin_transaction() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_CREATION_LOCK_ID])
        existing_names = {name for (name,) in cursor.execute(_SELECT_TYPE_NAMES_SQL)}
        if existing_names >= {"campaigns", "stored_events"}:
            return
        if existing_names & {
            "campaigns",
            "stored_events",
            recorder.stored_event_type_name,
            *TABLES,
        }:
            raise LedgerError(
                f"The schema {SCHEMA} of {database.address.display_url} holds tables that are not "
                "Rollbook's, or only some of Rollbook's. Use another database.",
                code="foreign",
            )
        if not cursor.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
            cursor.execute(f"CREATE SCHEMA {SCHEMA}")
        recorder.create_table()
        auxiliary_ddl = (build_table_ddl(table, BYTES_TYPE) for table in TABLES)
        for statement in (_APPEND_ONLY_TRIGGER_SQL, _CREATE_CAMPAIGNS_SQL, *auxiliary_ddl):
            cursor.execute(statement)
