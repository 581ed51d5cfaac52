"""The hash chain, and receipts for positions in it. `docs/format.md` is the specification."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256

from msgspec import Struct, field

from rollbook.domain.core.errors import LedgerError, Refused
from rollbook.domain.core.message import CommandLine, Hint

GENESIS_HASH = "00" * 32

ANSWERED_LABEL = "answered"
"""The label that a device writes before the receipt of a call that it answered."""

_RECEIPT_PATTERN = (
    r"(?P<mark>(?:answered|receipt) +)?(?<![0-9])(?P<n>[0-9]{1,12}):(?P<digits>[0-9a-z]+)"
)
_MIN_HASH_HEX_DIGITS = 16


class Row(Struct, frozen=True, gc=False):
    """A stored event. If an export omits `body`, `withheld_digest` is the body's hex digest."""

    n: int
    privacy: str
    hash: str
    body: bytes
    withheld_digest: str = ""

    @property
    def digest(self) -> bytes:
        return (
            bytes.fromhex(self.withheld_digest)
            if self.withheld_digest
            else sha256(self.body).digest()
        )

    def is_chained_to(self, previous_hash: str) -> bool:
        """Return whether this row's `hash` is the correct successor of `previous_hash`."""
        try:
            return self.hash == compute_chain_hash(previous_hash, self.privacy, self.digest)
        except ValueError:
            return False


class Receipt(Struct, frozen=True, order=True):
    n: int
    hash_prefix: str = field(name="digits")

    def __str__(self) -> str:
        return f"{self.n}:{self.hash_prefix}"


class CorruptEventError(LedgerError):
    """Event `n` is corrupt or missing. No error was found in the events read before it."""

    code = "damaged"

    def __init__(self, n: int, reason: str) -> None:
        super().__init__(
            f"The record is damaged at #{n}: {reason}.",
            Hint(
                t"Use a backup, or run {CommandLine('verify')} to find the last intact event and "
                t"{CommandLine('salvage NEW-FILE')} to save all up to it.",
                form="The GM must repair it, or use a backup.",
            ),
        )
        self.n, self.reason = n, reason


@contextmanager
def suppress_corruption_errors() -> Iterator[None]:
    """Suppress errors that report corruption. Others, such as a lock or an outage, propagate."""
    try:
        yield
    except LedgerError as error:
        if error.code != CorruptEventError.code:
            raise


def compute_chain_hash(previous_hash: str, privacy: str, digest: bytes) -> str:
    return sha256(bytes.fromhex(previous_hash) + privacy.encode() + digest).hexdigest()


def build_chained_row(previous_hash: str, n: int, privacy: str, body: bytes) -> Row:
    return Row(n, privacy, compute_chain_hash(previous_hash, privacy, sha256(body).digest()), body)


def compute_rows_digest(rows: Iterable[Row]) -> str:
    """Return the chain hash of `rows`, starting from `GENESIS_HASH`.

    A witness call stores this digest to commit to the events that will follow it.
    """
    chain_hash = GENESIS_HASH
    for row in rows:
        chain_hash = compute_chain_hash(chain_hash, row.privacy, row.digest)
    return chain_hash


def raise_hash_mismatch(previous_hash: str, row: Row) -> None:
    raise CorruptEventError(row.n, "the event does not match its hash")


def iter_hash_checked_rows(
    previous_hash: str,
    rows: Iterable[Row],
    on_mismatch: Callable[[str, Row], None] = raise_hash_mismatch,
) -> Iterator[Row]:
    """Yield `rows`, checking the hash of each against the preceding hash.

    For a row that fails, call `on_mismatch` with the preceding hash and the row. This is a hot
    path, so `compute_chain_hash` is inlined and works on bytes.
    """
    chain_hash = _decode_hex(previous_hash)
    for row in rows:
        digest = sha256(row.body).digest()
        chain_hash = sha256(chain_hash + row.privacy.encode() + digest).digest()
        if chain_hash.hex() != row.hash or row.withheld_digest:
            if not row.is_chained_to(previous_hash):
                on_mismatch(previous_hash, row)
            chain_hash = _decode_hex(row.hash)
        previous_hash = row.hash
        yield row


def build_receipt(row: Row) -> Receipt:
    return Receipt(row.n, row.hash[:32])


def find_receipts(text: str, label: str = "") -> list[Receipt]:
    """Return the receipts in `text`, such as a pasted chat.

    With `label`, return only the receipts that directly follow that label. Raise `Refused` for a
    malformed receipt: skipping it could let a forged record pass verification.
    """
    receipts = []
    for match in re.finditer(_RECEIPT_PATTERN, text, re.IGNORECASE):
        digits = match["digits"].lower()
        hex_digit_count = len(digits) - len(digits.lstrip("0123456789abcdef"))
        if hex_digit_count == 32 and (match["mark"] or "").lower().startswith(label):
            receipts.append(Receipt(int(match["n"]), digits[:32]))
        elif hex_digit_count != 32 and (match["mark"] or _is_hash_like(digits)):
            raise Refused(
                f"The receipt {match['n']}:{digits[:40]} is incomplete: it should have 32 hex "
                "digits after the colon. Copy it again, or take it out.",
                code="bad-receipt",
            )
    return receipts


def _is_hash_like(digits: str) -> bool:
    return sum(digit in "0123456789abcdef" for digit in digits) >= max(
        _MIN_HASH_HEX_DIGITS, len(digits) - 2
    )


def _decode_hex(digits: str) -> bytes:
    """Decode the hex string `digits`. Return empty bytes if it is invalid."""
    try:
        return bytes.fromhex(digits)
    except ValueError:
        return b""
