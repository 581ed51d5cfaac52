"""The built-in definitions. Each is a TOML file in the format that `define` reads."""

lazy import tomllib
lazy from importlib.resources import files

from rollbook.domain.core import names
from rollbook.domain.freeform.definition import Definition
lazy from rollbook.domain.freeform.definition_file import parse_definition

PRESET_NAMES = ("d20", "percentile", "2d6", "pool")


def read_preset_text(name: str) -> str:
    file_name = f"{names.resolve_exact_name(name, PRESET_NAMES, 'preset')}.toml"
    return files(__name__).joinpath(file_name).read_text(encoding="utf-8")


def load_preset(name: str) -> Definition:
    return parse_definition(tomllib.loads(read_preset_text(name)))
