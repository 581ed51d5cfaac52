"""JSON encoding of events and states. Each game has its own event types; event 1 names the game."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from hashlib import sha256
from typing import Any, Generic, Union

import msgspec

from rollbook.domain.core import limits
from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.event import CURRENT_FORMAT, CommandRecorded, Event, Withheld
from rollbook.domain.core.state import AnyState, State
from rollbook.domain.decide import COMMON_EVENTS, COMMON_RULES
from rollbook.domain.system import AnyGameSystem
from rollbook.domain.system_registry import SYSTEM_NAMES, load_system
from rollbook.ledger.chain import GENESIS_HASH, CorruptEventError, Row
from rollbook.ledger.row_source import Snapshot

SNAPSHOT_VERSION = 7
"""Increment this whenever the fields of state change, so that older snapshots are ignored."""

DECODE_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError, TypeError)

encode = msgspec.json.Encoder().encode

_encode_state = msgspec.json.Encoder(enc_hook=lambda characters: dict(characters.items())).encode
"""Encodes a state. The hook converts the mapping of `domain/core/character_map.py` to a dict."""


class UnsupportedVersionError(LedgerError):
    """The record uses a newer format or rules revision than this version of Rollbook supports."""

    code = "newer-format"

    def __init__(self, version_description: str) -> None:
        super().__init__(
            f"This record was written by a newer Rollbook, in {version_description}. Upgrade "
            "Rollbook to use it."
        )


class UnknownGameError(LedgerError):
    code = "unknown-game"

    def __init__(self, game: str) -> None:
        super().__init__(
            f"This is a campaign of the game {limits.quote_input(game)}, which this Rollbook does "
            "not know. Upgrade Rollbook to use it."
        )


class _Header(msgspec.Struct):
    """The fields that a command event has in every format, including future formats."""

    format: int = 0
    command: dict[str, Any] = {}


class Codec:
    """Decodes the events and snapshots of one game system."""

    def __init__(self, system: AnyGameSystem) -> None:
        self.system = system
        command_event_type: Any = CommandRecorded
        event_types = [
            self._specialize_type(event_type) for event_type in (*COMMON_EVENTS, *system.events)
        ]
        event_types.append(
            command_event_type[
                _build_union(map(self._specialize_type, (*COMMON_RULES, *system.rules)))
            ]
        )
        self._event_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(
            _build_union(event_types)
        )
        self.decode = self._event_decoder.decode

    def decode_event(self, n: int, body: bytes) -> Event:
        """Decode `body` as event `n`.

        Raise `CorruptEventError` if it is invalid or has another number, and
        `UnsupportedVersionError` if its format is too new.
        """
        try:
            event = self.decode(body)
        except DECODE_ERRORS as error:
            _parse_header(body)
            raise CorruptEventError(n, f"it is not a readable event ({error})") from None
        if event.n != n:
            raise CorruptEventError(n, f"the event in its place is numbered {event.n}")
        if type(event) is CommandRecorded and event.format > CURRENT_FORMAT:
            raise UnsupportedVersionError(f"format {event.format}")
        return event

    def decode_rows(self, rows: Iterable[Row]) -> Iterator[Event]:
        """Yield `decode_row(row)` for each row, with a fast path for valid rows with a body."""
        decode = self.decode
        for row in rows:
            try:
                event = decode(row.body)
                is_valid = event.n == row.n and (
                    type(event) is not CommandRecorded or event.format <= CURRENT_FORMAT
                )
            except DECODE_ERRORS:
                is_valid = False
            yield event if is_valid else self.decode_row(row)

    def decode_row(self, row: Row) -> Event:
        if row.withheld_digest:
            return Withheld("G" if row.privacy == "G" else "S", n=row.n)
        return self.decode_event(row.n, row.body)

    def decode_snapshot(self, snapshot: Snapshot) -> AnyState | None:
        """Return the state in `snapshot`, or None if it is undecodable or has another version."""
        try:
            return (
                self._state_decoder.decode(snapshot.body)
                if snapshot.version == SNAPSHOT_VERSION
                else None
            )
        except DECODE_ERRORS:
            return None

    @cached_property
    def _state_decoder(self) -> msgspec.json.Decoder[AnyState]:
        state_type: Any = State
        return msgspec.json.Decoder(state_type[self.system.state_type])

    def _specialize_type(self, struct_type: Any) -> Any:
        """Bind `struct_type` to this game's character sheet type, if it is generic."""
        is_generic = issubclass(struct_type, Generic) and struct_type.__parameters__
        return struct_type[self.system.sheet_type] if is_generic else struct_type


def detect_codec(first_row: Row) -> Codec:
    """Return the codec for the campaign that begins with `first_row`.

    An unrecognised game name raises `UnknownGameError` if the row's hash is valid, and
    `CorruptEventError` otherwise.
    """
    system_name = _parse_header(first_row.body).command.get("system")
    if isinstance(system_name, str) and system_name in SYSTEM_NAMES:
        return get_codec(system_name)
    if isinstance(system_name, str) and first_row.is_chained_to(GENESIS_HASH):
        raise UnknownGameError(system_name)
    raise CorruptEventError(1, "it does not begin a campaign of a game that this Rollbook knows")


@cache
def get_codec(system_name: str) -> Codec:
    return Codec(load_system(system_name))


def build_snapshot(state: AnyState, chain_hash: str) -> Snapshot:
    body = _encode_state(state)
    return Snapshot(state.n, SNAPSHOT_VERSION, compute_snapshot_checksum(chain_hash, body), body)


def compute_snapshot_checksum(chain_hash: str, body: bytes) -> str:
    """Hash a snapshot's `body` with `chain_hash`, to detect a stale or corrupt snapshot."""
    return sha256(chain_hash.encode() + body).hexdigest()


def _parse_header(body: bytes) -> _Header:
    """Return the header of `body`, or an empty header if `body` is undecodable.

    Raise `UnsupportedVersionError` if its format is too new.
    """
    try:
        header = msgspec.json.decode(body, type=_Header)
    except DECODE_ERRORS:
        return _Header()
    if header.format > CURRENT_FORMAT:
        raise UnsupportedVersionError(f"format {header.format}")
    return header


def _build_union(types: Iterable[Any]) -> Any:
    return Union[tuple(types)]  # noqa: UP007
