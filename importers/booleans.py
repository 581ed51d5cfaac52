"""Parsing the ways in which a file says yes or no."""

_TRUE_VALUES = ("yes", "y", "true", "t", "x", "1", "on", "checked", "✓", "✔", "☑", "✅")
_FALSE_VALUES = ("no", "n", "false", "f", "0", "off", "unchecked", "☐")


def parse_boolean(cell: str) -> bool | None:
    """Return the value of a `cell` such as `yes`, `FALSE` or a check mark, or else None."""
    value = cell.casefold().removesuffix(".0")
    return value in _TRUE_VALUES if value in _TRUE_VALUES + _FALSE_VALUES else None
