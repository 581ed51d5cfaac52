"""Validating the observations that a reader builds, so that any of them can be stored."""

from functools import cache, lru_cache

from msgspec.structs import fields, replace

from rollbook.domain.core import limits
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import Participant, Role
from rollbook.importers.files.cleaning import normalize_line, normalize_name

_MAX_LABEL_LENGTH = 200
_LABEL_FIELDS = ("action", "title", "condition", "by")


@lru_cache(maxsize=4096)
def build_participant(name: str, source_id: str = "", role: Role = "unknown") -> Participant:
    """Return a participant with a valid name. `name` is empty if the source gives only an id."""
    return Participant(normalize_name(name), normalize_line(source_id, _MAX_LABEL_LENGTH), role)


def normalize_observation[O: Observation](observation: O) -> O:
    """Return `observation` with its text cleaned and truncated.

    Raise `ValueError` if one of its numbers is not an integer within the limits.
    """
    changes: dict[str, object] = {}
    for name in _list_checked_fields(type(observation)):
        if (value := getattr(observation, name)) in (None, "", ()):
            continue
        if name in _LABEL_FIELDS:
            changes[name] = normalize_line(value, _MAX_LABEL_LENGTH)
        elif name == "text":
            lines = map(normalize_line, value[: limits.MAX_TEXT_LENGTH].splitlines())
            changes[name] = "\n".join(lines).strip()
        elif name == "damage_types":
            changes[name] = tuple(normalize_line(text, _MAX_LABEL_LENGTH) for text in value)
        elif type(value) is not int or abs(value) > limits.MAX_INTEGER:
            raise ValueError(name)
    return replace(observation, **changes)


@cache
def _list_checked_fields(observation_type: type[Observation]) -> list[str]:
    """Return the names of the fields in which a reader puts the source's text or numbers."""
    return [
        field.name
        for field in fields(observation_type)
        if field.name in (*_LABEL_FIELDS, "text", "damage_types")
        or (field.type in (int, int | None) and field.name not in ("n", "cause", "order"))
    ]
