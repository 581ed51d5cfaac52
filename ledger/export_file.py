"""The export format, with one event per line: writing it, and reading it as a row source."""

import codecs
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO
lazy from tempfile import TemporaryFile

import msgspec

from rollbook.domain.core.errors import LedgerError
from rollbook.ledger.chain import CorruptEventError, Row
from rollbook.ledger.codec import DECODE_ERRORS
from rollbook.ledger.row_source import RowSource

REFORMATTED_MESSAGE = (
    "has been reformatted, and the hashes are of its exact bytes. "
    "Use the file just as `rollbook export` wrote it"
)

_ROWS_PER_PAGE = 1_000


class _ExportLine(msgspec.Struct, forbid_unknown_fields=True, rename={"privacy": "class"}):
    hash: str
    privacy: str
    event: msgspec.Raw = msgspec.Raw()
    withheld: str = ""


_decode_line = msgspec.json.Decoder(_ExportLine).decode


def encode_export_line(row: Row, *, withhold: bool) -> bytes:
    """Return the export line for `row`. Its body is copied verbatim, never re-encoded."""
    prefix = f'{{"hash":"{row.hash}","class":"{row.privacy}",'.encode()
    if withhold or row.withheld_digest:
        return prefix + f'"withheld":"{row.digest.hex()}"}}\n'.encode()
    return prefix + b'"event":' + row.body + b"}\n"


class ExportFile(RowSource):
    """A row source for an export. It accepts any line endings, blank lines, a BOM and UTF-16."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._file = _open_as_utf8(path)
        first_bytes = self._file.read(4096).lstrip()
        self._file.seek(0)
        try:
            self._check_file_format(first_bytes)
        except LedgerError:
            self.close()
            raise

    def get_head(self) -> int:
        return len(self._offsets) - 1

    def iter_rows(self, first: int, last: int) -> Iterator[Row]:
        for start in range(first, last + 1, _ROWS_PER_PAGE):
            end = min(last, start + _ROWS_PER_PAGE - 1)
            if end > self.get_head():
                raise CorruptEventError(self.get_head() + 1, "the event is missing")
            self._file.seek(self._offsets[start - 1])
            page = self._file.read(self._offsets[end] - self._offsets[start - 1])
            lines = (line for line in page.split(b"\n") if line.strip())
            for n, line in enumerate(lines, start):
                yield parse_export_line(n, line.removeprefix(codecs.BOM_UTF8))

    def close(self) -> None:
        self._file.close()

    @cached_property
    def _offsets(self) -> array[int]:
        """Byte offsets in the file: event `n` lies between `_offsets[n - 1]` and `_offsets[n]`."""
        self._file.seek(0)
        offset = 3 if self._file.read(3) == codecs.BOM_UTF8 else 0
        offsets = array("Q", [self._file.seek(offset)])
        for line in self._file:
            offset += len(line)
            if line.strip():
                offsets.append(offset)
        return offsets

    def _check_file_format(self, first_bytes: bytes) -> None:
        first_bytes = first_bytes.removeprefix(codecs.BOM_UTF8).lstrip()
        first_line = first_bytes.partition(b"\n")[0]
        if first_line.startswith(b"{") and b'"hash"' in first_line:
            return
        if (
            first_bytes[:1] in (b"{", b"[")
            and b'"campaign"' in first_bytes
            and b'"class"' in first_bytes
        ):
            raise LedgerError(f"{self.name} {REFORMATTED_MESSAGE}.", code="reformatted")
        raise LedgerError(
            f"{self.name} is neither a Rollbook ledger nor an export of one, or its beginning is "
            "damaged. Check the name, or use a backup.",
            code="foreign",
        )


def is_export_file(path: Path) -> bool:
    with suppress(OSError, LedgerError):
        if path.is_file():
            ExportFile(path).close()
            return True
    return False


def find_first_lost_event(old_source: RowSource, new_source: RowSource) -> int | None:
    """Return the number of the first event that `new_source` lacks, changes or withholds.

    A corrupt line of `old_source` counts as lost, since it cannot be compared.
    """
    shared_count = min(old_source.get_head(), new_source.get_head())
    try:
        for old_row, new_row in zip(
            old_source.iter_rows(1, shared_count),
            new_source.iter_rows(1, shared_count),
            strict=True,
        ):
            if old_row.hash != new_row.hash or (old_row.body and old_row.body != new_row.body):
                return old_row.n
    except CorruptEventError as error:
        return error.n
    return shared_count + 1 if old_source.get_head() > shared_count else None


def parse_export_line(n: int, text: bytes) -> Row:
    try:
        line = _decode_line(text)
    except DECODE_ERRORS:
        raise CorruptEventError(n, "its line is cut short, or is not a line of an export") from None
    body = bytes(line.event)
    if bool(body) == bool(line.withheld) or line.privacy not in ("P", "S", "G"):
        raise CorruptEventError(n, "its line is not a line of an export")
    return Row(n, line.privacy, line.hash, body, line.withheld)


def _open_as_utf8(path: Path) -> IO[bytes]:
    """Open `path`, or a temporary UTF-8 copy if a shell or an editor saved it as UTF-16."""
    file = path.open("rb")
    first_bytes = file.read(2)
    file.seek(0)
    has_bom = first_bytes in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if has_bom else {b"{\0": "utf-16-le", b"\0{": "utf-16-be"}.get(first_bytes)
    if encoding is None:
        return file
    utf8_file = TemporaryFile()  # noqa: SIM115
    with file:
        chunks = iter(lambda: file.read(1 << 16), b"")
        utf8_file.writelines(
            text.encode() for text in codecs.iterdecode(chunks, encoding, "replace")
        )
    utf8_file.seek(0)
    return utf8_file
