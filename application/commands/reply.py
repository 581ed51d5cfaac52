"""The result of a query, or the output that an action adds to its events."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct


class Reply(Struct, frozen=True):
    """One result in two formats: `lines` of text for people, and `json_fields` for programs."""

    lines: Sequence[str] = ()
    json_fields: dict[str, Any] = {}

    def __add__(self, other: Reply) -> Reply:
        return Reply([*self.lines, *other.lines], self.json_fields | other.json_fields)


EMPTY_REPLY = Reply()
