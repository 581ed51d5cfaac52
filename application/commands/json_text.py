"""JSON encoding for terminals and browsers."""

import re
lazy import json

import msgspec


def encode_json(data: object) -> bytes:
    """Encode `data` as UTF-8 JSON, escaping every control character that a terminal interprets."""
    try:
        text = msgspec.json.encode(data).decode()
    except UnicodeEncodeError:  # An argument that was not UTF-8, quoted in an error.
        text = json.dumps(data, separators=(",", ":"))
    control_pattern = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(control_pattern, lambda match: f"\\u{ord(match[0]):04x}", text).encode()
