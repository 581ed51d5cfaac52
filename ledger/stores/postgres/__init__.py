"""Any number of ledgers in one PostgreSQL database. This requires the extra `postgres`."""

from rollbook.ledger.stores.postgres.server import PostgresServer

__all__ = ["PostgresServer"]
