"""Parsing TOML, with error messages that give the invalid line and a suggested fix."""

import re
import tomllib
from typing import Any

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import (
    MAX_SHEET_BYTES,
    DecodingOptions,
    format_path,
    read_text,
)

MAX_NESTING_DEPTH = 64


def read_toml(path: str, decoding: DecodingOptions) -> dict[str, Any]:
    return parse_toml(read_text(path, decoding, max_bytes=MAX_SHEET_BYTES), format_path(path))


def parse_toml(text: str, file: str) -> dict[str, Any]:
    depth_error = BadFile(
        f"{file} nests more than {MAX_NESTING_DEPTH} deep. Flatten it.", code="limit"
    )
    try:
        document = tomllib.loads(text if '"""' in text else _replace_nonbreaking_spaces(text))
    except RecursionError:
        raise depth_error from None
    except tomllib.TOMLDecodeError as error:
        raise BadFile(_format_toml_error(str(error), text, file)) from None
    except ValueError:
        raise BadFile(f"{file} holds a number too long to read. Shorten it.") from None
    containers: list[Any] = [document]
    for _ in range(MAX_NESTING_DEPTH):
        child_groups = (
            container.values() if isinstance(container, dict) else container
            for container in containers
        )
        containers = [
            child for values in child_groups for child in values if isinstance(child, dict | list)
        ]
    if containers:
        raise depth_error
    return document


def _replace_nonbreaking_spaces(toml: str) -> str:
    """Replace the no-break spaces outside the strings of `toml` with ordinary spaces.

    Text copied from a web page contains them, and TOML allows them only inside strings.
    """
    if "\xa0" not in toml:
        return toml
    return re.sub(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|\xa0""", lambda match: match[1] or " ", toml)


def _format_toml_error(message: str, text: str, file: str) -> str:
    lines = text.rstrip("\n").split("\n")
    cause, _, location = message.rpartition(" (at ")
    match = re.match(r"line (\d+)", location)
    line_number = min(int(match[1]), len(lines)) if match else len(lines)
    line = lines[line_number - 1].strip()
    hint = 'Write each value as key = 3 or key = "text", under a [table].'
    if re.search("[“”‘’]", line):
        hint = 'TOML takes straight quotes ("), not curly ones.'
    elif line.startswith("[") and "Expected ']" in cause:
        hint = 'Put a name with spaces or accents in quotes: ["Old Tom"].'
    elif "twice" in cause or "overwrite" in cause:
        hint = "Give it once."
    return f"{file}, line {line_number}: {line[:80]!r} is not TOML: {cause}. {hint}"
