"""Parsing dice annotated with their faces, as Avrae writes them: `2d20kh1 (~~3~~, 18) + 5`."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rollbook.domain.core.roll import Dice
from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.totals import build_source_roll, strip_labels, sum_constant_terms

ANNOTATED_TERM = re.compile(
    r"(?<![a-z0-9])(?P<term>[0-9]{0,9}d(?P<sides>[0-9]{1,9}|%)(?:[a-z<>=][a-z0-9<>=]{0,40})?) {0,2}"
    r"\((?P<faces>[-0-9 ,*~_!>]+)\)",
    re.IGNORECASE,
)

_FACE_TOKEN = re.compile(r"~~|-> *\**[0-9]+|[0-9]{1,9}")
_ADDITIVE_TERM = re.compile(r"[-+]?(?:[0-9]*d[0-9]+(?:[a-z<>=][a-z0-9<>=]*)?|[0-9]+)")


def parse_annotated_roll(expression: str, total: int | None, label: str = "") -> SourceRoll:
    """Return the roll in `expression`.

    If `total` is None and the formula is a plain sum, the total is computed from the faces.
    """
    dice = list(_iter_dice(expression))
    if not dice:
        raise InvalidRecordError("a roll whose faces are not shown", expression)
    formula = ANNOTATED_TERM.sub(r"\g<term>", expression).replace("~~", "").replace("**", "")
    normalized_formula = "".join(strip_labels(formula).lower().split())
    if (
        total is None
        and not _ADDITIVE_TERM.sub("", normalized_formula)
        and not re.search("mi|ma", normalized_formula)
    ):
        total = sum_constant_terms(normalized_formula) + sum(term.value for term in dice)
    return build_source_roll(dice, formula, total, label)


def _iter_dice(expression: str) -> Iterator[Dice]:
    for match in ANNOTATED_TERM.finditer(expression):
        preceding_text = expression[: match.start()]
        dice = replace(_parse_term(match), minus=preceding_text.rstrip(" ~").endswith("-"))
        if preceding_text.count("~~") % 2:  # The whole term has strikethrough markup.
            dice = replace(dice, dropped=tuple(range(len(dice.faces))))
        yield dice


def _parse_term(match: re.Match[str]) -> Dice:
    """Return the dice of an `ANNOTATED_TERM` match.

    In `1 -> 2`, the rolled face is 1. Avrae's `d%` is a tens die, with faces from 0 to 90.
    """
    faces, dropped, is_strikethrough = list[int](), [], False
    for token in _FACE_TOKEN.findall(match["faces"]):
        if token == "~~":
            is_strikethrough = not is_strikethrough
        elif token.isdigit():
            if is_strikethrough:
                dropped.append(len(faces))
            faces.append(int(token))
    if match["sides"] != "%":
        return Dice(int(match["sides"]), tuple(faces), tuple(dropped))
    if any(face % 10 for face in faces):
        return Dice(100, tuple(faces), tuple(dropped))
    return Dice(10, tuple(face // 10 or 10 for face in faces), tuple(dropped), tens=True)
