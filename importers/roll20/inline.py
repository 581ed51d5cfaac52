"""Parsing an inline roll, or Beyond20's imitation of one, from its `title` attribute."""

import re

from rollbook.domain.core.roll import Dice
from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.totals import build_source_roll, has_dice_notation, strip_labels

DICE_TERM = re.compile(r"(-\s*)?(?<![a-z0-9])[0-9]*d([0-9]{1,9}|%|f)")
FATE_FACES = {"-": 1, "-1": 1, "0": 2, "+": 3, "1": 3}

_FACE_SPAN = re.compile(r"<span[^<>]*basicdiceroll([^<>]*)>([^<>]*)</span>")
_BEYOND20_ROLL = re.compile(r"\s*(-?[0-9]{1,9})(?: \+ 1d0\S*)? \[(.*)\](?: = (.*))?")
"""The total, a dummy die that colours a critical roll, the formula as a label, and the faces."""

_RawFaces = list[tuple[str, bool]]
"""The text of each face, with whether it was dropped."""


def check_formula(formula: str) -> None:
    """Raise `InvalidRecordError` if Roll20 may not record the natural faces of `formula`.

    The check uses the formula and not the result: skipping only the dice that exploded would bias
    the rest.
    """
    normalized_formula = strip_labels(formula).lower()
    if re.search(r"![!p]", normalized_formula):
        raise InvalidRecordError(
            "compounding and penetrating dice do not keep their natural faces", formula
        )
    if re.search(r"[0-9]t(?![a-z])", normalized_formula):
        raise InvalidRecordError("a table has no numbered faces", formula)


def parse_roll_title(title: str, total: int | None, label: str) -> SourceRoll:
    """Parse a `title` such as `Rolling 2d6+1 = (3+5)+1`, with each term's faces in parentheses."""
    expression = title.partition("Rolling ")[2]
    if beyond20_result := parse_beyond20_roll(expression, label):
        return beyond20_result
    formula, _, breakdown = strip_labels(expression).partition(" = ")
    check_formula(formula)
    group_texts = re.findall(r"\(([^()]*)\)", breakdown)
    if "basicdiceroll" in breakdown:
        groups = [
            [(face, "dropped" in classes) for classes, face in _FACE_SPAN.findall(group_text)]
            for group_text in group_texts
        ]
    else:
        groups = [[(face, False) for face in group_text.split("+")] for group_text in group_texts]
    return build_source_roll(
        _match_faces_to_terms(formula, [*filter(None, groups)]), formula, total, label
    )


def parse_beyond20_roll(expression: str, label: str) -> SourceRoll | None:
    """Parse an `expression` such as `23 [2d20kh1 + 5] = (~7~ + 18) + 5`.

    Return None for any other form.
    """
    match = _BEYOND20_ROLL.fullmatch(expression[:2000])
    if not (match and has_dice_notation(match[2])) or "] " in strip_labels(match[2]):
        return None
    if "basicdiceroll" in (breakdown := match[3] or "") and "1d0" not in expression:
        return None
    groups = [
        [
            (face_match[0], group_text.count("~", 0, face_match.start()) % 2 == 1)
            for face_match in re.finditer("[0-9]+", group_text)
        ]
        for group_text in re.findall(r"\(([0-9~+ ]+)\)", breakdown.partition(" = ")[0])
    ]
    return build_source_roll(
        _match_faces_to_terms(match[2], groups), match[2], int(match[1]), label
    )


def build_dice(sides: str, faces: _RawFaces, *, minus: bool) -> Dice:
    face_texts = [face.strip() for face, _ in faces]
    dropped = tuple(index for index, (_, is_dropped) in enumerate(faces) if is_dropped)
    if sides == "f" and FATE_FACES.keys() >= set(face_texts):
        return Dice(3, tuple(FATE_FACES[face] for face in face_texts), dropped, minus, fate=True)
    if sides == "f" or not all(re.fullmatch("[0-9]{1,9}", face) for face in face_texts):
        raise InvalidRecordError("a die whose faces are not whole numbers")
    return Dice(int(sides.replace("%", "100")), tuple(map(int, face_texts)), dropped, minus)


def _match_faces_to_terms(formula: str, face_groups: list[_RawFaces]) -> list[Dice]:
    terms = DICE_TERM.findall(strip_labels(formula[:1000]).lower())
    if terms and len(face_groups) != len(terms):
        raise InvalidRecordError(
            "an inline roll whose faces cannot be matched to its dice", formula
        )
    return [
        build_dice(sides, faces, minus=bool(minus))
        for (minus, sides), faces in zip(terms, face_groups, strict=False)
    ]
