"""Validated access to the tables of a TOML definitions file. Each error names its table."""

from collections.abc import Callable, Iterable, Mapping
from typing import Self

from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import parse_duration
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Message
from rollbook.domain.rules.characters import parse_boolean


class DefinitionTable:
    """One TOML table.

    `table_path` names it in errors, and `keys`, if given, are the allowed keys.
    """

    max_integer = limits.MAX_INTEGER

    def __init__(
        self, table_path: str, raw_table: object, keys: Iterable[str] | None = None
    ) -> None:
        self.table_path = table_path
        if not isinstance(raw_table, Mapping):
            raise self.build_error("This must be a table of KEY = VALUE pairs.")
        self.values: dict[str, object] = {}
        self.original_keys: dict[str, str] = {}
        for raw_key, value in raw_table.items():
            key = self.parse_with(
                lambda text: names.make_key(limits.normalize_name(text, "A key")), raw_key
            )
            if keys is not None:
                key = self.parse_with(
                    lambda text: names.resolve_exact_name(text, keys, "key"),
                    self.resolve_key_alias(key),
                )
            if key in self.values:
                raise self.build_error(f"{raw_key} is given twice. Give it once.")
            self.values[key], self.original_keys[key] = value, limits.normalize_name(raw_key)

    def resolve_key_alias(self, key: str) -> str:
        """Return the canonical form of `key`. A subclass overrides this to accept aliases."""
        return key

    def build_error(self, cause: Message) -> Refused:
        return Refused(
            t"In [{self.table_path}]: {cause}" if self.table_path else cause, code="bad-file"
        )

    def parse_with[T](self, parse: Callable[[str], T], text: str) -> T:
        """Return `parse(text)`, adding this table's path to the message of any refusal."""
        try:
            return parse(text)
        except Refused as refusal:
            raise self.build_error(refusal.content) from None

    def get_subtable(self, key: str, keys: Iterable[str] | None = None) -> Self:
        table_path = f"{self.table_path}.{self.original_keys.get(key, key)}".lstrip(".")
        return type(self)(table_path, self.values.get(key, {}), keys)

    def require_key(self, key: str) -> None:
        if key not in self.values:
            raise self.build_error(f"{key} is missing. Add it.")

    def get_integer(self, key: str, minimum: int = 0, maximum: int = 0) -> int:
        """Return the integer at `key`, or 0 if it is absent.

        A `maximum` of 0 means `max_integer`.
        """
        if key not in self.values:
            return 0
        value = self.values[key]
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        return self.parse_with(
            lambda text: limits.parse_integer(text, key, minimum, maximum or self.max_integer), text
        )

    def get_boolean(self, key: str) -> bool:
        text = str(self.values.get(key, False))
        return self.parse_with(lambda text: parse_boolean(key, text), text)

    def get_text(self, key: str) -> str:
        value = self.values.get(key, "")
        if not isinstance(value, str):
            raise self.build_error(f"{key} must be text, in quotes.")
        return self.parse_with(
            lambda text: limits.validate_optional_text(text, key), " ".join(value.split())
        )

    def get_minutes(self, key: str) -> int:
        if key not in self.values:
            return 0
        if not isinstance(self.values[key], str):
            raise self.build_error(f'{key} must be a duration in quotes, like "25m", "8h" or "3d".')
        return self.parse_with(parse_duration, self.get_text(key))

    def get_choice(self, key: str, choices: Iterable[str]) -> str:
        return self.parse_with(
            lambda text: names.resolve_exact_name(text, choices, key), self.get_text(key)
        )
