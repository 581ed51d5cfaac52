"""A ledger in one SQLite file."""

from rollbook.ledger.stores.sqlite.file import is_database
from rollbook.ledger.stores.sqlite.store import SqliteStore, create_sqlite_store, open_sqlite_store

__all__ = ["SqliteStore", "create_sqlite_store", "is_database", "open_sqlite_store"]
