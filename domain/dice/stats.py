"""Resolving an `@name` in a formula to a stat."""

from collections.abc import Iterator, Mapping

from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.limits import quote_input

_GENERIC_SUFFIXES = ("mod", "total", "bonus", "save", "max")


def resolve_stat_key(name: str, stats: Mapping[str, int], owner_name: str) -> str:
    """Return the key in `stats` for `name`. A dotted path matches by its longest known suffix."""
    if match := next((key for key in _iter_candidate_keys(name) if key in stats), None):
        return match
    if suggestion := names.find_similar_name(name, stats):
        hint = f"Did you mean @{suggestion}?"
    elif stats:
        hint = f"Choose from {names.format_list(list(stats), 'or')}."
    else:
        hint = "Write the number in its place."
    raise Refused(f"{owner_name} has no stat {quote_input(name)}. {hint}", code="unknown-name")


def _iter_candidate_keys(name: str) -> Iterator[str]:
    """Yield the keys to try: for `abilities.str.mod`, itself, `abilities-str-mod` and `str-mod`."""
    yield name
    path = name.removesuffix(".value").split(".")
    for start in range(len(path)):
        if (key := "-".join(path[start:])) not in _GENERIC_SUFFIXES:
            yield key
