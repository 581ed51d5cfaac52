"""Querying and tampering with a ledger directly, as another program could."""

import sqlite3
from contextlib import closing
from pathlib import Path

LEDGER_PATH = Path("campaign.rollbook")


def connect_to_ledger(location):
    if not str(location).startswith("postgresql://"):
        return sqlite3.connect(location, isolation_level=None)
    import psycopg

    return psycopg.connect(location, autocommit=True, options="-c search_path=rollbook")


def execute_sql(location, statement):
    """Run `statement` on the SQLite or PostgreSQL ledger at `location`, and return any rows."""
    with closing(connect_to_ledger(location)) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def tamper_with_ledger(location, statement):
    """Disable the ledger's append-only triggers, and then run `statement`."""
    if str(location).startswith("postgresql://"):
        execute_sql(location, "ALTER TABLE stored_events DISABLE TRIGGER USER")
    else:
        for (name,) in execute_sql(
            location, "SELECT name FROM sqlite_schema WHERE type = 'trigger'"
        ):
            execute_sql(location, f"DROP TRIGGER {name}")
    execute_sql(location, statement)


def read_stored_events(location):
    """Return the `(topic, state)` row of every event: its hash and its body."""
    return execute_sql(
        location, "SELECT topic, state FROM stored_events ORDER BY originator_version"
    )


def read_files(directory):
    """Return the bytes of each file in `directory`, by file name."""
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.is_file()}
