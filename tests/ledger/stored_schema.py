"""Lists every tag, field name, type and default that a ledger stores, one field to a line.

`python -m tests.ledger.stored_schema` adds new fields to the pinned list, and removes none.
"""

from pathlib import Path

import msgspec
from msgspec import inspect

from rollbook.domain.core.event import Command, Event
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.codec import get_codec

PINNED_FILE = Path(__file__).with_suffix(".txt")


def list_stored_fields():
    """Return a set of `(game, line)`, where a line is such as `damaged.amount: int`."""
    base_lines = [
        line
        for base, path in ((Event, "*"), (Command, "command.command.*"))
        for field in inspect.type_info(base).fields
        for line in describe_field(field, path)
    ]
    return {
        (game, line)
        for game in SYSTEM_NAMES
        for line in (*base_lines, *describe_type(inspect_event_union(game), ""))
    }


def read_pinned_fields():
    rows = (row.split(" ", 1) for row in PINNED_FILE.read_text("utf-8").splitlines())
    return {(game, line) for scope, line in rows for game in SYSTEM_NAMES if scope in ("all", game)}


def write_pinned_fields(fields):
    """Write each line after its game's name, or once after `all` if every game has it."""
    rows = {
        f"{'all' if all((other, line) in fields for other in SYSTEM_NAMES) else game} {line}\n"
        for game, line in fields
    }
    PINNED_FILE.write_text("".join(sorted(rows)), "utf-8")


def inspect_event_union(game):
    return inspect.type_info(get_codec(game).decode.__self__.type)


def describe_type(node, path, default=""):
    match node:
        case inspect.StructType():
            path = f"{path}.{node.tag}".lstrip(".") if node.tag else path
            tag = f" tagged by {node.tag_field}" if node.tag else ""
            yield f"{path}: {'array' if node.array_like else 'object'}{tag}{default}"
            for field in node.fields:
                if not is_inherited_from_base(node.cls, field):
                    yield from describe_field(field, path)
        case inspect.UnionType():
            for member in node.types:
                yield from describe_type(member, path, default)
        case inspect.LiteralType():
            yield from (f"{path}: {value!r}{default}" for value in node.values)
        case inspect.DictType():
            yield f"{path}: map of {get_type_name(node.key_type)}{default}"
            yield from describe_type(node.value_type, f"{path}[]")
        case inspect.CollectionType():
            yield f"{path}: array{default}"
            yield from describe_type(node.item_type, f"{path}[]")
        case inspect.TupleType() | inspect.NamedTupleType():
            yield f"{path}: array{default}"
            is_named = isinstance(node, inspect.NamedTupleType)
            items = [field.type for field in node.fields] if is_named else node.item_types
            for index, item in enumerate(items):
                yield from describe_type(item, f"{path}[{index}]")
        case _:
            yield f"{path}: {get_type_name(node)}{default}"


def describe_field(field, path):
    value = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    default = "" if field.required else f" = {msgspec.json.encode(value).decode()}"
    return describe_type(field.type, f"{path}.{field.encode_name}", default)


def is_inherited_from_base(cls, field):
    """Return whether `field` is one of `Event`'s or `Command`'s, which are listed only once."""
    return any(
        issubclass(getattr(cls, "__origin__", cls), base)
        and field in inspect.type_info(base).fields
        for base in (Event, Command)
    )


def get_type_name(node):
    return type(node).__name__.removesuffix("Type").lower()


if __name__ == "__main__":
    write_pinned_fields(read_pinned_fields() | list_stored_fields())
