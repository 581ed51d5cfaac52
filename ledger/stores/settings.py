"""An entry point's settings for one campaign. They are in no event and no export."""

import msgspec

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.stores.store import Store


class SettingStore:
    """Values by key, stored as JSON."""

    def __init__(self, store: Store) -> None:
        self._store = store
        try:
            self.find_value("", object)
        except LedgerError:  # A ledger from an earlier release lacks the table.
            with store.begin_transaction() as write:
                write(store.build_create_table_sql("settings"), [()])

    def find_value[T](self, key: str, value_type: type[T]) -> T | None:
        sql = "SELECT value FROM settings WHERE campaign = ? AND key = ?"
        rows = self._store.query(sql, [self._store.campaign, key])
        return msgspec.json.decode(rows[0][0], type=value_type) if rows else None

    def save_value(self, key: str, value: object) -> None:
        with self._store.begin_transaction() as write:
            write(
                "INSERT INTO settings VALUES (?, ?, ?) "
                "ON CONFLICT (campaign, key) DO UPDATE SET value = excluded.value",
                [(self._store.campaign, key, msgspec.json.encode(value).decode())],
            )
