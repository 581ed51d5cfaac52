"""Reading users' text files, with detection of their encoding."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from msgspec import Struct
lazy import chardet

from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadFile, BadUsage
from rollbook.domain.core.message import Flag, Hint, Message, join_lines, join_sentences
from rollbook.domain.core.names import format_list

MEGABYTE = 2**20
GIGABYTE = 2**30
MAX_SHEET_BYTES = 16 * MEGABYTE
MAX_UNPACKED_BYTES = 512 * MEGABYTE

_MAX_EXAMPLE_COUNT = 8
_MIN_CONFIDENCE_RATIO = 1 / 3
"""The fraction of the best encoding's confidence at which another ranks about equal to it.

In a short file, the correct encoding can score less than half as much as an incorrect one.
"""
_NON_ASCII_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]*+[\x80-\U0010ffff][A-Za-z\x80-\U0010ffff]*")
_NON_TEXT_SIGNATURES: dict[bytes, Message] = {
    b"PK\x03\x04": "a workbook, a document or a zip archive. Unpack it, or save it as CSV or text.",
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file. Save it as .xlsx, CSV or text.",
    b"\x1f\x8b": "compressed. Unpack it first.",
    b"%PDF-": "a PDF. Copy its text into a text file.",
    b"{\\rtf": "rich text. Save it as plain text.",
    b"SQLite format 3\0": join_sentences(
        "a database, not text.", Hint(t"If it is a campaign, name it with {Flag('--ledger')}.")
    ),
}

_are_directories_hidden = ContextVar("are_directories_hidden", default=False)


class DecodingOptions(Struct, frozen=True):
    """Options for decoding a file's bytes to text.

    `encoding` is the one that the user specified. If it is None, the encoding is detected, and
    `warn` is called if the result is a guess. A caller that uses only the ASCII in the text can
    disable `reject_ambiguous`, because every guess then gives the same result.
    """

    encoding: str | None = None
    warn: Callable[[Message], None] = lambda warning: None
    reject_ambiguous: bool = True


class AmbiguousEncodingError(BadFile):
    """Several encodings are about equally likely, and decode a file to different words.

    `examples_by_encoding` maps each encoding, most likely first, to examples of the words that it
    gives.
    """

    code = "ambiguous-encoding"

    def __init__(self, file: str, examples_by_encoding: Mapping[str, str]) -> None:
        readings = (
            t"  {Flag('--encoding')} {encoding} gives {words}"
            for encoding, words in examples_by_encoding.items()
        )
        advice = (
            t"Repeat the command with the right {Flag('--encoding')}, or save the file as UTF-8."
        )
        super().__init__(
            f"{file} is not Unicode, and can be read in more than one way.",
            Hint(
                join_lines("Nothing was stored.", *readings, advice),
                form="Choose the right reading, or save the file as UTF-8.",
            ),
        )
        self.examples_by_encoding = examples_by_encoding


def read_text(
    path: str, decoding: DecodingOptions, *, max_bytes: int = GIGABYTE, display_name: str = ""
) -> str:
    """Return the text of the file at `path`, or of standard input for `-`, with `\\n` line endings.

    Error messages about the content name the file by `display_name`, or else by `path`.
    """
    data, display_name = _read_bytes(path, max_bytes), display_name or format_path(path)
    for signature, description in _NON_TEXT_SIGNATURES.items():
        if data.startswith(signature):
            raise BadFile(t"{display_name} is {description}")
    text = _decode_text(data, display_name, decoding).lstrip("\ufeff").rstrip("\0\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line_number = text.count("\n", 0, text.index("\0")) + 1
        raise BadFile(
            f"{display_name} is not a text file: line {line_number} holds a NUL byte. "
            "Save it as plain text, in UTF-8."
        )
    return _strip_code_fence(text)


@contextmanager
def hide_directories() -> Iterator[None]:
    """Make `format_path` return base names within the block, for files in a temporary directory."""
    with _are_directories_hidden.set(True):
        yield


def format_path(path: str) -> str:
    """Return `path` as error messages display it."""
    if path == "-":
        return "Standard input"
    if _are_directories_hidden.get():
        path = Path(path).name
    return path if path.isprintable() and path else ascii(path)


def _strip_code_fence(text: str) -> str:
    """Remove the ``` lines around text pasted from a chat, without changing line numbers."""
    opening_fence = re.match(r"(\s*)```[\w-]* *(?=\n)", text)
    if opening_fence and text.rstrip().endswith("\n```"):
        return opening_fence[1] + text.rstrip()[opening_fence.end() : -3]
    return text


def _read_bytes(path: str, max_bytes: int) -> bytes:
    try:
        if path == "-":
            data = _read_with_limit(sys.stdin.buffer, max_bytes)
        elif Path(path).is_dir():
            raise BadFile(f"{format_path(path)} is a folder. Name a file in it.")
        else:
            with Path(path).open("rb") as file:
                data = (
                    None
                    if Path(path).stat().st_size > max_bytes
                    else _read_with_limit(file, max_bytes)
                )
    except FileNotFoundError:
        raise BadFile(f"There is no file {format_path(path)}. Check its name and folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadFile(
            f"{format_path(path)} cannot be read: {cause}. Check that it opens."
        ) from None
    if data is None:
        limit_text = (
            f"{max_bytes // GIGABYTE} GB"
            if max_bytes >= GIGABYTE
            else f"{max_bytes / MEGABYTE:g} MB"
        )
        raise BadFile(
            f"{format_path(path)} is larger than the limit of {limit_text}. Split it.", code="limit"
        )
    return data


def _read_with_limit(file: Any, max_bytes: int) -> bytes | None:
    """Return the bytes of `file`, or None if there are more than `max_bytes`.

    Reads in chunks, because `read(max_bytes)` would allocate `max_bytes` even for a small file.
    """
    data = bytearray()
    while chunk := file.read(MEGABYTE):
        data += chunk
        if len(data) > max_bytes:
            return None
    return bytes(data)


def _decode_text(data: bytes, file: str, decoding: DecodingOptions) -> str:
    if decoding.encoding is not None:
        return _decode_strictly(data, file, _validate_encoding(decoding.encoding))
    encoding, *alternatives = _detect_encodings(data, file)
    text = _decode_strictly(data, file, encoding)
    if encoding.lower().startswith("utf") or text.isascii():
        return text
    if decoding.reject_ambiguous:
        _check_unambiguous(data, file, [encoding, *alternatives])
    decoding.warn(
        join_sentences(
            f"{file} is not Unicode, and was read as {encoding}, which gives "
            f"{_format_examples(_find_non_ascii_words(text))}.",
            Hint(
                t"If that is wrong, name its encoding with {Flag('--encoding')}, or save it as "
                t"UTF-8."
            ),
        )
    )
    return text


def _decode_strictly(data: bytes, file: str, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise BadFile(
            f"{file} is cut short, or is not {encoding}{_format_error_location(error)}.",
            Hint(t"Save it again as UTF-8, or name its encoding with {Flag('--encoding')}."),
        ) from None


def _validate_encoding(encoding: str) -> str:
    """Return `encoding`.

    Raise `BadUsage` if it is unknown, or is not a text encoding, such as `hex`.
    """
    try:
        "".encode(encoding)
    except LookupError, ValueError:
        raise BadUsage(
            f"There is no text encoding {limits.quote_input(encoding)}. Name one like utf-8 "
            "or cp1252."
        ) from None
    return encoding


def _format_error_location(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    line_number = error.object.count(b"\n", 0, error.start) + 1
    return f" (see line {line_number})"


def _detect_encodings(data: bytes, file: str) -> list[str]:
    """Return chardet's best encoding, followed by those that it ranks about equal to it."""
    ranking = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(data), 1),
        prefer_superset=True,
        compat_names=False,
    )
    if ranking[0]["encoding"] is None:
        raise BadFile(
            f"{file} does not look like text.",
            Hint(
                t"Save it as plain text in UTF-8, or name its encoding with {Flag('--encoding')}."
            ),
        )
    min_confidence = _MIN_CONFIDENCE_RATIO * ranking[0]["confidence"]
    return [
        result["encoding"]
        for result in ranking
        if result["encoding"] and result["confidence"] >= min_confidence
    ]


def _check_unambiguous(data: bytes, file: str, encodings: Sequence[str]) -> None:
    """Raise `AmbiguousEncodingError` if the `encodings` decode `data` to different words."""
    encoding_by_words: dict[tuple[str, ...], str] = {}
    for encoding in encodings:
        words = _find_non_ascii_words(data.decode(encoding, errors="replace"))
        encoding_by_words.setdefault(words, encoding)
    if len(encoding_by_words) > 1:
        common_words = set.intersection(*map(set, encoding_by_words))
        examples_by_encoding = {
            encoding: _format_examples(
                [word for word in words if word not in common_words] or words
            )
            for words, encoding in encoding_by_words.items()
        }
        raise AmbiguousEncodingError(file, examples_by_encoding)


def _find_non_ascii_words(text: str) -> tuple[str, ...]:
    """Return the distinct words that depend on the encoding, in order of first occurrence."""
    return tuple(dict.fromkeys(match[0] for match in _NON_ASCII_WORD.finditer(text)))


def _format_examples(words: Sequence[str]) -> str:
    return format_list([limits.quote_input(word) for word in words[:_MAX_EXAMPLE_COUNT]])
