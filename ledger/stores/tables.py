"""The auxiliary tables next to eventsourcing's `stored_events`, in SQL for both engines.

`seeds` holds the sessions' seeds, which are kept out of the events until a session ends. `seats`
holds the live room's token hashes, `settings` holds what an entry point keeps outside the record,
and `offers` holds the witnesses' short-lived offers. The other two are caches: `marks` is the index
of sessions, fights, undos and ids, and `snapshots` holds states, each with a checksum in the column
`seal`.
"""

from typing import Literal

TableName = Literal["seeds", "seats", "settings", "marks", "snapshots", "offers"]

_COLUMNS: dict[TableName, str] = {
    "seeds": """campaign TEXT, commitment TEXT, seed TEXT NOT NULL,
        PRIMARY KEY (campaign, commitment)""",
    "seats": """campaign TEXT, digest TEXT, role TEXT NOT NULL, name TEXT NOT NULL,
        PRIMARY KEY (campaign, digest)""",
    "settings": """campaign TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (campaign, key)""",
    "marks": """campaign TEXT, kind TEXT, key TEXT, n BIGINT, value BIGINT NOT NULL,
        PRIMARY KEY (campaign, kind, key, n)""",
    "snapshots": """campaign TEXT, n BIGINT, shape INTEGER NOT NULL, seal TEXT NOT NULL,
        state {bytes} NOT NULL, PRIMARY KEY (campaign, n)""",
    "offers": """campaign TEXT, seat TEXT, device TEXT, serial BIGINT NOT NULL,
        offer TEXT NOT NULL, answer TEXT NOT NULL, expires DOUBLE PRECISION NOT NULL,
        silences INTEGER NOT NULL, paused_until DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (campaign, seat, device)""",
}

TABLES = tuple(_COLUMNS)
PERSISTENT_TABLES = tuple(table for table in TABLES if table != "offers")

APPEND_ONLY_MESSAGE = "Rollbook events are never changed or deleted"
"""The error message of the triggers on `stored_events`."""


def build_table_ddl(table: TableName, bytes_type: str) -> str:
    return f"CREATE TABLE IF NOT EXISTS {table} ({_COLUMNS[table].format(bytes=bytes_type)})"


def build_event_columns_sql(bytes_type: str) -> str:
    """Return the SQL select list for an event's number, topic and body.

    The columns are cast to their expected types, whatever an editor has stored, so that the hash
    check can identify the corrupt event.
    """
    topic = "coalesce(CAST(topic AS TEXT), '')"
    return f"originator_version, {topic} AS topic, {build_state_column_sql(bytes_type)} AS state"


def build_state_column_sql(bytes_type: str) -> str:
    return f"CAST(coalesce(state, '') AS {bytes_type})"
