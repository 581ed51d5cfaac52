"""Reading LevelDB's log and table files, verifying the checksums that chromium-reader ignores."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, override

from chromium_reader.leveldb import (
    BlockHandle,
    KeyState,
    LdbFile,
    LogEntryType,
    LogFile,
    Record,
    _Block,
)
lazy import cramjam
lazy import google_crc32c

_FRAGMENT_HEADER = struct.Struct("<IHB")
"""The checksum, the payload's length and the `LogEntryType`."""

_BATCH_HEADER = struct.Struct("<QI")
"""The first record's sequence number, and the record count."""

_BLOCK_TRAILER = struct.Struct("<cI")
"""The compression type and the checksum."""

_CHECKSUM_MASK_DELTA = 0xA282EAD8


class CorruptRange(NamedTuple):
    """The bytes of a log, from `offset`, that fail their checksum or are an incomplete batch."""

    file_name: str
    offset: int
    data: bytes


class _Fragment(NamedTuple):
    """One physical record of a log. `entry_type` is None if the fragment is corrupt."""

    offset: int
    entry_type: int | None
    payload: bytes


class VerifiedTableFile(LdbFile):
    """A table file that raises `ValueError` on a block that fails its checksum.

    Blocks are decompressed by cramjam, because chromium-reader's Snappy decoder is pure Python.
    """

    @override
    def _read_block(self, handle: BlockHandle) -> _Block:
        self._f.seek(handle.offset)
        block = self._f.read(handle.length)
        compression_type, checksum = _BLOCK_TRAILER.unpack(self._f.read(_BLOCK_TRAILER.size))
        if compute_checksum(block + compression_type) != checksum:
            raise ValueError(f"The block at offset {handle.offset} fails its checksum.")
        if is_compressed := compression_type != b"\0":
            try:
                block = bytes(cramjam.snappy.decompress_raw(block))
            except cramjam.DecompressionError as error:
                raise ValueError(f"The block at offset {handle.offset} is not Snappy.") from error
        return _Block(block, was_compressed=is_compressed, origin=self, offset=handle.offset)


def compute_checksum(data: bytes) -> int:
    """Return the CRC-32C of `data` as LevelDB stores it: rotated by 15 bits, plus a constant."""
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + _CHECKSUM_MASK_DELTA) & 0xFFFFFFFF


def read_log(path: Path) -> Iterator[Record | CorruptRange]:
    """Yield the records of each intact batch, and each corrupt range between them."""
    for batch in read_batches(path):
        if isinstance(batch, CorruptRange):
            yield batch
        else:
            yield from _parse_batch(batch, path)


def read_batches(path: Path) -> Iterator[bytes | CorruptRange]:
    """Yield the batches of the log or manifest at `path`.

    Adjacent corrupt fragments form one range.
    """
    pending: list[_Fragment] = []
    batch_start: int | None = None  # The index in `pending` of an intact batch's first fragment.

    def flush_corrupt(fragments: list[_Fragment]) -> Iterator[CorruptRange]:
        if fragments:
            data = b"".join(fragment.payload for fragment in fragments)
            yield CorruptRange(path.name, fragments[0].offset, data)

    for fragment in _read_fragments(path):
        if fragment.entry_type in (LogEntryType.FULL, LogEntryType.FIRST):
            batch_start = len(pending)
        elif fragment.entry_type is None:
            batch_start = None
        pending.append(fragment)
        is_last = fragment.entry_type in (LogEntryType.FULL, LogEntryType.LAST)
        if is_last and batch_start is not None:
            yield from flush_corrupt(pending[:batch_start])
            yield b"".join(batch_fragment.payload for batch_fragment in pending[batch_start:])
            pending, batch_start = [], None
    yield from flush_corrupt(pending)


def _read_fragments(path: Path) -> Iterator[_Fragment]:
    """Yield the fragments of the file at `path`.

    A corrupt length also corrupts the rest of its block. Parsing resumes at the next block.
    """
    with path.open("rb") as file:
        while block := file.read(LogFile.LOG_BLOCK_SIZE):
            block_offset, header_offset = file.tell() - len(block), 0
            padding_start = len(block.rstrip(b"\0"))
            while header_offset < min(padding_start, len(block) - _FRAGMENT_HEADER.size + 1):
                checksum, length, entry_type = _FRAGMENT_HEADER.unpack_from(block, header_offset)
                start = header_offset + _FRAGMENT_HEADER.size
                payload = block[start : start + length]
                actual_checksum = compute_checksum(bytes([entry_type]) + payload)
                is_intact = len(payload) == length and actual_checksum == checksum
                yield _Fragment(
                    block_offset + header_offset, entry_type if is_intact else None, payload
                )
                header_offset = start + length


def _parse_batch(batch: bytes, path: Path) -> Iterator[Record]:
    stream = io.BytesIO(batch)
    first_sequence, record_count = _BATCH_HEADER.unpack(stream.read(_BATCH_HEADER.size))
    for sequence in range(first_sequence, first_sequence + record_count):
        state, key = KeyState(stream.read(1)[0]), _read_length_prefixed(stream)
        value = b"" if state == KeyState.DELETED else _read_length_prefixed(stream)
        yield Record.log_record(key, value, sequence, state, path, offset=0)


def _read_length_prefixed(stream: io.BytesIO) -> bytes:
    """Read a varint of at most five bytes, and then that many bytes."""
    length = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        length |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return stream.read(length)
