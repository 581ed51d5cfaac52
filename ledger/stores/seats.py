"""The live room's seats, in an auxiliary table. Only the hash of each token is stored.

A backup cannot know of a revocation that came after it. Each valid link therefore also has an empty
marker file in the user's application directory, and a restore keeps only the links that have one.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal
lazy import secrets

import click
from msgspec import Struct

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.stores.store import Store

Role = Literal["gm", "player", "spectator"]

TOKEN_PATTERN = re.compile(r"rb_[0-9a-f]{48}")
"""Tokens are easy to recognise, so that one pasted by mistake can be kept out of the record."""

_INSERT_SEAT_SQL = "INSERT INTO seats VALUES (?, ?, ?, ?)"


class Seat(Struct, frozen=True):
    """An identity in the live room, with any number of tokens. `name` is its commands' author."""

    role: Role
    name: str

    @property
    def is_gm(self) -> bool:
        return self.role == "gm"


def generate_token() -> str:
    return f"rb_{secrets.token_hex(24)}"


def hash_token(token: str) -> str:
    return sha256(token.encode()).hexdigest()


class SeatStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        store.check_writable()
        try:
            self.get_seats_by_digest()
        except LedgerError:  # A ledger from the first release may lack the table.
            with store.begin_transaction() as write:
                write(store.build_create_table_sql("seats"), [()])

    def issue_token(self, seat: Seat) -> str:
        """Return a new token for `seat`. Only its hash is stored, so it cannot be shown again."""
        token = generate_token()
        self.register_token(seat, token)
        return token

    def register_token(self, seat: Seat, token: str) -> None:
        """Make `token`, a result of `generate_token`, valid for `seat`."""
        row = (self._store.campaign, hash_token(token), seat.role, seat.name)
        with self._store.begin_transaction() as write:
            write(_INSERT_SEAT_SQL, [row])
        _create_marker(hash_token(token), seat)

    def assign_seat(self, account: str, seat: Seat) -> None:
        """Give `seat` to `account`, a user whom another service authenticates, such as `discord:7`.

        `account` is stored in place of a digest. No token has such a hash, so it opens no link.
        """
        campaign = self._store.campaign
        if earlier_seat := self.find_seat(account):
            _delete_marker(account, earlier_seat)
        with self._store.begin_transaction() as write:
            write("DELETE FROM seats WHERE campaign = ? AND digest = ?", [(campaign, account)])
            write(_INSERT_SEAT_SQL, [(campaign, account, seat.role, seat.name)])
        _create_marker(account, seat)

    def revoke_tokens(self, seat: Seat, except_digest: str = "") -> None:
        """Revoke every token issued under `seat.name`, unless its hash is `except_digest`."""
        for digest, linked_seat in self.get_seats_by_digest().items():
            if linked_seat.name == seat.name and digest != except_digest:
                _delete_marker(digest, linked_seat)
        with self._store.begin_transaction() as write:
            sql = "DELETE FROM seats WHERE campaign = ? AND name = ? AND digest <> ?"
            write(sql, [(self._store.campaign, seat.name, except_digest)])

    def find_seat(self, digest: str) -> Seat | None:
        sql = "SELECT role, name FROM seats WHERE campaign = ? AND digest = ?"
        rows = self._store.query(sql, [self._store.campaign, digest])
        return Seat(*rows[0]) if rows else None

    def get_seats_by_digest(self) -> dict[str, Seat]:
        sql = "SELECT digest, role, name FROM seats WHERE campaign = ? ORDER BY role, name"
        rows = self._store.query(sql, [self._store.campaign])
        return {digest: Seat(role, name) for digest, role, name in rows}


def copy_seats(source: Store, target: Store, *, is_backup: bool = False) -> int:
    """Copy the token hashes from `source` to `target`, and return how many were copied.

    If `source` is a backup, copy only the links that this computer knows to be still valid.

    Return 0 if the table is unreadable: links are easy to reissue, so this must not abort copying a
    ledger.
    """
    try:
        sql = "SELECT digest, role, name FROM seats WHERE campaign = ?"
        rows = source.query(sql, [source.campaign])
    except LedgerError:
        return 0
    if is_backup:
        rows = [row for row in rows if os.path.lexists(_get_marker_path(row[0], Seat(*row[1:])))]
    if rows:
        with target.begin_transaction() as write:
            write(target.build_create_table_sql("seats"), [()])
            write(_INSERT_SEAT_SQL, [(target.campaign, *row) for row in rows])
    return len(rows)


def _create_marker(digest: str, seat: Seat) -> None:
    if not seat.is_gm:  # A GM's link is never restored, and each `start` makes another.
        marker_path = _get_marker_path(digest, seat)
        with suppress(OSError):
            marker_path.parent.mkdir(0o700, parents=True, exist_ok=True)
            marker_path.touch()


def _delete_marker(digest: str, seat: Seat) -> None:
    with suppress(OSError):
        _get_marker_path(digest, seat).unlink()


def _get_marker_path(digest: str, seat: Seat) -> Path:
    name = hash_token(f"{digest} {seat.role} {seat.name}")
    return Path(click.get_app_dir("rollbook"), "links", name)
