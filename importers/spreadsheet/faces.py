"""Parsing spreadsheet cells: the dice that were rolled, and their natural faces."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Dice
from rollbook.domain.dice import DiceSpec, parse_dice_sum
from rollbook.importers.annotated_dice import ANNOTATED_TERM
from rollbook.importers.booleans import parse_boolean
from rollbook.importers.files.cleaning import is_missing_value, parse_integer
from rollbook.importers.parsed_rolls import NO_FACE_REASON, InvalidRecordError, validate_dice

_FACE_DECORATION = re.compile(r"\bnat(?:ural)?\.? ?|\bn(?=[0-9])|!+$|(?<=.)#.*", re.IGNORECASE)


class FaceOutOfRangeError(InvalidRecordError):
    """A number is not a face of its die, which may mean that its column contains totals."""


@lru_cache(maxsize=4096)
def parse_faces(cell: str) -> tuple[int, ...]:
    """Return the numbers in a `cell` such as `17`, `Nat20` or `[3, 5]`, or else `()`."""
    text = re.sub(r"[\[\]]", " ", _FACE_DECORATION.sub("", cell)).strip("() ")
    if (face := parse_integer(text)) is not None:
        return (face,)
    words = re.split(r"[,; ]+", text.strip(",; "))
    return tuple(map(int, words)) if all(re.fullmatch("[0-9]{1,9}", word) for word in words) else ()


def is_annotated_roll(cell: str) -> bool:
    """Return whether `cell` has both the dice and their faces, as in `2d6 (3, 5)`."""
    return "(" in cell and bool(ANNOTATED_TERM.search(cell[:2000]))


def is_yes_or_no(cell: str) -> bool:
    return parse_boolean(cell) is not None


@lru_cache(maxsize=4096)
def parse_dice_specs(cell: str) -> tuple[DiceSpec, ...]:
    """Return the dice in a `cell` such as `1d20+5`, `red D6` or `20`.

    A count of 0 means that the cell does not give the number of dice: each face is then one die.
    """
    sides_match = re.fullmatch(r"[dw]? ?([0-9]{1,7}|%)(?:\.0+|[- ]sided)?", cell.lower())
    try:
        if sides_match:
            return (
                DiceSpec(
                    0,
                    limits.parse_integer(
                        sides_match[1].replace("%", "100"), "", 1, limits.MAX_SIDES
                    ),
                ),
            )
        return parse_dice_sum(cell).dice_specs
    except Refused:
        dice_terms = re.findall(r"\b[0-9]*d[0-9]+\S*", cell.lower())
        term_match = len(dice_terms) == 1 and re.fullmatch(
            r"([0-9]*d[0-9]+)([-+,)].*)?", dice_terms[0]
        )
        return parse_dice_specs(term_match[1]) if term_match and term_match[1] != cell else ()


def parse_dice(cell: str, dice_specs: Sequence[DiceSpec]) -> tuple[Dice, ...]:
    """Assign the faces in `cell` to `dice_specs`. A 0 on a d10 or a d100 is its highest face."""
    dice_count = sum(spec.count for spec in dice_specs)
    faces = parse_faces(cell.replace("+", " ") if dice_count > 1 else cell)
    if not faces:
        raise InvalidRecordError(NO_FACE_REASON if is_missing_value(cell) else "not a face", cell)
    if dice_count and dice_count != len(faces):
        raise InvalidRecordError(f"not one face for each die of the {dice_count} rolled", cell)
    dice = []
    for spec in dice_specs:
        face_count, sides = spec.count or len(faces), spec.sides
        term_faces, faces = faces[:face_count], faces[face_count:]
        if sides in (10, 100):
            term_faces = tuple(face or sides for face in term_faces)
        if not all(1 <= face <= sides for face in term_faces):
            raise FaceOutOfRangeError(f"not a face of a d{sides}", cell)
        dice.append(Dice(sides, term_faces, spec.get_dropped_indexes(term_faces), spec.minus))
    return validate_dice(dice)
