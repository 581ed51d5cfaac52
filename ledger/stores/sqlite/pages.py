"""Reading rows directly from the pages of a SQLite file, since SQLite rejects a truncated file.

Only table leaf pages are read and no B-tree is traversed, so a lost page loses only its own rows.
The layout is specified in "Database File Format" in SQLite's documentation.
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from rollbook.ledger.stores.sqlite.file import get_wal_path, has_nonempty_wal

_DEFAULT_PAGE_SIZE = 4096
_TABLE_LEAF_PAGE_TYPE = 13
_WAL_HEADER_SIZE, _FRAME_HEADER_SIZE = 32, 24
_WIDTH_BY_SERIAL_TYPE = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)


class PageReader:
    """Reads pages, numbered from 1. A page in the write-ahead log overrides the file's copy."""

    def __init__(self, path: Path) -> None:
        self._exit_stack = ExitStack()
        self._file = self._exit_stack.enter_context(path.open("rb"))
        declared_page_size = int.from_bytes(self._file.read(18)[16:])
        is_valid_size = declared_page_size >= 512 and declared_page_size.bit_count() == 1
        self.page_size = declared_page_size if is_valid_size else _DEFAULT_PAGE_SIZE
        self._wal_offsets: dict[int, int] = {}
        if has_nonempty_wal(path):
            self._wal_file = self._exit_stack.enter_context(get_wal_path(path).open("rb"))
            self._index_wal_frames()
        file_page_count = -(-path.stat().st_size // self.page_size)
        self.page_numbers = sorted({*range(1, file_page_count + 1), *self._wal_offsets})

    def iter_rows(self, page_number: int) -> Iterator[tuple[int, list[bytes]]]:
        """Yield the key and the raw columns of each readable row in page `page_number`."""
        page = self._read_page(page_number)
        if len(page) < 8 or page[0] != _TABLE_LEAF_PAGE_TYPE:
            return
        for pointer in range(8, min(len(page), 8 + 2 * int.from_bytes(page[3:5])), 2):
            with suppress(IndexError):
                length, offset = _read_varint(page, page[pointer] << 8 | page[pointer + 1])
                key, offset = _read_varint(page, offset)
                yield key, _parse_columns(self._read_payload(page, offset, length))

    def close(self) -> None:
        self._exit_stack.close()

    def _read_page(self, page_number: int) -> bytes:
        if page_number in self._wal_offsets:
            self._wal_file.seek(self._wal_offsets[page_number])
            return self._wal_file.read(self.page_size)
        self._file.seek((page_number - 1) * self.page_size)
        return self._file.read(self.page_size)

    def _read_payload(self, page: bytes, offset: int, length: int) -> bytes:
        """Return the `length` bytes of the row at `offset`, including any on overflow pages."""
        max_local_size, min_local_size = self.page_size - 35, (self.page_size - 12) * 32 // 255 - 23
        local_size = (
            length
            if length <= max_local_size
            else min_local_size + (length - min_local_size) % (self.page_size - 4)
        )
        local_size = local_size if local_size <= max_local_size else min_local_size
        payload = bytearray(page[offset : offset + local_size])
        next_page_pointer = page[offset + local_size : offset + local_size + 4]
        visited_pages = {0}
        while (
            len(payload) < length
            and (page_number := int.from_bytes(next_page_pointer)) not in visited_pages
        ):
            visited_pages.add(page_number)
            page = self._read_page(page_number)
            payload += page[4:]
            next_page_pointer = page[:4]
        if len(payload) < length:
            raise IndexError("the row's payload is truncated")
        return bytes(payload[:length])

    def _index_wal_frames(self) -> None:
        """Find each page's newest committed frame. A frame with another salt is from an old log."""
        salt = self._wal_file.read(_WAL_HEADER_SIZE)[16:24]
        uncommitted: dict[int, int] = {}
        while (
            len(frame := self._wal_file.read(_FRAME_HEADER_SIZE + self.page_size))
            == _FRAME_HEADER_SIZE + self.page_size
        ):
            if frame[8:16] != salt:
                break
            uncommitted[int.from_bytes(frame[:4])] = self._wal_file.tell() - self.page_size
            if any(frame[4:8]):  # The last frame of a transaction gives the size of the file.
                self._wal_offsets |= uncommitted
                uncommitted = {}


def _parse_columns(payload: bytes) -> list[bytes]:
    value_offset, header_offset = _read_varint(payload, 0)
    header_end, columns = value_offset, []
    while header_offset < header_end:
        serial_type, header_offset = _read_varint(payload, header_offset)
        width = _WIDTH_BY_SERIAL_TYPE[serial_type] if serial_type < 12 else (serial_type - 12) // 2
        columns.append(payload[value_offset : value_offset + width])
        value_offset += width
    return columns


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the variable-length integer at `offset` in `data`, and the offset after it.

    SQLite allows a ninth byte, which no number in a ledger needs.
    """
    value = 0
    for end in range(offset, offset + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise IndexError("the varint is longer than 8 bytes")
