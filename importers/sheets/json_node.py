"""Typed access to JSON whose layout differs among the versions of the program that wrote it."""

import re
from typing import Any

from msgspec import Struct

from rollbook.domain.core import limits


class UnmappedError(Exception):
    """A value has no equivalent on a sheet. The message says why, and goes into the report."""


class JsonNode(Struct, frozen=True):
    """A JSON value. A path is dotted, such as `system.attributes.hp.max`.

    A getter takes alternative paths, and reads the first whose value is neither null nor empty
    text. It raises `UnmappedError` if that value has the wrong type.
    """

    value: Any = None

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def entries(self) -> dict[str, JsonNode]:
        """The members of an object. Any other value has none."""
        members = self.value if isinstance(self.value, dict) else {}
        return {key: JsonNode(child) for key, child in members.items()}

    def get(self, *paths: str) -> JsonNode:
        for path in paths:
            value = self.value
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None and value != "":
                return JsonNode(value)
        return JsonNode()

    def get_text(self, *paths: str) -> str:
        value = self.get(*paths).value
        if isinstance(value, dict | list):
            raise UnmappedError(f"{paths[0]} is not text")
        return "" if value is None else str(value).strip()

    def find_integer(self, *paths: str) -> int | None:
        if not (text := self.get_text(*paths)):
            return None
        if not re.fullmatch(r"[-+]?[0-9]{1,9}(\.0)?", text):
            raise UnmappedError(f"{paths[0]} is {limits.quote_input(text)}, not a whole number")
        return int(text.removesuffix(".0"))

    def get_integer(self, *paths: str) -> int:
        """Return the integer at `paths`, or 0 if there is none."""
        return self.find_integer(*paths) or 0

    def list_children(self, *paths: str) -> list[JsonNode]:
        """Return the items of the array, or the values of the object, at `paths`."""
        value = self.get(*paths).value
        if isinstance(value, list):
            return [JsonNode(child) for child in value]
        return list(JsonNode(value).entries.values())

    def list_strings(self, *paths: str) -> list[str]:
        """Return a set of names, stored as an array, as an object of booleans, or as one name."""
        match self.get(*paths).value:
            case list(values):
                return [value for value in values if isinstance(value, str)]
            case dict(flags):
                return [name for name, is_set in flags.items() if is_set is True]
            case str(name):
                return [name]
        return []
