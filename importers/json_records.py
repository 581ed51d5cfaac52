"""Parsing other programs' JSON, and validating its types and nesting depth."""

import json

import msgspec

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.toml import MAX_NESTING_DEPTH
from rollbook.importers.parsed_rolls import InvalidRecordError


def parse_json(text: str, file: str) -> object:
    """Parse `text` as one JSON document, or raise `BadFile`. `file` names it in error messages."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise BadFile(
            f"{file}, line {error.lineno}: the JSON is damaged or cut short ({error.msg}). "
            "Export it again."
        ) from None
    except RecursionError, ValueError:
        raise BadFile(
            f"{file} nests more than {MAX_NESTING_DEPTH} deep, or holds a number too long to read. "
            "Export it again.",
            code="limit",
        ) from None


def extract_messages(document: object) -> list[object]:
    """Return the messages in `document`: a list, one message, or an export that has a list."""
    if isinstance(document, dict):
        document = document.get("messages") or document.get("chat_archive") or document
    return document if isinstance(document, list) else [document]


def convert_record[T](record: object, target_type: type[T], description: str) -> T:
    """Convert `record`, which may be a JSON string, to `target_type`.

    `description` names the record in error messages.
    """
    try:
        if isinstance(record, str):
            record = _decode_record(record)
        return msgspec.convert(record, target_type, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidRecordError(f"not {description}", str(error)) from None
    except RecursionError, ValueError:
        raise InvalidRecordError(f"{description} that is damaged or cut short") from None


def _decode_record(text: str) -> object:
    """Decode the JSON `text`.

    msgspec is faster, but only `json` accepts raw control characters and unpaired surrogates.
    """
    try:
        return msgspec.json.decode(text)
    except ValueError:
        return json.loads(text, strict=False)


def increment_depth(depth: int) -> int:
    """Return `depth + 1`, or raise `InvalidRecordError` if that exceeds `MAX_NESTING_DEPTH`."""
    if depth >= MAX_NESTING_DEPTH:
        raise InvalidRecordError(f"a roll nested more than {MAX_NESTING_DEPTH} deep")
    return depth + 1
